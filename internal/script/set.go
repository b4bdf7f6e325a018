package script

import "slices"

// set is Python's set or frozenset. Scripts see the order of a set of numbers, as in list(set(labels)),
// so the table probes and grows just as CPython's does. The zero value is an empty set.
type set struct {
	members []Value // by slot; nil where it is unused or its member was removed
	hashes  []int   // by slot; removedHash for the latter
	// count is that of the members, and filled that of the slots that have been used.
	count, filled int
	finger        int // where pop goes on from
	frozen        bool
}

const (
	removedHash  = -1
	linearProbes = 9
	minSlots     = 8
)

func (s *set) parts() []Value { return s.members }

func (s *set) typeName() string { return map[bool]string{false: "set", true: "frozenset"}[s.frozen] }

func (s *set) length(*interpreter) int { return s.count }

// probe yields the slots to try for a hash, without end.
func (s *set) probe(hash int, yield func(slot int) bool) {
	mask, perturb := uint(len(s.members)-1), uint(hash)
	for i := perturb & mask; ; i = (5*i + 1 + perturb) & mask {
		last := i
		if i+linearProbes <= mask {
			last += linearProbes
		}
		for slot := i; slot <= last; slot++ {
			if !yield(int(slot)) {
				return
			}
		}
		perturb >>= 5
	}
}

// find returns the slot of a member, or else the one that it would take.
func (s *set) find(in *interpreter, v Value, hash int) (slot int, found bool) {
	if s.members == nil {
		s.resize(in, 0)
	}
	slot = -1
	s.probe(hash, func(i int) bool {
		switch {
		case s.hashes[i] == removedHash:
			slot = i
			return true
		case s.members[i] != nil:
			found = s.hashes[i] == hash && in.equalKeys(s.members[i], v)
			if !found {
				return true
			}
		}
		if found || slot < 0 {
			slot = i
		}
		return false
	})
	return slot, found
}

func (s *set) contains(in *interpreter, v Value) bool {
	_, found := s.find(in, v, in.hash(v))
	return found
}

func (s *set) add(in *interpreter, v Value) {
	hash := in.hash(v)
	slot, found := s.find(in, v, hash)
	if found {
		return
	}
	in.allocate(1, numberBytes)
	wasUnused := s.hashes[slot] != removedHash
	s.members[slot], s.hashes[slot], s.count = v, hash, checkLength(s.count+1)
	if wasUnused {
		s.filled++
	}
	if wasUnused && s.isCrowdedBy(0) {
		s.grow(in)
	}
}

func (s *set) isCrowdedBy(more int) bool {
	return 5*(s.filled+more) >= 3*(max(len(s.members), minSlots)-1)
}

func (s *set) grow(in *interpreter) {
	if s.count > 50000 {
		s.resize(in, 2*s.count)
	} else {
		s.resize(in, 4*s.count)
	}
}

// resize moves the members to a table with more than some number of slots.
func (s *set) resize(in *interpreter, least int) {
	size := minSlots
	for size <= least {
		size *= 2
	}
	in.allocate(size, slotBytes)
	old := *s
	s.members, s.hashes, s.count, s.filled = make([]Value, size), make([]int, size), 0, 0
	s.addDistinct(&old)
}

// addDistinct fills an empty set that has room for the members of another.
func (s *set) addDistinct(other *set) {
	for i, v := range other.members {
		if v == nil {
			continue
		}
		s.probe(other.hashes[i], func(slot int) bool {
			taken := s.members[slot] != nil
			if !taken {
				s.members[slot], s.hashes[slot] = v, other.hashes[i]
			}
			return taken
		})
	}
	s.count, s.filled = other.count, other.count
}

// discard removes a member, and reports whether there was one.
func (s *set) discard(in *interpreter, v Value) bool {
	slot, found := s.find(in, v, in.hash(v))
	if found {
		s.members[slot], s.hashes[slot] = nil, removedHash
		s.count--
	}
	return found
}

func (s *set) update(in *interpreter, items Value) {
	other, isSet := items.(*set)
	if isSet && (other == s || other.count == 0) {
		return
	}
	if s.members == nil {
		s.resize(in, 0)
	}
	if (isSet || isDict(items)) && s.isCrowdedBy(in.length(items)) {
		s.resize(in, 2*(s.count+in.length(items)))
	}
	switch {
	case !isSet || s.filled > 0:
		for v := range in.each(items) {
			s.add(in, v)
		}
	case len(s.members) == len(other.members) && other.filled == other.count:
		copy(s.members, other.members)
		copy(s.hashes, other.hashes)
		s.count, s.filled = other.count, other.count
	default:
		s.addDistinct(other)
	}
}

// newSet is set(items).
func (in *interpreter) newSet(items Value) *set {
	s := &set{}
	in.hold(s)
	s.update(in, items)
	return s
}

func (s *set) iterate(*interpreter) *iterator {
	count, slot := s.count, 0
	return &iterator{over: tuple{s}, next: func() (Value, bool) {
		if s.count != count {
			raise(runtimeError, "Set changed size during iteration")
		}
		for slot < len(s.members) {
			slot++
			if v := s.members[slot-1]; v != nil {
				return v, true
			}
		}
		return nil, false
	}}
}

// hash is that of a frozen set, which does not depend on the order.
func (s *set) hash() int {
	var h uint
	for i, v := range s.members {
		if own := uint(s.hashes[i]); v != nil {
			h ^= (own ^ 89869747 ^ own<<16) * 3644798167
		}
	}
	h ^= uint(s.count+1) * 1927868237
	h ^= h>>11 ^ h>>25
	return validHash(int(h*69069 + 907133923))
}

func (s *set) render(in *interpreter, l *line, depth int) {
	switch {
	case s.count == 0:
		in.addText(l, s.typeName()+"()")
	case s.frozen:
		in.renderItems(l, in.items(s), "frozenset({", "})", depth)
	default:
		in.renderItems(l, in.items(s), "{", "}", depth)
	}
}

// filtered returns a new set of those of some items that pass a test.
func (in *interpreter) filtered(items Value, test func(Value) bool) *set {
	s := in.newSet(tuple{})
	for v := range in.each(items) {
		if test(v) {
			s.add(in, v)
		}
	}
	return s
}

// combined is s op other, for one of the operators | & - ^ and anything iterable.
func (s *set) combined(in *interpreter, op string, other Value) (result *set) {
	otherSet, isSet := other.(*set)
	switch {
	case op == "&" && isSet && otherSet.count > s.count:
		result = in.filtered(s, func(v Value) bool { return otherSet.contains(in, v) })
	case op == "&":
		result = in.filtered(other, func(v Value) bool { return s.contains(in, v) })
	case op == "-" && (isSet || isDict(other)) && s.count/4 <= in.length(other):
		result = in.filtered(s, func(v Value) bool { return !in.contains(other, v) })
	case op == "^":
		result = in.newSet(other)
		result.combine(in, op, s)
	default:
		result = in.newSet(s)
		result.combine(in, op, other)
	}
	result.frozen = s.frozen
	return result
}

// combine is combined in place.
func (s *set) combine(in *interpreter, op string, other Value) {
	switch op {
	case "|":
		s.update(in, other)
	case "&":
		*s = *s.combined(in, op, other)
	case "-":
		for _, v := range in.items(other) {
			s.discard(in, v)
		}
		if s.filled-s.count > (len(s.members)-1)/4 {
			s.grow(in)
		}
	default:
		if _, isSet := other.(*set); !isSet {
			other = in.newSet(other)
		}
		for _, v := range in.items(other) {
			if !s.discard(in, v) {
				s.add(in, v)
			}
		}
	}
}

func (s *set) isWithin(in *interpreter, other *set) bool {
	return s.count <= other.count && !slices.ContainsFunc(s.members, func(v Value) bool { return v != nil && !other.contains(in, v) })
}

func (s *set) binary(in *interpreter, op string, v Value, reflected bool) Value {
	other, ok := v.(*set)
	if !ok {
		return nil
	}
	if reflected {
		s, other = other, s
	}
	switch op {
	case "|", "&", "-", "^":
		return s.combined(in, op, other)
	case "==", "!=":
		return (s.count == other.count && s.isWithin(in, other)) == (op == "==")
	case "<", "<=":
		return s.isWithin(in, other) && (op == "<=" || s.count < other.count)
	case ">", ">=":
		return other.isWithin(in, s) && (op == ">=" || s.count > other.count)
	}
	return nil
}

func (s *set) inPlace(in *interpreter, op string, other Value) bool {
	if _, ok := other.(*set); !ok || s.frozen || !slices.Contains([]string{"|", "&", "-", "^"}, op) {
		return false
	}
	s.combine(in, op, other)
	return true
}

func (s *set) pop() Value {
	if s.count == 0 {
		raise(keyError, "pop from an empty set")
	}
	slot := s.finger & (len(s.members) - 1)
	for s.members[slot] == nil {
		slot = (slot + 1) & (len(s.members) - 1)
	}
	v := s.members[slot]
	s.members[slot], s.hashes[slot], s.finger = nil, removedHash, slot+1
	s.count--
	return v
}

func (*set) methods() []entry {
	changes := func(name, params string, body func(in *interpreter, s *set, a []Value) Value) entry {
		return methodOf(name, params, func(in *interpreter, s *set, a []Value) Value {
			if s.frozen {
				raise(attributeError, "'frozenset' object has no attribute '%s'", name)
			}
			return valueOr(body(in, s, a), none{})
		})
	}
	all := []entry{
		changes("add", "item", func(in *interpreter, s *set, a []Value) Value { s.add(in, a[0]); return nil }),
		changes("discard", "item", func(in *interpreter, s *set, a []Value) Value { s.discard(in, a[0]); return nil }),
		changes("remove", "item", func(in *interpreter, s *set, a []Value) Value {
			if !s.discard(in, a[0]) {
				in.raiseKeyError(a[0])
			}
			return nil
		}),
		changes("pop", "", func(_ *interpreter, s *set, _ []Value) Value { return s.pop() }),
		changes("clear", "", func(_ *interpreter, s *set, _ []Value) Value { *s = set{finger: s.finger}; return nil }),
		methodOf("copy", "", func(in *interpreter, s *set, _ []Value) Value { return s.combined(in, "|", tuple{}) }),
		methodOf("issubset", "other", func(in *interpreter, s *set, a []Value) Value { return s.isWithin(in, in.newSet(a[0])) }),
		methodOf("issuperset", "other", func(in *interpreter, s *set, a []Value) Value { return in.newSet(a[0]).isWithin(in, s) }),
		methodOf("isdisjoint", "other", func(in *interpreter, s *set, a []Value) Value { return s.combined(in, "&", a[0]).count == 0 }),
	}
	for _, names := range [][3]string{
		{"|", "union", "update"}, {"&", "intersection", "intersection_update"},
		{"-", "difference", "difference_update"}, {"^", "symmetric_difference", "symmetric_difference_update"},
	} {
		combineAll := func(in *interpreter, s *set, others tuple) {
			for _, other := range others {
				s.combine(in, names[0], other)
			}
		}
		all = append(all,
			changes(names[2], "*others", func(in *interpreter, s *set, a []Value) Value { combineAll(in, s, a[0].(tuple)); return nil }),
			methodOf(names[1], "*others", func(in *interpreter, s *set, a []Value) Value {
				others := a[0].(tuple)
				if len(others) == 0 {
					return s.combined(in, "|", others)
				}
				result := s.combined(in, names[0], others[0])
				combineAll(in, result, others[1:])
				return result
			}))
	}
	return all
}
