package zarr

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// filter is a codec from bytes to bytes.
type filter struct {
	name       string
	isChecksum bool
	decode     decoder
}

// decoder returns what some bytes stand for: the start of room, which it must not outgrow, or a part of those bytes.
type decoder func(room, encoded []byte) ([]byte, error)

var (
	errTooLong   = errors.New("it inflates past its size")
	errTruncated = errors.New("it is truncated")
)

// decompressor returns that of a name, or nil.
func decompressor(name string) decoder {
	return map[string]decoder{"zstd": decodeZstd, "gzip": decodeGzip, "zlib": decodeZlib, "lz4": decodeSizedLZ4, "blosc": decodeBlosc}[name]
}

const checksumSize = 4

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

func checksumVerifier(atStart bool) decoder {
	return func(_, encoded []byte) ([]byte, error) {
		if len(encoded) < checksumSize {
			return nil, errTruncated
		}
		data, stored := encoded[:len(encoded)-checksumSize], encoded[len(encoded)-checksumSize:]
		if atStart {
			stored, data = encoded[:checksumSize], encoded[checksumSize:]
		}
		if checksum(data) != binary.LittleEndian.Uint32(stored) {
			return nil, errors.New("its checksum is wrong, so it is damaged")
		}
		return data, nil
	}
}

// Decompressors are used again, as a new one costs more than a small chunk does.
var zstdReaders, gzipReaders, zlibReaders sync.Pool

func decodeZstd(room, encoded []byte) (decoded []byte, err error) {
	r, _ := zstdReaders.Get().(*zstd.Decoder)
	if r == nil {
		r, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
	}
	defer zstdReaders.Put(r)
	decoded, err = r.DecodeAll(encoded, room[:0:len(room)])
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(decoded) > len(room):
		return nil, errTooLong
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errTruncated
	case err != nil:
		return nil, err
	case len(decoded) > 0 && &decoded[0] != &room[0]:
		copy(room, decoded)
	}
	return room[:len(decoded)], nil
}

func decodeGzip(room, encoded []byte) ([]byte, error) {
	r, _ := gzipReaders.Get().(*gzip.Reader)
	if r == nil {
		r = new(gzip.Reader)
	}
	defer gzipReaders.Put(r)
	return inflate(room, r, r.Reset(bytes.NewReader(encoded)))
}

func decodeZlib(room, encoded []byte) (_ []byte, err error) {
	r, _ := zlibReaders.Get().(io.ReadCloser)
	if r == nil {
		r, err = zlib.NewReader(bytes.NewReader(encoded))
	} else {
		err = r.(zlib.Resetter).Reset(bytes.NewReader(encoded), nil)
	}
	if err == nil {
		defer zlibReaders.Put(r)
	}
	return inflate(room, r, err)
}

// inflate reads a stream to its end, which checks it, unless opening it has failed.
func inflate(room []byte, r io.Reader, err error) ([]byte, error) {
	size := 0
	if errors.Is(err, io.EOF) {
		return nil, errTruncated
	}
	for err == nil && size <= len(room) {
		to := room[size:]
		if len(to) == 0 {
			to = make([]byte, 1)
		}
		var n int
		n, err = r.Read(to)
		size += n
	}
	switch {
	case size > len(room):
		return nil, errTooLong
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errTruncated
	case errors.Is(err, io.EOF):
		return room[:size], nil
	}
	return nil, err
}

// decodeSizedLZ4 reads what numcodecs writes: the decoded size, and one block.
func decodeSizedLZ4(room, encoded []byte) ([]byte, error) {
	if len(encoded) < 4 {
		return nil, errTruncated
	}
	size := int(binary.LittleEndian.Uint32(encoded))
	if size > len(room) {
		return nil, errTooLong
	}
	decoded, err := decodeLZ4(room[:size], encoded[4:])
	if err == nil && len(decoded) != size {
		err = wrongSize(len(decoded), size)
	}
	return decoded, err
}

func decodeLZ4(room, encoded []byte) ([]byte, error) {
	n, err := lz4.UncompressBlock(encoded, room)
	if err != nil {
		return nil, fmt.Errorf("it is damaged, or %w", errTooLong)
	}
	return room[:n], nil
}
