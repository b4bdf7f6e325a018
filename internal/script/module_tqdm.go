package script

import "sync/atomic"

// progressBar is tqdm, drawn as gpuarr's own bar.
type progressBar struct {
	items Value // or None
	total Value
	done  *atomic.Int64
	stop  func()
}

func tqdmModule() []entry {
	const options = "desc? total? disable? **kwargs"
	start := func(in *interpreter, items Value, a []Value) Value {
		b := &progressBar{items: items, total: a[1], done: new(atomic.Int64), stop: func() {}}
		if length := in.likelyLength(items); isNone(b.total) && length > 0 {
			b.total = length
		}
		if !in.truth(a[2]) {
			b.done, b.stop = in.needHost().Progress(in.str(orElse(a[0], "")), int(in.float(orElse(b.total, -1))))
		}
		return b
	}
	return []entry{
		{"tqdm", "iterable? " + options, 0, func(in *interpreter, a []Value) Value { return start(in, a[0], a[1:]) }},
		{"trange", "*args " + options, 0, func(in *interpreter, a []Value) Value {
			return start(in, in.python("range", a[0].(tuple)...), a[1:])
		}},
		{"tqdm.write", "text file? end?", 0, writeBesideBar},
	}
}

func writeBesideBar(in *interpreter, args []Value) Value {
	return in.python("print", args[0], keyword{"file", args[1]}, keyword{"end", args[2]})
}

func (*progressBar) typeName() string { return "tqdm.tqdm" }

func (b *progressBar) parts() []Value { return []Value{b.items} }

func (b *progressBar) length(in *interpreter) int { return in.int(b.total) }

func (b *progressBar) enter(*interpreter) Value { return b }

func (b *progressBar) exit(*interpreter) {
	b.stop()
	b.stop = func() {}
}

func (b *progressBar) iterate(in *interpreter) *iterator {
	it, started := in.iterator(b.items), false
	return wrapIterators(func() (Value, bool) {
		if started {
			b.done.Add(1)
		}
		item, ok := it.next()
		if started = ok; !ok {
			b.exit(in)
		}
		return item, ok
	}, it)
}

func (b *progressBar) attribute(_ *interpreter, name string) Value {
	return map[string]Value{"n": int(b.done.Load()), "total": b.total}[name]
}

func (*progressBar) methods() []entry {
	all := []entry{
		methodOf("update", "n=1", func(in *interpreter, b *progressBar, a []Value) Value {
			b.done.Add(int64(in.float(a[0])))
			return none{}
		}),
		methodOf("close", "", func(in *interpreter, b *progressBar, _ []Value) Value {
			b.exit(in)
			return none{}
		}),
		methodOf("write", "text file? end?", func(in *interpreter, _ *progressBar, a []Value) Value { return writeBesideBar(in, a) }),
	}
	for _, name := range []string{"refresh", "set_description", "set_description_str", "set_postfix", "set_postfix_str"} {
		all = append(all, entry{name, "*args **kwargs", 0, doNothing})
	}
	return all
}
