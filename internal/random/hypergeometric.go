package random

import (
	"math"

	"gpuarr/internal/libm"
)

// hypergeometric returns how many good items are in a sample that is drawn without replacement.
func (s *Stream) hypergeometric(good, bad, sample float64) float64 {
	switch {
	case s.Legacy && sample <= 10:
		return s.legacySmallHypergeometric(good, bad, sample)
	case !s.Legacy && (sample < 10 || sample > good+bad-10):
		return s.smallHypergeometric(good, bad, sample)
	}
	return s.largeHypergeometric(good, bad, sample)
}

// smallHypergeometric draws the items one by one, or those that are left out if they are fewer.
func (s *Stream) smallHypergeometric(good, bad, sample float64) float64 {
	left, goodLeft := good+bad, good
	draws := min(sample, left-sample)
	for ; draws > 0 && goodLeft > 0 && left > goodLeft; draws-- {
		left--
		if float64(s.masked(uint64(left))) < goodLeft {
			goodLeft--
		}
	}
	if left == goodLeft {
		goodLeft -= draws
	}
	if sample > (good+bad)/2 {
		return goodLeft
	}
	return good - goodLeft
}

// legacySmallHypergeometric draws the items one by one, and counts those of the rarer kind.
func (s *Stream) legacySmallHypergeometric(good, bad, sample float64) float64 {
	rare := min(good, bad)
	rareLeft := rare
	for drawn := 0.0; drawn < sample && rareLeft > 0; drawn++ {
		rareLeft -= math.Floor(s.Float64() + rareLeft/(good+bad-drawn))
	}
	if good > bad {
		return sample - (rare - rareLeft)
	}
	return rare - rareLeft
}

// largeHypergeometric is Stadlober's ratio of uniforms, for the rarer kind in the smaller part.
func (s *Stream) largeHypergeometric(good, bad, sample float64) float64 {
	total, rare, common := good+bad, min(good, bad), max(good, bad)
	draws, p := min(sample, total-sample), rare/total
	centre := float64(draws*p) + 0.5
	pairs := (total - draws) * draws
	if s.Legacy { // which overstates the variance of a large sample
		pairs = (total - draws) * sample
	}
	spread := math.Sqrt(pairs*p*(common/total)/(total-1) + 0.5)
	width := float64(1.7155277699214135*spread) + 0.8989161620588988
	end := min(min(draws, rare)+1, math.Floor(centre+16*spread))
	logWays := func(k float64) float64 {
		return logGamma(k+1) + logGamma(rare-k+1) + logGamma(draws-k+1) + logGamma(common-draws+k+1)
	}
	atMode := logWays(math.Floor((draws + 1) * (rare + 1) / (total + 2)))
	for {
		u, v := s.Float64(), s.Float64()
		k := math.Floor(centre + width*(v-0.5)/u)
		if k < 0 || k >= end || 2*libm.Log(u) > atMode-logWays(k) {
			continue
		}
		if good > bad {
			k = draws - k
		}
		if draws < sample {
			k = good - k
		}
		return k
	}
}
