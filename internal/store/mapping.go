package store

import (
	"golang.org/x/sys/unix"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Mapping is a file's array data mapped into memory. Touch it only under host.Guard.
//
// Entering and removing its pages costs about as much as copying them, so both
// are offered by the section, for many threads to share.
type Mapping struct {
	Data     []byte
	whole    []byte
	writable bool
}

// A multiple of the huge page size, so that no two threads contend for a page.
const sectionSize = 8 * units.MiB

// Sections returns the number of sections.
func (m *Mapping) Sections() int { return layout.CeilDiv(len(m.whole), sectionSize) }

// Load brings in the pages of one section. For a cold input that is one long
// read, where faults in the order of a transposition would be many short ones.
func (m *Mapping) Load(section int) {
	if m.writable {
		m.advise(section, unix.MADV_POPULATE_WRITE)
	} else {
		m.advise(section, unix.MADV_POPULATE_READ)
	}
}

// Drop hands one section's pages back to the page cache, written data included.
func (m *Mapping) Drop(section int) { m.advise(section, unix.MADV_DONTNEED) }

// advise ignores failure: page faults and Close then do the same work.
func (m *Mapping) advise(section, advice int) {
	rest := m.whole[section*sectionSize:]
	_ = unix.Madvise(rest[:min(len(rest), sectionSize)], advice)
}

// Close removes the mapping.
func (m *Mapping) Close() error { return unix.Munmap(m.whole) }
