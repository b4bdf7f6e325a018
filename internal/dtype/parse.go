package dtype

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/literal"
)

// ErrObject is the error for NumPy's object type, whose data is a pickle.
var ErrObject = errors.New("object arrays hold pickled Python values, which gpuarr never loads")

// MaxSize is NumPy's limit on the size of one element.
const MaxSize = 1<<31 - 1

// Names of types, as NumPy resolves them on 64-bit Linux.
var names = map[string]string{
	"bool": "b1", "bool_": "b1", "byte": "i1", "ubyte": "u1", "short": "i2", "ushort": "u2",
	"intc": "i4", "uintc": "u4", "int": "i8", "int_": "i8", "uint": "u8", "intp": "i8", "uintp": "u8",
	"long": "i8", "ulong": "u8", "longlong": "i8", "ulonglong": "u8",
	"int8": "i1", "int16": "i2", "int32": "i4", "int64": "i8",
	"uint8": "u1", "uint16": "u2", "uint32": "u4", "uint64": "u8",
	"half": "f2", "single": "f4", "double": "f8", "float": "f8", "longdouble": "f16",
	"float16": "f2", "float32": "f4", "float64": "f8", "float128": "f16",
	"csingle": "c8", "cdouble": "c16", "complex": "c16", "clongdouble": "c32",
	"complex64": "c8", "complex128": "c16", "complex256": "c32",
	"datetime64": "M8", "timedelta64": "m8", "object": "O", "object_": "O",
	"bytes": "S0", "bytes_": "S0", "str": "U0", "str_": "U0", "unicode": "U0", "void": "V0",
	"bf16": "bfloat16", "f1": "float8_e5m2",
}

// One-letter codes, where letter case matters.
var letters = map[string]string{
	"?": "b1", "b": "i1", "B": "u1", "h": "i2", "H": "u2", "i": "i4", "I": "u4",
	"l": "i8", "L": "u8", "q": "i8", "Q": "u8", "n": "i8", "N": "u8", "p": "i8", "P": "u8",
	"e": "f2", "f": "f4", "d": "f8", "g": "f16", "F": "c8", "D": "c16", "G": "c32",
	"c": "S1", "S": "S0", "U": "U0", "V": "V0", "M": "M8", "m": "m8",
}

// The sizes that each kind comes in; nil for any size.
var sizes = map[Kind][]int{
	KindBool: {1}, KindInt: {1, 2, 4, 8}, KindUint: {1, 2, 4, 8},
	KindFloat: {2, 4, 8, 12, 16}, KindComplex: {8, 16, 24, 32},
	KindDate: {8}, KindDuration: {8}, KindBytes: nil, KindUnicode: nil, KindVoid: nil,
}

// Parse reads a type as NumPy spells it: "float32", "f4", ">i2", "half", "M8[s]", "bfloat16", and for
// records "i4,3f8" or "[('id', 'i4'), ('xyz', 'f8', 3)]". Names may be in any letter case.
func Parse(text string) (DType, error) {
	if !strings.HasPrefix(strings.TrimSpace(text), "[") {
		return FromDescr(text)
	}
	descr, err := literal.Parse(text)
	if err != nil {
		return DType{}, fmt.Errorf("bad list of fields: %w", err)
	}
	return FromDescr(descr)
}

// parseName reads a type that is not a record.
func parseName(text string) (DType, error) {
	code, unit := strings.TrimSpace(text), ""
	big := strings.HasPrefix(code, ">")
	if code != "" && strings.Contains("<>=|", code[:1]) {
		code = code[1:]
	}
	if i := strings.IndexByte(code, '['); i >= 0 {
		code, unit = code[:i], code[i:]
	}
	if full, ok := letters[code]; ok {
		code = full
	} else if full, ok := names[strings.ToLower(code)]; ok {
		code = full
	}
	if code == "O" || code == "O4" || code == "O8" {
		return DType{}, ErrObject
	}
	for _, t := range namedTypes {
		if strings.EqualFold(code, t.Name) && unit == "" && (!big || t.Size == 1) {
			return t, nil
		}
	}
	t, ok := parseCode(code)
	if ok && unit != "" {
		t, ok = t.parseUnit(unit)
	}
	if !ok {
		return DType{}, fmt.Errorf("unknown dtype %.40q", text)
	}
	t.BigEndian = big && t.hasByteOrder()
	return t, nil
}

// parseCode reads a kind followed by a size.
func parseCode(code string) (DType, bool) {
	if code == "" {
		return DType{}, false
	}
	count, err := strconv.ParseUint(code[1:], 10, 31)
	t := DType{Kind: Kind(code[0]), Size: int(count)}
	switch t.Kind {
	case KindUnicode:
		t.Size *= 4
	case 'a': // before NumPy 2, another letter for bytes
		t.Kind = KindBytes
	}
	allowed, known := sizes[t.Kind]
	return t, err == nil && known && t.Size <= MaxSize && (allowed == nil || slices.Contains(allowed, t.Size))
}
