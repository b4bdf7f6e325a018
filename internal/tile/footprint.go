package tile

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/backend"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// allocation is some workspace: a dense array, or the runs that cover a layout, once for each element of a shape.
type allocation struct {
	shape layout.Shape
	width int
	read  *layout.Layout // nil for a dense array
	gap   int            // that a run continues across
	// size, if set, gives the bytes for the shapes of a tile and of what it needs instead.
	size func([]layout.Shape) int
	// input is the number of the input of the root that it is for, plus one; or zero if it is for the root itself.
	input int
}

// bytes returns the size for a piece of some shape, or with that nil for the whole.
func (a allocation) bytes(piece layout.Shape) int {
	size := a.width * layout.Clip(a.shape, piece).Size()
	if a.read != nil {
		part := *a.read
		part.Shape = layout.Clip(part.Shape, piece)
		size *= part.Runs(a.gap).Bytes()
	}
	return size
}

// scope is the allocations that are given back together, and the scopes within it, in order.
type scope struct {
	steps []step
	seen  map[string]bool // the inner scopes since the last allocation, once they are many
}

// step is an allocation, or an inner scope.
type step struct {
	allocation
	inner *scope
	kept  bool // what the inner scope takes is not given back
}

// Among no more than this many inner scopes, finding those that are alike takes longer than it saves.
const few = 16

// add leaves out an inner scope that is like an earlier one, as those of a join of thousands of files are.
func (s *scope) add(inner *scope) {
	if len(inner.steps) == 0 {
		return
	}
	if len(s.steps) >= few {
		key := inner.String()
		if s.seen[key] {
			return
		}
		if s.seen == nil {
			s.seen = map[string]bool{}
		}
		s.seen[key] = true
	}
	s.steps = append(s.steps, step{inner: inner})
}

func (s *scope) String() string {
	var b strings.Builder
	for _, step := range s.steps {
		if step.inner != nil {
			fmt.Fprint(&b, "(", step.inner, ")", step.kept)
			continue
		}
		fmt.Fprint(&b, step.shape, step.width, step.gap, step.input, step.size != nil, ";")
		if step.read != nil {
			fmt.Fprint(&b, step.read.Shape, step.read.Strides, step.read.Width)
		}
	}
	return b.String()
}

// peak returns the most bytes that a scope has at once, and the most of those that are not just read.
func (s *scope) peak(pieces []layout.Shape) (bytes, copies int) {
	var held, heldCopies int
	for _, step := range s.steps {
		var inner, innerCopies int
		if step.inner != nil {
			inner, innerCopies = step.inner.peak(pieces)
		} else {
			size := step.bytes(pieces[step.input])
			if step.size != nil {
				size = step.size(pieces)
			}
			held += layout.RoundUp(size, Alignment)
			if step.read == nil {
				heldCopies += size
			}
		}
		bytes, copies = max(bytes, held+inner), max(copies, heldCopies+innerCopies)
		if step.kept {
			held += inner
		}
	}
	return bytes, copies
}

// dryRun notes what an Evaluator allocates.
type dryRun struct {
	current  *scope
	inputs   []graph.Array       // of the root, if it is an Op
	parts    map[graph.Array]int // of those, with their numbers
	input    int                 // as in allocation
	mappings int                 // that a tile makes
}

func (d *dryRun) note(a allocation) {
	a.input = d.input
	d.current.steps, d.current.seen = append(d.current.steps, step{allocation: a}), nil
}

// keep has the inner scope that has just ended count until the current one does.
func (d *dryRun) keep() {
	if d != nil {
		d.current.steps[len(d.current.steps)-1].kept = true
	}
}

func (d *dryRun) scope() func() {
	outer := d.current
	d.current = &scope{}
	return func() {
		outer.add(d.current)
		d.current = outer
	}
}

// enter has allocations count for an array, if that is an input of the root, until the function that it returns is called.
func (d *dryRun) enter(a graph.Array) func() {
	if d == nil || d.input > 0 {
		return func() {}
	}
	d.input = d.numberOf(a)
	return func() { d.input = 0 }
}

// numberOf returns one more than the number of the root's input that an array is, or is a part of; or else zero.
func (d *dryRun) numberOf(a graph.Array) int { return max(slices.Index(d.inputs, a)+1, d.parts[a]) }

// Footprint tells how much workspace the tiles of an array take.
type Footprint struct {
	root graph.Array
	all  scope
	// Mappings is how many stretches of files each tile maps.
	Mappings int
}

// Measure makes a dry run of an array. Unless its target is addressable, each tile is first computed in the workspace.
func Measure(settings Settings, a graph.Array, addressable bool) *Footprint {
	f := &Footprint{root: a}
	e := &Evaluator{Settings: settings, dry: &dryRun{current: &f.all}}
	if op, ok := a.(*graph.Op); ok {
		e.dry.inputs, e.dry.parts = op.Inputs, map[graph.Array]int{}
	}
	// Only the device and the workspace can fail, and a dry run has neither.
	if addressable {
		_ = e.Fill(backend.View{Layout: layout.Dense(a.Shape(), a.DType().Size)}, a)
	} else {
		_, _ = e.Dense(a)
	}
	f.Mappings = e.dry.mappings
	return f
}

// Pieces returns the shape of a tile and then, if the array is an Op, the most that such a tile needs of each of its inputs.
func (f *Footprint) Pieces(tile layout.Shape) []layout.Shape {
	pieces := []layout.Shape{tile}
	op, ok := f.root.(*graph.Op)
	if !ok {
		return pieces
	}
	for i, need := range op.Needs(tile) {
		pieces = append(pieces, need.Shape())
		// A dry run cannot tell two inputs apart that are one array.
		first := pieces[slices.Index(op.Inputs, op.Inputs[i])+1]
		for axis, n := range pieces[i+1] {
			first[axis] = max(first[axis], n)
		}
	}
	return pieces
}

// Size returns enough workspace for any tile that needs no more than some Pieces, and how much of that is not just read.
func (f *Footprint) Size(pieces []layout.Shape) (bytes, copies int) { return f.all.peak(pieces) }
