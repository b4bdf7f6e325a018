package script

import (
	"encoding/binary"
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/layout"
)

// outline is a text that tells values apart in all but the elements of their arrays.
type outline struct {
	text []byte
	// arrays are those whose elements it leaves out, and operands is room for them as package eager takes them.
	arrays   []*array
	operands []eager.Array
}

// A longer outline is of a list that is unlikely to come again.
const maxOutline = 512

func (o *outline) start(name string) {
	o.release()
	o.text = o.text[:0]
	o.addText('n', name)
}

// release lets go of the arrays.
func (o *outline) release() {
	clear(o.arrays)
	clear(o.operands)
	o.arrays, o.operands = o.arrays[:0], o.operands[:0]
}

func (o *outline) addNumbers(mark byte, numbers ...int) {
	o.text = append(o.text, mark)
	for _, n := range numbers {
		o.text = binary.AppendVarint(o.text, int64(n))
	}
}

func (o *outline) addText(mark byte, text string) {
	o.addNumbers(mark, len(text))
	o.text = append(o.text, text[:min(len(text), maxOutline)]...)
}

// add reports false for a value that it cannot describe. The scalars among arguments count as numbers.
func (o *outline) add(v Value, isArgument bool) bool {
	var items []Value
	switch v := v.(type) {
	case nil:
		o.addNumbers('-')
	case none:
		o.addNumbers('N')
	case bool:
		o.addNumbers('b', bit(v))
	case int:
		o.addNumbers('i', v)
	case float64:
		o.addNumbers('f', int(math.Float64bits(v)))
	case complex128:
		o.addNumbers('c', int(math.Float64bits(real(v))), int(math.Float64bits(imag(v))))
	case string:
		o.addText('s', v)
	case scalarType:
		o.addNumbers('t', eager.TypeOf(v.DType).Code)
		return eager.TypeOf(v.DType).Code != 0
	case dtype.DType:
		o.addNumbers('d', eager.TypeOf(v).Code)
		return eager.TypeOf(v).Code != 0
	case *function:
		o.addText('F', v.name)
		return v == tables().builtins[v.name] && slices.Contains([]string{"bool", "int", "float", "complex"}, v.name)
	case keyword:
		o.addText('k', v.name)
		return o.add(v.value, isArgument)
	case tuple:
		o.addNumbers('(', len(v))
		items = v
	case *list:
		o.addNumbers('[', len(v.items))
		items = v.items
	case *namedTuple:
		o.addText('T', v.class.name)
		o.addNumbers('(', len(v.items))
		items = v.items
	case *array:
		return o.addArray(v, isArgument)
	default:
		return false
	}
	for i := 0; i < len(items) && len(o.text) < maxOutline; i++ {
		if !o.add(items[i], isArgument) {
			return false
		}
	}
	return len(o.text) < maxOutline
}

func (o *outline) addArray(a *array, isArgument bool) bool {
	f := a.form
	if isArgument && a.memory == immediate {
		o.addNumbers('x', f.Type.Code, a.offset)
		return true
	}
	o.addNumbers('a', f.Type.Code, bit(a.scalar), bit(a.readOnly), bit(a.memory.unordered), len(f.Shape))
	for axis, n := range f.Shape {
		o.addNumbers(',', n, f.Strides[axis]*bit(n > 1))
	}
	o.arrays = append(o.arrays, a)
	isPlain := f.Type.Code != 0 && f.Size <= eager.MaxFormula && a.memory.kin == nil
	if isArgument {
		// What a function makes of a single element may depend on its being known.
		return isPlain && f.Size > 1 && (!keepsStrides(f) || spanOf(a.strides()) <= 2*f.Size)
	}
	return isPlain && f.Dense && !a.readOnly
}

// keepsStrides reports whether an operand is recorded with all the memory that it spans, as what a function makes of it may depend on its order.
func keepsStrides(f *eager.Form) bool { return len(f.Shape) > 1 && !f.Dense && !descends(f) }

// spanOf returns how many elements the memory from the first of a layout's to the last would hold, or a huge number if that is not whole.
func spanOf(l layout.Layout) int {
	low, high := l.Extent()
	if (high-low)%l.Width != 0 {
		return math.MaxInt
	}
	return (high - low) / l.Width
}

// outlineOfNew returns the outline of a result that has arrays, if they share no memory with one another or with some others. Otherwise it returns "".
func outlineOfNew(result Value, others []*array) string {
	var o outline
	if !o.add(result, false) || len(o.arrays) == 0 {
		return ""
	}
	for _, a := range o.arrays {
		if a.memory != immediate && slices.ContainsFunc(others, func(other *array) bool { return other.memory == a.memory }) {
			return ""
		}
		others = append(slices.Clip(others), a)
	}
	return string(o.text)
}
