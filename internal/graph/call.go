package graph

import (
	"fmt"
	"slices"
	"time"

	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
)

// Call is one launch of a user's kernel. A kernel may touch any element, so its
// arrays lie whole on the device, and what it leaves there is read as a Source.
type Call struct {
	Function *kernel.Function
	Geometry kernel.Geometry
	// Args are those of backend.Programmable.Launch, with an *Operand for each array.
	Args  []any
	Label string // tells the call from its variants
	Batch bool   // its arrays are some rows of larger ones

	// Repeats asks for this many timed launches. Each starts from the same arrays.
	Repeats int
	// Variants should leave the same results as this call. They are run for their Outcome alone.
	Variants  []*Call
	Checks    []Check
	Tolerance Tolerance // of the variants' results, and of the checks
	Flops     float64   // in one launch, if the user has said
	// Report, if set, is told how the call went. An error ends the run.
	Report func(Outcome) error

	done bool
}

// Check says that the launch should leave one array as another is, which the kernel does not see.
type Check struct{ Got, Want *Operand }

// Expect adds a Check.
func (c *Call) Expect(got *Operand, want Array) {
	p := kernel.Param{Name: got.Param.Name + " as expected", Kind: kernel.KindPointer, ReadOnly: true}
	c.Checks = append(c.Checks, Check{got, &Operand{Call: c, Param: p, Initial: want}})
}

// Tolerance lets an element a stand for b if abs(a - b) <= Absolute + Relative * abs(b).
// Where Relative is nil it follows from the dtype, and where Absolute is, it is Relative times a typical magnitude of b's array.
type Tolerance struct{ Relative, Absolute *float64 }

// Outcome is what became of a Call that ran.
type Outcome struct {
	Times, ColdTimes []time.Duration
	Rating           kernel.Rating
	Wrong            string // what the first Check to fail found; "" if none did
	Differs          string // where a variant's results are not those of the first call; "" if they are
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

// Arguments returns the arrays that the kernel sees, each once.
func (c *Call) Arguments() (all []*Operand) {
	seen := map[*Operand]bool{}
	kernel.MapArrays(c.Args, func(arg any) any {
		if o, ok := arg.(*Operand); ok && !seen[o] {
			all, seen[o] = append(all, o), true
		}
		return arg
	})
	return all
}

// Operands returns all the arrays that the call has on the device.
func (c *Call) Operands() []*Operand {
	all := c.Arguments()
	for _, check := range c.Checks {
		all = append(all, check.Want)
	}
	return all
}

// Operand returns the array of a parameter that has one.
func (c *Call) Operand(param string) *Operand {
	all := c.Arguments()
	return all[slices.IndexFunc(all, func(o *Operand) bool { return o.Param.Name == param })]
}

// Results returns the arrays of a parameter: those that the kernel can write, if it has any such. They are all of one shape and dtype.
func (c *Call) Results(param string) ([]*Operand, error) {
	own := slices.DeleteFunc(c.Arguments(), func(o *Operand) bool { return o.Param.Name != param })
	if slices.ContainsFunc(own, func(o *Operand) bool { return o.Param.Writable() }) {
		own = slices.DeleteFunc(own, func(o *Operand) bool { return !o.Param.Writable() })
	}
	if len(own) == 0 {
		return nil, fmt.Errorf("%s has no array of its own", param)
	}
	for _, o := range own {
		if a, b := own[0].Initial, o.Initial; a.DType() != b.DType() || !slices.Equal(a.Shape(), b.Shape()) {
			return nil, fmt.Errorf("the arrays of %s do not stack: %v %v and %v %v", param, a.DType(), a.Shape(), b.DType(), b.Shape())
		}
	}
	return own, nil
}

// Result returns a parameter's array as the launch leaves it, or a stack of its Results if it has several.
func (c *Call) Result(param string) (Array, error) {
	own, err := c.Results(param)
	if err != nil {
		return nil, err
	}
	if len(own) == 1 {
		return own[0].Result(), nil
	}
	rows := make([]Array, len(own))
	for i, o := range own {
		rows[i] = Dense(o, o.Initial.DType(), slices.Concat(layout.Shape{1}, o.Initial.Shape()))
	}
	return Splice(0, rows...), nil
}

// unfilled returns the Operands of the call and of its variants, unless it has run.
func (c *Call) unfilled() (all []Storage) {
	if c.done {
		return nil
	}
	for _, o := range c.Operands() {
		all = append(all, o)
	}
	for _, variant := range c.Variants {
		all = append(all, variant.unfilled()...)
	}
	return all
}

// Detach lets go of the graph behind a call that has run and whose results will be kept.
func (c *Call) Detach() {
	for _, o := range c.Operands() {
		o.Initial = Dense(nil, o.Initial.DType(), o.Initial.Shape())
	}
	c.done = true
}
