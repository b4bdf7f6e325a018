package script

import (
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/syntax"
)

// Typed code for the subscripts of resident arrays.

// subview is an array that exists, and a key for it.
type subview struct {
	source code
	near   *nearby // the same, if it is set
	t      *eager.Type
	axes   int // of the source
	key    []keyPart
}

// keyPart is an integer, which has only a start; a slice, which has a step; or a new axis, which has neither.
type keyPart struct {
	start, stop func(*interpreter) int
	step        int
	near        *nearby // the same as an integer's start, if it is set
}

func (k *keyPart) isInteger() bool { return k.step == 0 && k.start != nil }

// rank returns how many axes the view has.
func (v *subview) rank() int {
	rank := v.axes
	for _, k := range v.key {
		rank += bit(k.start == nil) - bit(k.isInteger())
	}
	return rank
}

// part compiles v[key].
func (s *specialiser) part(v *subview, key *syntax.Node) *term {
	// After integers, a further key just goes on with the next axes.
	s.need(!slices.ContainsFunc(v.key, func(k keyPart) bool { return !k.isInteger() }))
	own := &subview{v.source, v.near, v.t, v.axes, slices.Clone(v.key)}
	nodes := []*syntax.Node{key}
	if key.Kind == syntax.Tuple {
		nodes = key.Args
	}
	used := len(own.key)
	for _, n := range nodes {
		var k keyPart
		if n.Kind == syntax.Slice {
			k = s.slice(n)
		} else if index := s.loose(n); index.isArray() && len(nodes) == 1 {
			return s.take(v, index)
		} else if !index.isConstant || !isNone(index.now) {
			s.need(index.whole != nil && index.t != eager.Bool)
			k.start = index.whole
			if index.weak {
				k.near = index.near
			}
		}
		own.key, used = append(own.key, k), used+bit(k.start != nil)
	}
	s.need(used <= v.axes && own.rank() <= eager.MaxAxes && len(nodes) > 0)
	if own.rank() > 0 {
		return &term{t: v.t, view: own}
	}
	element := s.fromBits(v.t, own.load)
	element.element = own
	// The usual types save two calls.
	if v.t == eager.Float64 {
		element.real = func(in *interpreter) float64 { return math.Float64frombits(own.load(in)) }
	} else if v.t.Kind == dtype.KindInt {
		element.whole = func(in *interpreter) int { return int(signExtended(own.load(in), own.t)) }
	}
	return element
}

// load returns the bits of a view that has no axes.
func (v *subview) load(in *interpreter) uint64 {
	if a, offset := v.element(in); a != nil {
		data, at := a.memory.buffer.Element(offset, v.t.Size)
		return eager.Load(data, at, v.t.Size)
	}
	return 0
}

func (s *specialiser) slice(n *syntax.Node) keyPart {
	k := keyPart{step: 1}
	if n.Args[2] != nil {
		step := s.loose(n.Args[2])
		k.step, _ = step.now.(int)
		s.need(step.isConstant && k.step != 0 && k.step == int(int16(k.step)))
	}
	var ends [2]func(*interpreter) int
	for i, omitted := range omittedEnds(k.step) {
		ends[i] = func(*interpreter) int { return omitted }
		if n.Args[i] != nil {
			ends[i] = s.index(n.Args[i])
		}
	}
	k.start, k.stop = ends[0], ends[1]
	return k
}

// array returns the source, or nil after a miss.
func (v *subview) array(in *interpreter) *array {
	var source Value
	if v.near != nil {
		source = in.scope.values[v.near.slot]
	} else {
		source = v.source(in)
	}
	if a, ok := source.(*array); ok && a.form.Type == v.t && len(a.form.Shape) == v.axes && a.isResident() {
		return a
	}
	in.missed = true
	return nil
}

// element returns the source of a view that has no axes, or nil after a miss, and the element's offset.
func (v *subview) element(in *interpreter) (*array, int) {
	a := v.array(in)
	if a == nil {
		return nil, 0
	}
	offset, shape, strides := a.offset, a.form.Shape[:len(v.key)], a.form.Strides[:len(v.key)]
	for axis := range v.key {
		var index int
		if k := &v.key[axis]; k.near != nil {
			index = unboxed[int](in, in.scope.values[k.near.slot]) + k.near.plus // an overflow is far out of range
		} else {
			index = k.start(in)
		}
		i, ok := position(index, shape[axis])
		if !ok {
			in.missed = true
			return nil, 0
		}
		offset += i * strides[axis]
	}
	return a, offset
}

// place sets an input to the view. It returns the source, or nil after a miss.
func (v *subview) place(in *interpreter, x *eager.Input) *array {
	a := v.array(in)
	if a == nil {
		return nil
	}
	offset, from, to := a.offset, 0, 0
	for i := range v.key {
		switch k := &v.key[i]; {
		case k.start == nil:
			x.Shape[to], x.Strides[to] = 1, 0
			to++
		case k.step == 0:
			at, ok := position(k.start(in), a.form.Shape[from])
			if !ok {
				in.missed = true
				return nil
			}
			offset += at * a.form.Strides[from]
			from++
		default:
			start, step, count := clampSlice(k.start(in), k.stop(in), k.step, a.form.Shape[from])
			offset += start * a.form.Strides[from]
			x.Shape[to], x.Strides[to] = count, step*a.form.Strides[from]
			from, to = from+1, to+1
		}
	}
	for ; from < v.axes; from, to = from+1, to+1 {
		x.Shape[to], x.Strides[to] = a.form.Shape[from], a.form.Strides[from]
	}
	x.Buffer, x.Offset = a.memory.buffer, offset
	x.Measure()
	return a
}

// input returns a new one for a view or a number.
func (s *specialiser) input(t *eager.Type, axes int) *eager.Input {
	const most = 16 // each takes room of the engine's
	x := eager.NewInput(t, axes)
	if axes > 0 {
		s.inputs = append(s.inputs, x)
	}
	s.need(len(s.inputs) <= most)
	return x
}

// take compiles v[indices], for a few indices in a vector.
func (s *specialiser) take(v *subview, indices *term) *term {
	const most = 256
	s.need(v.rank() == 1 && isInteger(indices.t.DType) && indices.t != eager.Uint64)
	positions := s.formula(indices, eager.Int64)
	s.need(len(positions.shape.Shape) == 1)
	source, taken := s.input(v.t, 1), s.input(v.t, 1)
	own, width := &eager.Buffer{Data: make([]byte, most*v.t.Size)}, v.t.Size
	return &term{t: v.t, expression: leafExpression(taken, func(in *interpreter) {
		v.place(in, source)
		list := expr.Elements[int](positions.evaluate(in))
		if in.missed || len(list) > most {
			in.missed = true
			return
		}
		source.Buffer.Sync()
		for i, index := range list {
			at, ok := position(index, source.Size)
			if !ok {
				in.missed = true
				return
			}
			eager.Store(own.Data, i*width, width, eager.Load(source.Buffer.Data, source.Offset+at*source.Strides[0], width))
		}
		source.Buffer = nil
		taken.Buffer, taken.Shape[0], taken.Strides[0] = own, len(list), width
		taken.Measure()
	})}
}
