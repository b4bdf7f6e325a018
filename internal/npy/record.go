package npy

import "gpuarr/internal/dtype"

// NativeRecord returns a record type with every field in native byte order, and
// the words, in order, whose bytes must be reversed to make it so. Any other type has none.
func NativeRecord(t dtype.DType) (dtype.DType, []dtype.Word) {
	descr, err := parseLiteral(t.Fields)
	if err != nil {
		return t, nil
	}
	descr, _, words := nativeDescr(descr)
	t.Fields = repr(descr)
	return t, words
}

// nativeDescr takes a descr in the form that parseDescr returns.
func nativeDescr(descr any) (native any, size int, words []dtype.Word) {
	fields, isRecord := descr.(list)
	if !isRecord {
		t, _, _ := parseDescr(descr)
		for at := 0; t.BigEndian && at < t.Size; at += t.Component().Size {
			words = append(words, dtype.Word{Offset: at, Size: t.Component().Size})
		}
		return t.Native().Code(), t.Size, words
	}
	for _, item := range fields {
		field := item.(tuple)
		total, _, _ := parseField(field)
		inner, each, innerWords := nativeDescr(field[1])
		for at := 0; len(innerWords) > 0 && at < total; at += each {
			for _, w := range innerWords {
				words = append(words, dtype.Word{Offset: size + at + w.Offset, Size: w.Size})
			}
		}
		field[1], size = inner, size+total
	}
	return fields, size, words
}
