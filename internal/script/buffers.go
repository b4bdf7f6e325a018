package script

import (
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// Arrays to and from bytes and strings.

// bytesOf returns those of a byteString, or of an array in C order.
func (in *interpreter) bytesOf(v Value) graph.Array {
	switch v := v.(type) {
	case *byteString:
		return v.of.content()
	case *array:
		return must(ops.Reinterpret(ops.Ravel(v.content()), dtype.Uint8))
	}
	raise(typeError, "a bytes-like object is required, not %s", describe(v))
	return nil
}

func byteFunctions() []entry {
	return []entry{
		{"tobytes", "a", method, func(in *interpreter, a []Value) Value { return &byteString{in.newArray(in.bytesOf(in.array(a[0])))} }},
		{"frombuffer", "buffer dtype? count=-1 offset=0", 0, frombuffer},
		{"fromstring", "string dtype? count=-1 * sep", 0, fromstring},
	}
}

func frombuffer(in *interpreter, a []Value) Value {
	source, isBytes := a[0].(*byteString)
	if !isBytes {
		fail("it takes bytes, not %s; an array has view", describe(a[0]))
	}
	t, count, offset := in.dtype(a[1], dtype.Float64), in.int(a[2]), in.int(a[3])
	size := source.of.form.Size - offset
	switch {
	case offset < 0 || size < 0 || t.Size == 0:
		raise(valueError, "offset must be non-negative and no greater than buffer length (%d)", source.of.form.Size)
	case count > size/t.Size:
		raise(valueError, "buffer is smaller than requested size")
	case count >= 0:
		size = count * t.Size
	case size%t.Size != 0:
		raise(valueError, "buffer size must be a multiple of element size")
	}
	result := in.newArray(must(ops.Reinterpret(in.index(source.of, slice{offset, offset + size, none{}}).content(), t)))
	result.readOnly = true
	return result
}

func fromstring(in *interpreter, a []Value) Value {
	line, separator := in.str(a[0]), strings.TrimSpace(in.str(a[3]))
	if a[3] == "" {
		raise(valueError, "The binary mode of fromstring is removed, use frombuffer instead")
	}
	fields := strings.Fields(line)
	if separator != "" && fields != nil {
		fields = strings.Split(strings.TrimSuffix(strings.TrimSpace(line), separator), separator)
	}
	if count := in.int(a[2]); count > len(fields) {
		fail("the string has %d numbers, not %d", len(fields), count)
	} else if count >= 0 {
		fields = fields[:count]
	}
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	return in.np("array", in.textList(fields), in.dtype(a[1], dtype.Float64))
}
