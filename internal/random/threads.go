package random

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// Most samplers take an unknown number of words for an element, so a thread cannot tell where a later element starts. But it
// can start at any word. Within a few elements it meets a place where an element does start, and from there on its numbers are the right ones.
// So each thread makes the elements of one stretch of words and a little more, and then learns from the stretch before where to join it.

const (
	stretchWords, overlapWords = 1 << 14, 48
	// The elements are made this many at a time, between looks at how far the stream has got.
	batchElements = 64
	// LeastShared is the fewest bytes that are worth sharing among threads.
	LeastShared = 8 * 8 * stretchWords
)

// Team calls a function on several threads at once, or one after another, and waits for them.
type Team func(work func())

// On returns a Sampler of the same elements that makes long runs of them with a team, where it can.
func (m Sampler) On(team Team) Sampler {
	shared := m
	shared.Fill = func(s *Stream, out, inputs []byte) error {
		filled := m.runAhead(team, s, len(out), func(*Stream, int) {}, func(at int, made []byte) { copy(out[at:], made) })
		return m.Fill(s, out[filled:], inputs)
	}
	return shared
}

// runAhead makes as many of some bytes of elements as a team can, which is none or nearly all, and returns how many.
// It calls reached, in order, with the stream after some of the bytes, and use for each run of them, on any thread.
func (m Sampler) runAhead(team Team, s *Stream, size int, reached func(s *Stream, at int), use func(at int, made []byte)) int {
	if !m.isMemoryless || s.twister != nil || size < LeastShared || team == nil {
		return 0
	}
	r := &relay{Sampler: m, size: size, start: *s, stream: s, reached: reached, use: use}
	r.changed.L = &r.mutex
	team(r.run)
	return r.filled
}

// relay is one such run. Its Sampler never fails.
type relay struct {
	Sampler
	size    int
	start   Stream
	reached func(s *Stream, at int)
	use     func(at int, made []byte)
	// Of the stretches, some have been taken by a thread, and some of those have been joined.
	taken, joined atomic.Int64
	mutex         sync.Mutex
	changed       sync.Cond
	// The thread whose turn it is to join has these: the stream after the stretches so far, and the bytes that they fill.
	stream *Stream
	filled int
}

// ended is the count of joined stretches once no more are needed.
const ended = math.MaxInt64

func (r *relay) run() {
	var made []byte
	for r.joined.Load() != ended {
		number := r.taken.Add(1) - 1
		first := r.start
		first.pcg = first.pcg.advanced(int(number) * stretchWords)
		last := first
		made = r.makeStretch(&last, made[:0])
		if !r.awaitTurn(number) {
			return
		}
		own, at := r.fromJoin(&first, made), r.filled
		if own == nil || len(own) > r.size-at {
			r.setJoined(ended)
			return
		}
		*r.stream, r.filled = last, at+len(own)
		r.reached(r.stream, r.filled)
		r.setJoined(number + 1)
		r.use(at, own)
	}
}

// makeStretch appends elements until a stream has passed the end of a stretch, or more are made than that could hold.
func (r *relay) makeStretch(s *Stream, made []byte) []byte {
	size := batchElements * r.Width
	for words := 0; words < stretchWords+overlapWords && len(made) < 32*stretchWords; {
		before, length := s.pcg, len(made)
		made = slices.Grow(made, size)[:length+size]
		_ = r.Fill(s, made[length:], nil)
		words += before.distance(s.pcg)
	}
	return made
}

// awaitTurn waits until the stretches before one have been joined. It reports false if the run has ended within those.
func (r *relay) awaitTurn(number int64) bool {
	// That is mostly sooner than a sleep would end. But the thread that is waited for may need this core.
	const looks = 50000
	for range looks {
		if r.joined.Load() >= number {
			break
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for r.joined.Load() < number {
		r.changed.Wait()
	}
	return r.joined.Load() == number
}

// setJoined ends a turn.
func (r *relay) setJoined(count int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.joined.Store(count)
	r.changed.Broadcast()
}

// fromJoin returns those of the elements that a stream has made which follow the stretches so far, or nil if it never meets their stream.
func (r *relay) fromJoin(s *Stream, made []byte) []byte {
	for ; *s != *r.stream; made = made[r.Width:] {
		if len(made) == 0 {
			return nil
		}
		_ = r.Fill(s, made[:r.Width], nil)
	}
	return made
}
