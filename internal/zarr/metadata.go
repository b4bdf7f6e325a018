package zarr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// Description is what the metadata of an array says.
type Description struct {
	DType dtype.DType
	Shape layout.Shape
	Notes
	keys   keyEncoding
	codecs *codecs // of one file
}

// Notes are what an array has besides its elements, and keeps when it is copied.
type Notes struct {
	Attributes     json.RawMessage
	dimensionNames json.RawMessage
	// fill is the element, of fillType, that a missing chunk is full of. Version 2 may have none, which reads as zeros.
	fill     []byte
	fillType dtype.DType
}

// keyEncoding says what the file of a chunk is called.
type keyEncoding struct{ prefix, separator string }

func (e keyEncoding) key(index []int) string {
	var parts []string
	if e.prefix != "" {
		parts = append(parts, e.prefix)
	}
	for _, i := range index {
		parts = append(parts, strconv.Itoa(i))
	}
	return cmp.Or(strings.Join(parts, e.separator), "0")
}

// Chunks returns the shape of what is decoded at once, and that of the shards that hold those, or nil.
func (d *Description) Chunks() (chunks, shards layout.Shape) {
	if inner := d.codecs.innermost(); inner != d.codecs {
		return inner.shape, d.codecs.shape
	}
	return d.codecs.shape, nil
}

// Compression names the codecs that compress the chunks.
func (d *Description) Compression() string {
	var names []string
	for _, f := range d.codecs.innermost().filters {
		if !f.isChecksum {
			names = append(names, f.name)
		}
	}
	return strings.Join(names, "+")
}

// describe parses the document of an array. After an error it still returns what it has learnt.
func describe(version int, document []byte) (d Description, err error) {
	var fill json.RawMessage
	if version == 2 {
		fill, err = d.parseVersion2(document)
	} else {
		fill, err = d.parseVersion3(document)
	}
	switch {
	case err != nil:
		return d, err
	case d.keys.separator != "." && d.keys.separator != "/":
		return d, fmt.Errorf("bad separator %.20q", d.keys.separator)
	}
	d.fillType = d.DType
	d.fill, err = parseFill(fill, d.DType)
	return d, err
}

// setShape checks the array's shape and that of its files.
func (d *Description) setShape(shape, chunks layout.Shape) error {
	if shape == nil || chunks == nil {
		return errors.New("the shape or that of the chunks is missing")
	}
	if err := shape.Check(max(d.DType.Size, 1)); err != nil {
		return err
	}
	d.Shape = shape
	for axis, n := range shape[:min(len(shape), len(chunks))] {
		if n == 0 && chunks[axis] == 0 {
			chunks[axis] = 1 // as old writers have it for an empty array
		}
	}
	return checkChunks(chunks, len(shape), d.DType)
}

// maxChunk bounds the bytes of a chunk or a shard, so that sums of a few of them cannot overflow.
const maxChunk = 1 << 46

func checkChunks(chunks layout.Shape, rank int, t dtype.DType) error {
	switch {
	case len(chunks) != rank:
		return fmt.Errorf("chunks of shape %v do not suit an array of %d axes", chunks, rank)
	case chunks.Check(max(t.Size, 1)) != nil || chunks.Size() == 0 || chunks.Size()*t.Size > maxChunk:
		return fmt.Errorf("chunks cannot have shape %v", chunks)
	}
	return nil
}

func (d *Description) parseVersion2(document []byte) (fill json.RawMessage, err error) {
	var m struct {
		Shape, Chunks layout.Shape
		DType         any
		Compressor    json.RawMessage
		Filters       []json.RawMessage
		Order         string
		Fill          json.RawMessage `json:"fill_value"`
		Separator     string          `json:"dimension_separator"`
	}
	if err := unmarshal(document, &m); err != nil {
		return nil, err
	}
	d.DType, err = parseTypeVersion2(m.DType)
	if err := cmp.Or(d.setShape(m.Shape, m.Chunks), err); err != nil {
		return nil, err
	}
	d.keys = keyEncoding{separator: cmp.Or(m.Separator, ".")}
	d.codecs = &codecs{dtype: d.DType, shape: m.Chunks, order: naturalOrder(len(m.Shape))}
	if m.Order == "F" {
		slices.Reverse(d.codecs.order)
	} else if m.Order != "C" {
		return nil, fmt.Errorf("bad order %.20q", m.Order)
	}
	for _, configuration := range append(m.Filters, m.Compressor) {
		var codec *struct{ ID string }
		err = unmarshal(configuration, &codec)
		if err == nil && codec != nil {
			err = d.codecs.addFilter(extension{codec.ID, configuration})
		}
		if err != nil {
			return nil, err
		}
	}
	return m.Fill, nil
}

var fieldsOfVersion3 = []string{
	"zarr_format", "node_type", "shape", "data_type", "chunk_grid", "chunk_key_encoding",
	"fill_value", "codecs", "attributes", "storage_transformers", "dimension_names",
}

// checkFields refuses one that a later specification has added, unless it says that it may be ignored.
func checkFields(document []byte) error {
	var fields map[string]json.RawMessage
	err := unmarshal(document, &fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := struct {
			Needed bool `json:"must_understand"`
		}{true}
		if !slices.Contains(fieldsOfVersion3, name) && (json.Unmarshal(fields[name], &field) != nil || field.Needed) {
			return unsupported("field", name)
		}
	}
	return err
}

func (d *Description) parseVersion3(document []byte) (fill json.RawMessage, err error) {
	var (
		m struct {
			Shape          layout.Shape
			Codecs         []extension
			DType          extension       `json:"data_type"`
			Grid           extension       `json:"chunk_grid"`
			Keys           extension       `json:"chunk_key_encoding"`
			Transformers   []extension     `json:"storage_transformers"`
			Fill           json.RawMessage `json:"fill_value"`
			DimensionNames json.RawMessage `json:"dimension_names"`
		}
		grid struct {
			Shape layout.Shape `json:"chunk_shape"`
		}
		keys struct{ Separator string }
	)
	if err := cmp.Or(unmarshal(document, &m), checkFields(document)); err != nil {
		return nil, err
	}
	switch {
	case m.Grid.Name != "regular":
		return nil, unsupported("chunk grid", m.Grid.Name)
	case len(m.Transformers) > 0:
		return nil, unsupported("storage transformer", m.Transformers[0].Name)
	}
	if err := cmp.Or(unmarshal(m.Grid.Configuration, &grid), unmarshal(m.Keys.Configuration, &keys)); err != nil {
		return nil, err
	}
	switch m.Keys.Name {
	case "default":
		d.keys = keyEncoding{"c", cmp.Or(keys.Separator, "/")}
	case "v2":
		d.keys = keyEncoding{"", cmp.Or(keys.Separator, ".")}
	default:
		return nil, unsupported("chunk key encoding", m.Keys.Name)
	}
	d.DType, err = parseTypeVersion3(m.DType, 0)
	if err := cmp.Or(d.setShape(m.Shape, grid.Shape), err); err != nil {
		return nil, err
	}
	d.dimensionNames = m.DimensionNames
	d.codecs, err = parseCodecs(m.Codecs, codecs{dtype: d.DType, shape: grid.Shape, order: naturalOrder(len(m.Shape))}, 0)
	return m.Fill, err
}

// UnsupportedError names a part of Zarr, or of its extensions, that is sound but cannot be read.
type UnsupportedError struct{ What, Name string }

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("its %s %.60q is not supported", e.What, e.Name)
}

func unsupported(what, name string) error { return &UnsupportedError{what, name} }

func naturalOrder(rank int) []int { return layout.Consecutive(make([]int, rank), 0) }
