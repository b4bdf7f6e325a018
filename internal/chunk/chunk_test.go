package chunk

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"

	"gpuarr/internal/layout"
)

// stored is an array in chunks that are kept as they are, with a count of how often each is used.
type stored struct {
	Grid
	mutex  sync.Mutex
	chunks map[string][]byte
	uses   map[string]int
}

func (s *stored) encode(index []int, chunk, _ []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.chunks[fmt.Sprint(index)] = bytes.Clone(chunk)
	s.uses[fmt.Sprint(index)]++
	return nil
}

func (s *stored) decode(index []int, chunk, _ []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	copy(chunk, s.chunks[fmt.Sprint(index)])
	s.uses[fmt.Sprint(index)]++
	return nil
}

// usedOnce fails the test unless every chunk has been, and starts the count again.
func (s *stored) usedOnce(t *testing.T) {
	t.Helper()
	for index := range s.chunks {
		if s.uses[index] != 1 {
			t.Fatalf("%+v: chunk %s was used %d times", s.Grid, index, s.uses[index])
		}
	}
	clear(s.uses)
}

// newPool returns one with room to spare, or else with none for any chunk to wait in.
func newPool(t *testing.T, roomy bool) *Pool {
	pool := &Pool{NewScratch: func() (*os.File, error) { return os.CreateTemp(t.TempDir(), "") }}
	t.Cleanup(pool.Close)
	pool.SetLimits(Limits{Memory: -allowance, Threads: 3})
	if roomy {
		pool.SetLimits(Limits{Memory: 1 << 30, Threads: 3})
	}
	return pool
}

func randomShape(random *rand.Rand, rank, longest int) layout.Shape {
	shape := make(layout.Shape, rank)
	for i := range shape {
		shape[i] = 1 + random.IntN(longest)
	}
	return shape
}

// eachTile moves the tiles of an array, all at once and each in two transfers.
func eachTile(t *testing.T, whole layout.Layout, tile layout.Shape, move func(runs layout.Runs, from, to int) error) {
	var group sync.WaitGroup
	tiles := layout.Grid{Shape: whole.Shape, Tile: tile}
	for number := range tiles.Count() {
		runs := whole.View(tiles.At(number)).Runs(0)
		group.Go(func() {
			if err := errors.Join(move(runs, 0, runs.Bytes()/3), move(runs, runs.Bytes()/3, runs.Bytes())); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

// pick returns some of the packed bytes of runs.
func pick(data []byte, runs layout.Runs, from, to int) []byte {
	packed := make([]byte, to-from)
	_ = runs.Each(packed, from, func(piece []byte, offset int) error { copy(piece, data[offset:]); return nil })
	return packed
}

// fill writes random elements in tiles of some shape, and returns them with a function that checks a read.
func fill(t *testing.T, s *stored, pool *Pool, view layout.Layout, tile layout.Shape) (r *Reader, read func(layout.Runs, int, int) error) {
	data := make([]byte, view.Bytes())
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	s.chunks, s.uses = map[string][]byte{}, map[string]int{}
	w := NewWriter(s.Grid, s.encode, pool)
	eachTile(t, view, tile, func(runs layout.Runs, from, to int) error { return w.WriteRuns(runs, pick(data, runs, from, to), from) })
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	s.usedOnce(t)
	r = NewReader(s.Grid, s.decode, pool)
	return r, func(runs layout.Runs, from, to int) error {
		got := make([]byte, to-from)
		if err := r.ReadRuns(runs, got, from); err != nil || !bytes.Equal(got, pick(data, runs, from, to)) {
			return errors.Join(fmt.Errorf("%+v: bytes %d to %d of %+v are wrong", s.Grid, from, to, runs), err)
		}
		return nil
	}
}

func TestAnyTilesOfAnyReshapingUseEachChunkOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 200 {
		rank, width := random.IntN(4), 1+random.IntN(4)
		shape, chunk := randomShape(random, rank, 9), randomShape(random, rank, 6)
		s := &stored{Grid: Grid{Shape: shape, Chunk: layout.Dense(chunk, width)}}
		if i%3 == 0 {
			s.Chunk.Strides = layout.Dense(chunk.Reversed(), width).Strides
			slices.Reverse(s.Chunk.Strides)
		}
		view := layout.Dense([]layout.Shape{shape, shape.Reversed(), {shape.Size()}}[random.IntN(3)], width)
		roomy := i%4 > 0
		_, read := fill(t, s, newPool(t, roomy), view, randomShape(random, len(view.Shape), 7))
		eachTile(t, view, randomShape(random, len(view.Shape), 7), read)
		if roomy {
			s.usedOnce(t)
		}
		// Any strides at all, such as those of a diagonal or of windows that overlap.
		odd := layout.Layout{Shape: randomShape(random, 2, 4), Strides: randomShape(random, 2, 1+view.Bytes()/6), Width: 1}
		if _, high := odd.Extent(); high <= view.Bytes() {
			eachTile(t, odd, odd.Shape, read)
		}
	}
}

func TestChunksThatMemoryCannotHoldWaitInScratch(t *testing.T) {
	s := &stored{Grid: Grid{Shape: layout.Shape{20, 100, 100}, Chunk: layout.Dense(layout.Shape{1, 100, 100}, 4)}}
	view := layout.Dense(s.Shape, 4)
	r, read := fill(t, s, newPool(t, false), view, layout.Shape{20, 30, 100})
	r.ExpectRevisits()
	eachTile(t, view, layout.Shape{20, 40, 40}, read)
	s.usedOnce(t)
}

func TestAChunkBeyondTheBudgetIsRefused(t *testing.T) {
	g := Grid{Shape: layout.Shape{1 << 40}, Chunk: layout.Dense(layout.Shape{1 << 36}, 1)}
	err := NewReader(g, nil, newPool(t, true)).ReadRuns(layout.Run(0, 1), make([]byte, 1), 0)
	if want := "a chunk of shape (68719476736,) is held whole, which takes 64 GiB and does not fit the memory budget"; fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}
