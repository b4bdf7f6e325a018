package random

import (
	"math"
	"sync"

	"gpuarr/internal/libm"
)

// ziggurat covers a falling density with 256 layers of equal area, as Marsaglia and Tsang do. Layer 0 is the base with the tail.
type ziggurat struct {
	// A random integer times width is a point in a layer, which is under the density for sure if the integer is below sure.
	width  [256]float64
	sure   [256]uint64
	height [256]float64 // the density at each layer's edge
}

func newZiggurat(edges *[256]float64, bits int, density func(float64) float64) *ziggurat {
	z, scale := new(ziggurat), math.Ldexp(1, bits)
	for i, edge := range edges {
		z.width[i], z.height[i] = edge/scale, density(edge)
		z.sure[i] = uint64(math.Round(edges[uint8(i-1)] / edge * scale))
	}
	z.height[0], z.sure[1] = 1, 0
	return z
}

var (
	normalZiggurat      = sync.OnceValue(func() *ziggurat { return newZiggurat(&normalEdges, 52, normalDensity) })
	exponentialZiggurat = sync.OnceValue(func() *ziggurat { return newZiggurat(&exponentialEdges, 53, exponentialDensity) })
)

func normalDensity(x float64) float64      { return libm.Exp(-0.5 * x * x) }
func exponentialDensity(x float64) float64 { return libm.Exp(-x) }

// heightAt returns the height of a point that is some fraction of the way up a layer.
func (z *ziggurat) heightAt(layer uint8, fraction float64) float64 {
	return float64((z.height[layer-1]-z.height[layer])*fraction) + z.height[layer]
}

// normalPoint returns the signed point that some bits stand for, and whether it is sure to be under the density.
func (z *ziggurat) normalPoint(word uint64) (x float64, sure bool) {
	magnitude := word << 3 >> 12
	x = float64(int64(magnitude)) * z.width[uint8(word)]
	return math.Float64frombits(math.Float64bits(x) | word>>8<<63), magnitude < z.sure[uint8(word)]
}

const normalTail, normalTailInverse = 3.6541528853610087963519472518, 0.27366123732975827203338247596

// Normal returns a standard normal number.
func (s *Stream) Normal() float64 {
	if s.Legacy {
		return s.polarNormal()
	}
	return s.normalFrom(normalZiggurat(), s.Uint64())
}

// normalFrom is Normal once its first word has been drawn.
func (s *Stream) normalFrom(z *ziggurat, word uint64) float64 {
	for ; ; word = s.Uint64() {
		x, sure := z.normalPoint(word)
		layer := uint8(word)
		if sure || layer > 0 && z.heightAt(layer, s.Float64()) < normalDensity(x) {
			return x
		}
		for layer == 0 {
			beyond := float64(-normalTailInverse * libm.Log1p(-s.Float64()))
			if -2*libm.Log1p(-s.Float64()) > beyond*beyond {
				return (normalTail + beyond) * (1 - float64(word>>17&1*2))
			}
		}
	}
}

// normal32 is Normal in float32, which takes half as many bits.
func (s *Stream) normal32(z *ziggurat) float32 {
	for {
		word := s.Uint32()
		layer, magnitude := uint8(word), word>>9
		x := float32(int32(magnitude)) * float32(z.width[layer]*0x1p29)
		x = math.Float32frombits(math.Float32bits(x) | word>>8<<31)
		if uint64(magnitude) < (z.sure[layer]+1<<28)>>29 {
			return x
		}
		for layer == 0 {
			beyond := float32(-normalTailInverse * libm.Log1p32(-s.Float32()))
			if -2*libm.Log1p32(-s.Float32()) > beyond*beyond {
				return (normalTail + beyond) * (1 - float32(word>>17&1*2))
			}
		}
		top, bottom := float32(z.height[layer-1]), float32(z.height[layer])
		if float64(float32((top-bottom)*s.Float32())+bottom) < normalDensity(float64(x)) {
			return x
		}
	}
}

// polarPoint returns a point that is uniform in the unit disc, and the square of its distance from the centre.
func (s *Stream) polarPoint() (x, y, square float64) {
	for {
		x, y = 2*s.Float64()-1, 2*s.Float64()-1
		square = float64(x*x) + float64(y*y)
		if square < 1 && square != 0 {
			return x, y, square
		}
	}
}

func polarFactor(square float64) float64 { return math.Sqrt(-2 * libm.Log(square) / square) }

// polarNormal is Marsaglia's polar method, which makes two numbers at a time.
func (s *Stream) polarNormal() float64 {
	s.hasGauss = !s.hasGauss
	if !s.hasGauss {
		return s.gauss
	}
	x, y, square := s.polarPoint()
	factor := polarFactor(square)
	s.gauss = factor * x
	return factor * y
}

// polarPoints fills out with the y and the x of points as polarPoint gives them.
func (s *Stream) polarPoints(out []float64) {
	for len(out) > 0 {
		s.fillUniform(out)
		kept := 0
		for i := 0; i+1 < len(out); i += 2 {
			x, y := 2*out[i]-1, 2*out[i+1]-1
			out[kept], out[kept+1] = y, x
			// One comparison of integers tells whether the square is inside (0, 1), and needs no branch.
			const one = 0x3ff0000000000000
			if math.Float64bits(float64(x*x)+float64(y*y))-1 < one-1 {
				kept += 2
			}
		}
		out = out[kept:]
	}
}

func (s *Stream) fillNormal(out []float64) {
	if s.Legacy {
		s.fillPolar(out)
		return
	}
	z := normalZiggurat()
	for i := 0; i < len(out); i++ {
		if s.twister == nil {
			i += s.pcg.fillSure(z, out[i:])
		}
		if i < len(out) {
			out[i] = s.normalFrom(z, s.Uint64())
		}
	}
}

// fillSure makes normal numbers up to the first that is not settled by one word, and returns how many.
func (g *pcg64) fillSure(z *ziggurat, out []float64) int {
	at := *g
	for i := range out {
		next := at.next()
		x, sure := z.normalPoint(next.output())
		if !sure {
			*g = at
			return i
		}
		out[i], at = x, next
	}
	*g = at
	return len(out)
}

func (s *Stream) fillPolar(out []float64) {
	if s.hasGauss && len(out) > 0 {
		out[0], out = s.polarNormal(), out[1:]
	}
	s.polarPoints(out[:len(out)&^1])
	for ; len(out) >= 2; out = out[2:] {
		factor := polarFactor(float64(out[0]*out[0]) + float64(out[1]*out[1]))
		out[0], out[1] = factor*out[0], factor*out[1]
	}
	if len(out) > 0 {
		out[0] = s.polarNormal()
	}
}

// skipNormal is fillNormal without the results.
func (s *Stream) skipNormal(count int) {
	var buffer [1024]float64
	for count > 0 {
		part := buffer[:min(count, len(buffer))]
		switch {
		case !s.Legacy:
			s.fillNormal(part)
		case s.hasGauss || len(part) == 1:
			part = part[:1]
			s.polarNormal()
		default:
			part = part[:len(part)&^1]
			s.polarPoints(part)
		}
		count -= len(part)
	}
}

// exponential returns a standard exponential number.
func (s *Stream) exponential() float64 {
	if s.Legacy {
		return -libm.Log(1 - s.Float64())
	}
	z := exponentialZiggurat()
	for {
		word := s.Uint64()
		layer, magnitude := uint8(word>>3), word>>11
		x := float64(int64(magnitude)) * z.width[layer]
		switch {
		case magnitude < z.sure[layer]:
			return x
		case layer == 0:
			return exponentialEdges[255] - libm.Log1p(-s.Float64())
		case z.heightAt(layer, s.Float64()) < exponentialDensity(x):
			return x
		}
	}
}
