package errs

import "fmt"

// Exception is an error for which NumPy raises one. A script that catches it sees NumPy's class and words, and a user sees gpuarr's.
type Exception struct {
	error
	Class, Words string
}

// Raising notes what NumPy raises for an error.
func Raising(err error, class, format string, args ...any) error {
	return &Exception{err, class, fmt.Sprintf(format, args...)}
}

func (e *Exception) Unwrap() error { return e.error }
