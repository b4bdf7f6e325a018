package format

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
)

func TestAStreamIsOpenedAgainOnlyToGoBack(t *testing.T) {
	data, opened := make([]byte, 100_000), 0
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	s := Stream{Skip: 3, Size: len(data), Open: func() (io.ReadCloser, error) {
		opened++
		return io.NopCloser(bytes.NewReader(append([]byte("hdr"), data...))), nil
	}}
	for _, read := range []struct{ offset, size, opened int }{{5, 10, 1}, {15, 1, 1}, {70_000, 999, 1}, {0, 7, 2}, {99_000, 1000, 2}, {99_999, 1, 3}} {
		got := make([]byte, read.size)
		if err := s.ReadAt(got, read.offset); err != nil || opened != read.opened || !bytes.Equal(got, data[read.offset:][:read.size]) {
			t.Fatalf("%+v: opened %d times: %v", read, opened, err)
		}
	}
}
