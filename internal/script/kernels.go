package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// kernelFunctions are gpuarr's additions to the language.
func kernelFunctions() []entry {
	return []entry{
		{"kernel", "file name? * defines?", 0, loadKernel},
		{"local", "count", 0, func(in *interpreter, a []Value) Value {
			shape := layout.Shape(in.ints(a[0]))
			check(shape.Check(dtype.MaxSize))
			return localArray(shape.Size())
		}},
		{"sampler", "filter? address? normalized?", 0, sampler},
		{"texture", "array filter? address? normalized? channels?", 0, newTexture},
		{"tensormap", "array box swizzle=0", 0, newTensorMap},
	}
}

// defaultSampler takes the nearest texel, and clamps to the edge.
var defaultSampler = kernel.Sampler{Address: 1}

func sampler(_ *interpreter, args []Value) Value {
	choose := func(what string, v Value, omitted int, choices []string) int {
		if isNone(v) {
			return omitted
		}
		name, _ := toText(v)
		i := slices.Index(choices, strings.ToLower(name))
		if i < 0 {
			fail("%s is %s, not one of %s", what, describe(v), strings.Join(choices, ", "))
		}
		return i
	}
	s := kernel.Sampler{Linear: choose("filter", args[0], 0, []string{"nearest", "linear"}) == 1, Address: choose("address", args[1], defaultSampler.Address, kernel.AddressModes)}
	var isBool bool
	s.Normalized, isBool = args[2].(bool)
	if !isBool && !isNone(args[2]) {
		fail("normalized is %s, not True or False", describe(args[2]))
	}
	if mode := kernel.AddressModes[s.Address]; strings.HasSuffix(mode, "repeat") && !s.Normalized {
		fail("address %q needs normalized=True", mode)
	}
	return s
}

func loadKernel(in *interpreter, args []Value) Value {
	texts := func(v Value) (all []string) {
		if items, several := sequence(v); several || isNone(v) {
			for _, item := range items {
				all = append(all, text(item))
			}
			return all
		}
		return []string{text(v)}
	}
	if !in.isScript {
		fail("only a script can load a kernel")
	}
	f := must(in.host.Kernel(texts(args[0]), strings.Join(texts(args[1]), ""), texts(args[2])))
	preset := map[string]bool{}
	return entry{f.Name, "*arguments global_size? local_size? grid? shared? **named", 0, func(in *interpreter, a []Value) Value {
		in.launch(f, a, preset)
		return none{}
	}}.function()
}

// launch calls a kernel. Its arrays then hold what it leaves on the device, even those that it only reads, so that they stay there.
func (in *interpreter) launch(f *kernel.Function, args []Value, preset map[string]bool) {
	given, positional := map[string]Value{}, args[0].(tuple)
	if len(positional) > len(f.Params) {
		check(withSignature(errors.New("too many arguments"), f.Signature))
	}
	for i, v := range positional {
		given[f.Params[i].Name] = v
	}
	options := map[string]Value{"cluster": none{}, "cooperative": false}
	for _, v := range args[5].(tuple) {
		k := v.(keyword)
		_, known := f.Param(k.name)
		if !known && options[k.name] != nil {
			options[k.name] = k.value
			continue
		}
		if !known || given[k.name] != nil {
			check(withSignature(fmt.Errorf("%s is no parameter, or is given twice", k.name), f.Signature))
		}
		given[k.name] = k.value
	}
	sizes := func(v Value) string {
		if isNone(v) {
			return ""
		}
		return layout.Shape(in.ints(v)).String()
	}
	for _, p := range f.Bindable() {
		if v, ok := given[p.Name]; ok {
			given[p.Name], preset[p.Name] = in.prepared(in.loaded(v), p), true
		}
	}
	b := Invocation{
		Global: sizes(args[1]), Local: sizes(args[2]), Grid: sizes(args[3]), Shared: sizes(args[4]),
		Cluster: sizes(options["cluster"]), Cooperative: in.truth(options["cooperative"]),
		Host: in.host, given: given, inScript: true, preset: preset,
	}.binder(f)
	c, warning, err := b.call()
	check(err)
	if warning != "" {
		in.host.Warn("warning: " + warning)
	}
	for _, o := range c.Arguments() {
		switch a := b.arrays[o]; {
		case a == nil || o.Param.Kind == kernel.KindVariable && (!o.Param.Writable() || a.scalar):
		case o.Param.Kind == kernel.KindVariable:
			in.write(a, filledPart(o.Result(), a))
		case o.Param.Writable():
			in.write(a, must(ops.Reinterpret(o.Result(), native(a.content()).DType())))
		case a.isWhole() && a.dtype() == o.Initial.DType():
			a.memory.set(o.Result())
		}
	}
	in.calls = append(in.calls, c)
}

// sharedInScript returns the operand for an array, which is an earlier one if the same array is passed twice.
func (b *binder) sharedInScript(o *graph.Operand, earlier []*graph.Operand) *graph.Operand {
	if o.Param.Kind == kernel.KindVariable {
		return o
	}
	a := b.arrays[o]
	low, high := a.strides().Extent()
	for _, other := range earlier {
		theirs := b.arrays[other]
		if other.Param.Kind == kernel.KindVariable || a.memory != theirs.memory || !o.Param.Writable() && !other.Param.Writable() {
			continue
		}
		if start, end := theirs.strides().Extent(); start >= high || low >= end {
			continue
		}
		if fmt.Sprint(a.strides()) != fmt.Sprint(theirs.strides()) || o.Param.IsImage() || other.Param.IsImage() {
			fail("%s and %s overlap, and the kernel may write to one; pass a .copy()", other.Param.Name, o.Param.Name)
		}
		if o.Param.Writable() {
			other.Param = o.Param
		}
		return other
	}
	return o
}
