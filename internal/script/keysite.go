package script

import (
	"slices"

	"gpuarr/internal/syntax"
)

// keySite is the key of a subscript in a script's text. For an array, its usual forms are used without making a tuple or a slice of them.
type keySite struct {
	*syntax.Node // the subscript
	parts        []keyCode
	isTuple      bool
}

// keyCode evaluates one part of a key: a value, or the three of a slice, of which those that are omitted are nil.
type keyCode struct {
	isSlice bool
	values  [3]code
}

// keyParts holds what those have given. A part that is no slice is the first of its three.
type keyParts [4]slice

// keySite returns nil for a key that is one value, or too long.
func (c *compiler) keySite(n *syntax.Node) *keySite {
	site, nodes := &keySite{Node: n, isTuple: n.Args[1].Kind == syntax.Tuple}, n.Args[1:]
	if site.isTuple {
		nodes = n.Args[1].Args
	}
	isSpread := func(part *syntax.Node) bool { return part.Kind == syntax.Spread }
	if !site.isTuple && nodes[0].Kind != syntax.Slice || len(nodes) > len(keyParts{}) || slices.ContainsFunc(nodes, isSpread) {
		return nil
	}
	for _, part := range nodes {
		k, values := keyCode{isSlice: part.Kind == syntax.Slice}, []*syntax.Node{part}
		if k.isSlice {
			values = part.Args
		}
		for i, v := range values {
			if v != nil {
				k.values[i] = c.expression(v)
			}
		}
		site.parts = append(site.parts, k)
	}
	return site
}

func (site *keySite) evaluate(in *interpreter, key *keyParts) {
	for i := range site.parts {
		k := &site.parts[i]
		if !k.isSlice {
			key[i][0] = in.keep(k.values[0](in))
			continue
		}
		for j, value := range &k.values {
			key[i][j] = none{}
			if value != nil {
				key[i][j] = in.keep(value(in))
			}
		}
	}
}

// whole returns the key as one value.
func (site *keySite) whole(in *interpreter, key *keyParts) Value {
	in.allocate(len(site.parts), itemBytes+numberBytes)
	items := make(tuple, len(site.parts))
	for i, k := range site.parts {
		items[i] = key[i][0]
		if k.isSlice {
			items[i] = key[i]
		}
	}
	if site.isTuple {
		return items
	}
	return items[0]
}

// elementIn returns the offset of the element that a key picks, if it is one integer for each axis.
func (site *keySite) elementIn(a *array, key *keyParts) (offset int, ok bool) {
	offset, ok = a.offset, len(site.parts) == len(a.form.Shape)
	for axis := 0; ok && axis < len(site.parts); axis++ {
		step, isInRange := a.step(axis, key[axis][0])
		offset, ok = offset+step, isInRange && !site.parts[axis].isSlice
	}
	return offset, ok
}

// viewOf is plainView.
func (site *keySite) viewOf(in *interpreter, a *array, key *keyParts) *array {
	s, axis, ok := sketch{offset: a.offset}, 0, true
	for i := 0; ok && i < len(site.parts); i++ {
		if site.parts[i].isSlice {
			axis, ok = s.applySlice(a, axis, &key[i])
		} else {
			axis, ok = s.apply(a, axis, key[i][0])
		}
	}
	if !ok {
		return nil
	}
	return s.view(in, a, axis)
}

// item is container[key].
func (site *keySite) item(in *interpreter, container Value) Value {
	var key keyParts
	site.evaluate(in, &key)
	if a, isArray := container.(*array); isArray {
		if offset, ok := site.elementIn(a, &key); ok && a.isReadable() {
			return in.loadScalar(a.form.Type, a.memory.buffer.Data, offset)
		}
		if view := site.viewOf(in, a, &key); view != nil {
			return view
		}
	}
	return in.itemOf(container, site.whole(in, &key), site.Node)
}

// store is container[key] = v.
func (site *keySite) store(in *interpreter, container, v Value) {
	var key keyParts
	site.evaluate(in, &key)
	if a, isArray := container.(*array); isArray {
		if offset, ok := site.elementIn(a, &key); ok && in.setElementAt(a, offset, v) {
			return
		}
		if view := site.viewOf(in, a, &key); view != nil {
			in.at = site.Position
			in.assignArray(view, v)
			return
		}
	}
	in.storeItem(container, site.whole(in, &key), v, site.Node)
}
