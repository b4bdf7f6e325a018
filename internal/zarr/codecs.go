package zarr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/chunk"
	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// codecs say how a box of an array becomes bytes: its axes are put in some order, its elements
// are laid end to end or cut into smaller boxes, and the result goes through filters.
type codecs struct {
	dtype   dtype.DType
	shape   layout.Shape // along the array's axes
	order   []int        // the array's axes as they are stored, outermost first
	swapped bool         // the stored elements are big-endian, and dtype is not
	shard   *sharding
	filters []filter
}

// parseCodecs adds a list from version 3 to codecs that have only a dtype, a shape and an order.
func parseCodecs(list []extension, c codecs, depth int) (*codecs, error) {
	areBytes := false
	for _, e := range list {
		var err error
		switch {
		case areBytes:
			err = c.addFilter(e)
		case e.Name == "transpose":
			err = c.transpose(e)
		case e.Name == "bytes":
			areBytes, err = true, c.setEndian(e)
		case e.Name == "sharding_indexed" && depth < maxDepth:
			areBytes = true
			c.shard, err = parseSharding(e, &c, depth+1)
		default:
			err = unsupportedCodec(e.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	if !areBytes {
		return nil, errors.New("none of its codecs makes bytes of an array")
	}
	return &c, nil
}

func unsupportedCodec(name string) error {
	return errs.WithHint(unsupported("codec", name), "gpuarr reads zstd, gzip, zlib, lz4, blosc, crc32c, transpose and sharding_indexed")
}

func (c *codecs) transpose(e extension) error {
	var configuration struct{ Order []int }
	if err := unmarshal(e.Configuration, &configuration); err != nil {
		return err
	}
	if !slices.Equal(slices.Sorted(slices.Values(configuration.Order)), naturalOrder(len(c.shape))) {
		return fmt.Errorf("bad order %v for its transpose codec", configuration.Order)
	}
	c.order = permuted(c.order, configuration.Order)
	return nil
}

func permuted(values, order []int) []int {
	result := make([]int, len(order))
	for i, from := range order {
		result[i] = values[from]
	}
	return result
}

func (c *codecs) setEndian(e extension) error {
	var configuration struct{ Endian string }
	err := unmarshal(e.Configuration, &configuration)
	switch endian := configuration.Endian; {
	case endian == "big" && c.dtype.IsRecord():
		return unsupported("byte order for records", endian)
	case endian == "big":
		c.swapped = c.dtype.Kind != dtype.KindBytes && (c.dtype.Kind != dtype.KindVoid || c.dtype.Name != "")
	case endian != "little" && endian != "":
		return fmt.Errorf("bad endian %.20q", endian)
	}
	return err
}

// maxFilters in a row are more than anyone has a use for.
const maxFilters = 8

func (c *codecs) addFilter(e extension) error {
	name := strings.TrimPrefix(e.Name, "numcodecs.")
	var configuration struct{ Location, CName string }
	if err := unmarshal(e.Configuration, &configuration); err != nil {
		return err
	}
	f := filter{name: name, decode: decompressor(name)}
	if name == "crc32c" {
		f.isChecksum, f.decode = true, checksumVerifier(configuration.Location == "start")
	}
	switch {
	case f.decode == nil:
		return unsupportedCodec(e.Name)
	case name == "blosc" && configuration.CName == "snappy":
		return unsupported("codec", "blosc with snappy")
	case len(c.filters) == maxFilters:
		return fmt.Errorf("it has more than the limit of %d codecs in a row", maxFilters)
	}
	c.filters = append(c.filters, f)
	return nil
}

// innermost returns the codecs of the smallest boxes that can be read alone. A shard that is filtered as a whole cannot be entered.
func (c *codecs) innermost() *codecs {
	for c.shard != nil && len(c.filters) == 0 {
		c = c.shard.inner
	}
	return c
}

// layout returns where the elements of a decoded box lie.
func (c *codecs) layout() layout.Layout {
	l := layout.Layout{Shape: c.shape, Strides: make([]int, len(c.shape)), Width: c.dtype.Size}
	for i, stride := range layout.Dense(permuted(c.shape, c.order), l.Width).Strides {
		l.Strides[c.order[i]] = stride
	}
	return l
}

func (c *codecs) size() int { return c.shape.Size() * c.dtype.Size }

// maxEncoded bounds the encoding of a box at every step. Compressors add up to an eighth, and shards their index and headers.
func (c *codecs) maxEncoded() int {
	size := c.size()
	if c.shard != nil {
		size += 256 * c.shard.grid.Size()
	}
	return size + size/4 + 4*units.KiB
}

// decoderMemory is what a decompressor keeps for itself.
const decoderMemory = 512 * units.KiB

// memory returns what it takes to decode a box, beside the box itself.
func (c *codecs) memory() (bytes int) {
	if len(c.filters) > 0 {
		bytes = chunk.MaxEncoded(c.size()) + min(decoderMemory, 16*c.size())
	}
	for i, f := range c.filters {
		if !f.isChecksum && (i > 0 || c.shard != nil) {
			bytes += c.maxEncoded()
		}
	}
	if c.shard != nil {
		bytes += c.shard.inner.size() + c.shard.inner.memory()
	}
	return bytes
}

// decode fills a box from its encoding, which may already lie there if there are no filters.
func (c *codecs) decode(box, encoded, fill []byte) (err error) {
	for i, f := range slices.Backward(c.filters) {
		room := box
		if !f.isChecksum && (i > 0 || c.shard != nil) {
			room = make([]byte, c.maxEncoded())
		}
		encoded, err = f.decode(room[:len(room):len(room)], encoded)
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	switch {
	case c.shard != nil:
		return c.shard.decodeWhole(box, c.layout(), encoded, fill)
	case len(encoded) != len(box):
		return wrongSize(len(encoded), len(box))
	case &encoded[0] != &box[0]:
		copy(box, encoded)
	}
	if c.swapped {
		swap(box, c.dtype)
	}
	return nil
}

func wrongSize(found, due int) error {
	return fmt.Errorf("it holds %d bytes where %d are due", found, due)
}
