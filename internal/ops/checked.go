package ops

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unicode"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
)

// Some casts fail for some values. No device can report that, so the host does them, in a pass of their own.

// The host converts this many bytes at a time, and a constant of up to so many at once.
const hostStep, maxConvertedAtOnce = 64 << 10, 1 << 20

// castOnHost returns the array of type to that convert makes of a, piece by piece. A piece is an element or a character;
// from and into are its sizes before and after. convert is given zeros to fill in.
func castOnHost(a graph.Array, to dtype.DType, from, into int, convert func(dst, src []byte) error) (graph.Array, error) {
	if graph.Bytes(a) == 0 || into == 0 {
		return graph.Zeros(a.Shape(), to)
	}
	convertAll := func(dst, src []byte) error {
		clear(dst)
		for i := range len(src) / from {
			if err := convert(dst[i*into:][:into], src[i*from:][:from]); err != nil {
				return err
			}
		}
		return nil
	}
	size := a.Shape().Size() * to.Size
	if data, known := graph.Known(a, maxConvertedAtOnce/max(to.Size, a.DType().Size)); known {
		converted := make([]byte, size)
		return graph.Literal(to, a.Shape(), converted), convertAll(converted, data)
	}
	step := max(hostStep/max(from, into), 1)
	start := func(write graph.WriteFunc) graph.WriteFunc {
		buffer := make([]byte, step*into)
		return func(p []byte, offset int) error {
			for src := range slices.Chunk(p, step*from) {
				dst := buffer[:len(src)/from*into]
				if err := convertAll(dst, src); err != nil {
					return err
				}
				if err := write(dst, offset/from*into); err != nil {
					return err
				}
				offset += len(src)
			}
			return nil
		}
	}
	return graph.Dense(&graph.Temp{Of: a, Label: "the converted elements", Host: &graph.HostFill{Start: start, Size: size}}, to, a.Shape()), nil
}

// checkedCast is castOnHost for a function of a word, which is a character of a string, and else an element.
func checkedCast(a graph.Array, to dtype.DType, convert func(word uint64) (uint64, error)) (graph.Array, error) {
	from := wordSize(a.DType())
	return castOnHost(a, to, from, wordSize(to), func(dst, src []byte) error {
		word, err := convert(dtype.DType{Size: from}.Uint(src))
		var bytes [8]byte
		binary.LittleEndian.PutUint64(bytes[:], word)
		copy(dst, bytes[:])
		return err
	})
}

// narrowLongDoubles rounds native long doubles, or complex pairs of them, to float64.
func narrowLongDoubles(a graph.Array, to dtype.DType) (graph.Array, error) {
	from := a.DType().Component()
	return castOnHost(a, to, from.Size, 8, func(dst, src []byte) error {
		binary.LittleEndian.PutUint64(dst, math.Float64bits(from.Float(src)))
		return nil
	})
}

func wordSize(t dtype.DType) int {
	if t.Kind == dtype.KindBytes {
		return 1
	}
	return t.Component().Size
}

// rescale converts native dates or durations to another unit, rounding down.
func rescale(a graph.Array, to dtype.DType) (graph.Array, error) {
	from := a.DType()
	scale, ok := from.ScaleTo(to)
	if !ok {
		return nil, fmt.Errorf("cannot cast %v to %v: no fixed number of the one unit makes the other", from, to)
	}
	return checkedCast(a, to, func(word uint64) (uint64, error) {
		count, ok := scale.Convert(int64(word))
		if !ok {
			return 0, fmt.Errorf("%d in %v is out of the range of %v", int64(word), from, to)
		}
		return uint64(count), nil
	})
}

// transcode converts byte strings to Unicode strings of as many characters, or the other way. NumPy allows only ASCII.
func transcode(a graph.Array) (graph.Array, error) {
	to := dtype.DType{Kind: dtype.KindUnicode, Size: 4 * a.DType().Size}
	if a.DType().Kind == dtype.KindUnicode {
		to = dtype.DType{Kind: dtype.KindBytes, Size: a.DType().Size / 4}
	}
	return checkedCast(Native(a), to, func(word uint64) (uint64, error) {
		if word > unicode.MaxASCII {
			return 0, fmt.Errorf("cannot cast %v to %v: a string holds %#x, which is not ASCII", a.DType(), to, word)
		}
		return word, nil
	})
}
