package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/units"
)

// Rules are the arguments of NumPy's loadtxt or genfromtxt.
type Rules struct {
	DType     dtype.DType // with none, each column gets the first type that suits it
	Delimiter string      // "" for runs of white space
	Widths    []int
	Comments  []string
	Quote     byte
	Skip      int
	MaxRows   int // negative for no limit
	// Columns picks some by number, or ColumnNames by name.
	Columns     []int
	ColumnNames []string
	// Column, if set, gives the rules of a column.
	Column func(ColumnID) ColumnRules

	// Generic is set for genfromtxt, which alone has the rest.
	Generic    bool
	SkipFooter int
	// Names are those of the columns; with NamesFirst, the first line has them. Rename makes them fit for fields.
	Names      []string
	NamesFirst bool
	Rename     func(names []string) []string
	// DefaultName gives that of a field that has none.
	DefaultName func(number int) string
	// Strip drops the spaces around strings. Loose fills in for any cell that cannot be read, and SkipInvalid drops rows of another length.
	Strip, Loose, SkipInvalid bool
}

// ColumnID is the ways to tell a column.
type ColumnID struct {
	Number, FromEnd int // in the text; the second is negative
	Position        int // in the result
	Name            string
}

// ColumnRules are those that may differ from column to column.
type ColumnRules struct {
	// Convert, if set, is given each cell in order, on the caller's goroutine, and returns the text of its value.
	Convert func(cell string) string
	Missing []string
	Fill    string // the text of the value for a missing cell, or "" for NumPy's
}

// ErrValue marks the errors that NumPy raises too, as a ValueError.
var ErrValue = errors.New("")

func valueError(format string, args ...any) error {
	return fmt.Errorf("%w"+format, append([]any{ErrValue}, args...)...)
}

// loader is the state of Load.
type loader struct {
	Rules
	text    Text
	dialect *dialect
	width   int // of the first row
	columns []column
	skipped int // invalid rows
}

// column is one value in each row of the result.
type column struct {
	ColumnRules
	from   int // negative from the row's end
	name   string
	dtype  dtype.DType
	parse  parser
	filler []byte
	// converted holds what Convert gave while the type was worked out, so that it is called once for each cell.
	converted []string
}

// Load writes the elements of a table in C order. They are a vector of records, or else a matrix.
// It also returns how many rows SkipInvalid has left out.
func Load(t Text, r Rules, to io.WriterAt) (h npy.Header, skipped int, err error) {
	l := &loader{Rules: r, dialect: dialect{delimiter: r.Delimiter, widths: r.Widths, quote: r.Quote, comments: r.Comments, strict: true, maxCells: t.maxCells()}.prepare()}
	l.text, err = t.afterLines(r.Skip)
	for _, step := range []func() error{l.readNames, l.dropFooter, l.findWidth, l.chooseColumns, l.chooseTypes} {
		if err == nil {
			err = step()
		}
	}
	if err != nil {
		return h, 0, withLine(err)
	}
	c := &conversion{text: l.text, dialect: l.dialect, textSize: 32 * l.width, maxRows: r.MaxRows, convert: l.convert}
	for i := range l.columns {
		c.rowSize += l.columns[i].dtype.Size
		if l.columns[i].Convert != nil || l.SkipInvalid {
			c.text.Threads = 1
		}
	}
	if l.Columns == nil && c.text.Threads > 1 {
		c.plain = newPlainRows(l.dialect, spelling{mark: '.'}, l.DType, false)
	}
	err = c.run(to)
	h = npy.Header{DType: l.DType, Shape: layout.Shape{c.rows, len(l.columns)}}
	if l.DType.IsRecord() {
		h.Shape = h.Shape[:1]
	}
	return h, l.skipped, withLine(err)
}

// readNames takes them from the first line that has any, even if it is a comment.
func (l *loader) readNames() error {
	if !l.NamesFirst {
		return nil
	}
	plain := *l.dialect
	plain.comments = nil
	return l.text.eachRow(plain.prepare(), func(r *row) error {
		line := string(r.text)
		if len(l.Comments) > 0 && strings.Contains(line, l.Comments[0]) {
			line = strings.Join(strings.Split(line, l.Comments[0])[1:], "")
		}
		cells, _, _, err := l.dialect.split([]byte(line), nil)
		for _, cell := range cells {
			l.Names = append(l.Names, string(bytes.TrimSpace(cell)))
		}
		l.text.Start = r.start + len(r.text)
		if err == nil && len(cells) > 0 {
			return errEnough
		}
		return err
	})
}

func (l *loader) dropFooter() error {
	if l.SkipFooter <= 0 {
		return nil
	}
	var starts []int // of the last rows so far
	err := l.text.eachRow(l.dialect, func(r *row) error {
		if len(r.cells) > 0 {
			starts = append(starts[max(len(starts)+1-l.SkipFooter, 0):], r.start)
		}
		return nil
	})
	if len(starts) > 0 {
		l.text.End = starts[0]
	}
	return err
}

func (l *loader) findWidth() error {
	if l.NamesFirst {
		l.width = len(l.Names)
		return nil
	}
	return l.text.eachRow(l.dialect, func(r *row) error {
		l.width = len(r.cells)
		if l.width > 0 {
			return errEnough
		}
		return nil
	})
}

func (l *loader) chooseColumns() error {
	if l.Names != nil {
		l.Names = l.Rename(l.Names)
	} else if l.Generic {
		for _, f := range l.DType.RecordFields() {
			l.Names = append(l.Names, f.Name)
		}
	}
	for _, name := range l.ColumnNames {
		if !slices.Contains(l.Names, name) {
			return valueError("%q is not among the names of the columns", name)
		}
		l.Columns = append(l.Columns, slices.Index(l.Names, name))
	}
	count := max(l.width, 1)
	if l.Columns != nil {
		count = len(l.Columns)
	}
	l.columns = make([]column, count)
	for i := range l.columns {
		c := &l.columns[i]
		c.from = i
		if l.Columns != nil {
			c.from = l.Columns[i]
		}
		number, named := c.from, i
		if number < 0 {
			number += l.width
		}
		if len(l.Names) > count {
			named = number
		}
		if l.Generic {
			c.from = number
		}
		if 0 <= named && named < len(l.Names) {
			c.name = l.Names[named]
		}
		if l.Column != nil {
			c.ColumnRules = l.Column(ColumnID{number, number - l.width, i, c.name})
		}
	}
	return nil
}

// leaves returns the types of the values in an element, in order.
func leaves(t dtype.DType) (types []dtype.DType, size int) {
	if !t.IsRecord() {
		return []dtype.DType{t}, t.Size
	}
	for _, f := range t.RecordFields() {
		inner, innerSize := leaves(f.Type)
		types, size = append(types, slices.Repeat(inner, min(f.Count(), MaxColumns))...), size+f.Count()*innerSize
	}
	return types, size
}

// chooseTypes gives each column its type and its parser, and makes DType that of the result.
func (l *loader) chooseTypes() (err error) {
	types, size := leaves(l.DType)
	fields := l.DType.RecordFields()
	if l.Generic && len(l.Columns) > 0 && len(fields) == len(types) && len(fields) > len(l.Columns) {
		return errors.New("a dtype with more fields than usecols picks is not supported")
	}
	switch {
	case size != l.DType.Size:
		return errors.New("text cannot be read as records that have padding")
	case !l.DType.IsRecord():
		types = slices.Repeat(types, len(l.columns))
	case l.width == 0 && l.Columns == nil:
		l.columns = make([]column, len(types))
	case len(types) != len(l.columns):
		return valueError("the dtype takes %d columns, but there are %d", len(types), len(l.columns))
	}
	for i := range l.columns {
		l.columns[i].dtype = types[i]
	}
	if err := l.completeTypes(); err != nil {
		return err
	}
	l.DType = l.resultType(fields)
	for i := range l.columns {
		c := &l.columns[i]
		if i > 0 && c.dtype == l.columns[i-1].dtype {
			c.parse = l.columns[i-1].parse
		} else if c.parse, err = l.parser(c.dtype); err != nil {
			return err
		}
		if l.Generic && !c.dtype.IsString() {
			c.filler = make([]byte, c.dtype.Size)
			fillWith(c.filler, c.dtype, c.Fill)
		}
	}
	return nil
}

// fillWith stores the value of a missing cell.
func fillWith(element []byte, t dtype.DType, value string) {
	parse, _ := spelling{mark: '.', loose: true}.parser(t) // the column has one
	if v, err := strconv.ParseFloat(value, 64); err == nil && (t.Kind == dtype.KindInt || t.Kind == dtype.KindUint) && v != math.Trunc(v) {
		value = fmt.Sprint(math.Trunc(v))
	}
	switch {
	case value != "" && parse([]byte(value), element):
	case t.Kind == dtype.KindInt || t.Kind == dtype.KindUint:
		copy(element, bytes.Repeat([]byte{0xff}, t.Size))
	case t.Kind == dtype.KindBool:
		element[0] = 0
	default:
		parse(nil, element)
	}
}

func (l *loader) parser(t dtype.DType) (parser, error) {
	parse, err := spelling{mark: '.'}.parser(t)
	switch {
	case err != nil || !l.Generic:
		return parse, err
	case t.Kind == dtype.KindBool:
		return func(cell, element []byte) bool { return isBool(trimSpaces(cell)) && parse(cell, element) }, nil
	case (t.Kind == dtype.KindInt || t.Kind == dtype.KindUint) && t.Size < 8:
		// genfromtxt reads these by way of a float.
		return func(cell, element []byte) bool {
			v, ok := spelling{mark: '.'}.float(trimSpaces(cell))
			return ok && parse(strconv.AppendFloat(nil, math.Trunc(v), 'f', 0, 64), element)
		}, nil
	}
	return parse, nil
}

func isBool(cell []byte) bool {
	return bytes.EqualFold(cell, []byte("true")) || bytes.EqualFold(cell, []byte("false"))
}

// candidates are the types that a column may get, in the order that they are tried.
var candidates = []dtype.DType{dtype.Bool, dtype.Int64, dtype.Float64, dtype.Complex128, {Kind: dtype.KindUnicode}}

func isOpen(t dtype.DType) bool {
	return t.Kind == 0 || t.IsString() && t.Size == 0 || t.Kind == dtype.KindDate && t.Unit == ""
}

// completeTypes reads the text once for what the dtype leaves open: a kind, a string's width or a date's unit.
func (l *loader) completeTypes() error {
	if !slices.ContainsFunc(l.columns, func(c column) bool { return isOpen(c.dtype) }) {
		return nil
	}
	parsers, element := make([]parser, len(candidates)), make([]byte, dtype.Complex128.Size)
	for i, t := range candidates {
		parsers[i], _ = l.parser(t) // each of them has one
	}
	type seen struct{ candidate, bytes, characters, rank int }
	found, rows := make([]seen, len(l.columns)), 0
	err := l.text.eachRow(l.dialect, func(r *row) error {
		if rows == l.MaxRows {
			return errEnough
		}
		if len(r.cells) == 0 || l.checkWidth(r.cells) != nil {
			return nil //nolint:nilerr // the conversion reports it
		}
		rows++
		for i := range l.columns {
			c, f := &l.columns[i], &found[i]
			if !isOpen(c.dtype) {
				continue
			}
			cell := l.cell(c, r.cells)
			if c.Convert != nil {
				c.converted = append(c.converted, c.Convert(string(cell)))
				cell = []byte(c.converted[rows-1])
			}
			f.bytes, f.characters = max(f.bytes, len(cell)), max(f.characters, utf8.RuneCount(cell))
			if t, ok := parseTime(trimSpaces(cell)); ok {
				f.rank = max(f.rank, t.rank)
			}
			for c.dtype.Kind == 0 && f.candidate < len(candidates)-1 && !c.isMissing(cell) && !parsers[f.candidate](cell, element[:candidates[f.candidate].Size]) {
				f.candidate++
			}
		}
		return nil
	})
	for i, f := range found {
		t := &l.columns[i].dtype
		if t.Kind == 0 {
			*t = candidates[f.candidate]
		}
		switch {
		case !isOpen(*t):
		case t.Kind == dtype.KindDate:
			*t = dateType(f.rank)
		case t.Kind == dtype.KindBytes:
			t.Size = max(f.bytes, 1)
		default:
			t.Size = 4 * max(f.characters, 1)
		}
	}
	return err
}

// resultType returns one type for all the columns if they can share one, and otherwise a record.
func (l *loader) resultType(given []dtype.Field) dtype.DType {
	if l.DType.IsRecord() && len(given) != len(l.columns) {
		return l.DType
	}
	common := l.columns[0].dtype
	for _, c := range l.columns {
		if c.dtype.Kind != common.Kind {
			common = dtype.DType{}
			break
		}
		if c.dtype.Size > common.Size || rankOf(c.dtype) > rankOf(common) {
			common = c.dtype
		}
	}
	if common.Kind != 0 && l.Names == nil && !l.DType.IsRecord() {
		for i := range l.columns {
			l.columns[i].dtype = common
		}
		return common
	}
	fields, size := make([]dtype.Field, len(l.columns)), 0
	for i, c := range l.columns {
		fields[i] = dtype.Field{Name: c.name, Type: c.dtype, Offset: size}
		size += c.dtype.Size
		if c.name == "" && given != nil {
			fields[i].Name = given[i].Name
		} else if c.name == "" {
			fields[i].Name = l.DefaultName(max(i-len(l.Names), 0))
		}
	}
	return dtype.Record(fields, size)
}

func (c *column) isMissing(cell []byte) bool {
	cell = trimSpaces(cell)
	return len(cell) == 0 || slices.Contains(c.Missing, string(cell))
}

func (l *loader) checkWidth(cells [][]byte) error {
	if l.Columns == nil && len(cells) != l.width {
		return valueError("%s, where the rows above have %d", units.Count(len(cells), "column", "columns"), l.width)
	}
	for i := 0; l.Columns != nil && i < len(l.columns); i++ {
		if from := l.columns[i].from; from >= len(cells) || from < -len(cells) {
			return valueError("there is no column %d in a row of %d", from, len(cells))
		}
	}
	return nil
}

// cell returns a column's cell in a row that has passed checkWidth.
func (l *loader) cell(c *column, cells [][]byte) []byte {
	at := (c.from + len(cells)) % len(cells)
	cell := cells[at]
	if l.Strip {
		return trimSpaces(cell)
	}
	// genfromtxt strips the line before it cuts it.
	if l.Generic && l.Widths == nil && at == 0 {
		cell = bytes.TrimLeft(cell, " ")
	}
	if l.Generic && l.Widths == nil && at == len(cells)-1 {
		cell = bytes.TrimRight(cell, " ")
	}
	return cell
}

func (l *loader) convert(r *row, elements []byte) (bool, error) {
	if len(r.cells) == 0 {
		return false, nil
	}
	if err := l.checkWidth(r.cells); err != nil && l.SkipInvalid {
		l.skipped++
		return false, nil
	} else if err != nil {
		return false, err
	}
	for i := range l.columns {
		c := &l.columns[i]
		cell, element := l.cell(c, r.cells), elements[:c.dtype.Size]
		if len(c.converted) > 0 {
			cell, c.converted = []byte(c.converted[0]), c.converted[1:]
		} else if c.Convert != nil {
			cell = []byte(c.Convert(string(cell)))
		}
		switch {
		case c.parse(cell, element):
		case c.Convert != nil && c.store(cell, element):
		case c.filler != nil && (l.Loose || c.isMissing(cell)):
			copy(element, c.filler)
		default:
			return false, valueError("could not convert string %.60q in column %d to %v", cell, (c.from+len(r.cells))%len(r.cells), c.dtype)
		}
		elements = elements[c.dtype.Size:]
	}
	return true, nil
}

// store casts what a converter has returned, where that is a bool for a number or a float for an integer.
func (c *column) store(value, element []byte) bool {
	v, err := strconv.ParseFloat(string(value), 64)
	if isBool(value) {
		v, err = float64(boolByte(value[0]|0x20 == 't')), nil
	}
	return err == nil && c.parse(strconv.AppendFloat(nil, math.Trunc(v), 'f', 0, 64), element)
}
