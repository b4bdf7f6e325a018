package random

import (
	"sort"
	"sync"
)

// Replay is a long run of elements that are made only when they are read, by any number of goroutines. It is a graph.Generator.
// It keeps the Stream as it was at steps of the way, and each read goes on from the nearest of those.
type Replay struct {
	sampler Sampler
	count   int
	marks   []mark

	// recent holds the starts of the latest reads. In a very long run they are nearer than the marks.
	mutex  sync.Mutex
	recent [16]mark
	reads  int
}

type mark struct {
	stream *Stream
	at     int
}

// The marks are at least minStep elements apart, and at most maxMarks in number.
const minStep, maxMarks = 1 << 14, 512

// NewReplay passes over the next count elements of a Stream. The Sampler must have Skip, and no Inputs. The team may be nil.
func NewReplay(s *Stream, sampler Sampler, count int, team *Team) *Replay {
	r := &Replay{sampler: sampler, count: count, marks: []mark{{s.Clone(), 0}}}
	step, at := max(minStep, count/maxMarks+1), 0
	reached := func(s *Stream, at int) {
		if at >= r.marks[len(r.marks)-1].at+step {
			r.marks = append(r.marks, mark{s.Clone(), at})
		}
	}
	if !sampler.SharesWell(s) {
		at = sampler.runAhead(team, s, r.Size(), func(round []stretch) {
			for i := range round {
				reached(&round[i].last, (round[i].at+len(round[i].own))/sampler.Width)
			}
		}) / sampler.Width
	}
	for at < count {
		sampler.Skip(s, min(step, count-at))
		at = min(at+step, count)
		reached(s, at)
	}
	return r
}

// Name implements graph.Storage.
func (*Replay) Name() string { return "random numbers" }

// Size implements graph.Storage.
func (r *Replay) Size() int { return r.count * r.sampler.Width }

// ReadAt implements graph.Generator.
func (r *Replay) ReadAt(p []byte, offset int) error {
	if len(p) == 0 {
		return nil
	}
	width := r.sampler.Width
	s := r.streamAt(offset / width)
	for within := offset % width; len(p) > 0; within = 0 {
		// Pieces stay in the cache for a Sampler that goes over them twice.
		const pieceBytes = 16 << 10
		made := min(len(p), pieceBytes) / width * width
		if within == 0 && made > 0 {
			_ = r.sampler.Fill(s, p[:made], nil) // only inputs can be wrong
		} else {
			element := make([]byte, width)
			_ = r.sampler.Fill(s, element, nil)
			made = copy(p, element[within:])
		}
		p = p[made:]
	}
	return nil
}

// streamAt returns a new Stream that makes some element next.
func (r *Replay) streamAt(index int) *Stream {
	nearest := r.marks[sort.Search(len(r.marks), func(i int) bool { return r.marks[i].at > index })-1]
	r.mutex.Lock()
	for _, m := range r.recent {
		if m.at > nearest.at && m.at <= index {
			nearest = m
		}
	}
	r.mutex.Unlock()

	s := nearest.stream.Clone()
	r.sampler.Skip(s, index-nearest.at)

	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.recent[r.reads%len(r.recent)] = mark{s.Clone(), index}
	r.reads++
	return s
}
