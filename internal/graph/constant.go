package graph

import (
	"encoding/binary"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// Generator is Storage whose bytes are made as they are read, which never fails.
type Generator interface {
	Storage
	ReadAt(p []byte, offset int) error
}

// Constant is a Generator of bytes that are known.
type Constant struct{ Data []byte }

// Name implements Storage.
func (*Constant) Name() string { return "a constant" }

// Size implements Storage.
func (c *Constant) Size() int { return len(c.Data) }

// ReadAt implements Generator.
func (c *Constant) ReadAt(p []byte, offset int) error {
	copy(p, c.Data[offset:])
	return nil
}

// Counter is the Generator of the int64s from zero up.
type Counter struct{}

// Name implements Storage.
func (Counter) Name() string { return "a count" }

// Size implements Storage.
func (Counter) Size() int { return layout.MaxBytes }

// ReadAt implements Generator.
func (Counter) ReadAt(p []byte, offset int) error {
	var word [8]byte
	for len(p) > 0 {
		binary.LittleEndian.PutUint64(word[:], uint64(offset/8))
		n := copy(p, word[offset%8:])
		p, offset = p[n:], offset+n
	}
	return nil
}

// Count returns the int64s from zero up, in C order.
func Count(shape ...int) Array { return Dense(Counter{}, dtype.Int64, shape) }

// Literal returns the array with some bytes, in C order.
func Literal(t dtype.DType, shape layout.Shape, data []byte) Array {
	return Dense(&Constant{data}, t, shape)
}

// Int returns a number as an int64 with no axes.
func Int(n int) Array {
	return Literal(dtype.Int64, nil, binary.LittleEndian.AppendUint64(nil, uint64(n)))
}

// Ints returns some numbers as int64s along one axis.
func Ints(numbers ...int) Array {
	data := make([]byte, 0, 8*len(numbers))
	for _, n := range numbers {
		data = binary.LittleEndian.AppendUint64(data, uint64(n))
	}
	return Literal(dtype.Int64, layout.Shape{len(numbers)}, data)
}

// Float returns a number as a float64 with no axes.
func Float(x float64) Array {
	data, _ := binary.Append(nil, binary.LittleEndian, x) // fails only for other types
	return Literal(dtype.Float64, nil, data)
}

// Full returns the array whose every element has the given bytes.
func Full(shape layout.Shape, t dtype.DType, element []byte) (Array, error) {
	if err := shape.Check(t.Size); err != nil {
		return nil, err
	}
	return Literal(t, nil, element).View(layout.Broadcast(nil, shape)), nil
}

// Zeros is np.zeros(shape, t).
func Zeros(shape layout.Shape, t dtype.DType) (Array, error) {
	return Full(shape, t, make([]byte, t.Size))
}

// Uniform returns the one element that a repeats, if it is a constant that does.
func Uniform(a Array) (element []byte, ok bool) {
	s, ok := a.(*Source)
	if !ok || Bytes(s) == 0 {
		return nil, false
	}
	return Known(s.View(s.Layout.Distinct()), 1)
}

// Known returns the elements of a constant in C order, if a is one and has no more than some.
func Known(a Array, most int) (data []byte, ok bool) {
	s, _ := a.(*Source)
	if Bytes(a) == 0 || s == nil || a.Shape().Size() > most {
		return nil, Bytes(a) == 0
	}
	c, ok := s.Data.(*Constant)
	if !ok {
		return nil, false
	}
	if s.Layout.IsDense() {
		return slices.Clone(c.Data[s.Layout.Offset:][:Bytes(s)]), true
	}
	l := layout.Merge([]layout.Layout{s.Layout})[0]
	for i := range l.Shape.Size() {
		at := l.Offset
		for axis := len(l.Shape) - 1; axis >= 0; axis-- {
			at, i = at+i%l.Shape[axis]*l.Strides[axis], i/l.Shape[axis]
		}
		data = append(data, c.Data[at:][:l.Width]...)
	}
	return data, true
}
