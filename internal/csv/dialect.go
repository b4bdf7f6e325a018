// Package csv reads and writes tables of text. [Read] works out how a file was saved, as people and spreadsheets
// save them, and [Load] follows NumPy's loadtxt and genfromtxt. Both parse on all cores, a block at a time.
package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gpuarr/internal/errs"
)

// dialect says how text is cut into rows and cells. It is used only after prepare.
type dialect struct {
	delimiter string // "" for runs of spaces and tabs
	widths    []int  // of the cells, in place of a delimiter; a single one repeats
	quote     byte   // zero for none
	comments  []string
	// strict is NumPy's way: a comment may start anywhere, and a cell keeps the spaces around it.
	// Otherwise a comment is a whole line, or follows a number and a space.
	strict bool
	// maxCells in a row is MaxColumns if it is left zero.
	maxCells int

	stops [256]bool // the bytes at which a cell may end
}

func (d dialect) prepare() *dialect {
	d.maxCells = cmp.Or(d.maxCells, MaxColumns)
	d.stops = [256]bool{'\n': true, '\r': true, ' ': d.delimiter == "", '\t': d.delimiter == ""}
	for _, mark := range append([]string{d.delimiter}, d.comments...) {
		if mark != "" {
			d.stops[mark[0]] = true
		}
	}
	return &d
}

// MaxColumns bounds the cells of a row.
const MaxColumns = 1 << 20

const manyCells = 4096

var (
	errOpenQuote = errors.New("a quote is never closed")
	errTooWide   = errors.New("a row has more cells than the limit")
)

// split appends the cells of the first row of text, and returns how many bytes the row takes.
// A blank line has no cells. Nor has a comment, for which isComment is set.
func (d *dialect) split(text []byte, cells [][]byte) (_ [][]byte, size int, isComment bool, err error) {
	at := d.skipSpaces(text, 0)
	if d.startsComment(text[at:]) {
		return cells, lineEnd(text, at), true, nil
	}
	if endsLine(text, at) {
		return cells, lineEnd(text, at), false, nil
	}
	if d.widths != nil {
		return d.splitByWidths(text[:d.cellEnd(text, 0, false)], cells), lineEnd(text, at), false, nil
	}
	if d.delimiter != "" {
		at = 0
	}
	for len(cells) < d.maxCells {
		var cell []byte
		cell, at, err = d.cell(text, at)
		if err != nil {
			return cells, 0, false, err
		}
		if len(cells) == cap(cells) && len(cells) >= manyCells && d.delimiter != "" {
			// Growing step by step would leave several times their size as garbage.
			more := bytes.Count(text[at:lineEnd(text, at)], []byte(d.delimiter))
			cells = slices.Grow(cells, min(more, d.maxCells)+1)
		}
		cells = append(cells, cell)
		if d.delimiter != "" && !endsLine(text, at) && hasPrefix(text[at:], d.delimiter) {
			at += len(d.delimiter)
			continue
		}
		at = d.skipSpaces(text, at)
		if d.delimiter != "" || endsLine(text, at) || d.endsRow(cell, text[at:]) {
			return cells, lineEnd(text, at), false, nil
		}
	}
	err = fmt.Errorf("%w of %d", errTooWide, d.maxCells)
	if d.maxCells < MaxColumns {
		err = errs.WithHint(err, "a larger --memory allows up to %d", MaxColumns)
	}
	return cells, 0, false, err
}

// cell returns the cell that starts at an offset, and the offset of what follows it.
func (d *dialect) cell(text []byte, start int) (cell []byte, end int, err error) {
	if !d.strict {
		start = d.skipSpaces(text, start)
	}
	if d.quote == 0 || start == len(text) || text[start] != d.quote {
		end = d.cellEnd(text, start, true)
		return d.trim(text[start:end]), end, nil
	}
	closed := d.quoteEnd(text, start)
	if closed < 0 {
		return nil, 0, errOpenQuote
	}
	end = d.cellEnd(text, closed, true)
	cell, rest := text[start+1:closed-1], d.trim(text[closed:end])
	if bytes.IndexByte(cell, d.quote) >= 0 {
		cell = bytes.ReplaceAll(cell, []byte{d.quote, d.quote}, []byte{d.quote})
	}
	switch {
	case len(rest) == 0:
		return d.trim(cell), end, nil
	case d.strict:
		return slices.Concat(cell, rest), end, nil
	}
	return text[start:end], end, nil
}

// cellEnd returns the offset of the next end of a line, comment or, if those count, delimiter.
func (d *dialect) cellEnd(text []byte, start int, delimited bool) int {
	for at := start; at < len(text); at++ {
		c := text[at]
		switch {
		case !d.stops[c]:
		case c == '\n' || c == '\r':
			return at
		case delimited && d.delimiter == "" && isSpace(c), delimited && d.delimiter != "" && hasPrefix(text[at:], d.delimiter):
			return at
		case (d.strict || at > start && isSpace(text[at-1])) && d.endsRow(text[start:at], text[at:]):
			return at
		}
	}
	return len(text)
}

// endsRow reports whether the text after a cell is a comment.
func (d *dialect) endsRow(cell, rest []byte) bool {
	return d.startsComment(rest) && (d.strict || classify(trimSpaces(cell))&numbers != 0)
}

// spreadsheetErrors are values, though they start as a comment does.
var spreadsheetErrors = []string{
	"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!", "#NV", "#WERT!", "#BEZUG!", "#ZAHL!",
}

func (d *dialect) startsComment(text []byte) bool {
	if len(text) == 0 || !d.stops[text[0]] {
		return false
	}
	starts := func(mark string) bool { return hasPrefix(text, mark) }
	return slices.ContainsFunc(d.comments, starts) && (d.strict || !slices.ContainsFunc(spreadsheetErrors, starts))
}

// quoteEnd returns the offset after the quote that closes the one at start, or -1.
func (d *dialect) quoteEnd(text []byte, start int) int {
	for at := start + 1; ; at++ {
		next := bytes.IndexByte(text[at:], d.quote)
		if next < 0 {
			return -1
		}
		at += next + 1
		if at == len(text) || text[at] != d.quote {
			return at
		}
	}
}

func (d *dialect) splitByWidths(line []byte, cells [][]byte) [][]byte {
	if len(d.widths) == 1 {
		return slices.AppendSeq(cells, slices.Chunk(line, d.widths[0]))
	}
	for _, width := range d.widths {
		width = min(width, len(line))
		cells, line = append(cells, line[:width]), line[width:]
	}
	return cells
}

// wholeRows returns how many bytes at the start of text are rows that are sure to have ended.
func (d *dialect) wholeRows(text []byte, scratch *[][]byte) int {
	// A return at the very end may be half of a line's end.
	text = text[:bytes.LastIndexAny(bytes.TrimSuffix(text, []byte{'\r'}), "\r\n")+1]
	// Only a line with a quote can hold a line break, so only those are split.
	for at := 0; d.quote != 0; {
		quote := bytes.IndexByte(text[at:], d.quote)
		if quote < 0 {
			break
		}
		at += bytes.LastIndexAny(text[at:at+quote], "\r\n") + 1
		cells, size, _, err := d.split(text[at:], (*scratch)[:0])
		if errors.Is(err, errOpenQuote) {
			return at
		} else if err != nil {
			break // whoever parses the row reports it
		}
		*scratch, at = cells, at+size
	}
	return len(text)
}

// skipSpaces passes over spaces and tabs, unless they are the delimiter.
func (d *dialect) skipSpaces(text []byte, at int) int {
	for at < len(text) && isSpace(text[at]) && (d.delimiter == "" || text[at] != d.delimiter[0]) {
		at++
	}
	return at
}

func (d *dialect) trim(cell []byte) []byte {
	if d.strict {
		return cell
	}
	return trimSpaces(cell)
}

func trimSpaces(cell []byte) []byte {
	if len(cell) == 0 || isPlain(cell[0]) && isPlain(cell[len(cell)-1]) {
		return cell
	}
	return bytes.TrimSpace(cell)
}

func isPlain(c byte) bool { return ' ' < c && c < 0x80 }

func isSpace(c byte) bool { return c == ' ' || c == '\t' }

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func endsLine(text []byte, at int) bool {
	return at == len(text) || text[at] == '\n' || text[at] == '\r'
}

// lineEnd returns the offset after the end of the line that an offset is in.
func lineEnd(text []byte, at int) int {
	for !endsLine(text, at) {
		at++
	}
	if hasPrefix(text[at:], "\r\n") {
		return at + 2
	}
	return min(at+1, len(text))
}

func allEmpty(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) > 0 })
}
