package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/units"
)

// Fetch fills a slice with the bytes of an array from some offset on.
type Fetch func(to []byte, offset int) error

// FirstDifference describes an element of got that does not agree with that of want, or returns "". It is the first such, of
// the first field of a record that has any. Both arrays have some bytes of one dtype, which decides what the tolerance leaves unset.
func FirstDifference(t dtype.DType, size int, got, want Fetch, tolerance graph.Tolerance) (string, error) {
	for _, c := range columnsOf(t, 0) {
		if size == 0 || c.Size == 0 {
			continue
		}
		c.stride, c.size = t.Size, size
		where, err := c.firstDifference(got, want, tolerance)
		if err != nil || where != "" {
			return where, err
		}
	}
	return "", nil
}

// column is the values of an array that share a tolerance: all of them, or those of one field of a record.
type column struct {
	dtype.DType
	offsets      []int // of its values within one element of the array
	stride, size int   // the bytes in one element of the array, and in all
}

// columnsOf lists the columns of a type that lies at some offsets. A record's padding is in none.
func columnsOf(t dtype.DType, offsets ...int) (columns []column) {
	if !t.IsRecord() {
		return []column{{DType: t, offsets: offsets}}
	}
	for _, field := range t.RecordFields() {
		var inner []int
		for _, offset := range offsets {
			for i := range field.Count() {
				inner = append(inner, offset+field.Offset+i*field.Type.Size)
			}
		}
		columns = append(columns, columnsOf(field.Type, inner...)...)
	}
	return columns
}

// newPiece returns space for about a megabyte of whole elements of the array.
func (c *column) newPiece() []byte {
	return make([]byte, min(max(units.MiB/c.stride, 1)*c.stride, c.size))
}

// read fetches a piece of the array from some offset on, and returns the column's values in it, end to end.
func (c *column) read(from Fetch, piece []byte, start int) ([]byte, error) {
	piece = piece[:min(len(piece), c.size-start)]
	err := from(piece, start)
	if c.Size == c.stride {
		return piece, err
	}
	var values []byte
	for element := range slices.Chunk(piece, c.stride) {
		for _, offset := range c.offsets {
			values = append(values, element[offset:][:c.Size]...)
		}
	}
	return values, err
}

func (c *column) firstDifference(got, want Fetch, given graph.Tolerance) (string, error) {
	t := Tolerance{*cmp.Or(given.Relative, new(c.defaultRelative())), *cmp.Or(given.Absolute, new(0.0))}
	t.Relative = min(t.Relative, math.MaxFloat64) // an infinity times a zero would be NaN
	gotPiece, wantPiece := c.newPiece(), c.newPiece()
	for start := 0; start < c.size; start += len(wantPiece) {
		a, gotErr := c.read(got, gotPiece, start)
		b, wantErr := c.read(want, wantPiece, start)
		if err := cmp.Or(gotErr, wantErr); err != nil {
			return "", err
		}
		if bytes.Equal(a, b) {
			continue
		}
		differs := func(count int) bool {
			var s score
			c.scanner(t)(&s, a[:count*c.Size], b[:count*c.Size], count)
			return s.differing() > 0
		}
		count := len(a) / c.Size
		// The default takes a pass of its own, so it is found only once it matters.
		if given.Absolute == nil && c.isNumber() && differs(count) {
			typical, err := c.typicalMagnitude(want)
			if err != nil {
				return "", err
			}
			t.Absolute = t.Relative * typical
			given.Absolute = &t.Absolute
		}
		if differs(count) {
			i := sort.Search(count, func(i int) bool { return differs(i + 1) })
			return fmt.Sprintf("flat index %d: %s, not %s", start/c.stride+i/len(c.offsets), c.format(a[i*c.Size:]), c.format(b[i*c.Size:])), nil
		}
	}
	return "", nil
}

// isNumber is false where only equal bytes agree: for bools, strings, dates and raw bytes.
func (c *column) isNumber() bool {
	return isFloat(c.DType) || isInteger(c.DType) || c.Kind == dtype.KindComplex
}

func (c *column) scanner(t Tolerance) scanner {
	switch {
	case !c.isNumber():
		return scanBy(same(bytes.Equal), c.DType, c.DType, t)
	case c.Kind != dtype.KindComplex:
		return newScanner(c.DType, c.DType, t)
	}
	// Unlike in Compare, a NaN or an infinity in one part excuses no difference in the other.
	part, magnitude, half := realMetric(c.Component(), c.Component()), valueOf(c.DType), c.Size/2
	return scanBy(func(a, b []byte) (float64, float64) {
		across, _ := part(a[:half], b[:half])
		up, _ := part(a[half:], b[half:])
		return math.Hypot(across, up), finiteSize(magnitude(b))
	}, c.DType, c.DType, t)
}

// typicalMagnitude returns that of the column in an array.
func (c *column) typicalMagnitude(from Fetch) (float64, error) {
	piece, histogram := c.newPiece(), new(magnitudes)
	for start := 0; start < c.size; start += len(piece) {
		raw, err := c.read(from, piece, start)
		if err != nil {
			return 0, err
		}
		newDecoder(c.DType).values(raw, c.Size, func(values []float64, _ int) {
			for _, v := range values {
				histogram.add(finiteSize(v))
			}
		})
	}
	return histogram.typical(), nil
}

// defaultRelative allows for groups of another size, which add in another order and so lose other digits.
func (c *column) defaultRelative() float64 {
	size := c.Component().Size
	switch {
	case isInteger(c.DType), !c.isNumber():
		return 0
	case size <= 2:
		return 1e-2
	case size == 4:
		return 1e-4
	}
	return 1e-10
}

// finiteSize returns abs(v), or zero unless v is finite.
func finiteSize(v float64) float64 {
	if !isFinite(v) {
		return 0
	}
	return math.Abs(v)
}

// format returns the first of some values for a message.
func (c *column) format(b []byte) string {
	b = b[:c.Size]
	part := c.Component()
	switch {
	case c.DType == dtype.Bool:
		return map[bool]string{true: "True", false: "False"}[b[0] != 0]
	case !c.isNumber():
		return fmt.Sprintf("%#.16x", b)
	case c.Kind == dtype.KindInt:
		return fmt.Sprint(c.Int(b))
	case c.Kind == dtype.KindUint:
		return fmt.Sprint(c.Uint(b))
	case c.Kind == dtype.KindComplex && c.Size == 8:
		return fmt.Sprint(complex64(complex(part.Float(b), part.Float(b[part.Size:]))))
	case c.Kind == dtype.KindComplex:
		return fmt.Sprint(complex(part.Float(b), part.Float(b[part.Size:])))
	case c.Size <= 4:
		return fmt.Sprint(float32(c.Float(b)))
	}
	return fmt.Sprint(c.Float(b))
}

// magnitudes is a histogram with 16 bins for each power of two: the top bits of a float64.
type magnitudes struct {
	bins         [1 << (63 - binShift)]int
	all, nonzero int
}

const (
	binShift = 48
	// So many of an array's largest values may be outliers, even if nothing else in it is above zero.
	fewOutliers = 16
)

func (m *magnitudes) add(magnitude float64) {
	m.all++
	if magnitude > 0 {
		m.nonzero++
		m.bins[math.Float64bits(magnitude)>>binShift]++
	}
}

// typical returns the median of the magnitudes that are not zero, rounded down to its bin.
// In an array of zeros and a few outliers that would be an outlier, so there it is zero.
func (m *magnitudes) typical() float64 {
	larger := max(m.nonzero/2, min(fewOutliers, m.all/2))
	for bin := len(m.bins) - 1; bin > 0; bin-- {
		larger -= m.bins[bin]
		if larger < 0 {
			return math.Float64frombits(uint64(bin) << binShift)
		}
	}
	return 0
}
