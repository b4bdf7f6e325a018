package dtype

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestSpellings(t *testing.T) {
	for text, want := range map[string][2]string{
		"float32": {"<f4", "float32"}, "=f4": {"<f4", "float32"}, "|f4": {"<f4", "float32"}, "f": {"<f4", "float32"},
		"HALF": {"<f2", "float16"}, ">i2": {">i2", ">i2"}, ">u1": {"|u1", "uint8"}, "?": {"|b1", "bool"},
		"b": {"|i1", "int8"}, "b1": {"|b1", "bool"}, "D": {"<c16", "complex128"}, "Int": {"<i8", "int64"},
		"U3": {"<U3", "<U3"}, ">S5": {"|S5", "|S5"}, "<V2": {"|V2", "|V2"}, "g": {"<f16", "float128"},
		"datetime64[25ms]": {"<M8[25ms]", "datetime64[25ms]"}, "m8": {"<m8", "timedelta64"},
	} {
		if got, err := Parse(text); err != nil || [2]string{got.Code(), got.String()} != want {
			t.Errorf("Parse(%q) = %s (%v), %v; want %v", text, got.Code(), got, err, want)
		}
	}
	for _, text := range []string{"", "<", "f3", "i16", "F4", "f4[s]", "M8[x]", "M8[s", "U999999999", "S-1", "float33"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, got)
		}
	}
	if _, err := Parse("|O"); !errors.Is(err, ErrObject) {
		t.Errorf("an object dtype gave %v", err)
	}
}

func TestPromoteAgreesWithNumPy(t *testing.T) {
	golden, err := os.ReadFile("testdata/promotions.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(golden)) {
		var types []DType
		for name := range strings.FieldsSeq(line) {
			parsed, err := Parse(name)
			if err != nil {
				t.Fatal(err)
			}
			types = append(types, parsed)
		}
		last := len(types) - 1
		if got, ok := Promote(types[:last]...); !ok || got != types[last] {
			t.Errorf("Promote(%v) = %v, want %v", types[:last], got, types[last])
		}
	}
}

func TestOtherTypesPromoteOnlyWithThemselves(t *testing.T) {
	text := DType{Kind: KindUnicode, Size: 8, BigEndian: true}
	if got, ok := Promote(text, text.Native()); !ok || got != text.Native() {
		t.Errorf("got %v, %v", got, ok)
	}
	if got, ok := Promote(Int8, text); ok {
		t.Errorf("a number and a string gave %v", got)
	}
}
