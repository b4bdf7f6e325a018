package store

import (
	"gpuarr/internal/layout"
	"gpuarr/internal/sys"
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

const (
	hugePage = 2 * units.MiB
	// Sections are whole huge pages, so that no two threads contend for one.
	sectionSize = 4 * hugePage
)

// Sections returns the number of sections.
func (m *Mapping) Sections() int { return layout.CeilDiv(len(m.whole), sectionSize) }

// Load brings in the pages of one section. For a cold input that is one long
// read, where faults in the order of a transposition would be many short ones.
// An output must not have been written yet.
func (m *Mapping) Load(section int) {
	if !m.writable {
		sys.Advise(m.section(section), sys.WillRead)
		return
	}
	// Populating locks the whole address space, which holds up a GPU driver that is
	// starting meanwhile. A fault does not, and with huge pages leaves nothing to populate.
	// What comes before the data may be another member of an archive, and written already.
	skip := max(len(m.whole)-len(m.Data)-section*sectionSize, 0)
	for at, pages := 0, m.section(section); max(at, skip) < len(pages); at += hugePage {
		pages[max(at, skip)] = 0
	}
	sys.Advise(m.section(section), sys.WillWrite)
}

// Drop hands one section's pages back to the page cache, written data included.
func (m *Mapping) Drop(section int) { sys.Advise(m.section(section), sys.Unneeded) }

func (m *Mapping) section(number int) []byte {
	rest := m.whole[number*sectionSize:]
	return rest[:min(len(rest), sectionSize)]
}

// Close removes the mapping.
func (m *Mapping) Close() error { return sys.Unmap(m.whole) }
