package format

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
)

const (
	torchHint  = "gpuarr never loads a pickle, which can run any code; where you trust it, use torch.load and safetensors.torch.save_file"
	hdf5Hint   = "read it with h5py and use np.save"
	matlab73   = "a MATLAB 7.3 file, which is HDF5"
	pickleHint = "gpuarr never loads a pickle, which can run any code; where you trust it, load it in Python and use np.save"
)

// foreignFormats are what people mistake for arrays, each known by some bytes at an offset.
var foreignFormats = []struct {
	at                int
	magic, what, hint string
}{
	{0, "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", "a PyTorch checkpoint, which is a pickle", torchHint},
	{0, "MATLAB 7.3", matlab73, hdf5Hint},
	{0, "MATLAB ", "a MATLAB .mat file", "read it with scipy.io.loadmat and use np.savez"},
	{0, "\x89HDF\r\n\x1a\n", "an HDF5 file", hdf5Hint},
	{512, "\x89HDF\r\n\x1a\n", "an HDF5 file", hdf5Hint},
	{0, "\x1f\x8b", "compressed with gzip", "unpack it on the way in: <(gzip -dc FILE)"},
	{0, "BZh", "compressed with bzip2", "unpack it on the way in: <(bzip2 -dc FILE)"},
	{0, "\xfd7zXZ\x00", "compressed with xz", "unpack it on the way in: <(xz -dc FILE)"},
	{0, "\x28\xb5\x2f\xfd", "compressed with Zstandard", "unpack it on the way in: <(zstd -dc FILE)"},
	{257, "ustar", "a tar archive", "take one file out on the way in: <(tar -xOf FILE NAME)"},
	{0, "\xc2\x93NUMPY", "a .npy file that was mangled by being treated as text", "transfer it again in binary mode"},
	{0, "\xef\xbf\xbdNUMPY", "a .npy file that was mangled by being treated as text", "transfer it again in binary mode"},
	{0, "GGUF", "a GGUF model", ""},
	{0, "CDF\x01", "a NetCDF file", ""},
	{0, "CDF\x02", "a NetCDF file", ""},
	{0, "PAR1", "a Parquet table", ""},
	{0, "ARROW1", "an Arrow table", ""},
	{0, "\xff\xd8\xff", "a JPEG image", ""},
	{0, "II*\x00", "a TIFF image", ""},
	{0, "MM\x00*", "a TIFF image", ""},
	{8, "WAVE", "a WAV recording", "fromfile reads its samples, given their --dtype and --offset"},
}

func notArrays(what, hint string) error {
	err := fmt.Errorf("%w: it %s", npy.ErrNotNPY, what)
	if hint == "" {
		return err
	}
	return errs.WithHint(err, "%s", hint)
}

// Unrecognized returns an error that says what a file is, given the start of it that no format recognises.
func Unrecognized(head []byte) error {
	if text, ok := asText(head); ok {
		return foreignText(text)
	}
	for _, f := range foreignFormats {
		if len(head) > f.at && bytes.HasPrefix(head[f.at:], []byte(f.magic)) {
			return notArrays("is "+f.what, f.hint)
		}
	}
	if IsPickle(head) {
		return notArrays("is a Python pickle", pickleHint)
	}
	if _, ok := asText(bytes.ReplaceAll(head, []byte{0}, nil)); ok && bytes.Count(head, []byte{0}) == len(head)/2 && len(head) > 8 {
		return notArrays("seems to be text in UTF-16 without a byte order mark", "save it as UTF-8")
	}
	return notArrays(fmt.Sprintf("starts with %q", head[:min(len(head), 8)]), "fromfile reads bytes that have no header")
}

// foreignText says what a text is, if it is known to be no table.
func foreignText(head []byte) error {
	text := strings.TrimSpace(string(head))
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.EqualFold(text[:min(len(text), len(prefix))], prefix) })
	}
	opened := strings.TrimLeft(text, "[{ \t\r\n")
	switch {
	case len(head) == 0:
		return notArrays("is empty", "")
	case starts("version https://git-lfs"):
		return notArrays("is a Git LFS pointer, not the file itself", "fetch the content with 'git lfs pull'")
	case starts("/annex/objects/"):
		return notArrays("is a git-annex pointer, not the file itself", "fetch the content with 'git annex get'")
	case starts("MATLAB 7.3 MAT-file"):
		return notArrays("is "+matlab73, hdf5Hint)
	case starts("SIMPLE  ="):
		return notArrays("is a FITS file", "")
	case starts("cnumpy.", "(dp0", "(lp0", "(dp1", "(lp1"):
		return notArrays("is a Python pickle", pickleHint)
	case starts("<!doctype html", "<html"):
		return notArrays("is a web page", "a download that fails, or follows a link to a page about the file, saves one")
	case starts("{", "[") && (opened == "" || strings.ContainsAny(opened[:1], `"]}-0123456789`)): // and not "[s],[V]"
		return notArrays("is text that looks like JSON", "")
	}
	return nil
}

// IsPickle reports whether some bytes start as a binary pickle does.
func IsPickle(head []byte) bool {
	return len(head) > 2 && head[0] == 0x80 && 2 <= head[1] && head[1] <= 5
}

// Decoded returns the text of a file as UTF-8. A byte order mark says how it is encoded, and without one its bytes are kept.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// asText decodes the start of a file, and reports whether it is text. That may have a few
// bytes that are not UTF-8: an old encoding, or a character that was cut in two.
func asText(head []byte) (text []byte, ok bool) {
	text, _ = io.ReadAll(Decoded(bytes.NewReader(head))) // what cannot be decoded is replaced
	isBinary := func(r rune) bool { return r < ' ' && (r < '\t' || r > '\r') }
	return text, !bytes.ContainsFunc(text, isBinary) && len(text)-len(bytes.ToValidUTF8(text, nil)) <= len(text)/8
}
