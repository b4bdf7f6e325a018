package script

import (
	"slices"

	"gpuarr/internal/kernel"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
)

// Host is what an interpreter needs of the job that it builds.
type Host interface {
	Inputs() *store.Inputs
	// Save adds an output, in place of any of that name. The members have names only in an archive.
	Save(name string, how Saving, members ...ops.Named) error
	// Kernel compiles some files and loads the kernel of a name, or the only one for "".
	Kernel(files []string, name string, defines []string) (*kernel.Function, error)
	Print(text string) error
	Warn(text string)

	// Read does some work now, and returns the elements of some small arrays. It also
	// writes what has been saved so far, though nothing appears until the job succeeds.
	Read(work plan.Work, arrays ...ops.Array) ([][]byte, error)
	// Finish is the last Read. If the job only Describes its work, nothing is done and there are no elements.
	Finish(work plan.Work, arrays ...ops.Array) ([][]byte, error)
	// Discard forgets the saves that have not been written.
	Discard()
	Describes() bool
	// Foresee says how many more flushes like the next are likely.
	Foresee(plans float64)
}

// Saving is a form of output.
type Saving int

// The forms of np.save, tofile, np.savez and np.savez_compressed.
const (
	AsNPY Saving = iota
	AsRaw
	AsArchive
	AsDeflatedArchive
)

// session is the work that an interpreter has built but not yet had done. Work waits for as
// long as it can, so that it fuses: until a value is needed, the graph has grown long, or the end.
type session struct {
	host Host

	calls   []*ops.Call
	lines   []line
	waited  int      // statements since the first of those
	loops   []*turns // of the for loops that are running
	saves   int      // since the last flush
	tallest int      // height of a value since then

	// Beside the variables, these hold arrays that may be used again.
	recent   []ops.Array // made or used by the current statement
	pinned   []Value     // by loops and comprehensions
	pipes    []ops.Array
	saved    map[string]*savedFile
	paths    []*path // from the command line
	lastLoad int     // the last line that may run after a load
}

// turns counts those of a loop.
type turns struct{ all, done, flushed int }

// Past these, waiting longer gains nothing, and the graph takes memory.
const (
	maxHeight  = 1024
	maxPending = 256
	// A variable with a shorter graph is left lazy by a flush; it may be large, and belong to no loop.
	minSettled = 24
	// A variable of this size becomes a constant in a flush, and one of that size is worked out.
	tinyBytes, smallBytes = 1 << 10, 256 << 10
	// Copying this many bytes takes about as long as planning one more piece of a join.
	bytesPerPiece = 4096
	maxSaves      = 16
	// This is in statements, as no result may depend on the clock.
	maxWait = 10000
)

// note looks at a memory that has just been named or written.
func (s *session) note(m *memory) { s.tallest = max(s.tallest, ops.Height(m.content), m.changes) }

// hold keeps what a value needs until the current statement ends.
func (in *interpreter) hold(v Value) {
	for _, m := range in.memories([]Value{v}) {
		in.recent = append(in.recent, m.content)
	}
}

// pace flushes between two statements, if enough has piled up.
func (in *interpreter) pace() {
	in.waited += min(len(in.lines), 1)
	long := in.tallest > maxHeight || in.tallest > minSettled && in.saves >= maxSaves
	due := long || len(in.calls) >= maxPending || len(in.lines) >= maxPending || in.waited > maxWait
	if !due || in.host == nil || in.host.Describes() {
		return
	}
	foreseen := 0.0
	for _, loop := range in.loops {
		foreseen, loop.flushed = max(foreseen, float64(loop.all-loop.done)/float64(max(loop.done-loop.flushed, 1))), loop.done
	}
	in.host.Foresee(foreseen)
	defer in.host.Foresee(0)
	in.flush(nil)
}

// flush has the work so far done, and returns the elements of some arrays. It also works out those variables that are
// small or have a long graph: left lazy, each could hold on to the arrays of many turns of a loop.
func (in *interpreter) flush(arrays []ops.Array) [][]byte {
	var (
		settled []*ops.Source
		tiny    []*memory
	)
	wanted := slices.Clone(arrays)
	for _, m := range in.memories(inOrder(in.variables)) {
		size := ops.Bytes(m.content)
		s, isStored := ops.Resolve(m.content).(*ops.Source)
		switch {
		case in.host.Describes() || size == 0 || isStored && isInput(s):
		case size <= tinyBytes:
			tiny, wanted = append(tiny, m), append(wanted, m.content)
		case !isStored && (size <= smallBytes || ops.Height(m.content) > minSettled || m.changes > minSettled && m.changes*m.changes*bytesPerPiece > size):
			settled = append(settled, ops.Materialise(m.content, "a variable"))
			m.set(settled[len(settled)-1])
			m.changes = 0
		}
	}
	work := in.work()
	// What asked for the arrays may go on to use what they are made of.
	work.Settle, work.Retained = settled, append(work.Retained, arrays...)
	in.tallest, in.saves = 0, 0
	data := in.perform(in.host.Read, work, wanted...)
	for i, m := range tiny {
		m.set(ops.Literal(m.content.DType(), m.content.Shape(), data[len(arrays)+i]))
		m.changes = 0
	}
	return data[:len(arrays)]
}

// isInput reports whether an array lies in something that costs nothing to hold on to.
func isInput(s *ops.Source) bool {
	switch s.Data.(type) {
	case *ops.Temp, *ops.Operand:
		return false
	}
	return true
}

// memories returns those that some values hold, each once, and in an order that follows from the script alone.
func (in *interpreter) memories(values []Value) (all []*memory) {
	seen := map[Value]bool{}
	var visit func(v Value)
	visit = func(v Value) {
		switch v := v.(type) {
		case *array:
			// A long list of numbers must not slow every flush down.
			if s, ok := v.memory.content.(*ops.Source); ok && v.scalar && v.memory.reshaped == nil {
				if _, constant := s.Data.(*ops.Constant); constant {
					return
				}
			}
			if !seen[v.memory] {
				seen[v.memory], all = true, append(all, v.memory)
			}
		case *iterator:
			visit(v.over)
		case *path:
			visit(v.loaded)
		case *function:
			visit(v.receiver)
		case *archive:
			visit(inOrder(v.members))
		case bound:
			visit(inOrder(v))
		case slice:
			visit(tuple(v[:]))
		case *list:
			if !seen[v] {
				seen[v] = true
				visit(tuple(v.items))
			}
		case tuple:
			for _, item := range v {
				visit(item)
			}
		}
	}
	visit(tuple(values))
	return all
}

func inOrder(named map[string]Value) (values tuple) {
	for _, name := range keys(named) {
		values = append(values, named[name])
	}
	return values
}

// work describes what must outlast a plan, and hands over the calls.
func (in *interpreter) work() plan.Work {
	work := plan.Work{Calls: in.calls, Retained: slices.Concat(in.pipes, in.recent)}
	in.calls = nil
	for _, m := range in.memories(inOrder(in.variables)) {
		work.Live = append(work.Live, m.content)
		if m.reshaped != nil {
			work.Retained = append(work.Retained, m.reshaped)
		}
	}
	for _, m := range in.memories(in.pinned) {
		if work.Retained = append(work.Retained, m.content); m.reshaped != nil {
			work.Retained = append(work.Retained, m.reshaped)
		}
	}
	for _, file := range in.saved {
		for _, member := range file.members {
			work.Retained = append(work.Retained, member.Array)
		}
	}
	return work
}

// perform has the host do some work, prints the lines that waited for it, and returns the elements of some arrays.
func (in *interpreter) perform(do func(plan.Work, ...ops.Array) ([][]byte, error), work plan.Work, arrays ...ops.Array) [][]byte {
	lines, all := in.lines, slices.Clone(arrays)
	in.lines, in.waited = nil, 0
	for _, l := range lines {
		all = append(all, l.arrays...)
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
func (in *interpreter) read(arrays ...ops.Array) [][]byte {
	data := make([][]byte, len(arrays))
	for i, a := range arrays {
		var known bool
		if data[i], known = ops.Known(a, maxItems); known {
			continue
		}
		if in.host == nil {
			fail("an array's elements are not known here")
		}
		return in.flush(arrays)
	}
	return data
}
