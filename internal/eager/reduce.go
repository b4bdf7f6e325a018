package eager

import (
	"math"
	"math/bits"
	"slices"

	"gpuarr/internal/expr"
	"gpuarr/internal/jit"
	"gpuarr/internal/layout"
)

// fold is a way of combining elements of one real type, by the tree of backend.Backend's Reduce.
type fold struct {
	op    expr.Op
	part  expr.Type
	width int
	// routine combines two padded blocks, and exact two of any length.
	routine *jit.Routine
	exact   expr.Loop
}

// Reducer combines the elements of arrays of one type.
type Reducer struct{ fold }

// Reducer returns one for Add, of float64, complex128 or 64-bit integers; for Minimum or Maximum, of real
// numbers other than float16; or for And or Or, of booleans that are 0 or 1.
func (e *Engine) Reducer(op expr.Op, t *Type) *Reducer {
	key := int(op)*Codes + t.Code
	if r := e.reducers[key]; r != nil {
		return r
	}
	code := []expr.Instruction{{Op: expr.Load, Type: t.Part}, {Op: expr.Load, Type: t.Part}, {Op: op, Type: t.Part, Args: [3]int{0, 1}}}
	routine := jit.Best().Compile([]byte{2, byte(op), byte(t.Part)}, code, []int{2})
	e.reducers[key] = &Reducer{fold{op, t.Part, t.Part.Size(), routine, expr.PortableLoop(op, t.Part, t.Part)}}
	return e.reducers[key]
}

// reducerNamed returns the Reducer for the name of an expr.Reduction, or nil if there is none.
func (e *Engine) reducerNamed(name string, t *Type) *Reducer {
	isOrdered := t.IsWord() && t != Bool && t.Part != expr.F16
	switch {
	case name == "add" && t.Part.Size() == 8:
		return e.Reducer(expr.Add, t)
	case name == "minimum" && isOrdered:
		return e.Reducer(expr.Minimum, t)
	case name == "maximum" && isOrdered:
		return e.Reducer(expr.Maximum, t)
	}
	return nil
}

// Reduce combines the elements of src along the axes from first up to end, in C order. It is not empty. dst has its
// type, is dense, has the other axes, and shares no memory with it. It reports false if that would need too large a temporary.
func (e *Engine) Reduce(r *Reducer, dst, src *Array, first, end int) bool {
	m := &e.machine
	m.start(src, src.Shape, false)
	// Vectors run along the reduced axis if that is long and stays within cache lines, or if there are few results.
	const few, cacheLine = 16, 64
	mayStep := dst.Size >= few && src.Shape[end:].Size() >= few/2
	length, ok := m.takeOut(m.first+first, m.first+end, mayStep)
	if !ok {
		m.release()
		temp, ok := e.temporary(src.Type, src.Shape)
		if ok {
			e.Fill(&temp, src)
			e.Reduce(r, dst, &temp, first, end)
		}
		return ok
	}
	strays := slices.ContainsFunc(m.streams, func(s stream) bool { return s.steps != nil || layout.Abs(s.along) >= cacheLine })
	along := length >= few && (dst.Size < few || !strays) || dst.Size == 1
	work := reduction{fold: &r.fold, out: *dst, length: length, along: along, chunks: 1, chunkLength: length, block: block}
	threads := e.crew.threadsFor(src.Size*src.Cost(), src.Size)
	partial := work.divide(dst, threads)
	blocks := work.arrange(m)
	threads = min(threads, blocks)
	if threads == 1 {
		work.run(m, 0, blocks)
	} else {
		shared, from := work, *src // so that neither need live on the heap
		e.crew.run(m, threads, blocks, func(m *machine) {
			m.start(&from, from.Shape, false)
			m.takeOut(m.first+first, m.first+end, mayStep)
			shared.arrange(m)
		}, shared.run)
	}
	m.release()
	if work.chunks > 1 {
		results := work.out
		return e.Reduce(r, dst, &results, partial, partial+1)
	}
	return true
}

// ReduceAll is Reduce along all axes, for a type that fits in a word. It returns the bits of the result.
func (e *Engine) ReduceAll(r *Reducer, src *Array) (bits uint64, ok bool) {
	dst := Array{Form: &src.Type.Lone, Buffer: &e.single}
	ok = e.Reduce(r, &dst, src, 0, len(src.Shape))
	return Load(e.single.Data, 0, src.Type.Size), ok
}

// takeOut removes some neighbouring axes, and gives each stream its stride along them. If one
// stride cannot walk them it lists the stream's steps, if it may and they are few, or else reports false.
func (m *machine) takeOut(first, end int, mayStep bool) (length int, ok bool) {
	const mostSteps = 4096
	length = layout.Shape(m.shape[first:end]).Size()
	for i := range m.streams {
		s, inner, even := &m.streams[i], 1, true
		for axis := end - 1; axis >= first; axis-- {
			if s.shifts[axis] > 0 {
				return 0, false
			}
			if inner == 1 {
				s.along = s.strides[axis]
			}
			even = even && (m.shape[axis] == 1 || s.strides[axis] == s.along*inner)
			inner *= m.shape[axis]
		}
		if !even && (!mayStep || length > mostSteps) {
			return 0, false
		} else if !even {
			s.steps = offsetsOf(layout.Layout{Shape: m.shape[first:end], Strides: s.strides[first:end]})
		}
	}
	for range end - first {
		m.removeAxis(end - 1)
	}
	return length, true
}

// reduction is one call of Reduce.
type reduction struct {
	*fold
	length int
	// along is set if a block's columns run along the reduced axis.
	along bool
	// out gets a result for each of some chunks of that axis, which are whole branches of the tree.
	chunks, chunkLength int
	out                 Array
	block               int // the most elements in one
}

// divide cuts the work so that some threads have enough parts. If that takes chunks, it returns the axis of out along which they lie.
func (r *reduction) divide(dst *Array, threads int) (axis int) {
	const leastBlock, leastChunk = 8 * jit.Lanes, 256
	shape := layout.Shape{0, dst.Size}
	switch {
	case r.along:
		r.chunkLength, axis, shape = block, 1, layout.Shape{dst.Size, 0}
	case threads > 1 && dst.Size < threads*block && r.length >= threads*leastChunk:
		r.chunkLength = 1 << (bits.Len(uint(r.length/threads/partsPerThread)) - 1)
	default:
		r.block = min(max(padded(dst.Size/threads), leastBlock), block)
	}
	r.chunks = layout.CeilDiv(r.length, r.chunkLength)
	if r.chunks > 1 {
		shape[axis] = r.chunks
		r.out = Array{Form: DenseForm(dst.Type, shape), Buffer: &Buffer{Data: Bytes(dst.Bytes() * r.chunks)}}
	}
	return axis
}

// arrange readies a machine from which the reduced axes have been taken out, and returns the number of blocks.
func (r *reduction) arrange(m *machine) int {
	size := r.out.Type.Size
	for part := 0; part*r.width < size; part++ {
		m.streams = append(m.streams, stream{data: r.out.Buffer.Data, offset: r.out.Offset + part*r.width, width: r.width, page: m.page()})
		s, stride := &m.streams[len(m.streams)-1], size
		if r.along {
			stride *= r.chunks
		}
		for axis := columnAxis; axis >= m.first; axis-- {
			s.strides[axis], stride = stride, stride*m.shape[axis]
		}
	}
	m.merge(MaxAxes)
	if r.along {
		m.first--
		m.shape[m.first] = r.length
		for i := range m.streams {
			m.streams[i].strides[m.first] = m.streams[i].along
		}
		m.moveAxis(m.first, columnAxis)
		return m.cut(r.block)
	}
	return m.cut(r.block) * r.chunks
}

// run reduces some blocks.
func (r *reduction) run(m *machine, first, end int) {
	taken, out := m.taken, m.streams[m.loads:]
	pages := [2][]byte{out[0].page, out[len(out)-1].page}
	if r.along {
		m.seek(first)
	}
	for number := first; number < end; number++ {
		if r.along {
			r.alongRows(m)
			m.advance()
		} else {
			m.seek(number / r.chunks)
			r.acrossRows(m, number%r.chunks)
		}
		m.taken, out[0].page, out[len(out)-1].page = taken, pages[0], pages[1] // acrossRows exchanges those with others
	}
}

// alongRows reduces each row of the current block.
func (r *reduction) alongRows(m *machine) {
	m.compute(0)
	spare := [2][]byte{m.page(), m.page()}
	size := m.columns * r.width
	for i := m.loads; i < len(m.streams); i++ {
		s := &m.streams[i]
		values, at := m.results[i-m.loads], m.offset(s)+m.index[columnAxis]/block*r.out.Type.Size
		for row := range m.rows {
			Store(s.data, at+row*s.strides[rowAxis], r.width, r.all(m, values[row*size:][:size], &spare))
		}
	}
}

// acrossRows computes a block of the results of a chunk at once. It keeps a partial result for each set bit of the number of elements seen.
func (r *reduction) acrossRows(m *machine, chunk int) {
	const highest = 64
	start := chunk * r.chunkLength
	length := min(r.chunkLength, r.length-start)
	var stacks [2][highest][]byte
	out, size := m.streams[m.loads:], padded(m.rows*m.columns)*r.width
	for part := range out {
		for level := range bits.Len(uint(length)) + 1 {
			stacks[part][level] = m.page()[:size]
		}
	}
	spare := m.page()[:size]
	// join combines the top of a stack with a later block.
	join := func(top *[]byte, later []byte) {
		m.combine(r.routine, spare, *top, later, size/r.width)
		*top, spare = spare, *top
	}
	for i := range length {
		m.compute(start + i)
		for part := range out {
			stack, depth, values := &stacks[part], bits.OnesCount(uint(i)), m.results[part]
			if i%2 == 0 && m.routine != nil {
				out[part].page, stack[depth] = stack[depth][:cap(stack[depth])], values[:size]
			} else if i%2 == 0 {
				copy(stack[depth], values)
			}
			for range bits.TrailingZeros(uint(i + 1)) {
				depth--
				join(&stack[depth], values)
				values = stack[depth]
			}
		}
	}
	for part := range out {
		stack := &stacks[part]
		for depth := bits.OnesCount(uint(length)) - 1; depth > 0; depth-- {
			join(&stack[depth-1], stack[depth])
		}
		out[part].write(stack[0], m.offset(&out[part])+chunk*r.out.Bytes()/r.chunks, m.rows, m.columns)
	}
}

// all combines up to a block of elements.
func (f *fold) all(m *machine, values []byte, spare *[2][]byte) uint64 {
	switch {
	case f.op == expr.Add && f.part == expr.F64:
		return math.Float64bits(sumTree(expr.Elements[float64](values), expr.Elements[float64](spare[0])))
	case f.op == expr.Add:
		sum := uint64(0)
		for _, x := range expr.Elements[uint64](values) {
			sum += x
		}
		return sum
	}
	// The other operations allow any order, and an element to count twice.
	rest := values
	for n, turn := len(values)/f.width, 0; n > 1; turn++ {
		half := (n + 1) / 2
		if n > jit.Lanes {
			half = padded(half)
		}
		to, later := spare[turn%2][:half*f.width], rest[(n-half)*f.width:]
		if n > jit.Lanes {
			m.combine(f.routine, to, rest, later, half)
		} else {
			f.exact(to, rest, later, nil)
		}
		rest, n = to, half
	}
	result := Load(rest, 0, f.width)
	// Of zeros with both signs, the tree keeps the last.
	isZero := func(bits uint64) bool { return bits<<(65-8*f.width) == 0 }
	for at := len(values) - f.width; f.part.IsFloat() && isZero(result); at -= f.width {
		if x := Load(values, at, f.width); isZero(x) {
			return x
		}
	}
	return result
}

// sumTree adds neighbours, then neighbouring pairs and so on, three levels at a time.
func sumTree(values, spare []float64) float64 {
	for len(values) > 1 {
		count := 0
		for ; len(values) >= 8; values, count = values[8:], count+1 {
			x := (*[8]float64)(values)
			spare[count] = ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]))
		}
		if len(values) > 0 {
			spare[count] = sumFew(values)
			count++
		}
		values = spare[:count]
	}
	return values[0]
}

// sumFew is sumTree for fewer than eight.
func sumFew(x []float64) float64 {
	switch len(x) {
	case 1:
		return x[0]
	case 2:
		return x[0] + x[1]
	case 3:
		return (x[0] + x[1]) + x[2]
	case 4:
		return (x[0] + x[1]) + (x[2] + x[3])
	}
	return sumFew(x[:4]) + sumFew(x[4:])
}
