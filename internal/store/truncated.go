package store

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/units"
)

// recovery returns advice that ends in a command to read the source again. The suffix picks a member.
func (s *source) recovery(command, suffix, flags string) string {
	advice, name := "to keep them", s.name
	switch {
	case !s.isNamed():
		advice, name = "to keep them, pipe it again into", StandardStream
	case strings.HasPrefix(name, "-"):
		name = "./" + name
	}
	return fmt.Sprintf("%s: gpuarr %s %s %s", advice, command, format.ShellWord(name+suffix), flags)
}

// shortData is the error for a file that holds only some of the bytes that its header promises.
func shortData(promised, found int) error {
	return fmt.Errorf("truncated: its header promises %d bytes of data, but there are %d", promised, max(found, 0))
}

// shortBy is the error for a member of whose data only some bytes are there.
func (m *Member) shortBy(found int) error {
	if m.in.EndedEarly != nil {
		return m.in.EndedEarly(found)
	}
	r := format.WholeRows(m.Header, found)
	err := fmt.Errorf("%w%v", shortData(m.Header.Bytes(), found), r)
	if r.Whole == 0 {
		return err
	}
	suffix := Name{"", m.Key, m.in.format.IsArchive()}.String()
	return errs.WithHint(err, "%s", m.in.recovery("copy", suffix, "--salvage -o salvaged.npy"))
}

// cutTo shortens a member to the whole rows in the first bytes of its data, and reports whether there are any.
func (m *Member) cutTo(found int) bool {
	r := format.WholeRows(m.Header, found)
	if m.Unreadable != nil || r.Whole == 0 {
		return false
	}
	m.Header.Shape, m.kept = r.Shape, &r
	return true
}

// salvageOrRefuse deals with a member of whose data only some bytes are there.
func (m *Member) salvageOrRefuse(found int) error {
	if m.in.salvage && m.cutTo(found) {
		return nil
	}
	return m.shortBy(found)
}

// dropMembers removes the members that are lost, and returns how many those are.
func (c *container) dropMembers(isLost func(*Member) bool) int {
	all := len(c.members)
	c.setMembers(slices.DeleteFunc(c.members, isLost))
	return all - len(c.members)
}

// refuseCut adds to the error for a truncated archive what is left of its members.
func (c *container) refuseCut(err error) error {
	if len(c.members) == 0 {
		return fmt.Errorf("%w; no row of any array is whole", err)
	}
	whole, partly := len(c.members), ""
	if i := slices.IndexFunc(c.members, func(m *Member) bool { return m.kept != nil }); i >= 0 {
		r := c.members[i].kept
		whole, partly = whole-1, fmt.Sprintf("; whole %s of %.60q: %d of %d", r.Noun, c.members[i].Key, r.Whole, r.Of)
	}
	err = fmt.Errorf("%w; whole members: %d%s", err, whole, partly)
	return errs.WithHint(err, "%s", c.recovery("copy", "", "--salvage -o salvaged."+c.format.Name))
}

// lostData deals with a file of some size, which ends inside the data that its header promises.
func (c *container) lostData(size int) error {
	short := shortData(c.DataSize, size-c.HeaderSize)
	switch {
	case slices.ContainsFunc(c.members, func(m *Member) bool { return m.Stream != nil || m.Chunks != nil }):
		return short // the length does not tell how many rows are whole
	case !c.format.IsArchive():
		return c.members[0].salvageOrRefuse(size - c.members[0].Start)
	}
	lost := c.dropMembers(func(m *Member) bool {
		found := size - m.Start
		return max(found, 0) < m.Bytes() && !m.cutTo(found)
	})
	if !c.salvage || len(c.members) == 0 {
		return c.refuseCut(short)
	}
	if lost > 0 {
		c.warn(fmt.Sprintf("truncated; %s lost", units.Count(lost, "member is", "members are")))
	}
	return nil
}

// lostDirectory deals with an archive whose directory was cut off.
func (c *container) lostDirectory() error {
	wanted := c.salvage
	c.salvage = true // even a refusal tells how much is whole
	c.dropMembers(func(m *Member) bool { return m.Cut && m.load() != nil })
	if !slices.ContainsFunc(c.members, (*Member).isArray) {
		c.members = nil
	}
	if !wanted || len(c.members) == 0 {
		return c.refuseCut(c.Truncated)
	}
	c.warn(fmt.Sprintf("truncated; its metadata and any members after %.60q are lost", c.members[len(c.members)-1].Key))
	return nil
}
