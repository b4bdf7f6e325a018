package random

import (
	"math"

	"gpuarr/internal/layout"
)

// MaxPermutation is the greatest count that an Order holds.
const MaxPermutation = math.MaxUint32

// Order is a permutation that is read once, from first to last: each call fills out with the next of its numbers.
type Order func(out []int) error

// Sampler returns one that makes the numbers, and draws none.
func (o Order) Sampler() Sampler {
	return Sampler{Width: 8, Fill: func(_ *Stream, out, _ []byte) error { return o(elements[int](out)) }}
}

// Permutation returns the integers below a count, as Shuffle leaves them. It takes 4 bytes for each.
func (s *Stream) Permutation(count int) Order {
	numbers := layout.Consecutive(make([]uint32, count), 0)
	Shuffle(s, numbers)
	return func(out []int) error {
		for i := range out {
			out[i] = int(numbers[i])
		}
		numbers = numbers[len(out):]
		return nil
	}
}

// Scratch is room on a disk.
type Scratch interface {
	ReadAt(p []byte, offset int) error
	WriteAt(p []byte, offset int) error
}

// ScratchPerNumber is how many bytes of Scratch an ExternalPermutation takes for each number.
const ScratchPerNumber = 2 * moveBytes

// ExternalPermutation is Permutation with only a block of numbers in memory at a time.
//
// The shuffle goes from the end, and a place is final once it has been swapped with a random earlier one. If that lies in an
// earlier block, the swap is put in that block's queue, and is made when the block's turn comes, before any of its own.
// Final values are queued too, as they belong to blocks that are gone.
func (s *Stream) ExternalPermutation(count, blockLength int, scratch Scratch) (Order, error) {
	blocks := (count + blockLength - 1) / blockLength
	disk := &queues{scratch: scratch}
	swaps, finals := make([]queue, blocks), make([]queue, blocks)
	buffer := make([]uint32, blockLength)
	for b := blocks - 1; b >= 0 && disk.err == nil; b-- {
		first := b * blockLength
		block := layout.Consecutive(buffer[:min(blockLength, count-first)], first)
		swap := func(m move) {
			disk.push(&finals[int(m.from)/blockLength], move{from: m.from, value: block[int(m.to)-first]})
			block[int(m.to)-first] = m.value
		}
		disk.drain(&swaps[b], swap)
		for i := first + len(block) - 1; i >= first; i-- {
			m := move{from: uint32(i), value: block[i-first]}
			if i > 0 {
				m.to = uint32(s.masked(uint64(i)))
			}
			if int(m.to) >= first {
				swap(m)
			} else {
				disk.push(&swaps[int(m.to)/blockLength], m)
			}
		}
	}
	done := 0
	return func(out []int) error {
		for i := range out {
			if done%blockLength == 0 {
				disk.drain(&finals[done/blockLength], func(m move) { buffer[int(m.from)-done] = m.value })
			}
			out[i] = int(buffer[done%blockLength])
			done++
		}
		return disk.err
	}, disk.err
}

// move is a swap of two places, with the value at the first.
type move struct{ from, to, value uint32 }

const moveBytes, movesPerChunk = 12, 512

// queue holds moves: whole chunks of them at some offsets in scratch, and then the latest.
type queue struct {
	chunks []int
	latest []move
}

// queues is the scratch that they share. It keeps the first error.
type queues struct {
	scratch Scratch
	used    int
	err     error
}

func (d *queues) push(q *queue, m move) {
	q.latest = append(q.latest, m)
	if len(q.latest) < movesPerChunk {
		return
	}
	if d.err == nil {
		d.err = d.scratch.WriteAt(asBytes(q.latest), d.used)
	}
	q.chunks, q.latest = append(q.chunks, d.used), q.latest[:0]
	d.used += moveBytes * movesPerChunk
}

func (d *queues) drain(q *queue, use func(move)) {
	chunk := make([]move, movesPerChunk)
	for _, offset := range q.chunks {
		if d.err == nil {
			d.err = d.scratch.ReadAt(asBytes(chunk), offset)
		}
		for i := 0; i < len(chunk) && d.err == nil; i++ {
			use(chunk[i])
		}
	}
	for _, m := range q.latest {
		use(m)
	}
	*q = queue{}
}
