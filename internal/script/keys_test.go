package script

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gpuarr/internal/ops"
)

func TestInts(t *testing.T) {
	for text, want := range map[string][]int{
		"7": {7}, "2,3,": {2, 3}, " (2, -1) ": {2, -1}, "[4]": {4}, "0x3": {0, 3}, "-1 X 28×28": {-1, 28, 28}, "()": {},
		"1_000, 2**10, -7//2, -7%2": {1000, 1024, -4, 1},
	} {
		if got, err := Ints(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("Ints(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "2 3", "2,,3", "x3", "(2,3", "2.0", "010", "4/2", "1//0", "True", "[[2]]", "9**9**9", "2**70"} {
		if got, err := Ints(text); err == nil {
			t.Errorf("Ints(%q) = %v, want an error", text, got)
		}
	}
}

func spell(key []ops.Selector) string {
	bound := func(n *int) string {
		if n == nil {
			return ""
		}
		return fmt.Sprint(*n)
	}
	var parts []string
	for _, selector := range key {
		switch s := selector.(type) {
		case ops.At:
			parts = append(parts, fmt.Sprint(int(s)))
		case ops.Slice:
			parts = append(parts, bound(s.Start)+":"+bound(s.Stop)+":"+bound(s.Step))
		case ops.Ellipsis:
			parts = append(parts, "...")
		case ops.NewAxis:
			parts = append(parts, "None")
		}
	}
	return strings.Join(parts, ",")
}

func TestKey(t *testing.T) {
	for text, want := range map[string]string{
		"-1": "-1", ":": "::", "1:, :2, ::-3": "1::,:2:,::-3", "None:None:None": "::", "(1, 2)": "1,2", "()": "",
		" [ ..., 0 ] ": "...,0", "[1:2]": "1:2:", "[None, 1]": "None,1", "np.newaxis,": "None",
	} {
		if got, err := Key(text); err != nil || spell(got) != want {
			t.Errorf("Key(%q) = %s, %v; want %s", text, spell(got), err, want)
		}
	}
	for text, want := range map[string]string{
		"": "empty", "[0]": "ambiguous", "[[0],[1,2]],": "not equally long", "1.5": "not the float", "True": "not a boolean",
		"1,,2": "column 3", "[1:2][0]": "unexpected", "1:x": `unknown name "x"`, strings.Repeat("(", 10000): "nested more than",
	} {
		if _, err := Key(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Key(%.20q) gave %v, want %q", text, err, want)
		}
	}
}

// Whatever is accepted must mean the same when written plainly.
func FuzzKey(f *testing.F) {
	for _, seed := range []string{"::2, -100:", "[..., None]", "2**3:-(1+1)", "'a'", "1e", "[", "f(x=1)[0].y"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		key, err := Key(text)
		if err != nil || len(key) == 0 || !ops.IsBasic(key) {
			return
		}
		if again, err := Key(spell(key)); err != nil || spell(again) != spell(key) {
			t.Errorf("%q is %s, which reads back as %s, %v", text, spell(key), spell(again), err)
		}
	})
}
