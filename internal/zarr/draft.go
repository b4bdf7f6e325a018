package zarr

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Options say how an array is written. The zero value gives version 3, zstd, chunks of a few MiB and no shards.
type Options struct {
	Version int
	// A single length stands for every axis, and -1 for the whole of one.
	Chunks, Shards layout.Shape
	Compression    Compression
}

// IsZero reports whether all is left to the defaults.
func (o Options) IsZero() bool {
	return o.Version == 0 && o.Chunks == nil && o.Shards == nil && o.Compression == Compression{}
}

// VersionOrDefault returns the version that is written.
func (o Options) VersionOrDefault() int { return cmp.Or(o.Version, 3) }

// Files are metadata files by their names.
type Files map[string][]byte

// Draft is an array that is yet to be written.
type Draft struct {
	Description
	Files       Files
	Version     int
	compression Compression
}

// MainFile names the one among the Files that makes a folder an array.
func (d *Draft) MainFile() string {
	if d.Version == 2 {
		return arrayFile
	}
	return nodeFile
}

// FileShape returns that of the box of elements that one file holds: a shard, or else a chunk.
func (d *Draft) FileShape() layout.Shape { return d.codecs.shape }

// NewDraft checks that an array in native byte order can be written, and makes its metadata.
func NewDraft(t dtype.DType, shape layout.Shape, o Options, notes Notes) (*Draft, error) {
	d := &Draft{Version: o.VersionOrDefault(), compression: o.Compression.orDefault(), Files: Files{}}
	if t.Size > maxElement {
		return nil, cannotHold(t)
	}
	chunks, shards, err := o.shapes(shape, t)
	if err != nil {
		return nil, err
	}
	fill := notes.fill
	if notes.fillType != t || fill == nil && d.Version == 3 {
		fill = make([]byte, t.Size)
	}
	document := object{"zarr_format": d.Version, "shape": append(layout.Shape{}, shape...), "fill_value": nil}
	if fill != nil {
		document["fill_value"] = fillValue(fill, t)
	}
	if d.Version == 2 {
		err = d.addVersion2(document, t, chunks, notes)
	} else {
		err = d.addVersion3(document, t, chunks, shards, notes)
	}
	if err != nil {
		return nil, err
	}
	// Chunks are written by what a reader makes of the document.
	d.Files[d.MainFile()] = marshal(document)
	d.Description, err = describe(d.Version, d.Files[d.MainFile()])
	return d, err
}

func (d *Draft) addVersion2(document object, t dtype.DType, chunks layout.Shape, notes Notes) (err error) {
	document["chunks"], document["order"], document["dimension_separator"] = chunks, "C", "."
	document["compressor"], document["filters"] = d.compression.version2(), nil
	document["dtype"], err = typeVersion2(t)
	if notes.Attributes != nil {
		d.Files[attributesFile] = marshal(notes.Attributes)
	}
	return err
}

func (d *Draft) addVersion3(document object, t dtype.DType, chunks, shards layout.Shape, notes Notes) (err error) {
	document["node_type"], document["attributes"] = "array", orEmpty(notes.Attributes)
	document["chunk_key_encoding"] = configured("default", object{"separator": "/"})
	document["codecs"] = d.compression.version3()
	if shards != nil {
		index := append(Compression{name: "none"}.version3(), extension{Name: "crc32c"})
		sharding := object{"chunk_shape": chunks, "codecs": document["codecs"], "index_codecs": index, "index_location": "end"}
		document["codecs"], chunks = []extension{configured("sharding_indexed", sharding)}, shards
	}
	document["chunk_grid"] = configured("regular", object{"chunk_shape": chunks})
	if notes.dimensionNames != nil {
		document["dimension_names"] = notes.dimensionNames
	}
	document["data_type"], err = typeVersion3(t)
	return err
}

func orEmpty(attributes json.RawMessage) json.RawMessage {
	if !bytes.HasPrefix(attributes, []byte("{")) {
		return []byte("{}")
	}
	return attributes
}

// defaultChunk is the most that a chunk takes unless the user says otherwise.
const defaultChunk = 4 * units.MiB

// shapes returns those of the chunks, and of the shards or nil.
func (o Options) shapes(shape layout.Shape, t dtype.DType) (chunks, shards layout.Shape, err error) {
	if o.Shards != nil && o.Version == 2 {
		return nil, nil, errs.Usagef("version 2 of Zarr has no shards")
	}
	chunks, badChunks := resolve("--chunks", o.Chunks, shape, t)
	shards, badShards := resolve("--shards", o.Shards, shape, t)
	switch {
	case badChunks != nil || badShards != nil:
		return nil, nil, cmp.Or(badChunks, badShards)
	case chunks == nil && shards == nil:
		chunks, _ = resolve("", layout.Shape{-1}, shape, dtype.DType{})
		return shrink(chunks, t.Size, func(n int) int { return layout.CeilDiv(n, 2) }), nil, nil
	case chunks == nil:
		return shrink(slices.Clone(shards), t.Size, largestDivisor), shards, nil
	}
	for axis := range shards {
		if o.Shards[axis%len(o.Shards)] == -1 {
			shards[axis] = layout.RoundUp(shards[axis], chunks[axis])
		}
	}
	return chunks, shards, nil
}

// resolve returns the lengths that a flag stands for, or nil if it is not given.
func resolve(flag string, given, shape layout.Shape, t dtype.DType) (layout.Shape, error) {
	if given == nil {
		return nil, nil
	}
	if len(given) != 1 && len(given) != len(shape) {
		return nil, fmt.Errorf("%s %v does not suit shape %v; it needs one length, or one for each axis", flag, given, shape)
	}
	lengths := make(layout.Shape, len(shape))
	for axis, n := range shape {
		lengths[axis] = given[axis%len(given)]
		if lengths[axis] == -1 {
			lengths[axis] = max(n, 1)
		}
	}
	return lengths, errs.File(flag, checkChunks(lengths, len(shape), t))
}

// shrink shortens the longest axis of a box, again and again, until it is no larger than a default chunk.
func shrink(box layout.Shape, width int, shorter func(int) int) layout.Shape {
	for box.Size() > max(defaultChunk/max(width, 1), 1) {
		axis := slices.Index(box, slices.Max(box))
		box[axis] = shorter(box[axis])
	}
	return box
}

// largestDivisor returns that of a number above 1, short of the number itself.
func largestDivisor(n int) int {
	for factor := 2; factor*factor <= n; factor++ {
		if n%factor == 0 {
			return n / factor
		}
	}
	return 1
}
