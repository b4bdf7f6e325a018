package cuda

import (
	"cmp"
	"encoding/binary"
	"runtime"
	"slices"
	"sync"

	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/kernel"
)

// binding is what one launch has made for its records and variables. Its methods run with the context current.
type binding struct {
	*queue
	pinner  runtime.Pinner
	collect []func() result // copy results back
	free    []func() result
}

// Bind implements gpu.Binder.
func (q *queue) Bind(f *kernel.Function, args []any, reset bool) (params []any, finish func() error, err error) {
	params = slices.Clone(args[:len(f.Params)])
	isRecord := func(arg any) bool { _, is := arg.(kernel.Record); return is }
	if len(f.Variables) == 0 && !slices.ContainsFunc(params, isRecord) {
		return params, func() error { return nil }, nil
	}
	if err := loadUserAPI(); err != nil {
		return nil, nil, err
	}
	b := &binding{queue: q}
	for i, p := range f.Bindable() {
		err := q.do("binding "+p.Name, func() (r result) {
			if i >= len(params) {
				return b.variable(f.Handle.(function), f.Variables[i-len(params)], args[i], reset)
			}
			if isRecord(args[i]) {
				params[i], r = b.record(args[i].(kernel.Record))
			}
			return r
		})
		if err != nil {
			b.collect = nil
			return nil, nil, cmp.Or(err, b.finish())
		}
	}
	return params, b.finish, nil
}

func (b *binding) finish() error {
	defer b.pinner.Unpin()
	return b.do("reading a kernel's results", func() (r result) {
		for _, collect := range b.collect {
			r = cmp.Or(r, collect())
		}
		r = cmp.Or(r, cu.StreamSynchronize(b.stream))
		for _, free := range slices.Backward(b.free) {
			r = cmp.Or(r, free())
		}
		return r
	})
}

func (b *binding) upload(to devicePtr, data []byte) result {
	if len(data) == 0 {
		return success
	}
	b.pinner.Pin(&data[0])
	return cu.MemcpyHtoD(to, &data[0], len(data), b.stream)
}

// record returns the bytes that a kernel gets for one.
func (b *binding) record(record kernel.Record) (data []byte, r result) {
	data = slices.Clone(record.Bytes)
	for _, link := range record.Links {
		start, place := address(link.Array.(gpu.Memory), 0), data[link.At:]
		switch {
		case link.Texture != nil:
			r = cmp.Or(r, b.texture(place, start, link.Texture))
		case link.TensorMap != nil:
			r = cmp.Or(r, encodeTensorMap(place, start, link.TensorMap))
		default:
			for row := range link.Rows {
				binary.LittleEndian.PutUint64(place[8*row:], uint64(start)+uint64(row*link.RowBytes))
			}
		}
	}
	if !record.InMemory || r != success {
		return data, r
	}
	var table devicePtr
	if r := cu.MemAlloc(&table, max(len(data), 1)); r != success {
		return nil, r
	}
	b.free = append(b.free, func() result { return cu.MemFree(table) })
	return binary.LittleEndian.AppendUint64(nil, uint64(table)), b.upload(table, data)
}

// variable sets one, and has it copied back if the kernel can change it.
func (b *binding) variable(f function, v kernel.Variable, arg any, reset bool) result {
	if arg == nil && (!reset || v.Constant) {
		return success
	}
	var (
		m     module
		start devicePtr
		size  int
	)
	r := cmp.Or(cuUser.FuncGetModule(&m, f), cuUser.ModuleGetGlobal(&start, &size, m, v.Symbol))
	if r != success {
		return r
	}
	var array gpu.Memory
	switch arg := arg.(type) {
	case kernel.Record:
		data, r := b.record(arg)
		return cmp.Or(r, b.upload(start, data[:min(size, len(data))]))
	case gpu.Memory:
		array, r = arg, cu.MemcpyDtoD(start, address(arg, 0), size, b.stream)
	case kernel.Readback:
		array = arg.Array.(gpu.Memory)
	}
	if _, isSet := arg.(gpu.Memory); !isSet && reset {
		r = b.restore(start, size, v.Initialized)
	}
	if array != nil {
		b.collect = append(b.collect, func() result { return cu.MemcpyDtoD(address(array, 0), start, size, b.stream) })
	}
	return r
}

// firstValues has the []byte that each variable with an initializer started with, by its variableKey.
var firstValues sync.Map

type variableKey struct {
	*driver
	start devicePtr
}

// restore gives a variable the value that it had at the first call.
func (b *binding) restore(start devicePtr, size int, initialized bool) result {
	if !initialized {
		return cuUser.Memset(start, 0, size, b.stream)
	}
	if first, known := firstValues.Load(variableKey{b.driver, start}); known {
		return b.upload(start, first.([]byte))
	}
	first := make([]byte, size)
	b.pinner.Pin(&first[0])
	firstValues.Store(variableKey{b.driver, start}, first)
	return cu.MemcpyDtoH(&first[0], start, size, b.stream)
}
