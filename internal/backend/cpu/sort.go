package cpu

import (
	"math/bits"
	"slices"
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/jit"
)

// word is an element as its bits.
type word interface {
	uint8 | uint16 | uint32 | uint64
}

// elements returns those of a dense view.
func elements[T any](v backend.View) []T {
	if v.Bytes() == 0 {
		return nil
	}
	return expr.Elements[T](bytesOf(v)[v.Offset:][:v.Bytes()])
}

// Sort implements backend.Backend.
func (d *Device) Sort(dst, src backend.View, s backend.Sorting, scratch backend.View) error {
	if err := backend.CheckDense(dst, src, scratch); err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	if src.Shape[1] <= maxNetwork && src.Shape[0] >= minAbreast && d.simd.compiler() != jit.Portable {
		d.sortAbreast(dst, src, s)
		return nil
	}
	return [...]func(*Device, backend.View, backend.View, backend.Sorting, backend.View) error{
		1: sortRows[uint8], 2: sortRows[uint16], 4: sortRows[uint32], 8: sortRows[uint64],
	}[s.Type.Size](d, dst, src, s, scratch)
}

func sortRows[K word](d *Device, dst, src backend.View, s backend.Sorting, scratch backend.View) (err error) {
	length, code := src.Shape[1], newKeyCode[K](d, s.Type)
	rows, spare := elements[K](src), scratch.Carved(0, dst.Width, length)
	values, spareValues := elements[K](dst), elements[K](spare)
	var indices, spareIndices []uint64
	x := indexed[K]{code: code, low: bits.Len(uint(length - 1))}
	if s.Indices {
		indices, spareIndices, x.kernels = elements[uint64](dst), elements[uint64](spare), sortKernelsOf[uint64](d)
	}
	var counting *countingSort[K]
	if isCounted(s.Type.Size, length) {
		counting = newCountingSort(d, code, length)
	}
	var wide []uint32
	wideKernels := sortKernelsOf[uint32](d)
	if s.Type.Size < 4 && counting == nil && !s.Indices && wideKernels.vectorised {
		wide = make([]uint32, 2*length)
	}
	for at := 0; at < len(rows) && err == nil; at += length {
		switch row := rows[at:][:length]; {
		case counting != nil && s.Indices:
			err = counting.sortIndices(d, indices[at:][:length], row)
		case counting != nil:
			err = counting.sortValues(d, values[at:][:length], row)
		case s.Indices:
			x.row = row
			err = x.sort(d, indices[at:][:length], spareIndices)
		case wide != nil:
			sortWidened(values[at:][:length], row, code, wide, wideKernels)
		case s.Wanted != nil && len(s.Wanted) <= maxSelected:
			selectValues(values[at:][:length], row, spareValues, code, s.Wanted)
		default:
			err = sortValues(d, values[at:][:length], row, spareValues, code)
		}
	}
	return err
}

// keyCode turns elements into keys: unsigned integers in NumPy's order of the elements.
type keyCode[K word] struct {
	sign     K // zero for an unsigned type
	infinity K // zero unless they are floats
	isBool   bool
	kernels  *sortKernels[K]
}

func sortKernelsOf[K word](d *Device) *sortKernels[K] {
	sets := sortSets[K]()
	return sets[min(d.lesserSorts, len(sets)-1)]
}

func newKeyCode[K word](d *Device, t dtype.DType) (c keyCode[K]) {
	c.kernels = sortKernelsOf[K](d)
	if t.Kind == dtype.KindInt || t.Kind == dtype.KindFloat {
		c.sign = ^(^K(0) >> 1)
	}
	if t.Kind == dtype.KindFloat {
		c.infinity = K([...]uint64{2: 0x7c00, 4: 0x7f800000, 8: 0x7ff << 52}[t.Size])
	}
	c.isBool = t.Kind == dtype.KindBool
	return c
}

// key gives both zeros one key, and every NaN the greatest.
func (c keyCode[K]) key(x K) K {
	if c.infinity == 0 {
		if c.isBool {
			return min(x, 1)
		}
		return x ^ c.sign
	}
	magnitude, negative := x&^c.sign, -(x >> (8*unsafe.Sizeof(x) - 1))
	if magnitude > c.infinity {
		return ^K(0)
	}
	return c.sign + (magnitude ^ negative) - negative
}

// isPlain reports whether the elements are their own keys.
func (c keyCode[K]) isPlain() bool { return c.sign == 0 && !c.isBool }

// element returns one that has a key.
func (c keyCode[K]) element(key K) K {
	if c.infinity != 0 && key < c.sign {
		return -key
	}
	return key ^ c.sign
}

// encode makes the keys of some elements. It reports whether any is a NaN or -0, which decode cannot give back.
func (c keyCode[K]) encode(keys, from []K) (lossy bool) {
	if c.infinity != 0 {
		return c.kernels.encodeFloats(keys, from, c.sign, c.infinity)
	}
	limit := ^K(0)
	if c.isBool {
		limit = 1
	}
	keys = keys[:len(from)]
	for i, x := range from {
		keys[i] = min(x^c.sign, limit)
	}
	return false
}

// decode turns keys that ascend back into elements.
func (c keyCode[K]) decode(keys []K) {
	if c.sign == 0 {
		return
	}
	if c.infinity != 0 {
		negatives, _ := slices.BinarySearch(keys, c.sign)
		for i, key := range keys[:negatives] {
			keys[i] = -key
		}
		keys = keys[negatives:]
	}
	for i, key := range keys {
		keys[i] = key ^ c.sign
	}
}

// restore gives the zeros and the NaNs of a sorted row the bits that they had, in the order that they had.
func (c keyCode[K]) restore(sorted, from []K) {
	first := func(key K) int {
		at, _ := slices.BinarySearchFunc(sorted, key, func(x, key K) int {
			if c.key(x) < key {
				return -1
			}
			return 1
		})
		return at
	}
	zero, nan := first(c.sign), first(^K(0))
	for _, x := range from {
		if magnitude := x &^ c.sign; magnitude == 0 {
			sorted[zero], zero = x, zero+1
		} else if magnitude > c.infinity {
			sorted[nan], nan = x, nan+1
		}
	}
}

func sortValues[K word](d *Device, dst, src, spare []K, code keyCode[K]) (err error) {
	var lossy bool
	if len(src) < minPartitioned {
		lossy = code.encode(dst, src)
		code.kernels.sort(dst, spare, 0)
		code.decode(dst)
	} else {
		load := func(keys []K, from int) bool {
			lookAhead(&d.simd, src[from+len(keys):], len(keys))
			return code.encode(keys, src[from:][:len(keys)])
		}
		lossy, err = code.kernels.sortPartitioned(d, dst, spare, 0, load, func(bucket, _ []K) { code.decode(bucket) })
	}
	if lossy && err == nil {
		code.restore(dst, src)
	}
	return err
}

// sortWidened sorts elements of 1 or 2 bytes as words of 4, for which there is vector code. There is room for twice as many of those.
func sortWidened[K word](dst, src []K, code keyCode[K], room []uint32, kernels *sortKernels[uint32]) {
	lossy, words := code.encode(dst, src), room[:len(dst)]
	for i, key := range dst {
		words[i] = uint32(key)
	}
	kernels.sort(words, room[len(dst):], 0)
	for i, w := range words {
		dst[i] = K(w)
	}
	if code.decode(dst); lossy {
		code.restore(dst, src)
	}
}

// For more places than this in a row, sorting it is quicker than selecting.
const maxSelected = 8

// selectValues puts at some places of dst the elements that sorting src would put there.
func selectValues[K word](dst, src, spare []K, code keyCode[K], places []int) {
	code.encode(dst, src)
	code.kernels.pick(dst, spare, places)
	for _, place := range places {
		dst[place] = code.element(dst[place])
	}
}

// indexed packs the leading bits of each key of a row and its index into one word. Sorting those sorts the indices.
type indexed[K word] struct {
	row  []K
	code keyCode[K]
	low  int // how many bits the index takes

	kernels *sortKernels[uint64]
}

// window is the bits of keys that a word has: those from shift up, of the key less the least one.
type window[K word] struct {
	least K
	shift int
}

func (x indexed[K]) windowOn(least, greatest K) window[K] {
	return window[K]{least, max(bits.Len64(uint64(greatest-least))+x.low-64, 0)}
}

func (x indexed[K]) word(w window[K], index int) uint64 {
	return uint64(x.code.key(x.row[index])-w.least)>>(w.shift&63)<<(x.low&63) | uint64(index)
}

// finish turns sorted words into indices. First it sorts again any that agree in all the bits of their keys that they have.
func (x indexed[K]) finish(words, spare []uint64, w window[K]) {
	if w.shift > 0 {
		eachRun(words, x.low, func(run []uint64) { x.refine(run, spare) })
	}
	mask := uint64(1)<<x.low - 1
	for i := range words {
		words[i] &= mask
	}
}

func (x indexed[K]) refine(run, spare []uint64) {
	mask, least, greatest := uint64(1)<<x.low-1, ^K(0), K(0)
	for _, word := range run {
		key := x.code.key(x.row[word&mask])
		least, greatest = min(least, key), max(greatest, key)
	}
	if least == greatest {
		return
	}
	w := x.windowOn(least, greatest)
	for i, word := range run {
		run[i] = x.word(w, int(word&mask))
	}
	x.kernels.sort(run, spare, x.low)
	x.finish(run, spare, w)
}

// load makes the words from some index on. It first makes their keys in the upper end of that memory.
func (x indexed[K]) load(words []uint64, from int, w window[K]) {
	room := unsafe.Slice((*K)(unsafe.Pointer(&words[0])), 8*len(words)/int(unsafe.Sizeof(w.least)))
	keys := room[len(room)-len(words):]
	x.code.encode(keys, x.row[from:][:len(words)])
	least, shift, low := w.least, w.shift&63, x.low&63
	for i, key := range keys[:len(words)] {
		words[i] = uint64(key-least)>>shift<<low | uint64(from+i)
	}
}

// extremes returns the least key of some elements, and the greatest.
func (c keyCode[K]) extremes(elements []K) (least, greatest K) {
	least = ^K(0)
	for _, element := range elements {
		key := c.key(element)
		least, greatest = min(least, key), max(greatest, key)
	}
	return least, greatest
}

// window returns one that has all the keys of the row.
func (x indexed[K]) window(d *Device) (window[K], error) {
	if w := x.windowOn(0, ^K(0)); w.shift == 0 {
		return w, nil
	}
	if len(x.row) < minPartitioned {
		return x.windowOn(x.code.extremes(x.row)), nil
	}
	parts := slices.Collect(slices.Chunk(x.row, minPartitioned))
	least, greatest := make([]K, len(parts)), make([]K, len(parts))
	err := d.spread(len(parts), func(_, i int) { least[i], greatest[i] = x.code.extremes(parts[i]) })
	return x.windowOn(slices.Min(least), slices.Max(greatest)), err
}

func (x indexed[K]) sort(d *Device, dst, spare []uint64) error {
	w, err := x.window(d)
	if err != nil {
		return err
	}
	if len(dst) < minPartitioned {
		x.load(dst, 0, w)
		x.kernels.sort(dst, spare, x.low)
		x.finish(dst, spare, w)
		return nil
	}
	return x.sortLong(d, dst, spare, w)
}

func (x indexed[K]) sortLong(d *Device, dst, spare []uint64, w window[K]) error {
	load := func(words []uint64, from int) bool {
		x.load(words, from, w)
		return false
	}
	_, err := x.kernels.sortPartitioned(d, dst, spare, x.low, load, func(bucket, spare []uint64) { x.finish(bucket, spare, w) })
	return err
}
