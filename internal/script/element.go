package script

import (
	"math"

	"gpuarr/internal/eager"
)

// Keys of integers and slices, in the usual cases and with no allocation. A key with anything wrong in it is left to package ops.

// plainIndex returns the integer that a part of a key is, if that is known without a doubt.
func plainIndex(v Value) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case *array:
		if v.form.Type != eager.Bool {
			return v.integer()
		}
	}
	return 0, false
}

// position counts a negative index from the end, and reports whether it is then in range.
func position(index, length int) (int, bool) {
	index += index >> 63 & length
	return index, uint(index) < uint(length)
}

// step returns how far along an axis an index leads, in bytes.
func (a *array) step(axis int, index Value) (int, bool) {
	i, ok := index.(int)
	if !ok {
		i, ok = plainIndex(index)
	}
	i, inRange := position(i, a.form.Shape[axis])
	return i * a.form.Strides[axis], ok && inRange
}

// elementAt returns the offset of the element that a key of one integer for each axis picks.
func (a *array) elementAt(index Value) (int, bool) {
	items, several := index.(tuple)
	if !several {
		if len(a.form.Shape) != 1 {
			return 0, false
		}
		step, ok := a.step(0, index)
		return a.offset + step, ok
	}
	if len(items) != len(a.form.Shape) {
		return 0, false
	}
	offset := a.offset
	for axis, item := range items {
		step, ok := a.step(axis, item)
		if !ok {
			return 0, false
		}
		offset += step
	}
	return offset, true
}

// resolveSlice applies Python's rules to a slice on an axis of length n.
func resolveSlice(s *slice, n int) (start, step, count int, ok bool) {
	step, ok = 1, true
	if _, omitted := s[2].(none); !omitted {
		step, ok = plainIndex(s[2])
		ok = ok && step != 0 && step >= -n && step <= n
	}
	ends := omittedEnds(step)
	for i := 0; ok && i < len(ends); i++ {
		if _, omitted := s[i].(none); !omitted {
			ends[i], ok = plainIndex(s[i])
		}
	}
	if !ok {
		return 0, 0, 0, false
	}
	start, step, count = clampSlice(ends[0], ends[1], step, n)
	return start, step, count, true
}

// omittedEnds returns a start and a stop that do as omitted ones do.
func omittedEnds(step int) [2]int {
	if step < 0 {
		return [2]int{math.MaxInt, math.MinInt}
	}
	return [2]int{0, math.MaxInt}
}

// clampSlice is resolveSlice for integers. The step is far from overflowing.
func clampSlice(start, stop, step, n int) (first, by, count int) {
	low := step >> 63
	first = min(max(start+start>>63&n, low), n+low)
	count = min(max(stop+stop>>63&n, low), n+low) - first
	if step > 1 {
		count = (count + step - 1) / step
	} else if step < 0 {
		count = (count + step + 1) / step
	}
	if count <= 0 {
		return 0, 1, 0
	}
	return first, step, count
}

// sketch is a view that is being worked out.
type sketch struct {
	shape, strides [eager.MaxAxes]int
	axes, offset   int
}

func (s *sketch) add(length, stride int) bool {
	if s.axes == len(s.shape) {
		return false
	}
	s.shape[s.axes], s.strides[s.axes] = length, stride
	s.axes++
	return true
}

// keep adds some axes of an array as they are.
func (s *sketch) keep(a *array, first, end int) bool {
	for axis := first; axis < end; axis++ {
		if !s.add(a.form.Shape[axis], a.form.Strides[axis]) {
			return false
		}
	}
	return true
}

// apply takes in one part of a key, which stands at an axis of an array and is an integer, a slice or None. It returns the next axis.
func (s *sketch) apply(a *array, axis int, item Value) (next int, ok bool) {
	if _, isNone := item.(none); isNone {
		return axis, s.add(1, 0)
	}
	if part, isSlice := item.(slice); isSlice {
		return s.applySlice(a, axis, &part)
	}
	if axis >= len(a.form.Shape) {
		return 0, false
	}
	step, ok := a.step(axis, item)
	s.offset += step
	return axis + 1, ok
}

func (s *sketch) applySlice(a *array, axis int, part *slice) (next int, ok bool) {
	if axis >= len(a.form.Shape) {
		return 0, false
	}
	start, step, count, ok := resolveSlice(part, a.form.Shape[axis])
	s.offset += start * a.form.Strides[axis]
	return axis + 1, ok && s.add(count, step*a.form.Strides[axis])
}

// view returns the view, with an array's axes from some one on as they are, or nil if it has no axes or too many.
func (s *sketch) view(in *interpreter, a *array, axis int) *array {
	if a.scalar || !s.keep(a, axis, len(a.form.Shape)) || s.axes == 0 {
		return nil
	}
	if s.axes > 1 {
		return in.withForm(a, s.form(a.form.Type), s.offset)
	}
	// A row or a column, which inner loops are full of, takes one allocation.
	made := new(struct {
		array
		own            eager.Form
		length, stride [1]int
	})
	made.length[0], made.stride[0] = s.shape[0], s.strides[0]
	made.own = eager.MakeForm(a.form.Type, made.length[:], made.stride[:])
	made.array = array{memory: a.memory, form: &made.own, offset: s.offset, readOnly: a.readOnly}
	in.allocate(1, arrayBytes)
	return &made.array
}

// form returns that of the view.
func (s *sketch) form(t *eager.Type) *eager.Form {
	const few = 2
	var room []int
	var form *eager.Form
	if s.axes <= few {
		made := new(struct {
			eager.Form
			room [2 * few]int
		})
		form, room = &made.Form, made.room[:]
	} else {
		form, room = new(eager.Form), make([]int, 2*s.axes)
	}
	shape, strides := room[:s.axes:s.axes], room[s.axes:2*s.axes:2*s.axes]
	for axis := range shape {
		shape[axis], strides[axis] = s.shape[axis], s.strides[axis]
	}
	*form = eager.MakeForm(t, shape, strides)
	return form
}

// plainView returns the view that a key of integers, slices and None selects, if it has axes. Otherwise it returns nil.
func (in *interpreter) plainView(a *array, index Value) *array {
	items, several := index.(tuple)
	if !several {
		items = tuple{index}
	}
	s, axis := sketch{offset: a.offset}, 0
	for _, item := range items {
		var ok bool
		axis, ok = s.apply(a, axis, item)
		if !ok {
			return nil
		}
	}
	return s.view(in, a, axis)
}

// isReadable reports whether an element can be read straight from an array's buffer, as an immediate. It brings the buffer up to date.
func (a *array) isReadable() bool {
	if !a.isResident() {
		return false
	}
	a.memory.buffer.Sync()
	return a.form.Type.IsWord()
}

// setElement is a[index] = value for one element of a resident memory, if nothing stands in the way.
func (in *interpreter) setElement(a *array, index, value Value) bool {
	offset, ok := a.elementAt(index)
	return ok && in.setElementAt(a, offset, value)
}

func (in *interpreter) setElementAt(a *array, offset int, value Value) bool {
	b := a.memory.buffer
	if b == nil || b.Loan != nil || len(in.deferred) > 0 || a.memory.kin != nil || a.readOnly || a.scalar {
		return false
	}
	bits, ok := wordOf(value, a.form.Type)
	if ok {
		b.Store(offset, a.form.Type.Size, bits)
	}
	return ok
}
