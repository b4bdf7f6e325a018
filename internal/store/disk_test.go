package store

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestScratchAvoidsAFolderThatIsMemory(t *testing.T) {
	inMemory := func(dir string) bool {
		var fs unix.Statfs_t
		return unix.Statfs(dir, &fs) == nil && fs.Type == unix.TMPFS_MAGIC
	}
	disk := t.TempDir()
	if !inMemory("/dev/shm") || inMemory(disk) {
		t.Skip("this needs one folder of each kind")
	}
	if got := ScratchDir(disk); got != disk {
		t.Errorf("%s was passed over for %s", disk, got)
	}
	if got := ScratchDir("/dev/shm"); inMemory(got) {
		t.Errorf("scratch goes to %s", got)
	}
}
