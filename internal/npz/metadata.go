package npz

import (
	"encoding/json"
	"io"
	"strings"

	"gpuarr/internal/units"
)

// NumPy has no place for a checkpoint's metadata, so it travels as JSON in the
// archive's comment, which np.load ignores. Only if it is too long for that is it an entry.
const (
	metadataEntry = "__metadata__.json"
	maxMetadata   = 100 * units.MiB
	// plainKey holds a comment that is not such JSON.
	plainKey = "comment"
)

func fromComment(comment string) (metadata map[string]string) {
	if comment != "" && (json.Unmarshal([]byte(comment), &metadata) != nil || len(metadata) == 0) {
		return map[string]string{plainKey: comment}
	}
	return metadata
}

func toComment(metadata map[string]string) string {
	plain := metadata[plainKey]
	switch {
	case len(metadata) == 0:
		return ""
	case len(metadata) == 1 && plain != "" && fromComment(plain)[plainKey] == plain && !strings.Contains(plain, endMagic):
		return plain
	}
	return string(toJSON(metadata))
}

func toJSON(metadata map[string]string) []byte {
	text, _ := json.Marshal(metadata) // strings cannot fail
	return text
}

// readMetadata takes the metadata from an entry, if that is what it holds.
func (a *Archive) readMetadata(r io.ReaderAt, e Entry) bool {
	content, err := e.Open(r)
	if err != nil || e.Size > maxMetadata || a.Metadata != nil {
		return false
	}
	var metadata map[string]string
	if json.NewDecoder(content).Decode(&metadata) != nil || len(toComment(metadata)) < 1<<16 {
		return false
	}
	a.Metadata = metadata
	return true
}
