package exec

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// tolerances are how far floats of each width may differ, as a share of the array's
// largest magnitude. Groups of another size add in another order, which costs some digits.
var tolerances = map[int]float64{2: 1e-2, 4: 1e-4, 8: 1e-10}

// difference says where the arrays that a rival wrote disagree with those of a call, or returns "".
func (r *run) difference(device backend.Backend, rival, call *ops.Call) (string, error) {
	for _, got := range rival.Operands() {
		i := slices.IndexFunc(call.Operands(), func(o *ops.Operand) bool { return o.Param.Name == got.Param.Name })
		if i < 0 || !got.Param.Writable() || !r.isResult(call, call.Operands()[i]) {
			continue
		}
		want, t := call.Operands()[i], got.Initial.DType()
		if t != want.Initial.DType() || !slices.Equal(got.Initial.Shape(), want.Initial.Shape()) {
			return fmt.Sprintf("%s is %v %v", got.Param.Name, t, got.Initial.Shape()), nil
		}
		at, err := disagreement(device, r.guarded(got), r.guarded(want), t.Component())
		if err != nil || at >= 0 {
			return fmt.Sprintf("%s differs at flat index %d", got.Param.Name, at/t.Size), err
		}
	}
	return "", nil
}

// isResult tells a call's outputs from its scratch: they are the arrays that are read afterwards, if any are.
func (r *run) isResult(call *ops.Call, o *ops.Operand) bool {
	var read []*ops.Operand
	for _, candidate := range call.Operands() {
		if r.plan.Reads(candidate) {
			read = append(read, candidate)
		}
	}
	return read == nil || slices.Contains(read, o)
}

// disagreement returns the offset of a difference between two buffers that is beyond tolerance, or -1.
func disagreement(device backend.Backend, got, want backend.Buffer, t dtype.DType) (int, error) {
	piece := min(units.MiB, want.Size())
	a, b := make([]byte, piece), make([]byte, piece)
	fetch := func(to []byte, from backend.Buffer, start int) error {
		return device.Download(backend.Span(from, start, len(to)), func(chunk []byte, at int) error { copy(to[at:], chunk); return nil })
	}
	var largest, worst float64
	worstAt := -1
	for start := 0; start < want.Size(); start += piece {
		n := min(piece, want.Size()-start)
		if err := cmp.Or(fetch(a[:n], got, start), fetch(b[:n], want, start)); err != nil {
			return 0, err
		}
		if t.Kind != dtype.KindFloat {
			for i := range n {
				if a[i] != b[i] {
					return start + i, nil
				}
			}
			continue
		}
		for i := 0; i < n; i += t.Size {
			x, y := float(a[i:i+t.Size]), float(b[i:i+t.Size])
			if !math.IsNaN(y) && !math.IsInf(y, 0) {
				largest = max(largest, math.Abs(y))
			}
			switch gap := math.Abs(x - y); {
			case x == y || math.IsNaN(x) && math.IsNaN(y):
			case math.IsNaN(gap):
				return start + i, nil
			case gap > worst:
				worst, worstAt = gap, start+i
			}
		}
	}
	if worst <= tolerances[t.Size]*largest {
		return -1, nil
	}
	return worstAt, nil
}

func float(b []byte) float64 {
	switch len(b) {
	case 2:
		return float64(float16.Frombits(binary.LittleEndian.Uint16(b)).Float32())
	case 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(b))
}
