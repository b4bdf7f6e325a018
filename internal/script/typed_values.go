package script

import (
	"math"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/syntax"
)

// Typed code for values that exist already: constants, variables, attributes and the items of containers.

func (s *specialiser) constant(v Value) *term {
	t := s.existing(always(v), v)
	t.isConstant = true
	switch v := v.(type) {
	case int:
		t.whole = func(*interpreter) int { return v }
	case float64:
		t.real = func(*interpreter) float64 { return v }
	}
	return t
}

// nearby is a variable of the running scope, to which a small integer may be added.
type nearby struct{ slot, plus int }

func (s *specialiser) variable(n *syntax.Node) *term {
	slot := n.Slot
	if s.inlined != nil && !n.IsGlobal {
		s.need(n.Depth == 0 && s.inlined[slot] != nil)
		return s.inlined[slot]
	}
	object := func(in *interpreter) Value { return in.present(*in.variable(n)) }
	var whole func(*interpreter) int // most indices are these, so they save a call
	if n.IsGlobal {
		variable := &s.unit.scope.values[slot]
		if *variable == nil {
			return s.builtin(n.Text, variable)
		}
		object = func(in *interpreter) Value { return in.present(*variable) }
		whole = func(in *interpreter) int { return unboxed[int](in, *variable) }
	} else if n.Depth == 0 {
		object = func(in *interpreter) Value { return in.present(in.scope.values[slot]) }
		whole = func(in *interpreter) int { return unboxed[int](in, in.scope.values[slot]) }
	}
	if s.unit.mayImport(n.Text) {
		load := object
		object = func(in *interpreter) Value {
			v := load(in)
			_, isLacking := v.(lacking)
			in.missUnless(!isLacking)
			return v
		}
	}
	t := s.existing(object, object(s.in))
	if n.IsGlobal && s.in.scope == s.unit.scope || !n.IsGlobal && n.Depth == 0 {
		t.near = &nearby{slot: slot}
		if t.view != nil {
			t.view.near = t.near
		}
	}
	if _, isInt := t.now.(int); isInt && whole != nil {
		t.whole = whole
	}
	return t
}

// builtin compiles a global that has no value, and so may be one of Python's or NumPy's names.
func (s *specialiser) builtin(name string, variable *Value) *term {
	u, imported := s.unit, s.unit.imported
	return s.member(builtinNamed(name, s.in.isScript, imported), func(*interpreter) bool { return *variable == nil && u.imported == imported })
}

// member compiles a built-in value, which is meant as long as something holds.
func (s *specialiser) member(v Value, holds func(*interpreter) bool) *term {
	if f, ok := v.(*function); ok && f.kind&property != 0 {
		s.need(module("math").find(f.name) == v) // the others may change
		v = s.in.resolved(v)
	}
	return s.existing(func(in *interpreter) Value {
		in.missUnless(holds(in))
		return v
	}, v)
}

// present returns a value, and misses if there is none.
func (in *interpreter) present(v Value) Value {
	in.missUnless(v != nil)
	return v
}

func unboxed[T any](in *interpreter, v Value) T {
	own, ok := v.(T)
	in.missUnless(ok)
	return own
}

// existing returns the term for code that gives a value like one.
func (s *specialiser) existing(object code, now Value) *term {
	s.need(now != nil && !s.in.missed)
	t := &term{object: object, now: now, weak: true}
	switch now := now.(type) {
	case int:
		t.t, t.whole = eager.Int64, func(in *interpreter) int { return unboxed[int](in, object(in)) }
	case bool:
		t.t, t.whole = eager.Bool, func(in *interpreter) int { return bit(unboxed[bool](in, object(in))) }
	case float64:
		t.t, t.real = eager.Float64, func(in *interpreter) float64 { return unboxed[float64](in, object(in)) }
	case complex128:
		t.t, t.pair = eager.Complex128, func(in *interpreter) complex128 { return unboxed[complex128](in, object(in)) }
	case string:
		t.character = func(in *interpreter) int {
			if text := unboxed[string](in, object(in)); len(text) == 1 {
				return int(text[0])
			}
			in.missed = true
			return 0
		}
	case *array:
		t = s.existingArray(object, now)
		t.object, t.now = object, now
	}
	return t
}

func (s *specialiser) existingArray(object code, now *array) *term {
	kind := now.form.Type
	s.need(s.in.engine != nil)
	if now.memory != immediate {
		s.need(kind.IsWord() && len(now.shape()) > 0 && len(now.shape()) <= eager.MaxAxes)
		return &term{t: kind, view: &subview{source: object, t: kind, axes: len(now.shape())}}
	}
	return s.fromBits(kind, func(in *interpreter) uint64 {
		if a, ok := object(in).(*array); ok && a.memory == immediate && a.form.Type == kind {
			return uint64(a.offset)
		}
		in.missed = true
		return 0
	})
}

// fromBits returns the term for one of NumPy's scalars, given code for its bits.
func (s *specialiser) fromBits(t *eager.Type, bits func(*interpreter) uint64) *term {
	own := &term{t: t}
	switch {
	case t == eager.Float64:
		own.real = func(in *interpreter) float64 { return math.Float64frombits(bits(in)) }
	case t == eager.Float32:
		own.real = func(in *interpreter) float64 {
			x := math.Float32frombits(uint32(bits(in)))
			in.missUnless(x == x) // widening may change a NaN
			return float64(x)
		}
	case t == eager.Bool:
		own.whole = func(in *interpreter) int { return int(min(bits(in), 1)) }
	case t.Kind == dtype.KindInt:
		own.whole = func(in *interpreter) int { return int(signExtended(bits(in), t)) }
	default:
		s.need(t.Kind == dtype.KindUint && t != eager.Uint64)
		own.whole = func(in *interpreter) int { return int(bits(in)) }
	}
	return own
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (s *specialiser) attribute(owner *term, name string) *term {
	object, pair := owner.object, owner.pair
	switch now := owner.now.(type) {
	case module:
		return s.member(now.find(name), func(in *interpreter) bool { return unboxed[module](in, object(in)) == now })
	case *namespace:
		return s.entry(func(in *interpreter) *dict {
			if n, ok := object(in).(*namespace); ok {
				return &n.fields
			}
			return nil
		}, name)
	}
	s.need(pair != nil && (name == "real" || name == "imag"))
	if name == "real" {
		return weakReal(func(in *interpreter) float64 { return real(pair(in)) })
	}
	return weakReal(func(in *interpreter) float64 { return imag(pair(in)) })
}

// entry compiles the value that a dict has for a constant string. It looks only where that key is now.
func (s *specialiser) entry(owner func(*interpreter) *dict, key string) *term {
	at := 2 * owner(s.in).find(s.in, key, hashText(key))
	s.need(at >= 0)
	object := func(in *interpreter) Value {
		if d := owner(in); d != nil && at < len(d.pairs) {
			if own, ok := d.pairs[at].(string); ok && own == key {
				return d.pairs[at+1]
			}
		}
		return in.present(nil)
	}
	return s.existing(object, object(s.in))
}

func (s *specialiser) subscript(n *syntax.Node) *term {
	base, key := n.Args[0], n.Args[1]
	if base.Kind == syntax.Attribute && base.Text == "shape" {
		return s.axisLength(s.loose(base.Args[0]), s.index(key))
	}
	container := s.loose(base)
	if container.view != nil {
		return s.part(container.view, key)
	}
	object := container.object
	switch container.now.(type) {
	case *dict:
		text, isText := key.Value.(string)
		s.need(isText && key.Kind == syntax.Literal)
		return s.entry(func(in *interpreter) *dict { return unboxed[*dict](in, object(in)) }, text)
	case string:
		return characterAt(object, s.index(key))
	}
	s.need(isList(container.now))
	index := s.index(key)
	item := func(in *interpreter) Value {
		items, _ := sequence(object(in))
		if i, ok := position(index(in), len(items)); ok {
			return items[i]
		}
		return in.present(nil)
	}
	return s.existing(item, item(s.in))
}

// index compiles an integer that is no boolean.
func (s *specialiser) index(n *syntax.Node) func(*interpreter) int {
	t := s.loose(n)
	s.need(t.whole != nil && t.t != eager.Bool)
	return t.whole
}

func characterAt(object code, index func(*interpreter) int) *term {
	character := func(in *interpreter) int {
		text := unboxed[string](in, object(in))
		if i, ok := position(index(in), len(text)); ok && text[i] < utf8.RuneSelf && in.isASCII(text) {
			return int(text[i])
		}
		in.missed = true
		return 0
	}
	return &term{character: character, object: func(in *interpreter) Value { return asciiCharacters()[character(in)] }}
}

// axisLength is a.shape[axis].
func (s *specialiser) axisLength(a *term, axis func(*interpreter) int) *term {
	object := a.object
	s.need(a.view != nil && object != nil)
	return weakWhole(func(in *interpreter) int {
		if own, ok := object(in).(*array); ok {
			if i, ok := position(axis(in), len(own.form.Shape)); ok {
				return own.form.Shape[i]
			}
		}
		in.missed = true
		return 0
	})
}
