package script

import (
	"fmt"
	"strings"
	"testing"

	"gpuarr/internal/dtype"
	"gpuarr/internal/syntax"
)

func TestNumbersAreEncodedOrRefused(t *testing.T) {
	for _, c := range []struct {
		text string
		to   dtype.DType
		want string // little-endian bytes, or part of the error
	}{
		{"-7 // 2", dtype.Int8, "fc"},
		{"-7.5 % 2", dtype.Float16, "0038"},
		{"1e3", dtype.Uint16, "e803"},
		{"-2**63", dtype.Int64, "0000000000000080"},
		{"1 + 2**-11 + 2**-40", dtype.Float16, "013c"}, // by way of float32 it would round down
		{"-inf", dtype.Float32, "000080ff"},
		{"1 / 2 - 2j", dtype.Complex64, "0000003f000000c0"},
		{"zeros((3, 9))[1:].T.shape[0]", dtype.Uint8, "09"},
		{"(1, 2, 3)[::-2][1]", dtype.Uint8, "01"},
		{"-1", dtype.Uint64, "does not fit"},
		{"2", dtype.Bool, "does not fit"},
		{"nan", dtype.Int32, "not a whole number"},
		{"65520", dtype.Float16, "too large"},
		{"10**400", dtype.Float64, "too large"},
		{"1j", dtype.Float32, "is complex"},
		{"1 / 0", dtype.Float32, "division by zero"},
		{"sampler(address='repeat')", dtype.Int8, "needs normalized=True"},
	} {
		var data []byte
		err := new(interpreter).evaluate(c.text, syntax.Expression, func(v Value) { data = must(encodeNumber(v, c.to)) })
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && fmt.Sprintf("%x", data) != c.want {
			t.Errorf("%s as %v gives %x, %v; want %s", c.text, c.to, data, err, c.want)
		}
	}
}
