package zarr

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"gpuarr/internal/chunk"
	"gpuarr/internal/errs"
	"gpuarr/internal/units"
)

// Array is one that is being read.
type Array struct {
	Description
	dir string
}

// Array describes a node that is no group. After an error it still returns what it has learnt.
func (n *Node) Array() (*Array, error) {
	d, err := describe(n.Version, n.document)
	d.Attributes, n.document = n.Attributes, nil
	if err != nil && !errors.As(err, new(*UnsupportedError)) {
		err = errs.File(n.file, err)
	}
	return &Array{Description: d, dir: n.Dir}, err
}

// Grid returns how the array is cut into what Decode gives.
func (a *Array) Grid() chunk.Grid {
	inner := a.codecs.innermost()
	return chunk.Grid{Shape: a.Shape, Chunk: inner.layout(), CodecMemory: inner.memory()}
}

// Decode implements chunk.Decode.
func (a *Array) Decode(index []int, box, packed []byte) error {
	origin := make([]int, len(index))
	for axis, n := range a.codecs.innermost().shape {
		origin[axis] = index[axis] * n
	}
	fileIndex, within := divide(origin, a.codecs.shape)
	key := a.keys.key(fileIndex)
	f, info, err := openRegular(filepath.Join(a.dir, key))
	if errors.Is(err, fs.ErrNotExist) {
		repeat(box, a.fill)
		return nil
	}
	if err == nil {
		defer f.Close()
		err = a.decodeFrom(chunkFile{f, info}, within, box, packed)
	}
	return errs.File("chunk "+key, err)
}

// decodeFrom goes through any shards to the chunk that starts at some place within a file's box.
func (a *Array) decodeFrom(f chunkFile, within []int, box, packed []byte) error {
	c, at := a.codecs, extent{0, int(f.info.Size())}
	for ; c != c.innermost(); c = c.shard.inner {
		entries, err := indexes.get(f, c.shard, at)
		if err != nil {
			return err
		}
		var position []int
		position, within = divide(within, c.shard.inner.shape)
		inner, found, err := c.shard.find(entries, position, at.size)
		if !found {
			repeat(box, a.fill)
			return err
		}
		at = extent{at.start + inner.start, inner.size}
	}
	switch {
	case len(c.filters) == 0 && at.size != len(box):
		return wrongSize(at.size, len(box))
	case len(c.filters) == 0:
		packed = box
	case at.size > c.maxEncoded():
		return fmt.Errorf("its %d bytes are too many for the encoding of %d", at.size, len(box))
	case at.size > len(packed):
		packed = make([]byte, at.size)
	}
	if err := f.read(packed[:at.size], at.start); err != nil {
		return err
	}
	return c.decode(box, packed[:at.size], a.fill)
}

// chunkFile is the open file of a chunk or a shard.
type chunkFile struct {
	*os.File
	info os.FileInfo
}

func (f chunkFile) read(p []byte, offset int) error {
	_, err := f.ReadAt(p, int64(offset))
	if errors.Is(err, io.EOF) {
		return errors.New("truncated while it was being read")
	}
	return err
}

// indexCache keeps the indexes of the latest shards, so that each is not read and checked again for every chunk.
type indexCache struct {
	mutex sync.Mutex
	known map[indexKey]cachedIndex
	bytes int
}

type indexKey struct {
	codec *sharding
	file  string
	shard extent
}

type cachedIndex struct {
	entries []byte
	info    os.FileInfo
}

// All arrays share one cache of this size, or of one index if that is larger.
const indexCacheSize = 4 * units.MiB

var indexes indexCache

// get returns the entries of the index of the shard that lies in some stretch of a file.
func (c *indexCache) get(f chunkFile, s *sharding, shard extent) ([]byte, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	key := indexKey{s, f.Name(), shard}
	if known, ok := c.known[key]; ok && os.SameFile(known.info, f.info) && known.info.ModTime().Equal(f.info.ModTime()) {
		return known.entries, nil
	}
	at, err := s.indexExtent(shard.size)
	if err != nil {
		return nil, err
	}
	encoded := make([]byte, at.size)
	if err := f.read(encoded, shard.start+at.start); err != nil {
		return nil, err
	}
	entries, err := s.decodeIndex(encoded)
	if err != nil {
		return nil, err
	}
	const overhead = 512
	if c.known == nil || c.bytes+at.size > indexCacheSize {
		c.known, c.bytes = map[indexKey]cachedIndex{}, 0
	}
	c.known[key], c.bytes = cachedIndex{entries, f.info}, c.bytes+at.size+overhead
	return entries, nil
}
