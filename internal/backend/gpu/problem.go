package gpu

import (
	"math"
	"slices"

	"gpuarr/internal/layout"
)

// problem is a copy restated in words that the kernel can address.
type problem struct {
	layout.Move       // with a Width of one word
	bySource    []int // positions in Dims, from the source's innermost outward, without the compound
	byTarget    []int
	// compound is the axis that stands for several, or -1. Those are its parts, and plain is the problem that has them as axes.
	compound int
	parts    []layout.Dim
	plain    *problem
}

// widestWord returns the widest word that every element's address is a multiple of.
func widestWord(m layout.Move) int {
	all := m.Width | m.Dst | m.Src | vector
	for _, d := range m.Dims {
		all |= d.Dst | d.Src
	}
	return lowestBit(all)
}

func lowestBit(n int) int { return n & -n }

func newProblem(m layout.Move) *problem {
	if word := widestWord(m); word < m.Width {
		m.Dims = slices.Insert(slices.Clone(m.Dims), 0, layout.Dim{N: m.Width / word, Dst: word, Src: word})
		m.Width = word
	}
	p := &problem{Move: m, bySource: m.BySource(), byTarget: layout.Consecutive(make([]int, len(m.Dims)), 0), compound: -1}
	p.plain = p
	return p
}

func (p *problem) shape() []int {
	shape := make([]int, len(p.Dims))
	for axis, d := range p.Dims {
		shape[axis] = d.N
	}
	return shape
}

// A compound axis takes no more parts once it spans this many bytes of the target, as its own ends are then rare. So a lap is shorter.
const longCompound = 16384

// compoundEnd returns where the parts of a compound axis from first on end. They follow on each other in the target, and a block of the source is flat along them.
func (p *problem) compoundEnd(first int, block []int) int {
	end, length := first, 1
	for _, d := range p.Dims[first:] {
		follows := d.Dst == length*p.Dims[first].Dst
		if !follows || block[end] > 1 || d.Src <= 0 || d.Dst >= longCompound || length*d.N > math.MaxInt32 {
			break
		}
		end, length = end+1, length*d.N
	}
	return end
}

// fuse returns the problem in which the axes from first to end are one compound axis.
// A tile can be cut anywhere along that, and overlap its neighbour by no more than a sector.
func (p *problem) fuse(first, end int) *problem {
	parts := p.Dims[first:end]
	whole := layout.Dim{N: 1, Dst: parts[0].Dst, Src: parts[0].Src}
	for _, part := range parts {
		whole.N, whole.Src = whole.N*part.N, min(whole.Src, part.Src)
	}
	m := p.Move
	m.Dims = slices.Concat(p.Dims[:first], []layout.Dim{whole}, p.Dims[end:])
	bySource := slices.DeleteFunc(m.BySource(), func(axis int) bool { return axis == first })
	return &problem{Move: m, bySource: bySource, byTarget: p.byTarget[:len(m.Dims)], compound: first, parts: parts, plain: p}
}

// lap returns the length along the compound axis of one step along its last part.
func (p *problem) lap() int { return p.Dims[p.compound].N / p.parts[len(p.parts)-1].N }

// plainExtent returns the extents, along the axes of the plain problem, of a block with the given extents. They are rounded up to whole steps along its parts.
func (p *problem) plainExtent(extent []int) []int {
	if p.compound < 0 {
		return extent
	}
	plain, left := slices.Clone(extent[:p.compound]), extent[p.compound]
	for _, part := range p.parts {
		plain = append(plain, min(left, part.N))
		left = layout.CeilDiv(left, part.N)
	}
	return append(plain, extent[p.compound+1:]...)
}
