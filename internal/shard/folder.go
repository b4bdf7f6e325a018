package shard

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"gpuarr/internal/store"
	"gpuarr/internal/sys"
)

// version begins the name of everything in a folder. It covers the names, the
// receipt, the hashes and the rule that cuts a file into parts.
const version = "v1-"

// folder is the hidden folder beside an output, as one job sees it:
//
//	.NAME.shards/
//	    v1-RECIPE-INPUTS/DRAFT/   the job's draft, while it is unfinished
//	    v1-RECIPE-INPUTS.receipt  which file the draft became
//	    v1-array-HASH/            which element of a job array has which position
//	    v1-tmp-RANDOM             something on its way in or out
//
// RECIPE and INPUTS are hashes, so a task never opens the draft of another job. DRAFT
// is random, so a task whose draft was removed cannot leave its mark in a later one.
type folder struct {
	output string
	root   string
	recipe string // the start of the names of the same command's entries, whatever its inputs were
	job    string
	// mainFile is set if the output is a Zarr store. It is the file in that which the receipt is for.
	mainFile string
}

const (
	receiptSuffix = ".receipt"
	arrayPrefix   = version + "array-"
	tmpPrefix     = version + "tmp-"
)

func newFolder(output, recipe, inputs string) *folder {
	dir, name := filepath.Split(output)
	if longest := 255 - len("..shards"); len(name) > longest {
		name = hashOf(name)
	}
	recipe = version + recipe + "-"
	return &folder{output: output, root: filepath.Join(dir, "."+name+".shards"), recipe: recipe, job: recipe + inputs}
}

func (f *folder) path(names ...string) string { return filepath.Join(f.root, filepath.Join(names...)) }

func (f *folder) tmp() string { return f.path(tmpPrefix + rand.Text()) }

// checkOwn refuses a folder that is a link, or that someone else could have planted.
func (f *folder) checkOwn() error {
	if err := store.CheckOwn(f.root); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// list returns the names in a folder. Opening it makes NFS drop what it has cached of them, if they have changed.
func list(dir string) ([]string, error) {
	d, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return d.Readdirnames(0)
}

// entries returns the names of all jobs' files.
func (f *folder) entries() (names []string) {
	all, _ := list(f.root) // with no folder there are none
	for _, name := range all {
		if strings.HasPrefix(name, version) {
			names = append(names, name)
		}
	}
	return names
}

// receipt identifies a finished file. Renaming it changes none of this.
func receipt(info os.FileInfo) string {
	s := stampOf(info)
	return fmt.Sprintf("inode %d\nsize %d\nmodified %d\n", s.inode, s.size, s.modified)
}

// finished reports whether the output is the file that this job made, untouched since.
func (f *folder) finished() bool {
	// NFS remembers that a name was absent until its folder is opened again.
	_, _ = sys.FreshStat(filepath.Dir(f.output))
	_, _ = sys.FreshStat(f.root)
	want, err := os.ReadFile(f.path(f.job + receiptSuffix))
	if err != nil {
		return false
	}
	info, err := sys.FreshStat(filepath.Join(f.output, f.mainFile))
	return err == nil && receipt(info) == string(want)
}

// current returns the job's draft, not yet opened, or nil if there is none.
func (f *folder) current() (*draft, error) {
	names, err := list(f.path(f.job))
	if sys.Gone(err) {
		err = nil
	}
	if len(names) == 0 {
		return nil, err
	}
	return &draft{dir: f.path(f.job, names[0])}, err
}

// join opens the job's draft, which it makes if need be. It returns nil if the job has finished meanwhile.
func (f *folder) join(size int) (d *draft, err error) {
	// A round ends without an answer only when another task has changed the folder.
	for range 100 {
		d, err = f.current()
		if err != nil {
			return nil, err
		}
		if d != nil {
			err = d.open(os.O_RDWR, size)
			if err == nil {
				return d, nil
			}
		}
		switch {
		case f.finished():
			return nil, nil
		case d == nil:
			err = f.begin(size)
			if err != nil && !sys.Gone(err) && !errors.Is(err, fs.ErrExist) {
				return nil, err
			}
		case sys.Gone(err):
			f.discard(d.dir) // its marks are for data that is no longer there
		default:
			return nil, err
		}
	}
	return nil, errors.Join(errors.New("its parts keep being removed"), err)
}

// create makes the folder unless it is there.
func (f *folder) create() error {
	if err := os.Mkdir(f.root, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return store.CheckOwn(f.root)
}

// begin makes a draft under a temporary name and renames it into place. That fails, with
// an error that is fs.ErrExist, if another task has done the same.
func (f *folder) begin(size int) error {
	if err := f.create(); err != nil {
		return err
	}
	tmp, name := f.tmp(), rand.Text()
	err := os.Mkdir(tmp, 0o700)
	if err == nil {
		err = createDraft(filepath.Join(tmp, name), size)
	}
	if err == nil && f.mainFile != "" {
		err = os.Mkdir(filepath.Join(tmp, name, treeName), 0o777)
	}
	if err == nil {
		// Unlike os.Rename, this may replace an empty folder.
		err = syscall.Rename(tmp, f.path(f.job))
	}
	if err != nil {
		_ = os.RemoveAll(tmp)
		_ = os.Remove(f.root) // succeeds only if it is empty
	}
	return err
}

// publish makes a complete draft the output. Several tasks may do so at once. The
// receipt comes first, so that however this ends the job is finished or can still be.
func (f *folder) publish(d *draft) error {
	data := filepath.Join(d.dir, dataName)
	return f.publishBy(data, func() error { return os.Rename(data, f.output) })
}

// publishBy is publish for a file or a store that some function gives the output's name.
func (f *folder) publishBy(data string, rename func() error) error {
	main := filepath.Join(data, f.mainFile)
	info, err := sys.FreshStat(main)
	if err != nil {
		return err
	}
	awaitTick(Input{main, info}) // so that no later write to the output can match the receipt
	if old, err := os.Stat(f.output); err == nil && old.IsDir() == (f.mainFile != "") {
		store.Inherit(data, old)
	}
	if err := f.putReceipt(receipt(info)); err != nil {
		return err
	}
	if err := rename(); err != nil {
		return err
	}
	// A rename that a crash loses is only done again.
	sys.FlushFolder(filepath.Dir(f.output))
	sys.FlushFolder(f.root)
	f.remove(func(name string) bool { return name != f.job+receiptSuffix })
	return nil
}

// putReceipt leaves a receipt that another task has just put there. While a file is being replaced, other hosts may find none.
func (f *folder) putReceipt(text string) error {
	tmp, path := f.tmp(), f.path(f.job+receiptSuffix)
	defer os.Remove(tmp)
	if err := writeFlushed(tmp, text); err != nil {
		return err
	}
	if os.Link(tmp, path) == nil {
		return nil
	}
	if there, _ := os.ReadFile(path); string(there) == text {
		return nil
	}
	// It is of an earlier draft, or the file system has no links.
	return os.Rename(tmp, path)
}

func writeFlushed(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.WriteString(text); err != nil {
		return err
	}
	return f.Sync()
}

// tidy removes the draft of a job that has finished.
func (f *folder) tidy() { f.remove(func(name string) bool { return name == f.job }) }

// removeOutdated frees the space of what the same command made of inputs that have since changed.
// Another command's draft stays until the output appears, so that a slip in typing costs no finished part.
func (f *folder) removeOutdated() {
	f.remove(func(name string) bool {
		return strings.HasPrefix(name, f.recipe) && name != f.job && !strings.HasSuffix(name, receiptSuffix)
	})
}

func (f *folder) remove(unwanted func(name string) bool) {
	for _, name := range f.entries() {
		if unwanted(name) {
			f.discard(f.path(name))
		}
	}
}

// discard renames something, so that no task finds it any more, and then deletes it.
// What cannot be deleted yet, as NFS keeps a file that is open, goes when an output next appears.
func (f *folder) discard(path string) {
	tmp := f.tmp()
	_ = os.Rename(path, tmp) // another task may have been quicker
	_ = os.RemoveAll(tmp)
}

// progress returns the parts that are done, and how many the latest run cut the job into, or zero if none has begun.
func (f *folder) progress(size int) (count int, done []Part, err error) {
	d, err := f.current()
	if d == nil {
		return 0, nil, err
	}
	err = d.open(os.O_RDONLY, size)
	if err == nil {
		d.close()
		done, err = d.marks()
	}
	if sys.Gone(err) {
		return 0, nil, nil
	}
	return d.latestCount(), done, err
}

// whyNothing explains why a job has no parts, where the folder holds a clue.
func (f *folder) whyNothing() (why string) {
	for _, name := range f.entries() {
		switch {
		case name == f.job+receiptSuffix:
			return ": the job did finish, but its output has since been changed or removed"
		case name == f.job || strings.HasPrefix(name, tmpPrefix) || strings.HasPrefix(name, arrayPrefix):
		case strings.HasPrefix(name, f.recipe):
			why = ": an input has changed since the job was run"
		case why == "":
			why = ": what is there was made by another command line"
		}
	}
	return why
}
