package inspect

import (
	"cmp"
	"fmt"
	"math"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Fetched is an array in C order that is read piece by piece.
type Fetched struct {
	Type dtype.DType
	Fetch
}

// Disagreement counts the elements of got that do not agree with those of want and describes the worst, or returns "".
// For records it does so for the first field that has any. The dtype of got decides what the tolerance leaves unset.
func Disagreement(shape layout.Shape, got, want Fetched, tolerance graph.Tolerance) (string, error) {
	ours, theirs := columnsOf(got.Type, 0), columnsOf(want.Type, 0)
	mismatch := fmt.Sprintf("%v and %v have no value in common", got.Type, want.Type)
	if len(ours) != len(theirs) {
		return mismatch, nil
	}
	for i := range ours {
		a, b := &ours[i], &theirs[i]
		a.stride, a.size = got.Type.Size, shape.Size()*got.Type.Size
		b.stride, b.size = want.Type.Size, shape.Size()*want.Type.Size
		if len(a.offsets) != len(b.offsets) || a.against(b, Tolerance{}) == nil {
			return mismatch, nil
		}
		if a.size == 0 || a.Size == 0 {
			continue
		}
		found, err := disagreement(shape, a, b, got.Fetch, want.Fetch, tolerance)
		if err != nil || found != "" {
			return found, err
		}
	}
	return "", nil
}

// against returns the scanner for the values of two columns, or nil.
func (c *column) against(other *column, t Tolerance) scanner {
	if c.DType == other.DType {
		return c.scanner(t)
	}
	return newScanner(c.DType, other.DType, t)
}

func disagreement(shape layout.Shape, a, b *column, got, want Fetch, given graph.Tolerance) (string, error) {
	t := Tolerance{*cmp.Or(given.Relative, new(a.defaultRelative())), *cmp.Or(given.Absolute, new(0.0))}
	t.Relative = min(t.Relative, math.MaxFloat64) // an infinity times a zero would be NaN
	if given.Absolute == nil && t.Relative > 0 && b.isNumber() {
		typical, err := b.typicalMagnitude(want)
		if err != nil {
			return "", err
		}
		t.Absolute = t.Relative * typical
	}
	var (
		differing int
		worst     finding
		example   string
	)
	step, scan := min(max(units.MiB/max(a.stride, b.stride), 1), shape.Size()), a.against(b, t)
	gotPiece, wantPiece := make([]byte, step*a.stride), make([]byte, step*b.stride)
	for start := 0; start < shape.Size(); start += step {
		ours, gotErr := a.read(got, gotPiece, start*a.stride)
		theirs, wantErr := b.read(want, wantPiece, start*b.stride)
		if err := cmp.Or(gotErr, wantErr); err != nil {
			return "", err
		}
		var s score
		scan(&s, ours, theirs, len(ours)/a.Size)
		differing += s.differing()
		i := s.worst.position
		s.worst.position = start + i/len(a.offsets)
		if s.differing() > 0 && s.worst.outranks(worst) {
			worst, example = s.worst, a.format(ours[i*a.Size:])+", not "+b.format(theirs[i*b.Size:])
		}
	}
	if differing == 0 {
		return "", nil
	}
	return fmt.Sprintf("%d of %d elements differ; the worst is at %v: %s (rtol %.3g, atol %.3g)",
		differing, shape.Size()*len(a.offsets), unravel(worst.position, shape), example, t.Relative, t.Absolute), nil
}
