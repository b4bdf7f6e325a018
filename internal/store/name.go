package store

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpuarr/internal/format"
	"gpuarr/internal/zarr"
)

// StandardStream is the name of standard input or output on a command line.
const StandardStream = "-"

// Format is a kind of file that holds arrays.
type Format = *format.Format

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

func mayHaveMembers(f Format) bool { return f.IsArchive() || f == format.Zarr }

// InputName takes the name of an input apart.
func InputName(name string) Name {
	n := splitName(name, func(path string) bool {
		info, err := os.Stat(path)
		return path == StandardStream || err == nil && (!info.IsDir() || zarr.HasMetadata(path))
	})
	if !n.HasMember {
		// So that it is the archive that is reported missing.
		n = splitName(name, func(path string) bool { f := format.ByExtension(path); return mayHaveMembers(f) || f.IsTable() })
	}
	return n
}

// OutputName takes the name of an output apart, and says what format it is written in.
// A member joins an archive in the format that it has; otherwise the extension decides.
func OutputName(name string) (Name, Format) {
	n := splitName(name, func(path string) bool {
		return mayHaveMembers(format.ByExtension(path)) || contentFormat(path).IsArchive()
	})
	if n.HasMember {
		if f := contentFormat(n.Path); f.IsArchive() {
			return n, f
		}
	}
	return n, cmp.Or(format.ByExtension(n.Path), format.NPY)
}

// foreignExtensions are those of well-known formats that gpuarr does not write, or not under a name such as "a.csv:x".
var foreignExtensions = strings.Fields(`
	.h5 .hdf5 .hdf .he5 .h5ad .nc .nc4 .cdf .mat .n5 .fits .fit .fts .nii .dcm .mrc .nrrd .vtk .grib .grib2 .root .mtx .rds .rdata .jld2
	.pt .pth .ckpt .pkl .pickle .joblib .onnx .gguf .pb .tflite .keras .tfrecord .msgpack
	.csv .tsv .txt .json .jsonl .ndjson .yaml .yml .toml .xml .html .md .pdf .parquet .pq .arrow .feather .orc .avro .xls .xlsx .ods .sqlite .db
	.png .jpg .jpeg .gif .bmp .tif .tiff .webp .avif .heic .jxl .jp2 .exr .hdr .pgm .ppm .pfm .svg .ply .obj .stl .las
	.wav .flac .mp3 .ogg .mp4 .avi .mov .mkv .webm
	.gz .tgz .bz2 .xz .zst .lz4 .zip .tar .7z`)

// ForeignExtension returns the extension of an output that gets .npy bytes though its name promises
// another format, or "". In "a.h5:x" the colon is only a part of the file's name.
func ForeignExtension(name string) string {
	if _, f := OutputName(name); f != format.NPY {
		return ""
	}
	path, _, _ := strings.Cut(filepath.Base(name), ":")
	for _, extension := range []string{filepath.Ext(name), filepath.Ext(path)} {
		if slices.Contains(foreignExtensions, strings.ToLower(extension)) {
			return strings.ToLower(extension)
		}
	}
	return ""
}

// contentFormat returns the format of a regular file or a folder, or nil.
func contentFormat(path string) Format {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() && !info.IsDir() || path == StandardStream {
		return nil
	}
	s, err := openSource(path)
	if err != nil {
		return nil
	}
	defer s.close()
	f, _, _ := s.recognize()
	return f
}

// HoldsArrays reports whether a name is that of a file or a store of arrays, or of a member of one.
// Any text might be a table, so that counts only under a table's extension.
func HoldsArrays(name string) bool {
	path := InputName(name).Path
	f := contentFormat(path)
	return f != nil && (!f.IsTable() || format.ByExtension(path).IsTable())
}

// MeantAsArrays reports whether a name stands for arrays that cannot be looked at first: it is a pipe's, or has their extension.
func MeantAsArrays(name string) bool {
	path := InputName(name).Path
	info, err := os.Stat(path)
	if path == StandardStream || err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return true
	}
	return format.ByExtension(path) != nil
}
