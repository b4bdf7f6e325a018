package eager

import "gpuarr/internal/layout"

// How a machine cuts its shape into blocks, and goes from one to the next.

// moveAxis puts one axis in the place of another, and shifts those between.
func (m *machine) moveAxis(from, to int) {
	for from != to {
		next := from + 1
		if to < from {
			next = from - 1
		}
		m.shape[from], m.shape[next] = m.shape[next], m.shape[from]
		for i := range m.streams {
			s := &m.streams[i]
			s.strides[from], s.strides[next] = s.strides[next], s.strides[from]
			s.shifts[from], s.shifts[next] = s.shifts[next], s.shifts[from]
		}
		from = next
	}
}

// removeAxis drops an axis, and shifts those before it.
func (m *machine) removeAxis(axis int) {
	m.moveAxis(axis, m.first)
	m.first++
}

// merge drops the axes of length one before some end, and joins the neighbours that one stride can walk in every stream.
func (m *machine) merge(end int) {
	for axis := end - 1; axis >= m.first; {
		switch {
		case m.shape[axis] == 1:
			m.removeAxis(axis)
		case axis+1 < end && m.joins(axis):
			m.shape[axis+1] *= m.shape[axis]
			m.removeAxis(axis)
		default:
			axis--
		}
	}
}

func (m *machine) joins(axis int) bool {
	for i := range m.streams {
		if s := &m.streams[i]; s.strides[axis] != s.strides[axis+1]*m.shape[axis+1] || s.shifts[axis]+s.shifts[axis+1] > 0 {
			return false
		}
	}
	return true
}

// followTarget sorts the axes as they lie in the first stream that is stored, and merges them.
func (m *machine) followTarget() {
	strides := &m.streams[m.loads].strides
	m.merge(MaxAxes)
	for axis := m.first + 1; axis < MaxAxes; axis++ {
		to := axis
		for to > m.first && layout.Abs(strides[to-1]) < layout.Abs(strides[axis]) {
			to--
		}
		m.moveAxis(axis, to)
	}
	// Where the two innermost axes make a tiny block, a longer one gives the rows.
	for axis := m.first; axis < rowAxis; axis++ {
		if m.shape[rowAxis]*m.shape[columnAxis] < longRow && m.shape[axis] > m.shape[rowAxis] {
			m.moveAxis(axis, rowAxis)
		}
	}
}

// cut chooses the shape of a block of up to some elements, and returns how many there are.
func (m *machine) cut(block int) (count int) {
	for m.first > rowAxis {
		m.first--
		m.shape[m.first] = 1
		for i := range m.streams {
			m.streams[i].strides[m.first] = 0
		}
	}
	rows, columns := m.shape[rowAxis], m.shape[columnAxis]
	m.box[rowAxis], m.box[columnAxis] = 1, block
	count = rows * ((columns + block - 1) / block)
	if columns < longRow && rows > 1 {
		m.box[rowAxis] = block / columns
		count = layout.CeilDiv(rows, m.box[rowAxis])
	}
	for axis := m.first; axis < rowAxis; axis++ {
		m.box[axis] = 1
		count *= m.shape[axis]
	}
	return count
}

// lengthen has the blocks of straight rows take more columns, and returns how many blocks there are then.
func (m *machine) lengthen() (count int) {
	const longest = 8 * block
	count = layout.CeilDiv(m.shape[columnAxis], longest)
	m.box[columnAxis] = layout.CeilDiv(m.shape[columnAxis], count)
	count = layout.CeilDiv(m.shape[columnAxis], m.box[columnAxis])
	for axis := m.first; axis < columnAxis; axis++ {
		count *= m.shape[axis]
	}
	return count
}

// seek goes to the block of a number.
func (m *machine) seek(number int) {
	m.index = axes{}
	for axis := columnAxis; number > 0; axis-- {
		count := layout.CeilDiv(m.shape[axis], m.box[axis])
		m.index[axis], number = number%count*m.box[axis], number/count
	}
	m.measure()
}

// advance goes to the next block.
func (m *machine) advance() {
	for axis := columnAxis; axis >= m.first; axis-- {
		m.index[axis] += m.box[axis]
		if m.index[axis] < m.shape[axis] {
			break
		}
		m.index[axis] = 0
	}
	m.measure()
}

func (m *machine) measure() {
	m.rows = min(m.box[rowAxis], m.shape[rowAxis]-m.index[rowAxis])
	m.columns = min(m.box[columnAxis], m.shape[columnAxis]-m.index[columnAxis])
}

// offset returns where the current block starts in a stream.
func (m *machine) offset(s *stream) int {
	at := s.offset + m.index[rowAxis]*s.strides[rowAxis] + m.index[columnAxis]*s.strides[columnAxis]
	for axis := m.first; axis < rowAxis; axis++ {
		at += m.index[axis] * s.strides[axis]
	}
	return at
}
