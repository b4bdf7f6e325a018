package zarr

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/huff0"

	"gpuarr/internal/chunk"
	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// Stores from other programs are read in cmd/gpuarr/testdata/peers. These tests are for the damaged ones.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var compressions = []Compression{{"none", 0}, {"zstd", 1}, {"gzip", 1}}

func document(o Options) []byte {
	d := must(NewDraft(dtype.Uint16, layout.Shape{5, 6}, o, Notes{}))
	return d.Files[d.MainFile()]
}

// readFirst decodes the first chunk of an array, from a file of some content.
func readFirst(dir string, version int, document, content []byte) ([]byte, error) {
	d, err := describe(version, document)
	if err != nil {
		return nil, err
	}
	a := &Array{Description: d, dir: dir}
	if g := a.Grid(); g.Bytes()+g.CodecMemory > 1<<24 {
		return nil, nil // a pool would judge it by the budget
	}
	index := make([]int, len(d.Shape))
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, d.keys.key(index))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return nil, err
	}
	box := make([]byte, a.Grid().Bytes())
	return box, a.Decode(index, box, make([]byte, chunk.MaxEncoded(len(box))))
}

func TestDamageIsNamed(t *testing.T) {
	dir := t.TempDir()
	refused := func(o Options, content []byte, cause string) {
		t.Helper()
		if _, err := readFirst(dir, 3, document(o), content); !strings.Contains(fmt.Sprint(err), cause) || !strings.Contains(fmt.Sprint(err), "chunk c/0/0") {
			t.Errorf("%v: got %v, want %q", o, err, cause)
		}
	}
	for _, c := range compressions[1:] {
		o, good := Options{Compression: c}, must(c.encode(nil, bytes.Repeat([]byte{1, 2, 3}, 20)))
		refused(o, must(c.encode(nil, make([]byte, 1<<20))), "inflates past its size")
		refused(o, must(c.encode(nil, make([]byte, 59))), "59 bytes where 60 are due")
		refused(o, good[:len(good)-5], c.name)
		refused(o, nil, "")
		good[len(good)-1] ^= 1
		refused(o, good, c.name)
	}
	refused(Options{Compression: compressions[0]}, make([]byte, 61), "61 bytes where 60 are due")
	sharded := Options{Shards: layout.Shape{-1}, Compression: compressions[0]}
	shard := func(offset, size uint64) []byte {
		index := must(binary.Append(nil, binary.LittleEndian, []uint64{offset, size}))
		return slices.Concat(make([]byte, 60), binary.LittleEndian.AppendUint32(index, checksum(index)))
	}
	refused(sharded, shard(0, 60)[:19], "truncated")
	refused(sharded, shard(0, 60)[:79], "checksum")
	refused(sharded, shard(1<<63, 1<<63), "past its end")
	refused(sharded, shard(absent, 60), "past its end")
}

func TestBadMetadataIsNamed(t *testing.T) {
	good := strings.Join(strings.Fields(string(document(Options{Chunks: layout.Shape{2, 3}, Shards: layout.Shape{4, 6}}))), "")
	for _, c := range [][3]string{
		{`"shape":[5,6]`, `"shape":[5]`, "do not suit"},
		{`"shape":[5,6]`, `"shape":[-5,6]`, "-5"},
		{`[2,3]`, `[0,3]`, "cannot have shape"},
		{`[2,3]`, `[3,3]`, "no whole number of chunks"},
		{`[4,6]`, `[4000000,6000]`, "limit of 1048576 chunks"},
		{`"fill_value":0`, `"fill_value":65536`, "is no uint16"},
		{`"fill_value":0`, `"fill_value":0,"later":{}`, `field "later"`},
		{`"separator":"/"`, `"separator":"/../"`, "bad separator"},
		{`"zstd"`, `"lzma"`, `codec "lzma"`},
		{`"crc32c"`, `"gzip"`, "index of its shards is compressed"},
		{`"regular"`, `"rectilinear"`, `chunk grid "rectilinear"`},
	} {
		if _, err := describe(3, []byte(strings.Replace(good, c[0], c[1], 1))); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("with %s: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestMatchesAreLookedForWhereTheyPay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := make([]byte, 2<<20+77)
	for i := range noise {
		noise[i] = byte(random.IntN(50) + random.IntN(50))
	}
	blank := slices.Clone(noise)
	for i := range 400_000 {
		blank[800_000+i] = byte(min(i%100, 1))
	}
	w := must(newZstdWriter(1))
	for name, data := range map[string][]byte{"noise": noise, "rows": bytes.Repeat(noise[:150_000], 14), "blank": blank} {
		frame := must(Compression{"zstd", 1}.encode(nil, data))
		if (w.encodeNoise(nil, data) != nil) != (name == "noise") || !bytes.Equal(must(decodeZstd(make([]byte, len(data)), frame)), data) {
			t.Errorf("%s takes the wrong way, or comes back wrong", name)
		}
	}
}

// The library reads what is written, whatever the alphabet, however it changes along the way, and whatever is left for the last block.
func TestHuffmanBlocksComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 3))
	w := must(newZstdWriter(1))
	for range 60 {
		var data []byte
		for range 1 + random.IntN(4) {
			centre, spread := random.Float64()*256, math.Exp(random.Float64()*8-2)
			for range random.IntN(2*zstdBlock) + 1 {
				data = append(data, byte(int(centre+spread*random.NormFloat64())))
			}
		}
		w.huffman.reset()
		frame := []byte{0x28, 0xb5, 0x2f, 0xfd, 0, 7 << 3}
		least := 0
		for block := range slices.Chunk(data, zstdBlock) {
			frame = w.appendBlock(frame, block, false)
			coded, _, err := huff0.Compress4X(block, nil)
			if err != nil {
				coded = block
			}
			least += len(coded)
		}
		frame = append(frame, 1, 0, 0) // an empty last block
		if !bytes.Equal(must(decodeZstd(make([]byte, len(data)), frame)), data) {
			t.Fatalf("%d bytes come back wrong", len(data))
		}
		if len(frame) > least+least/10+1024 {
			t.Errorf("%d bytes take %d, and %d with a code for each block", len(data), len(frame), least)
		}
	}
}

// Any metadata and any chunk give an error or a full box.
func FuzzArray(f *testing.F) {
	for _, c := range compressions {
		content := must(c.encode(nil, make([]byte, 60)))
		f.Add(true, document(Options{Compression: c}), content)
		f.Add(false, document(Options{Compression: c, Version: 2}), content)
		f.Add(true, document(Options{Compression: c, Shards: layout.Shape{-1}}), append(content, bytes.Repeat([]byte{0}, 20)...))
	}
	f.Add(false, []byte(`{"shape":[2],"chunks":[2],"dtype":[["a",">f2",[2]],["b","<U1"]],"order":"F","fill_value":"AAAA"}`), make([]byte, 16))
	f.Add(true, []byte(`{"shape":[2],"data_type":"complex64","fill_value":["0x1","NaN"],"chunk_key_encoding":"v2",
		"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[2]}},"codecs":[{"name":"transpose","configuration":{"order":[0]}},
		{"name":"sharding_indexed","configuration":{"chunk_shape":[1],"codecs":["bytes"],"index_codecs":["bytes"]}},"lz4"]}`), []byte{1, 0, 0, 0, 16, 0})
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, isVersion3 bool, document, content []byte) {
		version := 2
		if isVersion3 {
			version = 3
		}
		first, err := readFirst(dir, version, document, content)
		if second, _ := readFirst(dir, version, document, content); err == nil && !bytes.Equal(first, second) {
			t.Error("two reads differ")
		}
	})
}

// No frame makes a decoder write beyond its room.
func FuzzBlosc(f *testing.F) {
	for _, flags := range []uint8{0, bloscShuffled, bloscBitShuffled, bloscStored, 1 << 5} {
		stream := []byte{1, 'a', 'b', 7 << 5, 53, 1, 1, 'c', 'd'}
		h := bloscHeader{Version: 2, Flags: flags, Width: 2, Size: 66, BlockSize: 66, FrameSize: uint32(24 + len(stream))}
		f.Add(slices.Concat(must(binary.Append(nil, binary.LittleEndian, h)), []byte{20, 0, 0, 0, byte(len(stream)), 0, 0, 0}, stream))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		const size = 1000
		memory := make([]byte, 2*size)
		decoded, _ := decodeBlosc(memory[:size:size], frame)
		if len(decoded) > size || !isRepeated(memory[size:], []byte{0}) {
			t.Error("it has outgrown its room")
		}
	})
}
