package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gpuarr/internal/csv"
	"gpuarr/internal/errs"
	"gpuarr/internal/format"
)

// container is a source whose format is known, with the arrays in it.
type container struct {
	*source
	*format.Directory
	format  Format
	inputs  *Inputs
	stream  io.Reader // what follows the header
	members []*Member
	byKey   map[string]*Member
}

// Member is an array in an archive, or something else that is kept there. Any other file has one, with no key.
// Its Header and Unreadable are known once it is listed or opened.
type Member struct {
	*format.Member
	in *container
	// holder has its stored bytes, if those are in another file.
	holder *container
	input  *Input
	kept   *format.Rows // set if only those are salvaged
}

// stored returns the container that has the member's bytes.
func (m *Member) stored() *container { return cmp.Or(m.holder, m.in) }

// openContainer lists the members of a source, and checks that it is long enough for them.
func (s *Inputs) openContainer(from *source, f Format) (*container, error) {
	c, err := s.readContainer(from, f)
	if err != nil {
		return nil, err
	}
	return c, c.checkSize()
}

// recognize returns the format of a source, and a reader of it from the start.
func (s *source) recognize() (Format, io.Reader, error) {
	stream := s.reader()
	if s.info.IsDir() {
		if f := format.ByFolder(s.name); f != nil {
			return f, stream, nil
		}
		return nil, nil, directoryError(s.name)
	}
	f, head, err := format.ByContent(s.name, stream)
	if f == nil && err == nil {
		err = format.Unrecognized(head)
	}
	return f, io.MultiReader(bytes.NewReader(head), stream), errs.File(s.name, err)
}

// readContainer lists the members of a source. If f is nil, its content tells the format.
func (s *Inputs) readContainer(from *source, f Format) (_ *container, err error) {
	stream := from.reader()
	if f == nil {
		f, stream, err = from.recognize()
	} else if from.info.IsDir() {
		err = directoryError(from.name)
	}
	if err != nil {
		return nil, err
	}
	// To salvage a pipe, its length must be known.
	if from.isPipe() && (f.NeedsSeek || from.salvage) {
		if err := from.spool(stream, 0); err != nil {
			return nil, err
		}
		stream = from.reader()
	}
	in := &format.Input{ReaderAt: from, Stream: stream, Budget: from.budget, Peek: from.peek, Warn: from.warn, Recovery: from.recovery, Table: s.Table}
	in.WithText = func(use func(csv.Text) error) error { return s.withText(from, use) }
	if from.isNamed() {
		in.Path = from.name
	}
	in.Size, err = from.size()
	if err != nil {
		return nil, err
	}
	c := &container{source: from, format: f, inputs: s, stream: stream}
	return c, errs.File(from.name, c.list(in))
}

func (c *container) list(in *format.Input) (err error) {
	c.Directory, err = c.format.List(in)
	if err != nil {
		return err
	}
	c.setMembers(c.wrap(c.Members))
	switch {
	case c.Truncated != nil:
		return c.lostDirectory()
	case len(c.members) > 0 && !slices.ContainsFunc(c.members, (*Member).isArray):
		return c.NoArrays
	}
	return nil
}

func (c *container) wrap(listed []*format.Member) []*Member {
	all, members := make([]Member, len(listed)), make([]*Member, len(listed))
	for i, m := range listed {
		all[i], members[i] = Member{Member: m, in: c}, &all[i]
	}
	return members
}

func (c *container) setMembers(members []*Member) {
	c.members = members
	if c.format.IsArchive() || c.Pick != nil {
		c.byKey = make(map[string]*Member, len(members))
		for _, m := range members {
			c.byKey[m.Key] = m
		}
	}
}

// checkSize returns an error if a file is not as long as its header says. It looks only
// after the header is read, as an append may have lengthened both since the file was opened.
func (c *container) checkSize() error {
	size, err := c.size()
	if err != nil || c.isPipe() {
		return err
	}
	if extra := size - c.HeaderSize - c.DataSize; extra < 0 {
		err = c.lostData(size)
	} else if extra > 0 && c.CheckRest != nil {
		err = c.CheckRest(extra)
	}
	return errs.File(c.name, err)
}

// find returns the member that a name asks for.
func (c *container) find(n Name) (*Member, error) {
	switch {
	case n.HasMember && c.Pick != nil:
		if c.byKey[n.Member] == nil {
			c.byKey[n.Member] = &Member{Member: c.Pick(n.Member), in: c}
		}
		return c.byKey[n.Member], nil
	case n.HasMember && !c.format.IsArchive():
		return nil, errs.WithHint(fmt.Errorf("%s holds one array, and no member %.60q", c.name, n.Member),
			`a field of records is selected with: gpuarr index %s '"%s"'`, n.Path, n.Member)
	case n.HasMember:
		if m := c.lookUp(n.Member); m != nil {
			return m, nil
		}
		return nil, fmt.Errorf("%s has no member %.100q; it holds %s", c.name, n.Member, c.sample(n.Member))
	}
	arrays := onlyArrays(c.members)
	switch len(arrays) {
	case 0:
		return nil, fmt.Errorf("%s holds no array", c.name)
	case 1:
		return arrays[0], nil
	}
	return nil, errs.WithHint(fmt.Errorf("%s holds %d arrays: %s", c.name, len(arrays), c.sample("")),
		"choose one, as in %s:%s", n.Path, arrays[0].Key)
}

// lookUp returns the member of a name, to which .npy may be added as for np.load, or nil.
func (c *container) lookUp(name string) *Member {
	const suffix = ".npy"
	if m := cmp.Or(c.byKey[name], c.byKey[strings.TrimSuffix(name, suffix)]); m != nil {
		return m
	}
	// The stored bytes of a name are accepted too: some zip programs write UTF-8 and do not say so.
	for _, m := range c.members {
		if m.Alias != "" && (m.Alias == name || strings.TrimSuffix(m.Alias, suffix) == name) {
			return m
		}
	}
	return nil
}

func onlyArrays(members []*Member) []*Member {
	return slices.DeleteFunc(slices.Clone(members), func(m *Member) bool { return !m.isArray() })
}

// sample lists the members, or if there are many those that start or end most like a key.
func (c *container) sample(like string) string {
	const most = 12
	keys := make([]string, len(c.members))
	for i, m := range c.members {
		keys[i] = strings.ReplaceAll(m.Key, "\n", `\n`)
	}
	switch {
	case len(keys) == 0:
		return "nothing"
	case len(keys) <= most:
		return strings.Join(keys, ", ")
	}
	likeness := func(key string) (start int) {
		n, end := min(len(key), len(like)), 0
		for start < n && key[start] == like[start] {
			start++
		}
		for start+end < n && key[len(key)-1-end] == like[len(like)-1-end] {
			end++
		}
		return start + end
	}
	slices.SortStableFunc(keys, func(a, b string) int { return likeness(b) - likeness(a) })
	return fmt.Sprintf("%s and %d more, which 'gpuarr info' lists", strings.Join(keys[:most/2], ", "), len(keys)-most/2)
}

// Name returns what messages call the member.
func (m *Member) Name() string {
	return Name{m.in.name, m.Key, m.in.format.IsArchive() || m.Key != ""}.String()
}

// isArray reports whether the member claims to be an array, readable or not.
func (m *Member) isArray() bool {
	return !m.Doubtful || m.load() == nil || errors.Is(m.Unreadable, format.ErrOverBudget)
}

// load completes the member unless that is done, and returns why it is unreadable.
func (m *Member) load() error {
	switch {
	case m.Elsewhere != "":
		err := m.findElsewhere()
		m.Unreadable = err
	case m.Unpack != nil:
		m.Unreadable, m.Unpack = m.in.inputs.unpack(m, m.Unpack), nil
	case m.Load != nil:
		m.Unreadable, m.Load = m.Load(m.Member), nil
		if m.Unreadable == nil && m.Missing > 0 {
			m.Unreadable = m.salvageOrRefuse(m.Header.Bytes() - m.Missing)
		}
	}
	return m.Unreadable
}

// IsDamaged reports whether the member is unreadable through some fault, and not for what it is.
func (m *Member) IsDamaged() bool { return m.Unreadable != nil && m.Kind == "" && m.isArray() }

// TypeName returns NumPy's name for the member's dtype, or else what it holds in a word.
func (m *Member) TypeName() string {
	if m.Unreadable == nil {
		return m.Header.DType.String()
	}
	return cmp.Or(m.Kind, "not an array")
}

// Bytes returns the size of the member's elements, or of the whole of one that is unreadable.
func (m *Member) Bytes() int {
	if m.Unreadable != nil {
		return m.Size
	}
	return m.Header.Bytes()
}
