package store

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/npy"
	"gpuarr/internal/units"
)

// Growth is a .npy file that gains rows.
//
// The rows go after the old data, where no reader looks. Once they are on the disk, one write within a
// sector of the header makes them part of the array. So at any moment the file holds the old array or the new one.
type Growth struct {
	// Old describes the array that is there, which is locked; it is nil if there is none.
	Old *npy.Header

	to        *draft
	held      *lock
	from      *source
	start     int        // of the old data
	rows      npy.Header // that are added
	extension *extension // set if the file grows in place
}

// Grow waits until no other run is appending to a file, and checks that it can grow.
func (s *Outputs) Grow(name string) (*Growth, error) {
	// Any extension but an archive's gets a .npy file.
	if n, f := OutputName(name); n.HasMember || f == format.NPZ || f == format.Safetensors {
		return nil, errs.Usagef("%s: only a .npy file of its own can grow in place", name)
	}
	d, err := s.newDraft(name)
	if err != nil {
		return nil, err
	}
	if d.direct {
		return nil, errs.Usagef("%s is not a regular file, so it cannot grow in place", d.name)
	}
	// A pattern among the inputs would take in the file itself on a second run.
	if err := s.register(d, true); err != nil {
		return nil, err
	}
	g := &Growth{to: d}
	d.growth = g
	if d.old == nil {
		return g, nil
	}
	err = g.lock()
	if err == nil && g.Old == nil {
		s.locks.release() // it is written to a hidden file, and may wait long for a pipe
	}
	return g, err
}

// lock locks the file and reads its header, unless it is absent or empty.
func (g *Growth) lock() error {
	d := g.to
	if err := d.set.locks.take(d); err != nil {
		return err
	}
	g.held = d.set.locks.last()
	if g.held.unsupported {
		return errs.WithHint(fmt.Errorf("%s: its file system has no locks, which keep appends apart", d.name), "concatenate writes a new file")
	}
	if g.held.file == nil || g.held.info.Size() == 0 {
		return nil
	}
	g.from = &source{name: d.name, file: g.held.file, info: g.held.info}
	c, err := d.set.Inputs.readContainer(g.from, nil)
	if err != nil {
		return err
	}
	if c.format != format.NPY {
		what := "a ." + c.format.Name + " file"
		if c.format.IsArchive() {
			what = "an archive"
		} else if c.format.IsText {
			what = "text"
		}
		return cmp.Or(c.checkSize(), fmt.Errorf("%s is %s, and only a .npy file can grow in place", d.name, what))
	}
	old, found := c.members[0].Header, int(g.from.info.Size())-c.HeaderSize
	switch {
	case found < c.DataSize:
		return errs.File(d.name, c.members[0].shortBy(found))
	case len(old.Shape) == 0:
		return fmt.Errorf("%s has shape (), so there is no axis to grow", d.name)
	case !old.Layout().IsDense():
		return errs.WithHint(fmt.Errorf("%s is in Fortran order, where new rows do not go at the end", d.name),
			"'gpuarr copy %s %[1]s' puts it in C order", d.name)
	}
	old.Fortran = false
	g.Old, g.start = &old, c.HeaderSize
	return g.checkRest()
}

func (g *Growth) end() int { return g.start + g.Old.Bytes() }

// checkRest looks at what follows the array. An append that was killed leaves rows there, which
// may go. Another array, or a pickle, was put there by someone and must stay.
func (g *Growth) checkRest() error {
	end, size := g.end(), int(g.from.info.Size())
	refuse := func(what string) error {
		return errs.WithHint(fmt.Errorf("%s: %s follows its array, and appending would overwrite that", g.to.name, what),
			"copy the first array to a file of its own, and append to that")
	}
	if format.IsPickle(g.from.peek(end, format.HeadSize)) && string(g.from.peek(size-1, 1)) == "." {
		return refuse("a pickle")
	}
	for at := end; at < size; at += units.MiB {
		if bytes.Contains(g.from.peek(at, min(size-at, units.MiB+len(npy.Magic))), []byte(npy.Magic)) {
			return refuse("a second array")
		}
	}
	return nil
}

// Add returns the output for some rows, which have the dtype and the other axes of Old if there is one.
func (g *Growth) Add(rows npy.Header) (*Output, error) {
	g.rows = rows
	if g.Old == nil {
		return newSingle(g.to, format.NPY, rows)
	}
	w, err := g.extend()
	return &Output{writer: w}, err
}

// extend decides how the rows join the old array.
func (g *Growth) extend() (writer, error) {
	grown := *g.Old
	if len(g.rows.Shape) == 0 || g.rows.DType != grown.DType || !slices.Equal(g.rows.Shape[1:], grown.Shape[1:]) {
		return nil, fmt.Errorf("%s holds %v of shape %v, which %v of shape %v cannot join", g.to.name, grown.DType, grown.Shape, g.rows.DType, g.rows.Shape)
	}
	grown.Shape = slices.Clone(grown.Shape)
	grown.Shape[0] += g.rows.Shape[0]
	if err := grown.Shape.Check(grown.DType.Size); err != nil {
		return nil, errs.File(g.to.name, err)
	}
	data := region{name: g.to.name, start: g.end(), size: g.rows.Bytes()}
	if at, change, ok := patch(g.from.peek(0, g.start), grown.EncodeIn(g.start)); ok {
		g.extension = &extension{region: data, file: g.from.file, held: g.held, at: at, change: change, leftover: int(g.from.info.Size()) - data.start}
		return g.extension, nil
	}
	// Other programs leave no space in the header. The file is then rewritten, once, with one that has.
	header := grown.Encode()
	data.start += len(header) - g.start
	g.to.sync, g.to.old = true, g.from.info
	return &rewrite{single{data, g.to, header}, g}, nil
}

// patch returns the stretch in which a new header differs from the old, if a disk would write it all or not at all.
func patch(old, fresh []byte) (at int, change []byte, ok bool) {
	const sector = 512
	if len(fresh) != len(old) {
		return 0, nil, false
	}
	end := len(old)
	for at < end && old[at] == fresh[at] {
		at++
	}
	for at < end && old[end-1] == fresh[end-1] {
		end--
	}
	return at, fresh[at:end], at == end || at/sector == (end-1)/sector
}

func (g *Growth) inPlace() bool { return g != nil && g.extension != nil }

// complete makes the rows part of the array if it grows in place, and otherwise readies the draft to be renamed.
func (g *Growth) complete() error {
	if g.Old == nil {
		if err := g.lock(); err != nil || g.Old == nil {
			return err
		}
		if err := g.joinLate(); err != nil {
			return err
		}
	}
	if !g.inPlace() {
		return nil
	}
	// A network file system may report a failed write only when it is flushed.
	return g.extension.commit(g.to.sync || g.to.shared())
}

// joinLate appends the rows that were written as a new file, because another run has created that file meanwhile.
func (g *Growth) joinLate() (err error) {
	rows := g.to.file
	if rows == nil {
		rows, err = os.Open(g.to.staged)
		if err != nil {
			return errs.File(g.to.name, err)
		}
	}
	defer rows.Close()
	g.to.file, g.to.staged = nil, ""
	w, err := g.extend()
	if err == nil {
		err = w.Open()
	}
	if err != nil {
		return err
	}
	data := io.NewSectionReader(rows, int64(len(g.rows.Encode())), int64(w.Size()))
	for at, buffer := 0, make([]byte, min(w.Size(), units.MiB)); at < w.Size(); at += len(buffer) {
		buffer = buffer[:min(len(buffer), w.Size()-at)]
		if _, err := io.ReadFull(data, buffer); err != nil {
			return errs.File(g.to.name, err)
		}
		if err := w.WriteAt(buffer, at); err != nil {
			return err
		}
	}
	return w.Finish()
}

// close takes back rows that were not committed.
func (g *Growth) close() {
	cleanup.Lock()
	defer cleanup.Unlock()
	if cleanup.extensions[g.extension] {
		g.extension.cutBack()
		delete(cleanup.extensions, g.extension)
	}
}

// rewrite writes rows into a new file, after a copy of the old ones.
type rewrite struct {
	single
	growth *Growth
}

func (r *rewrite) Open() error {
	if err := r.single.Open(); err != nil {
		return err
	}
	if err := r.writeHeader(); err != nil {
		return err
	}
	g := r.growth
	return g.from.copyTo(r.to.file, r.name, []extent{{g.start, g.end() - g.start}})
}
