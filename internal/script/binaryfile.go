package script

import (
	"bytes"
	"io/fs"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// binaryFile is one that is open in binary mode.
type binaryFile struct {
	name           string
	writes, closed bool
	offset         int         // of the next read, or -1 after a whole file has been loaded or saved
	pieces         list        // the bytes that tofile has written, as graph.Arrays
	first          graph.Array // what np.save has saved as the whole file, if anything
}

func (in *interpreter) openBinary(name string, writes bool) *binaryFile {
	f := &binaryFile{name: name, writes: writes}
	if writes {
		in.checkWritable(name)
		in.push(&stateOf[openFiles](in).binary, f)
	} else if in.stat(name) == nil {
		checkFile(errs.File(name, fs.ErrNotExist))
	}
	return f
}

// checkWritable fails at once for a file that is to be saved later, if its folder is missing.
func (in *interpreter) checkWritable(name string) {
	if !in.isScript {
		fail("only a script can write a file")
	}
	_, err := in.host.Outputs().RealPath(name)
	checkFile(errs.File(name, err))
}

func (*binaryFile) typeName() string { return "BufferedIOBase" }

func (f *binaryFile) parts() []Value { return append(tuple{f.first}, f.pieces.items...) }

func (f *binaryFile) enter(*interpreter) Value { return f }

func (f *binaryFile) exit(in *interpreter) {
	if f.writes && !f.closed && f.offset >= 0 {
		pieces := []graph.Array{must(graph.Zeros([]int{0}, dtype.Uint8))}
		for _, piece := range f.pieces.items {
			pieces = append(pieces, piece.(graph.Array))
		}
		in.save(f.name, engine.AsRaw, false, ops.Named{Array: graph.Splice(0, pieces...)})
	}
	open := &stateOf[openFiles](in).binary
	open.items = slices.DeleteFunc(open.items, func(other Value) bool { return other == Value(f) })
	f.closed, f.pieces, f.first = true, list{}, nil
}

func (f *binaryFile) checkReady(writes bool) {
	switch {
	case f.closed:
		raise(valueError, "I/O operation on closed file.")
	case writes != f.writes:
		fail("%s is not open in that mode", f.name)
	case f.offset < 0:
		fail("%s has been read or written whole, so only np.load or np.save can go on with it", f.name)
	}
}

// wholeFile returns the name of a file that is to be loaded or saved whole, and whether it was given as an open one.
func wholeFile(v Value, writes bool) (name string, isOpen bool) {
	f, isOpen := v.(*binaryFile)
	if !isOpen {
		return text(v), false
	}
	f.checkReady(writes)
	if f.offset > 0 {
		fail("%s must be at its start", f.name)
	}
	f.offset = -1
	return f.name, true
}

func (f *binaryFile) append(in *interpreter, a graph.Array) {
	f.checkReady(true)
	in.push(&f.pieces, must(ops.Reinterpret(ops.Ravel(a), dtype.Uint8)))
	f.offset += graph.Bytes(a)
}

// readLine is for the few lines of text that head some binary files.
func (f *binaryFile) readLine(in *interpreter) Value {
	start := f.offset
	for most := 256; ; most *= 2 {
		data := (&byteString{fromfile(in, []Value{f, dtype.Uint8, most, 0}).(*array)}).data()
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			f.offset = start + end + 1
			return in.newBytes(data[:end+1])
		} else if len(data) < most {
			return in.newBytes(data)
		}
		f.offset = start
	}
}

func (f *binaryFile) attribute(_ *interpreter, name string) Value {
	return map[string]Value{"name": f.name, "closed": f.closed}[name]
}

func (*binaryFile) methods() []entry {
	return []entry{
		closeMethod(),
		{"flush", "self", 0, doNothing},
		methodOf("read", "size?", func(in *interpreter, f *binaryFile, a []Value) Value {
			if isNone(a[0]) {
				a[0] = -1
			}
			return &byteString{fromfile(in, []Value{f, dtype.Uint8, a[0], 0}).(*array)}
		}),
		methodOf("readline", "", func(in *interpreter, f *binaryFile, _ []Value) Value { return f.readLine(in) }),
		methodOf("write", "data", func(in *interpreter, f *binaryFile, a []Value) Value {
			if isUnordered(a[0]) {
				fail("the array may not be contiguous; use tofile")
			}
			data := in.bytesOf(a[0])
			f.append(in, data)
			return graph.Bytes(data)
		}),
		methodOf("tell", "", func(_ *interpreter, f *binaryFile, _ []Value) Value {
			f.checkReady(f.writes)
			return f.offset
		}),
		methodOf("seek", "offset whence=0", func(in *interpreter, f *binaryFile, a []Value) Value {
			f.checkReady(false)
			f.offset = in.int(a[0]) + []int{0, f.offset, in.fileSize(f.name)}[in.position("whence", 3, a[1])]
			if f.offset < 0 {
				raise(osError, "[Errno 22] Invalid argument")
			}
			return f.offset
		}),
	}
}
