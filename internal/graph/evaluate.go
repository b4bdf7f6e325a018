package graph

import (
	"slices"

	"gpuarr/internal/layout"
)

// An element that takes more additions than this is left to a plan.
const maxEvaluatedCost = 2000

// Evaluate returns the elements of an array in C order, if they follow from constants by programs and joins alone.
// It takes one element at a time, so it is for a few.
func Evaluate(a Array) (data []byte, ok bool) {
	if measureOf(a).cost > maxEvaluatedCost {
		return nil, false
	}
	elements := layout.Grid{Shape: a.Shape(), Tile: slices.Repeat(layout.Shape{1}, len(a.Shape()))}
	for i := range a.Shape().Size() {
		element, ok := evaluateOne(a.View(elements.At(i)))
		if !ok {
			return nil, false
		}
		data = append(data, element...)
	}
	return data, true
}

func evaluateOne(a Array) (element []byte, ok bool) {
	switch a := a.(type) {
	case *Source:
		return Known(a, 1)
	case *Ref:
		if !a.value.pending() {
			return evaluateOne(a.value.Operands[0].View(a.view))
		}
	case *Map:
		inputs := make([][]byte, len(a.Inputs))
		for i, in := range a.Inputs {
			if inputs[i], ok = evaluateOne(in); !ok {
				return nil, false
			}
		}
		return a.Program.Evaluate(inputs...), true
	}
	return nil, false
}
