package cpu

import (
	"slices"
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
)

// countingSort sorts rows of elements of 1 or 2 bytes, with a counter for each key in each part of a row.
type countingSort[K word] struct {
	code  keyCode[K]
	keys  int
	parts int
	next  []uint32 // by part, and then by key: first how many there are, and then where the next one goes
}

// isCounted reports whether rows of some length, with elements of some size, are worth the counters.
func isCounted(size, length int) bool { return size <= 2 && length >= max(2<<(8*size), 1<<11) }

func newCountingSort[K word](d *Device, code keyCode[K], length int) *countingSort[K] {
	keys := 1 << (8 * min(unsafe.Sizeof(K(0)), 2))
	parts := max(min(d.threads, length/minPartitioned), 1)
	return &countingSort[K]{code, keys, parts, make([]uint32, parts*keys)}
}

// eachBlock gives visit the keys of a row, on all free threads, each time with their index and their part's counters.
// It reports whether they have lost any element's bits.
func (c *countingSort[K]) eachBlock(d *Device, row []K, visit func(keys []K, first int, next []uint32)) (bool, error) {
	lossy := make([]bool, c.parts)
	err := d.spread(c.parts, func(_, part int) {
		p := pages.Get().(*page)
		defer pages.Put(p)
		for at, end := len(row)*part/c.parts, len(row)*(part+1)/c.parts; at < end; at += block {
			keys := row[at:min(at+block, end)]
			if !c.code.isPlain() {
				from := keys
				keys = unsafe.Slice((*K)(unsafe.Pointer(p)), len(from))
				if c.code.encode(keys, from) {
					lossy[part] = true
				}
			}
			visit(keys, at, c.next[part*c.keys:][:c.keys])
		}
	})
	return slices.Contains(lossy, true), err
}

// count sets next to where each part's first element of each key goes.
func (c *countingSort[K]) count(d *Device, row []K) (lossy bool, err error) {
	clear(c.next)
	lossy, err = c.eachBlock(d, row, func(keys []K, _ int, counts []uint32) {
		for _, key := range keys {
			counts[key]++
		}
	})
	at := uint32(0)
	for key := range c.keys {
		for i := key; i < len(c.next); i += c.keys {
			c.next[i], at = at, at+c.next[i]
		}
	}
	return lossy, err
}

func (c *countingSort[K]) sortIndices(d *Device, dst []uint64, row []K) error {
	if _, err := c.count(d, row); err != nil {
		return err
	}
	_, err := c.eachBlock(d, row, func(keys []K, first int, next []uint32) {
		for i, key := range keys {
			dst[next[key]] = uint64(first + i)
			next[key]++
		}
	})
	return err
}

// Group implements backend.HostOrderer.
func (d *Device) Group(dst, src, keys backend.View) error {
	if err := backend.CheckDense(dst, src, keys); err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	return map[int]func(d *Device, dst, src, keys backend.View) error{
		1: groupRows[uint8], 2: groupRows[uint16], 4: groupRows[uint32], 8: groupRows[uint64], 16: groupRows[[2]uint64],
	}[dst.Width](d, dst, src, keys)
}

func groupRows[T any](d *Device, dst, src, keys backend.View) (err error) {
	length, all := keys.Shape[1], elements[uint8](keys)
	c := newCountingSort(d, newKeyCode[uint8](d, dtype.Uint8), length)
	for at := 0; at < len(all) && err == nil; at += length {
		row, to, from := all[at:][:length], elements[T](dst)[at:], elements[T](src)[at:]
		if _, err := c.count(d, row); err != nil {
			return err
		}
		_, err = c.eachBlock(d, row, func(keys []uint8, first int, counters []uint32) {
			next := (*[256]uint32)(counters)
			for i, x := range from[first:][:len(keys)] {
				to[next[keys[i]]] = x
				next[keys[i]]++
			}
		})
	}
	return err
}

// sortValues moves no element: it writes each key as often as it was counted.
func (c *countingSort[K]) sortValues(d *Device, dst, row []K) error {
	lossy, err := c.count(d, row)
	if err != nil {
		return err
	}
	starts := c.next[:c.keys]
	err = d.spread(c.parts, func(_, part int) {
		first, end := len(row)*part/c.parts, len(row)*(part+1)/c.parts
		for key, start := range starts {
			stop := end
			if key+1 < len(starts) {
				stop = min(end, int(starts[key+1]))
			}
			if at := max(first, int(start)); at < stop {
				fill(dst[at:stop], c.code.element(K(key)))
			}
		}
	})
	if lossy && err == nil {
		c.code.restore(dst, row)
	}
	return err
}

func fill[K word](words []K, w K) {
	const byHand = 32
	for i := range min(len(words), byHand) {
		words[i] = w
	}
	for done := byHand; done < len(words); done *= 2 {
		copy(words[done:], words[:done])
	}
}
