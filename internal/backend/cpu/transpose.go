package cpu

import (
	"slices"
	"sync"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// transposition is a copy seen as a batch of matrices. Rows are contiguous in
// the source and columns in the target, and either may span several axes, so
// that many short axes cost no more than two long ones.
type transposition struct {
	dst, src, width int
	down            group // along a column
	across          group // along a row
	batch           []layout.Dim
}

// group is some axes that are contiguous on one side, taken as one.
type group struct {
	dims []layout.Dim
	n    int
}

const (
	// A block is first copied to a padded staging buffer, so that its rows do not compete for
	// the same cache sets, as they do at a stride of a power of two, and memory is read a row at a time.
	stageRowBytes = 1 * units.KiB
	stagePitch    = stageRowBytes + cacheLine // the assembly has this built in
	stageRows     = 256
	cacheLine     = 64
	// A group stops taking axes at this length.
	longRun = 2 * units.KiB
	// A column that is shorter than a strip is padded, unless it has fewer elements than this and a shuffle is quicker.
	leastPadded = vector + 1
	paddedPitch = 2 * vector
)

type stage struct {
	data    [stageRows * stagePitch]byte
	rows    [stageRows]int
	columns [stageRowBytes]int
	padded  [stageRowBytes * paddedPitch]byte
}

var paddedColumns = sync.OnceValue(func() []int {
	offsets := make([]int, stageRowBytes)
	for i := range offsets {
		offsets[i] = i * paddedPitch
	}
	return offsets
})

var stages = sync.Pool{New: func() any { return new(stage) }}

func planTransposition(m layout.Move) (transposition, bool) {
	if m.Width >= cacheLine {
		return transposition{}, false // such elements are long enough runs as they are
	}
	t := transposition{width: m.Width, down: group{n: 1}, across: group{n: 1}, batch: slices.Clone(m.Dims)}
	// take moves the axis that continues a group out of the batch, if there is one.
	take := func(g *group, stride func(layout.Dim) int) bool {
		i := slices.IndexFunc(t.batch, func(d layout.Dim) bool { return layout.Abs(stride(d)) == g.n*t.width })
		if i < 0 || g.n*t.width >= longRun {
			return false
		}
		d := t.batch[i]
		if stride(d) < 0 {
			d = m.Flip(d)
		}
		g.dims, g.n, t.batch = append(g.dims, d), g.n*d.N, slices.Delete(t.batch, i, i+1)
		return true
	}
	down := func() bool { return take(&t.down, func(d layout.Dim) int { return d.Dst }) }
	across := func() bool { return take(&t.across, func(d layout.Dim) int { return d.Src }) }
	for grown := true; grown; { // the shorter group has first pick
		grown = t.down.n <= t.across.n && down() || across() || down()
	}
	t.dst, t.src = m.Dst, m.Src
	return t, t.down.n >= min(stripRows(t.width), leastPadded) && t.across.n >= stripColumns(t.width)
}

// offsets fills table with the positions, on the other side, of the group's elements from first on.
func (g group) offsets(table []int, first int, stride func(layout.Dim) int) {
	inner, step := g.dims[0].N, stride(g.dims[0])
	for i := 0; i < len(table); {
		offset, rest := 0, first+i
		for _, d := range g.dims {
			offset += rest % d.N * stride(d)
			rest /= d.N
		}
		for end := min(i+inner-(first+i)%inner, len(table)); i < end; i++ {
			table[i] = offset
			offset += step
		}
	}
}

// spans cuts n into pieces of at most most and at least least. A short last
// piece is moved back over the one before: copying some twice is quicker than a scalar loop for the rest.
func spans(n, most, least int, visit func(start, length int)) {
	for start := 0; start < n; start += most {
		length := max(min(most, n-start), least)
		visit(min(start, n-length), length)
	}
}

func (t transposition) run(s simd, dst, src []byte) {
	st := stages.Get().(*stage)
	defer stages.Put(st)
	each(t.batch, t.dst, t.src, func(to, from int) {
		spans(t.across.n, stageRowBytes/t.width, stripColumns(t.width), func(column, width int) {
			columns := st.columns[:width]
			t.across.offsets(columns, column, func(d layout.Dim) int { return d.Dst })
			spans(t.down.n, stageRows, min(stripRows(t.width), t.down.n), func(row, height int) {
				rows := st.rows[:height]
				t.down.offsets(rows, row, func(d layout.Dim) int { return d.Src })
				s.stageRows(st.data[:], src, from+column*t.width, rows, width*t.width)
				if height >= stripRows(t.width) {
					t.block(s, dst, to+row*t.width, columns, st.data[:], height)
					return
				}
				t.block(s, st.padded[:], 0, paddedColumns()[:width], st.data[:], stripRows(t.width))
				for i, offset := range columns {
					copy(dst[to+offset:][:height*t.width], st.padded[i*paddedPitch:])
				}
			})
		})
	})
}

// block transposes the staged rows, one strip of columns at a time.
func (t transposition) block(s simd, dst []byte, to int, columns []int, staged []byte, height int) {
	wide, tall := stripColumns(t.width), stripRows(t.width)
	spans(len(columns), wide, wide, func(column, _ int) {
		next := columns[min(column+max(wide, 4), len(columns)-wide):][:wide]
		spans(height, height/tall*tall, tall, func(row, rows int) {
			s.transposeStrip(t.width, dst, to+row*t.width, columns[column:][:wide], next, staged[row*stagePitch+column*t.width:], rows)
		})
	})
}
