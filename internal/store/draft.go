package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/term"

	"gpuarr/internal/errs"
	"gpuarr/internal/sys"
)

// draft is an output file that is written while hidden, and gets its name on Commit.
type draft struct {
	set    *Outputs
	name   string
	path   string      // where the file ends up, with links resolved
	old    os.FileInfo // what is there now, if anything
	direct bool        // written in place: standard output, a FIFO or a device
	sync   bool
	file   *os.File
	staged string // its name while it waits for Commit, if it has one

	outputs []*Output
	archive *Archive // set if the outputs are its members
	growth  *Growth  // set if the output is appended

	document *Document // set if it holds no arrays
	tree     *tree     // set if it is a folder
}

// resolve finds where the output belongs and whether it can be written there. It changes nothing.
func (d *draft) resolve() (err error) {
	if d.name == StandardStream {
		d.name, d.direct, d.file = "standard output", true, os.Stdout
		d.old, err = d.file.Stat()
		return errs.File(d.name, err)
	}
	d.path, d.direct, err = d.set.locate(d.name)
	if errors.Is(err, fs.ErrNotExist) {
		return errs.WithHint(errs.File(d.name, err), "its folder is missing; make that first")
	} else if err != nil {
		return errs.File(d.name, err)
	}
	if d.set.isFolder[d.key()] {
		return errs.File(d.name, syscall.EISDIR)
	}
	d.old, err = os.Stat(d.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return errs.File(d.name, err)
	case d.old.IsDir() && d.tree == nil:
		return errs.File(d.name, syscall.EISDIR)
	}
	if err := CheckReplaceable(d.path); err != nil {
		return errs.File(d.name, err)
	}
	d.direct = d.direct || !d.old.Mode().IsRegular() && !d.old.IsDir()
	// A rename would replace a read-only file, but its owner meant to keep it.
	return errs.File(d.name, sys.CheckWritable(d.path))
}

// followLinks returns the path that name leads to, even if nothing is there yet.
// It stops at a link that stands for an open descriptor, as /dev/stdout does.
func followLinks(name string) (path string, descriptor bool, err error) {
	const maxLinks = 40
	for range maxLinks {
		dir, base := filepath.Split(name)
		dir, err = filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", false, err
		}
		path = filepath.Join(dir, base)
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") && filepath.Base(dir) == "fd" {
			return path, true, nil
		}
		name, err = os.Readlink(path)
		if err != nil {
			return path, false, nil //nolint:nilerr // not a link; Stat reports any other trouble
		}
		if !filepath.IsAbs(name) {
			name = dir + "/" + name
		}
	}
	return "", false, syscall.ELOOP
}

// open creates the file, which stays hidden unless it is a pipe or a device.
func (d *draft) open() error {
	if d.direct {
		return d.openDirect()
	}
	if err := d.set.create(d); err != nil {
		return errs.File(d.name, err)
	}
	if d.old != nil {
		// Only root may give a file away, and some file systems have no owners or modes.
		if id, ok := sys.Identify(d.old); ok && d.file.Chown(id.UID, id.GID) != nil {
			_ = d.file.Chown(-1, id.GID)
		}
		_ = d.file.Chmod(d.old.Mode().Perm())
	}
	return nil
}

func (d *draft) openDirect() (err error) {
	if d.file == nil {
		flags := os.O_WRONLY
		if d.old != nil && d.old.Mode().IsRegular() {
			flags |= os.O_APPEND // behind a descriptor: the shell has truncated it if it meant to
		}
		d.file, err = os.OpenFile(d.path, flags, 0)
		if err != nil {
			return errs.File(d.name, err)
		}
	}
	if d.document == nil && term.IsTerminal(int(d.file.Fd())) {
		return errs.WithHint(errs.Usagef("%s is a terminal, and the output is binary", d.name), "name a file with -o PATH, or use a pipe")
	}
	widenPipe(d.file)
	return nil
}

// finish flushes the file if that is called for, and closes it unless it would vanish.
func (d *draft) finish() error {
	if d.sync && (!d.direct || d.old.Mode().IsRegular()) {
		if err := d.file.Sync(); err != nil {
			return errs.File(d.name, err)
		}
	}
	if !d.direct && d.staged == "" {
		return nil // a nameless file lives only while it is open
	}
	return d.close()
}

func (d *draft) close() error {
	f := d.file
	d.file = nil
	if f == nil || f == os.Stdout {
		return nil
	}
	return errs.File(d.name, f.Close())
}

// discard throws away what was written.
func (d *draft) discard() {
	if d.archive != nil {
		d.archive.close()
	} else if d.document != nil {
		d.document.buffer = nil
	}
	_ = d.close()
	if d.staged != "" {
		_ = os.RemoveAll(d.staged) // or else with its staging folder
	}
}

// dir returns the folder that the file waits in, and that its scratch belongs in.
func (d *draft) dir() string {
	if d.direct {
		return "."
	}
	return d.set.existingFolder(filepath.Dir(d.path))
}

// shared reports whether the file may be on a network file system.
func (d *draft) shared() bool { return !sys.FileSystemOf(d.dir()).Coherent }

// key tells drafts for different files apart.
func (d *draft) key() string {
	key, _ := absolute(d.path) // fails only without a working folder, where resolve has failed
	return key
}
