package script

import (
	"slices"
	"strings"

	"gpuarr/internal/layout"
)

// What a script can ask of who shares a memory: np.shares_memory and a.base.

func sharingFunctions() []entry {
	return []entry{
		{"shares_memory", "a b", 0, func(in *interpreter, a []Value) Value {
			x, y := in.array(a[0]), in.array(a[1])
			return boundsOverlap(x, y) && in.elementsOverlap(x.strides(), y.strides())
		}},
		{"may_share_memory", "a b", 0, func(in *interpreter, a []Value) Value {
			x, y := in.array(a[0]), in.array(a[1])
			if x.memory == y.memory && x.memory.unordered && !in.truth(in.np("shares_memory", x, y)) {
				knownStrides(x)
			}
			return boundsOverlap(x, y)
		}},
	}
}

// boundsOverlap reports whether two arrays reach into one stretch of a memory.
func boundsOverlap(a, b *array) bool {
	if a.scalar || b.scalar || a.form.Size == 0 || b.form.Size == 0 {
		return false
	}
	if first, second := a.memory.kin, b.memory.kin; a.memory != b.memory && first != nil && second != nil && first.family == second.family {
		fail("whether one is a view of the other depends on how NumPy happens to lay it out")
	}
	lowA, highA := a.strides().Extent()
	lowB, highB := b.strides().Extent()
	return a.memory == b.memory && lowA < highB && lowB < highA
}

// elementsOverlap reports whether two layouts in one memory have a byte in common.
func (in *interpreter) elementsOverlap(a, b layout.Layout) bool {
	if a.Offset == b.Offset {
		return true
	}
	starts := in.elementOffsets(a)
	slices.Sort(starts)
	return slices.ContainsFunc(in.elementOffsets(b), func(start int) bool {
		i, _ := slices.BinarySearch(starts, start-a.Width+1)
		return i < len(starts) && starts[i] < start+b.Width
	})
}

func (in *interpreter) elementOffsets(l layout.Layout) []int {
	in.allocate(checkLength(l.Shape.Size()), numberBytes)
	offsets := append(make([]int, 0, l.Shape.Size()), l.Offset)
	for axis, n := range l.Shape {
		for i := range (n - 1) * len(offsets) {
			offsets = append(offsets, offsets[i]+l.Strides[axis])
		}
	}
	return offsets
}

// owningFunctions are those whose new array is sure to own its memory in NumPy. That of many another is a view of a temporary.
var owningFunctions = strings.Fields("array asarray asanyarray arange zeros ones empty full zeros_like ones_like empty_like full_like eye identity copy flatten astype")

func markOwning(functions map[string]*function) {
	for _, name := range owningFunctions {
		if f := functions[name]; f != nil {
			f.kind |= owning
		}
	}
}

// noteBase makes the result of one of those the base of its memory, unless it is a view of an argument, or of a temporary with fewer axes.
func noteBase(f *function, args []Value, result Value) {
	made, isArray := result.(*array)
	if !isArray || made.scalar || made.memory.kin != nil || f.name == "array" && args[len(args)-1] != 0 {
		return
	}
	if source, isArray := args[0].(*array); !isArray || source.memory != made.memory {
		made.memory.base = made
	}
}

// baseOf is a.base.
func baseOf(a *array) Value {
	switch base := a.memory.base; {
	case a.scalar || base == a:
		return none{}
	case base != nil:
		return base
	}
	failWithHint("np.shares_memory tells whether two arrays are views of one", "the base of this array depends on how NumPy happens to make it")
	return nil
}
