package format

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/npy"
	"gpuarr/internal/npz"
)

// NPZ is NumPy's zip archive of .npy files.
var NPZ = &Format{Codec: npzCodec{}, Name: "npz", Archive: true, NeedsSeek: true, Compresses: true}

type npzCodec struct{}

func (npzCodec) Recognize(_ string, head []byte) bool { return npz.HasMagic(head) }

func (npzCodec) List(in *Input) (*Directory, error) {
	d := &Directory{}
	archive, err := npz.Read(in, in.Size, in.Budget.Hold)
	if errors.Is(err, npz.ErrTruncated) {
		d.Truncated = err
		archive, err = npz.Salvage(in, in.Size, in.Budget.Hold)
	}
	if err == nil {
		err = in.Budget.Hold(memberMemory * len(archive.Entries))
	}
	if err != nil && d.Truncated != nil {
		err = fmt.Errorf("%w; %w", d.Truncated, err)
	}
	if err != nil {
		return nil, err
	}
	members, last := make([]Member, len(archive.Entries)), make(map[string]*Member, len(archive.Entries))
	load := func(m *Member) error { return loadEntry(m, in, m.Record.(*npz.Entry)) }
	locate := func(m *Member) (int, error) { return m.Record.(*npz.Entry).Start() }
	for i, e := range archive.Entries {
		m := &members[i]
		*m = Member{
			Key: e.Key(), Alias: e.Name, Doubtful: !strings.HasSuffix(e.Name, npz.Suffix), Cut: e.Cut,
			Size: e.Size, StoredSize: e.Packed, Record: &archive.Entries[i], Load: load, Locate: locate,
		}
		if e.Method != npz.Stored {
			m.Compression = e.Method.String()
		}
		if !e.IsClutter() {
			last[m.Key] = m
		}
	}
	// As in np.load, the last entry of a name is the one that counts.
	for i := range members {
		if m := &members[i]; last[m.Key] == m {
			d.Members = append(d.Members, m)
		} else {
			d.Hidden = append(d.Hidden, m)
		}
	}
	d.Metadata, d.NoArrays = archive.Metadata, foreignZipError(archive.Entries)
	return d, nil
}

// loadEntry completes a member from the .npy header in its entry.
func loadEntry(m *Member, in *Input, e *npz.Entry) error {
	content, err := e.Open(in)
	if err != nil {
		return err
	}
	defer content.Close()
	var skip int
	m.Header, skip, err = readNPYHeader(content, in.Budget)
	if errors.Is(err, dtype.ErrObject) {
		m.Kind = "object"
	}
	if err != nil {
		return err
	}
	// A .npy header cannot name bfloat16 and its kin, so the entry's comment does.
	if t, err := dtype.Parse(e.Comment); err == nil && m.Header.DType == t.AsLoaded() {
		m.Header.DType = t
	}
	start, err := e.Start()
	m.Start, m.Missing = start+skip, max(skip+m.Header.Bytes()-e.Size, 0)
	if e.Method != npz.Stored {
		m.Stream = &Stream{Open: func() (io.ReadCloser, error) { return e.Open(in) }, Skip: skip, Size: m.Header.Bytes()}
	} else if !e.Cut {
		m.Verify = func() error { return e.Verify(in, start) }
	}
	return err
}

// foreignZipError says what a zip archive is, supposing that none of its entries is an array.
func foreignZipError(entries []npz.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	for _, e := range entries {
		switch {
		case path.Base(e.Name) == "data.pkl":
			return notArrays("is a PyTorch checkpoint, which holds a pickle", torchHint)
		case e.Name == "xl/workbook.xml":
			return notArrays("is an Excel workbook", "")
		}
	}
	return notArrays(fmt.Sprintf("is a zip archive of other things, such as %.60q", entries[0].Name), "")
}

func (npzCodec) NewPart(key string, header npy.Header, compress bool) (*Part, error) {
	prefix := header.Encode()
	e := &npz.Entry{Name: key + npz.Suffix, Comment: header.DType.Name, Size: len(prefix) + header.Bytes()}
	p := &Part{Prefix: prefix, Record: e}
	if compress {
		e.Method, p.Prefix = npz.Deflated, nil
		p.Encode = func(w io.Writer, _ int) io.Writer {
			deflater := npz.NewDeflater(w, e)
			_, _ = deflater.Write(prefix) // Close reports any failure
			return deflater
		}
		return p, npz.CheckKey(key)
	}
	// Tiles arrive in any order, so a stored entry's checksum is taken from the file.
	p.Finish = func(r io.ReaderAt, start int) (err error) {
		e.CRC, err = npz.Checksum(r, start, e.Size)
		return err
	}
	return p, npz.CheckKey(key)
}

func (npzCodec) Frame(parts []*Part, metadata map[string]string) ([][]byte, []byte, error) {
	archive := npz.Archive{Metadata: metadata, Entries: make([]npz.Entry, len(parts))}
	for i, p := range parts {
		archive.Entries[i] = *p.Record.(*npz.Entry)
		archive.Entries[i].Packed = p.StoredSize
	}
	heads, tail := archive.Frame()
	return heads, tail, nil
}

func (npzCodec) Rename(any, string) any { return nil }
