package csv

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/units"
)

// maxPending is how many bytes of elements a worker holds before it waits for its turn to write them.
const maxPending = units.MiB

// conversion turns rows of text into rows of elements.
type conversion struct {
	text    Text
	dialect *dialect
	// rowSize is the bytes of a row of elements, and textSize the usual size of a row of text with its cells.
	rowSize, textSize int
	maxRows           int // negative for no limit
	// convert fills in a row of elements, or returns false to leave the row out.
	convert func(r *row, elements []byte) (bool, error)
	// plain, if set, is tried on each row first.
	plain *plainRows
	// gap, if set, reports whether a row that was left out may have stood for missing values.
	gap func(r *row) bool

	rows int // that have been given their places
	gaps gaps
}

// gaps finds out whether any empty row lies between rows of data.
type gaps struct {
	first, lastData int // offsets plus one, or zero for none
}

func (g *gaps) add(later gaps) {
	if g.first == 0 {
		g.first = later.first
	}
	g.lastData = max(g.lastData, later.lastData)
}

func (g gaps) inside() bool { return g.first > 0 && g.first < g.lastData }

// run writes the elements in C order.
func (c *conversion) run(to io.WriterAt) error {
	if c.maxRows == 0 {
		return nil
	}
	return c.text.eachBlock(c.dialect, c.rowSize+c.textSize, func() func(*block) error {
		w := &converter{conversion: c, to: to}
		return w.block
	})
}

// converter is one worker of a conversion.
type converter struct {
	*conversion
	to      io.WriterAt
	row     row
	pending []byte
	count   int // of the rows in pending
}

func (w *converter) block(b *block) error {
	var (
		seen    gaps
		failure error
	)
	for at := 0; at < len(b.text) && failure == nil; {
		if len(w.pending) >= maxPending {
			if err := w.flush(b, false); err != nil {
				return err
			}
		}
		end := len(w.pending) + w.rowSize
		w.pending = slices.Grow(w.pending, w.rowSize)
		elements := w.pending[len(w.pending):end]
		size := w.plain.parse(b.text[at:], elements)
		kept := size > 0
		if !kept {
			kept, failure = w.general(b, at, elements)
			size = len(w.row.text)
		}
		if kept {
			w.pending, w.count, seen.lastData = w.pending[:end], w.count+1, b.start+at+1
		} else if seen.first == 0 && failure == nil && w.gap != nil && w.gap(&w.row) {
			seen.first = b.start + at + 1
		}
		at += size
	}
	if b.wait() {
		w.gaps.add(seen)
	}
	// A fault after the last row that is wanted is none.
	if err := w.flush(b, failure == nil); err != nil {
		return err
	}
	return failure
}

func (w *converter) general(b *block, at int, elements []byte) (bool, error) {
	if err := w.row.split(w.text, w.dialect, b, at); err != nil || w.row.isComment {
		return false, err
	}
	kept, err := w.convert(&w.row, elements)
	if err != nil && !errors.Is(err, errEnough) {
		return false, w.text.at(w.row.start, err)
	}
	return kept, err
}

// flush writes the pending rows once it is the block's turn. If they are its last, the next block need not wait for that.
func (w *converter) flush(b *block, last bool) error {
	pending, count := w.pending, w.count
	w.pending, w.count = w.pending[:0], 0
	if !b.wait() {
		return errEnough
	}
	first := w.rows
	full := w.maxRows >= 0 && first+count >= w.maxRows
	if full {
		count = w.maxRows - first
	}
	w.rows += count
	if last && !full {
		b.pass(true)
	}
	if _, err := w.to.WriteAt(pending[:count*w.rowSize], int64(first*w.rowSize)); err != nil {
		return err
	}
	if full {
		return errEnough
	}
	return nil
}

// plainRows parses, without first cutting them into cells, the rows that are nothing but numbers.
type plainRows struct {
	delimiter byte // a space for runs of them
	spelling  spelling
	width     int // of an element
	integers  bool
	trailing  bool // a delimiter may follow the last number
}

// newPlainRows returns nil unless rows can be parsed so.
func newPlainRows(d *dialect, s spelling, t dtype.DType, trailing bool) *plainRows {
	p := &plainRows{delimiter: ' ', spelling: s, width: t.Size, integers: t == dtype.Int64, trailing: trailing}
	if d.delimiter != "" {
		p.delimiter = d.delimiter[0]
	}
	usual := d.delimiter == "" || len(d.delimiter) == 1 && slices.Contains([]byte(",;\t|"), p.delimiter)
	startsNumber := func(comment string) bool { return isDigit(comment[0]) || slices.Contains([]byte("+-.eE"), comment[0]) }
	if !usual || p.delimiter == s.mark || d.widths != nil || slices.ContainsFunc(d.comments, startsNumber) {
		return nil
	}
	if t != dtype.Int64 && t != dtype.Float64 && t != dtype.Float32 {
		return nil
	}
	return p
}

// parse fills in the elements of the first row of text and returns its size, or returns zero if it is not plain.
func (p *plainRows) parse(text, elements []byte) int {
	if p == nil {
		return 0
	}
	at, delimited := 0, true
	if p.width == 8 && !p.integers && p.spelling.mark != 0 {
		var stored int
		at, stored = shortFloats(text, elements, p.spelling.mark, p.delimiter)
		elements = elements[stored:]
		if at > 0 && text[at-1] != p.delimiter {
			at, delimited = at-1, false
		}
	}
	for ; len(elements) > 0; elements = elements[p.width:] {
		for at < len(text) && text[at] == ' ' {
			at++
		}
		n, size := scanNumber(text[at:], p.spelling.mark)
		switch {
		case size == 0 || !delimited:
			return 0
		case p.integers:
			v, fits := n.int()
			if !fits {
				return 0
			}
			binary.LittleEndian.PutUint64(elements, uint64(v))
		case p.spelling.exact && n.rounds():
			return 0
		case p.width == 8:
			binary.LittleEndian.PutUint64(elements, math.Float64bits(n.float(text[at:at+size])))
		default:
			binary.LittleEndian.PutUint32(elements, math.Float32bits(float32(n.float(text[at:at+size]))))
		}
		at += size
		delimited = at < len(text) && text[at] == p.delimiter
		if delimited {
			at++
		}
	}
	if !endsLine(text, at) || delimited && !p.trailing && p.delimiter != ' ' {
		return 0
	}
	return lineEnd(text, at)
}
