package npy

import "gpuarr/internal/dtype"

// NativeRecord returns a record type with every field in native byte order, and
// the words, in order, whose bytes must be reversed to make it so. Any other type has none.
func NativeRecord(t dtype.DType) (dtype.DType, []dtype.Word) {
	if !t.IsRecord() {
		return t, nil
	}
	return native(t)
}

func native(t dtype.DType) (_ dtype.DType, words []dtype.Word) {
	if !t.IsRecord() {
		for at := 0; t.BigEndian && at < t.Size; at += t.Component().Size {
			words = append(words, dtype.Word{Offset: at, Size: t.Component().Size})
		}
		return t.Native(), words
	}
	fields := t.RecordFields()
	for i, f := range fields {
		var inner []dtype.Word
		fields[i].Type, inner = native(f.Type)
		for at := 0; len(inner) > 0 && at < f.Size(); at += f.Type.Size {
			for _, w := range inner {
				words = append(words, dtype.Word{Offset: f.Offset + at + w.Offset, Size: w.Size})
			}
		}
	}
	return dtype.Record(fields, t.Size), words
}
