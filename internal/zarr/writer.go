package zarr

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"gpuarr/internal/chunk"
	"gpuarr/internal/layout"
)

// Writer writes the chunks of a box of an array, which is a whole number of its files.
// A chunk that is all the fill value is left out.
type Writer struct {
	// Dir is the array's folder, and must be set before the first chunk comes. With Sync each file is flushed to disk.
	Dir  string
	Sync bool

	draft *Draft
	box   layout.View

	mutex  sync.Mutex
	shards map[string]*openShard
}

// openShard is a shard whose chunks go into its file in the order that they come. The index follows the last.
type openShard struct {
	mutex sync.Mutex
	index []byte
	size  int // so far
	left  int // chunks
}

// NewWriter returns a writer for a box.
func (d *Draft) NewWriter(box layout.View) *Writer {
	return &Writer{draft: d, box: box, shards: map[string]*openShard{}}
}

// Grid returns how the box is cut into what Encode takes.
func (w *Writer) Grid() chunk.Grid {
	inner := w.draft.codecs.innermost()
	return chunk.Grid{Shape: w.box.Shape(), Chunk: inner.layout(), CodecMemory: w.draft.compression.memory(inner.size())}
}

// Encode implements chunk.Encode.
func (w *Writer) Encode(index []int, data, packed []byte) (err error) {
	d := w.draft
	origin := make([]int, len(index))
	for axis, n := range d.codecs.innermost().shape {
		origin[axis] = w.box.Start[axis] + index[axis]*n
	}
	var encoded []byte
	if !isRepeated(data, d.fill) {
		encoded, err = d.compression.encode(packed, data)
	}
	fileIndex, within := divide(origin, d.codecs.shape)
	switch {
	case err != nil:
		return err
	case d.codecs.shard != nil:
		return w.addToShard(fileIndex, within, encoded)
	case encoded == nil:
		return nil
	}
	return w.write(d.keys.key(fileIndex), encoded, 0, true)
}

// addToShard takes the encoding of the chunk at some place within a shard, or nil if it is left out.
func (w *Writer) addToShard(fileIndex, within []int, encoded []byte) error {
	codec, key := w.draft.codecs.shard, w.draft.keys.key(fileIndex)
	s := w.shard(key, fileIndex)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if encoded != nil {
		if err := w.write(key, encoded, s.size, false); err != nil {
			return err
		}
		position, _ := divide(within, codec.inner.shape)
		offsetAt, sizeAt := codec.entry(position)
		binary.LittleEndian.PutUint64(s.index[offsetAt:], uint64(s.size))
		binary.LittleEndian.PutUint64(s.index[sizeAt:], uint64(len(encoded)))
		s.size += len(encoded)
	}
	s.left--
	if s.left > 0 {
		return nil
	}
	w.mutex.Lock()
	delete(w.shards, key)
	w.mutex.Unlock()
	if s.size == 0 {
		return nil
	}
	return w.write(key, binary.LittleEndian.AppendUint32(s.index, checksum(s.index)), s.size, true)
}

func (w *Writer) shard(key string, fileIndex []int) *openShard {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.shards[key] == nil {
		c := w.draft.codecs
		s := &openShard{index: bytes.Repeat([]byte{0xff}, c.shard.index.size()), left: 1}
		for axis, n := range c.shape {
			s.left *= layout.CeilDiv(min(n, w.draft.Shape[axis]-fileIndex[axis]*n), c.shard.inner.shape[axis])
		}
		w.shards[key] = s
	}
	return w.shards[key]
}

// write puts some bytes at an offset in a file. At offset zero it starts the file anew.
func (w *Writer) write(key string, data []byte, offset int, isLast bool) error {
	path, flags := filepath.Join(w.Dir, key), os.O_WRONLY
	if offset == 0 {
		flags |= os.O_CREATE | os.O_TRUNC
	}
	f, err := os.OpenFile(path, flags, 0o666)
	if errors.Is(err, fs.ErrNotExist) && makeFolders(w.Dir, filepath.Dir(key)) == nil {
		f, err = os.OpenFile(path, flags, 0o666)
	}
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, int64(offset))
	if err == nil && isLast && w.Sync {
		err = f.Sync()
	}
	return cmp.Or(err, f.Close())
}

// makeFolders makes those of a relative path. It never makes the root, which is gone if the output has been abandoned.
func makeFolders(root, path string) error {
	if path == "." {
		return nil
	}
	err := makeFolders(root, filepath.Dir(path))
	if err == nil {
		err = os.Mkdir(filepath.Join(root, path), 0o777)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Write puts the files in a folder within root, and makes that folder if need be.
func (files Files) Write(root, folder string, sync bool) error {
	w := Writer{Dir: root, Sync: sync}
	for name, text := range files {
		if err := w.write(filepath.Join(folder, name), text, 0, true); err != nil {
			return err
		}
	}
	return nil
}
