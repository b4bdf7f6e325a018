package cpu

import (
	"slices"
	"sync"

	"gpuarr/internal/expr"
	"gpuarr/internal/jit"
	"gpuarr/internal/layout"
)

// block is how many elements a program handles at a time: enough to hide the cost of
// calling its routine, and few enough for those that had to be gathered to stay in cache.
const block = jit.MaxCount

// A page holds a block of any dtype.
type page = [16 * block]byte

// Where a routine takes any number of elements, it gets as many as have this many bytes in its widest array.
const runBytes = 8 * block

var (
	pages  = sync.Pool{New: func() any { return new(page) }}
	frames = sync.Pool{New: func() any { return new(jit.Frame) }}
)

// scratch takes pages and frames from their pools, and returns them all on release.
type scratch struct {
	pages  []*page
	frames []*jit.Frame
}

func (s *scratch) take() []byte {
	p := pages.Get().(*page)
	s.pages = append(s.pages, p)
	return p[:]
}

func (s *scratch) takeFrame() *jit.Frame {
	f := frames.Get().(*jit.Frame)
	s.frames = append(s.frames, f)
	return f
}

func (s *scratch) release() {
	for _, p := range s.pages {
		pages.Put(p)
	}
	for _, f := range s.frames {
		clear(f.Arrays)
		frames.Put(f)
	}
}

// parts are a block of real numbers, or the real and the imaginary parts of complex ones.
type parts [2][]byte

// machine runs a program over blocks.
type machine struct {
	*expr.Program
	simd simd
	// loads are the program's, and operands has the block for each. The caller sets those.
	loads    []expr.Instruction
	operands [][]byte
	width    int // bytes in an element of each result
	fan      int // the elements that make one result: 1, unless it folds

	routine *jit.Routine // nil if the results are just the operands
	frame   *jit.Frame
	buffers parts
}

func newMachine(s simd, p *expr.Program, memory *scratch) *machine {
	if slices.ContainsFunc(p.Instructions, func(in expr.Instruction) bool { return in.Op != expr.Load }) {
		return machineOf(s, p, s.compiler().Of(p), 1, memory)
	}
	return machineOf(s, p, nil, 1, memory)
}

// newFolder returns the machine that also combines each run of some results, or nil if there is no such routine.
func newFolder(s simd, p, combine *expr.Program, fan int, memory *scratch) *machine {
	if routine := s.compiler().Fold(p, combine, fan); routine != nil {
		return machineOf(s, p, routine, fan, memory)
	}
	return nil
}

func machineOf(s simd, p *expr.Program, routine *jit.Routine, fan int, memory *scratch) *machine {
	m := &machine{Program: p, simd: s, width: p.Output.Component().Size, fan: fan, routine: routine}
	m.loads = make([]expr.Instruction, 0, len(p.Inputs))
	for _, in := range p.Instructions {
		if in.Op == expr.Load {
			m.loads = append(m.loads, in)
		}
	}
	m.operands = make([][]byte, len(m.loads))
	if routine == nil {
		return m
	}
	m.frame = memory.takeFrame()
	m.frame.Prepare(m.routine)
	m.frame.Parameters = p.Parameters()
	for part := range p.Results {
		m.buffers[part] = memory.take()
	}
	return m
}

// capacity returns the most elements that one run should take.
func (m *machine) capacity() int {
	if m.routine != nil && !m.routine.IsUnbounded() {
		return block
	}
	most := m.fan * runBytes / m.width
	for _, in := range m.loads {
		most = min(most, runBytes/in.Type.Size())
	}
	return most
}

// run takes some elements, rounded up to make whole lanes of results. It puts each part of the
// result into the memory given for it, if any, and sets results to where the parts are.
func (m *machine) run(elements int, into, results *parts) {
	elements = layout.RoundUp(elements/m.fan, lanes)
	size := elements * m.width
	if m.routine == nil {
		for part, register := range m.Results {
			results[part] = m.operands[register][:size]
			if into[part] != nil {
				results[part] = into[part][:copy(into[part], results[part])]
			}
		}
		return
	}
	for i, in := range m.loads {
		m.frame.Set(i, m.operands[i][:elements*m.fan*in.Type.Size()])
	}
	for part := range m.Results {
		target := into[part]
		if target == nil {
			target = m.buffers[part]
		}
		results[part] = target[:size]
		m.frame.Set(len(m.loads)+part, target)
	}
	m.routine.Run(m.frame, elements)
}
