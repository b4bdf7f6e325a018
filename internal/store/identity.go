package store

import (
	"bytes"
	"fmt"
	"os"

	"gpuarr/internal/errs"
)

// EachFile calls visit with the path of each input and its state when it was opened,
// for work that other processes share. It fails if one of them could not read the same bytes.
func (s *Inputs) EachFile(visit func(path string, info os.FileInfo)) error {
	for _, in := range s.all {
		if in.Sequential() || in.file == os.Stdin {
			return errs.Usagef("every input must be a regular file with a name, and %s is not", in.name)
		}
		visit(in.name, in.info)
	}
	return nil
}

// Destination returns where an output belongs and the header that starts it, for work that
// other processes share. It fails unless that is a .npy file of its own, which is not an input.
func (o *Output) Destination() (path string, header []byte, err error) {
	if o.direct {
		return "", nil, errs.WithHint(errs.Usagef("the output must be a regular file, and %s is not", o.name), "name one with -o PATH")
	}
	// The finished file replaces whatever is at the path, so the array must be all that belongs there.
	if named, _, _ := followLinks(o.name); named != o.path || !bytes.HasPrefix(o.header, []byte("\x93NUMPY")) {
		return "", nil, errs.Usagef("the output must be a .npy file of its own, and %s is not", o.name)
	}
	if o.old != nil && o.set.Inputs.find(o.old) != nil {
		return "", nil, errs.WithHint(fmt.Errorf("%s is both an input and the output", o.name), "write to another name")
	}
	return o.path, o.header, nil
}

// CheckOwn refuses a hidden folder that is a link, or that someone else could have planted in a shared one.
func CheckOwn(dir string) error { return checkOwn(dir) }
