package inspect

import (
	"io"
	"runtime"

	"gpuarr/internal/csv"
	"gpuarr/internal/graph"
)

// CSV writes every value, as a .csv file has them. With escape set, control characters in strings are escaped.
func (compute Compute) CSV(w io.Writer, a graph.Array, escape bool) error {
	out := csv.Style{Delimiter: ',', Escape: escape}.NewWriter(w, a.DType(), a.Shape(), runtime.GOMAXPROCS(0))
	err := compute(a, &graph.Sink{Label: "the elements", Bytes: graph.Bytes(a), InOrder: true, Receive: func(p []byte, _ int) error {
		_, err := out.Write(p)
		return err
	}})
	if err != nil {
		return err
	}
	return out.Close()
}
