package gpu

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

func TestArgumentsFitEveryOpenCLDevice(t *testing.T) {
	if size := len(encode(copyParams{})) + 3*8; size > 1024 {
		t.Errorf("the copy kernel takes %d bytes of arguments", size)
	}
	for parts, room := range map[int]int{32: 1024, 128: 4096} {
		if size := len(encode(joinParams{})) + len(encode(make([]joinPart, parts)...)) + (parts+2)*8; size > room {
			t.Errorf("the join kernel takes %d bytes of arguments for %d parts", size, parts)
		}
	}
}

func TestArgumentsHaveNoHiddenPadding(t *testing.T) {
	for _, value := range []any{copyParams{}, castParams{}, joinParams{}, joinPart{}} {
		if fields, all := binary.Size(value), int(reflect.TypeOf(value).Size()); fields != all {
			t.Errorf("the fields of %T take %d of its %d bytes", value, fields, all)
		}
	}
}

// A compiler that does not see through an array of arguments copies it to memory in every work item.
func TestBuiltinKernelsKeepTheirArgumentsInPlace(t *testing.T) {
	for _, b := range Builtins {
		for _, architecture := range b.Architectures() {
			if strings.Contains(b.PTX(architecture), ".local") {
				t.Errorf("%s uses memory in place of registers", b.PTXName(architecture))
			}
		}
	}
}

func TestOnlyNewerGPUsGetAsyncLoads(t *testing.T) {
	for device, want := range map[int]bool{50: false, 75: false, 80: true, 90: true, 120: true} {
		if got := strings.Contains(copyProgram.PTX(device), "cp.async"); got != want {
			t.Errorf("sm_%d: got %v, want %v", device, got, want)
		}
	}
}

// Whatever the shape, the launches must be legal and must not copy much twice.
func TestTilingsOfExtremeShapes(t *testing.T) {
	limits := Limits{GroupSize: 256, LocalBytes: 32 * units.KiB}
	for _, shape := range []layout.Shape{
		{1 << 34, 3}, {3, 1 << 34}, {200003, 200009}, slices.Repeat(layout.Shape{2}, 32), slices.Repeat(layout.Shape{5}, 14),
	} {
		src := layout.Dense(shape, 1)
		src.Shape = shape.Reversed()
		slices.Reverse(src.Strides)
		tiling := new(tilingCache).get(layout.Collapse(layout.Dense(src.Shape, 1), src), limits)
		rows := tiling.params.Writes
		copied := len(tiling.launches(tiling.beyond, 0, 0)) * tiling.grid.Groups * int(rows.Count*rows.Bytes)
		if tiling.grid.Groups >= 1<<31 || tiling.localBytes > limits.LocalBytes || copied < src.Bytes() || copied > src.Bytes()*3/2 {
			t.Errorf("%v: %+v covers %d bytes of %d with %d of local memory", shape, tiling.grid, copied, src.Bytes(), tiling.localBytes)
		}
	}
}
