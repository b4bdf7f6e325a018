package graph

import (
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// Concat is two or more arrays of one dtype, none of them empty, joined along an axis.
type Concat struct {
	Parts []Array
	Axis  int
	Ends  []int // where each part ends along Axis
	shape layout.Shape
	// Interleaves is set if the parts alternate every few bytes, and narrow if each is one narrow element of a short last axis.
	// A view only inherits them, so that no tile needs more room than the whole did.
	Interleaves, narrow bool
}

// Join concatenates parts that fit together, none of them empty, into an array of some shape.
func Join(parts []Array, axis int, t dtype.DType, shape layout.Shape) Array {
	switch len(parts) {
	case 0:
		return Dense(nil, t, shape)
	case 1:
		return parts[0]
	}
	c := &Concat{Parts: parts, Axis: axis, Ends: make([]int, len(parts)), shape: shape}
	end := 0
	for i, part := range parts {
		end += part.Shape()[axis]
		c.Ends[i] = end
	}
	const mostParts, shortRun = 128, 64
	c.Interleaves = axis > 0 && len(parts) <= mostParts && shape[axis:].Size()*t.Size <= len(parts)*shortRun
	const mostPlanes, widest = 16, 2
	c.narrow = c.Interleaves && axis == len(shape)-1 && end == len(parts) && end <= mostPlanes && t.Size <= widest
	return c
}

// DType implements Array.
func (c *Concat) DType() dtype.DType { return c.Parts[0].DType() }

// Shape implements Array.
func (c *Concat) Shape() layout.Shape { return c.shape }

// Operands implements Array.
func (c *Concat) Operands() []Array { return c.Parts }

// View implements Array. It visits only the parts that the view reaches.
func (c *Concat) View(v layout.View) Array {
	shape := v.Shape()
	if shape.Size() == 0 {
		return Dense(nil, c.DType(), shape)
	}
	axis := slices.IndexFunc(v.Axes, func(a layout.Axis) bool { return a.From == c.Axis })
	left, step := 1, 1
	if axis >= 0 {
		left, step = v.Axes[axis].Len, v.Axes[axis].Step
	}
	if v.IsWhole(c.shape) {
		return c
	}
	var parts []Array
	for at := v.Start[c.Axis]; left > 0; {
		i, _ := slices.BinarySearch(c.Ends, at+1)
		inside := at - c.Ends[i] + c.Parts[i].Shape()[c.Axis]
		ahead := c.Ends[i] - at
		if step < 0 {
			ahead = inside + 1
		}
		count := min(left, layout.CeilDiv(ahead, layout.Abs(step)))
		part := layout.View{Start: slices.Clone(v.Start), Axes: slices.Clone(v.Axes)}
		part.Start[c.Axis] = inside
		if axis >= 0 {
			part.Axes[axis].Len = count
		}
		parts = append(parts, c.Parts[i].View(part))
		at, left = at+count*step, left-count
	}
	joined := Join(parts, axis, c.DType(), shape)
	if len(parts) > 1 {
		own := joined.(*Concat)
		own.Interleaves, own.narrow = own.Interleaves && c.Interleaves, own.narrow && c.narrow
	}
	return joined
}

// Splice is Join for arrays that may be empty. It takes in the parts of those that are joins themselves.
func Splice(axis int, arrays ...Array) Array {
	var parts []Array
	shape := Resized(arrays[0].Shape(), axis, 0)
	for _, a := range arrays {
		shape[axis] += a.Shape()[axis]
		if c, ok := a.(*Concat); ok && c.Axis == axis {
			parts = append(parts, c.Parts...)
		} else if Bytes(a) > 0 {
			parts = append(parts, a)
		}
	}
	return Join(parts, axis, arrays[0].DType(), shape)
}

// Run implements Node.
func (c *Concat) Run(t Tile, dst backend.View) error {
	if !c.narrow {
		return c.fillParts(t, dst)
	}
	// Stored one part at a time, every element would be a store of its own. From planes, a copy interleaves whole vectors.
	planes, err := t.Alloc(dst.Shape, dst.Width)
	if err != nil {
		return err
	}
	plane := layout.Dense(dst.Shape[:c.Axis], dst.Width)
	planes.Strides = slices.Concat(plane.Strides, []int{plane.Bytes()})
	if err := c.fillParts(t, planes); err != nil {
		return err
	}
	return t.Do(func(d backend.Backend) error { return d.Copy(dst, planes) })
}

func (c *Concat) fillParts(t Tile, dst backend.View) error {
	for i, part := range c.Parts {
		length := part.Shape()[c.Axis]
		if err := t.Fill(dst.Part(Band(dst.Shape, c.Axis, c.Ends[i]-length, length)), part); err != nil {
			return err
		}
	}
	return nil
}

// Cost implements Node.
func (*Concat) Cost() int { return 0 }

// WithOperands implements Node.
func (c *Concat) WithOperands(parts []Array) Array {
	return &Concat{parts, c.Axis, c.Ends, c.shape, c.Interleaves, c.narrow}
}
