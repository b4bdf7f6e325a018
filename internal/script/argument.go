package script

import (
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/ops"
)

// argument returns what a parameter gets for a value: an item of graph.Call.Args.
func (b *binder) argument(v Value, p kernel.Param) any {
	v = b.interpreter().prepared(v, p)
	a, isArray := v.(*array)
	bytes, isRecord := v.(record)
	count, isLocal := v.(localArray)
	sampler, isSampler := v.(kernel.Sampler)
	switch {
	case isRecord:
		return []byte(bytes)
	case p.Kind == kernel.KindValue, p.Kind == p.Type.Handle:
		return b.value(v, p)
	case p.Kind == kernel.KindPointer && isNone(v):
		return kernel.Null{}
	case p.Kind == kernel.KindPointer && p.Type.Pointers && (!isArray || p.Type.Fields == nil):
		return b.table(v, p)
	case p.Kind == kernel.KindPointer && isArray:
		return b.pointer(a, p)
	case p.Kind == kernel.KindImage && isArray:
		o := b.operand(a, p)
		o.Image = imageOf(o.Initial, p)
		return o
	case p.Kind == kernel.KindLocal && isLocal:
		return kernel.Local(max(int(count), 1) * max(p.Type.Size, 1))
	case p.Kind == kernel.KindSampler && isSampler:
		return sampler
	}
	wanted := map[kernel.Kind]string{
		kernel.KindPointer: "an array or None", kernel.KindImage: "an array",
		kernel.KindLocal: "local(COUNT)", kernel.KindSampler: "sampler(...)",
	}
	fail("%v takes %s, not %s", p, wanted[p.Kind], describe(v))
	return nil
}

// operand returns the storage on the device for an array.
func (b *binder) operand(a *array, p kernel.Param) *graph.Operand {
	o := &graph.Operand{Param: p, Initial: native(a.content())}
	b.arrays[o] = a
	return o
}

// pointer is operand for an array that must hold what a parameter points to.
func (b *binder) pointer(a *array, p kernel.Param) *graph.Operand {
	o := b.operand(a, p)
	o.Initial = elementsFor(o.Initial, p)
	return o
}

// elementsFor returns an array in native byte order, and fails unless it holds what a parameter points to.
// A .npy file has no name for bfloat16 or float8, so plain bytes of their width are taken for them.
func elementsFor(a graph.Array, p kernel.Param) graph.Array {
	a = native(a)
	_, isMinifloat := p.Type.Scalar.Minifloat()
	if have := a.DType(); isMinifloat && have == (dtype.DType{Kind: dtype.KindVoid, Size: p.Type.Scalar.Size}) {
		a = must(ops.Reinterpret(a, p.Type.Scalar))
	}
	check(checkElements(a, p))
	return a
}

// native returns an array in native byte order, the fields of records too.
func native(a graph.Array) graph.Array {
	if t, words := npy.NativeRecord(a.DType()); len(words) > 0 {
		return ops.SwapFields(a, t, words)
	}
	return ops.Native(a)
}

// checkElements returns an error unless a native array holds what a pointer points to.
func checkElements(a graph.Array, p kernel.Param) error {
	t, have := p.Type, a.DType()
	switch {
	case t.Size == 0:
		return nil
	case t.Pointers:
		return errs.WithHint(fmt.Errorf("%s holds pointers, which no file can supply", t.Name), "give a tuple of its members, with an array for each pointer")
	case have.Kind == dtype.KindVoid && have.Name == "" && t.Lanes != 1:
		if have.Size != t.Size {
			return fmt.Errorf("its records have %d bytes, but %s has %d%s", have.Size, t.Name, t.Size, layoutOf(t))
		}
		return nil
	case t.Scalar.Size == 0:
		return fmt.Errorf("it is %v, but %v takes records of %d bytes%s", have, p, t.Size, layoutOf(t))
	}
	pairs := have.Kind == dtype.KindComplex && have.Component() == t.Scalar && t.Slots() == 2
	// OpenCL has no pointer to bool, so a mask is read as bytes.
	mask := have == dtype.Bool && t.Scalar.Size == 1 && p.ReadOnly
	if have != t.Scalar && !pairs && !mask {
		err := fmt.Errorf("it is %v, but %v takes %v", have, p, t.Scalar)
		if have.IsNumeric() {
			err = errs.WithHint(err, "'gpuarr astype IN %v' converts an array", t.Scalar)
		}
		return err
	}
	if shape := a.Shape(); t.Lanes == 3 && t.Slots() == 4 && len(shape) > 1 && shape[len(shape)-1] == 3 {
		return errs.WithHint(fmt.Errorf("its rows have 3 numbers, but %s takes the room of 4", t.Name), "pad the rows, or use a pointer to scalars and vload3")
	}
	if graph.Bytes(a)%t.Size != 0 {
		return fmt.Errorf("its %d numbers are not a whole number of %s, which has %d", a.Shape().Size(), t.Name, t.Slots())
	}
	return nil
}

// layoutOf gives the dtype that matches a struct, if that is known.
func layoutOf(t kernel.Type) string {
	if record, _ := t.DType(); record.Fields != "" {
		return ": " + record.Fields
	}
	return ""
}

// record is the bytes of a parameter's value, which came from an array.
type record []byte

// prepared reads now what a parameter takes by value from an array.
func (in *interpreter) prepared(v Value, p kernel.Param) Value {
	switch v := v.(type) {
	case tuple, *list, span:
		items := slices.Clone(in.items(v))
		for i, item := range items {
			items[i] = in.prepared(in.loaded(item), kernel.Param{Kind: kernel.KindVariable}) // an array within stays one
		}
		if _, isList := v.(*list); isList {
			return &list{items: items}
		}
		return tuple(items)
	case *array:
		if v.scalar && v.dtype().IsNumeric() && (p.Kind == kernel.KindValue || p.Kind == kernel.KindVariable) {
			return in.plain(v)
		}
		if p.Kind != kernel.KindValue || isAccessor(p.Type) {
			return v
		}
		a := elementsFor(v.content(), p)
		if graph.Bytes(a) != p.Type.Size {
			fail("%v takes one value, not an array of shape %v", p, a.Shape())
		}
		return record(in.read(a)[0])
	}
	return v
}

// contentOf returns the elements of a value that is an array.
func contentOf(v Value) (graph.Array, bool) {
	if a, ok := v.(*array); ok {
		return a.content(), true
	}
	return nil, false
}

// imageOf reads an array's shape as (height, width) or (depth, height, width), perhaps with channels after.
func imageOf(a graph.Array, p kernel.Param) *kernel.Image {
	shape, dims, t := a.Shape(), p.ImageDims(), a.DType()
	image := &kernel.Image{Channels: 1, Type: t, Written: p.Writable()}
	if len(shape) == dims+1 {
		image.Channels = shape[dims]
	}
	if len(shape) != dims && len(shape) != dims+1 || shape.Size() == 0 || !slices.Contains([]int{1, 2, 4}, image.Channels) {
		fail("shape %v is no %s: that takes %d axes, none empty, and perhaps one more of 1, 2 or 4 channels", shape, p.Type.Name, dims)
	}
	image.Size = layout.Shape.Reversed(shape[:dims])
	image.Normalized = isNormalized(t, p)
	return image
}

// isNormalized reports whether a kernel reads integer texels as floats. It fails for texels of another kind, which would give garbage and no error.
func isNormalized(t dtype.DType, p kernel.Param) bool {
	normalized := p.Texel == 'f' && isInteger(t) && t.Size <= 2
	if p.Texel != 0 && p.Texel != byte(t.Kind) && !normalized {
		takes := map[byte]string{'f': "floats, or integers of 8 or 16 bits", 'i': "signed integers", 'u': "unsigned integers"}
		fail("it is %v, but the kernel uses %s as an image of %s", t, p.Name, takes[p.Texel])
	}
	return normalized
}
