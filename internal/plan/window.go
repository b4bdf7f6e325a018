package plan

import (
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/tile"
	"gpuarr/internal/units"
)

// Window is the bytes of a Temp, from Start up to End, that a plan needs. Its slot holds just those.
type Window struct{ Start, End int }

// A smaller Temp is filled sooner than a window on it is planned.
const minWindowed = 64 * units.KiB

// narrow finds the Temps that are needed only in part, as by a shard or a small slice. It goes
// from the roots down, and turns to a Temp once it has met every mention of it.
func (p *planner) narrow(roots []graph.Array) {
	large := false
	for s := range p.mentions {
		_, isTemp := s.(*graph.Temp)
		large = large || isTemp && s.Size() >= minWindowed
	}
	if !large {
		return
	}
	needed, met := map[graph.Storage]Window{}, map[graph.Storage]int{}
	var visit func(whole graph.Array, parts ...graph.Array)
	visit = func(whole graph.Array, parts ...graph.Array) {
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
		for s := range graph.Sources(whole) {
			temp, ok := s.Data.(*graph.Temp)
			met[s.Data]++
			if !ok || temp.Of == nil || met[temp] < p.mentions[temp] {
				continue
			}
			content := p.Fusion.Content(temp)
			// A window starts where the whole would be aligned.
			w, unit := needed[temp], content.DType().Size*tile.Alignment
			w = Window{w.Start / unit * unit, min(layout.RoundUp(w.End, unit), temp.Size())}.toGrains(content)
			if temp.Host != nil || p.kept[temp] || temp.Size() < minWindowed || w.End-w.Start > temp.Size()/4*3 {
				visit(content, content)
				continue
			}
			p.Windows[temp] = w
			visit(content, w.parts(content)...)
		}
	}
	for _, a := range roots {
		visit(a, a)
	}
}

// parts returns the arrays whose elements, one after another, are those of a in the window.
func (w Window) parts(a graph.Array) (parts []graph.Array) {
	width := a.DType().Size
	for _, box := range layout.Boxes(a.Shape(), w.Start/width, w.End/width) {
		parts = append(parts, a.View(box))
	}
	return parts
}

// fills returns the passes that fill what is needed of a Temp.
func (p *planner) fills(temp *graph.Temp) (passes Passes) {
	w, ok := p.Windows[temp]
	if !ok {
		return Passes{{Array: p.unwrap(p.Fusion.Content(temp), temp), To: temp}}
	}
	at := 0
	for _, part := range w.parts(p.Fusion.Content(temp)) {
		passes = append(passes, &Pass{Array: part, To: temp, at: new(dense(part).Shifted(at))})
		at += graph.Bytes(part)
	}
	return passes
}

// sizeOf returns the bytes that a Storage takes in its slot.
func (p *Plan) sizeOf(s graph.Storage) int {
	if w, ok := p.Windows[s]; ok {
		return w.End - w.Start
	}
	return s.Size()
}

func dense(a graph.Array) layout.Layout { return layout.Dense(a.Shape(), a.DType().Size) }
