package eager

import (
	"bytes"
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/units"
)

// Recording is the steps by which some small graphs were computed, with all their buffers.
// It repeats them for other operands, and so saves building and fusing the graphs again.
type Recording struct {
	computation
	operands []Array
	steps    []func() error
	// varying has the buffers that depend on the operands. The steps that fill the others are not repeated.
	varying map[*Buffer]bool
}

// MaxRecorded is the most bytes that the buffers of a Recording take.
const MaxRecorded = 512 * units.KiB

// Record starts a recording.
func (e *Engine) Record() *Recording {
	r := &Recording{varying: map[*Buffer]bool{}}
	r.computation = computation{Engine: e, room: MaxRecorded, recording: r}
	return r
}

// Size returns about how many bytes it takes.
func (r *Recording) Size() int { return MaxRecorded - r.room + 4*units.KiB*(1+len(r.steps)) }

// Operand returns a lazy array for the next operand, whose first value is given, or nil if that is too large.
func (r *Recording) Operand(value *Array) graph.Array {
	b, err := r.allocate(value.Bytes(), Bytes)
	if err != nil {
		return nil
	}
	own := Array{Form: DenseForm(value.Type, slices.Clone(value.Shape)), Buffer: b}
	r.Fill(&own, value)
	r.operands, r.varying[b] = append(r.operands, own), true
	return graph.Dense(operand{b}, value.Type.DType, own.Shape)
}

// Compute returns the memories in which each replay leaves some lazy arrays, in C order. It reports false if they need a plan.
func (r *Recording) Compute(arrays ...graph.Array) (elements [][]byte, ok bool) {
	r.fusion = graph.FuseWithin(oneTile, arrays, nil, nil)
	for _, a := range r.fusion.Roots {
		if len(a.Shape()) > MaxAxes || !r.suits(a) {
			return nil, false
		}
		result, err := r.stored(a)
		if err != nil {
			return nil, false
		}
		elements = append(elements, result.Buffer.Data)
	}
	r.fusion.Commit() // later graphs then read the Temps that have been filled
	return elements, true
}

// Guard is Compute for arrays on which later graphs depend. A replay fails unless they come out the same.
func (r *Recording) Guard(arrays ...graph.Array) (elements [][]byte, ok bool) {
	computed, ok := r.Compute(arrays...)
	for _, now := range computed {
		expected := slices.Clone(now)
		r.room -= len(expected)
		r.steps = append(r.steps, func() error {
			if !bytes.Equal(now, expected) {
				return errNeedsPlan
			}
			return nil
		})
		elements = append(elements, slices.Clone(now))
	}
	return elements, ok
}

// Replay takes operands of the first ones' types and shapes. It reports false if a guard or a step fails.
func (r *Recording) Replay(operands []Array) bool {
	for i := range operands {
		r.Fill(&r.operands[i], &operands[i])
	}
	for _, step := range r.steps {
		if step() != nil {
			return false
		}
	}
	return true
}
