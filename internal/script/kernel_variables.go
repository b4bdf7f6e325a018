package script

import (
	"fmt"
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// variable returns the argument for a __constant__ or __device__ variable, which is nil if it is neither bound nor saved.
func (b *binder) variable(v kernel.Variable) any {
	switch {
	case b.isBound(v.Name) && v.Kind == kernel.KindVariable:
		given := b.lookup(v.Name)
		o := &graph.Operand{Param: v.Param, Initial: b.contents(given, v)}
		b.arrays[o], _ = given.(*array)
		return o
	case b.isBound(v.Name):
		return asRecord(b.argument(b.lookup(v.Name), v.Param))
	case v.Used && !v.Initialized && (v.Constant || v.Kind != kernel.KindValue && v.Kind != kernel.KindVariable) && !b.preset[v.Name]:
		b.Host.Warn(fmt.Sprintf("warning: %s uses the variable %s, which has no value and reads as zeros; bind it: %[2]s=VALUE", b.function.Name, v.Name))
	}
	if !slices.Contains(b.Outputs, v.Name) {
		return nil
	}
	if v.Kind != kernel.KindVariable {
		fail("no value is given for %v", v.Param)
	}
	return kernel.Readback{Array: &graph.Operand{Param: v.Param, Initial: zerosFor(v)}}
}

// asRecord turns an argument into the bytes of a variable.
func asRecord(arg any) kernel.Record {
	switch arg := arg.(type) {
	case kernel.Record:
		return arg
	case []byte:
		return kernel.Record{Bytes: arg}
	case *graph.Operand:
		return kernel.Record{Bytes: make([]byte, 8), Links: []kernel.Link{{Array: arg, Rows: 1}}}
	}
	return kernel.Record{Bytes: make([]byte, 8)}
}

// zerosFor returns an array of a variable's shape and dtype.
func zerosFor(v kernel.Variable) graph.Array {
	t, _ := v.Type.DType()
	shape := slices.Clone(v.Shape)
	if slots := v.Type.Slots(); slots > 1 {
		shape = append(shape, slots)
	}
	return must(graph.Zeros(shape, t))
}

// contents returns all that a variable holds once it is given a value, which fills it from the start as cudaMemcpyToSymbol would.
func (b *binder) contents(given Value, v kernel.Variable) graph.Array {
	whole := zerosFor(v)
	given = b.interpreter().prepared(given, v.Param)
	a, isArray := contentOf(given)
	if !isArray {
		items, several := sequence(given)
		if !several || v.Shape == nil {
			items = []Value{given}
		}
		var data []byte
		for _, item := range items {
			data = append(data, b.value(item, v.Param).([]byte)...)
		}
		a = graph.Literal(whole.DType(), layout.Shape{len(data) / whole.DType().Size}, data)
	}
	a = elementsFor(a, v.Param)
	if graph.Bytes(a) > graph.Bytes(whole) {
		fail("it has %d elements, and %s has room for %d", graph.Bytes(a)/v.Type.Size, v.Name, graph.Bytes(whole)/v.Type.Size)
	}
	flat := must(ops.Reinterpret(must(ops.Reshape(a, layout.Shape{a.Shape().Size()})), whole.DType()))
	rest := must(graph.Zeros(layout.Shape{whole.Shape().Size() - flat.Shape().Size()}, whole.DType()))
	return must(ops.Reshape(graph.Splice(0, flat, rest), whole.Shape()))
}

// filledPart returns the start of what a variable holds, in the form of the array that it was given.
func filledPart(contents graph.Array, a *array) graph.Array {
	flat := must(ops.Reshape(contents, layout.Shape{contents.Shape().Size()}))
	start := flat.View(graph.Band(flat.Shape(), 0, 0, a.shape().Size()*a.dtype().Size/flat.DType().Size))
	return must(ops.Reshape(must(ops.Reinterpret(start, a.dtype().Native())), a.shape()))
}
