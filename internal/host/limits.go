package host

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"gpuarr/internal/sys"
	"gpuarr/internal/units"
)

// TotalMemory returns the size of the machine's memory, or zero if the system does not tell.
func TotalMemory() int { return sys.TotalMemory() }

// assumedMemory stands in for a size that is not known.
const assumedMemory = 2 * units.GiB

// FreeMemory returns what the process can take without swapping or passing a cgroup's limit.
func FreeMemory() int { return freeMemory(os.DirFS("/"), cmp.Or(TotalMemory(), assumedMemory)) }

// PeakMemory returns the most memory that the process has had resident.
func PeakMemory() int {
	kib, _ := number(os.DirFS("/"), "proc/self/status", "VmHWM:")
	return kib * units.KiB
}

// cgroupFiles names the memory controller's files in one version of cgroups.
type cgroupFiles struct {
	root, limit, usage string
	cache              []string // the lines of memory.stat that count page cache, which gives way
}

var cgroups = map[string]cgroupFiles{
	"":       {"sys/fs/cgroup", "memory.max", "memory.current", []string{"active_file", "inactive_file"}},
	"memory": {"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", []string{"total_active_file", "total_inactive_file"}},
}

func freeMemory(root fs.FS, total int) int {
	free := total
	if kib, ok := number(root, "proc/meminfo", "MemAvailable:"); ok {
		free = kib * units.KiB
	}
	membership, _ := fs.ReadFile(root, "proc/self/cgroup") // absent means no cgroup
	for line := range strings.Lines(string(membership)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		files, ok := cgroups[fields[1]]
		// A limit on any ancestor binds too.
		for dir := path.Join(files.root, fields[2]); ok && strings.HasPrefix(dir, files.root); dir = path.Dir(dir) {
			if limit, ok := number(root, path.Join(dir, files.limit), ""); ok && limit < total {
				free = min(free, max(limit-files.used(root, dir), 0))
			}
		}
	}
	return free
}

func (f cgroupFiles) used(root fs.FS, dir string) int {
	used, _ := number(root, path.Join(dir, f.usage), "")
	for _, key := range f.cache {
		cached, _ := number(root, path.Join(dir, "memory.stat"), key+" ")
		used -= cached
	}
	return max(used, 0)
}

// number returns the integer that follows key at the start of a line of a file.
func number(root fs.FS, name, key string) (int, bool) {
	text, _ := fs.ReadFile(root, name) // absent means no such number
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, key); ok {
			digits, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			n, err := strconv.Atoi(digits)
			return n, err == nil
		}
	}
	return 0, false
}
