package script

import (
	cryptorand "crypto/rand"
	"math"
	"math/big"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/random"
)

// The classes of np.random, and their seeding.
type (
	// generator is Generator, and randomState is RandomState. Both draw from a bitGenerator.
	generator   struct{ *bitGenerator }
	randomState struct{ *bitGenerator }
	// bitGenerator is PCG64 or MT19937.
	bitGenerator struct {
		name   string
		stream *random.Stream
		seed   *seedSequence
	}
	seedSequence struct {
		random.SeedSequence
		entropy  Value // as it was given
		spawned  int
		unseeded bool
	}
	// savedStream is what get_state gives, which is good only for set_state.
	savedStream struct{ *random.Stream }
	// globalRandom is the RandomState behind the functions of np.random.
	globalRandom struct{ stream *random.Stream }
)

func (*generator) typeName() string      { return "numpy.random.Generator" }
func (*randomState) typeName() string    { return "numpy.random.RandomState" }
func (b *bitGenerator) typeName() string { return "numpy.random." + b.name }
func (*seedSequence) typeName() string   { return "numpy.random.SeedSequence" }
func (savedStream) typeName() string     { return "saved state" }

// drawing is a function of a stream: a method of a Generator or of a RandomState, or a function of a module.
type drawing struct {
	name, params string
	body         func(in *interpreter, s *random.Stream, args []Value) Value
}

// asMethods makes drawings the methods of a type that has a stream.
func asMethods(drawings []drawing, streamOf func(self Value) *random.Stream) (all []entry) {
	for _, d := range drawings {
		all = append(all, entry{d.name, "self " + d.params, 0, func(in *interpreter, a []Value) Value { return d.body(in, streamOf(a[0]), a[1:]) }})
	}
	return all
}

// asFunctions makes drawings functions of a module's own stream.
func asFunctions(prefix string, drawings []drawing, stream func(*interpreter) *random.Stream) (all []entry) {
	for _, d := range drawings {
		all = append(all, entry{prefix + d.name, d.params, 0, func(in *interpreter, a []Value) Value { return d.body(in, stream(in), a) }})
	}
	return all
}

// as returns the stream, set to the algorithms of a RandomState or of a Generator.
func (b *bitGenerator) as(legacy bool) *random.Stream {
	b.stream.Legacy = legacy
	return b.stream
}

func (*generator) methods() []entry {
	return append(asMethods(generatorDrawings(), func(self Value) *random.Stream { return self.(*generator).as(false) }),
		entry{"bit_generator", "self", property, func(_ *interpreter, a []Value) Value { return a[0].(*generator).bitGenerator }},
		entry{"spawn", "self n_children", 0, func(in *interpreter, a []Value) Value {
			parent := a[0].(*generator)
			return parent.seed.spawn(in, a[1], func(child *seedSequence) Value { return &generator{newBitGenerator(parent.name, child)} })
		}},
	)
}

func (*randomState) methods() []entry {
	return asMethods(legacyDrawings(), func(self Value) *random.Stream { return self.(*randomState).as(true) })
}

func (*seedSequence) methods() []entry {
	return []entry{
		{"entropy", "self", property, func(_ *interpreter, a []Value) Value { return a[0].(*seedSequence).entropy }},
		{"spawn", "self n_children", 0, func(in *interpreter, a []Value) Value {
			return a[0].(*seedSequence).spawn(in, a[1], func(child *seedSequence) Value { return child })
		}},
		{"generate_state", "self n_words dtype?", 0, func(in *interpreter, a []Value) Value {
			t, words := in.dtype(a[2], dtype.Uint32), &list{}
			if t != dtype.Uint32 && t != dtype.Uint64 {
				raise(valueError, "only support uint32 or uint64")
			}
			for _, word := range a[0].(*seedSequence).Words(checkLength(in.natural(a[1]) * t.Size / 4)) {
				in.extend(words, int(word))
			}
			return in.callValue(in.attribute(in.np("array", words, dtype.Uint32), "view"), t)
		}},
	}
}

func (q *seedSequence) parts() []Value { return []Value{q.entropy} }

func (q *seedSequence) spawn(in *interpreter, count Value, wrap func(*seedSequence) Value) *list {
	children := &list{}
	for range in.natural(count) {
		in.extend(children, wrap(&seedSequence{SeedSequence: q.Child(q.spawned), entropy: q.entropy, unseeded: q.unseeded}))
		q.spawned++
	}
	return children
}

func randomFunctions() []entry {
	all := []entry{
		{"random.default_rng", "seed?", 0, func(in *interpreter, a []Value) Value {
			switch given := a[0].(type) {
			case *generator:
				return given
			case *bitGenerator:
				return &generator{given}
			}
			return &generator{newBitGenerator("PCG64", in.seedSequence(a[0]))}
		}},
		{"random.Generator", "bit_generator", 0, func(_ *interpreter, a []Value) Value {
			bits, ok := a[0].(*bitGenerator)
			if !ok {
				raise(typeError, "%s is not a bit generator", describe(a[0]))
			}
			return &generator{bits}
		}},
		{"random.RandomState", "seed?", 0, func(in *interpreter, a []Value) Value {
			if bits, ok := a[0].(*bitGenerator); ok {
				return &randomState{bits}
			}
			return &randomState{&bitGenerator{name: "MT19937", stream: in.legacyStream(a[0])}}
		}},
		{"random.SeedSequence", "entropy? * spawn_key?", 0, func(in *interpreter, a []Value) Value {
			q := in.seedSequence(a[0])
			if !isNone(a[1]) {
				q.SpawnKey = in.seedWords(a[1], 0)
			}
			return q
		}},
	}
	for _, name := range []string{"PCG64", "MT19937"} {
		all = append(all, entry{"random." + name, "seed?", 0, func(in *interpreter, a []Value) Value { return newBitGenerator(name, in.seedSequence(a[0])) }})
	}
	seeding := func(d drawing) bool { return d.name == "seed" || d.name == "set_state" }
	drawings := legacyDrawings()
	return slices.Concat(all,
		asFunctions("random.", drawings, func(in *interpreter) *random.Stream { return in.globalStream(none{}) }),
		// These replace the stream, so it need not start from the system's entropy, which would rule out --shard.
		asFunctions("random.", slices.DeleteFunc(drawings, func(d drawing) bool { return !seeding(d) }), func(in *interpreter) *random.Stream { return in.globalStream(0) }),
	)
}

// globalStream returns that of np.random's functions, which has some seed if this is its first use.
func (in *interpreter) globalStream(seed Value) *random.Stream {
	global := stateOf[globalRandom](in)
	if global.stream == nil {
		global.stream = in.legacyStream(seed)
	}
	return global.stream
}

func newBitGenerator(name string, seed *seedSequence) *bitGenerator {
	start := random.NewPCG64
	if name == "MT19937" {
		start = random.NewMT19937
	}
	stream := start(seed.SeedSequence)
	stream.Unseeded = seed.unseeded
	return &bitGenerator{name, stream, seed}
}

// entropy returns a fresh seed.
func (in *interpreter) entropy() *big.Int {
	if in.host != nil {
		in.host.Unrepeatable("drawing random numbers without a seed")
	}
	var bytes [16]byte
	cryptorand.Read(bytes[:])
	return new(big.Int).SetBytes(bytes[:])
}

func (in *interpreter) seedSequence(seed Value) *seedSequence {
	if given, ok := seed.(*seedSequence); ok {
		return given
	} else if isNone(seed) {
		fresh := in.seedSequence(fromBig(in.entropy()))
		fresh.unseeded = true
		return fresh
	}
	return &seedSequence{SeedSequence: random.SeedSequence{Entropy: in.seedWords(seed, 0)}, entropy: seed}
}

// seedWords returns the words of an integer, or of all those in a sequence.
func (in *interpreter) seedWords(seed Value, depth int) (words []uint32) {
	if a, isArray := seed.(*array); isSequence(seed) && depth < 2 || isArray && len(a.shape()) > 0 {
		for _, item := range in.items(seed) {
			words = append(words, in.seedWords(item, depth+1)...)
		}
		return words
	}
	n := in.wholeNumber(seed)
	if n.Sign() < 0 {
		raise(valueError, "expected non-negative integer")
	}
	return random.SeedWords(n)
}

// legacyStream returns that of np.random.RandomState(seed).
func (in *interpreter) legacyStream(seed Value) *random.Stream {
	if isNone(seed) {
		fresh := random.NewLegacyFromKey(random.SeedWords(in.entropy()))
		fresh.Unseeded = true
		return fresh
	}
	word := func(v Value) uint32 {
		n := in.wholeNumber(v)
		if !n.IsUint64() || n.Uint64() > math.MaxUint32 {
			raise(valueError, "Seed must be between 0 and 2**32 - 1")
		}
		return uint32(n.Uint64())
	}
	if in.isSingle(seed) {
		return random.NewLegacy(word(seed))
	}
	var key []uint32
	for _, item := range in.items(seed) {
		key = append(key, word(item))
	}
	if len(key) == 0 {
		raise(valueError, "Seed must be non-empty")
	} else if len(key) == 1 && isArray(seed) { // an array of one element passes for an integer
		return random.NewLegacy(key[0])
	}
	return random.NewLegacyFromKey(key)
}
