package cpu

import (
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

// Moving signals into the cells of an FFT, and out of them. A strided copy can do it all, but the usual layouts have quicker loops.

// signals is some rows, each taken as pairs of floats.
type signals struct {
	data                       []byte
	offset, stride             int // of the first signal, and from each to the next
	points, pointStride, apart int // the last is from a pair's first float to its second
}

func (f *transform) signalsOf(v backend.View, stride int) signals {
	last := len(v.Shape) - 1
	s := signals{data: bytesOf(v), stride: stride, points: v.Shape[last], pointStride: v.Strides[last], apart: f.Type.Size()}
	if v.Width == f.Type.Size() {
		s.points, s.pointStride, s.apart = s.points/2, 2*s.pointStride, s.pointStride
	}
	return s
}

// moving is the arguments of those loops, whose layout the assembly routines know. The one for rows takes the signals of one cell, at some
// stride, and a multiple of half as many points as there are lanes. The one for columns takes count cells of each point, at some stride.
type moving struct {
	cells, signals                    unsafe.Pointer
	pointBytes, stride, points, count int
}

// cellLoops go one way, for whole cells of signals that are dense or lie side by side. They may be nil.
type cellLoops struct{ rows, columns func(*moving) }

// move loads some signals into cells, or stores them from there.
func (f *transform) move(cells []byte, s signals, count int, loads bool) {
	size, lanes := f.Type.Size(), f.lanes()
	pointBytes, whole := layout.CeilDiv(count, lanes)*cellBytes, count/lanes
	copyCells := func(first, count, used int) {
		if count*used == 0 {
			return
		}
		shape := layout.Shape{count, used, s.points, 2}
		inCells := layout.Layout{Shape: shape, Strides: []int{cellBytes, size, pointBytes, cellVector}, Offset: first * cellBytes, Width: size}
		inRows := layout.Layout{Shape: shape, Strides: []int{lanes * s.stride, s.stride, s.pointStride, s.apart}, Offset: s.offset + first*lanes*s.stride, Width: size}
		if loads {
			f.simd.copy(cells, s.data, layout.Collapse(inCells, inRows))
		} else {
			f.simd.copy(s.data, cells, layout.Collapse(inRows, inCells))
		}
	}
	loops, step := f.store, lanes/2
	if loads {
		loops = f.load
	}
	switch args := &f.moving; {
	case loops.rows == nil || s.apart != size || whole == 0:
		copyCells(0, whole, lanes)
	case s.pointStride == 2*size && s.points >= step:
		for cell := range whole {
			// A last square that would reach past the end moves back over the one before.
			for _, span := range [][2]int{{0, s.points / step * step}, {s.points - step, min(s.points%step, 1) * step}} {
				if span[1] > 0 {
					from := s.offset + cell*lanes*s.stride + span[0]*s.pointStride
					*args = moving{unsafe.Pointer(&cells[cell*cellBytes+span[0]*pointBytes]), unsafe.Pointer(&s.data[from]), pointBytes, s.stride, span[1], 1}
					loops.rows(args)
				}
			}
		}
	case s.stride == 2*size:
		*args = moving{unsafe.Pointer(&cells[0]), unsafe.Pointer(&s.data[s.offset]), pointBytes, s.pointStride, s.points, whole}
		loops.columns(args)
	default:
		copyCells(0, whole, lanes)
	}
	copyCells(whole, 1, count%lanes)
}
