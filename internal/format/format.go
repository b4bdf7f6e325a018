// Package format is the interface to the kinds of file that hold arrays, and the table of them.
//
// A format only turns bytes into arrays and back. Names, pipes, mappings, locks and atomic outputs are package store's job.
package format

import (
	"io"
	"strings"

	"gpuarr/internal/chunk"
	"gpuarr/internal/csv"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
)

// Table lists the formats. The first that recognises a file reads it.
var Table = []*Format{
	NPY,
	Safetensors,
	NPZ,
	PNG,
	Zarr,
	Checkpoint,
	CSV,
	TSV,
}

// Format is a kind of file that holds arrays.
type Format struct {
	Codec
	Name         string // also its extension, without the dot
	Archive      bool   // it holds any number of named arrays
	IsText       bool   // it has no magic bytes, so it is recognised last and by TextHeadSize of them
	IsFolder     bool   // it is recognised by ByFolder, and store writes its chunks
	NeedsSeek    bool   // it cannot be listed from a pipe, which is therefore copied to scratch first
	Compresses   bool   // it obeys --compress
	NativeCOrder bool   // it holds arrays only in C order and native byte order
}

// Codec reads and writes one format.
type Codec interface {
	// Recognize reports whether a file is in the format, given its name and its first bytes, or all if it is shorter.
	Recognize(name string, head []byte) bool
	// List reads the header or the directory. It takes no more of in.Stream than that.
	List(in *Input) (*Directory, error)
	// NewPart says how an array is to be stored, or why it cannot be. The key is its name in an archive.
	NewPart(key string, header npy.Header, compress bool) (*Part, error)
}

// Archiver is the Codec of an archive that is a single file.
type Archiver interface {
	// Frame puts parts in their order in the file, and returns the bytes that go before each and after the last.
	// It is also called before the parts are written, and their content must not change the lengths.
	Frame(parts []*Part, metadata map[string]string) (heads [][]byte, tail []byte, err error)
	// Rename returns the Record of a member under another key, or nil if only its elements can move.
	Rename(record any, key string) any
}

// IsArchive reports whether the format holds any number of named arrays. It may be nil.
func (f *Format) IsArchive() bool { return f != nil && f.Archive }

// How much of a file tells its format.
const (
	HeadSize     = 9
	TextHeadSize = 1024
)

// ByContent returns the format that recognises a file, or nil, and the bytes that it has read for that.
func ByContent(name string, r io.Reader) (f *Format, head []byte, err error) {
	for _, size := range []int{HeadSize, TextHeadSize} {
		more, err := io.ReadAll(io.LimitReader(r, int64(size-len(head))))
		if err != nil {
			return nil, nil, err
		}
		head = append(head, more...)
		for _, f := range Table {
			if f.IsText == (size == TextHeadSize) && f.Recognize(name, head) {
				return f, head, nil
			}
		}
	}
	return nil, head, nil
}

// ByExtension returns the format that a path's extension names, or nil.
func ByExtension(path string) *Format {
	for _, f := range Table {
		if hasExtension(path, f.Name) || f.IsFolder && hasExtension(strings.TrimRight(path, "/"), f.Name) {
			return f
		}
	}
	return nil
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(path[max(len(path)-len(extension)-1, 0):], "."+extension)
}

// Input is a file, a folder or a pipe that is being read. It stays open for as long as its members are used.
type Input struct {
	io.ReaderAt           // fails on a pipe
	Stream      io.Reader // from the first byte on
	Size        int       // -1 for a pipe
	Path        string    // "" for a pipe
	Budget      *Budget
	// WithText calls a function with the content as UTF-8, and Table settles what a table of text leaves open.
	WithText func(use func(csv.Text) error) error
	Table    csv.Options
	// Peek returns up to n bytes from an offset in a file, or the next ones in a pipe, which stay there.
	Peek func(offset, n int) []byte
	Warn func(message string)
	// Recovery words the advice to read the input again with some command. The suffix picks a member.
	Recovery func(command, suffix, flags string) string
}

// Directory is what a file holds. Only Members must be set.
type Directory struct {
	Members  []*Member // just one, unless the file is an archive
	Hidden   []*Member // not listed, but kept when the archive is rewritten
	Metadata map[string]string
	Record   any // what a copy in the same format keeps besides
	// Pick, if set, returns the part of the one array that "FILE:key" stands for.
	Pick func(key string) *Member
	// HeaderSize is how much List took of the stream. A file in which fewer than DataSize bytes follow that is truncated.
	HeaderSize, DataSize int
	// CheckRest judges what follows the data: some extra bytes of a file, or whatever is left in a pipe.
	CheckRest func(extra int) error
	// EndedEarly replaces the usual error for a pipe that ends after some bytes of the data.
	EndedEarly func(found int) error
	// Truncated is set if the directory was lost with the end of the file, and Members are what was found without it.
	Truncated error
	// NoArrays is the error to give if there are members and none is an array.
	NoArrays error
}

// Member is an array in a file, or something else that an archive keeps.
// Its elements lie from Start on as Header.Layout says, unless it has one of the four fields after that.
type Member struct {
	Key    string // its name in an archive
	Header npy.Header
	Start  int
	Stream *Stream
	Chunks *Chunks
	// Unpack writes the elements in C order, and only then knows the header.
	Unpack func(to io.WriterAt) (npy.Header, error)
	// Elsewhere is the path of another archive, which holds it under the same key.
	Elsewhere string

	// These are only for the user to see.
	Metadata               map[string]string
	ChunkShape, ShardShape layout.Shape

	// Verify checks strided elements against a checksum. It is called if most of them were read.
	Verify func() error

	// The rest is for archives. Load, if set, is called once to fill in what the directory does not tell.
	Load     func(*Member) error
	Alias    string // another name that finds it
	Doubtful bool   // it counts as an array only if it loads as one
	Cut      bool   // a Truncated file ends inside it
	Missing  int    // how many bytes of its elements are not there
	// Unreadable says why it cannot be opened. Kind then names what it holds, unless it is damaged, and Size counts its bytes.
	Unreadable error
	Kind       string
	Size       int
	// To move unchanged into another archive, StoredSize bytes are copied from where Locate says, or else from Start.
	StoredSize  int
	Locate      func(*Member) (int, error)
	Compression string // of those bytes, if any
	Record      any    // becomes that of its Part
}

// Chunks are the elements of an array as a grid of boxes, each of which is decoded whole.
type Chunks struct {
	Grid   chunk.Grid
	Decode chunk.Decode
	// Unchanged, if set, is called at the end. It fails if the chunks may have been those of different arrays.
	Unchanged func() error
}

// Part is an array that is being written. It is stored as Prefix and then its elements, which go through Encode if that is set.
type Part struct {
	Prefix []byte
	// Encode returns a writer that takes the elements in order, and writes their encoding to w. If it has a Close, that is called last.
	Encode func(w io.Writer, threads int) io.Writer

	// The rest is for archives. Finish, if set, may read back a part without Encode once it is written.
	Finish     func(r io.ReaderAt, start int) error
	StoredSize int // set by store
	Record     any // what Frame needs to know of it
}
