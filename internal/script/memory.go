package script

import (
	"errors"

	"gpuarr/internal/eager"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// memory is the elements that arrays are views of, in C order. It is in one of three states:
//
//   - lazy: it has content. Lazy arrays never change, so a write gives it new content, which all its views then show.
//   - resident: it has a buffer, which is read and written at once. See resident.go.
//   - deferred: it has an expression over buffers, until the statement that made it ends. See deferred.go.
type memory struct {
	owner  *interpreter
	form   *eager.Form
	buffer *eager.Buffer
	expr   *eager.Expr
	base   *array // that owns it in NumPy, if that is known

	content graph.Array
	// reshaped is the content in the shape that was last asked for, so that uses share it.
	reshaped graph.Array
	changes  int32 // writes that the content is still made of
	misses   int32 // small uses that went the lazy way for want of a buffer
	// foreign is set once the content is known to need a file or a plan's results.
	foreign bool
	// uploaded is set once the content has been sent to a device, to stay there.
	uploaded bool
	// packed is set if the elements lie with those of other small arrays. To save
	// memory, content is then one for many of them, and these are offset bytes further on.
	packed bool
	// unordered is set if NumPy may hold the elements in another order than C's.
	unordered bool
	walked    uint32 // the last walk that met it
	// lastLargeWrite is the count of the buffer's writes as of that.
	lastLargeWrite uint32
	offset         int
	// plainFor saves a loop from checking a lazy memory of indices in each turn; see ops.Indices.
	plainFor int

	// Whether NumPy makes a view or a copy sometimes depends on that order. Such a result gets a memory
	// of its own, in the same family. Once one of a family has been written, reading another is refused.
	kin *kin
}

type family struct {
	writes int
	line   int // of the last
}

// kin is a memory's family, and how many of its writes the memory has seen.
type kin struct {
	family *family
	writes int
}

// join gives a memory a family if it has none, so that its writes are counted.
func (m *memory) join() {
	if m.kin == nil {
		m.kin = &kin{family: new(family)}
	}
}

func (m *memory) checkKin() {
	if m.kin != nil && m.kin.writes != m.kin.family.writes {
		failWithHint("make the one that is written a .copy()",
			"line %d wrote to an array that may share its memory with this one, through a view that gpuarr does not follow", m.kin.family.line)
	}
}

// wrote tells a memory's family of a write.
func (in *interpreter) wrote(m *memory) {
	if k := m.kin; k != nil {
		k.family.writes++
		k.writes, k.family.line = k.family.writes, in.at.Line
	}
}

// elements returns the content of a lazy memory.
func (m *memory) elements() graph.Array {
	if m.offset == 0 {
		return m.content
	}
	s := *m.content.(*graph.Source)
	s.Layout.Offset += m.offset
	return &s
}

// set makes a memory lazy, with some content.
func (m *memory) set(content graph.Array) {
	m.content, m.reshaped, m.buffer, m.expr = graph.Share(content), nil, nil, nil
	m.foreign, m.packed, m.offset, m.plainFor = false, false, 0, 0
	m.owner.hold(m.content)
	m.owner.stirred = true
}

// replace makes a memory lazy, with the same elements as they are stored.
func (m *memory) replace(stored graph.Array) {
	m.content, m.reshaped, m.buffer, m.changes, m.foreign = stored, nil, nil, 0, false
}

// content returns the elements as they are now.
func (a *array) content() (content graph.Array) {
	m := a.memory
	if m == immediate {
		return scalarLiteral(a.form.Type, uint64(a.offset))
	}
	in := m.owner
	m.checkKin()
	in.settleMemory(m)
	if m.buffer != nil && in.discrete && a.form.Size > in.large {
		m.set(graph.Materialise(in.lendAll(m), "a variable")) // so that it stays on the device
	} else if in.discrete && !m.uploaded && a.form.Size > in.large && in.isRepeating() && in.liesOnHost(m) {
		m.set(graph.Materialise(m.elements(), "a variable"))
		m.uploaded = true
	}
	switch {
	case m.buffer != nil:
		content = in.lendView(a)
	case a.form == m.form:
		content = m.elements()
	default:
		bytes := ops.Memory{Content: m.elements(), Reshaped: m.reshaped}
		content = bytes.Read(a.dtype(), a.strides())
		m.reshaped = bytes.Reshaped
	}
	in.noteUse(a)
	in.hold(content)
	return content
}

// liesOnHost reports whether a memory is the result of an earlier plan that each use would upload again.
func (in *interpreter) liesOnHost(m *memory) bool {
	if m.content == nil || m.packed {
		return false
	}
	s, isStored := graph.Resolve(m.content).(*graph.Source)
	if !isStored {
		return false
	}
	temp, isTemp := s.Data.(*graph.Temp)
	return isTemp && in.host.Uploads(temp)
}

func checkWritable(a *array) {
	switch {
	case a.scalar || a.memory == immediate:
		fail("%s cannot be changed", describe(a))
	case a.readOnly:
		raiseAs(valueError, "assignment destination is read-only", errors.New("the array is read-only, or may share its memory with one that is"))
	}
	a.memory.checkKin()
}

// write is a[...] = value.
func (in *interpreter) write(a *array, value graph.Array) {
	checkWritable(a)
	m := a.memory
	if in.writeInPlace(a, value) {
		return
	}
	in.settleMemory(m)
	if m.buffer != nil {
		m.set(in.lendAll(m))
	}
	bytes := ops.Memory{Content: m.elements(), Reshaped: m.reshaped}
	changed, err := bytes.Written(a.dtype(), a.strides(), value, in.reader)
	checkAs(valueError, err)
	m.set(changed)
	m.changes++
	in.noteUse(a)
	if a.form.Size > in.small && a.form.Bytes() > m.form.Bytes()/10*9 {
		m.misses = 0 // a plan does that as well as a write in place would
	}
	in.wrote(m)
	in.trackHeight(m)
}

// assignArray is a[...] = value, for any value.
func (in *interpreter) assignArray(a *array, value Value) {
	checkWritable(a)
	if !in.assignAtOnce(a, value) {
		in.write(a, in.assigned(value, a.dtype()))
	}
}

// isKnown reports whether the elements can be read with no plan.
func (m *memory) isKnown() bool {
	_, constant := constantOf(m.content)
	return constant || m.content == nil
}

// size returns the bytes of a memory's description, and of its elements if it is a constant. Buffers have their own count.
func (m *memory) size() int {
	// A higher graph is usually shared with other memories, so no more of it is counted.
	const highest = 32
	switch {
	case m == immediate:
		return 0
	case m.content == nil:
		return memoryBytes + listBytes + min(m.form.Bytes(), maxTiny)
	}
	data, _ := constantOf(m.content)
	size := memoryBytes + min(len(data), m.form.Bytes())
	if m.packed {
		return size
	}
	return size + sourceBytes + stepBytes*min(graph.Height(m.content), highest)
}

// size returns the bytes of an array's description, without its memory's.
func (a *array) size() int {
	if a.memory == immediate {
		return arrayBytes + numberBytes // it may keep a few dead ones; see boxes
	}
	if a.memory.packed {
		return arrayBytes
	}
	return arrayBytes + axisBytes*len(a.shape())
}
