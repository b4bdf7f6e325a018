package inspect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Stats summarises some values. All but Size, NaN and Inf are of the finite ones; NaT counts as NaN.
type Stats struct {
	Size      int       `json:"size"`
	Count     int       `json:"count"`
	Min       Value     `json:"min"`
	Max       Value     `json:"max"`
	Mean      Value     `json:"mean"`
	Std       Value     `json:"std"`
	NaN       int       `json:"nan"`
	Inf       int       `json:"inf"`
	Histogram Histogram `json:"histogram"`
}

// ErrNotNumeric is the error for an array whose elements have no numeric value.
var ErrNotNumeric = errors.New("holds no numbers")

func notNumeric(t dtype.DType) error {
	err := fmt.Errorf("dtype %v %w", t, ErrNotNumeric)
	fields := t.RecordFields()
	switch {
	case len(fields) > 0:
		return errs.WithHint(err, "a KEY selects a field, as in '%q'", fields[0].Name)
	case t.Kind == dtype.KindVoid && t.Size <= 2 && t.Name == "":
		return errs.WithHint(err, "if those bytes are bfloat16 or a float8, --from says so")
	}
	return err
}

// Stats summarises a whole array in one pass. Complex numbers count by their magnitude.
func (compute Compute) Stats(a graph.Array) (stats Stats, err error) {
	if isColumnMajor(a) {
		a = ops.T(a)
	}
	err = compute.statsOfRows(a, 0, blockLength(a.DType()), func(_ int, s Stats) error {
		stats = s
		return nil
	})
	return stats, err
}

// StatsAlong visits the Stats for each index along an axis, in order.
func (compute Compute) StatsAlong(a graph.Array, axis int, visit func(index int, s Stats) error) error {
	first, err := ops.ResolveAxes([]int{axis}, a.Shape())
	if err != nil {
		return err
	}
	order := slices.Delete(ops.AllAxes(a.Shape()), first[0], first[0]+1)
	if isColumnMajor(a) {
		slices.Reverse(order)
	}
	a = a.View(layout.Permutation(a.Shape(), append(first, order...)))
	return compute.statsOfRows(a, 1, blockLength(a.DType()), visit)
}

// statsOfRows visits the Stats for each index of the first few axes, from blocks of at most some elements.
func (compute Compute) statsOfRows(a graph.Array, axes, most int, visit func(int, Stats) error) error {
	// With more rows than this they come in order, so that only one is open at a time.
	const mostOpen = 16 << 10
	a = ops.Native(a)
	t, rows, length := a.DType(), a.Shape()[:axes].Size(), a.Shape()[axes:].Size()
	summarise := newSummariser(t)
	if summarise == nil {
		return notNumeric(t)
	}
	blocks := &blockwise{name: "stats of the values", recordSize: maxWhole, summarise: func(record []byte, _ int, inputs [][]byte) {
		*recordAs[summary](record) = summarise(inputs[0])
	}}
	inOrder, visited := rows > mostOpen, 0
	open := make([]lockedTally, min(rows, mostOpen))
	finishRow := func() error {
		finished := open[visited%mostOpen].tally
		open[visited%mostOpen].tally = tally{}
		visited++
		return visit(visited-1, finished.report(t))
	}
	err := compute.records(blocks, []graph.Array{a}, axes, most, inOrder, func(record []byte, first int) error {
		row := &open[first/length%mostOpen]
		row.add(recordAs[summary](record).tally())
		if inOrder && row.seen() == length {
			return finishRow()
		}
		return nil
	})
	for visited < rows && err == nil {
		err = finishRow()
	}
	return err
}

// lockedTally has a lock of its own, since one for all rows would hold up the workers.
type lockedTally struct {
	tally
	mutex sync.Mutex
}

func (t *lockedTally) add(part *tally) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.merge(part)
}

func (t *tally) report(of dtype.DType) Stats {
	s := Stats{Size: t.seen(), Count: t.finite, NaN: t.nan, Inf: t.inf, Histogram: Histogram{[]float64{}, []int{}}}
	if t.finite > 0 {
		mean, std := t.moments()
		s.Min, s.Max, s.Mean, s.Std, s.Histogram = t.low.as(of), t.high.as(of), Float(mean), Float(std), t.histogram.report()
	}
	return s
}

// as returns an extreme of an array of some type, in a type that prints it well.
func (e extreme) as(t dtype.DType) Value {
	switch {
	case t.Kind == dtype.KindBool:
		t = dtype.Uint8
	case isFloat(t) && t.Size <= 4:
		v := Value{dtype.Float32, make([]byte, 4)}
		as[float32](v.Bytes)[0] = float32(e.value)
		return v
	case isFloat(t) || t.Kind == dtype.KindComplex:
		return Float(e.value)
	}
	return Value{t, binary.LittleEndian.AppendUint64(nil, e.bits)[:t.Size]}
}
