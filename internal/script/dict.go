package script

import "slices"

// dict is Python's, or one of its kin in collections. The zero value is an empty one.
type dict struct {
	// pairs has each key and then its value, in the order in which they were added. Both are nil once they are deleted.
	pairs  []Value
	hashes []int // one for each pair
	// table is open addressed, and holds the number of a pair plus 1, or 0. A deleted pair keeps its place until the table is rebuilt.
	table []int32
	count int
	first int // no pair before this one is left

	class   string // "" for dict itself
	factory Value  // of a defaultdict; else nil
}

func isDict(v Value) bool { _, ok := v.(*dict); return ok }

func (d *dict) parts() []Value {
	if d.factory != nil {
		return []Value{tuple(d.pairs), d.factory}
	}
	return d.pairs
}

func (d *dict) typeName() string {
	if d.class == "" {
		return "dict"
	}
	return "collections." + d.class
}

func (d *dict) length(*interpreter) int { return d.count }

// start returns where the search for a hash begins. Multiplying spreads keys that differ only in their high bits.
func (d *dict) start(hash int) int {
	return int(uint64(hash)*0x9e3779b97f4a7c15>>32) & (len(d.table) - 1)
}

// find returns the number of a key's pair, or -1.
func (d *dict) find(in *interpreter, key Value, hash int) int {
	if d.count == 0 {
		return -1
	}
	for at := d.start(hash); d.table[at] != 0; at = (at + 1) & (len(d.table) - 1) {
		i := int(d.table[at] - 1)
		if d.hashes[i] == hash && d.pairs[2*i] != nil && in.equalKeys(d.pairs[2*i], key) {
			return i
		}
	}
	return -1
}

// get returns the value of a key, or nil.
func (d *dict) get(in *interpreter, key Value) Value {
	if i := d.find(in, key, in.hash(key)); i >= 0 {
		return d.pairs[2*i+1]
	}
	return nil
}

func (d *dict) setItem(in *interpreter, key, v Value) {
	hash := in.hash(key)
	if i := d.find(in, key, hash); i >= 0 {
		in.allocate(1, numberBytes)
		d.pairs[2*i+1] = v
		return
	}
	checkLength(d.count + 1)
	in.allocate(1, pairBytes+2*numberBytes)
	if 2*len(d.hashes) >= len(d.table) {
		d.rebuild()
	}
	d.pairs, d.hashes = append(d.pairs, key, v), append(d.hashes, hash)
	d.count++
	d.place(len(d.hashes) - 1)
}

func (d *dict) place(i int) {
	at := d.start(d.hashes[i])
	for d.table[at] != 0 {
		at = (at + 1) & (len(d.table) - 1)
	}
	d.table[at] = int32(i + 1)
}

// rebuild drops the deleted pairs, and makes a table with room for more.
func (d *dict) rebuild() {
	size := 8
	for size < 3*d.count {
		size *= 2
	}
	kept := 0
	for i, hash := range d.hashes {
		if d.pairs[2*i] != nil {
			d.pairs[2*kept], d.pairs[2*kept+1], d.hashes[kept] = d.pairs[2*i], d.pairs[2*i+1], hash
			kept++
		}
	}
	d.pairs, d.hashes, d.table, d.first = truncate(d.pairs, 2*kept), d.hashes[:kept], make([]int32, size), 0
	for i := range kept {
		d.place(i)
	}
}

// remove deletes a key and returns its value, or nil.
func (d *dict) remove(in *interpreter, key Value) Value {
	i := d.find(in, key, in.hash(key))
	if i < 0 {
		return nil
	}
	return d.removePair(i)[1]
}

func (d *dict) removePair(i int) tuple {
	pair := tuple{d.pairs[2*i], d.pairs[2*i+1]}
	d.pairs[2*i], d.pairs[2*i+1] = nil, nil
	d.count--
	if d.count < len(d.hashes)/2 {
		d.rebuild()
	}
	for d.first < len(d.hashes) && d.pairs[2*d.first] == nil {
		d.first++
	}
	return pair
}

// removeLast deletes the newest pair. Being the last that was placed, it lies in the way of no other.
func (d *dict) removeLast() tuple {
	for {
		i := len(d.hashes) - 1
		at := d.start(d.hashes[i])
		for int(d.table[at]) != i+1 {
			at = (at + 1) & (len(d.table) - 1)
		}
		pair := tuple{d.pairs[2*i], d.pairs[2*i+1]}
		d.table[at], d.pairs, d.hashes, d.first = 0, truncate(d.pairs, 2*i), d.hashes[:i], min(d.first, i)
		if pair[0] != nil {
			d.count--
			return pair
		}
	}
}

func (d *dict) deleteItem(in *interpreter, key Value) {
	if d.remove(in, key) == nil && d.class != "Counter" {
		in.raiseKeyError(key)
	}
}

// all yields the keys and their values.
func (d *dict) all(yield func(key, v Value) bool) {
	for i := 2 * d.first; i < len(d.pairs); i += 2 {
		if d.pairs[i] != nil && !yield(d.pairs[i], d.pairs[i+1]) {
			return
		}
	}
}

func (d *dict) item(in *interpreter, key Value) Value {
	v := d.get(in, key)
	switch {
	case v != nil:
	case d.class == "Counter":
		return 0
	case d.factory != nil && !isNone(d.factory):
		v = in.callValue(d.factory)
		d.setItem(in, key, v)
	default:
		in.raiseKeyError(key)
	}
	return v
}

func (d *dict) contains(in *interpreter, key Value) bool { return d.get(in, key) != nil }

func (d *dict) iterate(in *interpreter) *iterator { return (&dictView{d, "keys"}).iterate(in) }

func (d *dict) copy(in *interpreter) *dict {
	in.allocate(len(d.hashes)+2, pairBytes)
	copied := *d
	copied.pairs, copied.hashes, copied.table = slices.Clone(d.pairs), slices.Clone(d.hashes), slices.Clone(d.table)
	return &copied
}

func (d *dict) update(in *interpreter, other *dict) {
	for key, v := range other.all {
		d.setItem(in, key, v)
	}
}

func (d *dict) equals(in *interpreter, other *dict, equal func(a, b Value) bool) bool {
	if d.count != other.count {
		return false
	}
	if d.class == "OrderedDict" && other.class == d.class && !slices.EqualFunc(in.items(d), in.items(other), equal) {
		return false
	}
	for key, v := range d.all {
		if w := other.get(in, key); w == nil || !equal(v, w) {
			return false
		}
	}
	return true
}

func (d *dict) binary(in *interpreter, op string, v Value, reflected bool) Value {
	other, ok := v.(*dict)
	if !ok || op != "|" || reflected || d.class == "Counter" {
		return nil
	}
	joined := d.copy(in)
	joined.update(in, other)
	return joined
}

func (d *dict) inPlace(in *interpreter, op string, other Value) bool {
	if op != "|" || d.class == "Counter" {
		return false
	}
	in.fillDict(d, other, nil)
	return true
}

func (d *dict) render(in *interpreter, l *line, depth int) {
	l.count(2*d.count, depth)
	if d.class != "" {
		in.addText(l, d.class+"(")
		defer in.addText(l, ")")
	}
	switch {
	case d.factory != nil:
		in.render(l, d.factory, depth+1)
		in.addText(l, ", ")
	case d.class != "" && d.count == 0:
		return
	case d.class == "Counter":
		d = in.fillDict(&dict{}, tuple(d.mostCommon(in)), nil)
	}
	in.addText(l, "{")
	separator := ""
	for key, v := range d.all {
		in.addText(l, separator)
		in.render(l, key, depth+1)
		in.addText(l, ": ")
		in.render(l, v, depth+1)
		separator = ", "
	}
	in.addText(l, "}")
}
