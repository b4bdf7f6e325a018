package eager

import (
	"runtime"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/layout"
	"gpuarr/internal/tile"
)

// Engine computes arrays, one at a time. It must be closed.
type Engine struct {
	// MaxTemporary is the most bytes that it may take for itself.
	MaxTemporary int
	// MaxPooled is the most that it keeps of what is recycled.
	MaxPooled int
	// Reserve takes some bytes for a cache, if there are that many.
	Reserve func(bytes int) bool

	pool      pool
	machine   machine
	crew      crew
	device    *cpu.Device
	workspace tile.Workspace
	spare     Buffer // for a temporary
	single    Buffer // for one element
	reducers  map[int]*Reducer
	// These are for formulas.
	rooms, operands [][]byte
	hands           []*hand // for AddAt
}

// New returns an engine that uses up to some threads.
func New(threads, maxTemporary int) *Engine {
	return &Engine{
		MaxTemporary: maxTemporary, crew: crew{threads: min(threads, runtime.GOMAXPROCS(0))},
		device: cpu.New(backend.Options{Threads: threads}), single: Buffer{Data: make([]byte, 16)}, reducers: map[int]*Reducer{},
	}
}

// Close frees its threads and its memory.
func (e *Engine) Close() {
	e.crew.dismiss()
	_ = e.workspace.Free() // unmapping fails only for a wrong address
	e.workspace = tile.Workspace{}
}

// Threads returns how many it uses at most.
func (e *Engine) Threads() int { return e.crew.threads }

// Rest frees the cores for other work, until the next call.
func (e *Engine) Rest() { e.crew.resting.Store(true) }

// Held returns the bytes that it keeps between calls.
func (e *Engine) Held() int { return len(e.spare.Data) + e.workspace.Size() + e.pool.bytes }

// temporary returns room for an array that lasts until the next call, if that is not too large.
func (e *Engine) temporary(t *Type, shape layout.Shape) (Array, bool) {
	form := DenseForm(t, shape)
	if form.Bytes() > e.MaxTemporary {
		return Array{}, false
	}
	if form.Bytes() > len(e.spare.Data) {
		e.spare.Data = Bytes(min(form.Bytes()+form.Bytes()/4, e.MaxTemporary))
	}
	return Array{Form: form, Buffer: &e.spare}, true
}

// Word computes an array of one element that fits in a word, and returns its bits.
func (e *Engine) Word(a *Array) uint64 {
	dst := Array{Form: &a.Type.Lone, Buffer: &e.single}
	e.assign(&dst, a, a.Shape, apart)
	return Load(e.single.Data, 0, a.Type.Size)
}

// Copy computes an array into a new Buffer, in C order.
func (e *Engine) Copy(a *Array) Array {
	dst := Array{Form: a.Form, Buffer: e.NewBuffer(a.Bytes())}
	if !a.Dense {
		dst.Form = DenseForm(a.Type, a.Shape)
	}
	e.Fill(&dst, a)
	return dst
}

// Fill is Assign for a target that shares no memory with the source.
func (e *Engine) Fill(dst, src *Array) { e.assign(dst, src, dst.Shape, apart) }

// Assign sets the elements of an array in a Buffer to those of another of its type, which broadcasts to its shape. As in NumPy, it is as if
// all were read before any is written. It reports false, and changes nothing, if that would need too large a temporary.
func (e *Engine) Assign(target, src *Array) bool {
	dst := target
	offset, inCache := e.cached(target, true)
	if inCache {
		dst = new(target.inCache(offset))
	}
	// One block is computed whole before it is stored.
	oneBlock := dst.Size <= block && len(dst.Shape) <= 1 && src.Expr != nil && src.Expr.kernel.cost > 0
	switch overlap := e.separate(dst, src, oneBlock); {
	case overlap == crossed && !oneBlock:
		temp, ok := e.temporary(src.Type, src.Shape)
		if !ok {
			return false
		}
		e.Fill(&temp, src)
		e.Fill(dst, &temp)
	case overlap == identical && src.Expr == nil:
	default:
		e.assign(dst, src, dst.Shape, overlap)
	}
	target.wrote(inCache)
	return true
}

// overlap says how the memory that a target has and that an array reads lie to one another. A later one is worse.
type overlap int

const (
	apart     overlap = iota
	identical         // each element reads only the place that it goes to
	crossed
)

// separate returns the overlap of a source and a target. Unless that is harmless, it first replaces small operands that cross the target by copies.
func (e *Engine) separate(dst, src *Array, harmless bool) (worst overlap) {
	x := src.Expr
	if x == nil {
		return overlapOf(dst, src)
	}
	for i := range x.operands {
		operand := &x.operands[i]
		own := e.separate(dst, operand, harmless)
		if own == crossed && !harmless && operand.Expr == nil && operand.Size <= dst.Size/8 {
			x.checkFresh()
			*operand, own = e.Copy(operand), apart
			x.writes = writesOf(x.operands)
		}
		worst = max(worst, own)
	}
	return worst
}

func overlapOf(dst, src *Array) overlap {
	if src.Buffer != dst.Buffer {
		return apart
	} else if src.shifts != nil {
		return crossed
	}
	sameStrides := slices.Equal(src.Strides, dst.Strides) && src.Type.Size == dst.Type.Size
	if sameStrides && src.Offset == dst.Offset && slices.Equal(src.Shape, dst.Shape) {
		return identical
	}
	low, high := dst.Layout().Extent()
	start, end := src.Layout().Extent()
	if start >= high || low >= end {
		return apart
	}
	// Two columns, or two planes, interleave without meeting.
	if last := len(dst.Strides) - 1; sameStrides && last >= 0 {
		period := dst.Strides[last]
		repeats := period != 0 && !slices.ContainsFunc(dst.Strides, func(stride int) bool { return stride%period != 0 })
		if repeats && interleave(src.Offset-dst.Offset, period, dst.Type.Size) {
			return apart
		}
	}
	return crossed
}

// interleave reports whether runs of a width never meet, if those of two arrays repeat with a period and start some distance apart.
func interleave(distance, period, width int) bool {
	period = layout.Abs(period)
	gap := layout.Abs(distance) % period
	return gap >= width && gap <= period-width
}

// A copy of this many elements is worth the CPU backend's search for the best routine.
const largeCopy = 4096

func (e *Engine) assign(dst, src *Array, shape layout.Shape, o overlap) {
	switch stored := src.Buffer != nil && src.shifts == nil; {
	case dst.Size == 0 || dst.Type.Size == 0:
		return
	case stored && dst.Dense && src.Dense && dst.Size == src.Size && (dst.Size < workPerThread || dst.Type.Code == 0):
		copy(dst.Buffer.Data[dst.Offset:][:dst.Bytes()], src.Buffer.Data[src.Offset:])
		return
	case stored && (dst.Type.Code == 0 || dst.Size >= largeCopy && (dst.Type.IsComplex() || src.Layout().Crosswise())):
		from := backend.View{Buffer: backend.Host(src.Buffer.Data), Layout: src.Layout().View(layout.Broadcast(src.Shape, dst.Shape))}
		if err := e.device.Copy(viewOf(*dst), from); err != nil {
			panic(err) // a view lies outside its buffer
		}
		return
	}
	m := &e.machine
	blocks := m.prepareAssign(dst, src, shape, o)
	threads := e.crew.threadsFor(dst.Size*src.Cost(), blocks)
	if threads == 1 {
		m.assignBlocks(0, blocks, o)
	} else {
		to, from := *dst, *src // so that the arguments need not live on the heap
		e.crew.run(m, threads, blocks,
			func(m *machine) { m.prepareAssign(&to, &from, to.Shape, o) },
			func(m *machine, first, end int) { m.assignBlocks(first, end, o) })
	}
	m.release()
}

// prepareAssign returns the number of blocks.
func (m *machine) prepareAssign(dst, src *Array, shape layout.Shape, o overlap) int {
	last := len(shape) - 1
	m.start(src, shape, last > 0 && shape[last] >= longRow && len(dst.Shape) == len(shape) && isInnermost(dst.Form))
	m.store(dst)
	if len(shape) > 1 {
		m.followTarget()
	}
	blocks := m.cut(block)
	if m.shape[columnAxis] > block && m.isStraight(o) && m.routine.IsUnbounded() {
		blocks = m.lengthen()
	}
	return blocks
}

// isInnermost reports whether the last axis has the least stride.
func isInnermost(f *Form) bool {
	last := len(f.Shape) - 1
	for axis, stride := range f.Strides[:last] {
		if f.Shape[axis] > 1 && layout.Abs(stride) < layout.Abs(f.Strides[last]) {
			return false
		}
	}
	return true
}

// BytesRead returns about how many it takes to compute an array. Views of one buffer, as those of a stencil are, count once.
func (a *Array) BytesRead() (total int) {
	read := map[*Buffer]int{}
	a.eachLeaf(func(leaf *Array) { read[leaf.Buffer] = max(read[leaf.Buffer], leaf.Bytes()) })
	for _, bytes := range read {
		total += bytes
	}
	return total
}

// buffers returns those that an array reads.
func (a *Array) buffers() (all []*Buffer) {
	a.eachLeaf(func(leaf *Array) { all = append(all, leaf.Buffer) })
	return all
}

func (a *Array) eachLeaf(visit func(*Array)) {
	if a.Expr == nil {
		visit(a)
		return
	}
	for i := range a.Expr.operands {
		a.Expr.operands[i].eachLeaf(visit)
	}
}

// Cost returns the price of computing and storing an element, in additions.
func (a *Array) Cost() int {
	if a.Expr == nil {
		return 2
	}
	return 1 + int(a.Expr.cost)
}
