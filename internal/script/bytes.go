package script

import (
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// byteString is Python's bytes, as far as arrays go in and out of files by way of it. It is lazy, so it may be of any size.
type byteString struct{ of *array }

func (*byteString) typeName() string { return "bytes" }

func (b *byteString) parts() []Value { return []Value{b.of} }

func (b *byteString) length(*interpreter) int { return b.of.form.Size }

func (b *byteString) item(in *interpreter, index Value) Value {
	if _, isSlice := index.(slice); isSlice {
		return &byteString{in.index(b.of, index)}
	}
	return in.plain(in.index(b.of, in.int(index)))
}

func (b *byteString) binary(in *interpreter, op string, v Value, reflected bool) Value {
	other, isBytes := v.(*byteString)
	switch {
	case !isBytes:
	case op == "+" && !reflected:
		return &byteString{in.npArray("concatenate", tuple{b.of, other.of})}
	case op == "==" || op == "!=":
		return in.truth(in.np("array_equal", b.of, other.of)) == (op == "==")
	}
	return nil
}

func (*byteString) text(*interpreter, bool) string {
	fail("printing bytes is not supported")
	return ""
}

func (*byteString) hashKey() any {
	fail("bytes as a key are not supported")
	return nil
}

func (b *byteString) iterate(in *interpreter) *iterator { return in.iterator(tuple(in.elements(b.of))) }

// checkEncoding refuses all but UTF-8, and ASCII for a text that is.
func (in *interpreter) checkEncoding(encoding Value, s string) {
	name := strings.ReplaceAll(strings.ToLower(text(encoding)), "-", "")
	if !utf8.ValidString(s) || name != "utf8" && (name != "ascii" || !in.isASCII(s)) {
		fail("only text in UTF-8 or ASCII is supported, and this is not valid as %.40q", text(encoding))
	}
}

func encodeMethod() entry {
	return stringMethod("encode", "encoding='utf-8'", func(in *interpreter, s string, a []Value) Value {
		in.checkEncoding(a[0], s)
		return &byteString{in.newArray(graph.Literal(dtype.Uint8, layout.Shape{len(s)}, []byte(s)))}
	})
}

func (*byteString) methods() []entry {
	return []entry{methodOf("decode", "encoding='utf-8'", func(in *interpreter, b *byteString, a []Value) Value {
		checkLength(b.of.form.Size)
		s := string(in.read(b.of.content())[0])
		in.checkEncoding(a[0], s)
		return in.newString(s)
	})}
}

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

// intFromBytes is int.from_bytes, with which scripts read the headers of binary files.
func intFromBytes(in *interpreter, a []Value) Value {
	const most = 8
	source := in.bytesOf(a[0])
	if graph.Bytes(source) > most {
		fail("more than %d bytes are not supported", most)
	}
	data := slices.Clone(in.read(source)[0])
	if order := in.str(a[1]); order == "little" {
		slices.Reverse(data)
	} else if order != "big" {
		raise(valueError, "byteorder must be either 'little' or 'big'")
	}
	n := new(big.Int).SetBytes(data)
	if in.truth(a[2]) && len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return fromBig(n)
}
