// Package npz reads the directory of a .npz file, which is a zip archive of .npy files, and frames the members of a new one.
package npz

import (
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Method is how an entry is compressed.
type Method uint16

// The methods that can be read. NumPy writes the first two.
const (
	Stored   Method = 0
	Deflated Method = 8
	bzipped  Method = 12
)

func (m Method) String() string {
	switch m {
	case Stored:
		return "stored"
	case Deflated:
		return "deflated"
	case bzipped:
		return "bzip2"
	case 9:
		return "Deflate64"
	case 14:
		return "LZMA"
	case 93:
		return "Zstandard"
	}
	return fmt.Sprint("method ", int(m))
}

// Suffix ends the name of an entry that is an array.
const Suffix = ".npy"

// Entry is one file in an archive.
type Entry struct {
	Name, Comment string
	Method        Method
	Size, Packed  int // bytes before and after compression
	CRC           uint32

	file *zip.File // nil unless the entry was read
}

// Archive is the directory of a .npz file.
type Archive struct {
	Entries  []Entry
	Metadata map[string]string
}

// HasMagic reports whether a file starts as a zip archive does.
func HasMagic(head []byte) bool {
	return strings.HasPrefix(string(head), localMagic) || strings.HasPrefix(string(head), endMagic)
}

// Read reads the directory of an archive. r must stay open for as long as its entries are used.
func Read(r io.ReaderAt, size int) (*Archive, error) {
	z, err := zip.NewReader(r, int64(size))
	// Names are never used as paths, so none is insecure.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, diagnose(r, size, err)
	}
	a := &Archive{Metadata: fromComment(z.Comment)}
	for _, f := range z.File {
		const encrypted = 1
		switch {
		case f.Flags&encrypted != 0:
			return nil, errors.New("it is an encrypted zip archive")
		case f.CompressedSize64 > uint64(size) || f.UncompressedSize64 > layout.MaxBytes:
			return nil, fmt.Errorf("damaged: its directory gives %.60q %d bytes, of a file of %d", f.Name, f.CompressedSize64, size)
		}
		e := Entry{
			Name: f.Name, Comment: f.Comment, Method: Method(f.Method), CRC: f.CRC32,
			Size: int(f.UncompressedSize64), Packed: int(f.CompressedSize64), file: f,
		}
		if e.Name != metadataEntry || !a.readMetadata(r, e) {
			a.Entries = append(a.Entries, e)
		}
	}
	return a, nil
}

// Key returns the name that np.load gives the entry.
func (e Entry) Key() string { return strings.TrimSuffix(e.Name, Suffix) }

// IsClutter reports whether the entry is a folder, or something that macOS adds to every archive.
func (e Entry) IsClutter() bool {
	return strings.HasSuffix(e.Name, "/") || strings.HasPrefix(e.Name, "__MACOSX/") || path.Base(e.Name) == ".DS_Store"
}

// Start returns where the packed bytes of an entry that was read begin, and checks that its sizes can be true.
func (e Entry) Start() (int, error) {
	const mostDeflation = 1032
	if e.Method == Stored && e.Size != e.Packed || e.Method == Deflated && e.Size/mostDeflation > e.Packed {
		return 0, fmt.Errorf("damaged: %d %v bytes cannot hold the %d that the directory promises", e.Packed, e.Method, e.Size)
	}
	start, err := e.file.DataOffset()
	if err != nil || start < 0 || start > math.MaxInt64/4 {
		return 0, errors.New("damaged: it is not where the archive's directory says")
	}
	return int(start), nil
}

// ErrChecksum is the error for an entry whose bytes are not those that were saved.
var ErrChecksum = errors.New("damaged: its bytes do not match the archive's checksum")

// Open returns the content of an entry that was read from r. Reading it to the end checks it.
func (e Entry) Open(r io.ReaderAt) (io.Reader, error) {
	start, err := e.Start()
	if err != nil {
		return nil, err
	}
	var content io.Reader = io.NewSectionReader(r, int64(start), int64(e.Packed))
	buffered := func() *bufio.Reader { return bufio.NewReaderSize(content, min(e.Packed, 32*units.KiB)) }
	switch e.Method {
	case Stored:
	case Deflated:
		content = flate.NewReader(buffered())
	case bzipped:
		content = bzip2.NewReader(buffered())
	default:
		return nil, fmt.Errorf("it is compressed with %v, and gpuarr reads only stored, deflated and bzip2 members", e.Method)
	}
	return &checked{r: content, left: e.Size, want: e.CRC}, nil
}

// checked reads an entry's content, and compares its length and checksum with the directory's.
type checked struct {
	r         io.Reader
	left      int
	crc, want uint32
}

func (c *checked) Read(p []byte) (int, error) {
	if c.left == 0 {
		if c.crc != c.want {
			return 0, ErrChecksum
		}
		return 0, io.EOF
	}
	n, err := c.r.Read(p[:min(len(p), c.left)])
	c.left, c.crc = c.left-n, crc32.Update(c.crc, crc32.IEEETable, p[:n])
	switch {
	case c.left == 0:
		return n, nil
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return n, fmt.Errorf("damaged: it ends %d bytes early", c.left)
	case errors.As(err, new(flate.CorruptInputError)) || errors.As(err, new(bzip2.StructuralError)):
		return n, fmt.Errorf("damaged: %w", err)
	}
	return n, err
}

// diagnose says why a directory could not be read. It is the last thing in the
// file, so the usual cause is a download cut short, which the entries' own headers show.
func diagnose(r io.ReaderAt, size int, cause error) error {
	if !errors.Is(cause, zip.ErrFormat) && !errors.Is(cause, io.EOF) && !errors.Is(cause, io.ErrUnexpectedEOF) {
		return fmt.Errorf("damaged zip archive: %w", cause)
	}
	end := 0
	for end <= size {
		length, ok := localLength(r, end)
		if !ok {
			break
		}
		end += length
	}
	if end+endSize > size {
		return fmt.Errorf("truncated: the archive needs at least %d bytes, but there are %d", end+endSize, size)
	}
	return fmt.Errorf("truncated or damaged: its %d bytes do not end with the directory of a zip archive", size)
}

// localLength returns the length of the entry at an offset, by the word of its own header.
func localLength(r io.ReaderAt, at int) (int, bool) {
	var head [localSize]byte
	if _, err := r.ReadAt(head[:], int64(at)); err != nil || string(head[:4]) != localMagic {
		return 0, false
	}
	packed, name, extra := uint64(le.Uint32(head[18:])), int(le.Uint16(head[26:])), int(le.Uint16(head[28:]))
	if packed == math.MaxUint32 {
		var wide [20]byte // tag, length, size, packed size
		if _, err := r.ReadAt(wide[:], int64(at+localSize+name)); err != nil || le.Uint16(wide[:]) != zip64Tag {
			return localSize + name + extra, true
		}
		packed = le.Uint64(wide[12:])
	}
	return localSize + name + extra + int(min(packed, layout.MaxBytes)), true
}
