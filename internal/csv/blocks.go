package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"gpuarr/internal/errs"
	"gpuarr/internal/units"
)

// Text is some UTF-8 that can be read more than once.
type Text struct {
	io.ReaderAt
	Start, End int
	// Threads may work on it at once, and take Memory between them.
	Threads, Memory int
}

// blockSize is how much text a worker takes at once. Tests lower it.
var blockSize = 512 * units.KiB

// MaxRow bounds the text of one row, and so does half of the Memory.
const MaxRow = 32 * units.MiB

func (t Text) maxRow() int { return min(MaxRow, t.Memory/2) }

// maxCells returns how many of those in a row the Memory can describe.
func (t Text) maxCells() int { return min(MaxColumns, t.Memory/24) }

// block is some whole rows. Blocks are parsed in any order, and then each has a turn, in the order of the text.
type block struct {
	text  []byte
	start int // its offset in the Text

	// Each of these carries whether the work is to go on.
	previous, next       chan bool
	waited, passed, goOn bool
}

// wait returns once it is the block's turn. It is false if an earlier block has ended the work.
func (b *block) wait() bool {
	if !b.waited {
		b.waited, b.goOn = true, <-b.previous
	}
	return b.goOn
}

// pass ends the block's turn, unless that is done.
func (b *block) pass(goOn bool) {
	b.goOn = b.wait() && goOn
	if !b.passed {
		b.passed = true
		b.next <- b.goOn
	}
}

// errEnough ends the work without a failure.
var errEnough = errors.New("enough rows")

// blockQueue hands out the blocks of a Text.
type blockQueue struct {
	Text
	dialect *dialect

	mutex   sync.Mutex
	next    int         // where the next block starts
	turn    chan bool   // for the next block
	rest    chan []byte // what the last block left of a row, for the next
	failure error
}

// eachBlock has some workers share the blocks of a text, and returns the first failure in it. newWorker is called
// once by each of them. rowSize is the usual size of a row and of its cells, which tells how many the memory allows.
func (t Text) eachBlock(d *dialect, rowSize int, newWorker func() func(*block) error) error {
	q := &blockQueue{Text: t, dialect: d, next: t.Start, turn: make(chan bool, 1), rest: make(chan []byte, 1)}
	q.turn <- true
	q.rest <- nil
	perWorker := 2*blockSize + maxPending + 4*rowSize
	var group sync.WaitGroup
	for range min(t.Threads, t.Memory/perWorker, (t.End-t.Start)/blockSize) - 1 {
		group.Go(func() { q.serve(newWorker()) })
	}
	q.serve(newWorker())
	group.Wait()
	if errors.Is(q.failure, errEnough) {
		return nil
	}
	return q.failure
}

func (q *blockQueue) serve(work func(*block) error) {
	var (
		buffer []byte
		cells  [][]byte
	)
	for {
		b, err := q.take(&buffer, &cells)
		if b == nil {
			return
		}
		if err == nil {
			err = work(b)
		}
		if b.wait() && err != nil {
			q.mutex.Lock()
			q.failure = err
			q.mutex.Unlock()
		}
		b.pass(err == nil)
		if !b.goOn {
			return
		}
	}
}

// take reads the next block into a buffer, or returns nil if there is none. Workers read
// at the same time; only the search for the last whole row waits for the block before.
func (q *blockQueue) take(buffer *[]byte, cells *[][]byte) (*block, error) {
	q.mutex.Lock()
	start, size := q.next, min(blockSize, q.End-q.next)
	if size <= 0 || q.failure != nil {
		q.mutex.Unlock()
		return nil, nil //nolint:nilerr // eachBlock returns the failure
	}
	b, before, after := &block{previous: q.turn, next: make(chan bool, 1)}, q.rest, make(chan []byte, 1)
	q.next, q.turn, q.rest = start+size, b.next, after
	q.mutex.Unlock()

	const headroom = 16 * units.KiB // for the start of a row that the block before has read
	*buffer = slices.Grow((*buffer)[:0], headroom+size)[:headroom+size]
	err := q.read((*buffer)[headroom:], start)
	rest, fresh := <-before, (*buffer)[headroom:]
	b.start = start - len(rest)
	if len(rest) <= headroom {
		b.text = (*buffer)[headroom-len(rest):]
		copy(b.text, rest)
	} else {
		b.text = append(rest, fresh...) //nolint:gocritic // the rest is this block's to keep
	}
	whole := len(b.text)
	if start+size < q.End {
		whole = 0
		// A long row is not searched again for every block that it lies in.
		if bytes.HasSuffix(rest, []byte{'\r'}) || bytes.IndexByte(fresh, '\n') >= 0 || bytes.IndexByte(fresh, '\r') >= 0 {
			whole = q.dialect.wholeRows(b.text, cells)
		}
	}
	b.text, rest = b.text[:whole], b.text[whole:]
	if whole > 0 || len(rest) <= headroom+size {
		rest = bytes.Clone(rest)
	}
	if len(rest) > q.maxRow() {
		rest, err = nil, q.rowTooLong(b.start+whole)
	}
	after <- rest
	return b, err
}

var errTooLong = errors.New("a row is longer than the limit")

func (t Text) rowTooLong(offset int) error {
	err := t.at(offset, fmt.Errorf("%w of %s", errTooLong, units.Format(t.maxRow())))
	if t.maxRow() < MaxRow {
		return errs.WithHint(err, "a larger --memory allows more; a quote that is never closed makes one row of all that follows it")
	}
	return errs.WithHint(err, "a quote that is never closed makes one row of all that follows it")
}

func (t Text) read(p []byte, offset int) error {
	n, err := t.ReadAt(p, int64(offset))
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return errors.New("truncated while it was being read")
	}
	return err
}

// lineError is a fault at some offset in a text. Its line is counted only if it leaves the package, by withLine.
type lineError struct {
	error
	text         Text
	offset, line int
}

func (t Text) at(offset int, err error) error { return &lineError{error: err, text: t, offset: offset} }

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.error) }
func (e *lineError) Unwrap() error { return e.error }

func withLine(err error) error {
	if e := new(lineError); errors.As(err, &e) {
		e.line = e.text.line(e.offset)
	}
	return err
}

// line returns the number, from 1, of the line that starts at an offset.
func (t Text) line(offset int) int {
	// Each piece has the first byte of the next too, to find a line's end that lies across the two.
	buffer, line := make([]byte, min(offset, units.MiB)+1), 1
	for at := 0; at < offset; at += units.MiB {
		piece := buffer[:min(offset-at, len(buffer))]
		_ = t.read(piece, at) // it has been read before
		own := piece[:min(len(piece), units.MiB)]
		line += bytes.Count(own, []byte{'\n'}) + bytes.Count(own, []byte{'\r'}) - bytes.Count(piece, []byte("\r\n"))
	}
	return line
}

// afterLines returns the text that follows some lines.
func (t Text) afterLines(count int) (Text, error) {
	if count <= 0 {
		return t, nil
	}
	serial, start := t, t.End
	serial.Threads = 1
	err := serial.eachBlock(dialect{}.prepare(), 0, func() func(*block) error {
		return func(b *block) error {
			for at := 0; at < len(b.text); at, count = lineEnd(b.text, at), count-1 {
				if count == 0 {
					start = b.start + at
					return errEnough
				}
			}
			return nil
		}
	})
	t.Start = start
	return t, err
}

// row is the cells of one row, and where it lies in its Text.
type row struct {
	cells     [][]byte
	text      []byte
	start     int
	isComment bool
}

// split makes r the row at an offset in a block.
func (r *row) split(t Text, d *dialect, b *block, at int) (err error) {
	var size int
	r.cells, size, r.isComment, err = d.split(b.text[at:], r.cells[:0])
	r.text, r.start = b.text[at:at+size], b.start+at
	if err != nil {
		return t.at(r.start, err)
	}
	return nil
}

// eachRow visits the rows in order, on the caller's goroutine, until visit fails. A row is valid only during the call.
func (t Text) eachRow(d *dialect, visit func(*row) error) error {
	var r row
	t.Threads = 1
	return t.eachBlock(d, 0, func() func(*block) error {
		return func(b *block) (err error) {
			for at := 0; at < len(b.text) && err == nil; at += len(r.text) {
				err = r.split(t, d, b, at)
				if err == nil {
					err = visit(&r)
				}
			}
			return err
		}
	})
}
