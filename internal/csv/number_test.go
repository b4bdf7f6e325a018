package csv

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"gpuarr/internal/dtype"
)

// checkNumber compares both the quick way and the general one with package strconv.
func checkNumber(t *testing.T, cell string) {
	want, err := strconv.ParseFloat(cell, 64)
	isNumber := (err == nil || math.IsInf(want, 0)) && strings.Trim(cell, "0123456789+-.eE") == "" && !strings.ContainsAny(cell, "xX_")
	if _, size := scanNumber([]byte(cell), '.'); (size == len(cell) && size > 0) != isNumber {
		t.Fatalf("%q: %d bytes are taken for a number", cell, size)
	}
	if !isNumber {
		return
	}
	s, row := spelling{mark: '.'}, make([]byte, 16)
	general, _ := s.float([]byte(cell))
	size := newPlainRows(dialect{delimiter: ","}.prepare(), s, dtype.Float64, false).parse([]byte(cell+","+cell+"\n"+strings.Repeat("9", 30)), row)
	for _, got := range []uint64{math.Float64bits(general), binary.LittleEndian.Uint64(row), binary.LittleEndian.Uint64(row[8:])} {
		if got != math.Float64bits(want) || size != 2*len(cell)+2 {
			t.Fatalf("%q is read as %v, in a row of %d bytes", cell, math.Float64frombits(got), size)
		}
	}
}

func TestNumbersAreRoundedOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		if v := math.Float64frombits(random.Uint64()); !math.IsNaN(v) {
			checkNumber(t, strconv.FormatFloat(v, 'e', random.IntN(25)-1, 64))
		}
		checkNumber(t, strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(14)-4), 'f', random.IntN(12), 64))
		// These lie halfway between two floats.
		checkNumber(t, strconv.FormatUint((1<<53+random.Uint64N(1<<53)|1)<<random.IntN(10), 10))
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-0.0", "+.5", "1.", ".", "1e", "4.9e-324", "2.2250738585072011e-308", "1e309", "9007199254740993", "0.00000000000000000000123456789012345678901"} {
		f.Add(seed)
	}
	f.Fuzz(checkNumber)
}
