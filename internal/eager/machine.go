package eager

import (
	"gpuarr/internal/expr"
	"gpuarr/internal/jit"
)

const (
	// block is how many elements are handled at a time. It is a power of two, so that a block of a reduction is one branch of its tree.
	block = jit.MaxCount
	// A row of this length is worked on where it lies. Shorter ones are gathered into blocks.
	longRow = 64
)

// machine runs a tree of kernels over the blocks of a shape. Each thread has one, and uses it again and again without allocating.
type machine struct {
	routine *jit.Routine // nil if the tree is just an array in a Buffer
	frame   jit.Frame
	// key describes the tree. code is its instructions, which are listed only if it has no routine yet.
	key       []byte
	code      []expr.Instruction
	isListing bool

	streams []stream // those that are loaded, then those that are stored
	loads   int
	arrays  int // the loads that are no parameters
	// rowwise is set if each block is sure to lie within one row. An operand that is constant along the rows is then a parameter.
	rowwise bool
	results [2][]byte // the real and the imaginary part of the block that was last computed
	parts   int

	pages [][]byte
	taken int       // of those
	side  jit.Frame // for combining blocks

	// The axes are right-aligned, and start at first. The last two are the rows and the columns of a block.
	first             int
	shape, box, index axes
	rows, columns     int // of the current block
}

type axes [MaxAxes]int

const rowAxis, columnAxis = MaxAxes - 2, MaxAxes - 1

// start forgets the last tree, and readies the machine for an array that is broadcast to a shape.
func (m *machine) start(a *Array, shape []int, rowwise bool) {
	m.rowwise = rowwise && a.Expr != nil
	m.first = MaxAxes - len(shape)
	copy(m.shape[m.first:], shape)
	m.describe(a, false)
	m.routine, m.parts = nil, 1
	if a.Type.IsComplex() {
		m.parts = 2
	}
	if a.Expr == nil && m.loads > 0 {
		return
	}
	m.routine = jit.Best().Find(m.key)
	if m.routine == nil {
		results := m.describe(a, true)
		m.routine = jit.Best().Compile(m.key, m.code, results[:m.parts])
	}
	m.frame.Prepare(m.routine)
}

// describe finds a tree's streams, parameters and key, and perhaps lists its code. It returns the registers of its parts.
func (m *machine) describe(a *Array, lists bool) [2]int {
	m.key, m.code, m.isListing = append(m.key[:0], 1), m.code[:0], lists
	m.taken, m.arrays, m.streams, m.frame.Parameters = 0, 0, m.streams[:0], m.frame.Parameters[:0]
	results := m.visit(a)
	m.loads = len(m.streams)
	return results
}

// release lets go of the operands' memory.
func (m *machine) release() {
	for i := range m.streams {
		m.streams[i].data = nil
	}
	clear(m.frame.Arrays)
	m.results = [2][]byte{}
}

func padded(elements int) int { return (elements + jit.Lanes - 1) &^ (jit.Lanes - 1) }

// page returns room for a block, until the next start.
func (m *machine) page() []byte {
	if m.taken == len(m.pages) {
		m.pages = append(m.pages, make([]byte, 8*block))
	}
	m.taken++
	return m.pages[m.taken-1]
}

// list adds an instruction to the code, if that is being listed, and returns its register.
func (m *machine) list(in expr.Instruction) int {
	if m.isListing {
		m.code = append(m.code, in)
	}
	return len(m.code) - 1
}

// A key lists the nodes of a tree, each after its operands and starting with one of these.
const streamMark, parameterMark, kernelMark = 0, 1, 2

func (m *machine) visit(a *Array) (parts [2]int) {
	e := a.Expr
	if e == nil {
		return m.visitLeaf(a)
	}
	e.checkFresh()
	k := e.kernel
	var inputs [expr.MaxInputs][2]int
	for i, number := range k.used {
		inputs[i] = m.visit(&e.operands[number])
	}
	m.key = append(append(m.key, kernelMark, byte(len(k.program.Key)), byte(len(k.program.Key)>>8)), k.program.Key...)
	m.frame.Parameters = append(m.frame.Parameters, k.parameters...)
	if !m.isListing {
		return parts
	}
	registers := make([]int, len(k.program.Instructions))
	for i, in := range k.program.Instructions {
		for j, arg := range in.Args[:in.Op.Arity()] {
			in.Args[j] = registers[arg]
		}
		if number, part := in.Input(); in.Op == expr.Load {
			in.Op, in.Args[0] = expr.Reinterpret, inputs[number][part]
		}
		registers[i] = m.list(in)
	}
	for part, result := range k.program.Results {
		parts[part] = registers[result]
	}
	return parts
}

func (m *machine) visitLeaf(a *Array) (parts [2]int) {
	t := a.Type.Part.Unsigned() // a file may hold any byte for true
	width := t.Size()
	for part := 0; part*width < a.Type.Size; part++ {
		if last := len(a.Shape) - 1; a.Buffer != nil && a.Size > 1 {
			if !m.rowwise || a.Shape[last] > 1 && a.Strides[last] != 0 || a.shifts != nil {
				s := m.streamOf(a, part*width, t)
				m.key, parts[part] = append(m.key, streamMark, byte(s.slot), byte(s.slot>>8), byte(t)), s.register
				continue
			}
			s := m.addStream(a, part*width, width)
			s.slot, s.isParameter = len(m.frame.Parameters), true
		}
		bits := uint64(a.Offset)
		if a.Buffer != nil {
			bits = Load(a.Buffer.Data, a.Offset+part*width, width)
		}
		m.key, m.frame.Parameters = append(m.key, parameterMark, byte(t)), append(m.frame.Parameters, bits)
		parts[part] = m.list(expr.Instruction{Op: expr.Parameter, Type: t})
	}
	return parts
}

// streamOf returns the stream that loads one part of the elements of an array.
func (m *machine) streamOf(a *Array, shift int, t expr.Type) *stream {
	for i := range m.streams {
		s := &m.streams[i]
		if s.form == a.Form && s.offset == a.Offset+shift && s.rolledBy == a.shifts && &s.data[0] == &a.Buffer.Data[0] {
			return s
		}
	}
	s := m.addStream(a, shift, t.Size())
	s.slot, s.register = m.arrays, m.list(expr.Instruction{Op: expr.Load, Type: t})
	m.arrays++
	return s
}

func (m *machine) addStream(a *Array, shift, width int) *stream {
	m.streams = append(m.streams, stream{})
	s := &m.streams[len(m.streams)-1]
	s.data, s.form, s.offset, s.width, s.page, s.held = a.Buffer.Data, a.Form, a.Offset+shift, width, m.page(), -1
	if a.shifts != nil {
		s.shifts, s.rolledBy = *a.shifts, a.shifts
	}
	strides := s.strides[MaxAxes-len(a.Shape):]
	for axis, n := range a.Shape {
		if n > 1 {
			strides[axis] = a.Strides[axis]
		}
	}
	return s
}

// store adds the streams that take the results.
func (m *machine) store(dst *Array) {
	width := dst.Type.Size / m.parts
	for part := range m.parts {
		m.addStream(dst, part*width, width).slot = m.arrays + part
	}
}

// load reads the current block, some way along the reduced axis.
func (m *machine) load(along int) {
	for i := 0; i < m.loads; i++ {
		s := &m.streams[i]
		switch {
		case i+1 < m.loads && m.isPair(s, &m.streams[i+1]):
			i++
			s.readPair(&m.streams[i], m.offset(s)+s.step(along), m.rows*m.columns)
		case s.isParameter:
			m.frame.Parameters[s.slot] = Load(s.data, m.offset(s), s.width)
		case s.rolledBy != nil:
			s.block = m.readRolled(s, s.offset+s.step(along))
		default:
			s.block = s.read(m.offset(s)+s.step(along), m.rows, m.columns)
		}
	}
}

// isPair reports whether two streams are the parts of complex numbers that follow one another in the current block, which is not tiny.
func (m *machine) isPair(re, im *stream) bool {
	size := 2 * re.width
	return re.strides[columnAxis] == size && re.form == im.form && re.form.Type.Size == size && im.offset == re.offset+re.width &&
		&re.data[0] == &im.data[0] && re.rolledBy == nil && im.rolledBy == nil && !re.isParameter && !im.isParameter &&
		(m.rows == 1 || re.strides[rowAxis] == m.columns*size) && m.rows*m.columns >= jit.Lanes
}

// run computes some elements of the block that is loaded, from some first one on, into the results.
func (m *machine) run(first, count int) {
	for i := range m.loads {
		if s := &m.streams[i]; !s.isParameter {
			m.frame.Set(s.slot, s.block[first*s.width:(first+count)*s.width])
		}
	}
	for part := range m.parts {
		m.frame.Set(m.arrays+part, m.results[part])
	}
	m.routine.Run(&m.frame, count)
}

// compute sets the results to those of the current block.
func (m *machine) compute(along int) {
	m.load(along)
	for part := range m.parts {
		if m.routine == nil {
			m.results[part] = m.streams[part].block
		} else {
			m.results[part] = m.streams[m.loads+part].page
		}
	}
	if m.routine != nil {
		m.run(0, padded(m.rows*m.columns))
	}
}

// computeInto computes the current block straight into a target. Only its last few elements go by way of a page.
func (m *machine) computeInto(out *stream) {
	count := m.rows * m.columns
	whole, target := count&^(jit.Lanes-1), out.data[m.offset(out):][:count*out.width]
	m.load(0)
	if whole > 0 {
		m.results[0] = target
		m.run(0, whole)
	}
	if whole < count {
		m.results[0] = out.page
		m.run(whole, jit.Lanes)
		copy(target[whole*out.width:], out.page)
	}
}

// isStraight reports whether every block is a piece of one row that can be used where it lies, in each stream.
func (m *machine) isStraight(o overlap) bool {
	for i := range m.streams {
		if s := &m.streams[i]; !s.isParameter && (s.rolledBy != nil || s.strides[columnAxis] != s.width) {
			return false
		}
	}
	return o == apart && m.routine != nil && (m.shape[columnAxis] >= longRow || m.shape[rowAxis] == 1)
}

func (m *machine) computeStraight() {
	for i := range m.streams {
		if s := &m.streams[i]; s.isParameter {
			m.frame.Parameters[s.slot] = Load(s.data, m.offset(s), s.width)
		} else {
			m.frame.Set(s.slot, s.data[m.offset(s):][:m.columns*s.width])
		}
	}
	m.routine.Run(&m.frame, m.columns)
}

// assignBlocks computes some blocks and stores them.
func (m *machine) assignBlocks(first, end int, o overlap) {
	out := m.streams[m.loads:]
	direct := m.routine != nil && len(out) == 1 && (o == apart || o == identical && m.routine.InPlace)
	straight := m.isStraight(o)
	m.seek(first)
	for range end - first {
		switch {
		case straight && m.columns >= jit.Lanes:
			m.computeStraight()
		case direct && out[0].isRun(m.rows, m.columns):
			m.computeInto(&out[0])
		case len(out) == 2 && m.isPair(&out[0], &out[1]):
			m.compute(0)
			loops.Zip(out[0].data[m.offset(&out[0]):][:2*m.rows*m.columns*out[0].width], m.results[0], m.results[1], out[0].width)
		default:
			m.compute(0)
			for part := range out {
				out[part].write(m.results[part], m.offset(&out[part]), m.rows, m.columns)
			}
		}
		m.advance()
	}
}

// combine runs a routine of two Loads.
func (m *machine) combine(r *jit.Routine, dst, a, b []byte, count int) {
	m.side.Prepare(r)
	m.side.Set(0, a)
	m.side.Set(1, b)
	m.side.Set(2, dst)
	r.Run(&m.side, count)
}
