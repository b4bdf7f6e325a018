package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gpuarr/internal/chunk"
	"gpuarr/internal/csv"
	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/graph"
)

// Budget counts the memory that headers and directories take.
type Budget = format.Budget

// Raw says what bytes without a header are.
type Raw = format.Raw

// Warn is told of what the user should know, but that stops nothing.
var Warn = func(message string) { fmt.Fprintln(os.Stderr, "warning:", message) }

// Files after this many are opened again for each read, so that any number of inputs fits the descriptor limit.
const maxOpenInputs = 64

// Inputs are the files that a command reads. The zero value is ready to use.
type Inputs struct {
	// ScratchDir, if the user has named one, is where an archive waits that comes through a pipe or is being packed.
	ScratchDir string
	// Budget, if set, pays for headers and directories.
	Budget *Budget
	// Salvage reads the whole rows of a truncated input, with a warning, instead of refusing it.
	Salvage bool
	// Table settles what a table of text leaves open, and Threads parse it.
	Table   csv.Options
	Threads int
	// HeadersOnly promises that no member will be opened, so that no table needs scratch.
	HeadersOnly bool
	// ChunkReserve is memory beyond the budget that a chunk may take, if it could not be read or written otherwise.
	ChunkReserve int

	all        []*Input
	sources    []*source
	containers map[string]*container
	chunks     *chunk.Pool
	unpacked   *container // the scratch of all tables
	unpacking  bool
}

// Listing is what a file holds.
type Listing struct {
	Format   Format
	Metadata map[string]string
	// Members are all of them, unless the name picked one.
	Members []*Member
	// Whole is set for an archive that was named without a member.
	Whole bool

	record any
}

// Arrays returns the members that claim to be arrays, and leaves out such things as a README.
func (l Listing) Arrays() []*Member { return onlyArrays(l.Members) }

// Open returns the array in a file, a pipe, "-" or "archive:member", having read only headers.
func (s *Inputs) Open(name string) (*graph.Source, error) {
	n := InputName(name)
	c, err := s.container(n.Path)
	if err != nil {
		return nil, err
	}
	m, err := c.find(n)
	if err != nil {
		return nil, err
	}
	return s.OpenMember(m)
}

// List returns the headers of the arrays that a name stands for.
func (s *Inputs) List(name string) (Listing, error) { return s.ListSome(name, nil) }

// ListSome is List, but of a whole archive it looks only at the members that pick, if it is set, leaves in their list.
func (s *Inputs) ListSome(name string, pick func([]*Member) ([]*Member, error)) (Listing, error) {
	n := InputName(name)
	c, err := s.container(n.Path)
	if err != nil {
		return Listing{}, err
	}
	l := Listing{Format: c.format, Members: c.members, Whole: c.format.IsArchive() && !n.HasMember, record: c.Record}
	if !l.Whole {
		l.Members = make([]*Member, 1)
		l.Members[0], err = c.find(n)
	} else if pick != nil {
		l.Members, err = pick(l.Members)
	}
	if err != nil {
		return Listing{}, err
	}
	for _, m := range l.Members {
		if err := m.load(); errors.Is(err, format.ErrOverBudget) {
			return l, errs.File(m.Name(), err)
		}
	}
	l.Metadata = c.Metadata // that of a checkpoint comes from its shards
	return l, nil
}

// FormatOf returns that of the file that a name leads to.
func (s *Inputs) FormatOf(name string) (Format, error) {
	c, err := s.container(InputName(name).Path)
	if err != nil {
		return nil, err
	}
	return c.format, nil
}

// OpenMember returns the array of a member that List has given.
func (s *Inputs) OpenMember(m *Member) (*graph.Source, error) {
	if err := m.load(); err != nil {
		return nil, errs.File(m.Name(), err)
	}
	if m.input == nil {
		if err := m.stored().makeSeekable(); err != nil {
			return nil, err
		}
		if r := m.kept; r != nil {
			Warn(fmt.Sprintf("%s: truncated; only %d of its %d %s are whole, and kept", m.Name(), r.Whole, r.Of, r.Noun))
		}
		m.input = newInput(m)
		s.all = append(s.all, m.input)
	}
	return &graph.Source{Data: m.input, Type: m.Header.DType, Layout: m.Header.Layout()}, nil
}

// OpenRaw returns the array in a file, a pipe or "-" that has no header.
func (s *Inputs) OpenRaw(name string, raw Raw) (*graph.Source, error) {
	if err := raw.Check(); err != nil {
		return nil, err
	}
	from, err := s.source(name)
	if err != nil {
		return nil, err
	}
	defer s.limitDescriptors(from)
	// Files such as those in /proc claim to be empty.
	if from.info.Mode().IsRegular() && from.info.Size() == 0 {
		if err := from.spool(from.file, 0); err != nil {
			return nil, err
		}
	}
	c, err := s.openContainer(from, raw.Format())
	if err != nil {
		return nil, err
	}
	return s.OpenMember(c.members[0])
}

// makeSeekable makes sure that the members of an archive can be read in any order.
func (c *container) makeSeekable() error {
	if !c.isPipe() || !c.format.IsArchive() {
		return nil
	}
	if err := c.spool(c.stream, c.HeaderSize); err != nil {
		return err
	}
	return c.checkSize()
}

func (s *Inputs) container(path string) (*container, error) {
	if c := s.containers[path]; c != nil {
		return c, nil
	}
	from, err := s.source(path)
	if err != nil {
		return nil, err
	}
	defer s.limitDescriptors(from)
	c, err := s.openContainer(from, nil)
	if err != nil {
		return nil, err
	}
	if s.containers == nil {
		s.containers = map[string]*container{}
	}
	s.containers[path] = c
	return c, nil
}

func (s *Inputs) source(path string) (*source, error) {
	from, err := openSource(path)
	if err == nil {
		from.budget, from.salvage, from.scratchDir = s.Budget, s.Salvage, s.ScratchDir
		s.sources = append(s.sources, from)
	}
	return from, err
}

// limitDescriptors closes the descriptor of the latest source if there are many.
func (s *Inputs) limitDescriptors(latest *source) {
	if len(s.sources) > maxOpenInputs && latest.isNamed() {
		latest.close()
	}
}

// FirstIsFortran reports whether the first input is stored in Fortran order and not also in C order.
func (s *Inputs) FirstIsFortran() bool {
	return len(s.all) > 0 && !s.all[0].member.Header.Layout().IsDense()
}

// Shrunk returns an error if a file is no longer as long as its header says.
// A mapping shows zeros for bytes cut from its last page, so reads alone cannot tell.
func (s *Inputs) Shrunk() error {
	for _, in := range s.all {
		if !in.strided() {
			continue
		}
		size, err := in.from.size()
		if err != nil {
			return err
		}
		if size < in.start+in.size {
			return in.shrank()
		}
	}
	return nil
}

// Finish checks that every input was whole. It reads the rest of each pipe,
// which also spares the program at the other end a broken pipe.
func (s *Inputs) Finish() error {
	if err := s.Shrunk(); err != nil {
		return err
	}
	for _, in := range s.all {
		if err := in.finish(); err != nil {
			return err
		}
	}
	return nil
}

// Close closes every input. Others may be opened afterwards.
func (s *Inputs) Close() {
	for _, from := range s.sources {
		from.close()
	}
	if s.unpacked != nil {
		s.unpacked.close()
	}
	if s.chunks != nil {
		s.chunks.Close()
	}
	s.all, s.sources, s.containers, s.chunks, s.unpacked = nil, nil, nil, nil, nil
}

// find returns the source that is the given file, or nil.
func (s *Inputs) find(info os.FileInfo) *source {
	for _, from := range s.sources {
		if os.SameFile(from.info, info) {
			return from
		}
	}
	return nil
}

// EachFile calls visit with the path of each input and its state when it was opened,
// for work that other processes share. It fails if one of them could not read the same bytes.
func (s *Inputs) EachFile(visit func(path string, info os.FileInfo)) error {
	for _, in := range s.sources {
		if !in.isNamed() {
			return errs.Usagef("every input must be a regular file with a name, and %s is not", in.name)
		}
		if !in.info.IsDir() {
			visit(in.name, in.info)
		}
	}
	for _, in := range s.all {
		if !in.from.info.IsDir() {
			continue
		}
		// The slash enters a folder that is a link.
		err := filepath.WalkDir(filepath.Join(in.from.name, in.member.Key)+"/", func(path string, _ fs.DirEntry, err error) error {
			if info, missing := os.Stat(path); err == nil && missing == nil {
				visit(path, info)
			}
			return err
		})
		if err != nil {
			return errs.File(in.name, err)
		}
	}
	return nil
}
