package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/units"
)

// Options settle what a file leaves open. The zero value leaves it all to be worked out.
type Options struct {
	DType     dtype.DType
	Delimiter string // a space stands for runs of spaces and tabs
	Decimal   byte   // '.' or ','; the other then separates thousands
	Skip      int    // lines
	KeepEmpty bool
	Missing   []string // cells that have no value, besides the usual ones
}

// classify is as the function, with what the options add.
func (o *Options) classify(cell []byte) class {
	if o.isMissing(cell) {
		return missing
	}
	c := classify(cell)
	switch {
	case c != text:
		return c
	case o.DType.Kind == dtype.KindBool && isBool(cell):
		return integer
	case o.DType.Kind == dtype.KindComplex && (spelling{mark: '.'}).parseComplex(cell, make([]byte, 16)):
		return fractional
	case o.Decimal == 0:
		return c
	}
	// Spaces may separate thousands too.
	return classify(bytes.ReplaceAll(cell, []byte{' '}, []byte{otherMark(o.Decimal)}))
}

func (o *Options) isMissing(cell []byte) bool {
	return slices.ContainsFunc(o.Missing, func(m string) bool { return m == string(cell) })
}

// ErrNoValues is the error for a text in which there is neither a number nor a date, nor a second column.
var ErrNoValues = errors.New("it is text, and no table")

// table is some columns of a text whose dialect and header are known.
type table struct {
	Options
	frame
	text   Text // from the first row of data on
	sample *sample
	picked []int // nil for all the columns
	warn   func(string)
}

// Read writes the elements of a table in C order, and returns what array they are. columns, unless it is empty,
// picks some by name or number, with commas between. With prose set, a single column of text is a table too.
func Read(t Text, o Options, columns string, prose bool, to io.WriterAt, warn func(string)) (npy.Header, error) {
	tb, err := openTable(t, o, columns, prose)
	// Rows such as "Room 1" look like two columns, unless the user knows the name of the one.
	if err != nil && tb != nil && o.Delimiter == "" && tb.sample.dialect.delimiter == "" {
		o.Delimiter = ","
		if single, failure := openTable(t, o, columns, prose); failure == nil {
			tb, err = single, nil
		}
	}
	if err != nil {
		return npy.Header{}, withLine(err)
	}
	tb.warn = warn
	h, err := tb.read(to)
	if err == nil {
		for _, warning := range tb.warnings {
			warn(warning)
		}
	}
	return h, withLine(err)
}

func openTable(t Text, o Options, columns string, prose bool) (tb *table, err error) {
	t, err = t.afterLines(o.Skip)
	if err != nil {
		return nil, err
	}
	tb = &table{Options: o, text: t, sample: sniff(t, o)}
	s := tb.sample
	if !prose && columns == "" && s.failure == nil && !s.laterRowsHave(values) && !s.isRegular() {
		return nil, ErrNoValues
	}
	tb.frame, err = s.frame(t, o, strings.Split(columns, ","))
	if err != nil {
		return nil, cmp.Or(s.failure, err)
	}
	tb.text.Start = s.rows[tb.first].start
	if columns != "" {
		tb.picked, err = tb.pick(columns)
	}
	return tb, err
}

// pick finds columns by their names or numbers. A name may have a comma in it if it is the only one.
func (tb *table) pick(columns string) (picked []int, err error) {
	if column, err := tb.find(columns); err == nil {
		return []int{column}, nil
	}
	for name := range strings.SplitSeq(columns, ",") {
		column, err := tb.find(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		picked = append(picked, column)
	}
	return picked, nil
}

// find looks for a column of just that name, then of that name in any case, and then of that number.
func (tb *table) find(name string) (int, error) {
	for _, names := range tb.names {
		for _, same := range []func(string) bool{func(n string) bool { return n == name }, func(n string) bool { return strings.EqualFold(n, name) }} {
			first := slices.IndexFunc(names, same)
			if first >= 0 && slices.ContainsFunc(names[first+1:], same) {
				return 0, errs.WithHint(fmt.Errorf("several columns are called %.60q", name), "pick one by its number, such as %d", first)
			} else if first >= 0 {
				return first, nil
			}
		}
	}
	if number, err := strconv.Atoi(name); err == nil && -tb.width <= number && number < tb.width {
		return (number + tb.width) % tb.width, nil
	}
	if tb.names == nil {
		return 0, fmt.Errorf("there is no column %.60q: the table has no header, and its columns are numbered 0 to %d", name, tb.width-1)
	}
	return 0, fmt.Errorf("there is no column %.60q; the columns are %s", name, tb.list(func(int) bool { return true }, ", "))
}

// label is what the user calls a column.
func (tb *table) label(column int) string {
	if tb.names != nil && column < len(tb.names[0]) && tb.names[0][column] != "" {
		return fmt.Sprintf("%.40s", strings.Join(strings.Fields(tb.names[0][column]), " "))
	}
	return strconv.Itoa(column)
}

// list names the first columns of those that pass a test.
func (tb *table) list(test func(column int) bool, separator string) string {
	const most = 20
	var labels []string
	for column := 0; column < tb.width && len(labels) <= most; column++ {
		if test(column) {
			labels = append(labels, tb.label(column))
		}
	}
	if len(labels) > most {
		labels[most] = "..."
	}
	return strings.Join(labels, separator)
}

// columns returns how many are read, and column which of the table's each of those is.
func (tb *table) columns() int {
	if tb.picked == nil {
		return tb.width
	}
	return len(tb.picked)
}

func (tb *table) column(i int) int {
	if tb.picked == nil {
		return i
	}
	return tb.picked[i]
}

// read first takes the whole table to be like its sample, which saves a pass. If it is not, every cell is looked at.
func (tb *table) read(to io.WriterAt) (npy.Header, error) {
	if guess, ok := tb.guess(); ok {
		h, err := tb.convert(guess, to)
		// What spoils integers is mostly a fraction or a missing value.
		if errors.Is(err, errUnreadable) && guess.exact && guess.dtype == dtype.Int64 && guess.mark != 0 {
			guess.dtype = dtype.Float64
			h, err = tb.convert(guess, to)
		}
		if !errors.As(err, new(*lineError)) {
			return h, err
		}
	}
	all, err := tb.survey(tb.text)
	if err != nil {
		return npy.Header{}, err
	}
	r, err := tb.decide(all)
	if room, ok := to.(Bounded); ok && err == nil {
		err = room.CheckRoom(float64(all.rows) * float64(tb.columns()) * float64(r.dtype.Size))
	}
	if err != nil {
		return npy.Header{}, err
	}
	return tb.convert(r, to)
}

// Bounded is a place for elements that can tell beforehand if they would not fit. One long cell makes every string that wide.
type Bounded interface{ CheckRoom(bytes float64) error }

// guess returns the reading of the sample, if any cell that calls for another is sure to fail it.
func (tb *table) guess() (reading, bool) {
	start, last := tb.text, tb.sample.rows[len(tb.sample.rows)-1]
	start.End = last.start + len(last.text)
	seen, err := tb.survey(start)
	if err != nil || tb.KeepEmpty || seen.picked&rounded != 0 && seen.picked&^(integer|rounded) != 0 {
		return reading{}, false
	}
	r, err := tb.decide(seen)
	r.exact = tb.DType.Kind == 0
	return r, err == nil && r.dtype.IsNumeric()
}

// checkWidth returns an error unless a row has some number of cells, or more that are empty.
func (tb *table) checkWidth(cells [][]byte, width int) error {
	if len(cells) >= width && len(cells) <= tb.fullWidth+1 && allEmpty(cells[width:]) {
		return nil
	}
	err := fmt.Errorf("%s, where the rows above have %d", units.Count(len(cells), "cell", "cells"), width)
	if tb.sample.dialect.delimiter == "," && min(len(cells), width) == 1 {
		return errs.WithHint(err, "if the comma is part of a number, copy --decimal , or --decimal . says which mark is the decimal one")
	}
	return errs.WithHint(err, "copy --delimiter C names another delimiter, and --skip N leaves out the first lines")
}

// isGap reports whether an empty row could stand for missing values.
func (tb *table) isGap(r *row) bool { return !r.isComment && (len(r.cells) > 1 || tb.fullWidth == 1) }

// convert writes the elements of the table.
func (tb *table) convert(r reading, to io.WriterAt) (npy.Header, error) {
	parse, err := r.parser(r.dtype)
	if err != nil {
		return npy.Header{}, err
	}
	size, count := r.dtype.Size, tb.columns()
	c := &conversion{text: tb.text, dialect: tb.sample.dialect, rowSize: count * size, textSize: tb.textSize(), maxRows: r.rows, gap: tb.isGap}
	if tb.picked == nil && tb.Missing == nil {
		c.plain = newPlainRows(c.dialect, r.spelling, r.dtype, true)
	}
	c.convert = func(row *row, elements []byte) (bool, error) {
		isEmpty := allEmpty(row.cells)
		if isEmpty && (!tb.KeepEmpty || !tb.isGap(row)) {
			return false, nil
		}
		if err := tb.checkWidth(row.cells, tb.width); err != nil && !isEmpty {
			return false, err
		}
		for i := range count {
			var cell []byte
			if !isEmpty {
				cell = row.cells[tb.column(i)]
			}
			if tb.isMissing(cell) {
				cell = nil
			}
			if !parse(cell, elements[i*size:][:size]) {
				return false, tb.unreadable(tb.column(i), cell, r.dtype)
			}
		}
		return true, nil
	}
	if err := c.run(to); err != nil {
		return npy.Header{}, err
	}
	if c.gaps.inside() {
		tb.warn(fmt.Sprintf("line %d is empty, and is left out with any like it; copy --keep-empty reads them as missing values", tb.text.line(c.gaps.first-1)))
	}
	h := npy.Header{DType: r.dtype, Shape: layout.Shape{c.rows, count}}
	if count == 1 {
		h.Shape = h.Shape[:1]
	}
	return h, nil
}

// textSize returns the memory that a usual row takes, with its cells.
func (tb *table) textSize() int { return len(tb.sample.rows[tb.first].text) + 12*tb.fullWidth }

var errUnreadable = errors.New("which is no")

func (tb *table) unreadable(column int, cell []byte, t dtype.DType) error {
	if !utf8.Valid(cell) {
		return errs.WithHint(fmt.Errorf("column %s has %.40q, which is not UTF-8", tb.label(column), cell), "save the file as UTF-8; copy --dtype S keeps the bytes")
	}
	return fmt.Errorf("column %s has %.40q, %w %v", tb.label(column), cell, errUnreadable, t)
}
