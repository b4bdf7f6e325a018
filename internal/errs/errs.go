// Package errs attaches to an error what the command line needs to report it:
// a hint, and whether the user's wording was at fault.
package errs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

// WithHint adds advice, shown on the line after the error.
func WithHint(err error, format string, args ...any) error {
	return hinted{err, fmt.Sprintf(format, args...)}
}

// Hint returns the outermost advice attached to err, or "".
func Hint(err error) string {
	var h hinted
	errors.As(err, &h)
	return h.hint
}

type usage struct{ error }

func (u usage) Unwrap() error { return u.error }

// Usagef reports a command line that is wrong whatever the files hold.
func Usagef(format string, args ...any) error { return usage{fmt.Errorf(format, args...)} }

// IsUsage reports whether err came from Usagef.
func IsUsage(err error) bool { return errors.As(err, new(usage)) }

// File words a failed system call as "name: cause". It drops the call and the
// path that package os adds, which may be a temporary one the user never typed.
func File(name string, err error) error {
	var (
		path *fs.PathError
		link *os.LinkError
	)
	switch {
	case err == nil:
		return nil
	case errors.As(err, &path):
		err = path.Err
	case errors.As(err, &link):
		err = link.Err
	}
	return &FileError{name, err}
}

// FileError is what File returns.
type FileError struct {
	Name  string
	Cause error
}

func (e *FileError) Error() string {
	return strings.ReplaceAll(e.Name, "\n", `\n`) + ": " + e.Cause.Error()
}

func (e *FileError) Unwrap() error { return e.Cause }
