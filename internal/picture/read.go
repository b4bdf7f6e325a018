// Package picture turns PNG files into arrays and back, sample for sample.
package picture

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"runtime/debug"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

const magic = "\x89PNG\r\n\x1a\n"

// HasMagic reports whether a file starts as a PNG does.
func HasMagic(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// header is the content of the IHDR chunk.
type header struct {
	Width, Height                                     uint32
	Depth, ColourType, Compression, Filter, Interlace uint8
}

// The colour types.
const (
	grey      = 0
	rgb       = 2
	palette   = 3
	greyAlpha = 4
	rgba      = 6
)

// Picture is a PNG file whose header has been read.
type Picture struct {
	DType    dtype.DType
	Shape    layout.Shape
	Animated bool

	file *io.SectionReader
	header
	keyed bool // it has a tRNS chunk
}

// Open reads all that comes before the pixels.
func Open(r io.ReaderAt, size int) (*Picture, error) {
	p := &Picture{file: io.NewSectionReader(r, 0, int64(size)), DType: dtype.Uint8}
	if _, err := png.DecodeConfig(p.reader()); err != nil {
		return nil, damaged(err)
	}
	if err := p.readChunks(); err != nil {
		return nil, damaged(err)
	}
	p.Shape = layout.Shape{int(p.Height), int(p.Width), 3}
	switch {
	case p.ColourType == grey:
		p.Shape = p.Shape[:2]
	case p.ColourType == greyAlpha || p.ColourType == rgba || p.ColourType == palette && p.keyed:
		p.Shape[2] = 4
	}
	if p.Depth == 16 {
		p.DType = dtype.Uint16
	}
	const maxRatio = 1032 // of deflate
	if float64(p.Width)*float64(p.Height)*float64(p.Depth)/8 > maxRatio*float64(size) {
		return nil, fmt.Errorf("truncated: %d bytes cannot hold %d by %d pixels", size, p.Width, p.Height)
	}
	return p, p.Shape.Check(p.DType.Size)
}

func (p *Picture) reader() *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(p.file, 0, p.file.Size()), int(min(p.file.Size(), 32*units.KiB)))
}

// readChunks notes what those before the first IDAT tell.
func (p *Picture) readChunks() error {
	r := p.reader()
	_, err := r.Discard(len(magic))
	for err == nil {
		var chunk struct {
			Size uint32
			Type [4]byte
		}
		err = binary.Read(r, binary.BigEndian, &chunk)
		switch string(chunk.Type[:]) {
		case "IDAT":
			return nil
		case "IHDR":
			if content, _ := r.Peek(binary.Size(p.header)); p.Width == 0 {
				_, err = binary.Decode(content, binary.BigEndian, &p.header)
			}
		case "tRNS":
			p.keyed = true
		case "acTL":
			p.Animated = true
		}
		if err == nil {
			_, err = r.Discard(int(chunk.Size) + 4) // with its checksum
		}
	}
	return err
}

func damaged(err error) error {
	var (
		bad         png.FormatError
		unsupported png.UnsupportedError
	)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("truncated: the picture ends early")
	case errors.As(err, &bad):
		return fmt.Errorf("the picture is damaged: %s", string(bad))
	case errors.As(err, &unsupported):
		return fmt.Errorf("the picture is not supported: %s", string(unsupported))
	}
	return err
}

// Memory returns what Decode takes beside the array.
func (p *Picture) Memory() int {
	perPixel := 4 * p.DType.Size
	if p.ColourType == palette || p.ColourType == grey && !p.keyed {
		perPixel = p.DType.Size
	}
	copies := 1 + int(p.Interlace) // each pass is an image of its own
	return (copies*int(p.Height)+2)*int(p.Width)*perPixel + 128*units.KiB
}

// Decode fills in the array's elements, in C order.
func (p *Picture) Decode(elements []byte) error {
	if p.Memory() > 8*units.MiB {
		defer debug.FreeOSMemory() // or the next picture would lie beside this one's garbage
	}
	decoded, err := png.Decode(p.reader())
	if err != nil {
		return damaged(err)
	}
	width := p.Shape[2:].Size() * p.DType.Size
	if decoded.Bounds().Dx() != p.Shape[1] || decoded.Bounds().Dy() != p.Shape[0] {
		return errors.New("changed while it was being read")
	}
	switch m := decoded.(type) {
	case *image.Paletted:
		paint(elements, width, m)
	case *image.Gray:
		takeLeading(elements, width, m.Pix)
	case *image.Gray16:
		takeLeading(elements, width, m.Pix)
	case *image.RGBA:
		takeLeading(elements, width, m.Pix)
	case *image.RGBA64:
		takeLeading(elements, width, m.Pix)
	case *image.NRGBA:
		takeLeading(elements, width, m.Pix)
	case *image.NRGBA64:
		takeLeading(elements, width, m.Pix)
	}
	if p.Depth == 16 {
		swapPairs(elements)
	}
	return nil
}

// takeLeading fills pixels of some width with the first bytes of as many that may be wider.
func takeLeading(to []byte, width int, from []byte) {
	if len(to) == len(from) {
		copy(to, from)
		return
	}
	stride := len(from) / (len(to) / width)
	for at := 0; at < len(to); at, from = at+width, from[stride:] {
		for i, b := range from[:width] {
			to[at+i] = b
		}
	}
}

func paint(to []byte, width int, m *image.Paletted) {
	var colours [256][4]byte
	for i, entry := range m.Palette {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		colours[i] = [4]byte{c.R, c.G, c.B, c.A}
	}
	for i, index := range m.Pix {
		copy(to[i*width:][:width], colours[index][:])
	}
}

func swapPairs(p []byte) {
	for i := 0; i+1 < len(p); i += 2 {
		p[i], p[i+1] = p[i+1], p[i]
	}
}
