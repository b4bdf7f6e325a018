package eager

import (
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/expr"
)

const (
	// block is how many elements a step handles at a time: few enough for the registers to stay in the first cache.
	// It is a power of two, so that a block of a reduction is one branch of its tree.
	block = 512
	// A row of this length is worked on where it lies. Shorter ones are gathered into blocks.
	longRow = 64
	// forever is the count of uses of a register that is never free.
	forever = 1 << 30
)

// machine runs a tree of kernels over the blocks of a shape. Each thread has one, and uses it again and again without allocating.
type machine struct {
	registers []register
	taken     int   // of those
	free      []int // that were taken, and may be again
	names     []int // for each kernel that is being emitted, the registers of its operands and of its instructions

	steps   []step
	streams []stream // those that are loaded, then those that are stored
	loads   int
	results [2]int // the registers of the real and the imaginary part
	most    int    // elements in any block, padded

	// The axes are right-aligned, and start at first. The last two are the rows and the columns of a block.
	first             int
	shape, box, index axes
	rows, columns     int // of the current block
}

type axes [MaxAxes]int

const rowAxis, columnAxis = MaxAxes - 2, MaxAxes - 1

type register struct {
	page []byte
	data []byte // the page, or an operand's own memory
	uses int
}

type step struct {
	*instruction
	to, a, b, c int
}

// start forgets the last tree, and emits the steps of an array that is broadcast to a shape.
func (m *machine) start(a *Array, shape []int) {
	m.taken, m.free, m.steps, m.streams = 0, m.free[:0], m.steps[:0], m.streams[:0]
	m.first = MaxAxes - len(shape)
	size := 1
	for i, n := range shape {
		m.shape[m.first+i] = n
		size *= n
	}
	m.most = padded(min(size, block))
	m.results = m.emit(a)
	m.loads = len(m.streams)
}

// release lets go of the operands' memory.
func (m *machine) release() {
	for i := range m.streams {
		s := &m.streams[i]
		s.data = nil
		m.registers[s.register].data = nil
	}
}

func padded(elements int) int { return (elements + cpu.Lanes - 1) &^ (cpu.Lanes - 1) }

// fresh returns a register that no step has had.
func (m *machine) fresh(uses int) int {
	if m.taken == len(m.registers) {
		m.registers = append(m.registers, register{page: make([]byte, 8*block)})
	}
	r := &m.registers[m.taken]
	r.data, r.uses = r.page, uses
	m.taken++
	return m.taken - 1
}

func (m *machine) temporary(uses int) int {
	last := len(m.free) - 1
	if last < 0 {
		return m.fresh(uses)
	}
	r := m.free[last]
	m.free, m.registers[r].uses = m.free[:last], uses
	return r
}

func (m *machine) drop(r int) {
	m.registers[r].uses--
	if m.registers[r].uses == 0 {
		m.free = append(m.free, r)
	}
}

func (m *machine) constant(bits uint64, width int) int {
	r := m.fresh(forever)
	fill(m.registers[r].page[:m.most*width], width, bits)
	return r
}

// emit adds the steps that compute an array, and returns the registers of its parts. Each has one use, which is the caller's.
func (m *machine) emit(a *Array) (parts [2]int) {
	e := a.Expr
	switch {
	case e != nil:
	case a.Buffer == nil:
		return [2]int{m.constant(uint64(a.Offset), a.Type.Size), -1}
	case a.Type.IsComplex():
		return [2]int{m.load(a, 0, a.Type.Size/2), m.load(a, a.Type.Size/2, a.Type.Size/2)}
	default:
		return [2]int{m.load(a, 0, a.Type.Size), -1}
	}
	e.checkFresh()
	k, inputs := e.kernel, len(m.names)
	for _, number := range k.used {
		own := m.emit(&e.operands[number])
		m.names = append(m.names, own[0], own[1])
	}
	code := len(m.names)
	for i := range k.code {
		m.names = append(m.names, m.emitInstruction(&k.code[i], m.names[inputs:], m.names[code:]))
	}
	parts[1] = -1
	for part, result := range k.program.Results {
		parts[part] = m.names[code+result]
	}
	for _, r := range m.names[inputs:code] {
		if r >= 0 {
			m.drop(r)
		}
	}
	m.names = m.names[:inputs]
	return parts
}

// emitInstruction returns the register of an instruction, given those of its kernel's inputs and earlier instructions.
func (m *machine) emitInstruction(in *instruction, inputs, earlier []int) (r int) {
	switch in.Op {
	case expr.Load:
		r = inputs[in.Bits]
		m.registers[r].uses += in.uses
	case expr.Literal, expr.Parameter:
		r = m.constant(in.Bits, in.width)
	case expr.Reinterpret:
		r = earlier[in.Args[0]]
		m.registers[r].uses += in.uses - 1
	default:
		r = m.temporary(in.uses)
		m.steps = append(m.steps, step{in, r, earlier[in.Args[0]], earlier[in.Args[1]], earlier[in.Args[2]]})
		for _, arg := range in.Args[:in.arity] {
			m.drop(earlier[arg])
		}
	}
	return r
}

// load returns the register for one part of the elements of an array in a Buffer.
func (m *machine) load(a *Array, shift, width int) int {
	if a.Size == 1 {
		return m.constant(Load(a.Buffer.Data, a.Offset+shift, width), width)
	}
	for i := range m.streams {
		if s := &m.streams[i]; s.form == a.Form && s.offset == a.Offset+shift && &s.data[0] == &a.Buffer.Data[0] {
			return s.register
		}
	}
	r := m.fresh(forever)
	m.addStream(a, shift, width, r)
	return r
}

func (m *machine) addStream(a *Array, shift, width, register int) {
	m.streams = append(m.streams, stream{})
	s := &m.streams[len(m.streams)-1]
	s.data, s.form, s.offset, s.width, s.register, s.held = a.Buffer.Data, a.Form, a.Offset+shift, width, register, -1
	strides := s.strides[MaxAxes-len(a.Shape):]
	for axis, n := range a.Shape {
		if n > 1 {
			strides[axis] = a.Strides[axis]
		}
	}
}

// store adds the streams that take the results.
func (m *machine) store(dst *Array) {
	if dst.Type.IsComplex() {
		m.addStream(dst, 0, dst.Type.Size/2, m.results[0])
		m.addStream(dst, dst.Type.Size/2, dst.Type.Size/2, m.results[1])
	} else {
		m.addStream(dst, 0, dst.Type.Size, m.results[0])
	}
}

// compute loads the current block, some way along the reduced axis, and runs the steps. The last one writes to a target, unless that is nil.
func (m *machine) compute(along int, target []byte) {
	count := m.rows * m.columns
	registers := m.registers
	for i := range m.loads {
		s := &m.streams[i]
		r := &registers[s.register]
		r.data = s.read(r.page, m.offset(s)+along*s.along, m.rows, m.columns)
	}
	for i := range m.steps {
		st := &m.steps[i]
		to, n := registers[st.to].data, count
		if st.padded {
			n = padded(count)
		}
		if target != nil && i == len(m.steps)-1 {
			to = target
		}
		st.loop(to[:n*st.width], registers[st.a].data, registers[st.b].data, registers[st.c].data)
	}
}

// assignBlocks computes some blocks and stores them. With aliased set, the target may be among the operands.
func (m *machine) assignBlocks(first, end int, aliased bool) {
	out := m.streams[m.loads:]
	var last *step
	if n := len(m.steps); n > 0 && len(out) == 1 && m.steps[n-1].to == m.results[0] && (!aliased || m.steps[n-1].inPlace && end-first > 1) {
		last = &m.steps[n-1]
	}
	m.seek(first)
	for range end - first {
		count := m.rows * m.columns
		if last != nil && out[0].isRun(m.rows, m.columns) && (!last.padded || count == padded(count)) {
			m.compute(0, out[0].data[m.offset(&out[0]):])
		} else {
			m.compute(0, nil)
			for i := range out {
				out[i].write(m.registers[out[i].register].data, m.offset(&out[i]), m.rows, m.columns)
			}
		}
		m.advance()
	}
}
