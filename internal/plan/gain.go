package plan

import (
	"time"

	"gpuarr/internal/graph"
)

// Rough prices in nanoseconds, for telling whether a GPU is worth starting.
const (
	cpuByteCost     = 0.1  // for one core
	cpuMemoryCost   = 0.01 // for a byte, however many cores there are
	cpuAdditionCost = 0.03 // for each byte of an element, on one core
	gpuByteCost     = 0.002
	linkByteCost    = 0.08
	launchCost      = 25e3
)

// GainOnGPU estimates how much sooner a GPU that is ready would finish the plan than some cores; that may be negative.
// It looks at the graph alone, so that no budget changes the choice of a device.
func (p *Plan) GainOnGPU(cores int) time.Duration {
	gain, moved := 0.0, map[graph.Storage]bool{}
	for _, step := range p.untiled {
		passes, _ := step.(Passes)
		for _, pass := range passes {
			bytes, additions, launches := float64(graph.Bytes(pass.Array)), 0.0, 0
			var core, gpu float64
			for node := range graph.Nodes(pass.Array) {
				if op, ok := node.(*graph.Op); ok {
					if priced, ok := op.Primitive.(graph.Priced); ok {
						onCore, onGPU := priced.Price(op)
						core, gpu = core+onCore, gpu+onGPU
					}
				}
				switch node := node.(type) {
				case graph.Node:
					additions += float64(node.Cost()) * float64(graph.Bytes(node))
					if node.Cost() == 0 { // it moves each operand by itself
						launches += len(node.Operands())
					}
				case *graph.Source:
					size := float64(node.Layout.Distinct().Shape().Size() * node.Type.Size)
					if _, isFile := node.Data.(graph.File); isFile && !moved[node.Data] {
						gain, moved[node.Data] = gain-size*linkByteCost, true
					}
					bytes += size
				}
			}
			if _, isFile := pass.To.(graph.File); isFile {
				gain -= float64(graph.Bytes(pass.Array)) * linkByteCost
			}
			onCPU := max((bytes*cpuByteCost+additions*cpuAdditionCost+core)/float64(cores), bytes*cpuMemoryCost)
			gain += onCPU - gpu - bytes*gpuByteCost - float64(max(launches, 1))*launchCost
		}
	}
	return time.Duration(min(max(gain, -1e18), 1e18))
}

// GainOfStatement is GainOnGPU for an elementwise statement that the CPU computes with no plan. Its result has some bytes, each of a cost in additions.
func GainOfStatement(bytes, cost, cores int) time.Duration {
	const planning = 60e3
	onCPU := float64(bytes) * max(float64(cost)*cpuAdditionCost/float64(cores), 2*cpuMemoryCost)
	return time.Duration(onCPU - 2*float64(bytes)*gpuByteCost - launchCost - planning)
}
