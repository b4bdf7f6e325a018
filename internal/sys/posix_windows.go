//revive:disable:exported posix.go documents these.

package sys

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
)

func Identify(fs.FileInfo) (Identity, bool) { return Identity{}, false }
func LockShared(*os.File) error             { return errors.ErrUnsupported }
func Lock(*os.File) error                   { return errors.ErrUnsupported }
func InBackground(int) bool                 { return false }

func CheckWritable(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() && info.Mode()&0o200 == 0 {
		return fs.ErrPermission
	}
	return err
}

func CreateVanishing(dir, prefix string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, prefix+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}

func ProcessTime() time.Duration {
	var creation, exit, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &creation, &exit, &kernel, &user) // fails only for other processes
	ticks := func(t windows.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	return 100 * time.Duration(ticks(kernel)+ticks(user))
}

func Executable([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }

func FreeExecutable([]byte) error { return nil }
