package units

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]int{
		"4096": 4096, "64K": 64 * KiB, "512M": 512 * MiB, "2GiB": 2 * GiB, "1.5g": 1536 * MiB, ".5 kb": 512, "3T": 3 << 40, "7B": 7,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "M", "-1G", "1X", "1,5G", "1e3", "nan", "9E", "1iB"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %d, want an error", text, got)
		}
	}
}

func TestFormat(t *testing.T) {
	for size, want := range map[int]string{0: "0 B", 1023: "1023 B", KiB: "1 KiB", 1536: "1.5 KiB", MiB - 1: "1 MiB", 1 << 62: "4 EiB"} {
		if got := Format(size); got != want {
			t.Errorf("Format(%d) = %q, want %q", size, got, want)
		}
	}
}
