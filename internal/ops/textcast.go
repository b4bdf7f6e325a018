package ops

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/pretty"
)

// Casts between strings and numbers or dates, which the host does.

// spell converts native numbers or dates to native strings, which are cut to their width.
func spell(a graph.Array, to dtype.DType) (graph.Array, error) {
	from, char := a.DType(), wordSize(to)
	return castOnHost(a, to, from.Size, to.Size, func(dst, src []byte) error {
		text := pretty.Scalar(from, src)
		if from.Kind == dtype.KindDate && len(text)*char > len(dst) {
			return fmt.Errorf("the date %s does not fit in %v", text, to)
		}
		for i := range min(len(text), len(dst)/char) {
			dst[i*char] = text[i]
		}
		return nil
	})
}

// parse converts native strings to native real numbers or dates.
func parse(a graph.Array, to dtype.DType) (graph.Array, error) {
	from, wide := a.DType(), to
	switch {
	case to.Kind == dtype.KindDate && to.Unit == "":
		var err error
		to, err = finestUnit(a)
		if wide = to; err != nil {
			return nil, err
		}
	case to.Kind == dtype.KindFloat:
		wide = dtype.Float64
	}
	parsed, err := castOnHost(a, wide, from.Size, wide.Size, func(dst, src []byte) error {
		word, err := parseElement(textOf(from, src), wide)
		copy(dst, binary.LittleEndian.AppendUint64(nil, word))
		return err
	})
	if err != nil {
		return nil, err
	}
	return AsType(parsed, to)
}

func textOf(t dtype.DType, element []byte) string {
	if t.Kind == dtype.KindBytes {
		return string(bytes.TrimRight(element, "\x00"))
	}
	return t.Text(element)
}

// finestUnit returns the type that holds the dates in some strings, which must be known.
func finestUnit(a graph.Array) (dtype.DType, error) {
	common := dtype.DType{Kind: dtype.KindDate, Size: 8}
	data, known := graph.Known(a, math.MaxInt)
	if !known {
		return common, errors.New("give the dates a unit, as in datetime64[D] or datetime64[s]")
	}
	for element := range slices.Chunk(data, max(a.DType().Size, 1)) {
		date, err := dtype.ParseDate(textOf(a.DType(), element))
		if err != nil {
			return common, err
		}
		common, _ = dtype.Promote(common, date.Type())
	}
	return common, nil
}

// parseElement returns the bits of the float64, integer, boolean, date or duration that some text stands for.
func parseElement(text string, t dtype.DType) (word uint64, err error) {
	digits := strings.TrimSpace(text)
	switch t.Kind {
	case dtype.KindBool:
		return uint64(min(len(text), 1)), nil
	case dtype.KindDate:
		date, err := dtype.ParseDate(text)
		if err != nil {
			return 0, err
		}
		count, err := date.In(t)
		return uint64(count), err
	case dtype.KindFloat:
		var x float64
		x, err = strconv.ParseFloat(digits, 64)
		if math.IsNaN(x) {
			x = dtype.NaN
		}
		if errors.Is(err, strconv.ErrRange) {
			err = nil
		} else if strings.ContainsAny(digits, "xX") {
			err = strconv.ErrSyntax
		}
		word = math.Float64bits(x)
	case dtype.KindUint:
		word, err = strconv.ParseUint(strings.TrimPrefix(digits, "+"), 10, 8*t.Size)
	default:
		if t.Kind == dtype.KindDuration && (digits == "" || strings.EqualFold(digits, "NaT")) {
			return 1 << 63, nil
		}
		var n int64
		n, err = strconv.ParseInt(digits, 10, 8*t.Size)
		word = uint64(n)
	}
	if err != nil {
		return 0, fmt.Errorf("the string %.60q is no %v", text, t)
	}
	return word, nil
}
