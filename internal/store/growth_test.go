package store

import (
	"testing"

	"gpuarr/internal/errs"
)

// A first append makes a .npy file, which must not get an archive's name.
func TestTheNameOfAnArchiveCannotGrow(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, refused := range map[string]bool{"a.npy": false, "a.unknown": false, "a.csv": false, "a.zarr": false, "a.npz": true, "a.zarr:x": true} {
		s := &Outputs{Inputs: &Inputs{}}
		_, err := s.Grow(name)
		s.Close()
		if errs.IsUsage(err) != refused || !refused && err != nil {
			t.Errorf("%s: got %v, want a refusal: %v", name, err, refused)
		}
	}
}
