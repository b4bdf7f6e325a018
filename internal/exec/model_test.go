package exec_test

import (
	"slices"

	"gpuarr/internal/layout"
)

// model is an array held as the plain list of its elements in C order. Its
// operations work index by index, and share nothing with the code under test.
type model struct {
	shape layout.Shape
	items []int32
}

// build makes a model from the element at each index.
func build(shape layout.Shape, at func(index []int) int32) model {
	m := model{shape: shape, items: make([]int32, shape.Size())}
	index := make([]int, len(shape))
	for i := range m.items {
		for axis, rest := len(shape)-1, i; axis >= 0; axis-- {
			index[axis], rest = rest%shape[axis], rest/shape[axis]
		}
		m.items[i] = at(index)
	}
	return m
}

func (m model) at(index []int) int32 {
	flat := 0
	for axis, i := range index {
		flat = flat*m.shape[axis] + i
	}
	return m.items[flat]
}

func (m model) transpose(axes []int) model {
	shape, from := make(layout.Shape, len(axes)), make([]int, len(axes))
	for i, axis := range axes {
		shape[i] = m.shape[axis]
	}
	return build(shape, func(index []int) int32 {
		for i, axis := range axes {
			from[axis] = index[i]
		}
		return m.at(from)
	})
}

func (m model) reversed() model {
	axes := make([]int, len(m.shape))
	for i := range axes {
		axes[i] = len(axes) - 1 - i
	}
	return m.transpose(axes)
}

// take keeps the given positions along an axis.
func (m model) take(axis int, positions []int) model {
	shape, from := slices.Clone(m.shape), make([]int, len(m.shape))
	shape[axis] = len(positions)
	return build(shape, func(index []int) int32 {
		copy(from, index)
		from[axis] = positions[index[axis]]
		return m.at(from)
	})
}

func (m model) join(other model, axis int) model {
	shape, from := slices.Clone(m.shape), make([]int, len(m.shape))
	shape[axis] += other.shape[axis]
	return build(shape, func(index []int) int32 {
		if index[axis] < m.shape[axis] {
			return m.at(index)
		}
		copy(from, index)
		from[axis] -= m.shape[axis]
		return other.at(from)
	})
}
