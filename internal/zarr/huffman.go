package zarr

import (
	"encoding/binary"
	"math"

	"github.com/klauspost/compress/huff0"

	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// huffman codes blocks of bytes as zstd's literals. Package huff0 chooses and describes the code. Its own encoder counts
// every block and takes one byte at a time; this one keeps a code for as long as it suits, and takes two.
type huffman struct {
	scratch huff0.Scratch
	// description is the code as a block carries it, and waste is that on the block which it was made for.
	description []byte
	waste       float64
	// seen is 1 for each byte that a code has had, so that the next ones have it too.
	seen [256]uint32
	// singles has the word for each byte, and pairs that for two, of which the second is written first.
	singles [256]codeWord
	pairs   [1 << 16]codeWord
	coded   [zstdBlock*longestWord/8 + 512]byte
}

// codeWord has some bits above a byte, which holds their number.
type codeWord uint32

const (
	longestWord, lengthMask = 11, 63
	// noWord is set in the word of a byte that the code lacks.
	noWord = 1 << 7
	// A code is made anew for a block on which it wastes this much more.
	drift = 0.01
)

// reset forgets the code, so that a chunk's bytes do not depend on the chunks before it.
func (h *huffman) reset() { h.description, h.seen = h.description[:0], [256]uint32{} }

// encode returns a block's code and its four streams, which last until the next call, or nil if it has no code.
func (h *huffman) encode(block []byte) []byte {
	if len(h.description) > 0 && h.wasteOn(block) <= h.waste+drift {
		if coded := h.encodeStreams(block); coded != nil {
			return coded
		}
	}
	if !h.choose(block) {
		return nil
	}
	h.waste = h.wasteOn(block)
	return h.encodeStreams(block)
}

// wasteOn returns the share of the code's bits that an ideal one would save, on a sample of a block.
func (h *huffman) wasteOn(block []byte) float64 {
	const step = 31 // so that it meets every byte of an element
	var counts [256]int32
	for i := 0; i < len(block); i += step {
		counts[block[i]]++
	}
	total := float64(layout.CeilDiv(len(block), step))
	var actual, ideal float64
	for b, n := range &counts {
		if count := float64(n); n > 0 {
			actual += count * float64(max(h.singles[b]&lengthMask, 1))
			ideal += count * math.Log2(total/count)
		}
	}
	return 1 - ideal/actual
}

// choose makes the code for a block.
func (h *huffman) choose(block []byte) bool {
	var counts [256]uint32
	for b, count := range cpu.ByteCounts(block) {
		counts[b] = max(uint32(count), h.seen[b])
		h.seen[b] = min(counts[b], 1)
	}
	var lengths [256]uint8
	h.description = h.description[:0]
	if h.scratch.BuildCTable(&counts) != nil || !h.scratch.TableBits(&lengths) {
		return false
	}
	description, err := h.scratch.AppendTable(h.description)
	if err != nil {
		return false
	}
	h.description, h.singles = description, canonicalWords(&lengths)
	for second, early := range &h.singles {
		row := (*[256]codeWord)(h.pairs[second<<8:])
		for first, late := range &h.singles {
			bits := (late &^ 0xff) << (early & lengthMask)
			row[first] = (early + bits + late&lengthMask) | late&noWord
		}
	}
	return true
}

// canonicalWords numbers the words from the longest to the shortest, and those of one length by their bytes.
func canonicalWords(lengths *[256]uint8) (words [256]codeWord) {
	next := codeWord(0)
	for length := uint8(longestWord); length > 0; length-- {
		for b := range lengths {
			if lengths[b] == length {
				words[b] = next<<8 | codeWord(length)
				next++
			}
		}
		next /= 2
	}
	for b := range lengths {
		if lengths[b] == 0 {
			words[b] = noWord
		}
	}
	return words
}

// encodeStreams returns the description, the sizes of the first three streams, and the streams, or nil if the code lacks a byte.
func (h *huffman) encodeStreams(block []byte) []byte {
	sizes := copy(h.coded[:], h.description)
	end, quarter := sizes+6, layout.CeilDiv(len(block), 4)
	for i := range 4 {
		size, ok := h.encodeStream(h.coded[end:], block[i*quarter:min((i+1)*quarter, len(block))])
		if !ok {
			return nil
		}
		end += size
		if i < 3 {
			binary.LittleEndian.PutUint16(h.coded[sizes+2*i:], uint16(size))
		}
	}
	return h.coded[:end]
}

// encodeStream writes the words of some bytes from the last to the first, and then a bit that marks the end. It returns the size.
func (h *huffman) encodeStream(out, data []byte) (size int, ok bool) {
	var (
		waiting uint64 // the bits that are not written yet
		count   uint64
		all     codeWord
	)
	end := len(data)
	for ; end%4 != 0; end-- {
		w := h.singles[data[end-1]]
		waiting |= uint64(w>>8) << count
		count += uint64(w & lengthMask)
		all |= w
	}
	fours, pairs := expr.Elements[[2]uint16](data[:end]), &h.pairs
	for i := len(fours) - 1; ; i-- {
		binary.LittleEndian.PutUint64(out[size:size+8:size+8], waiting)
		size += int(count / 8)
		waiting >>= count & 56
		count &= 7
		if i < 0 {
			break
		}
		early, late := pairs[fours[i][1]], pairs[fours[i][0]]
		both := uint64(late>>8)<<(early&lengthMask) | uint64(early>>8)
		waiting |= both << count
		count += uint64((early + late) & lengthMask)
		all |= early | late
	}
	out[size] = byte(waiting | 1<<count)
	return size + 1, all&noWord == 0
}
