package plan

import (
	"math"
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

const (
	// A smaller array that is in the page cache is done before a second pass could pay.
	minBlocked = 32 * units.MiB
	// Each axis that is cut into blocks doubles the passes, for what is left at its end.
	maxBlockedAxes = 4
)

// throughBlocks returns two steps that do a pass by way of scratch, if that is clearly quicker.
//
// A tile of M elements is transposed with runs of M^1/2 at both ends. If the first step writes blocks of
// M^2/3, its tiles can lie along the input's rows and those of the second along the output's, and all runs are that long.
func (p *planner) throughBlocks(pass *Pass) (fill, drain Passes) {
	a, to, size := pass.Array, p.Access[pass.To], graph.Bytes(pass.Array)
	if !to.onDisk() || size <= p.Share || size < minBlocked && !p.cold(pass.To) || !pass.isPlain() || p.streams(a) {
		return nil, nil
	}
	m, width := newModel(p.Plan, pass), float64(a.DType().Size)
	if m.hasChunks() {
		return nil, nil // those that wait in scratch serve as blocks
	}
	elements := math.Pow(float64(p.Share)/2/width, 2.0/3)
	temp := &graph.Temp{Of: a, Label: "blocks of the result"}
	fill, drain = inBlocks(pass, temp, m.grow(int(2*elements*width), 1, false).tile)
	p.Access[temp] = InScratch
	time := 0.0
	for _, part := range slices.Concat(fill, drain) {
		time += newModel(p.Plan, part).grow(p.Share, 1, false).time
	}
	if fill == nil || m.grow(p.Share, 1, false).time < 1.5*time || p.Disk == nil || p.Disk()/2 < size {
		delete(p.Access, temp)
		return nil, nil
	}
	// Each use of the scratch is over before the next begins.
	if p.blocks == nil {
		p.blocks = &Slot{Access: InScratch, Label: temp.Label}
	}
	p.Storages, p.Slots[temp], p.blocks.Size = append(p.Storages, temp), p.blocks, max(p.blocks.Size, size)
	return fill, drain
}

// isPlain reports whether a pass only sets all of its Storage to the elements of an array that can be cut in any way.
func (p *Pass) isPlain() bool {
	_, isOp := p.Array.(*graph.Op)
	return !isOp && graph.HostFillOf(p.To) == nil && p.Split == nil && p.at == nil
}

// inBlocks returns the passes that put an array into a Temp block after block, and those that
// take it from there to where it belongs. There are none if strides cannot cut it so.
func inBlocks(pass *Pass, temp *graph.Temp, block layout.Shape) (fill, drain Passes) {
	regions, shape := []layout.View{layout.Whole(pass.Array.Shape())}, pass.Array.Shape()
	cut := 0
	for axis, n := range shape {
		if block[axis] == 1 || block[axis] == n {
			continue
		}
		cut++
		if cut > maxBlockedAxes {
			return nil, nil
		}
		rest := n % block[axis]
		for i := 0; rest > 0 && i < len(regions); i += 2 {
			end := layout.Box(slices.Clone(regions[i].Start), regions[i].Shape())
			end.Start[axis], end.Axes[axis].Len, regions[i].Axes[axis].Len = n-rest, rest, n-rest
			regions = slices.Insert(regions, i+1, end)
		}
	}
	used := 0
	for _, region := range regions {
		// Each axis becomes two: which block, and where in it.
		var split layout.Shape
		order, back := make([]int, 2*len(shape)), make([]int, 2*len(shape))
		for axis, n := range region.Shape() {
			split = append(split, n/min(block[axis], n), min(block[axis], n))
			order[axis], order[len(shape)+axis], back[2*axis], back[2*axis+1] = 2*axis, 2*axis+1, axis, len(shape)+axis
		}
		part := graph.Restride(pass.Array.View(region), split)
		target, ok := pass.Target().View(region).Reshape(split)
		if part == nil || !ok || cut == 0 {
			return nil, nil
		}
		part = part.View(layout.Permutation(split, order))
		blocks := &graph.Source{Data: temp, Type: part.DType(), Layout: dense(part).Shifted(used)}
		fill = append(fill, &Pass{Array: part, To: temp, at: &blocks.Layout})
		drain = append(drain, &Pass{Array: blocks.View(layout.Permutation(part.Shape(), back)), To: pass.To, at: &target})
		used += graph.Bytes(part)
	}
	return fill, drain
}
