package ops

import (
	"time"

	"gpuarr/internal/dtype"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
)

// Call is one launch of a user's kernel. A kernel may touch any element, so its
// arrays lie whole on the device, and what it leaves there is read as a Source.
type Call struct {
	Function *kernel.Function
	Geometry kernel.Geometry
	// Args has an item for each parameter: an *Operand, or what backend.Programmable.Launch takes.
	Args  []any
	Label string // tells the call from its rivals

	// Repeats asks for this many timed launches. Each starts from the same arrays.
	Repeats int
	// Rivals should leave the same results as this call. They are run for their Outcome alone.
	Rivals []*Call
	// Report, if set, is told how the call went. An error ends the run.
	Report func(Outcome) error
}

// Outcome is what became of a Call that ran.
type Outcome struct {
	Times   []time.Duration
	Differs string // where a rival's results are not those of the call that it rivals; "" if they are
}

// Operand is Storage on the device for an array of a Call. It holds Initial, in
// C order, before the launch; to whatever reads it, it holds what the launch left.
type Operand struct {
	Call    *Call
	Param   kernel.Param
	Initial Array
	Image   *kernel.Image // nil for a pointer
}

// Name implements Storage.
func (o *Operand) Name() string { return "parameter " + o.Param.Name }

// Size implements Storage.
func (o *Operand) Size() int { return Bytes(o.Initial) }

// Result returns the array as the launch leaves it.
func (o *Operand) Result() Array { return Dense(o, o.Initial.DType(), o.Initial.Shape()) }

// Operands returns the call's arrays.
func (c *Call) Operands() (all []*Operand) {
	for _, arg := range c.Args {
		if o, ok := arg.(*Operand); ok {
			all = append(all, o)
		}
	}
	return all
}

// Constant is Storage that repeats one element, and so takes no memory.
type Constant struct {
	Element []byte
	Count   int
}

// Name implements Storage.
func (*Constant) Name() string { return "a constant" }

// Size implements Storage.
func (c *Constant) Size() int { return len(c.Element) * c.Count }

// ReadAt fills p from an offset. It never fails.
func (c *Constant) ReadAt(p []byte, offset int) error {
	if len(p) == 0 {
		return nil
	}
	filled := copy(p, c.Element[offset%len(c.Element):])
	filled += copy(p[filled:], c.Element[:offset%len(c.Element)])
	for filled < len(p) {
		filled += copy(p[filled:], p[:filled])
	}
	return nil
}

// Full returns the array whose every element has the given bytes.
func Full(shape layout.Shape, t dtype.DType, element []byte) (Array, error) {
	if err := shape.Check(t.Size); err != nil {
		return nil, err
	}
	return Dense(&Constant{Element: element, Count: shape.Size()}, t, shape), nil
}

// Zeros is np.zeros(shape, t).
func Zeros(shape layout.Shape, t dtype.DType) (Array, error) {
	return Full(shape, t, make([]byte, t.Size))
}
