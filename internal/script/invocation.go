package script

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/syntax"
	"gpuarr/internal/units"
)

// Invocation is what a user typed to call a kernel.
type Invocation struct {
	Bindings []Binding
	Outputs  []string // the parameters that will be saved
	// Constants are more names for expressions to use: defines, and swept values.
	Constants []Binding
	// The launch, each part an expression or "".
	Global, Local, Grid, Offset, Shared, Cluster string
	Cooperative                                  bool
	Flops                                        string    // an expression, or ""
	Expected                                     []Binding // what some of the Outputs should come to: a file or an expression
	Host                                         Host
	// Whole names the arrays that ByRows leaves uncut.
	Whole []string

	given    map[string]Value // arguments that are already evaluated
	inScript bool
	preset   map[string]bool // the variables that an earlier call has set
	// A map's kernel is told which elements it has, of which a row holds perRow.
	isMap  bool
	perRow int
}

// binder turns an Invocation into the arguments of one kernel.
type binder struct {
	environment
	Invocation
	function *kernel.Function
	arrays   map[*graph.Operand]*array // that each was made from
}

func (in Invocation) binder(f *kernel.Function) *binder {
	b := &binder{Invocation: in, function: f, arrays: map[*graph.Operand]*array{}}
	b.environment = environment{bindings: in.Bindings, host: in.Host, values: map[string]Value{}, element: b.elementOf, unbound: b.defaultOf, keepsList: b.takesItems}
	maps.Copy(b.values, in.given)
	return b
}

// Call binds a kernel's parameters and shapes its launch. The warning is "" or advice for the user.
func (in Invocation) Call(f *kernel.Function) (c *graph.Call, warning string, err error) {
	return in.binder(f).call()
}

func (b *binder) call() (c *graph.Call, warning string, err error) {
	c = &graph.Call{Function: b.function}
	var request kernel.Request
	if err := attempt(func() { request = b.arguments(c) }); err != nil {
		return nil, "", withSignature(err, b.function.Signature)
	}
	c.Flops, err = b.flops()
	for _, expected := range b.Expected {
		err = cmp.Or(err, b.expect(c, expected))
	}
	if err := cmp.Or(err, b.launch(c, &request)); err != nil {
		return nil, "", err
	}
	c.Geometry, warning, err = b.function.Fit(request)
	return c, warning, err
}

func (b *binder) isBound(name string) bool {
	_, bound := b.binding(name)
	return bound || b.given[name] != nil
}

// takesItems reports whether a name takes a list as it is, and not as an array.
func (b *binder) takesItems(name string) bool {
	p, _ := b.function.Param(name)
	v, isVariable := b.function.Variable(name)
	return p.Type.Pointers && !isAccessor(p.Type) || isVariable && v.Type.Scalar.Size == 0
}

func withSignature(err error, s kernel.Signature) error {
	if hint := errs.Hint(err); hint != "" {
		return errs.WithHint(err, "%s; the kernel is %v", hint, s)
	}
	return errs.WithHint(err, "the kernel is %v", s)
}

func (b *binder) elementOf(name string) dtype.DType {
	p, _ := b.function.Param(name)
	t, _ := pointedTo(p.Type).DType()
	v, _ := b.function.Variable(name)
	switch {
	case p.IsImage():
		return cmp.Or(map[byte]dtype.DType{'i': dtype.Int32, 'u': dtype.Uint32}[p.Texel], dtype.Float32)
	case p.Kind == kernel.KindPointer, p.Type.Pointers, v.Shape != nil:
		return t
	}
	return dtype.DType{}
}

// defaultOf returns the value of a constant, or of an output that was not bound.
func (b *binder) defaultOf(name string) Value {
	p, isParam := b.function.Param(name)
	v, isVariable := b.function.Variable(name)
	switch {
	case isVariable && v.Kind == kernel.KindVariable && !v.Initialized:
		return b.interpreter().newArray(zerosFor(v))
	case isParam && !isVariable && slices.Contains(b.Outputs, name):
		return b.zeroOutput(p)
	case isParam && !isVariable:
		fail("no value is given for %v", p)
	}
	for _, constant := range slices.Backward(b.Constants) {
		if constant.Name == name {
			var v Value
			err := b.interpreter().evaluate(constant.Text, syntax.Expression, func(result Value) { v = result })
			if sizes, bad := Ints(constant.Text); err != nil && bad == nil { // 16x16
				return integers(sizes)
			}
			return must(v, err)
		}
	}
	return nil
}

// zeroOutput returns zeros for an output, with as many of its elements as each bound array has of its own.
func (b *binder) zeroOutput(out kernel.Param) Value {
	var (
		shape  layout.Shape
		source string
	)
	element, slots := b.elementOf(out.Name), pointedTo(out.Type).Slots()
	advice := fmt.Sprintf("bind it: %s='zeros(SHAPE)'", out.Name)
	if element.Size == 0 {
		failWithHint(fmt.Sprintf("bind it: %s='zeros(SHAPE, DTYPE)'", out.Name), "%v does not tell a dtype", out)
	}
	if slices.Contains(b.Whole, out.Name) {
		failWithHint(advice, "%s is --whole, so its shape is not that of the other arrays", out.Name)
	}
	for _, p := range b.function.Params {
		if _, bound := b.binding(p.Name); !bound || !p.IsArray() && !isAccessor(p.Type) || slices.Contains(b.pending, p.Name) || slices.Contains(b.Whole, p.Name) {
			continue
		}
		a, isArray := contentOf(unwrapped(b.lookup(p.Name)))
		if !isArray {
			continue
		}
		own := elementShape(a, p)
		if t, isTexture := b.lookup(p.Name).(*presented); isTexture && t.channels > 1 && len(own) > 0 {
			own = own[:len(own)-1]
		}
		if source != "" && !slices.Equal(own, shape) {
			failWithHint(advice, "the shape of %s is not clear: %s has %v but %s has %v", out.Name, source, shape, p.Name, own)
		}
		shape, source = own, p.Name
		if p.Kind == kernel.KindImage && out.Kind == kernel.KindImage {
			// An image is written in the format of the one that is read, if the kernel treats them alike.
			slots = a.Shape().Size() / max(own.Size(), 1)
			if p.Texel == out.Texel {
				element = a.DType().Native()
			}
		}
	}
	if source == "" {
		failWithHint(advice, "no array is bound for %s to take its shape from", out.Name)
	}
	if slots > 1 {
		shape = append(slices.Clone(shape), slots)
	}
	return b.interpreter().newArray(must(graph.Zeros(shape, element)))
}

// elementShape returns an array's shape in the parameter's own elements, which may be vectors or texels.
func elementShape(a graph.Array, p kernel.Param) layout.Shape {
	shape := slices.Clone(a.Shape())
	last, each := len(shape)-1, pointedTo(p.Type).Size/max(a.DType().Size, 1)
	switch {
	case p.Kind == kernel.KindImage:
		return shape[:min(len(shape), p.ImageDims())]
	case each <= 1 || last < 0 || p.Type.Handle != "":
		return shape
	case shape[last] == each:
		return shape[:last]
	case shape[last]%each == 0:
		shape[last] /= each
		return shape
	}
	return layout.Shape{shape.Size() / each}
}

// arguments fills in the call's Args, and the local memory of its launch.
func (b *binder) arguments(c *graph.Call) kernel.Request {
	for i, binding := range b.Bindings {
		if _, known := b.function.Param(binding.Name); !known {
			fail("no parameter is named %s", binding.Name)
		} else if slices.ContainsFunc(b.Bindings[:i], func(other Binding) bool { return other.Name == binding.Name }) {
			check(errs.Usagef("%s is given twice", binding.Name))
		}
	}
	r := kernel.Request{Shared: b.shared(), Cooperative: b.Cooperative}
	for i, p := range b.function.Bindable() {
		var arg any
		switch v, isVariable := b.function.Variable(p.Name); {
		case i >= len(b.function.Params) && !isVariable: // a parameter hides it
		case isVariable:
			b.blame(p.Name, func() { arg = b.variable(v) })
		case p.Kind == kernel.KindLocal && !b.isBound(p.Name):
			if r.Shared == 0 {
				failWithHint("use "+p.Name+"='local(COUNT)' or --shared BYTES", "no size is given for %v", p)
			}
			arg, r.Shared = kernel.Local(r.Shared), 0
		default:
			v := b.lookup(p.Name)
			b.blame(p.Name, func() { arg = b.argument(v, p) })
		}
		switch arg := arg.(type) {
		case kernel.Local:
			r.LocalArguments += layout.RoundUp(int(arg), kernel.LocalAlignment)
		case kernel.Null:
			if slices.Contains(b.Outputs, p.Name) {
				fail("%s is None, so it cannot be saved", p.Name)
			}
		}
		c.Args = append(c.Args, arg)
	}
	b.shareOperands(c)
	if r.Shared > 0 && b.function.Exact {
		fail("--shared gives the size of a local pointer that is not bound, and there is none")
	}
	return r
}

// blame says that a failure of some work is in the binding of a name.
func (b *binder) blame(name string, work func()) {
	err := attempt(work)
	if err != nil && !errors.As(err, new(*bindingError)) {
		binding, _ := b.binding(name)
		err = &bindingError{Binding{name, binding.Text}, err}
	}
	check(err)
}

// shareOperands gives a call its operands. In a script an array that is passed twice is one, and so is any array with its tensor map.
func (b *binder) shareOperands(c *graph.Call) {
	all := c.Arguments()
	c.Args = kernel.MapArrays(c.Args, func(arg any) any {
		o, isOperand := arg.(*graph.Operand)
		if !isOperand {
			return arg
		}
		o.Call = c
		if b.inScript {
			return b.sharedInScript(o, all[:slices.Index(all, o)])
		}
		for _, other := range all {
			if o.Param.Kind == kernel.KindTensorMap && other.Param.Kind == kernel.KindPointer && b.arrays[other] == b.arrays[o] {
				return other
			}
		}
		return o
	})
}

func (b *binder) shared() int {
	if size, err := units.Parse(b.Shared); err == nil || b.Shared == "" {
		return size
	}
	sizes := must(b.sizes("--shared", b.Shared))
	if len(sizes) != 1 || sizes[0] < 0 {
		check(errs.Usagef("--shared %s is not a number of bytes", b.Shared))
	}
	return sizes[0]
}

func (b *binder) sizes(flag, text string) ([]int, error) {
	if text == "" {
		return nil, nil
	}
	sizes, err := b.interpreter().parseInts(text)
	if err != nil {
		return nil, fmt.Errorf("%s %.60s: %w", flag, text, err)
	}
	return sizes, nil
}

// launch evaluates the launch's sizes. Without any, there is an item for each element of the first output.
func (b *binder) launch(c *graph.Call, r *kernel.Request) error {
	var failures [5]error
	r.Global, failures[0] = b.sizes("--global", b.Global)
	r.Groups, failures[1] = b.sizes("--grid", b.Grid)
	r.Local, failures[2] = b.sizes("--local", b.Local)
	r.Offset, failures[3] = b.sizes("--offset", b.Offset)
	r.Cluster, failures[4] = b.sizes("--cluster", b.Cluster)
	if err := cmp.Or(failures[:]...); err != nil || r.Global != nil || r.Groups != nil {
		return err
	}
	// A variable has no say.
	operands := slices.DeleteFunc(c.Arguments(), func(o *graph.Operand) bool { return o.Param.Kind == kernel.KindVariable })
	i := -1
	for _, name := range slices.Backward(b.Outputs) {
		if at := slices.IndexFunc(operands, func(o *graph.Operand) bool { return o.Param.Name == name }); at >= 0 {
			i = at
		}
	}
	if i < 0 {
		i = slices.IndexFunc(operands, func(o *graph.Operand) bool { return o.Param.Writable() })
	}
	if i < 0 {
		return errs.Usagef("%s has no output to count its items by, so it needs --global or --grid", b.function.Name)
	}
	shape := elementShape(operands[i].Initial, operands[i].Param)
	switch dims := len(r.Local); {
	case operands[i].Param.IsImage() && len(shape) <= 3, dims > 1 && dims == len(shape):
		r.Global = shape.Reversed()
	case dims > 1 && layout.Shape(r.Local[1:]).Size() > 1:
		return errs.Usagef("a group of %s needs --global, as %s has shape %v", kernel.Extent(r.Local), operands[i].Param.Name, shape)
	default:
		r.Global = []int{shape.Size()}
	}
	return nil
}

// Output returns the parameter that -o names, or the one that a kernel can write if name is "".
func Output(s kernel.Signature, name string, bindings []Binding) (string, error) {
	if name != "" {
		p, known := s.Param(name)
		if !known {
			return "", withSignature(fmt.Errorf("-o: no parameter is named %s", name), s)
		} else if !p.IsArray() && !p.Type.Pointers {
			return "", withSignature(fmt.Errorf("-o: %v is not an array", p), s)
		}
		return name, nil
	}
	writable := Writable(s, bindings)
	switch len(writable) {
	case 0:
		return "", withSignature(errors.New("there is no writable array to save"), s)
	case 1:
		return writable[0], nil
	}
	return "", errs.WithHint(errs.Usagef("%s can write %s, so -o must say which to save", s.Name, strings.Join(writable, " and ")),
		"for example: -o %s=out.npy", writable[len(writable)-1])
}

// Writable lists the arrays that a kernel may change, leaving out null pointers.
func Writable(s kernel.Signature, bindings []Binding) (names []string) {
	for _, p := range s.Params {
		if (p.Writable() || isAccessor(p.Type) && p.Type.Writes()) && !slices.Contains(bindings, Binding{p.Name, "None"}) {
			names = append(names, p.Name)
		}
	}
	if names != nil {
		return names
	}
	// Otherwise they may be within structs.
	for _, b := range bindings {
		if p, _ := s.Param(b.Name); p.Kind == kernel.KindValue && p.Type.Writes() && !strings.Contains(b.Text, "None") {
			names = append(names, p.Name)
		}
	}
	return names
}
