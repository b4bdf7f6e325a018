package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
	"gpuarr/internal/npz"
	"gpuarr/internal/safetensors"
)

// container is a source whose format is known, with the arrays in it.
type container struct {
	*source
	format   Format
	metadata map[string]string
	members  []*Member
	byKey    map[string]*Member
	// hidden are the entries of a zip archive that are not listed, but are kept when it is rewritten.
	hidden []*Member
	// dataSize is what must follow the header of a safetensors file.
	dataSize int
}

// Member is an array in an archive, or something else that is kept there. A .npy file has one, with no key.
type Member struct {
	Key string
	// These are known once the member is listed or opened.
	Header npy.Header
	// Unreadable says why the member cannot be opened, if it cannot. Its Header then has at most a shape.
	Unreadable error

	in     *container
	entry  *npz.Entry          // set in a .npz
	tensor *safetensors.Tensor // set in a .safetensors
	// start is where the member's bytes begin in the file, and skip how many of them are its .npy header.
	start, skip int
	examined    bool
	input       *Input
}

// openContainer reads the header or the directory of a source.
func openContainer(s *source, scratchDir string) (*container, error) {
	r := s.reader()
	head, err := io.ReadAll(io.LimitReader(r, headSize))
	if err != nil {
		return nil, errs.File(s.name, err)
	}
	c := &container{source: s, format: formatOf(head)}
	if c.format.IsArchive() {
		c.byKey = map[string]*Member{}
	}
	if c.format == NPZ && s.isPipe() {
		// The directory is at the end.
		if err := s.spool(scratchDir, head); err != nil {
			return nil, err
		}
	}
	switch r = io.MultiReader(bytes.NewReader(head), r); c.format {
	case NPY:
		m := &Member{in: c, examined: true}
		m.Header, m.skip, err = npy.Read(r)
		c.members = []*Member{m}
	case NPZ:
		err = c.readZip()
	case Safetensors:
		err = c.readTensors(r)
	default:
		if head, err = io.ReadAll(io.LimitReader(r, foreignHead)); err == nil {
			err = foreignError(head)
		}
	}
	if err != nil {
		return nil, errs.File(s.name, err)
	}
	return c, c.checkSize()
}

// add lists a member. As in np.load, the last of a name is the one that counts.
func (c *container) add(m *Member) {
	if old := c.byKey[m.Key]; old != nil {
		c.members = slices.DeleteFunc(c.members, func(other *Member) bool { return other == old })
		c.hidden = append(c.hidden, old)
	}
	c.members, c.byKey[m.Key] = append(c.members, m), m
}

func (c *container) readZip() error {
	size, err := c.size()
	if err != nil {
		return err
	}
	archive, err := npz.Read(c.source, size)
	if err != nil {
		return err
	}
	c.metadata = archive.Metadata
	for i, e := range archive.Entries {
		if m := (&Member{Key: e.Key(), in: c, entry: &archive.Entries[i]}); e.IsClutter() {
			c.hidden = append(c.hidden, m)
		} else {
			c.add(m)
		}
	}
	if len(c.members) > 0 && !slices.ContainsFunc(c.members, (*Member).isArray) {
		return foreignZipError(archive.Entries)
	}
	return nil
}

func (c *container) readTensors(r io.Reader) error {
	header, size, err := safetensors.Read(r)
	if err != nil {
		return err
	}
	if c.isPipe() {
		size = 0 // if the data is wanted, it is spooled without the header
	}
	c.metadata, c.dataSize = header.Metadata, header.DataSize()
	for i, t := range header.Tensors {
		m := &Member{Key: t.Name, in: c, tensor: &header.Tensors[i], start: size + t.Start, examined: true}
		m.Header.Shape = t.Shape
		m.Header.DType, m.Unreadable = t.DType()
		c.add(m)
	}
	return nil
}

// checkSize returns an error if a file is shorter than its header says. It looks only
// after the header is read, as an append may have lengthened both since the file was opened.
func (c *container) checkSize() error {
	if c.isPipe() || c.format == NPZ || len(c.members) == 0 {
		return nil
	}
	m := c.members[0]
	data := region{name: c.name, start: m.skip, size: m.Header.Layout().Bytes()}
	if m.tensor != nil {
		data.start, data.size = m.start-m.tensor.Start, c.dataSize
	}
	size, err := c.size()
	switch end := data.start + data.size; {
	case err != nil:
		return err
	case size < end:
		return data.truncated(size - data.start)
	case size > end && c.format == NPY:
		c.warnOfNextArray(end)
	}
	return nil
}

// warnOfNextArray looks at what follows an array, for np.save can be called twice on one open file.
func (s *source) warnOfNextArray(offset int) {
	if string(s.peek(offset, len(npy.Magic))) == npy.Magic {
		Warn(s.name + ": another array follows the first, which is the only one read")
	}
}

// find returns the member that a name asks for.
func (c *container) find(n Name) (*Member, error) {
	switch {
	case n.HasMember && !c.format.IsArchive():
		return nil, errs.WithHint(fmt.Errorf("%s holds one array, and no member %.60q", c.name, n.Member),
			`a field of records is selected with: gpuarr index %s '"%s"'`, n.Path, n.Member)
	case n.HasMember:
		for _, key := range []string{n.Member, strings.TrimSuffix(n.Member, npz.Suffix)} {
			if m := c.byKey[key]; m != nil {
				return m, nil
			}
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
	return Name{m.in.name, m.Key, m.in.format.IsArchive()}.String()
}

// isArray reports whether the member claims to be an array, readable or not.
func (m *Member) isArray() bool {
	if m.entry == nil || strings.HasSuffix(m.entry.Name, npz.Suffix) {
		return true
	}
	m.examine()
	return m.Unreadable == nil
}

// examine reads the header of a member of a .npz.
func (m *Member) examine() {
	if !m.examined {
		m.examined, m.Unreadable = true, m.readHeader()
	}
}

func (m *Member) readHeader() error {
	content, err := m.entry.Open(m.in.source)
	if err != nil {
		return err
	}
	if m.Header, m.skip, err = npy.Read(content); err != nil {
		return err
	}
	// A .npy header cannot name bfloat16 and its kin, so the entry's comment does.
	if t, err := dtype.Parse(m.entry.Comment); err == nil && m.Header.DType == t.AsLoaded() {
		m.Header.DType = t
	}
	if data := (region{size: m.Header.Layout().Bytes()}); m.entry.Size-m.skip < data.size {
		return data.shortBy(m.entry.Size - m.skip)
	}
	m.start, err = m.entry.Start()
	return err
}

// IsDamaged reports whether the member is unreadable through some fault, and not for what it is.
func (m *Member) IsDamaged() bool {
	return m.Unreadable != nil && m.tensor == nil && m.isArray() && !errors.Is(m.Unreadable, dtype.ErrObject)
}

// TypeName returns NumPy's name for the member's dtype, or else what it holds in a word.
func (m *Member) TypeName() string {
	switch {
	case m.Unreadable == nil:
		return m.Header.DType.String()
	case m.tensor != nil:
		return m.tensor.Kind
	case errors.Is(m.Unreadable, dtype.ErrObject):
		return "object"
	}
	return "not an array"
}

// Bytes returns the size of the member's elements, or of the whole of one that is unreadable.
func (m *Member) Bytes() int {
	switch {
	case m.tensor != nil:
		return m.tensor.Size
	case m.Unreadable != nil:
		return m.entry.Size
	}
	return m.Header.Layout().Bytes()
}

// Compression returns how the member is compressed and its size then, or "".
func (m *Member) Compression() (method string, size int) {
	if m.entry == nil || m.entry.Method == npz.Stored {
		return "", 0
	}
	return m.entry.Method.String(), m.entry.Packed
}
