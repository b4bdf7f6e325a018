package cpu

import "gpuarr/internal/expr"

// Lanes is what a padded loop needs its number of elements to be a multiple of.
const Lanes = lanes

// Loop returns the loop that the backend runs for an operation, given the types of its result and its arguments.
func Loop(op expr.Op, to, from expr.Type) (loop expr.Loop, padded bool) {
	s := bestSIMD()
	return s.loop(op, to, from), s.isVector != nil && s.isVector(op, to, from)
}
