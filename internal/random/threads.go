package random

import "slices"

// Most samplers take an unknown number of words for an element, so a thread cannot tell where a later element starts. But it can
// start at any word. Within a few elements it meets a place where an element does start, and from there on its numbers are the right
// ones. So each thread makes the elements of one stretch of words and a little more, and then looks for where the stretch before ended.

const (
	stretchWords, overlapWords = 1 << 14, 48
	// The elements are made this many at a time, between looks at how far the stream has got.
	batchElements = 64
	// LeastShared is the fewest bytes that are worth sharing among threads, and twice the most that each keeps.
	LeastShared = 8 * 8 * stretchWords
)

// Team is some threads, and their memory. Each calls a function with each number below a count, on any of them, and waits.
type Team struct {
	Size      int
	Each      func(count int, work func(number int))
	stretches []stretch
}

type stretch struct {
	first, last Stream // before and after the elements that are made
	made        []byte
	// own are those that follow the stretch before, or nil if it never met that one's stream. They start at some byte of the whole run.
	own []byte
	at  int
}

// On returns a Sampler of the same elements that makes long runs of them with a team, which may be nil.
func (m Sampler) On(team *Team) Sampler {
	shared := m
	shared.Fill = func(s *Stream, out, inputs []byte) error {
		filled := m.runAhead(team, s, len(out), func(round []stretch) {
			team.Each(len(round), func(i int) { copy(out[round[i].at:], round[i].own) })
		})
		return m.Fill(s, out[filled:], inputs)
	}
	return shared
}

// runAhead makes as many of some bytes of elements as a team can, which is none or nearly all, and returns how many. It calls use with some stretches at a time.
func (m Sampler) runAhead(team *Team, s *Stream, size int, use func([]stretch)) (filled int) {
	if !m.isMemoryless || s.twister != nil || size < LeastShared || team == nil {
		return 0
	}
	if team.stretches == nil {
		team.stretches = make([]stretch, team.Size)
	}
	for round := team.stretches; len(round) > 1; {
		team.Each(len(round), func(i int) { m.makeStretch(&round[i], s, i) })
		team.Each(len(round), func(i int) {
			round[i].own = round[i].made
			if i > 0 {
				round[i].own = m.after(&round[i-1].last, &round[i])
			}
		})
		for i := range round {
			if own := round[i].own; own == nil || len(own) > size-filled {
				use(round[:i])
				return filled
			}
			round[i].at, *s = filled, round[i].last
			filled += len(round[i].own)
		}
		use(round)
		round = round[:min(len(round), (size-filled)/len(round[0].own))]
	}
	return filled
}

// makeStretch makes the elements of one of the stretches after a stream. It stops early if there are more than so many words can give.
func (m Sampler) makeStretch(own *stretch, s *Stream, number int) {
	at, made, size := *s, own.made[:0], batchElements*m.Width
	at.pcg = at.pcg.advanced(number * stretchWords)
	own.first = at
	for words := 0; words < stretchWords+overlapWords && len(made) < LeastShared/2; {
		before, length := at.pcg, len(made)
		made = slices.Grow(made, size)[:length+size]
		_ = m.Fill(&at, made[length:], nil) // only inputs can be wrong
		words += before.distance(at.pcg)
	}
	own.last, own.made = at, made
}

// after returns the elements of a stretch that follow a stream, or nil if it never meets that.
func (m Sampler) after(s *Stream, own *stretch) []byte {
	at, rest := own.first, own.made
	for ; at != *s; rest = rest[m.Width:] {
		if len(rest) == 0 {
			return nil
		}
		_ = m.Fill(&at, rest[:m.Width], nil)
	}
	return rest
}
