package eager

import (
	"slices"

	"gpuarr/internal/layout"
)

// Each element of a column takes a cache line and a page of its own, and a loop such as "q[:, j] -= (q[:, k] @ q[:, j]) * q[:, k]"
// goes down the same ones again and again. So a Buffer that is used that way gets a write-back cache, in which each column is dense.
// While a column is dirty the Buffer has no Data, so that a reader which has not called Sync fails instead of seeing old elements.

// columnCache sees a Buffer as a matrix whose rows are pitch bytes apart.
type columnCache struct {
	engine             *Engine
	element            *Type
	pitch, width, rows int
	data               []byte // the Buffer's, while it has none
	// writes is the Buffer's count, as far as the cache has seen them. Any other write starts a new era.
	writes uint32
	era    int
	// used is the bytes of the columns that this era has used. The rest is made only once those are many.
	used       int
	transposed *Buffer
	states     []columnState
	dirty      []int
}

type columnState struct {
	era   int // in which it was loaded
	dirty bool
}

const (
	// A column has at least minRows elements, and a matrix at least minColumns of them, which are also loaded together.
	minRows, minColumns = 64, 16
	stateBytes          = 24 // for each column
)

// isColumn reports whether a view is long and thin enough to be cached.
func isColumn(a *Array) bool {
	return a.Size >= minRows && len(a.Shape) == 1 && a.Type.Code != 0 && layout.Abs(a.Strides[0]) >= minColumns*a.Type.Size
}

// Size returns the bytes that a buffer takes, with its cache.
func (b *Buffer) Size() int {
	c := b.columns
	if c == nil || c.transposed == nil {
		return len(b.Data)
	}
	return 2*len(c.transposed.Data) + stateBytes*len(c.states)
}

// Sync brings Data up to date.
func (b *Buffer) Sync() {
	if b.columns != nil && b.Data == nil {
		b.writeBack()
	}
}

func (b *Buffer) writeBack() {
	c := b.columns
	b.Data, c.data = c.data, nil
	slices.Sort(c.dirty)
	first := 0
	for i, column := range c.dirty {
		c.states[column].dirty = false
		if i+1 == len(c.dirty) || c.dirty[i+1] != column+1 {
			own, cached := b.band(c.dirty[first], column+1)
			c.engine.Fill(&own, &cached)
			first = i + 1
		}
	}
	c.dirty = c.dirty[:0]
}

// DropCache frees a buffer's cache. It is slow to get another.
func (b *Buffer) DropCache() {
	if c := b.columns; c != nil {
		b.Sync()
		c.transposed, c.states, c.dirty, c.used = nil, nil, nil, -8*len(b.Data)
	}
}

// band returns a range of columns as they lie in the buffer, and in its cache.
func (b *Buffer) band(first, end int) (own, cached Array) {
	c := b.columns
	if b.Data == nil {
		b = &Buffer{Data: c.data}
	}
	t, shape := c.element, layout.Shape{c.rows, end - first}
	own = Array{Form: new(MakeForm(t, shape, []int{c.pitch, c.width})), Buffer: b, Offset: first * c.width}
	cached = Array{Form: new(MakeForm(t, shape, []int{c.width, c.rows * c.width})), Buffer: c.transposed, Offset: first * c.rows * c.width}
	return own, cached
}

func transposed(a Array) *Array {
	a.Form = new(MakeForm(a.Type, a.Shape.Reversed(), []int{a.Strides[1], a.Strides[0]}))
	return &a
}

// cacheFor counts a use of a column, and returns the buffer's cache if it has one that suits, or now gets one.
func (e *Engine) cacheFor(a *Array) *columnCache {
	b, pitch, width := a.Buffer, layout.Abs(a.Strides[0]), a.Type.Size
	c := b.columns
	if c == nil || c.transposed == nil && (c.pitch != pitch || c.width != width) {
		if len(b.Data)%pitch != 0 || pitch%width != 0 {
			return nil
		}
		c = &columnCache{engine: e, element: a.Type, pitch: pitch, width: width, rows: len(b.Data) / pitch, era: 1}
		b.columns = c
	}
	if c.writes != b.Writes {
		c.writes, c.era, c.used = b.Writes, c.era+1, min(c.used, 0)
	}
	if c.transposed != nil && c.transposed.Loan != nil {
		b.DropCache()
	}
	if c.pitch != pitch || c.width != width || a.Offset%width != 0 {
		return nil
	}
	if c.transposed != nil {
		return c
	}
	c.used += a.Bytes()
	if c.used < max(len(b.Data)/16, 8*c.rows*width) {
		return nil
	}
	if !e.Reserve(len(b.Data) + stateBytes*pitch/width) {
		b.DropCache()
		return nil
	}
	c.transposed, c.states = e.NewBuffer(len(b.Data)), make([]columnState, pitch/width)
	return c
}

// locate returns the column of an element, and its offset in the cache.
func (c *columnCache) locate(offset int) (column, cached int) {
	column = offset % c.pitch / c.width
	return column, (column*c.rows + offset/c.pitch) * c.width
}

func (c *columnCache) holds(column int) bool {
	return uint(column) < uint(len(c.states)) && c.states[column].era == c.era
}

// load copies a column into the cache. A loop that has used its neighbour is likely to go on, so the next few come too.
func (b *Buffer) load(column int) {
	c := b.columns
	first, end := column, column+1
	for c.holds(column-1) && end < min(column+minColumns, len(c.states)) && !c.holds(end) {
		end++
	}
	for c.holds(column+1) && first > max(column+1-minColumns, 0) && !c.holds(first-1) {
		first--
	}
	own, cached := b.band(first, end)
	c.engine.Fill(transposed(cached), transposed(own)) // a copy follows the last axis of its target
	for i := first; i < end; i++ {
		c.states[i].era = c.era
	}
}

// cached returns the offset in the cache of a view that is a column. If it is not to be had there, the buffer's Data is brought up to date.
// A whole column is not loaded if the view is about to be replaced.
func (e *Engine) cached(a *Array, replaced bool) (offset int, ok bool) {
	var c *columnCache
	if isColumn(a) {
		c = e.cacheFor(a)
	}
	if c != nil {
		column, offset := c.locate(a.Offset)
		switch {
		case c.holds(column), replaced && a.Size == c.rows:
			return offset, true
		case a.Size >= c.rows/4:
			a.Buffer.load(column)
			return offset, true
		}
	}
	a.Buffer.Sync()
	return 0, false
}

// inCache returns a column as it lies at an offset in its buffer's cache.
func (a *Array) inCache(offset int) Array {
	stride := a.Type.Size * a.Strides[0] / layout.Abs(a.Strides[0])
	return Array{Form: new(MakeForm(a.Type, a.Shape, []int{stride})), Buffer: a.Buffer.columns.transposed, Offset: offset}
}

// Readable returns a view of a Buffer as it is best read until the next write: where it is, or in the cache.
func (e *Engine) Readable(a Array) Array {
	if offset, ok := e.cached(&a, false); ok {
		return a.inCache(offset)
	}
	return a
}

// wrote counts a write to a view, which was made in the cache or else where the view is.
func (a *Array) wrote(inCache bool) {
	b, c := a.Buffer, a.Buffer.columns
	if c != nil && c.writes == b.Writes && (inCache || c.transposed == nil && isColumn(a)) {
		c.writes++
	}
	b.Writes++
	if !inCache {
		return
	}
	c.transposed.Writes++
	column, _ := c.locate(a.Offset)
	if !c.states[column].dirty {
		c.dirty = append(c.dirty, column)
	}
	c.states[column] = columnState{c.era, true}
	if b.Data != nil {
		b.Data, c.data = nil, b.Data
	}
}

// Element returns some memory that has the latest value of the element at an offset, and the offset in that.
func (b *Buffer) Element(offset, width int) ([]byte, int) {
	if b.Data != nil {
		return b.Data, offset
	}
	return b.dirtyElement(offset, width)
}

func (b *Buffer) dirtyElement(offset, width int) ([]byte, int) {
	c := b.columns
	if width != c.width || offset%width != 0 {
		b.Sync()
		return b.Data, offset
	}
	if column, cached := c.locate(offset); c.states[column].dirty {
		return c.transposed.Data, cached
	}
	return c.data, offset
}

// Store sets an element of 1, 2, 4 or 8 bytes, in the cache as well.
func (b *Buffer) Store(offset, width int, bits uint64) {
	data, c := b.Data, b.columns
	if c != nil && c.writes == b.Writes && width == c.width && offset%width == 0 && (c.transposed == nil || c.transposed.Loan == nil) {
		c.writes++
		if column, cached := c.locate(offset); c.holds(column) {
			Store(c.transposed.Data, cached, width, bits)
		}
		if data == nil {
			data = c.data
		}
	} else if data == nil {
		b.Sync()
		data = b.Data
	}
	Store(data, offset, width, bits)
	b.Writes++
}
