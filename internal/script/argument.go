package script

import (
	"errors"
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/ops"
)

// argument returns what a parameter gets for a value: an item of ops.Call.Args.
func argument(v Value, p kernel.Param) (any, error) {
	a, isArray := v.(ops.Array)
	_, isNone := v.(None)
	count, isLocal := v.(localArray)
	sampler, isSampler := v.(kernel.Sampler)
	switch {
	case p.Kind == kernel.KindValue && isArray:
		return readValue(a, p)
	case p.Kind == kernel.KindValue:
		return encode(v, p.Type)
	case p.Kind == kernel.KindPointer && isNone:
		return kernel.Null{}, nil
	case p.Kind == kernel.KindPointer && isArray:
		a = native(a)
		return &ops.Operand{Param: p, Initial: a}, checkElements(a, p)
	case p.Kind == kernel.KindImage && isArray:
		image, err := imageOf(native(a), p)
		return &ops.Operand{Param: p, Initial: native(a), Image: image}, err
	case p.Kind == kernel.KindLocal && isLocal:
		return kernel.Local(max(int(count), 1) * max(p.Type.Size, 1)), nil
	case p.Kind == kernel.KindSampler && isSampler:
		return sampler, nil
	}
	wanted := map[kernel.Kind]string{
		kernel.KindPointer: "an array or None", kernel.KindImage: "an array",
		kernel.KindLocal: "local(COUNT)", kernel.KindSampler: "sampler(...)",
	}
	return nil, fmt.Errorf("%v takes %s, not %s", p, wanted[p.Kind], describe(v))
}

// native returns an array in native byte order, the fields of records too.
func native(a ops.Array) ops.Array {
	if t, words := npy.NativeRecord(a.DType()); len(words) > 0 {
		return ops.SwapFields(a, t, words)
	}
	return ops.Native(a)
}

// checkElements returns an error unless a native array holds what a pointer points to.
func checkElements(a ops.Array, p kernel.Param) error {
	t, have := p.Type, a.DType()
	switch {
	case t.Size == 0:
		return nil
	case t.Pointers:
		return fmt.Errorf("%s holds pointers, which no file can supply", t.Name)
	case have.Kind == dtype.KindVoid && t.Lanes != 1:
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
		if dtype.SameKind(have, t.Scalar) {
			err = errs.WithHint(err, "'gpuarr concatenate IN --dtype %v' converts an array", t.Scalar)
		}
		return err
	}
	if shape := a.Shape(); t.Lanes == 3 && t.Slots() == 4 && len(shape) > 1 && shape[len(shape)-1] == 3 {
		return errs.WithHint(fmt.Errorf("its rows have 3 numbers, but %s takes the room of 4", t.Name), "pad the rows, or use a pointer to scalars and vload3")
	}
	if ops.Bytes(a)%t.Size != 0 {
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

// readValue takes a parameter's value from an array that holds just one.
func readValue(a ops.Array, p kernel.Param) ([]byte, error) {
	if err := checkElements(native(a), p); err != nil {
		return nil, err
	}
	if ops.Bytes(a) != p.Type.Size {
		return nil, fmt.Errorf("%v takes one value, not an array of shape %v", p, a.Shape())
	}
	source, ok := a.(*ops.Source)
	if !ok || !source.Layout.IsDense() {
		return nil, errors.New("a value must be read as it lies in its file, in C order")
	}
	data, ok := source.Data.(interface{ ReadAt([]byte, int) error })
	if !ok {
		return nil, errors.New("a value must be read as it lies in its file")
	}
	value := make([]byte, p.Type.Size)
	err := data.ReadAt(value, source.Layout.Offset)
	_, words := npy.NativeRecord(a.DType())
	for at, size := 0, a.DType().Component().Size; a.DType().BigEndian && at < len(value); at += size {
		words = append(words, dtype.Word{Offset: at, Size: size})
	}
	for _, w := range words {
		slices.Reverse(value[w.Offset:][:w.Size])
	}
	return value, err
}

// imageOf reads an array's shape as (height, width) or (depth, height, width), perhaps with channels after.
func imageOf(a ops.Array, p kernel.Param) (*kernel.Image, error) {
	shape, dims, t := a.Shape(), p.ImageDims(), a.DType()
	image := &kernel.Image{Channels: 1, Type: t, Written: p.Writable()}
	if len(shape) == dims+1 {
		image.Channels = shape[dims]
	}
	if len(shape) != dims && len(shape) != dims+1 || shape.Size() == 0 || !slices.Contains([]int{1, 2, 4}, image.Channels) {
		return nil, fmt.Errorf("shape %v is no %s: that takes %d axes, none empty, and perhaps one more of 1, 2 or 4 channels", shape, p.Type.Name, dims)
	}
	image.Size = layout.Shape.Reversed(shape[:dims])
	// Reading an image with the functions for another kind of texel gives garbage and no error.
	integers := t.Kind == dtype.KindInt || t.Kind == dtype.KindUint
	image.Normalized = p.Texel == 'f' && integers && t.Size <= 2
	if p.Texel != 0 && p.Texel != byte(t.Kind) && !image.Normalized {
		takes := map[byte]string{'f': "floats, or integers of 8 or 16 bits", 'i': "signed integers", 'u': "unsigned integers"}
		return nil, fmt.Errorf("it is %v, but the kernel uses %s as an image of %s", t, p.Name, takes[p.Texel])
	}
	return image, nil
}
