package format

import "io"

// Cursor reads a stream at offsets that never go back.
type Cursor struct {
	Stream io.Reader
	Offset int // of the stream's next byte
}

// ReadAt skips to an offset and fills p.
func (c *Cursor) ReadAt(p []byte, offset int) error {
	skipped, err := io.CopyN(io.Discard, c.Stream, int64(offset-c.Offset))
	c.Offset += int(skipped)
	if err != nil {
		return err
	}
	n, err := io.ReadFull(c.Stream, p)
	c.Offset += n
	return err
}

// Stream is the elements of a member that can be decoded only from front to back. Going back opens it again.
type Stream struct {
	// Open returns the decoded bytes: Skip others, and then the Size of the elements.
	Open       func() (io.ReadCloser, error)
	Skip, Size int

	opened io.ReadCloser
	cursor Cursor
}

// ReadAt fills p from an offset in the elements. Calls come one at a time.
func (s *Stream) ReadAt(p []byte, offset int) (err error) {
	if s.opened == nil || offset < s.cursor.Offset {
		s.opened, err = s.Open()
		if err != nil {
			return err
		}
		s.cursor = Cursor{s.opened, -s.Skip}
	}
	if err := s.cursor.ReadAt(p, offset); err != nil || s.cursor.Offset < s.Size {
		return err
	}
	// Reading to the end checks the stream, and its decompressor can go.
	_, err = io.Copy(io.Discard, s.opened)
	_ = s.opened.Close() // it was only read
	s.opened, s.cursor = nil, Cursor{}
	return err
}
