// Package tile computes one tile of an array on a device. The same code, in a dry run, tells the planner how much workspace that takes.
package tile

import (
	"iter"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Location is how the plan has a Source reached.
type Location struct {
	// Layout is that of the elements in the Place of their Storage.
	Layout layout.Layout
	// Addressable is set if the device can work on the bytes where they lie, and Resident if they lie in the host's memory.
	Addressable, Resident bool
	// MaxGap is the longest stretch of unwanted bytes that is cheaper to read than to skip.
	MaxGap int
	// Mapper is set if the bytes lie in a file that, if it is Mappable, can be mapped a tile at a time.
	Mapper graph.TileMapper
}

// Settings are what a plan decides for all of its tiles.
type Settings struct {
	Locate func(*graph.Source) Location
	// Discrete is set if the device has its own memory.
	Discrete bool
	// Share is the most workspace that a tile may have.
	Share int
}

// Place is where the bytes of a Storage are while a plan runs.
type Place struct {
	Read, Write func(p []byte, offset int) error
	// ReadRuns or WriteRuns is set if it pays to move many runs at once. They take the packed bytes from position at on.
	ReadRuns, WriteRuns func(runs layout.Runs, p []byte, at int) error
	// Prefetch is set if reading may wait for a disk.
	Prefetch func(spans iter.Seq2[int, int])
	// Buffer is set if the Storage is addressable.
	Buffer backend.Buffer
}

// Evaluator computes tiles, one at a time. It implements graph.Tile.
type Evaluator struct {
	Settings
	Device    backend.Backend
	Workspace *Workspace
	PlaceOf   func(graph.Storage) *Place
	Profile   *backend.Profile // may be nil
	// DoneReading, if set, is called when a tile has read all that it will, and has long work ahead.
	DoneReading func()

	// dry is set in a dry run. That is over a whole array and must allow for any of its tiles, so it takes no short cut.
	dry *dryRun
}

// Do implements graph.Tile.
func (e *Evaluator) Do(work func(backend.Backend) error) error {
	if e.dry != nil {
		return nil
	}
	return work(e.Device)
}

// Alloc implements graph.Tile.
func (e *Evaluator) Alloc(shape layout.Shape, width int) (backend.View, error) {
	return e.take(allocation{shape: shape, width: width})
}

// Scratch implements graph.Tile.
func (e *Evaluator) Scratch(piece *graph.Op, size func([]layout.Shape) int) (backend.View, error) {
	if e.dry != nil {
		e.dry.note(allocation{size: size})
		return backend.View{}, nil
	}
	shapes := []layout.Shape{piece.Shape()}
	for _, in := range piece.Inputs {
		shapes = append(shapes, in.Shape())
	}
	return e.Alloc(layout.Shape{size(shapes)}, 1)
}

// Loop implements graph.Tile.
func (e *Evaluator) Loop(count int, step func(int) error) error {
	if e.dry != nil {
		count = min(count, 1)
	}
	for i := range count {
		release := e.scope()
		err := step(i)
		release()
		if err != nil {
			return err
		}
	}
	return nil
}

// Part implements graph.Tile.
func (e *Evaluator) Part(a graph.Array, v layout.View) graph.Array {
	part := a.View(v)
	if e.dry != nil {
		e.dry.parts[part] = e.dry.numberOf(a)
	}
	return part
}

// take makes an allocation, or in a dry run notes it. One for a read is returned as bytes.
func (e *Evaluator) take(a allocation) (backend.View, error) {
	l := layout.Dense(a.shape, a.width)
	if e.dry != nil {
		e.dry.note(a)
		return backend.View{Layout: l}, nil
	}
	if a.read != nil {
		l = layout.Dense(layout.Shape{a.bytes(nil)}, 1)
	}
	return e.Workspace.take(e.Device, l)
}

// scope returns the function that gives back whatever is allocated until then.
func (e *Evaluator) scope() func() {
	if e.dry != nil {
		return e.dry.scope()
	}
	used := e.Workspace.used
	return func() { e.Workspace.used = used }
}

// Fill implements graph.Tile.
func (e *Evaluator) Fill(dst backend.View, a graph.Array) error {
	defer e.dry.enter(a)()
	defer e.scope()()
	if c, ok := a.(*graph.Concat); ok && e.joinsAtOnce(c) {
		return e.join(dst, c)
	}
	s, isSource := a.(*graph.Source)
	if !isSource {
		return a.(graph.Node).Run(e, dst)
	}
	if at := e.Locate(s); e.dry == nil && !at.Addressable && dst.IsDense() {
		if runs := at.Layout.Runs(at.MaxGap); runs.Packed.IsDense() {
			return e.Device.Upload(dst, e.reader(runs, e.PlaceOf(s.Data)))
		}
	}
	src, err := e.Value(s)
	if err != nil {
		return err
	}
	return e.copy(dst, src)
}

func (e *Evaluator) copy(dst, src backend.View) error {
	return e.Do(func(d backend.Backend) error { return d.Copy(dst, src) })
}

// Value implements graph.Tile.
func (e *Evaluator) Value(a graph.Array) (backend.View, error) {
	defer e.dry.enter(a)()
	s, isSource := a.(*graph.Source)
	if !isSource {
		return e.Dense(a)
	}
	at := e.Locate(s)
	v := backend.View{Layout: at.Layout}
	if at.Addressable {
		if e.dry == nil {
			v.Buffer = e.PlaceOf(s.Data).Buffer
		}
		return v, nil
	}
	packed, err := e.take(allocation{read: &at.Layout, gap: at.MaxGap, width: 1})
	if err != nil || e.dry != nil {
		return v, err
	}
	runs := at.Layout.Runs(at.MaxGap)
	v = backend.View{Buffer: packed.Buffer, Layout: runs.Packed.Shifted(packed.Offset)}
	return v, e.Device.Upload(packed, e.reader(runs, e.PlaceOf(s.Data)))
}

// Dense implements graph.Tile.
func (e *Evaluator) Dense(a graph.Array) (backend.View, error) {
	defer e.dry.enter(a)()
	// Any tile of a dense line is dense too.
	if s, ok := a.(*graph.Source); ok && s.Layout.IsDense() && (e.dry == nil || slices.Contains(s.Shape(), s.Shape().Size())) {
		return e.Value(s)
	}
	v, err := e.Alloc(a.Shape(), a.DType().Size)
	if err != nil {
		return v, err
	}
	// A tile of a join may be just one of its leaves, which is then read and used where it lands.
	defer e.dry.keep()
	return v, e.Fill(v, a)
}

// Store moves an array on the device, which may have any strides, to a layout in a Place.
func (e *Evaluator) Store(to *Place, at layout.Layout, v backend.View) (err error) {
	if to.Buffer != nil {
		return e.copy(backend.View{Buffer: to.Buffer, Layout: at}, v)
	}
	defer e.scope()()
	if !v.IsDense() {
		v, err = e.packed(v)
		if err != nil {
			return err
		}
	}
	if to.WriteRuns != nil {
		return e.Device.Download(v, e.transferAll(at.Runs(0), backend.PhaseWrite, to.WriteRuns))
	}
	return e.Device.Download(v, e.transfer(at.Runs(0), backend.PhaseWrite, to.Write))
}

// intoDense fills dst by a function that can write only in C order, by way of the workspace if need be.
func (e *Evaluator) intoDense(dst backend.View, fill func(dense backend.View) error) error {
	if e.dry == nil && dst.IsDense() {
		return fill(dst)
	}
	dense, err := e.Alloc(dst.Shape, dst.Width)
	if err == nil {
		err = fill(dense)
	}
	if err != nil {
		return err
	}
	return e.copy(dst, dense)
}

// packed copies an array on the device into C order.
func (e *Evaluator) packed(v backend.View) (backend.View, error) {
	dense, err := e.Alloc(v.Shape, v.Width)
	if err != nil {
		return v, err
	}
	return dense, e.copy(dense, v)
}

// transfer joins the chunks of an upload or a download to the runs of a place.
func (e *Evaluator) transfer(runs layout.Runs, phase backend.Phase, move func([]byte, int) error) backend.ChunkFunc {
	return e.transferAll(runs, phase, func(runs layout.Runs, chunk []byte, at int) error { return runs.Each(chunk, at, move) })
}

// transferAll is transfer for a place that takes many runs at once.
func (e *Evaluator) transferAll(runs layout.Runs, phase backend.Phase, move func(layout.Runs, []byte, int) error) backend.ChunkFunc {
	return func(chunk []byte, at int) error {
		defer e.Profile.Start(phase)()
		return move(runs, chunk, at)
	}
}
