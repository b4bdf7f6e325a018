package store

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// ScratchDir returns the folder for scratch when the user has named none. That is the one preferred, unless
// it cannot be written or its files take memory, which would break the budget unseen.
func ScratchDir(preferred string) string {
	for _, dir := range []string{preferred, ".", os.TempDir(), "/var/tmp", os.Getenv("HOME")} {
		var fs unix.Statfs_t
		if unix.Statfs(dir, &fs) == nil && fs.Type != unix.TMPFS_MAGIC && fs.Type != unix.RAMFS_MAGIC && unix.Access(dir, unix.W_OK) == nil {
			return dir
		}
	}
	return preferred // the machine has no disk
}

// FreeSpace returns how many bytes a folder's file system can still take, or the largest int if it does not say.
func FreeSpace(dir string) int {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil || fs.Blocks == 0 {
		return math.MaxInt
	}
	free := fs.Bavail
	if os.Geteuid() == 0 {
		free = fs.Bfree
	}
	return int(min(float64(free)*float64(fs.Bsize), layout.MaxBytes))
}

// CheckSpace returns an error unless each file system has room for all of some outputs that belong on it.
// One output reserves its own room when it is opened, but the last of many is opened when the work is nearly done.
func CheckSpace(outputs []*Output) error {
	devices, needed := map[string]uint64{}, map[uint64]int{}
	var firsts []*single
	for _, o := range outputs {
		s, ok := o.writer.(*single)
		if !ok || s.to.direct {
			continue
		}
		device, known := devices[s.to.dir()]
		if !known {
			var info unix.Stat_t
			_ = unix.Stat(s.to.dir(), &info) // opening the output reports a folder that has gone
			device, devices[s.to.dir()] = info.Dev, info.Dev
			firsts = append(firsts, s)
		}
		needed[device] = min(needed[device]+s.start+s.size, layout.MaxBytes)
	}
	for _, s := range firsts {
		if need := needed[devices[s.to.dir()]]; need > FreeSpace(s.to.dir()) {
			return fmt.Errorf("%s: no room for %s: %w", s.name, units.Format(need), unix.ENOSPC)
		}
	}
	return nil
}
