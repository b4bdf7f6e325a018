package cpu

import (
	"cmp"
	"slices"

	"gpuarr/internal/layout"
)

// shuffle is a copy whose target is contiguous and reads the source in a
// short repeating pattern: pixels to planes and back, reversals, small steps,
// byte swaps. Each vector of one period is an OR of a few shuffled loads.
type shuffle struct {
	dst, src int
	terms    []term
	along    layout.Dim // the axis that the pattern repeats along
	steps    int        // of that axis in one period
	// near are the axes that lie inside a step of the source, and so share its cache lines.
	near, far []layout.Dim
}

// term is one load of a shuffle. The assembly depends on this layout.
type term struct {
	mask  [vector]byte // for each byte, which of the loaded ones it takes, or noByte
	load  int
	store int // where the vector goes if this is its last term, or else -1
}

const (
	vector = 16
	noByte = 0x80
	// The inner loop does this many periods at once.
	periodsAtOnce = 4
	// The most target bytes in one step; the period may be a vector times that.
	maxStepBytes = 64
)

func planShuffle(m layout.Move) (shuffle, bool) {
	// Working out the masks takes as long as copying a few periods element by element.
	const leastPeriods = 16
	if m.Width >= vector {
		return shuffle{}, false
	}
	stepBytes := m.Width
	for axis, d := range m.Dims {
		if d.Dst != stepBytes || stepBytes > maxStepBytes {
			break
		}
		steps := vector / min(stepBytes&-stepBytes, vector)
		// Starting a line takes as long as copying some dozens of pieces.
		if d.N >= periodsAtOnce*steps && m.Bytes() >= leastPeriods*steps*stepBytes && d.N*stepBytes > maxListed/2*m.Width {
			return newShuffle(m, axis, steps)
		}
		stepBytes *= d.N
	}
	return shuffle{}, false
}

func newShuffle(m layout.Move, axis, steps int) (shuffle, bool) {
	s := shuffle{dst: m.Dst, src: m.Src, along: m.Dims[axis], steps: steps}
	period := slices.Clone(m.Dims[:axis+1])
	period[axis].N = steps
	var sources []int
	each(period, 0, 0, func(_, from int) {
		for b := range m.Width {
			sources = append(sources, from+b)
		}
	})
	// No load may reach outside the bytes that the period spans.
	lastLoad := slices.Max(sources) - (vector - 1)
	if lastLoad < slices.Min(sources) {
		return s, false
	}
	for at := 0; at < len(sources); at += vector {
		s.terms = appendTerms(s.terms, sources[at:at+vector], lastLoad)
		s.terms[len(s.terms)-1].store = at
	}
	for _, d := range m.Dims[axis+1:] {
		if layout.Abs(d.Src) < layout.Abs(s.along.Src) {
			s.near = append(s.near, d)
		} else {
			s.far = append(s.far, d)
		}
	}
	slices.SortFunc(s.near, func(a, b layout.Dim) int { return cmp.Compare(layout.Abs(a.Src), layout.Abs(b.Src)) })
	// Far apart, the elements are better fetched in blocks; a load for each is fine only while they share lines.
	return s, layout.Abs(s.along.Src) <= cacheLine
}

// appendTerms covers the sources of one vector with as few loads as possible.
func appendTerms(terms []term, sources []int, lastLoad int) []term {
	for left := slices.Sorted(slices.Values(sources)); len(left) > 0; {
		t := term{load: min(left[0], lastLoad), store: -1}
		for i, from := range sources {
			t.mask[i] = noByte
			if from >= left[0] && from < t.load+vector {
				t.mask[i] = byte(from - t.load)
			}
		}
		covered, _ := slices.BinarySearch(left, t.load+vector)
		terms, left = append(terms, t), left[covered:]
	}
	return terms
}

func (p shuffle) run(s simd, dst, src []byte) {
	group := periodsAtOnce * p.steps
	chunk := p.along.N
	if len(p.near) > 0 {
		chunk = layout.RoundUp(blockBytes/layout.Abs(p.along.Src), group)
	}
	each(p.far, p.dst, p.src, func(to, from int) {
		spans(p.along.N, chunk, group, func(first, length int) {
			each(p.near, to+first*p.along.Dst, from+first*p.along.Src, func(to, from int) {
				spans(length, length/group*group, group, func(at, steps int) {
					s.shuffle(dst, to+at*p.along.Dst, p.steps*p.along.Dst, src, from+at*p.along.Src, p.steps*p.along.Src, p.terms, steps/p.steps)
				})
			})
		})
	})
}
