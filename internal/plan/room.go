package plan

import (
	"fmt"

	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// WorkspaceAlignment is what the executor rounds each allocation from a workspace up to.
const WorkspaceAlignment = 64

// Among no more than this many operands or leaves, finding those that are alike takes longer than it saves.
const few = 16

// room bounds what the executor takes from a workspace. The functions that make one mirror those of
// exec's worker, one for one: a change to either is a change to the other.
type room struct {
	// What is taken first: the runs of a layout, once for each element of a shape; or else a dense array of that shape.
	read   *layout.Layout
	gap    int
	shape  layout.Shape
	width  int
	folded bool // the shape is that of a Fold's results, so a tile does not reach further in it
	// What is taken after that, all at once, or in turn.
	after  []room
	inTurn bool
}

// size returns the bytes for a tile that reaches so far into its leaves, and how many of those are not just read.
func (r *room) size(tile, reach layout.Shape) (bytes, copies int) {
	for i := range r.after {
		if b, c := r.after[i].size(tile, reach); r.inTurn {
			bytes, copies = max(bytes, b), max(copies, c)
		} else {
			bytes, copies = bytes+b, copies+c
		}
	}
	if r.folded {
		reach = tile
	}
	own := r.width
	for i, n := range r.shape {
		own *= min(n, reach[i])
	}
	if r.read != nil {
		own *= clip(*r.read, reach).Runs(r.gap).Bytes()
	} else {
		copies += own
	}
	return bytes + layout.RoundUp(own, WorkspaceAlignment), copies
}

func (r *room) String() string {
	text := fmt.Sprint(r.gap, r.shape, r.width, r.inTurn)
	if r.read != nil {
		text += fmt.Sprint(r.read.Shape, r.read.Strides, r.read.Width)
	}
	for i := range r.after {
		text += "(" + r.after[i].String() + ")"
	}
	return text
}

func (p *Plan) roomToFill(a ops.Array) room {
	switch a := a.(type) {
	case *ops.Source:
		return p.roomForValue(a)
	case *ops.Swap:
		return p.roomForValue(a.Of)
	case *ops.Map:
		r := p.roomForInputs(a, p.WantsDense(a))
		if p.WantsDense(a) {
			r.shape, r.width = a.Shape(), a.DType().Size
		}
		return r
	case *ops.Fold:
		return p.roomForInputs(ops.AsMap(a.Of), false)
	case *ops.Gather:
		r := room{after: []room{p.roomForDense(a.Offsets)}}
		if window := a.Window(); p.Windowed(a) {
			r.read, r.gap, r.width = &window, p.Access[a.From.Data].MaxGap(), 1
		} else if !p.Addressable(a.From.Data) {
			r.read, r.gap, r.width, r.shape = &a.From.Layout, p.Access[a.From.Data].MaxGap(), 1, a.Offsets.Shape()
			r.after = append(r.after, room{shape: r.shape, width: 8 + 4}) // the host's copy of the offsets, and their order
		}
		return r
	}
	r, seen := room{inTurn: true}, map[string]bool{}
	for _, operand := range a.Operands() {
		if part := p.roomToFill(operand); len(a.Operands()) <= few {
			r.after = append(r.after, part)
		} else if key := part.String(); !seen[key] {
			seen[key], r.after = true, append(r.after, part)
		}
	}
	return r
}

func (p *Plan) roomForValue(a ops.Array) room {
	s, ok := a.(*ops.Source)
	switch {
	case !ok:
		return p.roomForDense(a)
	case p.Addressable(s.Data):
		return room{}
	}
	return room{read: &s.Layout, gap: p.Access[s.Data].MaxGap(), width: 1}
}

func (p *Plan) roomForDense(a ops.Array) room {
	_, folded := a.(*ops.Fold)
	return room{shape: a.Shape(), width: a.DType().Size, folded: folded, after: []room{p.roomToFill(a)}}
}

func (p *Plan) roomForInputs(m *ops.Map, dense bool) (r room) {
	for _, in := range m.Inputs {
		s, ok := in.(*ops.Source)
		switch {
		case !ok:
			r.after = append(r.after, p.roomForDense(in))
		case s.Data == (ops.Counter{}):
		case dense:
			r.after = append(r.after, p.roomForDense(in))
		case p.Discrete && !s.Layout.Aligned() || !s.Layout.Descends(): // so that some tile may be Crosswise
			r.after = append(r.after, p.roomForValue(s), room{shape: s.Layout.Distinct().Shape(), width: s.Type.Size})
		default:
			r.after = append(r.after, p.roomForValue(s))
		}
	}
	return r
}

// WantsDense reports whether a Map's arrays are made dense first: a GPU has a ready kernel for such a cast.
func (p *Plan) WantsDense(m *ops.Map) bool { return p.Discrete && m.Program.IsCast }

// Windowed reports whether a Gather that the device cannot address reads all that an offset
// could reach, and picks from that. Otherwise the host reads just what each offset names.
func (p *Plan) Windowed(g *ops.Gather) bool {
	const most = 4 << 20
	// Beside one offset's own read, the window may cost a read for each of the others.
	worth := (g.Count - 1) * (readCost * 5)
	return !p.Addressable(g.From.Data) && g.Reach <= min(p.Share/4, most) && (g.Reach <= p.Access[g.From.Data].MaxGap() || g.Reach <= worth)
}
