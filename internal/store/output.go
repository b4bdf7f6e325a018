package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"gpuarr/internal/errs"
)

// Output is one .npy file being written. It implements ops.File.
type Output struct {
	region
	set    *Outputs
	header []byte
	path   string      // where the file ends up, with links resolved
	old    os.FileInfo // what is there now, if anything
	direct bool        // written in place: standard output, a FIFO or a device
	sync   bool
	file   *os.File
	staged string // its name while it waits for Commit, if it has one
}

// resolve finds where the output belongs and whether it can be written there. It changes nothing.
func (o *Output) resolve() (err error) {
	if o.name == StandardStream {
		o.name, o.direct, o.file = "standard output", true, os.Stdout
		if o.old, err = o.file.Stat(); err != nil {
			return errs.File(o.name, err)
		}
		return nil
	}
	if o.path, o.direct, err = followLinks(o.name); err != nil {
		return errs.File(o.name, err)
	}
	switch o.old, err = os.Stat(o.path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return errs.File(o.name, err)
	case o.old.IsDir():
		return errs.File(o.name, unix.EISDIR)
	}
	o.direct = o.direct || !o.old.Mode().IsRegular()
	// A rename would replace a read-only file, but its owner meant to keep it.
	return errs.File(o.name, unix.Access(o.path, unix.W_OK))
}

// followLinks returns the path that name leads to, even if nothing is there yet.
// It stops at a link that stands for an open descriptor, as /dev/stdout does.
func followLinks(name string) (path string, descriptor bool, err error) {
	const maxLinks = 40
	for range maxLinks {
		dir, base := filepath.Split(name)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return "", false, err
		}
		path = filepath.Join(dir, base)
		if strings.HasPrefix(dir, "/proc/") && filepath.Base(dir) == "fd" {
			return path, true, nil
		}
		if name, err = os.Readlink(path); err != nil {
			return path, false, nil //nolint:nilerr // not a link; Stat reports any other trouble
		}
		if !filepath.IsAbs(name) {
			name = dir + "/" + name
		}
	}
	return "", false, unix.ELOOP
}

// Sequential implements ops.File.
func (o *Output) Sequential() bool { return o.direct }

// Mappable implements ops.File.
func (o *Output) Mappable() bool { return !o.direct && mapsSafely(filepath.Dir(o.path)) }

// Open creates the file, out of sight unless it is a pipe or a device.
func (o *Output) Open() error {
	if o.direct {
		return o.openDirect()
	}
	if err := o.set.create(o); err != nil {
		return errs.File(o.name, err)
	}
	if o.old != nil {
		// Only root may give a file away, and some file systems have no owners or modes.
		if stat, ok := o.old.Sys().(*syscall.Stat_t); ok && o.file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
			_ = o.file.Chown(-1, int(stat.Gid))
		}
		_ = o.file.Chmod(o.old.Mode().Perm())
	}
	return o.reserve(o.file)
}

func (o *Output) openDirect() (err error) {
	if o.file == nil {
		flags := os.O_WRONLY
		if o.old != nil && o.old.Mode().IsRegular() {
			flags |= os.O_APPEND // behind a descriptor: the shell has truncated it if it meant to
		}
		if o.file, err = os.OpenFile(o.path, flags, 0); err != nil {
			return errs.File(o.name, err)
		}
	}
	if term.IsTerminal(int(o.file.Fd())) {
		return errs.WithHint(errs.Usagef("%s is a terminal, and a .npy file is binary", o.name), "name a file with -o PATH, or use a pipe")
	}
	widenPipe(o.file)
	return nil
}

// Map maps the data for writing.
func (o *Output) Map() (*Mapping, error) { return o.mapFile(o.file, true) }

// WriteAt writes p at an offset in the data. Calls on a pipe come one at a time and in order.
func (o *Output) WriteAt(p []byte, offset int) error {
	if !o.direct {
		return o.writeAt(o.file, p, offset)
	}
	if err := o.writeHeader(); err != nil {
		return err
	}
	_, err := o.file.Write(p)
	return errs.File(o.name, err)
}

// writeHeader writes the header unless that is done. It comes as late as
// possible, so that a command that fails early puts nothing into a pipe.
func (o *Output) writeHeader() error {
	if o.header == nil {
		return nil
	}
	_, err := o.file.Write(o.header)
	o.header = nil
	return errs.File(o.name, err)
}

// Finish completes the file once all data is written. It stays out of sight until Commit.
func (o *Output) Finish() error {
	if err := o.writeHeader(); err != nil {
		return err
	}
	if o.sync && (!o.direct || o.old.Mode().IsRegular()) {
		if err := o.file.Sync(); err != nil {
			return errs.File(o.name, err)
		}
	}
	if !o.direct && o.staged == "" {
		return nil // a nameless file lives only while it is open
	}
	return o.close()
}

func (o *Output) close() error {
	f := o.file
	if o.file = nil; f == nil || f == os.Stdout {
		return nil
	}
	return errs.File(o.name, f.Close())
}

// link gives the nameless file a name.
func (o *Output) link(path string) error {
	if err := unix.Linkat(unix.AT_FDCWD, descriptorPath(o.file), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW); err != nil {
		return fmt.Errorf("%s: %w", o.name, err)
	}
	return nil
}
