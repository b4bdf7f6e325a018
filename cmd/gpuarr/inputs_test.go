package main

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gpuarr/internal/dtype"
	"gpuarr/internal/npy"
	"gpuarr/internal/units"
)

func TestOverflowIsWarnedOfOnEveryDevice(t *testing.T) {
	onDevices(t, "cpu opencl cuda", func(l *lab) {
		l.run("eval 'array([1e6, -1e6, inf, 500], float32)' -o m.npz:huge")
		l.run("eval 'array([1, nan], float32)' -o m.npz:fine")
		for to, want := range map[string]string{
			"float16":       "2 finite values were too large for float16 and became infinite",
			"float8_e4m3fn": "3 finite values were too large for float8_e4m3fn and became NaN",
		} {
			if _, got := l.run("astype m.npz -o o.npz " + to); got != "gpuarr: warning: m.npz:huge: "+want+"\n" {
				l.Errorf("%s: got %q", to, got)
			}
		}
	})
}

func TestAForeignExtensionGetsOneWarning(t *testing.T) {
	l := onCPU(t)
	want := l.matrix(3, 2)
	for line, warnings := range map[string]int{
		"transpose a.npy -o t.H5": 1, "copy a.npy a.npy.gz": 1, "copy a.npy -o a.h5:x": 1, "zeros 2 -o z.txt": 1, "eval x+1 x=a.npy -o e.mat": 1,
		"split a.npy --size 1 -o 'p{}.tif'": 1, "concatenate a.npy a.npy -o c.parquet": 1, "copy a.npy -o s.pt --shard 0/1": 1,
		"copy a.npy -o plain": 0, "copy a.npy -o v1.2": 0, "copy a.npy -o a.h5.npy": 0, "copy a.npy -o m.npz:x.json": 0, "tofile a.npy -o a.txt": 0,
	} {
		if _, got := l.run(line); strings.Count(got, "\n") != warnings || strings.Count(got, "is in .npy format") != warnings {
			t.Errorf("%s: got %q", line, got)
		}
	}
	l.gives(want, "copy t.H5")
}

func TestCommandsThatPrintSayHowToSave(t *testing.T) {
	l := onCPU(t)
	for _, line := range []string{"stats a.npy", "info a.npy", "show a.npy", "compare a.npy b.npy", "stats a.npy --output=x"} {
		l.refuses(line, "> FILE")
	}
}

func TestListsOfInputsInAnyUnicodeEncoding(t *testing.T) {
	l := onCPU(t)
	l.write("é.npy", array("uint8", []uint8{1}))
	l.write("\xe9.npy", array("uint8", []uint8{2}))
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		list, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte("é.npy\r\né.npy\r\n"))
		l.must(err)
		l.write("list", list)
		l.gives(array("uint8", []uint8{1, 1}), "concatenate --files-from list")
		l.gives(array("uint8", []uint8{1, 1}, 2, 1), "stack --files-from - <list")
	}
	l.write("list", []byte("\ufeffé.npy\n"))
	l.gives(array("uint8", []uint8{1}), "concatenate --files-from list")
	l.write("list", []byte("é.npy\x00\xe9.npy\x00"))
	l.gives(array("uint8", []uint8{1, 2}), "concatenate --files-from list")
}

func safetensorsFile(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

func TestBytesAfterTheLastTensorAreRefused(t *testing.T) {
	l := onCPU(t)
	l.write("m", safetensorsFile(`{"a":{"dtype":"U8","shape":[],"data_offsets":[0,1]}}`, "abc"))
	l.write("none", safetensorsFile(`{}`, "a"))
	l.refuses("copy m", "m: 2 bytes follow the last tensor")
	l.refuses("copy - < <(cat m)", "2 bytes follow the last tensor")
	l.refuses("copy none", "1 byte follows")
}

// manyMembers returns a .npz whose member i holds the number 10i. Every other one is deflated.
func (l *lab) manyMembers(count int) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i := range count {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("layer.%d.npy", i), Method: uint16(i % 2 * int(zip.Deflate))})
		l.must(err)
		_, err = w.Write(array("float32", []float32{float32(10 * i)}))
		l.must(err)
	}
	l.must(archive.Close())
	return file.Bytes()
}

func TestTenThousandMembersKeepToTheBudget(t *testing.T) {
	l := onCPU(t)
	l.write("a.npz", l.manyMembers(10_000))
	for _, line := range []string{"copy a.npz b.safetensors", "compare a.npz b.safetensors", "stats a.npz", "astype b.safetensors f2 -o c.npz"} {
		_, report := l.run(line + " --memory 1M --profile")
		if peak := l.peak(report); peak > 65*units.MiB {
			t.Errorf("%s took %s", line, units.Format(peak))
		}
		// From 65520 on, float16 overflows.
		if got := strings.Count(report, "1 finite value was"); strings.HasPrefix(line, "astype") && got != 10_000-6552 {
			t.Errorf("%d members overflowed", got)
		}
	}
}

func TestHeadersBeyondTheBudgetAreRefused(t *testing.T) {
	l := onCPU(t)
	fields := make([]dtype.Field, 60_000)
	for i := range fields {
		fields[i] = dtype.Field{Name: fmt.Sprint("f", i), Type: dtype.Uint8, Offset: i}
	}
	l.write("fields", append(npy.Header{DType: dtype.Record(fields, len(fields))}.Encode(), make([]byte, len(fields))...))
	l.write("metadata", safetensorsFile(`{"__metadata__":{"k":"`+strings.Repeat("x", 8*units.MiB)+`"},"a":{"dtype":"U8","shape":[],"data_offsets":[0,1]}}`, "a"))
	l.run("copy metadata metadata.npz")
	l.run("copy fields fields.npz:a")
	for _, name := range []string{"fields", "metadata", "metadata.npz", "fields.npz"} {
		l.refuses("copy --memory 1M "+name, name, "over the limit of 37 MiB", "raise --memory")
		_, report := l.run("copy --memory 40M --profile " + name)
		if peak := l.peak(report); peak > (40+64)*units.MiB {
			t.Errorf("%s took %s", name, units.Format(peak))
		}
	}
}
