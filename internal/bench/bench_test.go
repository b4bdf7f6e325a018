package bench

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
)

// idle claims to copy, but does only the plain copies.
type idle struct{ backend.Backend }

func (d idle) TimeCopy(dst, src backend.View, repeats int) (time.Duration, error) {
	if src.IsDense() {
		return d.Backend.TimeCopy(dst, src, repeats)
	}
	return time.Millisecond, nil
}

func (idle) TimeJoin(backend.View, int, []backend.View, int) (time.Duration, error) {
	return time.Millisecond, nil
}

func TestDrawnCasesFollowFromTheSeed(t *testing.T) {
	const size = 256 << 20
	cases, err := Draw(1, 600, size)
	again, _ := Draw(1, 600, size)
	other, _ := Draw(2, 600, size)
	if err != nil || !reflect.DeepEqual(cases, again) || reflect.DeepEqual(cases, other) {
		t.Fatalf("the seed does not decide the cases, or %v", err)
	}
	for _, c := range cases {
		if bytes := c.view.Bytes(); bytes < size || bytes > 2*size || c.Set == Joins && len(c.Parts) < 2 {
			t.Errorf("%+v has %d bytes", c, bytes)
		}
	}
}

func TestRunChecksTheResult(t *testing.T) {
	// As a spreadsheet saves it.
	cases, err := ParseCases("\ufeffAxes\tShape\tDType\tKey\r\n\t\t\r\n\"2,0,1\"\t\"700,61,50\"\tf2\r\n1,0\t33x7\tcomplex128\t::-2\r\n1,0\t(5, 3)\tu1\r\n")
	if err != nil || len(cases) != 3 {
		t.Fatal(cases, err)
	}
	joins, err := ParseCases("dtype\tshape\taxes\tparts\nu1\t700,5\t1\t3,1,1\nf8\t9,40,3\t0\t2,7\n")
	if err != nil {
		t.Fatal(err)
	}
	cases = append(cases, joins...)
	device := cpu.New(backend.Options{Threads: 2})
	for _, c := range cases {
		if r, err := Run(device, c, 2); err != nil || r.GBps <= 0 || r.CopyGBps <= 0 {
			t.Errorf("%+v, %v", r, err)
		}
		if _, err := Run(idle{device}, c, 2); err == nil || !strings.Contains(err.Error(), "wrong result") {
			t.Errorf("%+v: a device that does nothing gave %v", c, err)
		}
	}
}

func TestParseCases(t *testing.T) {
	if cases, err := ParseCases(DefaultCases); err != nil || len(cases) == 0 {
		t.Errorf("the default cases: %v", err)
	}
	const heading = "dtype\tshape\taxes\tparts\n"
	for text, want := range map[string]string{
		"# nothing\n":                   "no cases",
		"f4\t2,3\t1,0\n":                "line 1: expected the column names",
		heading + "f4\t2,3\n":           `line 2: axes "" is not`,
		heading + "f4\t2,3\t0,0\n":      "repeated",
		heading + "f4\t2,0\t1,0\n":      "not empty",
		heading + "f4\t2,-3\t1,0\n":     "negative",
		heading + "S3\t2,3\t1,0\n":      "numeric",
		heading + "f4\t2,3\t1,0\t1,2\n": "one axis",
		heading + "f4\t2,3\t1\t2,2\n":   "does not fit",
		heading + "f4\t2,3\t1\t1,1\n":   "unfilled",
	} {
		if _, err := ParseCases(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
