package plan

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"gpuarr/internal/graph"
)

// Rough prices in nanoseconds, for telling whether a GPU is worth starting. Those of a GPU are for one with referenceBandwidth.
const (
	cpuByteCost     = 0.1   // for one core
	cpuMemoryCost   = 0.014 // for a byte, however many cores there are
	cpuAdditionCost = 0.03  // for each byte of an element, on one core
	gpuByteCost     = 0.001
	linkByteCost    = 0.08
	launchCost      = 25e3
	planningCost    = 60e3  // for a statement
	waitCost        = 200e3 // for a plan of its own

	referenceBandwidth = 3.35e12
	// Cores share caches, and often a physical core, so their speed together grows by this power of their number.
	coreScaling = 0.8
)

// Gain is how much sooner a GPU that is ready would finish some work than the CPU. The parts are in nanoseconds.
type Gain struct {
	// saved is the CPU's time less that of feeding a GPU, and onGPU is the GPU's own.
	saved, onGPU float64
}

// Plus returns the sum with a multiple of another.
func (g Gain) Plus(other Gain, times float64) Gain {
	return Gain{g.saved + times*other.saved, g.onGPU + times*other.onGPU}
}

// On returns the gain, which may be negative, on a GPU whose memory moves some bytes a second. Its other speeds
// are taken to be in step with that. Zero stands for one that is not known, and may be among the fastest.
func (g Gain) On(bandwidth float64) time.Duration {
	return time.Duration(min(max(g.saved-g.onGPU*referenceBandwidth/cmp.Or(bandwidth, referenceBandwidth), -1e18), 1e18))
}

func onCores(cores int, bytes, additions, other float64) float64 {
	return max((bytes*cpuByteCost+additions*cpuAdditionCost+other)/math.Pow(float64(cores), coreScaling), bytes*cpuMemoryCost)
}

// GainOnGPU estimates the plan's, beside some cores. It looks at the graph alone, so that no budget changes the choice of a device.
func (p *Plan) GainOnGPU(cores int) (gain Gain) {
	moved := map[graph.Storage]bool{}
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
					if isOnHost(node.Data) && !moved[node.Data] {
						gain.saved, moved[node.Data] = gain.saved-size*linkByteCost, true
					}
					bytes += size
				}
			}
			if _, isFile := pass.To.(graph.File); isFile {
				gain.saved -= float64(graph.Bytes(pass.Array)) * linkByteCost
			}
			gain.saved += onCores(cores, bytes, additions, core) - float64(max(launches, 1))*launchCost
			gain.onGPU += gpu + bytes*gpuByteCost
		}
	}
	return gain
}

func isOnHost(s graph.Storage) bool {
	temp, isTemp := s.(*graph.Temp)
	return s != graph.Counter{} && (!isTemp || temp.Host != nil)
}

// AddKernels adds a key for each kernel that a GPU would have to compile, or about so.
func (p *Plan) AddKernels(keys map[string]bool) {
	for _, step := range p.untiled {
		passes, _ := step.(Passes)
		for _, pass := range passes {
			for node := range graph.Nodes(pass.Array) {
				if m, ok := node.(*graph.Map); ok {
					keys[m.Program.Key] = true
				} else if op, ok := node.(*graph.Op); ok {
					keys[fmt.Sprintf("%T %v", op.Primitive, op.DType())] = true
				}
			}
		}
	}
}

// Statement is work that a script has done on the CPU with no plan.
type Statement struct {
	// Bytes are those read and written, and Additions the cost of the arithmetic times the bytes of its results.
	Bytes, Additions int
	// Since the last statement, the script has done things for which it would have had to wait for a GPU, or upload some bytes.
	Waits, Uploads int
}

// GainOnGPU estimates the statement's, beside some cores.
func (s Statement) GainOnGPU(cores int) Gain {
	feeding := launchCost + planningCost + float64(s.Waits)*waitCost + float64(s.Uploads)*linkByteCost
	return Gain{onCores(cores, float64(s.Bytes), float64(s.Additions), 0) - feeding, float64(s.Bytes) * gpuByteCost}
}
