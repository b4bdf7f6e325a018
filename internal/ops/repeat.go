package ops

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Repeat is np.repeat(a, counts, axis), for a resolved axis.
func Repeat(a graph.Array, counts Indices, axis int) (graph.Array, error) {
	t, shape := counts.Array.DType(), counts.Array.Shape()
	switch {
	case !dtype.SameKind(t, dtype.Int64):
		return nil, fmt.Errorf("the counts must be integers, not %v", t)
	case len(shape) > 1:
		return nil, fmt.Errorf("the counts have shape %v, and may have only one axis", shape)
	case shape.Size() != 1 && shape.Size() != a.Shape()[axis]:
		return nil, fmt.Errorf("there are %d counts, but axis %d has length %d", shape.Size(), axis, a.Shape()[axis])
	}
	times := graph.Share(Cast(counts.Array, dtype.Int64))
	total, err := totalOf(Indices{Array: times, Read: counts.Read})
	if err != nil {
		return nil, err
	}
	if shape.Size() == 1 {
		return stretched(a, graph.Resized(slices.Repeat(layout.Shape{1}, len(a.Shape())), axis, total), true)
	}
	if err := graph.Resized(a.Shape(), axis, total).Check(max(a.DType().Size, 8)); err != nil {
		return nil, err
	}
	places := &graph.Temp{Of: times, Label: "the places to repeat", Host: &graph.HostFill{Start: listRepeated(total), Size: 8 * total}}
	return gather(a, []int{axis}, []graph.Array{graph.Dense(places, dtype.Int64, layout.Shape{total})}, axis), nil
}

// totalOf returns the sum of some int64 counts, which must not be negative.
func totalOf(counts Indices) (int, error) {
	a, axes := counts.Array, AllAxes(counts.Array.Shape())
	// The sum in floats is there to tell whether the exact one has wrapped.
	data, err := counts.read(reduce("minimum", a, axes), Sum(a, axes, dtype.Int64), Sum(a, axes, dtype.Float64))
	switch {
	case err != nil:
		return 0, err
	case dtype.Int64.Int(data[0]) < 0:
		return 0, fmt.Errorf("nothing can be repeated %d times", dtype.Int64.Int(data[0]))
	case dtype.Float64.Float(data[2]) > layout.MaxBytes:
		return 0, errors.New("the counts are too large")
	}
	return int(dtype.Int64.Int(data[1])), nil
}

// listRepeated starts a HostFill that writes the position of each count as often as the count says, total positions in all.
func listRepeated(total int) func(graph.WriteFunc) graph.WriteFunc {
	return func(write graph.WriteFunc) graph.WriteFunc {
		out, left := bufio.NewWriterSize(&appender{write: write}, 64<<10), total
		return func(counts []byte, offset int) error {
			for i, count := range expr.Elements[int](counts) {
				if count < 0 || count > left {
					return errors.New("the counts changed while they were being read")
				}
				left -= count
				for range count {
					if _, err := out.Write(binary.LittleEndian.AppendUint64(out.AvailableBuffer(), uint64(offset/8+i))); err != nil {
						return err
					}
				}
			}
			return out.Flush()
		}
	}
}

// appender is the io.Writer that fills a Storage from its start.
type appender struct {
	write  graph.WriteFunc
	offset int
}

func (a *appender) Write(p []byte) (int, error) {
	err := a.write(p, a.offset)
	a.offset += len(p)
	return len(p), err
}
