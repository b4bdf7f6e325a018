package store

import (
	"os"
	"path/filepath"
	"testing"
)

// Whatever a file holds, opening it ends in an error or in arrays whose bytes can be asked for.
func FuzzOpen(f *testing.F) {
	seeds, _ := filepath.Glob("../../cmd/gpuarr/testdata/odd/*")
	if len(seeds) == 0 {
		f.Fatal("no seeds")
	}
	for _, seed := range seeds {
		content, _ := os.ReadFile(seed)
		f.Add(content)
	}
	name := filepath.Join(f.TempDir(), "file")
	Warn = func(string) {}
	f.Fuzz(func(t *testing.T, content []byte) {
		_ = os.Remove(name) // overwriting would have the file system flush each time
		must(t, os.WriteFile(name, content, 0o600))
		inputs := Inputs{Salvage: len(content)%2 == 1}
		defer inputs.Close()
		listing, _ := inputs.List(name)
		for _, m := range listing.Members {
			a, err := inputs.OpenMember(m)
			if err != nil {
				continue
			}
			in := a.Data.(*Input)
			// Pictures and tables have fuzz tests of their own.
			isStored := m.Compression == "" && m.Chunks == nil && !listing.Format.IsTable()
			if m.Compression == "deflate" && in.Size() > 1100*len(content) || isStored && in.start+in.Size() > len(content) {
				t.Fatalf("a file of %d bytes passes for %d, from %d on", len(content), in.Size(), in.start)
			}
			_ = in.ReadAt(make([]byte, min(in.Size(), 1<<16)), 0) // it may be damaged
		}
		_ = inputs.Finish()
	})
}
