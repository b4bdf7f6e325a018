package expr

import "testing"

func TestEveryHalfSurvivesARoundTrip(t *testing.T) {
	for i := range 1 << 16 {
		h := uint16(i)
		if single, double := singleToHalf(halfToSingle(h)), doubleToHalf(halfToDouble(h)); single != h || double != h {
			t.Fatalf("%#04x came back as %#04x from float32 and %#04x from float64", h, single, double)
		}
	}
}
