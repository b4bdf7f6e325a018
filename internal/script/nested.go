package script

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// np.array of lists, tuples and ranges.

const (
	// Lists that share their parts can stand for any number of items. These bound the numbers, and the arrays, that one array is made of.
	maxNestedNumbers, maxNestedArrays = 1 << 28, 1 << 22
	// A larger constant is put together from its rows and goes into a Temp, which the budget can move to scratch.
	maxConstant = units.MiB
)

// nesting is the shape and dtype found so far in nested sequences.
type nesting struct {
	shape layout.Shape
	t     dtype.DType // zero if there are no elements
	// lazy is set if some item is an array that is to be joined to the rest, not encoded with them.
	lazy    bool
	spelled bool // the numbers are to become strings
	items   int  // at the depth where there are arrays
}

// fromSequence is np.array(v, dtype=to), where a zero dtype stands for None.
func (in *interpreter) fromSequence(v Value, to dtype.DType) graph.Array {
	n := &nesting{shape: in.shapeOf(v), spelled: to.IsString()}
	in.scanNested(n, v, 0, to.Size == 0 || to.IsTime() && to.Unit == "")
	t := cmp.Or(n.t, dtype.Float64)
	if to != (dtype.DType{}) {
		t = to.CompletedFrom(t)
		if t.Kind == dtype.KindDate && n.t.IsString() { // the strings together decide the unit
			return must(ops.AsType(in.fromSequence(v, n.t), t))
		}
	}
	check(n.shape.Check(t.Size))
	if n.shape.Size() == 0 {
		return graph.Dense(nil, t, n.shape)
	}
	large := n.shape.Size()*t.Size > maxConstant && in.canFlush()
	if r, isRange := v.(span); isRange && large && t.IsNumeric() {
		return fromRange(r, t)
	}
	if n.lazy || large && len(n.shape) > 1 {
		row := slices.Concat(layout.Shape{1}, n.shape[1:])
		return in.join(n.shape[0], func(i int) graph.Array { return must(ops.Reshape(in.assigned(in.itemAt(v, i), t), row)) }, 0, t)
	}
	in.allocate(n.shape.Size(), t.Size)
	constant := graph.Literal(t, n.shape, in.encodeAll(make([]byte, 0, n.shape.Size()*t.Size), v, t))
	if large {
		return in.materialise(constant)
	}
	return constant
}

// shapeOf returns the shape that the first item of each sequence leads to.
func (in *interpreter) shapeOf(v Value) (shape layout.Shape) {
	items := 1.0
	for isSequence(v) {
		length := in.length(v)
		shape = append(shape, length)
		if _, isRange := v.(span); !isRange {
			items *= float64(length)
		}
		switch {
		case len(shape) > layout.MaxAxes:
			fail("an array may have %d axes", layout.MaxAxes)
		case items > maxNestedNumbers:
			fail("the lists hold too many items for one array; the limit is %d", maxNestedNumbers)
		case length == 0:
			return shape
		}
		v = in.itemAt(v, 0)
	}
	if a, ok := in.itemOfNest(v).(*array); ok {
		return append(shape, a.shape()...)
	}
	return shape
}

// itemOfNest returns the array that an item of a list passes for, and any other item as it is.
func (in *interpreter) itemOfNest(v Value) Value {
	if like, ok := v.(arrayLike); ok {
		return like.asArray(in)
	}
	return in.loaded(v)
}

// scanNested checks that a value at some depth has the shape that it should. With promoting set, it works out the dtype as NumPy
// does here and nowhere else: from one item to the next, which for int8, uint8 and float16 gives float32.
func (in *interpreter) scanNested(n *nesting, v Value, depth int, promoting bool) {
	var t dtype.DType
	fits := depth == len(n.shape)
	switch v := in.itemOfNest(v).(type) {
	case tuple, *list:
		items, _ := sequence(v)
		fits = depth < len(n.shape) && len(items) == n.shape[depth] && (len(items) > 0 || depth+1 == len(n.shape))
		for i := 0; fits && i < len(items); i++ {
			if i < 2 || !identical(items[i], items[i-1]) {
				in.scanNested(n, items[i], depth+1, promoting)
			}
		}
	case span:
		fits = depth+1 == len(n.shape) && v.count == n.shape[depth]
		if v.count > 0 {
			t = dtype.Int64
		}
	case *array:
		fits, t = slices.Equal(v.shape(), n.shape[depth:]), v.dtype()
		n.lazy = n.lazy || !v.memory.isKnown() || !v.scalar && in.host != nil
		n.items = max(n.items, n.shape[:min(depth, len(n.shape))].Size())
	case none:
		if promoting { // else it may become NaN
			defaultType(v)
		}
	case string:
		t = dtype.DType{Kind: dtype.KindUnicode, Size: 4 * max(utf8.RuneCountInString(v), 1)}
	default:
		t = defaultType(v)
		if n.spelled {
			t = dtype.DType{Kind: dtype.KindUnicode, Size: 4 * len(plainText(v))}
		}
	}
	switch {
	case !fits:
		const words = "setting an array element with a sequence. The requested array has an inhomogeneous shape after %d dimensions. " +
			"The detected shape was %v + inhomogeneous part."
		regular := n.shape[:min(depth, len(n.shape))]
		raiseAs(valueError, fmt.Sprintf(words, len(regular), regular), errors.New("its rows are not equally long"))
	case n.lazy && n.items > maxNestedArrays:
		fail("the lists hold too many arrays for one; the limit is %d", maxNestedArrays)
	case !promoting || t.Kind == 0 || t == n.t && t.IsNumeric() && !t.BigEndian:
	case n.t.Kind == 0:
		n.t = t
	default:
		if n.t.IsString() && t.IsNumeric() { // numbers among strings are spelled
			t = dtype.DType{Kind: n.t.Kind}.CompletedFrom(t)
		} else if t.IsString() && n.t.IsNumeric() {
			n.t = dtype.DType{Kind: t.Kind}.CompletedFrom(n.t)
		}
		common, ok := dtype.Promote(n.t, t)
		if !ok {
			fail("its items are of %v and of %v; gpuarr mixes only numbers up to double precision, and strings, dates or like records with their own kind", n.t, t)
		}
		n.t = common
	}
}

// fromRange makes the numbers of a range as they are needed.
func fromRange(r span, t dtype.DType) graph.Array {
	number(integer(r.start), t) // which fails if they do not fit
	number(integer(r.start+(r.count-1)*r.step), t)
	all := must(ops.Progression(graph.Int(r.start), graph.Int(r.start+r.step), r.count))
	if !isInteger(t) {
		all = ops.Cast(all, dtype.Float64)
	}
	return must(ops.AsType(all, t))
}

// encodeAll appends the elements of a value that holds only numbers, strings and constants.
func (in *interpreter) encodeAll(data []byte, v Value, t dtype.DType) []byte {
	if items, ok := sequence(v); ok {
		for _, item := range items {
			data = in.encodeAll(data, item, t)
		}
		return data
	}
	if r, ok := v.(span); ok {
		for i := range r.count {
			data = in.encodeAll(data, in.itemAt(r, i), t)
		}
		return data
	}
	if s, ok := v.(string); ok && t.Kind == dtype.KindUnicode && !t.BigEndian && 4*len(s) <= t.Size && utf8.ValidString(s) {
		end := len(data) + t.Size
		for _, r := range s {
			data = binary.LittleEndian.AppendUint32(data, uint32(r))
		}
		return append(data, make([]byte, end-len(data))...)
	}
	if word, ok := plainWord(v, t); ok {
		var bytes [8]byte
		binary.LittleEndian.PutUint64(bytes[:], word)
		return append(data, bytes[:t.Size]...)
	}
	defer in.release(len(in.held))
	return append(data, in.read(in.assigned(v, t))[0]...)
}

// plainWord returns the bits of a number as an element, for the usual cases in which that is quick.
func plainWord(v Value, t dtype.DType) (word uint64, ok bool) {
	if a, isArray := v.(*array); isArray {
		return uint64(a.offset), a.memory == immediate && a.dtype() == t
	} else if n, isInt := v.(int); isInt && t == dtype.Int64 {
		return uint64(n), true
	}
	f, isFloat := v.(float64)
	n, whole := toBig(v)
	whole = whole && n.IsInt64()
	if whole {
		f = float64(n.Int64())
	}
	switch {
	case t.BigEndian || !whole && !isFloat:
	case t == dtype.Float64:
		return math.Float64bits(f), true
	case t == dtype.Float32:
		return uint64(math.Float32bits(float32(f))), true
	case t == dtype.Bool && whole:
		return uint64(n.Sign() & 1), true
	case whole && (t.Kind == dtype.KindInt && n.BitLen() < 8*t.Size || t.Kind == dtype.KindUint && n.Sign() >= 0 && n.BitLen() <= 8*t.Size):
		return uint64(n.Int64()), true
	}
	return 0, false
}
