package cpu

import (
	"slices"
	"unsafe"
)

// countingSort sorts rows of elements of 1 or 2 bytes, with a counter for each key in each part of a row.
type countingSort[K word] struct {
	code  keyCode[K]
	keys  int
	parts int
	next  []uint32 // by part, and then by key: first how many there are, and then where the next one goes
}

// newCountingSort returns nil if rows of some length are too short to be worth the counters.
func newCountingSort[K word](d *Device, code keyCode[K], length int) *countingSort[K] {
	size := unsafe.Sizeof(K(0))
	keys := 1 << (8 * min(size, 2))
	if size > 2 || length < max(2*keys, 1<<11) {
		return nil
	}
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
