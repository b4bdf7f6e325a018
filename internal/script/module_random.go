package script

import (
	"math"
	"math/big"
	"sort"

	"gpuarr/internal/libm"
	"gpuarr/internal/random"
)

// pythonRandom is random.Random. The module's functions have one of their own.
type pythonRandom struct{ stream *random.Stream }

func (*pythonRandom) typeName() string { return "random.Random" }

func (*pythonRandom) methods() []entry {
	return asMethods(pythonDrawings(), func(self Value) *random.Stream { return self.(*pythonRandom).stream })
}

func randomModule() []entry {
	own := func(in *interpreter) *random.Stream {
		r := stateOf[pythonRandom](in)
		if r.stream == nil {
			r.stream = in.pythonStream(none{})
		}
		return r.stream
	}
	return append(asFunctions("", pythonDrawings(), own),
		entry{"Random", "x?", 0, func(in *interpreter, a []Value) Value { return &pythonRandom{in.pythonStream(a[0])} }},
		entry{"seed", "a?", 0, func(in *interpreter, a []Value) Value {
			stateOf[pythonRandom](in).stream = in.pythonStream(a[0])
			return none{}
		}},
	)
}

func (in *interpreter) pythonStream(seed Value) *random.Stream {
	if isNone(seed) {
		seed = in.entropy()
	}
	n, ok := toBig(seed)
	if !ok {
		fail("only an integer is supported as a seed, not %s", describe(seed))
	}
	return random.NewLegacyFromKey(random.SeedWords(new(big.Int).Abs(n)))
}

func pythonDrawings() []drawing {
	// pick returns a random item of a sequence.
	pick := func(in *interpreter, s *random.Stream, items Value, ifEmpty exceptionKind) Value {
		count := in.length(items)
		if count == 0 {
			raise(ifEmpty, "Cannot choose from an empty sequence")
		}
		return in.subscript(items, int(s.Below(uint64(count))))
	}
	rangeOf := func(in *interpreter, args ...Value) Value { return in.callValue(tables().builtins["range"], args...) }
	return []drawing{
		{"seed", "a?", func(in *interpreter, s *random.Stream, a []Value) Value {
			*s = *in.pythonStream(a[0])
			return none{}
		}},
		{"getstate", "", func(_ *interpreter, s *random.Stream, _ []Value) Value { return savedStream{s.Clone()} }},
		{"setstate", "state", setStream},
		{"random", "", func(_ *interpreter, s *random.Stream, _ []Value) Value { return s.Float64() }},
		{"uniform", "a b", func(in *interpreter, s *random.Stream, a []Value) Value {
			return in.binary("+", a[0], in.binary("*", in.binary("-", a[1], a[0]), s.Float64()))
		}},
		{"randrange", "*bounds", func(in *interpreter, s *random.Stream, a []Value) Value {
			return pick(in, s, rangeOf(in, a[0].(tuple)...), valueError)
		}},
		{"randint", "a b", func(in *interpreter, s *random.Stream, a []Value) Value {
			return pick(in, s, rangeOf(in, a[0], in.int(a[1])+1), valueError)
		}},
		{"getrandbits", "k", func(in *interpreter, s *random.Stream, a []Value) Value {
			if in.natural(a[0]) > 64 {
				fail("more than 64 bits are not supported")
			}
			return fromUint(s.TopBits(in.natural(a[0])))
		}},
		{"choice", "seq", func(in *interpreter, s *random.Stream, a []Value) Value { return pick(in, s, a[0], indexError) }},
		{"choices", "population weights? * k=1", pythonChoices},
		{"sample", "population k", pythonSample},
		{"shuffle", "x", func(in *interpreter, s *random.Stream, a []Value) Value {
			for i := in.length(a[0]) - 1; i > 0; i-- {
				j := int(s.Below(uint64(i + 1)))
				first, second := in.subscript(a[0], j), in.subscript(a[0], i)
				in.setItem(a[0], i, first)
				in.setItem(a[0], j, second)
			}
			return none{}
		}},
		{"gauss", "mu=0.0 sigma=1.0", func(in *interpreter, s *random.Stream, a []Value) Value {
			return in.binary("+", a[0], in.binary("*", s.BoxMuller(), a[1]))
		}},
		{"normalvariate", "mu=0.0 sigma=1.0", func(in *interpreter, s *random.Stream, a []Value) Value {
			return in.binary("+", a[0], in.binary("*", s.RatioOfUniforms(), a[1]))
		}},
		{"expovariate", "lambd=1.0", func(in *interpreter, s *random.Stream, a []Value) Value {
			return in.binary("/", -libm.Log(1-s.Float64()), a[0])
		}},
	}
}

func pythonChoices(in *interpreter, s *random.Stream, args []Value) Value {
	count, chosen := in.length(args[0]), &list{}
	in.hold(chosen)
	place := func(u float64) int { return int(u * float64(count)) }
	if !isNone(args[1]) {
		sums, total := in.reals(args[1]), 0.0
		for i, weight := range sums {
			total += weight
			sums[i] = total
		}
		if len(sums) != count || !(total > 0) || math.IsInf(total, 0) {
			raise(valueError, "there must be a weight for each item, and their total must be positive and finite")
		}
		place = func(u float64) int { return sort.Search(count-1, func(i int) bool { return sums[i] > u*total }) }
	}
	for range in.int(args[2]) {
		in.extend(chosen, in.subscript(args[0], place(s.Float64())))
	}
	return chosen
}

// pythonSample takes items out of a copy of a short population, and from a long one draws again after a repeat.
func pythonSample(in *interpreter, s *random.Stream, args []Value) Value {
	if _, isDeque := args[0].(*deque); !isSequence(args[0]) && !isString(args[0]) && !isDeque {
		raise(typeError, "Population must be a sequence.  For dicts or sets, use sorted(d).")
	}
	count, wanted, chosen := in.length(args[0]), checkLength(in.int(args[1])), &list{}
	if wanted < 0 || wanted > count {
		raise(valueError, "Sample larger than population or is negative")
	}
	short := 21.0
	if wanted > 5 {
		short += math.Pow(4, math.Ceil(libm.Log(3*float64(wanted))/libm.Log(4)))
	}
	if float64(count) <= short {
		for pool := in.items(args[0]); len(chosen.items) < wanted; pool = pool[:len(pool)-1] {
			j := s.Below(uint64(len(pool)))
			in.extend(chosen, pool[j])
			pool[j] = pool[len(pool)-1]
		}
		return chosen
	}
	for taken := map[uint64]bool{}; len(taken) < wanted; {
		if j := s.Below(uint64(count)); !taken[j] {
			taken[j] = true
			in.extend(chosen, in.subscript(args[0], int(j)))
		}
	}
	return chosen
}
