package script

import (
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/plan"
)

// pending is the work that an interpreter has built but not yet had done. Work waits for as
// long as it can, so that it fuses: until a value is needed, the graph has grown large, or the end.
//
// Doing it is a flush. The moment of a flush can change the last bits of a sum, so it depends on the script alone, never on a budget or the clock.
type pending struct {
	host Host
	residence

	stirred       bool // the graph has been used since it was last checked whether a flush is due
	calls         []*graph.Call
	lines         []*line
	waited        int             // statements since the first of those lines
	loops         []*loopProgress // of the loops that are running
	saves         int             // since the last flush
	computedSaves int             // those of them that are more than a move
	height        int             // the greatest height of a variable's graph since then
	made          int             // arrays since it was last checked whether small ones have piled up

	// Beside the variables, these hold arrays that may be used again.
	held     []Value // made or used by the current statement; an item may also be a graph.Array
	pipes    []Value // each is a *graph.Source
	saved    map[string]*savedFile
	savedAll list    // the same, in order
	paths    []*path // from the command line
	lastLoad int     // the last line that may run after a load
}

// loopProgress counts the iterations of a loop: all of them, and those that have begun.
type loopProgress struct {
	total, done int
	gain        plan.Gain // that a GPU would have had on the work done since the first
}

// Past these, waiting longer gains nothing, and the graph takes memory.
const (
	maxHeight  = 1024
	maxPending = 256
	maxMade    = 1024
	// A variable with a shorter graph is left lazy by a flush; it may be large, and belong to no loop.
	minMaterialised = 24
	// A flush makes a constant of a variable of up to tinyBytes, and computes one of up to smallBytes.
	tinyBytes, smallBytes = 1 << 10, 256 << 10
	// Copying this many bytes takes about as long as planning one more piece of a join.
	bytesPerPiece = 4096
	maxSaves      = 16
	// How long a printed line may wait. It is in statements, as no result may depend on the clock.
	maxWait = 10000
)

// trackHeight records the height of a memory that has just been named or written.
func (in *interpreter) trackHeight(m *memory) {
	in.settleMemory(m)
	if m.content != nil {
		in.height, in.stirred = max(in.height, graph.Height(m.content), int(m.changes)), true
		in.checkOverdue(m)
	}
}

// hold keeps what a value needs until the current statement ends.
func (s *pending) hold(v Value) { s.held = append(s.held, v) }

// release lets go of what has been held since held had some length.
func (s *pending) release(length int) { s.held = truncate(s.held, length) }

// canFlush reports whether work may be done before it is needed.
func (s *pending) canFlush() bool { return s.host != nil && !s.host.Describes() }

// flushIfDue flushes between two statements, if enough has piled up.
func (in *interpreter) flushIfDue() {
	if in.fresh > 0 {
		in.sweep()
	}
	if !in.stirred && len(in.lines) == 0 {
		return
	}
	in.stirred, in.blame, in.sawLarge = false, 0, false
	if !in.canFlush() {
		return
	}
	if in.crowded {
		in.evict()
	}
	if len(in.overdue) > 0 {
		in.fetchOverdue()
	}
	if in.made > max(maxMade, in.lastSteps/(2*flushCredit)) {
		in.made = 0
		in.packSmallArrays()
	}
	in.waited += min(len(in.lines), 1)
	long := in.height > maxHeight || in.height > minMaterialised && in.saves >= maxSaves || in.computedSaves >= maxPending
	if long || len(in.calls) >= maxPending || len(in.lines) >= maxPending || in.waited > maxWait {
		in.flush(nil)
	}
}

// isRepeating reports whether a loop that is running has had a turn before.
func (in *interpreter) isRepeating() bool {
	return slices.ContainsFunc(in.loops, func(loop *loopProgress) bool { return loop.done > 1 })
}

// awaitWork has all the work so far done, so that a clock that is read next counts it.
func (in *interpreter) awaitWork() {
	in.settle()
	if !in.canFlush() {
		return
	}
	live := in.findLive()
	var temps []*graph.Source
	var lastElement []graph.Array
	for _, m := range live.named {
		if _, isStored := graph.Resolve(m.content).(*graph.Source); !isStored && m.form.Bytes() > tinyBytes && !m.packed {
			temp := graph.Materialise(m.content, "a variable")
			m.replace(temp)
			// Reading a byte waits for a device's queue.
			temps, lastElement = append(temps, temp), []graph.Array{graph.BytesOf(temp.Data, 0, 1)}
		}
	}
	in.flushWith(live, temps, lastElement)
}

// flush has the work so far done, and returns the elements of some arrays.
func (in *interpreter) flush(arrays []graph.Array) [][]byte {
	return in.flushWith(in.findLive(), nil, arrays)
}

// materialise works an array out now, so that the graph behind it can go.
func (in *interpreter) materialise(a graph.Array) graph.Array {
	stored := graph.Materialise(a, "a value")
	in.hold(stored)
	in.flushWith(in.findLive(), []*graph.Source{stored}, nil)
	return stored
}

// flushWith is flush that also fills some Temps. It works out those variables too that are small or
// have a long graph: left lazy, each could hold on to the arrays of many iterations of a loop.
func (in *interpreter) flushWith(live liveSet, temps []*graph.Source, arrays []graph.Array) [][]byte {
	return in.flushInto(live, nil, temps, arrays)
}

// flushInto is flushWith that also writes some outputs.
func (in *interpreter) flushInto(live liveSet, outputs []plan.Output, temps []*graph.Source, arrays []graph.Array) [][]byte {
	var tiny []*memory
	wanted := slices.Clone(arrays)
	for _, m := range live.named {
		size := graph.Bytes(m.content)
		s, isStored := graph.Resolve(m.content).(*graph.Source)
		switch {
		case in.host.Describes() || size == 0 || m.packed || isStored && isInput(s):
		case size <= tinyBytes:
			tiny, wanted = append(tiny, m), append(wanted, m.content)
		case !isStored && (size <= smallBytes || graph.Height(m.content) > minMaterialised || m.changes > minMaterialised && int(m.changes)*int(m.changes)*bytesPerPiece > size):
			temps = append(temps, graph.Materialise(m.content, "a variable"))
			m.replace(temps[len(temps)-1])
		}
	}
	work := in.work(live)
	// What asked for the arrays may go on to use what they are made of.
	work.Outputs, work.Settle, work.Retained = outputs, temps, append(work.Retained, arrays...)
	in.height, in.saves, in.computedSaves = 0, 0, 0
	data := in.perform(in.host.Read, work, wanted...)
	in.askLimits()
	for i, m := range tiny {
		m.replace(graph.Literal(m.content.DType(), m.content.Shape(), data[len(arrays)+i]))
	}
	return data[:len(arrays)]
}

// isInput reports whether an array lies in something that costs nothing to hold on to.
func isInput(s *graph.Source) bool {
	switch s.Data.(type) {
	case *graph.Temp, *graph.Operand:
		return false
	}
	return true
}

// work describes what must outlast a plan, and hands over the calls.
func (in *interpreter) work(live liveSet) plan.Work {
	work := plan.Work{Calls: in.calls, Retained: live.arrays, Partial: !live.complete}
	in.calls = nil
	for _, m := range live.named {
		work.Live = appendDistinct(work.Live, m.content)
	}
	for _, m := range live.others {
		work.Retained = appendDistinct(work.Retained, m.content)
	}
	for _, m := range slices.Concat(live.named, live.others) {
		if m.reshaped != nil {
			work.Retained = append(work.Retained, m.reshaped)
		}
	}
	// A partial search may have missed an array. Most of what that needs can be computed again, but a kernel runs only once.
	for i := 0; work.Partial && i < len(work.Calls); i++ {
		for _, o := range work.Calls[i].Operands() {
			work.Retained = append(work.Retained, o.Result())
		}
	}
	return work
}

// appendDistinct leaves out an array that lies in the same Storage as the last, as the rows of a long list do.
func appendDistinct(arrays []graph.Array, a graph.Array) []graph.Array {
	if s, ok := a.(*graph.Source); ok && len(arrays) > 0 {
		if last, ok := arrays[len(arrays)-1].(*graph.Source); ok && last.Data == s.Data && last.Shape().Size() > 0 {
			return arrays
		}
	}
	return append(arrays, a)
}

// perform has the host do some work, prints the lines that waited for it, and returns the elements of some arrays.
func (in *interpreter) perform(do func(plan.Work, ...graph.Array) ([][]byte, error), work plan.Work, arrays ...graph.Array) [][]byte {
	lines, all := in.lines, slices.Clone(arrays)
	in.lines, in.waited = nil, 0
	for _, l := range lines {
		all = append(all, l.arrays...)
	}
	if in.engine != nil {
		in.engine.Rest()
	}
	data, err := do(work, all...)
	if err != nil {
		panic(fault{workError{err}})
	}
	for rest := data[min(len(arrays), len(data)):]; len(data) == len(all) && len(lines) > 0; lines = lines[1:] {
		check(in.host.Print(lines[0].text(rest)))
		rest = rest[len(lines[0].arrays):]
	}
	return data
}

// workError is a failure of work that many lines asked for, and so belongs to none.
type workError struct{ error }

func (e workError) Unwrap() error { return e.error }

// read returns the elements of some small arrays.
func (in *interpreter) read(arrays ...graph.Array) [][]byte {
	data := make([][]byte, len(arrays))
	for _, a := range arrays {
		in.allocate(1, graph.Bytes(a))
	}
	for i, a := range arrays {
		if elements, known := graph.Known(a, maxItems); known {
			data[i] = elements
			continue
		}
		data[i] = in.computeLocally(a)
		if data[i] != nil {
			continue
		}
		if in.host == nil {
			fail("an array's elements are not known here")
		}
		return in.flush(arrays)
	}
	return data
}
