package random

import (
	"math/big"
	"slices"
)

// SeedSequence is NumPy's: it spreads any entropy over any number of words.
type SeedSequence struct {
	Entropy []uint32
	// SpawnKey tells apart the descendants of one sequence.
	SpawnKey []uint32
}

// SeedWords cuts a number that is not negative into words, the lowest first. Zero has one.
func SeedWords(n *big.Int) []uint32 {
	bytes := n.FillBytes(make([]byte, 4*max((n.BitLen()+31)/32, 1)))
	slices.Reverse(bytes)
	return elements[uint32](bytes)
}

// Child returns the descendant of some number.
func (q SeedSequence) Child(number int) SeedSequence {
	return SeedSequence{q.Entropy, append(slices.Clip(q.SpawnKey), uint32(number))}
}

const poolWords = 4

// hasher returns a hash of words whose multiplier changes with each call.
func hasher(multiplier, step uint32) func(uint32) uint32 {
	return func(word uint32) uint32 {
		word ^= multiplier
		multiplier *= step
		word *= multiplier
		return word ^ word>>16
	}
}

func (q SeedSequence) pool() (pool [poolWords]uint32) {
	words := slices.Concat(q.Entropy, make([]uint32, max(poolWords-len(q.Entropy), 0)), q.SpawnKey)
	hash := hasher(0x43b0d7e5, 0x931e8875)
	mix := func(into int, word uint32) {
		mixed := 0xca01f9dd*pool[into] - 0x4973f715*hash(word)
		pool[into] = mixed ^ mixed>>16
	}
	for i := range pool {
		pool[i] = hash(words[i])
	}
	for from := range pool {
		for into := range pool {
			if from != into {
				mix(into, pool[from])
			}
		}
	}
	for _, word := range words[poolWords:] {
		for into := range pool {
			mix(into, word)
		}
	}
	return pool
}

// Words is generate_state.
func (q SeedSequence) Words(count int) []uint32 {
	pool, hash := q.pool(), hasher(0x8b51f9dd, 0x58f38ded)
	words := make([]uint32, count)
	for i := range words {
		words[i] = hash(pool[i%poolWords])
	}
	return words
}
