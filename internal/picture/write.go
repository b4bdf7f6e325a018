package picture

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// MaxWidth bounds a picture that is written, as a few of its rows are held.
const MaxWidth = 1_000_000

// Check returns an error unless a PNG can hold an array exactly.
func Check(t dtype.DType, shape layout.Shape) error {
	switch {
	case t != dtype.Uint8 && t != dtype.Uint16 && t != dtype.Bool:
		err := fmt.Errorf("a PNG holds uint8, uint16 or bool, and not %.60v", t)
		return errs.WithHint(err, "'gpuarr show IN --png FILE' draws any numbers; astype casts them")
	case len(shape) != 2 && (len(shape) != 3 || shape[2] != 3 && shape[2] != 4) || shape.Size() == 0:
		return fmt.Errorf("shape %v is not that of a picture: (H, W), (H, W, 3) or (H, W, 4)", shape)
	case shape[0] >= 1<<31 || shape[1] > MaxWidth:
		return fmt.Errorf("shape %v is over the limit of 2^31 - 1 rows of %d pixels", shape, MaxWidth)
	}
	return nil
}

// Writer encodes the elements of an array as they come, in C order. Unlike package png it
// holds no whole picture, keeps the alpha of an opaque one, and gives a mask one bit a pixel. It must be closed.
type Writer struct {
	header
	isMask  bool
	out     chunkWriter
	packed  *bufio.Writer
	deflate *zlib.Writer

	// row and above start with one pixel of zeros, which the filters take to lie left of the picture.
	row, above, filtered []byte
	pixel, filled        int
}

// deflaters are used again, as a new one costs more than a small picture does.
var deflaters = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

// NewWriter returns a writer for an array that has passed Check.
func NewWriter(out io.Writer, t dtype.DType, shape layout.Shape) *Writer {
	channels := shape[2:].Size()
	w := &Writer{isMask: t == dtype.Bool, out: chunkWriter{to: out}, pixel: channels * t.Size}
	w.header = header{Width: uint32(shape[1]), Height: uint32(shape[0]), Depth: uint8(8 * t.Size), ColourType: [...]uint8{1: grey, 3: rgb, 4: rgba}[channels]}
	if w.isMask && channels == 1 {
		w.Depth = 1
	}
	w.row, w.above, w.filled = make([]byte, (1+shape[1])*w.pixel), make([]byte, (1+shape[1])*w.pixel), w.pixel
	_, w.out.err = io.WriteString(out, magic)
	content, _ := binary.Append(nil, binary.BigEndian, w.header) // it has a fixed size
	w.out.chunk("IHDR", content)
	w.packed = bufio.NewWriterSize(&w.out, 64*units.KiB)
	w.deflate = deflaters.Get().(*zlib.Writer)
	w.deflate.Reset(w.packed)
	return w
}

// Write takes the next bytes of the elements.
func (w *Writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := copy(w.row[w.filled:], rest)
		w.filled, rest = w.filled+n, rest[n:]
		if w.filled < len(w.row) {
			break
		}
		if _, err := w.deflate.Write(w.encodeRow()); err != nil {
			return 0, err
		}
		w.row, w.above, w.filled = w.above, w.row, w.pixel
	}
	return len(p), nil
}

// Close ends the file.
func (w *Writer) Close() error {
	err := cmp.Or(w.deflate.Close(), w.packed.Flush())
	deflaters.Put(w.deflate)
	w.out.chunk("IEND", nil)
	return cmp.Or(err, w.out.err)
}

// The filters that are used.
const (
	unfiltered = 0
	paeth      = 4
)

// encodeRow returns the number of a filter, and the row after it.
func (w *Writer) encodeRow() []byte {
	samples := w.row[w.pixel:]
	w.filtered = append(w.filtered[:0], unfiltered)
	out := w.filtered
	switch {
	case w.Depth == 1:
		for eight := range slices.Chunk(samples, 8) {
			var bits byte
			for i, v := range eight {
				bits |= min(v, 1) << (7 - i)
			}
			out = append(out, bits)
		}
	case w.isMask:
		for _, v := range samples {
			out = append(out, 0xff*min(v, 1))
		}
	default:
		if w.Depth == 16 {
			swapPairs(samples)
		}
		out[0] = paeth
		for i, v := range samples {
			out = append(out, v-predict(w.row[i], w.above[i+w.pixel], w.above[i]))
		}
	}
	w.filtered = out
	return out
}

// predict returns whichever neighbour is nearest to left + above - corner.
func predict(left, above, corner byte) byte {
	down, across := int(left)-int(corner), int(above)-int(corner)
	best, distance := left, layout.Abs(across)
	if layout.Abs(down) < distance {
		best, distance = above, layout.Abs(down)
	}
	if layout.Abs(down+across) < distance {
		best = corner
	}
	return best
}

// chunkWriter writes the chunks of a file, and keeps its first error.
type chunkWriter struct {
	to  io.Writer
	err error
}

func (c *chunkWriter) chunk(kind string, content []byte) {
	framed := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(content))), []byte(kind), content)
	if c.err == nil {
		_, c.err = c.to.Write(binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(framed[4:])))
	}
}

// Write adds a chunk of compressed pixels.
func (c *chunkWriter) Write(p []byte) (int, error) {
	c.chunk("IDAT", p)
	return len(p), c.err
}
