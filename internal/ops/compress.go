package ops

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Compress is a[mask], for an array and a mask of one axis. It reads how many elements each block of the mask
// picks, which gives the length of the result, and tells any tile of that where to start.
func Compress(a graph.Array, mask Indices) (graph.Array, error) {
	flags := graph.Share(mask.Array)
	if data, known := graph.Known(flags, 1<<20); known {
		return compressKnown(a, data), nil
	}
	if !IsWord(a.DType()) {
		places, err := Compress(graph.Count(a.Shape()...), mask)
		if err != nil {
			return nil, err
		}
		return gather(a, []int{0}, []graph.Array{places}, 0), nil
	}
	c, err := newCompaction(flags, mask.Read)
	if err != nil {
		return nil, err
	}
	return c.of(a, flags), nil
}

// compressKnown takes the bytes of a constant mask.
func compressKnown(a graph.Array, mask []byte) graph.Array {
	var places []int
	for i, b := range mask {
		if b != 0 {
			places = append(places, i)
		}
	}
	if l, ok := counting(a); ok && l.Offset == 0 {
		return graph.Ints(places...)
	}
	return gather(a, []int{0}, []graph.Array{graph.Ints(places...)}, 0)
}

// counting returns the layout of an array that is consecutive numbers.
func counting(a graph.Array) (layout.Layout, bool) {
	if s, ok := a.(*graph.Source); ok && s.Data == (graph.Counter{}) {
		return s.Layout, s.Layout.IsDense()
	}
	return layout.Layout{}, false
}

// The host keeps a number for each block, so a long mask has longer blocks.
const minCompactedBlock, maxCompactedBlocks = 1 << 14, 1 << 17

// countBlocks returns how many flags are set in each block, as uint32s.
func countBlocks(flags graph.Array, block int) graph.Array {
	whole, rest := flags.Shape()[0]/block, flags.Shape()[0]%block
	count := func(start, blocks, length int) graph.Array {
		return Ravel(Sum(reshape(band(flags, 0, start, blocks*length), layout.Shape{blocks, length}), []int{1}, dtype.Uint32))
	}
	return graph.Splice(0, count(0, whole, block), count(whole*block, min(rest, 1), rest))
}

// compaction is the Primitive that keeps the elements of its first input where its second is set.
type compaction struct {
	block  int
	before []int // how many are kept before each block, and then in all
	step   int   // the elements that a tile looks at in one go
	length int   // of the inputs
}

var errMaskChanged = errors.New("the mask changed while it was being read")

func newCompaction(flags graph.Array, read Reader) (compaction, error) {
	c := compaction{block: max(minCompactedBlock, 1<<bits.Len(uint(flags.Shape()[0]/maxCompactedBlocks))), before: []int{0}}
	data, err := read(countBlocks(flags, c.block))
	if err != nil {
		return c, err
	}
	for count := range slices.Chunk(data[0], 4) {
		c.before = append(c.before, c.total()+int(dtype.Uint32.Uint(count)))
	}
	return c, nil
}

// of returns what the flags that were counted pick of an array whose dtype IsWord.
func (c compaction) of(a, flags graph.Array) graph.Array {
	return ByWords(a, func(words graph.Array) graph.Array {
		return graph.Adapt(words.DType(), layout.Shape{c.total()}, []graph.Array{words, flags}, c.rewrite)
	})
}

func (c compaction) total() int { return c.before[len(c.before)-1] }

func (c compaction) rewrite(room graph.Room, fused []graph.Array) graph.Array {
	a, flags := graph.Looped(room.Packed(fused[0], room.Step()), 0), graph.Looped(room.Packed(fused[1], room.Step()), 0)
	c.length = a.Shape()[0]
	build := func(step int) graph.Array {
		c.step = step
		return graph.NewOp(c, a.DType(), layout.Shape{c.total()}, graph.Aligned(a), flags)
	}
	return graph.Materialise(build(room.Fit(min(c.length, room.Step()), room.Share, build)), "what a mask picks")
}

func (compaction) Needs(_ layout.View, inputs []graph.Array) []graph.Need {
	return graph.WholeNeeds(inputs)
}

// Grain implements graph.Grained. It is what one step picks on average.
func (c compaction) Grain(layout.Shape) layout.Shape {
	return layout.Shape{max(c.total()/layout.CeilDiv(c.length, c.step), 1)}
}

// blockOf returns the block that an element of the result comes from.
func (c compaction) blockOf(index int) int {
	next, _ := slices.BinarySearch(c.before, index+1)
	return next - 1
}

func (c compaction) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	scratch, err := t.Scratch(piece, func([]layout.Shape) int { return backend.CompactScratch(c.step) })
	if err != nil {
		return err
	}
	first, end := piece.Piece.Start[0], piece.Piece.Start[0]+dst.Shape[0]
	at, stop := c.blockOf(first)*c.block, min((c.blockOf(end-1)+1)*c.block, c.length)
	passed := c.before[at/c.block] // how many flags before at are set
	err = t.Loop(layout.CeilDiv(stop-at, c.step), func(int) error {
		if passed >= end {
			return nil
		}
		at = max(at, c.blockOf(passed)*c.block) // past any blocks that pick nothing
		if at >= stop {
			return nil
		}
		stretch := graph.Band(layout.Shape{c.length}, 0, at, min(c.step, stop-at))
		at += c.step
		values, err := denseOrCounting(t, t.Part(piece.Inputs[0], stretch))
		if err != nil {
			return err
		}
		flags, err := t.Dense(t.Part(piece.Inputs[1], stretch))
		if err != nil {
			return err
		}
		return t.Do(func(d backend.Backend) error {
			done := max(passed-first, 0)
			found, err := d.Compact(dst.Carved(done*dst.Width, dst.Width, end-first-done), values, flags, max(first-passed, 0), scratch)
			passed += found
			return err
		})
	})
	if err != nil {
		return err
	}
	return t.Do(func(backend.Backend) error {
		if passed != end {
			return errMaskChanged
		}
		return nil
	})
}

func denseOrCounting(t graph.Tile, a graph.Array) (backend.View, error) {
	if l, ok := counting(a); ok {
		return backend.View{Buffer: backend.Counting{}, Layout: l}, nil
	}
	return t.Dense(a)
}

func (compaction) Cost() int { return 1 }

// Price implements graph.Priced.
func (c compaction) Price(*graph.Op) (core, gpu float64) { return 0.5 * float64(c.length), 0 }

func (c compaction) String() string {
	return fmt.Sprintf("compact  %d of %d elements", c.total(), c.length)
}

// IsWord reports whether a backend can move an element of some dtype as one number.
func IsWord(t dtype.DType) bool {
	return t.IsNumeric() || bits.OnesCount(uint(t.Size)) == 1 && t.Size <= 8
}

// ByWords applies a function that only moves elements, and takes native numbers, to an array whose dtype IsWord.
func ByWords(a graph.Array, move func(words graph.Array) graph.Array) graph.Array {
	switch t := a.DType(); {
	case !t.IsNumeric():
		return retype(move(retype(a, backend.Unsigned(t.Size))), t)
	case t.BigEndian:
		return &graph.Swap{Of: move(Native(a))}
	}
	return move(a)
}
