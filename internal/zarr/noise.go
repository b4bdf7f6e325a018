package zarr

import (
	"bytes"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"

	"gpuarr/internal/units"
)

// Measured data is mostly noise, in which the short matches that zstd finds save next to nothing and take most of
// its time. Such a chunk is written as a frame of literals alone: Huffman codes, which any reader of zstd decodes.

// zstdWriter is what one thread needs to write frames.
type zstdWriter struct {
	*zstd.Encoder
	huffman huffman
}

const (
	zstdBlock = 128 * units.KiB
	// A smaller chunk is not worth sampling.
	minSampled = 256 * units.KiB
	// Matches that save less than this share are not worth their time.
	leastGain = 0.05
)

// encodeNoise returns the frame of a chunk, or nil if matches may pay in it.
func (w *zstdWriter) encodeNoise(room, data []byte) []byte {
	if len(data) < minSampled {
		return nil
	}
	w.huffman.reset()
	samples, size := min(2+len(data)/(16*units.MiB), 4), min(len(data)/32, zstdBlock)
	leastRatio := 1.0
	for i := range samples {
		start := (2*i + 1) * len(data) / (2 * samples)
		sample := data[start:][:size]
		coded := float64(len(w.appendBlock(room[:0], sample, false)))
		// A sample is too short to show rows that repeat.
		repeats := bytes.Contains(data[max(start-zstdWindow, 0):start], sample[:24])
		if repeats || float64(len(w.EncodeAll(sample, room[:0]))) < (1-leastGain)*coded {
			return nil
		}
		leastRatio = min(leastRatio, coded/float64(size))
	}
	// The header promises an 8-byte size, a checksum, and a window of one block.
	frame := binary.LittleEndian.AppendUint64(append(room[:0], 0x28, 0xb5, 0x2f, 0xfd, 3<<6|1<<2, 7<<3), uint64(len(data)))
	hash := xxhash.New()
	for rest := data; len(rest) > 0; {
		block, before := rest[:min(len(rest), zstdBlock)], len(frame)
		rest = rest[len(block):]
		frame = w.appendBlock(frame, block, len(rest) == 0)
		if coded := float64(len(frame) - before); coded > 4 && coded < 0.75*leastRatio*float64(len(block)) {
			return nil // it is unlike the samples, as where a part of the chunk is blank
		}
		_, _ = hash.Write(block) // never fails
	}
	return binary.LittleEndian.AppendUint32(frame, uint32(hash.Sum64()))
}

// The types of block.
const (
	rawBlock = iota
	repeatedBlock
	codedBlock
)

func (w *zstdWriter) appendBlock(frame, block []byte, isLast bool) []byte {
	put := func(bits uint64, size int) { frame = binary.LittleEndian.AppendUint64(frame, bits)[:len(frame)+size] }
	header := func(kind, size int) {
		if isLast {
			put(uint64(size<<3|kind<<1|1), 3)
		} else {
			put(uint64(size<<3|kind<<1), 3)
		}
	}
	const literalsHeader, leastCoded = 5, 1024
	if bytes.Equal(block[1:], block[:len(block)-1]) {
		header(repeatedBlock, len(block))
		return append(frame, block[0])
	}
	var coded []byte
	if len(block) >= leastCoded {
		coded = w.huffman.encode(block)
	}
	if coded == nil || literalsHeader+len(coded)+1 >= len(block) {
		header(rawBlock, len(block))
		return append(frame, block...)
	}
	// The literals have their own table and four streams, and a count of no matches follows them.
	header(codedBlock, literalsHeader+len(coded)+1)
	put(uint64(len(coded))<<22|uint64(len(block))<<4|3<<2|2, literalsHeader)
	return append(append(frame, coded...), 0)
}
