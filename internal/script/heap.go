package script

import (
	"math"
	"math/big"
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/units"
)

// heap keeps the memory of a script's own values within the budget: its lists and strings, and the descriptions of its arrays.
// It counts them itself, because the collector's figures vary, and would let one run pass and the next fail.
type heap struct {
	// used is what the last count found, and all that has been made since. The next is due when that passes reserved.
	used, reserved int
}

// About what values take, in bytes.
const (
	itemBytes   = 16 // of a list
	numberBytes = 40
	listBytes   = 32
	dictBytes   = 160
	pairBytes   = 64 // of a dict
	slotBytes   = 24 // of a set
	arrayBytes  = 96
	memoryBytes = 96
	axisBytes   = 32 // of a view
	sourceBytes = 176
	stepBytes   = 1024 // of a graph
)

const (
	// maxHeap holds whatever the budget, so that a runaway script is stopped within seconds. The longest list of numbers fits.
	maxHeap = 1280 * units.MiB
	// No count is made for less than this.
	minReserved = 4 * units.MiB
)

// allocate is called before some values of one size are made. It fails if the script may not have that much more.
func (in *interpreter) allocate(count, each int) {
	bytes := min(min(count, 2*maxHeap)*min(each, 2*maxHeap), 2*maxHeap)
	in.used += bytes
	if in.used > max(in.reserved, minReserved) {
		in.recount(bytes)
	}
}

// recount finds what the live values take, and has the host set that aside, with some spare.
func (in *interpreter) recount(wanted int) {
	in.used = wanted
	in.walk(in.parts(), math.MaxInt, func(v Value) { in.used += sizeOf(v) })
	if in.used > maxHeap {
		fail("lists, dicts, strings, printed text and the descriptions of arrays would take more than their limit of %s", units.Format(maxHeap))
	}
	in.reserved = min(in.used+max(in.used/2, minReserved), maxHeap+maxHeap/16)
	if in.host != nil {
		in.reserved = must(in.host.Reserve(in.used+in.used/16, in.reserved))
	}
}

// sizeOf returns the bytes that a value takes, without those that it holds.
func sizeOf(v Value) int {
	switch v := v.(type) {
	case *big.Int:
		return numberBytes + 8*max(cap(v.Bits())-1, 0)
	case int, float64, complex128:
		return numberBytes // it may be the last that is live of its block; see boxes
	case string:
		return 16 + len(v)
	case tuple:
		if slices.ContainsFunc(v, isTuple) {
			return 3*listBytes + itemBytes*len(v) // a walk keeps track of it
		}
		return listBytes + itemBytes*len(v)
	case *list:
		return listBytes + itemBytes*cap(v.items)
	case *deque:
		return arrayBytes + itemBytes*cap(v.buffer)
	case *dict:
		return dictBytes + pairBytes*len(v.hashes)
	case *set:
		return dictBytes + slotBytes*len(v.members)
	case *scope:
		return functionBytes + itemBytes*len(v.values)
	case *function:
		return functionBytes
	case *array:
		return v.size()
	case *memory:
		return v.size()
	case *line:
		return v.size
	case none, bool, graph.Array, pinned:
		return 0
	}
	return arrayBytes
}
