package store

import (
	"fmt"

	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/npy"
)

// Collection is a whole archive that is being made of the members of another: a file, a Zarr group or a sharded checkpoint.
type Collection interface {
	// AddMember checks that an array can be held, and returns its output, which must not be used before Seal.
	AddMember(key string, header npy.Header, from *Member) (*Output, error)
	// Carry adds a member as it is, though it is unreadable.
	Carry(key string, m *Member) error
	// Seal follows the last member. isWhole says that none was left out or renamed.
	Seal(isWhole bool) error
}

// AddCollection checks that an archive can be written, and returns it with the metadata of another and without members.
func (s *Outputs) AddCollection(name string, from Listing) (Collection, error) {
	switch _, f := OutputName(name); {
	case f.IsFolder:
		return s.addGroup(name, from)
	case f == format.Checkpoint:
		return s.addCheckpoint(name, from)
	default:
		a, err := s.AddArchive(name, f)
		if err == nil {
			a.Metadata = from.Metadata
		}
		return a, err
	}
}

// AddMember implements Collection.
func (a *Archive) AddMember(key string, header npy.Header, _ *Member) (*Output, error) {
	return a.Add(key, header)
}

// Carry implements Collection.
func (a *Archive) Carry(key string, m *Member) error {
	if m.stored().format != a.format {
		return m.cannotConvert()
	}
	if err := m.stored().makeSeekable(); err != nil {
		return err
	}
	p := kept(m)
	if key != m.Key {
		p.key, p.Record = key, a.format.Codec.(format.Archiver).Rename(m.Record, key)
	}
	if p.Record == nil {
		return errs.File(m.Name(), fmt.Errorf("it cannot be renamed: %w", m.Unreadable))
	}
	return a.add(p)
}

// Seal implements Collection.
func (*Archive) Seal(bool) error { return nil }

// cannotConvert is the error for an unreadable member that is to go into another kind of archive.
func (m *Member) cannotConvert() error {
	err := m.Unreadable
	if f := m.stored().format; !f.IsFolder {
		err = fmt.Errorf("only a .%s file can hold it: %w", f.Name, err)
	}
	return errs.WithHint(errs.File(m.Name(), err), "--exclude %s leaves it out", format.ShellWord(m.Key))
}
