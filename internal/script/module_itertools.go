package script

import "slices"

func itertoolsModule() []entry {
	choose := func(name string, next func(picks []int, n int) bool, first func(k int) int) entry {
		return entry{name, "iterable r?", 0, func(in *interpreter, a []Value) Value {
			pool := tuple(in.items(a[0]))
			picks := make([]int, checkLength(max(in.intOr(a[1], len(pool)), 0)))
			for k := range picks {
				picks[k] = first(k)
			}
			return in.picking(slices.Repeat([]tuple{pool}, len(picks)), picks, func() bool { return next(picks, len(pool)) })
		}}
	}
	rising := func(k int) int { return k }
	return []entry{
		choose("combinations", func(picks []int, n int) bool { return nextCombination(picks, n, 1) }, rising),
		choose("combinations_with_replacement", func(picks []int, n int) bool { return nextCombination(picks, n, 0) }, func(int) int { return 0 }),
		choose("permutations", nextPermutation, rising),
		{"product", "*iterables repeat=1", 0, product},
		{"chain", "*iterables", 0, func(in *interpreter, a []Value) Value { return in.chain(a[0]) }},
		{"chain.from_iterable", "iterables", 0, func(in *interpreter, a []Value) Value { return in.chain(a[0]) }},
		{"cycle", "iterable", 0, func(in *interpreter, a []Value) Value {
			items := tuple(in.items(a[0]))
			if len(items) == 0 {
				return in.iterator(items)
			}
			return in.chain(repeatForever(items))
		}},
		{"repeat", "object times?", 0, func(in *interpreter, a []Value) Value {
			if isNone(a[1]) {
				return repeatForever(a[0])
			}
			return in.limited(repeatForever(a[0]), in.int(a[1]))
		}},
		{"count", "start=0 step=1", 0, func(in *interpreter, a []Value) Value {
			return in.accumulate(in.chain(tuple{tuple{a[0]}, repeatForever(a[1])}), none{})
		}},
		{"accumulate", "iterable func? * initial?", 0, func(in *interpreter, a []Value) Value {
			if !isNone(a[2]) {
				a[0] = in.chain(tuple{tuple{a[2]}, a[0]})
			}
			return in.accumulate(a[0], a[1])
		}},
		{"islice", "iterable start stop~ step?", 0, func(in *interpreter, a []Value) Value {
			if isAbsent(a[2]) {
				a[1], a[2] = 0, a[1]
			}
			start, step, i := in.intOr(a[1], 0), in.intOr(a[3], 1), -1
			if start < 0 || step < 1 || in.intOr(a[2], 0) < 0 {
				raise(valueError, "the indices of islice() must not be negative, and its step must be positive")
			}
			return in.filter(in.limited(in.iterator(a[0]), in.intOr(a[2], 1<<62)), nil, func(Value) bool {
				i++
				return i >= start && (i-start)%step == 0
			})
		}},
		{"pairwise", "iterable", 0, func(in *interpreter, a []Value) Value {
			items := in.items(a[0])
			return in.zip(tuple(items), tuple(items[min(1, len(items)):]))
		}},
		{"groupby", "iterable key?", 0, groupBy},
		{"starmap", "function iterable", 0, func(in *interpreter, a []Value) Value {
			it := in.iterator(a[1])
			return deriveIterator(func() (Value, bool) {
				args, ok := it.next()
				if !ok {
					return nil, false
				}
				return in.callValue(a[0], in.items(in.keep(args))...), true
			}, a[0], it)
		}},
		{"takewhile", "predicate iterable", 0, func(in *interpreter, a []Value) Value {
			it, goesOn := in.iterator(a[1]), true
			return deriveIterator(func() (item Value, _ bool) {
				if goesOn {
					item, goesOn = it.next()
				}
				goesOn = goesOn && in.truth(in.callValue(a[0], in.keep(item)))
				return item, goesOn
			}, a[0], it)
		}},
		{"dropwhile", "predicate iterable", 0, func(in *interpreter, a []Value) Value {
			drops := true
			return in.filter(in.iterator(a[1]), a[0], func(item Value) bool {
				drops = drops && in.truth(in.callValue(a[0], item))
				return !drops
			})
		}},
		{"zip_longest", "*iterables fillvalue?", 0, func(in *interpreter, a []Value) Value { return in.zipLongest(a[0].(tuple), a[1]) }},
	}
}

func repeatForever(v Value) *iterator {
	return &iterator{captured: v, next: func() (Value, bool) { return v, true }}
}

func (in *interpreter) chain(sequences Value) *iterator {
	outer, current := in.iterator(sequences), &list{items: []Value{in.iterator(tuple{})}}
	return deriveIterator(func() (Value, bool) {
		for {
			if item, ok := current.items[0].(*iterator).next(); ok {
				return item, true
			}
			inner, ok := outer.next()
			if !ok {
				return nil, false
			}
			current.items[0] = in.iterator(inner)
		}
	}, current, outer)
}

// accumulate gives running totals by a function, or sums if that is None.
func (in *interpreter) accumulate(items, f Value) *iterator {
	it, total := in.iterator(items), &list{}
	return deriveIterator(func() (Value, bool) {
		item, ok := it.next()
		switch {
		case !ok || total.items == nil:
		case isNone(f):
			item = in.binary("+", total.items[0], in.keep(item))
		default:
			item = in.callValue(f, total.items[0], in.keep(item))
		}
		total.items = append(total.items[:0], item)
		return item, ok
	}, tuple{total, f}, it)
}

// groupBy shares one iterator among its groups, so each ends when the next is asked for.
func groupBy(in *interpreter, a []Value) Value {
	// state has the item that was read and not yet given, or nil; its key; and the key of the latest group.
	it, state, groups := in.iterator(a[0]), &list{items: make([]Value, 3)}, 0
	item, key, groupKey := &state.items[0], &state.items[1], &state.items[2]
	read := func() bool {
		next, ok := it.next()
		if !ok {
			return false
		}
		*item, *key = in.named(next), next
		if !isNone(a[1]) {
			*key = in.named(in.callValue(a[1], next))
		}
		return true
	}
	captured := tuple{state, a[1]}
	return deriveIterator(func() (Value, bool) {
		groups++
		for *key == nil || *groupKey != nil && in.equal(*groupKey, *key) {
			if !read() {
				return nil, false
			}
		}
		*groupKey = *key
		own := groups
		in.allocate(2, functionBytes)
		return tuple{*key, deriveIterator(func() (Value, bool) {
			if own != groups || *item == nil && !read() || !in.equal(*groupKey, *key) {
				return nil, false
			}
			given := *item
			*item = nil
			return given, true
		}, captured, it)}, true
	}, captured, it)
}

func (in *interpreter) zipLongest(sequences tuple, filler Value) *iterator {
	var all []*iterator
	for _, s := range sequences {
		all = append(all, in.iterator(s))
	}
	return deriveIterator(func() (Value, bool) {
		in.allocate(len(all), itemBytes+numberBytes)
		row, goesOn := make(tuple, len(all)), false
		for i, it := range all {
			item, ok := it.next()
			if !ok {
				item = filler
			}
			row[i], goesOn = in.keep(item), goesOn || ok
		}
		return row, goesOn
	}, filler, all...)
}

// picking gives a tuple with one item from each pool, at first as picks says and then for as long as advance changes those.
func (in *interpreter) picking(pools []tuple, picks []int, advance func() bool) *iterator {
	goesOn, held := true, tuple{}
	for k, pool := range pools {
		goesOn, held = goesOn && picks[k] < len(pool), append(held, pool)
	}
	return &iterator{captured: held, next: func() (Value, bool) {
		if !goesOn {
			return nil, false
		}
		in.allocate(len(picks)+2, itemBytes)
		row := make(tuple, len(picks))
		for k, i := range picks {
			row[k] = pools[k][i]
		}
		goesOn = advance()
		return row, true
	}}
}

func product(in *interpreter, args []Value) Value {
	var pools []tuple
	for _, v := range args[0].(tuple) {
		pools = append(pools, in.items(v))
		in.hold(pools[len(pools)-1])
	}
	times := checkLength(max(in.int(args[1]), 0))
	picks := make([]int, checkLength(len(pools)*times))
	pools = slices.Repeat(pools, times)
	return in.picking(pools, picks, func() bool {
		for k := len(picks) - 1; k >= 0; k-- {
			picks[k] = (picks[k] + 1) % len(pools[k])
			if picks[k] > 0 {
				return true
			}
		}
		return false
	})
}

// nextCombination advances picks below n, each of which is at least gap above the last.
func nextCombination(picks []int, n, gap int) bool {
	for k := len(picks) - 1; k >= 0; k-- {
		if picks[k]+gap*(len(picks)-1-k) < n-1 {
			for j, first := k, picks[k]+1; j < len(picks); j++ {
				picks[j] = first + gap*(j-k)
			}
			return true
		}
	}
	return false
}

// nextPermutation advances distinct picks below n.
func nextPermutation(picks []int, n int) bool {
	freeFrom := func(least, k int) int {
		for slices.Contains(picks[:k], least) {
			least++
		}
		return least
	}
	for k := len(picks) - 1; k >= 0; k-- {
		picks[k] = freeFrom(picks[k]+1, k)
		if picks[k] < n {
			for j := k + 1; j < len(picks); j++ {
				picks[j] = freeFrom(0, j)
			}
			return true
		}
	}
	return false
}
