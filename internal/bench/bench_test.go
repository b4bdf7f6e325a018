package bench

import (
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

func TestRunChecksTheResult(t *testing.T) {
	// As a spreadsheet saves it.
	cases, err := ParseCases("\ufeffAxes\tShape\tDType\tKey\r\n\t\t\r\n\"2,0,1\"\t\"700,61,50\"\tf2\r\n1,0\t33x7\tcomplex128\t::-2\r\n1,0\t(5, 3)\tu1\r\n")
	if err != nil || len(cases) != 3 {
		t.Fatal(cases, err)
	}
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
	const heading = "dtype\tshape\taxes\n"
	for text, want := range map[string]string{
		"# nothing\n":               "no cases",
		"f4\t2,3\t1,0\n":            "line 1: expected the column names",
		heading + "f4\t2,3\n":       `line 2: axes "" is not`,
		heading + "f4\t2,3\t0,0\n":  "repeated",
		heading + "f4\t2,0\t1,0\n":  "not empty",
		heading + "f4\t2,-3\t1,0\n": "negative",
		heading + "S3\t2,3\t1,0\n":  "numeric",
	} {
		if _, err := ParseCases(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
