// Package zarr reads and writes the arrays and groups of Zarr stores, versions 2 and 3, that lie in folders.
package zarr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"gpuarr/internal/errs"
	"gpuarr/internal/units"
)

// The names of metadata files. Version 3 has only the first.
const (
	nodeFile         = "zarr.json"
	arrayFile        = ".zarray"
	groupFile        = ".zgroup"
	attributesFile   = ".zattrs"
	consolidatedFile = ".zmetadata"
)

const (
	// MaxMetadata bounds the size of one metadata file.
	MaxMetadata = 64 * units.MiB
	// textCopies is how many times its size a metadata file takes, to read it and to write it again.
	textCopies = 5
)

// ErrNoNode is the error for a folder that has no Zarr metadata.
var ErrNoNode = errors.New("it is no Zarr array or group")

// Reserve is told of memory that is about to be taken, and stops the work with its error. It may be nil.
type Reserve func(bytes int) error

// Node is an array or a group, as far as the two are alike.
type Node struct {
	Dir        string
	Version    int
	IsGroup    bool
	Attributes json.RawMessage // an object, or nil

	document []byte
	file     string      // that the document is from
	info     os.FileInfo // of that
}

// HasMetadata reports whether a folder has a file that would make it an array or a group.
func HasMetadata(dir string) bool { return metadataFile(dir) != "" }

func metadataFile(dir string) string {
	for _, name := range []string{nodeFile, arrayFile, groupFile} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return name
		}
	}
	return ""
}

// ReadNode reads the metadata in a folder.
func ReadNode(dir string, reserve Reserve) (n *Node, err error) {
	n = &Node{Dir: dir, file: metadataFile(dir)}
	if n.file == "" {
		return nil, ErrNoNode
	}
	var common struct {
		Version    int             `json:"zarr_format"`
		Type       string          `json:"node_type"`
		Attributes json.RawMessage `json:"attributes"`
	}
	n.document, n.info, err = readDocument(filepath.Join(dir, n.file), reserve)
	if err == nil {
		err = unmarshal(n.document, &common)
	}
	n.Version, n.IsGroup, n.Attributes = common.Version, n.file == groupFile || common.Type == "group", common.Attributes
	switch {
	case err != nil:
	case n.Version != 2 && n.Version != 3 || (n.Version == 3) != (n.file == nodeFile):
		err = fmt.Errorf("its zarr_format is %d", n.Version)
	case n.Version == 3 && common.Type != "array" && common.Type != "group":
		err = fmt.Errorf("its node_type is %.40q", common.Type)
	case n.Version == 2:
		return n, errs.File(attributesFile, n.readAttributes(reserve))
	}
	return n, errs.File(n.file, err)
}

func (n *Node) readAttributes(reserve Reserve) error {
	text, _, err := readDocument(filepath.Join(n.Dir, attributesFile), reserve)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return unmarshal(text, &n.Attributes)
}

// Metadata returns the attributes as text. One that is not a string is given as JSON.
func (n *Node) Metadata() map[string]string {
	var values map[string]json.RawMessage
	if json.Unmarshal(n.Attributes, &values) != nil || len(values) == 0 {
		return nil
	}
	metadata := make(map[string]string, len(values))
	for key, value := range values {
		var compact bytes.Buffer
		_ = json.Compact(&compact, value) // it has been parsed
		text := compact.String()
		if value[0] == '"' {
			_ = json.Unmarshal(value, &text)
		}
		metadata[key] = text
	}
	return metadata
}

// Unchanged returns an error if the node has been replaced since it was read. Its chunks could then seem to be missing.
func (n *Node) Unchanged() error {
	if now, err := os.Stat(filepath.Join(n.Dir, n.file)); err != nil || !os.SameFile(now, n.info) {
		return errors.New("replaced while it was being read")
	}
	return nil
}

var errDangling = errors.New("it is a link to a file that is not there")

// openRegular opens a file, and does not wait for anything else that may have its name.
func openRegular(path string) (*os.File, os.FileInfo, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		// Such a link stands for content that has not been fetched, as in git-annex, and not for the fill value.
		if _, linkErr := os.Lstat(path); linkErr == nil {
			err = errDangling
		}
	}
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("not a regular file")
	}
	if err != nil {
		_ = f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// bareNumbers finds strings, and outside them the numbers that Python writes though JSON has none such.
var bareNumbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`) })

// readDocument returns a metadata file as JSON. A bare NaN or Infinity becomes the string that Zarr has for it.
func readDocument(path string, reserve Reserve) ([]byte, os.FileInfo, error) {
	f, info, err := openRegular(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	if info.Size() > MaxMetadata {
		return nil, nil, fmt.Errorf("it is over the limit of %s", units.Format(MaxMetadata))
	}
	if reserve != nil {
		if err := reserve(textCopies * int(info.Size())); err != nil {
			return nil, nil, err
		}
	}
	text := make([]byte, info.Size())
	if _, err := io.ReadFull(f, text); err != nil || json.Valid(text) {
		return text, info, err
	}
	return bareNumbers().ReplaceAllFunc(text, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return fmt.Appendf(nil, "%q", token)
	}), info, nil
}

// unmarshal is json.Unmarshal with errors that name no Go type. No text at all leaves the value as it is.
func unmarshal(text []byte, value any) error {
	if text == nil {
		return nil
	}
	err := json.Unmarshal(text, value)
	if mismatch := new(json.UnmarshalTypeError); errors.As(err, &mismatch) {
		return fmt.Errorf("bad metadata: an unexpected %.40s for %q", mismatch.Value, mismatch.Field)
	} else if err != nil {
		return fmt.Errorf("bad JSON: %w", err)
	}
	return nil
}

// marshal returns the text of a metadata file.
func marshal(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // it is made of strings, finite numbers and JSON that has been parsed
	return text.Bytes()
}

// object is a JSON object that is being written.
type object = map[string]any

// extension is a codec, a data type or the like in version 3: a name, alone or with a configuration.
type extension struct {
	Name          string          `json:"name"`
	Configuration json.RawMessage `json:"configuration,omitempty"`
}

func (e *extension) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &e.Name)
	}
	type plain extension
	return json.Unmarshal(text, (*plain)(e))
}

func configured(name string, configuration object) extension {
	return extension{name, marshal(configuration)}
}
