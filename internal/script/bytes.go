package script

import (
	"bytes"
	"encoding/hex"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/literal"
)

// byteString is Python's bytes. It is lazy, so arrays of any size can go in and out of files by way of it.
type byteString struct{ of *array }

func (in *interpreter) newBytes(data []byte) *byteString {
	in.allocate(len(data), 1)
	return &byteString{in.newArray(graph.Literal(dtype.Uint8, layout.Shape{len(data)}, slices.Clone(data)))}
}

// data returns the bytes, which the caller must not change.
func (b *byteString) data() []byte {
	checkLength(b.of.form.Size)
	return b.of.memory.owner.read(b.of.content())[0]
}

// makeBytes is bytes(source, encoding).
func makeBytes(in *interpreter, a []Value) Value {
	switch source := in.plainString(a[0]).(type) {
	case string:
		if isNone(a[1]) {
			raise(typeError, "string argument without an encoding")
		}
		return in.callValue(in.attribute(source, "encode"), a[1])
	case *byteString:
		return source
	case wrapper:
		fail("that is not supported for %s", describe(source))
	case *array:
		if len(source.shape()) > 0 || !isInteger(source.dtype()) {
			return in.np("tobytes", source)
		}
	}
	if !isIterable(a[0]) {
		return &byteString{in.npArray("zeros", in.natural(a[0]), dtype.Uint8)}
	}
	var data []byte
	for _, item := range in.items(a[0]) {
		n := in.wholeNumber(item)
		if n.Sign() < 0 || n.BitLen() > 8 {
			raise(valueError, "bytes must be in range(0, 256)")
		}
		data = append(data, byte(n.Int64()))
	}
	return in.newBytes(data)
}

func (*byteString) typeName() string { return "bytes" }

func (b *byteString) parts() []Value { return []Value{b.of} }

func (b *byteString) length(*interpreter) int { return b.of.form.Size }

func (b *byteString) item(in *interpreter, index Value) Value {
	if _, isSlice := index.(slice); isSlice {
		return &byteString{in.index(b.of, index)}
	}
	return in.plain(in.index(b.of, in.int(index)))
}

var reprConversion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[-+#. \d]*[ra]`) })

func (b *byteString) binary(in *interpreter, op string, v Value, reflected bool) Value {
	other, isBytes := v.(*byteString)
	switch {
	case op == "%" && !reflected:
		if reprConversion().Match(b.data()) {
			fail("%%r and %%a are not supported in bytes")
		}
		return in.fromLetters(in.binary("%", in.toLetters(b), in.toLetters(v)))
	case op == "*" && !isBytes:
		return &byteString{in.npArray("tile", b.of, max(in.int(v), 0))}
	case !isBytes:
	case op == "+" && !reflected:
		return &byteString{in.npArray("concatenate", tuple{b.of, other.of})}
	case op == "==" || op == "!=":
		return in.truth(in.np("array_equal", b.of, other.of)) == (op == "==")
	case operatorOf(op) >= opLess && operatorOf(op) <= opNotEqual && !reflected:
		return holds(op, bytes.Compare(b.data(), other.data()))
	}
	return nil
}

func (b *byteString) contains(in *interpreter, item Value) bool {
	if part, isBytes := item.(*byteString); isBytes {
		return bytes.Contains(b.data(), part.data())
	}
	return in.contains(b.of, in.int(item))
}

func (b *byteString) text(*interpreter, bool) string { return literal.Repr(b.data()) }

func (b *byteString) hashKey() any { return [1]string{string(b.data())} }

// asArray returns one string of NumPy's.
func (b *byteString) asArray(in *interpreter) *array {
	t := dtype.DType{Kind: dtype.KindBytes, Size: max(b.of.form.Size, 1)}
	return in.result(graph.Literal(t, nil, append(slices.Clone(b.data()), 0)[:t.Size]))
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
		return in.newBytes([]byte(s))
	})
}

func (*byteString) methods() []entry {
	all := []entry{
		methodOf("decode", "encoding='utf-8'", func(in *interpreter, b *byteString, a []Value) Value {
			s := string(b.data())
			in.checkEncoding(a[0], s)
			return in.newString(s)
		}),
		methodOf("hex", "", func(in *interpreter, b *byteString, _ []Value) Value {
			return in.newString(hex.EncodeToString(b.data()))
		}),
	}
	for name := range strings.FieldsSeq("count endswith find index isdigit join ljust lower lstrip replace rjust rstrip split startswith strip upper") {
		all = append(all, methodOf(name, "*args", func(in *interpreter, b *byteString, a []Value) Value {
			if name == "join" {
				a[0] = mapped(a[0].(tuple), func(v Value) Value { return tuple(in.items(v)) })
			}
			return in.fromLetters(in.callValue(in.attribute(in.toLetters(b), name), in.toLetters(a[0]).(tuple)...))
		}))
	}
	return all
}

// Bytes borrow the methods of strings. A byte that would be a space or a letter only in Unicode passes as a character for private use.
const privateUse = 0xe000

// toLetters returns a value with strings in place of its bytes.
func (in *interpreter) toLetters(v Value) Value {
	switch v := v.(type) {
	case string:
		raise(typeError, "a bytes-like object is required, not 'str'")
	case tuple:
		return mapped(v, in.toLetters)
	case *byteString:
		in.allocate(v.of.form.Size, 8) // for the letters, and the string of them
		letters := make([]rune, 0, v.of.form.Size)
		for _, c := range v.data() {
			letter := rune(c)
			if c >= utf8.RuneSelf || 0x1c <= c && c <= 0x1f {
				letter += privateUse
			}
			letters = append(letters, letter)
		}
		return in.newString(string(letters))
	}
	return v
}

// fromLetters undoes toLetters.
func (in *interpreter) fromLetters(v Value) Value {
	switch v := v.(type) {
	case *list:
		return &list{items: mapped(v.items, in.fromLetters)}
	case string:
		var data []byte
		for _, letter := range v {
			data = append(data, byte(letter))
		}
		return in.newBytes(data)
	}
	return v
}

// inByteOrder returns big-endian bytes in the order of some name, or the other way round.
func (in *interpreter) inByteOrder(order Value, data []byte) []byte {
	if name := in.str(order); name == "little" {
		slices.Reverse(data)
	} else if name != "big" {
		raise(valueError, "byteorder must be either 'little' or 'big'")
	}
	return data
}

// intToBytes is n.to_bytes(length, byteorder, signed).
func intToBytes(in *interpreter, a []Value) Value {
	n, length := in.wholeNumber(a[0]), checkLength(in.natural(a[1]))
	count, shifted := new(big.Int).Lsh(big.NewInt(1), uint(8*length)), new(big.Int).Set(n)
	if in.truth(a[3]) {
		shifted.Add(n, new(big.Int).Rsh(count, 1))
	} else if n.Sign() < 0 {
		raise(overflowError, "can't convert negative int to unsigned")
	}
	if shifted.Sign() < 0 || shifted.Cmp(count) >= 0 {
		raise(overflowError, "int too big to convert")
	}
	return in.newBytes(in.inByteOrder(a[2], new(big.Int).Mod(n, count).FillBytes(make([]byte, length))))
}

// intFromBytes is int.from_bytes, with which scripts read the headers of binary files.
func intFromBytes(in *interpreter, a []Value) Value {
	source := &byteString{in.newArray(in.bytesOf(a[0]))}
	data := in.inByteOrder(a[1], slices.Clone(source.data()))
	n := new(big.Int).SetBytes(data)
	if in.truth(a[2]) && len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return fromBig(n)
}
