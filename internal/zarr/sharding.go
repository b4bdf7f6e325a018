package zarr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"gpuarr/internal/chunk"
	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// MaxChunksInShard bounds a shard's index, which is held whole.
const MaxChunksInShard = 1 << 20

// absent stands in an index for the offset and the size of a chunk that is all the fill value.
const absent = math.MaxUint64

// sharding cuts a box, the shard, into chunks that are encoded one by one. An index says where each lies.
type sharding struct {
	inner *codecs
	grid  layout.Shape // how many chunks there are along the array's axes
	// The index is an array with those axes in the shard's order, and one more for the offset and the size.
	index      *codecs
	order      []int
	indexFirst bool
}

func parseSharding(e extension, outer *codecs, depth int) (s *sharding, err error) {
	var c struct {
		Shape       layout.Shape `json:"chunk_shape"`
		Codecs      []extension
		IndexCodecs []extension `json:"index_codecs"`
		Location    string      `json:"index_location"`
	}
	if err := unmarshal(e.Configuration, &c); err != nil {
		return nil, err
	}
	if err := checkChunks(c.Shape, len(outer.shape), outer.dtype); err != nil {
		return nil, err
	}
	s = &sharding{grid: make(layout.Shape, len(c.Shape)), order: outer.order, indexFirst: c.Location == "start"}
	shape := make(layout.Shape, len(c.Shape))
	for i, axis := range outer.order {
		shape[axis], s.grid[axis] = c.Shape[i], outer.shape[axis]/c.Shape[i]
		if outer.shape[axis]%c.Shape[i] != 0 {
			return nil, fmt.Errorf("shards of shape %v are no whole number of chunks of shape %v", outer.shape, c.Shape)
		}
	}
	switch {
	case s.grid.Size() > MaxChunksInShard:
		return nil, fmt.Errorf("a shard has more than the limit of %d chunks", MaxChunksInShard)
	case !s.indexFirst && c.Location != "end" && c.Location != "":
		return nil, fmt.Errorf("bad index_location %.20q", c.Location)
	}
	s.inner, err = parseCodecs(c.Codecs, codecs{dtype: outer.dtype, shape: shape, order: outer.order}, depth)
	if err != nil {
		return nil, err
	}
	index := codecs{dtype: dtype.Uint64, shape: append(permuted(s.grid, s.order), 2), order: naturalOrder(len(shape) + 1)}
	s.index, err = parseCodecs(c.IndexCodecs, index, maxDepth)
	if err == nil && slices.ContainsFunc(s.index.filters, func(f filter) bool { return !f.isChecksum }) {
		err = errors.New("the index of its shards is compressed, which the format forbids")
	}
	return s, err
}

// extent is a stretch of a file.
type extent struct{ start, size int }

// indexExtent returns where the index lies in a shard of some size.
func (s *sharding) indexExtent(shardSize int) (extent, error) {
	size := s.index.size() + checksumSize*len(s.index.filters)
	switch {
	case shardSize < size:
		return extent{}, fmt.Errorf("truncated: its index takes %d bytes, but there are %d", size, shardSize)
	case s.indexFirst:
		return extent{0, size}, nil
	}
	return extent{shardSize - size, size}, nil
}

// decodeIndex checks an index and returns its entries, which take the place of its encoding.
func (s *sharding) decodeIndex(encoded []byte) ([]byte, error) {
	entries := encoded[:s.index.size()]
	if err := s.index.decode(entries, encoded, nil); err != nil {
		return nil, fmt.Errorf("its index: %w", err)
	}
	return entries, nil
}

// entry returns the offsets in an index of a chunk's offset and of its size.
func (s *sharding) entry(position []int) (offset, size int) {
	strides := s.index.layout().Strides
	for i, axis := range s.order {
		offset += position[axis] * strides[i]
	}
	return offset, offset + strides[len(s.order)]
}

// find returns where a chunk lies in a shard of some size, if it is there.
func (s *sharding) find(entries []byte, position []int, shardSize int) (e extent, found bool, err error) {
	offsetAt, sizeAt := s.entry(position)
	start, size := binary.LittleEndian.Uint64(entries[offsetAt:]), binary.LittleEndian.Uint64(entries[sizeAt:])
	switch {
	case start == absent && size == absent:
		return e, false, nil
	case start > uint64(shardSize) || size > uint64(shardSize)-start:
		return e, false, fmt.Errorf("its index puts chunk %v past its end", layout.Shape(position))
	}
	return extent{int(start), int(size)}, true, nil
}

// decodeWhole fills a box, of some layout, with all the chunks of a shard.
func (s *sharding) decodeWhole(box []byte, to layout.Layout, shard, fill []byte) error {
	at, err := s.indexExtent(len(shard))
	if err != nil {
		return err
	}
	entries, err := s.decodeIndex(slices.Clone(shard[at.start:][:at.size]))
	if err != nil {
		return err
	}
	buffer, chunks := make([]byte, s.inner.size()), layout.Grid{Shape: to.Shape, Tile: s.inner.shape}
	for number := range chunks.Count() {
		view := chunks.At(number)
		position, _ := divide(view.Start, s.inner.shape)
		e, found, err := s.find(entries, position, len(shard))
		if found {
			err = s.inner.decode(buffer, shard[e.start:][:e.size], fill)
		} else {
			repeat(buffer, fill)
		}
		if err == nil {
			err = chunk.Move(box, to.View(view), buffer, s.inner.layout())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// divide does so axis by axis.
func divide(index, by []int) (quotient, remainder []int) {
	quotient, remainder = make([]int, len(index)), make([]int, len(index))
	for axis, i := range index {
		quotient[axis], remainder[axis] = i/by[axis], i%by[axis]
	}
	return quotient, remainder
}
