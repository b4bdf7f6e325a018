package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/ops"
	"gpuarr/internal/store"
)

// mappedFile is an array whose changes go to a file. Like any output, that is written anew and appears when the script succeeds.
type mappedFile struct {
	name, key string
	how       engine.Saving
	array     *array
	// savedWrites is the array's count of writes when the file last had its elements, or -1 if it never has.
	savedWrites int
}

func (f *mappedFile) parts() []Value { return []Value{f.array} }

func memmapFunctions() []entry {
	return []entry{
		{"lib.format.open_memmap", "filename mode='r+' dtype? shape?", 0, func(in *interpreter, a []Value) Value {
			name, mode := text(a[0]), text(a[1])
			if mode != "w+" {
				return in.np("load", name, mode)
			}
			return in.mapTo(name, engine.AsNPY, in.npArray("zeros", a[3], in.dtype(a[2], dtype.Float64)), true)
		}},
		{"memmap", "filename dtype? mode='r+' offset=0 shape?", 0, memmap},
	}
}

func memmap(in *interpreter, args []Value) Value {
	name, t, mode, offset := text(args[0]), in.dtype(args[1], dtype.Uint8), text(args[2]), in.int(args[3])
	if mode == "w+" && offset == 0 {
		return in.mapTo(name, engine.AsRaw, in.npArray("zeros", args[4], t), true)
	}
	count := -1
	if !isNone(args[4]) {
		count = in.int(in.np("prod", integers(in.ints(args[4]))))
	}
	a := in.npArray("reshape", in.np("fromfile", name, t, count, keyword{"offset", offset}), orElse(args[4], -1))
	switch isWhole := a.shape().Size()*t.Size == in.fileSize(name); {
	case mode == "r+" && isWhole:
		return in.mapTo(name, engine.AsRaw, a, false)
	case mode != "r" && mode != "c":
		fail("the mode can be r, c, or for all of a file r+ or w+")
	}
	a.readOnly = mode == "r"
	return a
}

// mapTo has an array saved under a name if it is new or when it has been changed.
func (in *interpreter) mapTo(name string, how engine.Saving, a *array, isNew bool) *array {
	in.checkWritable(name)
	in.unmap(name)
	a.memory.join()
	f := &mappedFile{name, fileKey(name), how, a, a.memory.kin.writes}
	if isNew {
		f.savedWrites = -1
	}
	in.push(&stateOf[openFiles](in).mapped, f)
	return a
}

// unmap cuts an array off from its file, which is being replaced.
func (in *interpreter) unmap(name string) {
	if mapped := &stateOf[openFiles](in).mapped; len(mapped.items) > 0 {
		key := fileKey(name)
		mapped.items = slices.DeleteFunc(mapped.items, func(f Value) bool { return f.(*mappedFile).key == key })
	}
}

// mappedAs returns the array that is mapped to a file, or nil.
func (in *interpreter) mappedAs(name string) *mappedFile {
	if mapped := stateOf[openFiles](in).mapped.items; len(mapped) > 0 && name != store.StandardStream {
		key := fileKey(name)
		for _, f := range mapped {
			if f.(*mappedFile).key == key {
				return f.(*mappedFile)
			}
		}
	}
	return nil
}

func (f *mappedFile) save(in *interpreter) {
	if f.savedWrites != f.array.memory.kin.writes {
		f.savedWrites = f.array.memory.kin.writes
		in.addOutput(f.name, f.how, false, ops.Named{Array: f.array.content()})
	}
}

// saveMapped brings a file up to date, if an array is mapped to it.
func (in *interpreter) saveMapped(name string) {
	if f := in.mappedAs(name); f != nil {
		f.save(in)
	}
}

// announceMapped makes the new files show in their folders.
func (in *interpreter) announceMapped() {
	for _, f := range stateOf[openFiles](in).mapped.items {
		if f.(*mappedFile).savedWrites < 0 {
			f.(*mappedFile).save(in)
		}
	}
}
