package script

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
)

// dict is Python's. The zero value is an empty one.
type dict struct {
	// pairs has each key and then its value, in the order in which they were added. Both are nil once they are deleted.
	pairs []Value
	index map[any]int // of a key in pairs, by its hashKey
}

// pairBytes is about what a key and its value add to a dict.
const pairBytes = 96

func (d *dict) parts() []Value { return d.pairs }

func (*dict) typeName() string { return "dict" }

func (d *dict) length(*interpreter) int { return len(d.index) }

// get returns the value of a key, or nil.
func (d *dict) get(in *interpreter, key Value) Value {
	if i, found := d.index[in.hashKey(key)]; found {
		return d.pairs[i+1]
	}
	return nil
}

func (d *dict) setItem(in *interpreter, key, v Value) {
	hashed := in.hashKey(key)
	if i, found := d.index[hashed]; found {
		d.pairs[i+1] = v
		return
	}
	checkLength(len(d.index) + 1)
	in.allocate(1, pairBytes+2*numberBytes)
	if d.index == nil {
		d.index = map[any]int{}
	}
	d.index[hashed], d.pairs = len(d.pairs), append(d.pairs, key, v)
}

// all yields the keys and their values.
func (d *dict) all(yield func(key, v Value) bool) {
	for i := 0; i < len(d.pairs); i += 2 {
		if d.pairs[i] != nil && !yield(d.pairs[i], d.pairs[i+1]) {
			return
		}
	}
}

func (d *dict) item(in *interpreter, key Value) Value {
	v := d.get(in, key)
	if v == nil {
		raise(keyError, "%s", in.repr(key))
	}
	return v
}

func (d *dict) contains(in *interpreter, key Value) bool { return d.get(in, key) != nil }

func (d *dict) iterate(in *interpreter) *iterator {
	var all tuple
	for key := range d.all {
		all = append(all, key)
	}
	return in.iterator(all)
}

func (d *dict) copy(in *interpreter) *dict {
	copied := &dict{}
	for key, v := range d.all {
		copied.setItem(in, key, v)
	}
	return copied
}

// The keys of values that Go cannot compare as Python does.
type (
	bigKey   string
	tupleKey string
)

// hashKey returns a comparable Go value that is the same for values that Python takes for one key.
func (in *interpreter) hashKey(v Value) any {
	switch v := v.(type) {
	case int, string:
		return v
	case bool:
		n, _ := toInt(v)
		return n
	case *big.Int:
		return bigKey(v.String())
	case float64:
		if v == math.Trunc(v) && !math.IsInf(v, 0) {
			return in.hashKey(wholePart(v))
		}
	case tuple:
		var b strings.Builder
		for _, item := range v {
			fmt.Fprintf(&b, "%T %#[1]v,", in.hashKey(item))
		}
		return tupleKey(b.String())
	case *path:
		return v.text
	case hashable:
		return v.hashKey()
	case *array, *list, *dict:
		if isScalar(v) {
			return in.hashKey(in.plainString(in.plain(v)))
		}
		raise(typeError, "unhashable type: %s", describe(v))
	}
	if !reflect.ValueOf(v).Comparable() {
		fail("%s cannot be a key", describe(v))
	}
	return v
}
