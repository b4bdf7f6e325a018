package script

import (
	"math"
	"slices"

	"gpuarr/internal/eager"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/random"
	"gpuarr/internal/units"
)

// A plan costs tens of microseconds, and a lazy write copies the array. So a memory that small statements work on becomes
// resident: plain bytes, which package eager reads and writes at once. That happens in one of two ways:
//
//   - A small memory that needs no file and no device is computed when such a statement first meets it.
//   - Any other counts its misses, and is fetched once those have cost about as much as fetching it does.
//
// Whatever is not done at once reads a buffer as a constant, on loan.

// residence is an interpreter's state for that. With the zero value, every memory stays lazy.
type residence struct {
	engine *eager.Engine
	// A new array of up to small elements is computed at once. Work on up to large is, if it needs no new memory for them.
	small, large int
	discrete     bool // plans run on a device with its own memory

	deferred []*memory
	drawers  *random.Team
	lastForm *eager.Form
	rules    rules
	lastMask listedMask
	checked  [4]checkedIndices
	ahead    eager.Lookahead

	// blame is the most misses of a small memory that the statement has used. Its results start with those, unless it has also used a large array.
	blame    int32
	sawLarge bool
	overdue  []*memory

	replays replays
	// recording is set in an interpreter that records a call.
	recording *eager.Recording

	room
	recycler
	// unreported is what has been done at once since the host was last told.
	unreported plan.Statement
}

// fetchCost returns what fetching a memory costs, in misses.
func fetchCost(m *memory) int32 {
	const least, bytesPerMiss = 16, 512 * units.KiB
	return int32(min(least+m.form.Bytes()/bytesPerMiss, math.MaxInt32/2))
}

// askLimits has the host say what is done at once, which depends on the device.
func (in *interpreter) askLimits() {
	if in.isScript {
		limits := must(in.host.Eager())
		in.engine, in.small, in.large, in.discrete = limits.Engine, limits.Small, limits.Large, limits.Discrete
	}
	if in.engine != nil && in.engine.Reserve == nil {
		in.engine.Reserve = in.roomFor
	}
}

// noteUse records that an array has been read or written the lazy way.
func (in *interpreter) noteUse(a *array) {
	m := a.memory
	in.stirred = true
	switch {
	case a.form.Size > in.small:
		in.sawLarge = true
		if in.discrete {
			m.misses = 0
		}
	case m.buffer == nil && in.engine != nil:
		m.misses++
		if in.isRepeating() && !in.discrete { // it is likely to be used as much again
			m.misses += int32(int(fetchCost(m)) / 2 * a.form.Size / max(m.form.Size, a.form.Size, 1))
		}
		if m.form.Size <= in.small {
			in.blame = max(in.blame, m.misses)
		}
		in.checkOverdue(m)
	}
}

func (in *interpreter) checkOverdue(m *memory) {
	const most = 64 // in one statement
	if in.engine != nil && m.misses >= fetchCost(m) && len(in.overdue) < most && !slices.Contains(in.overdue, m) {
		in.overdue = append(in.overdue, m)
	}
}

// fetchOverdue fetches the memories that have missed often enough, and are seen to be live. What a dead one reads may be gone.
func (in *interpreter) fetchOverdue() {
	in.findLive()
	wanted := slices.DeleteFunc(in.overdue, func(m *memory) bool { return m.content == nil || m.walked != in.id })
	in.overdue = nil
	in.fetchOrGiveUp(wanted)
}

func (in *interpreter) fetchOrGiveUp(wanted []*memory) {
	in.fetch(wanted...)
	for _, m := range wanted {
		if m.buffer == nil {
			m.misses = -64 * min(fetchCost(m), math.MaxInt16) // there is no room, and not likely to be soon
		}
	}
}

// isLocal reports whether a lazy memory is small and can be computed with no file and no device.
func (in *interpreter) isLocal(m *memory) bool {
	m.foreign = m.foreign || m.form.Size > in.small || !graph.IsLocal(m.content, in.large)
	return !m.foreign
}

// fetch makes some lazy memories resident, as far as there is room.
func (in *interpreter) fetch(memories ...*memory) {
	var outputs []plan.Output
	for _, m := range memories {
		if len(m.form.Shape) > eager.MaxAxes || !in.roomFor(m.form.Bytes()) {
			continue
		}
		content := m.elements()
		all := eager.Array{Form: m.form}
		element, uniform := graph.Uniform(content)
		if m.form.Bytes() == 0 || uniform && eager.CountTrue(element) == 0 {
			all.Buffer = in.engine.NewZeros(m.form.Bytes())
		} else {
			all.Buffer = in.engine.NewBuffer(m.form.Bytes())
			if !graph.IsLocal(content, in.large) || !in.engine.Compute(&all, content) {
				if !in.canFlush() {
					continue
				}
				sink := graph.Buffer("a variable", all.Buffer.Data)
				sink.InMemory = true
				outputs = append(outputs, plan.Output{Array: content, File: sink})
			}
		}
		m.content, m.reshaped = nil, nil
		in.adopt(m, all.Buffer)
		m.changes, m.misses, m.packed, m.offset = 0, 0, false, 0
	}
	if outputs != nil {
		in.flushInto(in.findLive(), outputs, nil, nil)
	}
}

// fetchForIndices fetches a large array of indices that a loop uses, and the arrays that it is used with. A plan would check the
// indices again in each turn, and add by them on one thread. It returns how many elements the work may have to be done at once.
func (in *interpreter) fetchForIndices(indices Value, others ...Value) (most int) {
	key := numericArray(indices)
	if key == nil || !isInteger(key.dtype()) || key.form.Size <= in.small || key.form.Size > in.large || len(in.loops) == 0 || !in.canFlush() {
		return in.small
	}
	var wanted []*memory
	for _, v := range append(others, key) {
		if a := numericArray(v); a != nil && a.memory.content != nil && a.memory.misses >= 0 && a.memory.form.Size <= in.large && !slices.Contains(wanted, a.memory) {
			wanted = append(wanted, a.memory)
		}
	}
	in.fetchOrGiveUp(wanted)
	return in.large
}

// noteBeside counts a miss in full for the lazy ones among some operands of a loop, if they keep a large resident one from being used at once.
func (in *interpreter) noteBeside(operands []Value) {
	isLargeResident := func(v Value) bool {
		a, ok := v.(*array)
		return ok && a.memory.buffer != nil && a.form.Size > in.small && a.form.Size <= in.large
	}
	if !slices.ContainsFunc(operands, isLargeResident) || !in.isRepeating() {
		return
	}
	for _, v := range operands {
		if a, ok := v.(*array); ok && a.memory.content != nil && a.form.Size > a.memory.form.Size/2 {
			a.memory.misses += fetchCost(a.memory)
			in.checkOverdue(a.memory)
		}
	}
}

// isNear reports whether an array is known, or can be at little cost.
func (in *interpreter) isNear(a *array) bool {
	return len(a.form.Shape) <= eager.MaxAxes && (a.memory.content == nil || in.isLocal(a.memory))
}

// near returns an array as package eager takes it, if isNear holds and there is room. It is only for reading.
func (in *interpreter) near(a *array) (eager.Array, bool) {
	m := a.memory
	if a.isResident() && len(a.form.Shape) <= eager.MaxAxes {
		return in.engine.Readable(a.inPlace()), true
	}
	if m == immediate {
		return eager.Array{Form: a.form, Offset: a.offset}, true
	}
	if m.expr != nil && a.form == m.form {
		return eager.Array{Form: a.form, Expr: m.expr}, true
	}
	return in.stored(a)
}

// isResident reports whether an array has a buffer, and no kin whose writes must first be checked.
func (a *array) isResident() bool { return a.memory.buffer != nil && a.memory.kin == nil }

// inPlace returns an array whose memory is resident. Its buffer may not be up to date.
func (a *array) inPlace() eager.Array {
	return eager.Array{Form: a.form, Buffer: a.memory.buffer, Offset: a.offset}
}

// stored is near for an array that must lie in its own buffer, which is up to date. It is no immediate.
func (in *interpreter) stored(a *array) (eager.Array, bool) {
	if !in.makeResident(a) {
		return eager.Array{}, false
	}
	a.memory.buffer.Sync()
	return a.inPlace(), true
}

// makeResident gives an array's memory a buffer, if isNear holds and there is room.
func (in *interpreter) makeResident(a *array) bool {
	m := a.memory
	m.checkKin()
	if in.engine == nil || m == immediate || !in.isNear(a) {
		return false
	}
	in.settleMemory(m)
	if m.buffer == nil && in.isLocal(m) {
		in.fetch(m)
	}
	return m.buffer != nil
}

// Up to this many bytes, a copy costs less than finding out whether one is needed.
const cheapCopy = 32 * units.KiB

// lend returns an array that is no expression as a lazy one. A small part of a buffer is copied, so that the buffer stays free to change.
func (in *interpreter) lend(a *eager.Array) graph.Array {
	if a.Buffer == nil {
		return scalarLiteral(a.Type, uint64(a.Offset))
	}
	a.Buffer.Sync()
	t := a.Type.DType
	switch {
	case a.Bytes() == 0:
		return graph.Dense(nil, t, a.Shape)
	case len(a.Shape) > eager.MaxAxes:
	case a.Bytes() <= min(cheapCopy, len(a.Buffer.Data)/4), isStridedLine(a.Form) && a.Bytes() <= smallBytes:
		in.resident += a.Bytes()
		return graph.Literal(t, a.Shape, in.engine.Copy(a).Buffer.Data)
	}
	if a.Buffer.Loan == nil {
		a.Buffer.Loan = &graph.Constant{Data: a.Buffer.Data}
	}
	return &graph.Source{Data: a.Buffer.Loan, Type: t, Layout: a.Layout()}
}

// lendView is lend for an array whose memory is resident. A column that is cached is copied, whatever its length.
func (in *interpreter) lendView(a *array) graph.Array {
	own := in.engine.Readable(a.inPlace())
	if own.Buffer != a.memory.buffer && in.roomFor(own.Bytes()) {
		return graph.Literal(a.dtype(), a.shape(), in.engine.Copy(&own).Buffer.Data)
	}
	return in.lend(new(a.inPlace()))
}

// isStridedLine reports whether a form has one long axis, with gaps. A plan that broadcasts it would gather it again for each row.
func isStridedLine(f *eager.Form) bool {
	axis := slices.Index(f.Shape, f.Size)
	return !f.Dense && axis >= 0 && f.Strides[axis] != 0
}

func (in *interpreter) lendAll(m *memory) graph.Array {
	return in.lend(&eager.Array{Form: m.form, Buffer: m.buffer})
}

// readyToChange sees that nothing will read the old elements of a resident memory from its buffer. It reports false if there is no room for that.
func (in *interpreter) readyToChange(m *memory) bool {
	in.settle()
	b := m.buffer
	if b.Loan == nil {
		return true
	}
	switch {
	case len(b.Data) > cheapCopy && in.recall(b.Loan):
		b.Loan.Data = nil // a reader that was missed then fails, instead of seeing the change
	case in.roomFor(len(b.Data)):
		b.Data = append(eager.Bytes(len(b.Data))[:0], b.Data...)
	default:
		return false
	}
	b.Loan = nil
	return true
}

// recall reports whether nothing that is live reads a loan. If only a few small memories do, it fetches them first.
func (in *interpreter) recall(loan *graph.Constant) bool {
	// The arrays that the statement has used so far have all been made into others.
	held := in.held
	in.held = slices.DeleteFunc(slices.Clone(held), func(v Value) bool { _, is := v.(graph.Array); return is })
	live, _ := in.search(max(nearSteps, loan.Size()/bytesPerCredit))
	in.held = held
	readers, ok := in.readersOf(loan, live)
	bytes := 0
	for _, m := range readers {
		bytes += m.form.Bytes()
	}
	if !ok || bytes > loan.Size()/2 {
		return false
	}
	in.fetch(readers...)
	return !slices.ContainsFunc(readers, func(m *memory) bool { return m.buffer == nil })
}

// readersOf returns the live memories that read a loan. It reports false if something else may.
func (in *interpreter) readersOf(loan *graph.Constant, live liveSet) (readers []*memory, ok bool) {
	reads := func(arrays ...graph.Array) bool {
		return reaches(arrays, func(s graph.Storage) bool { return s == graph.Storage(loan) })
	}
	if !live.complete || len(in.calls) > 0 || reads(live.arrays...) || reads(live.shown...) || reads(in.host.Unwritten()...) {
		return nil, false
	}
	for _, m := range slices.Concat(live.named, live.others, live.constants) {
		if reads(m.content) {
			readers = append(readers, m)
		}
	}
	return readers, true
}

// writeInPlace is write, if the memory is resident or can be, and the write is one that a plan would do worse.
func (in *interpreter) writeInPlace(a *array, value graph.Array) bool {
	m := a.memory
	if in.engine == nil || !in.isNear(a) || value.Shape().Size() > in.small {
		return false
	}
	value, err := ops.AsType(value, a.dtype())
	if err != nil {
		return false
	}
	source := in.newArray(value)
	if !in.isLocal(source.memory) {
		// That takes a plan now. A small memory can better wait with the value, and so can one that is mostly replaced.
		if m.buffer == nil || m.form.Bytes() <= smallBytes || a.form.Bytes() > m.form.Bytes()/2 {
			return false
		}
		in.fetch(source.memory)
	}
	return in.assignAtOnce(a, source)
}

// assignAtOnce is a[...] = value, if both are near and nothing is wrong with it.
func (in *interpreter) assignAtOnce(a *array, value Value) bool {
	m := a.memory
	if in.engine == nil || a.form.Size > in.large || !in.isNear(a) {
		return false
	}
	source, ok := in.nearAs(value, a.form.Type)
	if !ok || !broadcastsTo(&source, a.form.Shape) {
		return false
	}
	if !in.makeResident(a) {
		return false
	}
	target := a.inPlace()
	in.consume(value)
	if !in.readyToChange(m) || !in.engine.Assign(&target, &source) {
		in.settleValue(value)
		return false
	}
	in.wrote(m)
	in.workedInto(m, &target, &source)
	return true
}

// nearAs returns a number or an array as it is stored in an array of some type, if it is near and the cast cannot fail.
func (in *interpreter) nearAs(value Value, t *eager.Type) (eager.Array, bool) {
	if bits, ok := wordOf(value, t); ok {
		return eager.Number(t, bits), true
	}
	a, isArray := value.(*array)
	if !isArray {
		return eager.Array{}, false
	}
	from := a.form.Type
	same := from == t || from.Code == 0 && from.DType == t.DType
	if !same && (from.Code == 0 || t.Code == 0 || a.scalar && isInteger(t.DType)) {
		return eager.Array{}, false
	}
	source, ok := in.near(a)
	if !ok {
		return source, false
	}
	return source.As(t), true
}

// broadcastsTo reports whether an array can be stretched to a shape.
func broadcastsTo(a *eager.Array, shape []int) bool {
	extra := len(shape) - len(a.Shape)
	for axis, n := range a.Shape {
		if extra < 0 || n != 1 && n != shape[extra+axis] {
			return false
		}
	}
	return true
}

// computeLocally returns the elements of a small array if that takes no plan, and else nil.
func (in *interpreter) computeLocally(a graph.Array) []byte {
	if in.recording != nil {
		if elements, ok := in.recording.Guard(a); ok {
			return elements[0]
		}
	}
	if in.engine == nil || len(a.Shape()) > eager.MaxAxes || !graph.IsLocal(a, in.small) {
		return nil
	}
	all := eager.Array{Form: eager.DenseForm(eager.TypeOf(a.DType()), a.Shape()), Buffer: &eager.Buffer{Data: eager.Bytes(graph.Bytes(a))}}
	if !in.engine.Compute(&all, a) {
		return nil
	}
	return all.Buffer.Data
}
