package zarr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"gpuarr/internal/chunk"
	"gpuarr/internal/units"
)

// Compression is how chunks are written. The zero value stands for zstd at level 1.
type Compression struct {
	name  string
	level int
}

// ParseCompression reads none, zstd or gzip, the last two with an optional :LEVEL.
func ParseCompression(text string) (Compression, error) {
	name, levelText, hasLevel := strings.Cut(strings.ToLower(text), ":")
	levels, known := map[string]struct{ least, usual, most int }{"none": {}, "zstd": {1, 1, 22}, "gzip": {0, 5, 9}}[name]
	if !known || name == "none" && hasLevel {
		return Compression{}, errors.New("it must be none, zstd[:LEVEL] or gzip[:LEVEL]")
	}
	if !hasLevel {
		return Compression{name, levels.usual}, nil
	}
	level, err := strconv.Atoi(levelText)
	if err != nil || level < levels.least || level > levels.most {
		return Compression{}, fmt.Errorf("the levels of %s are %d to %d", name, levels.least, levels.most)
	}
	return Compression{name, level}, nil
}

func (c Compression) String() string {
	if c.name == "" || c.name == "none" {
		return c.name
	}
	return fmt.Sprint(c.name, ":", c.level)
}

func (c Compression) orDefault() Compression { return cmp.Or(c, Compression{"zstd", 1}) }

// version2 returns the JSON for the compressor of an array.
func (c Compression) version2() any {
	if c.name == "none" {
		return nil
	}
	return object{"id": c.name, "level": c.level}
}

// version3 returns the codecs that make bytes of a chunk.
func (c Compression) version3() []extension {
	list := []extension{configured("bytes", object{"endian": "little"})}
	switch c.name {
	case "zstd":
		return append(list, configured(c.name, object{"level": c.level, "checksum": true}))
	case "gzip":
		return append(list, configured(c.name, object{"level": c.level}))
	}
	return list
}

// zstdWindow is how far back a match may lie, as in the reference library's fast levels.
const zstdWindow = 512 * units.KiB

// memory returns what it takes to encode a chunk of some size, beside the chunk itself.
func (c Compression) memory(size int) int {
	tables := 3 * units.MiB
	switch level := zstd.EncoderLevelFromZstd(c.level); {
	case c.name == "none":
		return 0
	case c.name == "zstd" && level == zstd.SpeedBestCompression:
		tables += 35 * units.MiB
	case c.name == "zstd" && level == zstd.SpeedBetterCompression:
		tables += 4 * units.MiB
	}
	return chunk.MaxEncoded(size) + tables
}

// compressors has a *sync.Pool for each Compression, as a new one costs more than a small chunk does.
var compressors sync.Map

// encode returns the encoding of a chunk, in room if it fits there.
func (c Compression) encode(room, data []byte) (_ []byte, err error) {
	if c.name == "none" {
		return data, nil
	}
	entry, _ := compressors.LoadOrStore(c, new(sync.Pool))
	pool := entry.(*sync.Pool)
	w := pool.Get()
	switch {
	case w != nil:
	case c.name == "gzip":
		w, err = gzip.NewWriterLevel(nil, c.level)
	default:
		w, err = newZstdWriter(c.level)
	}
	if err != nil {
		return nil, err
	}
	defer pool.Put(w)
	if w, ok := w.(*zstdWriter); ok {
		var frame []byte
		if c.level == 1 {
			frame = w.encodeNoise(room, data)
		}
		if frame == nil {
			frame = w.EncodeAll(data, room[:0])
		}
		return frame, nil
	}
	out, deflater := bytes.NewBuffer(room[:0]), w.(*gzip.Writer)
	deflater.Reset(out)
	_, err = deflater.Write(data)
	err = cmp.Or(err, deflater.Close())
	return out.Bytes(), err
}

func newZstdWriter(level int) (*zstdWriter, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)),
		zstd.WithWindowSize(zstdWindow), zstd.WithAllLitEntropyCompression(true))
	return &zstdWriter{Encoder: encoder}, err
}
