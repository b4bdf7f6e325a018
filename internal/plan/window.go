package plan

import (
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// Window is the bytes of a Temp, from Start up to End, that a plan needs. Its slot holds just those.
type Window struct{ Start, End int }

// A smaller Temp is filled sooner than a window on it is planned.
const minWindowed = 64 * units.KiB

// narrow finds the Temps that are needed only in part, as by a shard or a small slice. It goes
// from the roots down, and turns to a Temp once it has met every mention of it.
func (p *planner) narrow(roots []ops.Array) {
	large := false
	for s := range p.mentions {
		_, isTemp := s.(*ops.Temp)
		large = large || isTemp && s.Size() >= minWindowed
	}
	if !large {
		return
	}
	needed, met := map[ops.Storage]Window{}, map[ops.Storage]int{}
	var visit func(whole ops.Array, parts ...ops.Array)
	visit = func(whole ops.Array, parts ...ops.Array) {
		for _, part := range parts {
			for _, r := range readsOf(part) {
				low, high := r.Layout.Extent()
				w, seen := needed[r.Data]
				if !seen {
					w.Start = low
				}
				needed[r.Data] = Window{min(w.Start, low), max(w.End, high+r.reach)}
			}
		}
		for s := range ops.Sources(whole) {
			temp, ok := s.Data.(*ops.Temp)
			if met[s.Data]++; !ok || temp.Of == nil || met[temp] < p.mentions[temp] {
				continue
			}
			// A window starts where the whole would be aligned.
			w, unit := needed[temp], temp.Of.DType().Size*WorkspaceAlignment
			w = Window{w.Start / unit * unit, min(layout.RoundUp(w.End, unit), temp.Size())}
			if temp.Digest != nil || p.kept[temp] || temp.Size() < minWindowed || w.End-w.Start > temp.Size()/4*3 {
				visit(temp.Of, temp.Of)
				continue
			}
			p.Windows[temp] = w
			visit(temp.Of, w.parts(temp.Of)...)
		}
	}
	for _, a := range roots {
		visit(a, a)
	}
}

// parts returns the arrays whose elements, one after another, are those of a in the window.
func (w Window) parts(a ops.Array) (parts []ops.Array) {
	width := a.DType().Size
	for _, box := range layout.Boxes(a.Shape(), w.Start/width, w.End/width) {
		parts = append(parts, a.View(box))
	}
	return parts
}

// fills returns the passes that fill what is needed of a Temp.
func (p *planner) fills(temp *ops.Temp) (passes Passes) {
	w, ok := p.Windows[temp]
	if !ok {
		return Passes{{Array: p.unwrap(temp.Of), To: temp}}
	}
	at := 0
	for _, part := range w.parts(temp.Of) {
		passes = append(passes, &Pass{Array: part, To: temp, at: new(dense(part).Shifted(at))})
		at += ops.Bytes(part)
	}
	return passes
}

// sizeOf returns the bytes that a Storage takes in its slot.
func (p *Plan) sizeOf(s ops.Storage) int {
	if w, ok := p.Windows[s]; ok {
		return w.End - w.Start
	}
	return s.Size()
}

// Locate returns where the elements of a leaf lie in the place of its Storage.
func (p *Plan) Locate(s *ops.Source) layout.Layout { return s.Layout.Shifted(-p.Windows[s.Data].Start) }

func dense(a ops.Array) layout.Layout { return layout.Dense(a.Shape(), a.DType().Size) }
