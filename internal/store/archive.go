package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/npy"
)

// Archive is a file of named arrays that is being written.
//
// When its first member is opened the whole file is laid out, and members are written where they
// belong, in parallel. That layout may not last: compressed sizes are not known, members may be added
// or dropped later, and another run may change the old archive. The pieces are then copied into a second file.
type Archive struct {
	// Metadata is saved with a whole archive; otherwise the old one's is kept.
	Metadata map[string]string
	// Compress compresses the members that are added from now on.
	Compress bool

	to     *draft
	format Format
	whole  bool       // it replaces the old file instead of adding to it
	old    *container // nil if there is nothing to keep
	added  []*part
	byKey  map[string]*part

	mutex   sync.Mutex
	work    *os.File // where new members are written; nil until the first is opened
	end     int      // of the space that is allotted in work
	scratch bool     // work is not the draft's own file
}

// part is one member of an archive that is being written.
type part struct {
	*format.Part
	key string
	// Its stored bytes are those of the member from, or if that is nil the pieces of the archive's work file.
	from   *Member
	pieces []extent
	output *Output
}

type extent struct{ start, size int }

// AddArchive checks that a whole new archive can be written, and returns it without members.
func (s *Outputs) AddArchive(name string, f Format) (*Archive, error) {
	d, err := s.newDraft(name)
	if err != nil {
		return nil, err
	}
	a := s.newArchive(d, f)
	a.whole = true
	return a, s.register(d, s.KeepInputs)
}

func (s *Outputs) newArchive(d *draft, f Format) *Archive {
	d.archive = &Archive{to: d, format: f, Compress: s.Compress, byKey: map[string]*part{}}
	return d.archive
}

// addMember adds one array to an archive, and keeps the others.
func (s *Outputs) addMember(n Name, f Format, header npy.Header) (*Output, error) {
	if n.Member == "" {
		return nil, errs.WithHint(errs.Usagef("%s is an archive, so the array needs a name in it", n.Path), "write to %s:NAME", n.Path)
	}
	d, err := s.newDraft(n.Path)
	if err != nil {
		return nil, err
	}
	if d.old != nil && s.KeepInputs {
		for _, in := range s.Inputs.all {
			if in.member.Key == n.Member && os.SameFile(in.from.info, d.old) {
				return nil, bothWays(in.name)
			}
		}
	}
	if other := s.paths[d.key()]; other != nil && other.archive != nil {
		return other.archive.Add(n.Member, header)
	}
	a := s.newArchive(d, f)
	if err := s.register(d, false); err != nil {
		return nil, err
	}
	if err := a.previewOld(); err != nil {
		return nil, err
	}
	return a.Add(n.Member, header)
}

// previewOld reads the old archive's directory ahead of the work, to refuse early and to plan the layout.
// Nothing more is read from that file, which another run may replace.
func (a *Archive) previewOld() error {
	if a.to.old == nil || a.to.direct {
		return nil
	}
	// A network file system does not keep an open file readable once another host has replaced it.
	if a.to.shared() {
		var brief locks
		if err := brief.take(a.to); err != nil {
			return err
		}
		defer brief.release()
	}
	err := a.readOld()
	if a.old != nil {
		a.old.close()
	}
	return err
}

// readOld reads the directory of the archive that is being added to, as it is now.
func (a *Archive) readOld() error {
	if a.whole || a.to.direct {
		return nil
	}
	a.closeOld()
	from, err := openSource(a.to.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	from.name = a.to.name
	if from.info.Size() == 0 { // as mktemp leaves it
		from.close()
		return nil
	}
	a.old, err = a.to.set.Inputs.openContainer(from, nil)
	if err == nil && a.old.format != a.format {
		err = fmt.Errorf("%s holds a .%s file, so a member cannot be added to it as to a .%s", from.name, a.old.format.Name, a.format.Name)
	}
	if err != nil {
		from.close()
		a.old = nil
		return err
	}
	// The other members exist nowhere else.
	a.Metadata, a.to.sync = a.old.Metadata, true
	return nil
}

// Add checks that the archive can hold an array, and returns its output.
func (a *Archive) Add(key string, header npy.Header) (*Output, error) {
	data := region{name: Name{a.to.name, key, true}.String(), size: header.Bytes()}
	stored, err := a.format.NewPart(key, header, a.Compress)
	if err != nil {
		return nil, errs.File(data.name, err)
	}
	p := &part{Part: stored, key: key, output: &Output{}}
	if p.Encode == nil {
		p.StoredSize, p.output.writer = len(p.Prefix)+data.size, &member{data, a, p}
	} else {
		p.output.writer = &encoded{region: data, to: a.to, part: p}
	}
	a.to.outputs = append(a.to.outputs, p.output)
	return p.output, a.add(p)
}

func (a *Archive) add(p *part) error {
	if a.byKey[p.key] != nil {
		return namedTwice(Name{a.to.name, p.key, true}.String())
	}
	a.added, a.byKey[p.key] = append(a.added, p), p
	return nil
}

func (a *Archive) drop(key string) []*Output {
	p := a.byKey[key]
	if p == nil {
		return nil
	}
	delete(a.byKey, key)
	a.added = slices.DeleteFunc(a.added, func(other *part) bool { return other == p })
	return []*Output{p.output}
}

// kept returns a part that copies the stored bytes of a member.
func kept(m *Member) *part {
	return &part{Part: &format.Part{StoredSize: m.StoredSize, Record: m.Record}, key: m.Key, from: m}
}

// copyKept writes the stored bytes of a kept member to a file at its position.
func (p *part) copyKept(out *os.File, outName string) (err error) {
	m, start := p.from, p.from.Start
	if m.Locate != nil {
		start, err = m.Locate(m.Member)
	}
	if err != nil {
		return errs.File(m.Name(), err)
	}
	return m.stored().copyTo(out, outName, []extent{{start, p.StoredSize}})
}

// parts returns everything that the archive will hold. A new member takes the place of an old one of its name.
func (a *Archive) parts() []*part {
	var all []*part
	placed := map[*part]bool{}
	if a.old != nil {
		for _, m := range slices.Concat(a.old.wrap(a.old.Hidden), a.old.members) {
			p := a.byKey[m.Key]
			if p == nil {
				p = kept(m)
			}
			if !placed[p] {
				all, placed[p] = append(all, p), true
			}
		}
	}
	return append(all, slices.DeleteFunc(slices.Clone(a.added), func(p *part) bool { return placed[p] })...)
}

func (a *Archive) closeOld() {
	if a.old != nil {
		a.old.close()
		a.old, a.Metadata = nil, nil
	}
}

func (a *Archive) close() {
	a.closeOld()
	if a.scratch {
		_ = a.work.Close() // it was only read back
	}
}
