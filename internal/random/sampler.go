package random

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"
)

// Sampler makes the elements of an array, in order. It may be called for any number of them at a time.
type Sampler struct {
	// Width is the size of an element, and Inputs that of the parameters that each has of its own, if it has.
	Width, Inputs int
	Fill          func(s *Stream, out, inputs []byte) error
	// Skip, if it is set, passes over some elements in much less time than making them and storing them takes.
	Skip func(s *Stream, count int)
	// isZiggurat is set if Skip has to make the elements, unless the Stream is Legacy, and so saves only their memory.
	isZiggurat bool
	// isMemoryless is set if the elements follow from the Stream alone.
	isMemoryless bool
}

// SharesWell reports whether a Replay on several threads is quicker than making the elements once.
func (m Sampler) SharesWell(s *Stream) bool { return m.Skip != nil && (s.Legacy || !m.isZiggurat) }

func elements[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(*new(T))))
}

func asBytes[T any](items []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(*new(T))))
}

// inBulk returns the Sampler of a function that fills a slice.
func inBulk[T any](fill func(s *Stream, out []T), skip func(*Stream, int)) Sampler {
	return Sampler{Width: int(unsafe.Sizeof(*new(T))), Skip: skip, isMemoryless: true, Fill: func(s *Stream, out, _ []byte) error {
		fill(s, elements[T](out))
		return nil
	}}
}

// oneByOne returns the Sampler of a function that makes an element.
func oneByOne[T any](draw func(*Stream) T) Sampler {
	return inBulk(func(s *Stream, out []T) {
		for i := range out {
			out[i] = draw(s)
		}
	}, nil)
}

// Uniform makes floats of 4 or 8 bytes in [0, 1).
func Uniform(width int) Sampler {
	if width == 8 {
		return inBulk((*Stream).fillUniform, (*Stream).skipUniform)
	}
	return inBulk(func(s *Stream, out []float32) {
		for i := range out {
			out[i] = s.Float32()
		}
	}, (*Stream).skipWords)
}

// Normal makes standard normal floats of 4 or 8 bytes.
func Normal(width int) Sampler {
	if width == 8 {
		sampler := inBulk((*Stream).fillNormal, (*Stream).skipNormal)
		sampler.isZiggurat = true
		return sampler
	}
	z := normalZiggurat()
	return oneByOne(func(s *Stream) float32 { return s.normal32(z) })
}

// stretched returns a Sampler of offset + scale * x, for the float64s x of another.
func (m Sampler) stretched(offset, scale float64) Sampler {
	standard := m.Fill
	m.Fill = func(s *Stream, out, _ []byte) error {
		err := standard(s, out, nil)
		numbers := elements[float64](out)
		for i, x := range numbers {
			numbers[i] = offset + float64(scale*x)
		}
		return err
	}
	return m
}

// Sampler makes float64s, or int64s if they are counts, for parameters that have passed Check.
func (d *Distribution) Sampler(p Parameters) Sampler {
	switch d.Name {
	case "uniform":
		return Uniform(8).stretched(p[0], p[1]-p[0])
	case "normal":
		return Normal(8).stretched(p[0], p[1])
	}
	return oneByOne(func(s *Stream) uint64 { return d.element(s, p) })
}

// Varying is Sampler where each element has some float64s for its parameters.
func (d *Distribution) Varying(parameters int) Sampler {
	return Sampler{Width: 8, Inputs: 8 * parameters, Fill: func(s *Stream, out, inputs []byte) error {
		given, results := elements[float64](inputs), elements[uint64](out)
		for i := range results {
			var p Parameters
			copy(p[:parameters], given[i*parameters:])
			if err := d.Check(p); err != nil {
				return err
			}
			results[i] = d.element(s, p)
		}
		return nil
	}}
}

// element returns the bits of a draw.
func (d *Distribution) element(s *Stream, p Parameters) uint64 {
	if d.Counts {
		return uint64(d.Count(s, p))
	}
	return math.Float64bits(d.Draw(s, p))
}

// Count is Draw as an integer.
func (d *Distribution) Count(s *Stream, p Parameters) int {
	x := d.Draw(s, p)
	if x >= 1<<63 {
		return math.MaxInt64
	}
	return int(x)
}

// Integers makes those from low to low + span, modulo 2**64, for a dtype of some bits; 1 stands for bool.
func Integers(low, span uint64, bits int) Sampler {
	switch bits {
	case 64:
		return integers[uint64](low, span, bits)
	case 32:
		return integers[uint32](low, span, bits)
	case 16:
		return integers[uint16](low, span, bits)
	}
	return integers[uint8](low, span, bits)
}

func integers[T unsigned](low, span uint64, bits int) Sampler {
	return inBulk(func(s *Stream, out []T) {
		if (bits == 8 || bits == 16) && span > 0 && (span+1)&span == 0 && s.spareBits == 0 {
			out = out[fillPacked(s, out, T(low), T(span)):]
		}
		if span > 0 && span < 1<<32 {
			fillBounded(s, out, T(low), span, min(bits, 32))
			return
		}
		for i := range out {
			out[i] = T(low + s.UpTo(span, bits))
		}
	}, nil)
}

// VaryingIntegers is Integers where each element has two int64s, its least and its greatest value. The dtype can hold them.
func VaryingIntegers(bits int) Sampler {
	width := max(bits/8, 1)
	return Sampler{Width: width, Inputs: 16, Fill: func(s *Stream, out, inputs []byte) error {
		var word [8]byte
		for i, bounds := range elements[[2]int64](inputs) {
			if bounds[0] > bounds[1] {
				return errors.New("low >= high")
			}
			binary.LittleEndian.PutUint64(word[:], uint64(bounds[0])+s.UpTo(uint64(bounds[1]-bounds[0]), bits))
			copy(out[i*width:], word[:width])
		}
		return nil
	}}
}

// Weighted makes int64s below len(p), with those probabilities.
func Weighted(p []float64) Sampler {
	sums := accumulate(p)
	sampler := oneByOne(func(s *Stream) int { return sums.find(s.Float64()) })
	sampler.Skip = (*Stream).skipUniform
	return sampler
}

// Rows makes elements that are rows of 8-byte numbers.
func Rows[T int | float64](length int, fill func(s *Stream, row []T)) Sampler {
	sampler := inBulk(func(s *Stream, out []T) {
		for ; len(out) > 0; out = out[length:] {
			fill(s, out[:length])
		}
	}, nil)
	sampler.Width, sampler.isMemoryless = sampler.Width*length, false // the function may keep its own scratch
	return sampler
}

// Pipe returns a function that takes the inputs of elements in order, in pieces of any size, and writes the elements, up to a batch at a time.
func (m Sampler) Pipe(s *Stream, batchBytes int, write func(p []byte, offset int) error) func(inputs []byte, offset int) error {
	batch := max(batchBytes/max(m.Width, m.Inputs), 1)
	out, waiting, written := make([]byte, batch*m.Width), make([]byte, 0, batch*m.Inputs), 0
	return func(inputs []byte, _ int) error {
		for len(inputs) > 0 {
			taken := min(len(inputs), cap(waiting)-len(waiting))
			waiting, inputs = append(waiting, inputs[:taken]...), inputs[taken:]
			count := len(waiting) / m.Inputs
			if err := m.Fill(s, out[:count*m.Width], waiting[:count*m.Inputs]); err != nil {
				return err
			}
			if err := write(out[:count*m.Width], written); err != nil {
				return err
			}
			waiting, written = append(waiting[:0], waiting[count*m.Inputs:]...), written+count*m.Width
		}
		return nil
	}
}
