package script

import (
	"bytes"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/graph"
	"gpuarr/internal/npy"
)

// Several arrays in one open file, each with its .npy header. The first is saved or loaded as if it were the whole file.

// appendArray is np.save. For the first array of a file it reports false, and leaves the saving to its caller.
func (f *binaryFile) appendArray(in *interpreter, a graph.Array) bool {
	if f.offset == 0 && len(f.pieces.items) == 0 {
		f.first = a
		return false
	}
	arrays := []graph.Array{a}
	if f.offset < 0 && f.first != nil {
		arrays, f.offset = []graph.Array{f.first, a}, 0
	}
	for _, a := range arrays {
		header := npy.Header{DType: a.DType(), Shape: a.Shape()}
		f.append(in, in.bytesOf(in.newBytes(header.Encode())))
		f.append(in, a)
	}
	return true
}

// holdsSeveral reports whether np.load must read on from where the file stands.
func (f *binaryFile) holdsSeveral(in *interpreter) bool {
	saved := in.saved[fileKey(f.name)]
	return f.offset != 0 || saved != nil && saved.how == engine.AsRaw
}

// nextArray is np.load.
func (f *binaryFile) nextArray(in *interpreter) *array {
	const longestHeader = 10000 // that NumPy reads
	if f.offset < 0 {           // so skip the first
		file := in.openBytes(f.name)
		defer file.Close()
		first, size, err := npy.Read(file)
		check(err)
		f.offset = size + first.Bytes()
	}
	start := f.offset
	head := (&byteString{fromfile(in, []Value{f, dtype.Uint8, longestHeader, 0}).(*array)}).data()
	if len(head) == 0 {
		raise("EOFError", "No data left in file")
	}
	header, size, err := npy.Read(bytes.NewReader(head))
	check(err)
	f.offset = start + size
	elements := fromfile(in, []Value{f, header.DType, header.Shape.Size(), 0}).(*array)
	if !header.Fortran {
		return in.reshaped(elements, header.Shape)
	}
	return in.transpose(in.reshaped(elements, header.Shape.Reversed()))
}
