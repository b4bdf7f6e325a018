package host

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"
)

func TestFreeMemoryTakesTheTightestLimit(t *testing.T) {
	const meminfo = "MemTotal: 900 kB\nMemAvailable:     500 kB\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  int
	}{
		"nothing known": {nil, 999999},
		"no limit": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/cgroup": "0::/job\n", "sys/fs/cgroup/job/memory.max": "max\n",
		}, 512000},
		"version 2, on a parent, with page cache": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/cgroup": "0::/job/step\n",
			"sys/fs/cgroup/job/step/memory.max": "400000\n",
			"sys/fs/cgroup/job/memory.max":      "300000\n", "sys/fs/cgroup/job/memory.current": "250000\n",
			"sys/fs/cgroup/job/memory.stat": "anon 50000\ninactive_file 150000\nactive_file 50000\n",
		}, 250000},
		"version 1, in a container": {map[string]string{
			"proc/meminfo": meminfo, "proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/abc\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "100000\n", "sys/fs/cgroup/memory/memory.usage_in_bytes": "30000\n",
		}, 70000},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := freeMemory(root, 999999); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestGuard(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "empty"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	pastTheEnd, err := unix.Mmap(int(f.Fd()), 0, 4096, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		t.Fatal(err)
	}
	if err := Guard(func() error { return errors.New(string(pastTheEnd)) }); !errors.Is(err, ErrFault) {
		t.Errorf("a fault gave %v", err)
	}
	if err := Guard(func() error { panic("oops") }); err == nil || !strings.Contains(err.Error(), "internal error: oops") {
		t.Errorf("a panic gave %v", err)
	}
}
