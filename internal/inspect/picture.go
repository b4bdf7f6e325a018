package inspect

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Picture is an array as an image. It implements image.Image.
type Picture struct {
	// Low and High are the values at the ends of the colour map, or of each colour's range.
	Low, High float64
	// Channels is 1 for a colour map, 3 for RGB and 4 for RGBA.
	Channels int
	// HasNaN and HasInf say which marks are in use.
	HasNaN, HasInf bool
	// Grey takes the place of the colour map.
	Grey bool

	width, height int
	transposed    bool      // means and marks run down the columns
	means         []float64 // of the finite values under each channel of each pixel; NaN if there are none
	marks         []mark
	opaque        float64 // the value of full alpha
}

// Scale says how values become colours. The zero value gives the colour map, over the range that the pixels have.
type Scale struct {
	Grey  bool
	Range []float64 // the values at its two ends, or nil
}

// mark tells of the values under a pixel that are not finite.
type mark struct {
	kind  uint8 // an index of markColours; the highest that occurs
	share uint8 // of all the values, out of 255
}

const (
	markBelow = 1 + iota
	markAbove
	markNaN
)

// The colour map has nothing like any of these.
var markColours = [...]color.NRGBA{markBelow: {0, 0, 0, 0xff}, markAbove: {0xff, 0xff, 0xff, 0xff}, markNaN: {0xff, 0, 0xff, 0xff}}

// Draw makes a picture of a matrix, or of height x width x 3 or 4 colours. Other axes of length 1 are
// ignored. One that is larger than some bounds, or than would fit some bytes of memory, is averaged down.
func (compute Compute) Draw(a graph.Array, bounds image.Point, scale Scale, memory int) (*Picture, error) {
	a = ops.Native(a)
	decode := newDecoder(a.DType())
	if decode == nil {
		return nil, notNumeric(a.DType())
	}
	a, err := asPlane(a)
	if err != nil {
		return nil, err
	}
	shape := a.Shape()
	p := &Picture{Channels: shape.Size() / shape[0] / shape[1], Grey: scale.Grey}
	if p.Grey && p.Channels > 1 {
		return nil, fmt.Errorf("--grey is for a matrix, and shape %v has colours", shape)
	}
	side := int(math.Sqrt(float64(memory / (8*p.Channels + 2))))
	p.width, p.height = fit(shape[1], shape[0], min(bounds.X, side), min(bounds.Y, side))
	p.means, p.marks = make([]float64, 0, p.width*p.height*p.Channels), make([]mark, 0, p.width*p.height)
	down, across := p.height, p.width
	p.transposed = p.Channels == 1 && isColumnMajor(a)
	if p.transposed {
		a, down, across = ops.T(a), across, down
	}
	r := newReducer(p, a.Shape(), down, across)
	err = compute.runs(a, true, func(block []byte, _ int) error {
		decode.values(block, a.DType().Size, func(values []float64, _ int) { r.take(values) })
		return nil
	})
	p.chooseRange(a.DType())
	if scale.Range != nil {
		p.Low, p.High = scale.Range[0], scale.Range[1]
	}
	return p, err
}

// asPlane drops axes of length 1 until the array has the shape of an image.
func asPlane(a graph.Array) (graph.Array, error) {
	whole := a.Shape()
	for whole.Size() > 0 {
		shape := a.Shape()
		key := []ops.Selector{ops.At(0)}
		switch last := len(shape) - 1; {
		case len(shape) == 2 || len(shape) == 3 && (shape[2] == 3 || shape[2] == 4):
			return a, nil
		case len(shape) < 2:
			return nil, errs.WithHint(notPlane(whole), "the KEY None makes it one row")
		case shape[0] == 1:
		case shape[last] == 1:
			key = []ops.Selector{ops.Ellipsis{}, ops.At(0)}
		case len(shape) == 3 && (shape[0] == 3 || shape[0] == 4):
			return nil, errs.WithHint(notPlane(whole), "if its channels come first: gpuarr transpose IN 1,2,0 | gpuarr show - --image")
		default:
			return nil, errs.WithHint(notPlane(whole), "a KEY such as 0 selects one")
		}
		a, _ = ops.Index(a, key) // the axis is there
	}
	return nil, fmt.Errorf("shape %v has nothing to draw", whole)
}

func notPlane(shape layout.Shape) error {
	return fmt.Errorf("shape %v is not that of a picture: (H, W), (H, W, 3) or (H, W, 4)", shape)
}

// fit shrinks a size to some bounds. It keeps the proportions, except that a thin strip keeps some thickness.
func fit(width, height, maxWidth, maxHeight int) (int, int) {
	factor := min(float64(maxWidth)/float64(width), float64(maxHeight)/float64(height), 1)
	shrink := func(n, most int) int { return min(max(int(float64(n)*factor+0.5), most/8, 1), n, most) }
	return shrink(width, maxWidth), shrink(height, maxHeight)
}

// chooseRange spans the colour map from the least pixel to the greatest. Colours keep their usual range if they fit it.
func (p *Picture) chooseRange(t dtype.DType) {
	p.Low, p.High, p.opaque = math.Inf(1), math.Inf(-1), 1
	for i, v := range p.means {
		switch {
		case math.IsNaN(v):
		case i%p.Channels == 3:
			p.opaque = max(p.opaque, v)
		default:
			p.Low, p.High = min(p.Low, v), max(p.High, v)
		}
	}
	if p.Low > p.High {
		p.Low, p.High = 0, 0
	}
	full := 1.0
	switch {
	case t == dtype.Uint16 && p.High > math.MaxUint8:
		full = math.MaxUint16
	case isInteger(t) || max(p.High, p.opaque) > 16:
		full = math.MaxUint8
	}
	p.opaque = max(p.opaque, full)
	if p.Channels > 1 && p.Low >= 0 && p.High <= full {
		p.Low, p.High = 0, full
	}
}

// ColorModel implements image.Image.
// A grey picture needs colours only to mark NaN.
func (p *Picture) ColorModel() color.Model {
	if p.Grey && !p.HasNaN {
		return color.GrayModel
	}
	return color.NRGBAModel
}

// Bounds implements image.Image.
func (p *Picture) Bounds() image.Rectangle { return image.Rect(0, 0, p.width, p.height) }

// Opaque spares an encoder a look at every pixel.
func (p *Picture) Opaque() bool { return p.Channels < 4 }

// At implements image.Image.
func (p *Picture) At(x, y int) color.Color { return p.pixel(x, y) }

// under returns what lies under a pixel.
func (p *Picture) under(x, y int) (values []float64, m mark) {
	i := y*p.width + x
	if p.transposed {
		i = x*p.height + y
	}
	return p.means[i*p.Channels:][:p.Channels], p.marks[i]
}

func (p *Picture) pixel(x, y int) color.NRGBA {
	values, m := p.under(x, y)
	if m.share == math.MaxUint8 {
		return markColours[m.kind]
	}
	c := p.shade(p.position(values[0]))
	if p.Channels > 1 {
		c.R, c.G, c.B = level(p.position(values[0])), level(p.position(values[1])), level(p.position(values[2]))
	}
	if p.Channels > 3 && !math.IsNaN(values[3]) {
		c.A = level(values[3] / p.opaque)
	}
	if m.kind == 0 {
		return c
	}
	// One NaN in a thousand values must still show, and one under every pixel must not hide the rest.
	return blend(c, markColours[m.kind], 0.5+0.5*float64(m.share)/math.MaxUint8)
}

// shade returns the colour that lies some share of the way along the scale.
func (p *Picture) shade(share float64) color.NRGBA {
	if p.Grey {
		return color.NRGBA{level(share), level(share), level(share), 0xff}
	}
	return shade(min(max(share, 0), 1))
}

func level(share float64) uint8 { return uint8(min(max(share, 0), 1)*math.MaxUint8 + 0.5) }

// position returns how far a value is from Low to High.
func (p *Picture) position(v float64) float64 {
	if span := p.High/2 - p.Low/2; span > 0 && !math.IsNaN(v) {
		return (v/2 - p.Low/2) / span
	}
	return 0.5
}

func blend(from, to color.NRGBA, share float64) color.NRGBA {
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*share + 0.5) }
	return color.NRGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), mix(from.A, to.A)}
}
