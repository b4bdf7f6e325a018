package format

import (
	"errors"
	"io"

	"gpuarr/internal/csv"
	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
)

// CSV and TSV are tables of text. They are read alike, and differ in the delimiter that is written.
var (
	CSV = &Format{Codec: tableCodec{','}, Name: "csv", IsText: true, NeedsSeek: true, NativeCOrder: true}
	TSV = &Format{Codec: tableCodec{'\t'}, Name: "tsv", IsText: true, NeedsSeek: true, NativeCOrder: true}
)

type tableCodec struct{ delimiter byte }

// IsTable reports whether the format is CSV or TSV.
func (f *Format) IsTable() bool { return f == CSV || f == TSV }

// Recognize takes any text that is not known to be something else.
func (c tableCodec) Recognize(name string, head []byte) bool {
	text, ok := asText(head)
	return ok && foreignText(text) == nil && (c.delimiter == '\t') == hasExtension(name, "tsv")
}

func (tableCodec) List(in *Input) (*Directory, error) {
	// Nothing but its name tells a list of words from any other text.
	isNamed := hasExtension(in.Path, "csv") || hasExtension(in.Path, "tsv")
	pick := func(columns string) *Member {
		return &Member{Key: columns, Unpack: func(to io.WriterAt) (h npy.Header, err error) {
			err = in.WithText(func(text csv.Text) (err error) {
				h, err = csv.Read(text, in.Table, columns, isNamed, to, in.Warn)
				return err
			})
			if errors.Is(err, csv.ErrNoValues) {
				err = notArrays("is text", "")
			}
			return h, err
		}}
	}
	return &Directory{Members: []*Member{pick("")}, Pick: pick}, nil
}

func (c tableCodec) NewPart(_ string, h npy.Header, _ bool) (*Part, error) {
	if h.Fortran {
		return nil, errs.Usagef("a table of text has no Fortran order")
	}
	return &Part{Encode: func(w io.Writer, threads int) io.Writer {
		return csv.Style{Delimiter: c.delimiter}.NewWriter(w, h.DType, h.Shape, threads)
	}}, nil
}
