package eager

import "gpuarr/internal/layout"

// Roll returns the expression for np.roll of an array of numbers in a Buffer, by a shift for each axis that is less than its length.
// It moves nothing: the elements are read from their old places.
func Roll(a Array, shifts []int) Array {
	a.shifts = new(axes)
	copy(a.shifts[MaxAxes-len(shifts):], shifts)
	return Apply(Cast(a.Type, a.Type), DenseForm(a.Type, a.Shape), a)
}

// readRolled is read for a stream that is rolled. A block that wraps around is put together from its pieces.
func (m *machine) readRolled(s *stream, at int) []byte {
	var from axes
	for axis := m.first; axis < MaxAxes; axis++ {
		from[axis] = m.index[axis] - s.shifts[axis]
		if from[axis] < 0 {
			from[axis] += m.shape[axis]
		}
		at += from[axis] * s.strides[axis]
	}
	rows, columns := min(m.rows, m.shape[rowAxis]-from[rowAxis]), min(m.columns, m.shape[columnAxis]-from[columnAxis])
	if rows == m.rows && columns == m.columns {
		return s.read(at, rows, columns)
	}
	// A piece has where it starts in the block, its length, and where it starts in the array, counted from the first element.
	type piece struct{ start, length, origin int }
	for _, r := range [2]piece{{0, rows, 0}, {rows, m.rows - rows, -from[rowAxis]}} {
		for _, c := range [2]piece{{0, columns, 0}, {columns, m.columns - columns, -from[columnAxis]}} {
			if r.length > 0 && c.length > 0 {
				to := grid{s.page, (r.start*m.columns + c.start) * s.width, m.columns * s.width, s.width}
				start := at + r.origin*s.strides[rowAxis] + c.origin*s.strides[columnAxis]
				move(to, grid{s.data, start, s.strides[rowAxis], s.strides[columnAxis]}, r.length, c.length, s.width)
			}
		}
	}
	size := m.rows * m.columns * s.width
	clear(s.page[size:layout.RoundUp(size, padded(1)*s.width)])
	s.held = -1
	return s.page
}
