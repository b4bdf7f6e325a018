package eager

import (
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/expr"
)

// stream moves blocks between an array, or one part of a complex one, and a page.
type stream struct {
	data     []byte
	form     *Form
	offset   int
	strides  axes
	shifts   axes  // see Roll
	rolledBy *axes // those as they were given, or nil
	along    int   // the stride of an axis that is reduced, and so not among those
	// steps has the offset of each step along the reduced axes, if one stride cannot walk them.
	steps []int
	width int

	register    int // in the machine's code
	slot        int // among the frame's arrays, or its parameters
	isParameter bool
	// block is what was last read: the page, or the array's own memory.
	page, block []byte
	// held is the offset of the block that the page holds, or -1, and heldRows and heldColumns are its shape.
	held, heldRows, heldColumns int
}

// step returns how far some steps along the reduced axes lead.
func (s *stream) step(count int) int {
	if s.steps != nil {
		return s.steps[count]
	}
	return count * s.along
}

// isRun reports whether the elements of a block follow one another.
func (s *stream) isRun(rows, columns int) bool {
	return (columns == 1 || s.strides[columnAxis] == s.width) && (rows == 1 || s.strides[rowAxis] == columns*s.width)
}

// read returns a block, padded: the array's own memory if that will do, and else a page.
func (s *stream) read(at, rows, columns int) []byte {
	page := s.page
	size, room := rows*columns*s.width, padded(rows*columns)*s.width
	switch {
	case s.isRun(rows, columns) && at+room <= len(s.data):
		return s.data[at : at+room]
	case at == s.held && rows == s.heldRows && columns == s.heldColumns: // as a broadcast array gives again and again
		return page
	}
	move(grid{page, 0, columns * s.width, s.width}, grid{s.data, at, s.strides[rowAxis], s.strides[columnAxis]}, rows, columns, s.width)
	clear(page[size:room]) // stale bits may read as subnormal numbers, which are slow
	s.held, s.heldRows, s.heldColumns = at, rows, columns
	return page
}

// loops has the CPU's vector routines.
var loops = cpu.New(backend.Options{})

// readPair reads the real parts of some consecutive complex numbers, and has another stream take the imaginary ones.
func (s *stream) readPair(im *stream, at, count int) {
	loops.Unzip(s.page, im.page, s.data[at:][:2*count*s.width], s.width)
	for _, part := range [...]*stream{s, im} {
		clear(part.page[count*s.width : padded(count)*s.width])
		part.block, part.held = part.page, -1
	}
}

func (s *stream) write(values []byte, at, rows, columns int) {
	move(grid{s.data, at, s.strides[rowAxis], s.strides[columnAxis]}, grid{values, 0, columns * s.width, s.width}, rows, columns, s.width)
}

// grid is elements on two axes.
type grid struct {
	data            []byte
	at, row, column int
}

// start returns the first element, once it has checked that all lie within the data.
func (g *grid) start(rows, columns, width int) unsafe.Pointer {
	down, across := (rows-1)*g.row, (columns-1)*g.column
	_ = g.data[g.at+min(down, 0)+min(across, 0)]
	_ = g.data[g.at+max(down, 0)+max(across, 0)+width-1]
	return unsafe.Pointer(&g.data[g.at])
}

// move copies elements of 1, 2, 4 or 8 bytes.
func move(dst, src grid, rows, columns, width int) {
	const short = 8
	rowBytes := columns * width
	if dense := dst.column == width && dst.row == rowBytes; dense && src.row == 0 && rows > 2 {
		move(dst, src, 1, columns, width)
		repeatStart(dst.data[dst.at:][:rows*rowBytes], rowBytes)
		return
	} else if dense && src.column == 0 && rowBytes%8 == 0 && rowBytes <= 256 {
		spreadColumn(expr.Elements[uint64](dst.data[dst.at:][:rows*rowBytes]), &src, rowBytes/8, width)
		return
	}
	if columns < short && rows > columns {
		dst.row, dst.column, src.row, src.column, rows, columns = dst.column, dst.row, src.column, src.row, columns, rows
	}
	switch {
	case dst.column == width && src.column == width:
		for row := range rows {
			copy(dst.data[dst.at+row*dst.row:][:columns*width], src.data[src.at+row*src.row:])
		}
	case dst.column == width && src.column == 0:
		for row := range rows {
			Repeat(dst.data[dst.at+row*dst.row:][:columns*width], width, Load(src.data, src.at+row*src.row, width))
		}
	case width == 8:
		moveWords[uint64](&dst, &src, rows, columns)
	case width == 4:
		moveWords[uint32](&dst, &src, rows, columns)
	case width == 2:
		moveWords[uint16](&dst, &src, rows, columns)
	default:
		moveWords[uint8](&dst, &src, rows, columns)
	}
}

type word interface {
	uint8 | uint16 | uint32 | uint64
}

func moveWords[T word](dst, src *grid, rows, columns int) {
	width := int(unsafe.Sizeof(T(0)))
	to, from := dst.start(rows, columns, width), src.start(rows, columns, width)
	for row := range rows {
		moveLine[T](unsafe.Add(to, row*dst.row), unsafe.Add(from, row*src.row), dst.column, src.column, columns)
	}
}

func moveLine[T word](to, from unsafe.Pointer, toStep, fromStep, count int) {
	i, j := 0, 0
	if width := int(unsafe.Sizeof(T(0))); toStep == width && fromStep == -width {
		for ; count >= 8; count -= 8 {
			x, y := (*[8]T)(unsafe.Add(to, i)), (*[8]T)(unsafe.Add(from, j-7*width))
			x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7] = y[7], y[6], y[5], y[4], y[3], y[2], y[1], y[0]
			i, j = i+8*width, j-8*width
		}
	}
	for ; count >= 2; count -= 2 {
		x, y := *(*T)(unsafe.Add(from, j)), *(*T)(unsafe.Add(from, j+fromStep))
		*(*T)(unsafe.Add(to, i)), *(*T)(unsafe.Add(to, i+toStep)) = x, y
		i, j = i+2*toStep, j+2*fromStep
	}
	if count > 0 {
		*(*T)(unsafe.Add(to, i)) = *(*T)(unsafe.Add(from, j))
	}
}

// repeaters multiply an element of a width so that it fills a word.
var repeaters = [...]uint64{1: 0x0101010101010101, 2: 0x0001000100010001, 4: 0x0000000100000001, 8: 1}

// spreadColumn fills each row of some words with the next element of a column.
func spreadColumn(dst []uint64, src *grid, words, width int) {
	data, repeater := src.data, repeaters[width]
	for at := src.at; len(dst) >= words; at, dst = at+src.row, dst[words:] {
		bits, row := Load(data, at, width)*repeater, dst[:words]
		for ; len(row) >= 4; row = row[4:] {
			row[0], row[1], row[2], row[3] = bits, bits, bits, bits
		}
		for i := range row {
			row[i] = bits
		}
	}
}

// repeatStart fills some memory with copies of its first bytes.
func repeatStart(data []byte, period int) {
	for ; period < len(data); period *= 2 {
		copy(data[period:], data[:period])
	}
}

// Repeat fills some memory with an element of 1, 2, 4 or 8 bytes.
func Repeat(data []byte, width int, bits uint64) {
	bits *= repeaters[width]
	// Past a few cache lines, copying what is there is quicker than storing words.
	const stored = 32
	words := expr.Elements[uint64](data)
	head := words[:min(len(words), stored)]
	for ; len(head) >= 4; head = head[4:] {
		head[0], head[1], head[2], head[3] = bits, bits, bits, bits
	}
	for i := range head {
		head[i] = bits
	}
	repeatStart(data[:8*len(words)], 8*stored)
	for i := 8 * len(words); i < len(data); i++ {
		data[i], bits = byte(bits), bits>>8
	}
}
