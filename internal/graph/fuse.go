package graph

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"gpuarr/internal/layout"
)

// Fusion is some arrays as they are to be computed: with no Ref in them, and with neighbouring Maps made one.
// Making it changes nothing in the graph that it comes from.
type Fusion struct {
	Roots []Array

	room     Room
	contents map[Storage]Array // of the Temps and Operands behind the roots
	values   map[*shared]Array // that have been finished, or put into a Temp

	uses    map[*shared]*uses
	entered map[Storage]bool
	loops   int // counts the loops over elements that there will be

	built    map[builtKey]Array
	cuts     map[Array]Array  // Maps that were too large to fuse further, and their Temps
	finished map[string]Array // Postponed values, by their Key and the identity of their operands
	numbers  map[any]int      // of the storages and nodes that those identities mention
}

// Fuse is FuseWithin for one thread of the CPU and any amount of memory.
func Fuse(roots []Array, calls []*Call, live []Array) *Fusion {
	return FuseWithin(Room{Workers: 1, Share: layout.MaxBytes}, roots, calls, live)
}

// FuseWithin fuses some roots, the arrays of some calls, and all that lies behind them. Later work may use the live arrays.
//
// It goes through the shared values from the roots down, so all uses of one are known when it is
// reached. A value goes into a Temp if those would otherwise repeat more work than that costs.
func FuseWithin(room Room, roots []Array, calls []*Call, live []Array) *Fusion {
	f := &Fusion{
		room:     room,
		contents: map[Storage]Array{}, values: map[*shared]Array{}, uses: map[*shared]*uses{}, entered: map[Storage]bool{},
		built: map[builtKey]Array{}, cuts: map[Array]Array{}, finished: map[string]Array{}, numbers: map[any]int{},
	}
	all := slices.Clone(roots)
	var operands []Storage
	for _, c := range calls {
		operands = append(operands, c.unfilled()...)
	}
	for _, s := range operands {
		all = append(all, f.Content(s))
	}
	var order []*shared
	traversal{Fusion: f, storage: func(Storage) bool { return true }, after: func(s *shared) { order = append(order, s) }, seen: map[any]bool{}}.all(all)
	for _, a := range roots {
		f.demandApart(a)
	}
	f.enter(operands)
	needed := map[*shared]bool{}
	for _, a := range live {
		if r, ok := a.(*Ref); ok {
			needed[r.value] = true
		}
	}
	for _, s := range slices.Backward(order) {
		f.decide(s, needed[s])
	}
	f.Roots = Transform(roots, f.build)
	f.buildContents(operands)
	return f
}

// Content returns the fused array that a Temp or an Operand is to be filled with. It is nil for any other Storage, and once that is filled.
func (f *Fusion) Content(s Storage) Array {
	if a := f.contents[s]; a != nil {
		return a
	}
	switch s := s.(type) {
	case *Temp:
		return s.Of
	case *Operand:
		if !s.Call.done {
			return s.Initial
		}
	}
	return nil
}

// Commit has the graph remember what has been fused. That is for when it has been computed: arrays that
// are still lazy will then read the Temps that were filled, instead of working their values out again.
func (f *Fusion) Commit() {
	for s, value := range f.values {
		s.Operands, s.Finish, s.Rewrite, s.measure = []Array{value}, nil, nil, measureOf(value)
	}
	for s, content := range f.contents {
		switch s := s.(type) {
		case *Temp:
			s.Of = content
		case *Operand:
			s.Initial = content
		}
	}
}

// uses are the views of a shared value that are wanted. Two that are equal and in one loop are one.
type uses struct {
	seen     map[use]bool
	views    []layout.View
	loops    []int
	elements float64
	held     bool // it goes into a Temp
}

type use struct {
	loop int
	view string
}

type builtKey struct {
	value *shared
	view  string
}

func viewKey(v layout.View) string {
	key := binary.AppendUvarint(make([]byte, 0, 64), uint64(len(v.Start)))
	for _, start := range v.Start {
		key = binary.AppendVarint(key, int64(start))
	}
	for _, axis := range v.Axes {
		if axis.Len == 1 {
			axis = layout.Axis{Len: 1}
		}
		for _, n := range [...]int{axis.From, axis.Step, axis.Len} {
			key = binary.AppendVarint(key, int64(n))
		}
	}
	return string(key)
}

// demandApart notes that a is worked out in a loop of its own.
func (f *Fusion) demandApart(a Array) {
	f.loops++
	f.demand(a, f.loops)
}

// demand notes the uses of shared values that working out a in some loop makes.
func (f *Fusion) demand(a Array, loop int) {
	if Bytes(a) == 0 {
		return
	}
	switch a := a.(type) {
	case *Source:
		f.enter(behind(a.Data))
	case *Ref:
		if f.uses[a.value] == nil {
			f.uses[a.value] = &uses{seen: map[use]bool{}}
		}
		u, key := f.uses[a.value], use{loop, viewKey(a.view)}
		if !u.seen[key] {
			u.seen[key], u.views, u.loops = true, append(u.views, a.view), append(u.loops, loop)
			u.elements += float64(a.shape.Size())
		}
	case *Map:
		for _, in := range a.Inputs {
			f.demand(in, loop)
		}
	default:
		for _, operand := range a.Operands() {
			f.demandApart(operand)
		}
	}
}

// enter demands the contents of some storages, once each.
func (f *Fusion) enter(storages []Storage) {
	for _, s := range storages {
		if !f.entered[s] {
			f.entered[s] = true
			f.demandApart(f.Content(s))
		}
	}
}

const (
	// Writing an element to a Temp and reading it back costs about as much as this many additions.
	tempCost = 8
	// Many views of a long chain multiply from step to step, even if they are small.
	manyViews, longChain = 16, 8
)

// decide chooses whether a value goes into a Temp, and passes its uses on to its operands.
func (f *Fusion) decide(s *shared, live bool) {
	u := f.uses[s]
	if u == nil {
		return
	}
	times := u.elements / float64(s.Shape.Size())
	if live && times > 0.5 {
		times++
	}
	u.held = (times-1)*float64(s.cost) > tempCost || len(u.views) > manyViews && s.height > longChain
	if u.held || s.pending() {
		for _, operand := range s.Operands {
			f.demandApart(operand)
		}
		return
	}
	for i, v := range u.views {
		f.demand(s.Operands[0].View(v), u.loops[i])
	}
}

func (f *Fusion) buildContents(storages []Storage) {
	for _, s := range storages {
		if f.contents[s] == nil {
			f.contents[s] = f.Content(s) // the Operands of a call are behind one another
			f.contents[s] = f.build(f.contents[s])
		}
	}
}

// build returns an array fused.
func (f *Fusion) build(a Array) Array {
	if Bytes(a) == 0 {
		return Dense(nil, a.DType(), a.Shape())
	}
	switch a := a.(type) {
	case *Source:
		f.buildContents(behind(a.Data))
		return a
	case *Ref:
		key := builtKey{a.value, viewKey(a.view)}
		if f.built[key] == nil {
			f.built[key] = f.build(f.valueOf(a.value).View(a.view))
		}
		return f.built[key]
	case *Map:
		if !a.fused {
			a = f.merge(a, Transform(a.Inputs, f.build))
			a.fused = true
		}
		return a
	}
	return a.(Node).WithOperands(Transform(a.Operands(), f.build))
}

// valueOf returns what the views of a shared value are to be taken of, which lies in a Temp if the value is to be held.
func (f *Fusion) valueOf(s *shared) Array {
	held := f.uses[s] != nil && f.uses[s].held
	switch {
	case f.values[s] != nil:
		return f.values[s]
	case !s.pending() && !held:
		return s.Operands[0]
	}
	operands := Transform(s.Operands, f.build)
	value := operands[0]
	if s.pending() {
		value = f.finish(s, operands)
	}
	if _, isSource := value.(*Source); held && !isSource {
		value = f.hold(value, "a value that is used more than once")
	}
	f.values[s] = value
	return value
}

func (f *Fusion) finish(s *shared, operands []Array) Array {
	if s.Key == "" {
		return f.make(s, operands)
	}
	key := s.Key
	for _, operand := range operands {
		key += " " + f.identity(operand)
	}
	if f.finished[key] == nil {
		f.finished[key] = f.make(s, operands)
	}
	return f.finished[key]
}

// make returns a pending value, fused.
func (f *Fusion) make(s *shared, operands []Array) Array {
	if s.Rewrite != nil {
		return f.build(s.Rewrite(f.room, operands))
	}
	return f.build(s.Finish(operands))
}

// hold puts an array that is fused into a Temp.
func (f *Fusion) hold(a Array, label string) *Source {
	s := Materialise(a, label)
	f.contents[s.Data] = a
	return s
}

// identity is the same for two fused arrays only if they have the same elements.
func (f *Fusion) identity(a Array) string {
	switch a := a.(type) {
	case *Source:
		return fmt.Sprint(f.number(a.Data), a.Type.Code(), a.Layout)
	case *Swap:
		return "swapped " + f.identity(a.Of)
	case *Map:
		id := fmt.Sprintf("%q%v%v(", a.Program.Key, a.Program.Parameters(), a.shape)
		for _, in := range a.Inputs {
			id += f.identity(in) + ","
		}
		return id + ")"
	}
	return strconv.Itoa(f.number(a))
}

// number gives each object a number of its own. An address would not do, as a collected object's is used again.
func (f *Fusion) number(object any) int {
	if f.numbers[object] == 0 {
		f.numbers[object] = len(f.numbers) + 1
	}
	return f.numbers[object]
}
