package shard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gpuarr/internal/sys"
	"gpuarr/internal/units"
)

// draft is an unfinished output: a folder of these files.
//
//	data      the output, at its full size from the start
//	tree      the output instead, if that is a Zarr store
//	begun-N   a run has cut the job into N parts
//	done-I-N  part I of N is flushed to the data
type draft struct {
	dir  string
	data *os.File
}

const (
	dataName    = "data"
	begunPrefix = "begun-"
	donePrefix  = "done-"
)

// createDraft makes a draft whose data is one hole. No task changes its size after that, which hosts could disagree on.
func createDraft(dir string, size int) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(dir, dataName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Truncate(int64(size)); err != nil {
		return noSpace(size, errors.Unwrap(err)) // without the hidden path
	}
	return f.Sync()
}

func noSpace(size int, err error) error {
	return fmt.Errorf("no room for %s: %w", units.Format(size), err)
}

// open opens the data. A file of another size has lost the parts that its marks record, and counts as gone.
func (d *draft) open(flag, size int) (err error) {
	d.data, err = os.OpenFile(filepath.Join(d.dir, dataName), flag, 0)
	if err != nil {
		return err
	}
	info, err := d.data.Stat()
	if err == nil && info.Size() != int64(size) {
		err = os.ErrNotExist
	}
	if err != nil {
		d.close()
	}
	return err
}

// close also drops the lock. Whatever matters has been flushed.
func (d *draft) close() { _ = d.data.Close() }

// lock keeps other tasks out of some bytes until the draft is closed or the process dies. Parts do not overlap, so
// this matters only to a part that is started twice at once, and a file system without locks is used without them.
func (d *draft) lock(s span, waiting func()) error {
	if s.start == s.end {
		return nil // a length of zero would lock to the end of the file
	}
	taken := func(err error) bool { return errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) }
	err := sys.LockRange(d.data, s.start, s.end-s.start)
	if taken(err) {
		waiting()
	}
	// Waiting in the kernel would, under FUSE, keep the holder from renaming the file.
	for taken(err) {
		time.Sleep(50 * time.Millisecond)
		err = sys.LockRange(d.data, s.start, s.end-s.start)
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}

// reserve takes the disk space for some bytes where the file system can, so that a full disk is found before the work.
func (d *draft) reserve(s span) error {
	err := sys.Reserve(d.data, int64(s.start), int64(s.end-s.start))
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return noSpace(s.end-s.start, err)
	}
	return nil
}

// begin records how many parts the job is now cut into, for those who ask what is missing.
func (d *draft) begin(count int) error {
	name := begunPrefix + strconv.Itoa(count)
	err := d.touch(name)
	_ = os.Chtimes(filepath.Join(d.dir, name), time.Time{}, time.Now()) // on failure it keeps its coarser time
	return err
}

// mark records that a part is done. Its data must have been flushed; a mark that a crash loses is only made again.
func (d *draft) mark(p Part) error {
	return d.touch(fmt.Sprintf("%s%d-%d", donePrefix, p.Index, p.Count))
}

func (d *draft) touch(name string) error { return os.WriteFile(filepath.Join(d.dir, name), nil, 0o666) }

// marks returns the parts that are done, however many their runs cut the job into.
func (d *draft) marks() (done []Part, err error) {
	names, err := list(d.dir)
	for _, name := range names {
		if text, ok := strings.CutPrefix(name, donePrefix); ok {
			if p, err := ParsePart(strings.Replace(text, "-", "/", 1)); err == nil {
				done = append(done, p)
			}
		}
	}
	return done, err
}

// latestCount returns the count that begin last recorded, or zero.
func (d *draft) latestCount() (count int) {
	var latest time.Time
	names, _ := list(d.dir) // marks reports any failure
	for _, name := range names {
		text, ok := strings.CutPrefix(name, begunPrefix)
		p, err := ParsePart("0/" + text)
		if !ok || err != nil {
			continue
		}
		if info, err := sys.FreshStat(filepath.Join(d.dir, name)); err == nil && info.ModTime().After(latest) {
			count, latest = p.Count, info.ModTime()
		}
	}
	return count
}
