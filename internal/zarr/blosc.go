package zarr

import (
	"encoding/binary"
	"errors"
	"fmt"

	"gpuarr/internal/chunk"
	"gpuarr/internal/host"
	"gpuarr/internal/layout"
)

// A Blosc frame is a header, the offset of each block, and the blocks. A block is shuffled, and may then
// be split into as many streams as an element has bytes. Each stream is its size and its compressed bytes.
type bloscHeader struct {
	Version, CodecVersion, Flags, Width uint8
	Size, BlockSize, FrameSize          uint32
}

const bloscHeaderSize = 16

// The flags, whose top three bits name the compressor.
const (
	bloscShuffled    = 1 << 0
	bloscStored      = 1 << 1
	bloscBitShuffled = 1 << 2
	bloscUnsplit     = 1 << 4
)

var errBadFrame = errors.New("its frame is damaged")

func decodeBlosc(room, frame []byte) ([]byte, error) {
	var h bloscHeader
	if _, err := binary.Decode(frame, binary.LittleEndian, &h); err != nil || int(h.FrameSize) > len(frame) {
		return nil, errTruncated
	}
	size, blockSize := int(h.Size), int(h.BlockSize)
	switch {
	case h.Version != 2:
		return nil, fmt.Errorf("its frame has version %d, and only 2 is supported", h.Version)
	case size > len(room):
		return nil, errTooLong
	case h.Flags&bloscStored != 0 && len(frame) >= bloscHeaderSize+size:
		return frame[bloscHeaderSize:][:size], nil
	case h.Flags&bloscStored != 0 || h.Width == 0 || blockSize == 0 || bloscHeaderSize+4*layout.CeilDiv(size, blockSize) > len(frame):
		return nil, errBadFrame
	}
	shuffled, release, err := host.Borrow(min(blockSize, size))
	if err != nil {
		return nil, err
	}
	defer release()
	for i := 0; i*blockSize < size && err == nil; i++ {
		start := int(binary.LittleEndian.Uint32(frame[bloscHeaderSize+4*i:]))
		err = h.decodeBlock(room[i*blockSize:min((i+1)*blockSize, size)], shuffled, frame[min(start, len(frame)):])
	}
	return room[:size], err
}

func (h *bloscHeader) decodeBlock(block, shuffled, streams []byte) error {
	width := int(h.Width)
	count := len(block) / width
	byBytes := h.Flags&bloscShuffled != 0 && width > 1
	byBits := h.Flags&bloscBitShuffled != 0 && count%8 == 0
	if !byBytes && !byBits || count == 0 {
		return h.decodeStreams(block, streams)
	}
	if err := h.decodeStreams(shuffled[:len(block)], streams); err != nil {
		return err
	}
	copy(block[count*width:], shuffled[count*width:])
	if !byBytes {
		unshuffleBits(block, shuffled, count, width)
		return nil
	}
	shape := layout.Shape{count, width}
	return chunk.Move(block, layout.Dense(shape, 1), shuffled, layout.Layout{Shape: shape, Strides: []int{1, count}, Width: 1})
}

func (h *bloscHeader) decodeStreams(block, streams []byte) error {
	const maxStreams, minStream = 16, 128
	decode := [8]decoder{0: decodeBloscLZ, 1: decodeLZ4, 3: decodeZlib, 4: decodeZstd}[h.Flags>>5]
	if decode == nil {
		return fmt.Errorf("its compressor, number %d, is not supported", h.Flags>>5)
	}
	size, width := len(block), int(h.Width)
	if h.Flags&bloscUnsplit == 0 && size == int(h.BlockSize) && width <= maxStreams && size/width >= minStream {
		size /= width
	}
	for ; len(block) > 0; block = block[size:] {
		if len(block) < size || len(streams) < 4 || int(binary.LittleEndian.Uint32(streams)) > len(streams)-4 {
			return errBadFrame
		}
		stream := streams[4:][:binary.LittleEndian.Uint32(streams)]
		streams = streams[4+len(stream):]
		if len(stream) == size {
			copy(block, stream)
			continue
		}
		decoded, err := decode(block[:size:size], stream)
		if err != nil {
			return err
		} else if len(decoded) != size {
			return errBadFrame
		}
	}
	return nil
}

// unshuffleBits makes elements of rows that each hold one bit of all of them. Their count is a multiple of eight.
func unshuffleBits(elements, rows []byte, count, width int) {
	rowSize := count / 8
	for place := range width {
		planes := rows[place*count:][:count]
		for column := range rowSize {
			var square uint64
			for bit := range 8 {
				square |= uint64(planes[bit*rowSize+column]) << (8 * bit)
			}
			square = transposeBits(square)
			for i := range 8 {
				elements[(8*column+i)*width+place] = byte(square >> (8 * i))
			}
		}
	}
}

// transposeBits mirrors a square of 8 by 8 bits, by exchanging the corners of ever larger squares.
func transposeBits(x uint64) uint64 {
	exchange := func(x, mask uint64, distance int) uint64 {
		differ := (x ^ x>>distance) & mask
		return x ^ differ ^ differ<<distance
	}
	x = exchange(x, 0x00aa00aa00aa00aa, 7)
	x = exchange(x, 0x0000cccc0000cccc, 14)
	return exchange(x, 0x00000000f0f0f0f0, 28)
}

// decodeBloscLZ reads Blosc's own compression. Each item starts with a byte: below 32 it
// counts literal bytes, and otherwise it starts the length and the distance of a match.
func decodeBloscLZ(room, in []byte) ([]byte, error) {
	const longLength, farDistance = 7, 1<<13 - 1
	size, at := 0, 0
	next := func() int {
		at++
		if at > len(in) {
			return 0
		}
		return int(in[at-1])
	}
	for mask := 31; at < len(in); mask = 255 { // the first item is always literal
		control := next() & mask
		if control < 32 {
			n := control + 1
			if at+n > len(in) || size+n > len(room) {
				return nil, errBadFrame
			}
			size, at = size+copy(room[size:], in[at:at+n]), at+n
			continue
		}
		length := control>>5 + 2
		for more := 255; control>>5 == longLength && more == 255; length += more {
			more = next()
		}
		distance := control&31<<8 + next()
		if distance == farDistance {
			distance += next() << 8
			distance += next()
		}
		from, end := size-distance-1, size+length
		if at > len(in) || from < 0 || end > len(room) {
			return nil, errBadFrame
		}
		for size < end { // a match may run into itself
			size += copy(room[size:end], room[from:size])
		}
	}
	return room[:size], nil
}
