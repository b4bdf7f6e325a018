package script

import (
	"errors"
	"slices"

	"gpuarr/internal/eager"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/plan"
	"gpuarr/internal/units"
)

// Building and fusing the graph of one of NumPy's functions takes far longer than computing it for small arrays. So a call that
// keeps coming with the same outline, which is all of its arguments but the elements of its arrays, is recorded and from then on replayed.
//
// It is recorded in an interpreter of its own, over arrays whose elements are hidden. Whatever it reads of those becomes a guard,
// which each replay checks. A call that has an effect, or gives anything but numbers and new arrays, is never recorded.

// replays holds what an interpreter knows of calls, by their outlines.
type replays struct {
	known map[string]*replay
	bytes int
	// unplanned counts the products that short cuts have made. They round otherwise than a graph does, so a call with one is not recorded.
	unplanned int
	outline   outline
}

type replay struct {
	*signature // which tells functions of one name apart
	// gave is the outline of the last result, until the call is recorded. It is empty if that cannot be done.
	gave      string
	recording *eager.Recording
	result    Value // with a recordedArray for each array
	bytes     int   // of those arrays
}

// recordedArray is an array that a replay leaves in some memory.
type recordedArray struct {
	form              *eager.Form
	elements          []byte
	scalar, unordered bool
	isBase            bool
}

// The bytes of all that is known of calls, and of one entry without its texts.
const maxReplays, entryBytes = 4 * units.MiB, 256

// callOrReplay is callBuiltin, from a place in the script. The site counts only those calls that build a graph.
func (in *interpreter) callOrReplay(s *site, f *function, args []Value, inPlace bool) Value {
	if s.wait > 0 {
		made := in.made
		result := in.callBuiltin(f, args, inPlace)
		s.wait, s.credit = s.wait-int32(bit(in.made != made)), firstCredit
		return result
	}
	o := &in.replays.outline
	defer o.release()
	o.start(f.name)
	isPlain := in.engine != nil && o.add(tuple(args), true)
	r := in.replays.known[string(o.text)]
	if isPlain && r != nil && r.signature == f.signature {
		if result := in.replayed(r, f, args, inPlace); result != nil {
			s.credit = min(s.credit+1, fullCredit)
			return result
		}
	}
	s.miss()
	if isPlain && r == nil && isNumPys(f) {
		return in.firstCall(f, args, inPlace)
	}
	return in.callBuiltin(f, args, inPlace)
}

// firstCall makes the call that was last outlined, and notes whether to record it if it comes again.
func (in *interpreter) firstCall(f *function, args []Value, inPlace bool) Value {
	key, given := string(in.replays.outline.text), slices.Clone(in.replays.outline.arrays)
	made, unplanned := in.made, in.replays.unplanned
	result, r := in.callBuiltin(f, args, inPlace), &replay{signature: f.signature}
	if in.made != made && in.replays.unplanned == unplanned {
		r.gave = outlineOfNew(result, given)
	}
	in.replays.keep(len(key) + len(r.gave) + entryBytes)
	in.replays.known[key] = r
	return result
}

// keep makes room for some bytes, if need be by forgetting all calls.
func (r *replays) keep(bytes int) {
	if r.known == nil || r.bytes+bytes > maxReplays {
		r.known, r.bytes = map[string]*replay{}, 0
	}
	r.bytes += bytes
}

// isNumPys reports whether a function is one of NumPy's, or a method of a ufunc or of an array.
func isNumPys(f *function) bool {
	name := lastPart(f.name)
	own := tables().numpy[f.name]
	if owner := tables().numpy[f.name[:max(len(f.name)-len(name)-1, 0)]]; own == nil && owner != nil {
		own = owner.members[name]
	}
	method := tables().methods[f.name]
	return own == f || method != nil && method.signature == f.signature
}

// replayed returns the result of the call that was last outlined, or nil if it must be made.
func (in *interpreter) replayed(r *replay, f *function, args []Value, inPlace bool) Value {
	if r.recording == nil && r.gave == "" {
		return nil
	}
	o := &in.replays.outline
	for _, a := range o.arrays {
		if keepsStrides(a.form) {
			low, _ := a.strides().Extent()
			a = in.strided(a, a.dtype(), layout.Dense(layout.Shape{spanOf(a.strides())}, a.dtype().Size).Shifted(low))
		}
		operand, ok := in.near(a)
		if !ok {
			return nil
		}
		o.operands = append(o.operands, operand)
	}
	if r.recording == nil {
		in.record(r, f, args, inPlace, o.operands)
	}
	if r.recording == nil || !r.recording.Replay(o.operands) || !in.roomFor(r.bytes) {
		return nil
	}
	for _, a := range o.arrays {
		in.consume(a)
	}
	return replaced(r.result, func(v Value) Value {
		if a, isArray := v.(*recordedArray); isArray {
			return a.copy(in)
		}
		return v
	})
}

// copy returns the array as the last replay has left it, in a memory for which room has been taken.
func (a *recordedArray) copy(in *interpreter) *array {
	if a.scalar && a.form.Type.IsWord() {
		return in.loadScalar(a.form.Type, a.elements, 0)
	}
	made := in.arrayOf(a.form, a.elements)
	made.scalar, made.memory.unordered = a.scalar, a.unordered
	if a.isBase {
		made.memory.base = made
	}
	return made
}

// record gives a call its recording, if it can have one.
func (in *interpreter) record(r *replay, f *function, args []Value, inPlace bool, operands []eager.Array) {
	gave, recording := r.gave, in.engine.Record()
	r.gave = ""
	// This ends a call that fails or turns to the host. It is then made as usual, which raises any error.
	defer func() { _ = recover() }()
	own := &interpreter{isScript: true}
	own.host, own.recording = noHost{}, recording
	var hidden []*array
	args = replaced(tuple(args), func(v Value) Value {
		a, isArray := v.(*array)
		if !isArray || a.memory == immediate {
			return v
		}
		stand := own.newArray(recording.Operand(&operands[len(hidden)]))
		if keepsStrides(a.form) {
			low, _ := a.strides().Extent()
			stand = own.strided(stand, a.dtype(), a.strides().Shifted(-low))
		}
		stand.readOnly, stand.memory.unordered, hidden = a.readOnly, a.memory.unordered, append(hidden, stand)
		return stand
	}).(tuple)
	result := own.callBuiltin(f, args, inPlace)
	isChanged := func(a *array) bool { return a.memory.changes > 0 || a.memory.kin != nil }
	if outlineOfNew(result, hidden) != gave || slices.ContainsFunc(hidden, isChanged) || len(own.states) > 0 {
		return
	}
	var (
		arrays   []*recordedArray
		contents []graph.Array
	)
	result = replaced(result, func(v Value) Value {
		a, isArray := v.(*array)
		if !isArray {
			return v
		}
		recorded := &recordedArray{form: a.form, scalar: a.scalar, unordered: a.memory.unordered, isBase: a.memory.base == a}
		arrays, contents = append(arrays, recorded), append(contents, a.content())
		return recorded
	})
	elements, ok := recording.Compute(contents...)
	if !ok {
		return
	}
	for i, a := range arrays {
		a.elements = elements[i]
		r.bytes += len(a.elements)
	}
	in.replays.keep(recording.Size())
	r.recording, r.result = recording, result
}

// noHost is that of a call that is being recorded, which may ask nothing of it.
type noHost struct{ Host }

func (noHost) Describes() bool { return false }

func (noHost) Read(plan.Work, ...graph.Array) ([][]byte, error) {
	return nil, errors.New("the call needs a plan")
}

// replaced returns a copy of some nested sequences and keywords, with what a function makes of each other value.
func replaced(v Value, replace func(Value) Value) Value {
	all := func(items []Value) []Value {
		return mapped(items, func(item Value) Value { return replaced(item, replace) })
	}
	switch v := v.(type) {
	case tuple:
		return tuple(all(v))
	case *list:
		return &list{items: all(v.items)}
	case *namedTuple:
		return &namedTuple{v.class, all(v.items)}
	case keyword:
		return keyword{v.name, replaced(v.value, replace)}
	}
	return replace(v)
}
