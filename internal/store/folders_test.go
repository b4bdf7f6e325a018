package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"testing"
)

// stageNotes adds two folders and more documents than can be nameless.
func stageNotes(t *testing.T) *Outputs {
	t.Helper()
	t.Chdir(t.TempDir())
	s := &Outputs{Inputs: &Inputs{}}
	t.Cleanup(s.Close)
	if err := errors.Join(s.Mkdir("a"), s.Mkdir("a/../a/b/")); err != nil {
		t.Fatal(err)
	}
	for i := range maxNameless + 2 {
		d, err := s.AddDocument(fmt.Sprintf("a/b/%02d.txt", i))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(d, "note")
		if err := d.Pause(); err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(d, i)
	}
	return s
}

func TestAddedFoldersAndDocumentsAreSeenButNotThere(t *testing.T) {
	s := stageNotes(t)
	if names, err := s.ReadDir("."); err != nil || !slices.Equal(names, []string{"a"}) {
		t.Errorf("the folder holds %v, %v", names, err)
	}
	if names, err := s.ReadDir("a/b"); err != nil || len(names) != maxNameless+2 {
		t.Errorf("a/b holds %v, %v", names, err)
	}
	if info, err := s.Stat("./a/b/10.txt"); err != nil || info.Size() != 6 {
		t.Errorf("got %v, %v", info, err)
	}
	for name, want := range map[string]error{"a": fs.ErrExist, "a/b/00.txt": fs.ErrExist, "c/d": fs.ErrNotExist} {
		if err := s.Mkdir(name); !errors.Is(err, want) {
			t.Errorf("making %s gives %v", name, err)
		}
	}
	for _, i := range []int{0, maxNameless + 1} {
		d, _ := s.Document(fmt.Sprintf("a/b/%02d.txt", i))
		r, err := d.Open()
		if err != nil {
			t.Fatal(err)
		}
		if text, _ := io.ReadAll(r); string(text) != fmt.Sprint("note", i) {
			t.Errorf("document %d holds %q", i, text)
		}
		r.Close()
	}
	s.Close()
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestCommitMakesFoldersAndDocuments(t *testing.T) {
	if err := stageNotes(t).Commit(); err != nil {
		t.Fatal(err)
	}
	for i := range maxNameless + 2 {
		if text, err := os.ReadFile(fmt.Sprintf("a/b/%02d.txt", i)); string(text) != fmt.Sprint("note", i) {
			t.Errorf("document %d holds %q, %v", i, text, err)
		}
	}
}
