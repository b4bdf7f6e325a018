package plan

import (
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// Mapping a stretch of a file is quicker than copying it from this size on, and gains nothing past that one.
const minLent, maxLent = units.MiB, 8 * units.MiB

// lend has a pass map one tile at a time, if all that it does is show a large stretch of a file to a Sink.
func (p *planner) lend(pass *Pass) bool {
	s, isSource := pass.Array.(*ops.Source)
	_, toSink := pass.To.(*ops.Sink)
	window := min(p.Share, maxLent) &^ (minLent - 1)
	if !isSource || !toSink || p.Discrete || pass.WritesInOrder || !s.Layout.IsDense() || ops.Bytes(s) < 2*window || s.Type.Size > window {
		return false
	}
	if file, ok := s.Data.(ops.File); !ok || p.Access[file] != Positioned || !file.Mappable() {
		return false
	}
	pass.Array, pass.Lends = ops.Ravel(s), true
	pass.Grid = layout.Grid{Shape: pass.Array.Shape(), Tile: layout.Shape{window / s.Type.Size}}
	return true
}
