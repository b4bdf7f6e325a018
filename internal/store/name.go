package store

import (
	"os"
	"path/filepath"
	"strings"

	"gpuarr/internal/npy"
	"gpuarr/internal/npz"
	"gpuarr/internal/safetensors"
)

// StandardStream is the name of standard input or output on a command line.
const StandardStream = "-"

// Format is a kind of file that holds arrays.
type Format string

// The formats, each called by its extension.
const (
	NPY         Format = "npy"
	NPZ         Format = "npz"
	Safetensors Format = "safetensors"
)

// IsArchive reports whether the format holds any number of named arrays.
func (f Format) IsArchive() bool { return f == NPZ || f == Safetensors }

// headSize is how much of a file tells its format.
const headSize = safetensors.MagicSize

// formatOf returns the format of a file that starts with head, or "".
func formatOf(head []byte) Format {
	switch {
	case npy.HasMagic(head):
		return NPY
	case safetensors.HasMagic(head):
		return Safetensors
	case npz.HasMagic(head):
		return NPZ
	}
	return ""
}

// Name is the name of an array, taken apart.
type Name struct {
	Path      string
	Member    string
	HasMember bool
}

func (n Name) String() string {
	if n.HasMember {
		return n.Path + ":" + n.Member
	}
	return n.Path
}

// splitName cuts a name at the last colon that has an archive before it. A file of the whole name comes first.
func splitName(name string, isArchive func(path string) bool) Name {
	if strings.Contains(name, ":") && !exists(name) {
		for i := len(name) - 1; i > 0; i-- {
			if name[i] == ':' && isArchive(name[:i]) {
				return Name{name[:i], name[i+1:], true}
			}
		}
	}
	return Name{Path: name}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// InputName takes the name of an input apart.
func InputName(name string) Name {
	n := splitName(name, func(path string) bool {
		info, err := os.Stat(path)
		return path == StandardStream || err == nil && !info.IsDir()
	})
	if !n.HasMember {
		// So that it is the archive that is reported missing.
		n = splitName(name, func(path string) bool { return extensionFormat(path).IsArchive() })
	}
	return n
}

// OutputName takes the name of an output apart, and says what format it is written in.
// A member joins an archive in the format that it has; otherwise the extension decides.
func OutputName(name string) (Name, Format) {
	n := splitName(name, func(path string) bool { return extensionFormat(path).IsArchive() || contentFormat(path).IsArchive() })
	if n.HasMember {
		if f := contentFormat(n.Path); f.IsArchive() {
			return n, f
		}
	}
	return n, extensionFormat(n.Path)
}

func extensionFormat(path string) Format {
	if f := Format(strings.TrimPrefix(strings.ToLower(filepath.Ext(path)), ".")); f.IsArchive() {
		return f
	}
	return NPY
}

// contentFormat returns the format of a regular file, or "".
func contentFormat(path string) Format {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || path == StandardStream {
		return ""
	}
	s, err := openSource(path)
	if err != nil {
		return ""
	}
	defer s.close()
	return formatOf(s.peek(0, headSize))
}
