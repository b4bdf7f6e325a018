package chunk

import "os"

// A file system lets one thread at a time write to a file, so the chunks are dealt out among several.
const scratchFiles = 16

// scratch is the files for the chunks that do not fit in memory. The pool's mutex guards it.
type scratch struct {
	files [scratchFiles]*os.File
	ends  [scratchFiles]int
	next  int
	holes map[int][]*stretch // those that are free again, by their size
}

// stretch is where one chunk lies in scratch.
type stretch struct {
	file   *os.File
	offset int
}

func (s *stretch) read(data []byte, at int) error {
	_, err := s.file.ReadAt(data, int64(s.offset+at))
	return err
}

func (s *stretch) write(data []byte, at int) error {
	_, err := s.file.WriteAt(data, int64(s.offset+at))
	return err
}

// extend returns a new stretch of zeros.
func (s *scratch) extend(size int, create func() (*os.File, error)) (*stretch, error) {
	i := s.next
	if s.files[i] == nil {
		file, err := create()
		if err != nil {
			return nil, err
		}
		s.files[i] = file
	}
	if err := s.files[i].Truncate(int64(s.ends[i] + size)); err != nil {
		return nil, err
	}
	made := &stretch{s.files[i], s.ends[i]}
	s.ends[i] += size
	s.next = (i + 1) % scratchFiles
	return made, nil
}

// reuse returns a stretch that is free again, or nil if there is none of that size.
func (s *scratch) reuse(size int) *stretch {
	holes := s.holes[size]
	if len(holes) == 0 {
		return nil
	}
	s.holes[size] = holes[:len(holes)-1]
	return holes[len(holes)-1]
}

func (s *scratch) free(hole *stretch, size int) {
	if s.holes == nil {
		s.holes = map[int][]*stretch{}
	}
	s.holes[size] = append(s.holes[size], hole)
}

func (s *scratch) close() {
	for _, file := range s.files {
		if file != nil {
			_ = file.Close() // it was only read back
		}
	}
}
