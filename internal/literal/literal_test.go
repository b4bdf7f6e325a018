package literal

import (
	"testing"
	"unicode/utf8"
)

// reprs holds Python's repr of each literal, or "" where Python refuses it.
var reprs = map[string]string{
	`( 1,+ 2 ,-0x1_f, 0o17, 0b11, 00, 4L )`: "(1, 2, -31, 15, 3, 0, 4)",
	"[(True), (False,), () # why\n, \\\n]":  "[True, (False,), ()]",
	`u'a' "b" '''c'd'''`:                    `"abc'd"`,
	`r'\n\'' '\d"'`:                         `'\\n\\\'\\d"'`,
	`'\x41\101\0\u00e9\U0001F600\t\ud800'`:  `'AA\x00é😀\t\ud800'`,
	"010":                                   "", "1.5": "", "'a\nb'": "", `'\x4'`: "", `'\U00110000'`: "", "(1 2)": "", "[1": "", "{1: 2}": "", "": "", `'\`: "",
}

func TestLiteralsReadAsInPython(t *testing.T) {
	for text, want := range reprs {
		if v, err := Parse(text); (err != nil) != (want == "") || err == nil && Repr(v) != want {
			t.Errorf("%s gave %s, %v; want %s", text, Repr(v), err, want)
		}
	}
}

func holdsDict(v any) bool {
	var items []any
	switch v := v.(type) {
	case Dict:
		return true
	case List:
		items = v
	case Tuple:
		items = v
	}
	for _, item := range items {
		if holdsDict(item) {
			return true
		}
	}
	return false
}

func FuzzParse(f *testing.F) {
	for text := range reprs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Parse(text)
		if err != nil || holdsDict(v) || !utf8.ValidString(text) {
			return
		}
		if again, err := Parse(Repr(v)); err != nil || Repr(again) != Repr(v) {
			t.Errorf("%s came back as %s, %v", Repr(v), Repr(again), err)
		}
	})
}
