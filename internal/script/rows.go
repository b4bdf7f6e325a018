package script

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
)

// Rows is an Invocation whose kernel takes any batch of rows along axis 0.
//
// Arrays are built whole and then cut, so that what a row holds never depends on the size of
// a batch. Numbers and the launch are evaluated for each length of batch, and see only its shapes.
type Rows struct {
	Count int
	// Cut and Whole are the arrays, named for their parameters.
	Cut, Whole []ops.Named
	// Bytes is the device memory that the whole arrays take, and RowBytes what each row adds.
	Bytes, RowBytes int

	in       Invocation
	function *kernel.Function
	host     *rowsHost
	calls    map[int]*graph.Call // by their number of rows
}

// ByRows builds the arrays of a call, and checks that they can be cut.
func (in Invocation) ByRows(f *kernel.Function) (*Rows, error) {
	r := &Rows{function: f, host: &rowsHost{Host: in.Host}, calls: map[int]*graph.Call{}}
	in.Host = r.host
	b := in.binder(f)
	r.in, r.in.given = in, map[string]Value{}
	maps.Copy(r.in.given, in.given)
	for _, name := range in.Whole {
		if p, known := f.Param(name); !known || !p.IsArray() {
			return nil, withSignature(fmt.Errorf("--whole: no array is named %s", name), f.Signature)
		}
	}
	for _, p := range f.Bindable() {
		if err := attempt(func() { r.addParam(b, p) }); err != nil {
			return nil, withSignature(err, f.Signature)
		}
	}
	if r.Cut == nil {
		return nil, errs.Usagef("--by-rows: there is no array to cut")
	}
	return r, nil
}

// addParam notes the array of a parameter or a variable, if it has one. Only that of a pointer or an OpenCL image is cut.
func (r *Rows) addParam(b *binder, p kernel.Param) {
	variable, isVariable := b.function.Variable(p.Name)
	if isVariable && !b.isBound(p.Name) && !slices.Contains(b.Outputs, p.Name) || !p.IsArray() && !p.Type.Pointers {
		return
	}
	var v Value
	if b.isBound(p.Name) || !isVariable {
		v = b.lookup(p.Name)
	}
	_, isArray := unwrapped(v).(*array)
	switch {
	case p.Kind == kernel.KindVariable:
		whole := zerosFor(variable)
		if v != nil {
			whole = b.contents(v, variable)
		}
		r.addWhole(whole, p)
	case isArray && (isVariable || p.Type.Handle != ""):
		r.in.given[p.Name] = v
		r.addWhole(native(unwrapped(v).(*array).content()), p)
	case !isArray && p.Type.Pointers && !isNone(v):
		fail("--by-rows cannot cut the arrays within %s", p.Name)
	default:
		r.add(v, p)
	}
}

func (r *Rows) addWhole(a graph.Array, p kernel.Param) {
	r.host.kept = append(r.host.kept, a)
	r.Whole, r.Bytes = append(r.Whole, ops.Named{Array: a, Name: p.Name}), r.Bytes+copiesOf(p)*graph.Bytes(a)
}

// copiesOf returns how many the device has of a parameter's array.
func copiesOf(p kernel.Param) int {
	if p.IsImage() {
		return 2
	}
	return 1
}

func (r *Rows) add(v Value, p kernel.Param) {
	r.in.given[p.Name] = v
	content, isArray := contentOf(v)
	if !isArray {
		return
	}
	a := ops.Named{Array: native(content), Name: p.Name}
	if slices.Contains(r.in.Whole, p.Name) {
		r.addWhole(a.Array, p)
		return
	}
	r.host.kept = append(r.host.kept, a.Array)
	shape := a.Shape()
	uncut := "--whole " + p.Name + " gives every batch all of it"
	switch {
	case len(shape) == 0:
		failWithHint(uncut, "--by-rows: %s has no axis to cut", p.Name)
	case r.Cut != nil && shape[0] != r.Count:
		failWithHint("--whole PARAM keeps a table uncut", "--by-rows: %s has %d rows but %s has %d", p.Name, shape[0], r.Cut[0].Name, r.Count)
	}
	row := shape[1:].Size() * a.DType().Size
	if p.Kind == kernel.KindPointer && row%max(p.Type.Size, 1) != 0 && checkElements(a.Array, p) == nil {
		failWithHint(uncut, "--by-rows: a row of %s, which has shape %v, is not a whole number of %s", p.Name, shape, p.Type.Name)
	}
	r.Cut, r.Count, r.RowBytes = append(r.Cut, a), shape[0], r.RowBytes+copiesOf(p)*row
}

// Unit returns the number of rows that a batch of about some length should be a multiple of.
// A kernel that gets exactly its items needs every batch to fill whole groups.
func (r *Rows) Unit(rows int) int {
	group := layout.Shape(r.function.Limits.Required[:])
	if local, err := r.invocation(rows).binder(r.function).sizes("--local", r.in.Local); err == nil && local != nil {
		group = local
	}
	if !r.function.Exact || group.Check(1) != nil {
		return 1
	}
	return max(group.Size(), 1)
}

func (r *Rows) invocation(rows int) Invocation {
	in := r.in
	in.given = maps.Clone(in.given)
	for _, a := range r.Cut {
		shape := slices.Concat(layout.Shape{rows}, a.Shape()[1:])
		in.given[a.Name] = new(interpreter).newArray(graph.Dense(unread(a.Name), a.DType(), shape))
		if in.isMap {
			in.given[kernel.MapCount] = integer(rows * in.perRow)
		}
	}
	return in
}

// Bind evaluates the numbers and the launch for batches of some length. The warning is "" or advice for the user.
func (r *Rows) Bind(rows int) (warning string, err error) {
	if r.calls[rows] == nil {
		var c *graph.Call
		c, warning, err = r.invocation(rows).Call(r.function)
		if err == nil {
			r.calls[rows] = c
		}
	}
	return warning, err
}

// Call returns the call for a batch whose length has been bound, over the arrays that are now in Cut and Whole.
func (r *Rows) Call(start, rows int) *graph.Call {
	c := *r.calls[rows]
	c.Batch = true
	c.Args = kernel.MapArrays(c.Args, func(arg any) any {
		bound, isArray := arg.(*graph.Operand)
		if !isArray {
			return arg
		}
		o, named := *bound, func(a ops.Named) bool { return a.Name == bound.Param.Name }
		if at := slices.IndexFunc(r.Cut, named); at >= 0 {
			o.Initial = r.Cut[at].View(graph.Band(r.Cut[at].Shape(), 0, start, rows))
		} else {
			o.Initial = r.Whole[slices.IndexFunc(r.Whole, named)].Array
		}
		o.Call = &c
		return &o
	})
	for i, p := range r.function.Params {
		if r.in.isMap && p.Name == kernel.MapFirst {
			c.Args[i], _ = graph.Known(graph.Int(start*r.in.perRow), 1)
		}
	}
	return &c
}

// Arrays returns those of Cut, and then those of Whole.
func (r *Rows) Arrays() (arrays []graph.Array) {
	for _, a := range slices.Concat(r.Cut, r.Whole) {
		arrays = append(arrays, a.Array)
	}
	return arrays
}

// Fuse readies the arrays for many plans, once every length has been bound. It refuses a reduction over an array that is cut.
func (r *Rows) Fuse() error {
	fusion := graph.Fuse(r.Arrays(), nil, nil)
	fusion.Commit()
	arrays := fusion.Roots
	cut := map[graph.Storage]bool{}
	for i := range r.Cut {
		r.Cut[i].Array = arrays[i]
		for s := range graph.Sources(arrays[i]) {
			_, cut[s.Data] = s.Data.(graph.File)
		}
	}
	for i := range r.Whole {
		r.Whole[i].Array = arrays[len(r.Cut)+i]
	}
	for _, a := range r.Cut {
		if reaches([]graph.Array{a.Array}, func(s graph.Storage) bool {
			temp, _ := s.(*graph.Temp)
			if temp == nil {
				return false
			}
			return ops.IsFold(temp.Of) && reaches([]graph.Array{temp.Of}, func(s graph.Storage) bool { return cut[s] })
		}) {
			return &bindingError{Binding{Name: a.Name}, errAcrossRows()}
		}
	}
	return nil
}

func errAcrossRows() error {
	return errs.WithHint(errors.New("--by-rows refuses a reduction over an array that is cut, and any number made from its elements"),
		"'gpuarr eval' works such a value out beforehand")
}

// reaches reports whether some arrays are made from any Storage that passes a test.
func reaches(arrays []graph.Array, test func(graph.Storage) bool) (found bool) {
	graph.Reach(arrays, func(s graph.Storage) bool {
		found = found || test(s)
		return !found
	})
	return found
}

// unread is the Storage of a batch, to an expression: it has a shape, but no elements to look at.
type unread string

func (u unread) Name() string { return string(u) }
func (unread) Size() int      { return layout.MaxBytes }

// rowsHost refuses to read a batch, and lets go of nothing that a later binding may need.
type rowsHost struct {
	Host
	kept []graph.Array
}

func (h *rowsHost) Read(work plan.Work, arrays ...graph.Array) ([][]byte, error) {
	isBatch := func(s graph.Storage) bool { _, is := s.(unread); return is }
	if reaches(arrays, isBatch) {
		return nil, errAcrossRows()
	}
	h.kept = append(h.kept, work.Retained...)
	work.Retained = h.kept
	return h.Host.Read(work, arrays...)
}
