package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/units"
)

// frame is where the data of a table lies, and what its columns are called.
type frame struct {
	first int // the first row of the sample that is data
	// A row has width cells, and may have empty ones after those, up to fullWidth.
	width, fullWidth int
	// names are those of the header, and then of any rows above it that could be one too.
	names [][]string
	// isText marks the columns that hold more text than values.
	isText   []bool
	warnings []string
}

var errNoRows = errors.New("there is no row of values")

// frame finds the header and the first row of data. wanted are the names of columns that the user has asked for.
func (s *sample) frame(t Text, o Options, wanted []string) (f frame, err error) {
	if len(s.rows) == 0 {
		return f, errNoRows
	}
	valued := s.valuedColumns()
	header := s.aboveFaults(s.header(valued, wanted), valued)
	f.first = header + 1
	if f.first == len(s.rows) {
		return f, errs.WithHint(fmt.Errorf("there is a header, %.80q, and no row under it", bytes.TrimSpace(s.rows[header].text)), "check that the file is whole")
	}
	f.fullWidth = len(s.rows[f.first].classes)
	if header >= 0 && len(s.rows[header].classes) == s.width {
		f.fullWidth = s.width
	}
	for _, r := range s.rows[f.first:] {
		if len(r.classes) == r.filled+1 && r.filled == f.fullWidth && len(r.classes) == s.width {
			f.fullWidth++ // the first row lacks the separator that ends the others
		}
		f.width = max(f.width, min(r.filled, f.fullWidth))
	}
	if header >= 0 {
		err = s.checkHeader(t, o, header, wanted, &f)
	} else {
		s.noteHeadless(t, &f)
	}
	if err == nil && o.Delimiter == "" {
		err = cmp.Or(s.checkCommas(t, header, f), s.checkSpaces(t, header, f))
	}
	s.findNames(header, &f)
	f.isText = make([]bool, f.fullWidth)
	for i := range f.isText {
		f.isText[i] = balance(s.rows[f.first:], i) < 0
	}
	s.noteComments(t, &f)
	return f, err
}

// balance returns how many more values than texts a column has.
func balance(rows []sampleRow, column int) (n int) {
	for _, r := range rows {
		switch {
		case column >= len(r.classes):
		case r.classes[column]&values != 0:
			n++
		case r.classes[column] == text:
			n--
		}
	}
	return n
}

// valuedColumns marks those that hold numbers or dates.
func (s *sample) valuedColumns() []bool {
	valued, later := make([]bool, s.width), s.laterRows()
	for i := range valued {
		hasValue := func(r sampleRow) bool { return i < len(r.classes) && r.classes[i]&values != 0 }
		valued[i] = balance(later, i) >= 0 && slices.ContainsFunc(s.rows, hasValue)
	}
	return valued
}

// header returns the index of the header's row, or -1 if there is none.
func (s *sample) header(valued []bool, wanted []string) int {
	if !slices.Contains(valued, true) {
		if !s.has(text) {
			return -1
		}
		return slices.IndexFunc(s.rows, func(r sampleRow) bool { return len(r.classes) == s.width && (r.filled > 1 || !s.laterRowsFill(2)) })
	}
	header := -1
	for i, r := range s.rows {
		textForValue, value := false, false
		for column, c := range r.classes[:min(len(r.classes), len(valued))] {
			textForValue, value = textForValue || valued[column] && c == text, value || valued[column] && c&values != 0
		}
		switch {
		case textForValue, r.has(text) && !value && (r.filled == 1 && header < 0 || len(r.classes) != s.width):
			header = i
		case value && len(r.classes) == s.width:
			if s.isPandasHeader(i) || s.hasNames(r, wanted) {
				return i
			}
			return header
		}
	}
	return header
}

// aboveFaults returns a header's row, unless that is rather data with some text among its numbers. A row is that
// if it has values as the data does, and either lies under a row of names or has a cell that stands for no value.
func (s *sample) aboveFaults(header int, valued []bool) int {
	hasValue := func(r sampleRow) bool {
		for column, c := range r.classes[:min(len(r.classes), len(valued))] {
			if valued[column] && c&values != 0 {
				return len(r.classes) == s.width
			}
		}
		return false
	}
	if header < 0 || !hasValue(s.rows[header]) || s.isPandasHeader(header) {
		return header
	}
	above := header
	for above >= 0 && hasValue(s.rows[above]) {
		above--
	}
	hasNames := above >= 0 && !s.rows[above+1].afterGap && len(s.rows[above].classes) == s.width && s.rows[above].filled >= max(s.width-1, 2)
	if hasNames || slices.ContainsFunc(s.cells(s.rows[header].text), standsForNoValue) {
		return above
	}
	return header
}

func standsForNoValue(cell string) bool {
	return slices.Contains(spreadsheetErrors, cell) || slices.Contains([]string{"n/a", "null", "none", "?", "-", "--"}, strings.ToLower(cell))
}

func (s *sample) laterRowsFill(cells int) bool {
	return slices.ContainsFunc(s.laterRows(), func(r sampleRow) bool { return r.filled >= cells })
}

// isPandasHeader reports whether a row has an empty first cell that 0, 1, 2 follow, downwards or across.
func (s *sample) isPandasHeader(i int) bool {
	if s.firstCell(s.rows[i].text) != "" || i+1 == len(s.rows) {
		return false
	}
	cells := s.cells(s.rows[i].text)
	if slices.Contains(cells[1:], "") {
		return false
	}
	var index []string
	for _, r := range s.rows[i+1 : min(i+4, len(s.rows))] {
		index = append(index, s.firstCell(r.text))
	}
	return counts(index) || len(cells) > 2 && counts(cells[1:])
}

// counts reports whether some cells are 0, 1, 2 and so on.
func counts(cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// hasNames reports whether a row of text and numbers, such as "city,2020,2021", has a name that picks no column by its number.
func (s *sample) hasNames(r sampleRow, wanted []string) bool {
	return r.has(text) && slices.ContainsFunc(wanted, func(name string) bool {
		number, err := strconv.Atoi(name)
		return err == nil && number >= s.width && slices.Contains(s.cells(r.text), name)
	})
}

// checkHeader refuses a header that does not fit the data, or that would hide data above it.
func (s *sample) checkHeader(t Text, o Options, header int, wanted []string, f *frame) error {
	h, data := s.rows[header], s.rows[f.first]
	skip := func(to sampleRow) string { return fmt.Sprint("copy --skip ", t.line(to.start)-1) }
	numeric := 0
	for _, r := range s.rows[:header] {
		if !r.has(text) {
			numeric += r.filled
		}
		if numeric > 1 && o.Skip == 0 {
			err := fmt.Errorf("%.60q looks like a header, but there are rows of numbers above it", bytes.TrimSpace(h.text))
			return errs.WithHint(t.at(h.start, err), "%s starts at that line", skip(h))
		}
	}
	switch {
	case len(h.classes) == 1 && f.width > 1 && countNumbers(h.text) == f.width:
		err := fmt.Errorf("%.60q is numbers with another delimiter than the rows below have", bytes.TrimSpace(h.text))
		return errs.WithHint(t.at(h.start, err), "if that is only a title, %s leaves it out", skip(data))
	case len(h.classes) >= f.width && h.filled <= f.fullWidth:
		f.width = max(f.width, h.filled)
		if h.has(numbers) && h.has(text) && h.filled > 1 && !s.hasNames(h, wanted) {
			f.warnings = append(f.warnings, fmt.Sprintf("line %d is taken for the header, though some of its cells are numbers", t.line(h.start)))
		}
	case h.filled > 1 && s.dialect.delimiter != "" && !data.afterGap:
		err := fmt.Errorf("%s, but the header above it has %d", units.Count(len(data.classes), "cell", "cells"), h.filled)
		return errs.WithHint(t.at(data.start, err), "if that is only a title, %s leaves it out", skip(data))
	}
	return nil
}

// countNumbers returns how many a line has between any of the usual delimiters, or 0 if it has anything else.
func countNumbers(line []byte) (count int) {
	for word := range bytes.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n,;|", r) }) {
		if classify(word)&numbers == 0 {
			return 0
		}
		count++
	}
	return count
}

// noteHeadless warns of a first row that may be the header that pandas gives to columns without names.
func (s *sample) noteHeadless(t Text, f *frame) {
	if len(s.rows) > 1 && f.width > 1 && s.firstCell(s.rows[0].text) == "0" && counts(s.cells(s.rows[0].text)) && s.rows[1].has(numbers&^integer) {
		line := t.line(s.rows[0].start)
		f.warnings = append(f.warnings, fmt.Sprintf("line %d is taken for data, though it may only number the columns; copy --skip %[1]d leaves it out", line))
	}
}

// checkCommas refuses rows such as 1,05, if there is a sign that each is one number and not two.
func (s *sample) checkCommas(t Text, header int, f frame) error {
	data := s.rows[f.first:]
	if s.dialect.delimiter != "," || f.width != 2 || slices.ContainsFunc(data, func(r sampleRow) bool { return classify(bytes.TrimSpace(r.text))&numbers == 0 }) {
		return nil
	}
	sign := slices.IndexFunc(data, func(r sampleRow) bool {
		_, second, _ := bytes.Cut(bytes.TrimSpace(r.text), []byte{','})
		return len(second) > 1 && second[0] == '0'
	})
	switch {
	case header >= 0 && len(s.rows[header].classes) > 1:
		return nil
	case header >= 0 && !data[0].afterGap:
		sign = 0
	case sign < 0:
		return nil
	}
	err := fmt.Errorf("%.40q could be one number or two", bytes.TrimSpace(data[sign].text))
	return errs.WithHint(t.at(data[sign].start, err), "copy --delimiter , reads two; --decimal , or --decimal . reads one")
}

// checkSpaces refuses rows such as 1 234 under a single name, as a space may separate thousands.
func (s *sample) checkSpaces(t Text, header int, f frame) error {
	data := s.rows[f.first:]
	isNoGroups := func(r sampleRow) bool {
		return classify(bytes.ReplaceAll(bytes.TrimSpace(r.text), []byte{' '}, []byte{'\''}))&numbers == 0
	}
	if s.dialect.delimiter != "" || header < 0 || len(s.rows[header].classes) > 1 || f.width < 2 || data[0].afterGap || slices.ContainsFunc(data, isNoGroups) {
		return nil
	}
	err := fmt.Errorf("%.40q could be one number or several", bytes.TrimSpace(data[0].text))
	return errs.WithHint(t.at(data[0].start, err), "copy --delimiter space reads several; --delimiter ';' --decimal , reads one")
}

// noteComments warns of one that may be a row whose first cell is such text as #ff0000.
func (s *sample) noteComments(t Text, f *frame) {
	for _, r := range s.rows[max(f.first, 1):] {
		rest := bytes.TrimPrefix(bytes.TrimSpace(r.comment), []byte{'#'})
		if f.width > 1 && f.isText[0] && len(rest) > 0 && !isSpace(rest[0]) && len(s.cells(rest)) == f.width {
			f.warnings = append(f.warnings, fmt.Sprintf("%.40q, above line %d, is taken for a comment; quotes around its first cell make it a row",
				bytes.TrimSpace(r.comment), t.line(r.start)))
			return
		}
	}
}

// findNames takes them from the header and the rows above it, and from a comment above the data, as savetxt writes one.
func (s *sample) findNames(header int, f *frame) {
	add := func(names []string) {
		if len(names) >= f.width && !slices.ContainsFunc(names[f.width:], func(name string) bool { return name != "" }) {
			f.names = append(f.names, names[:f.width])
		}
	}
	for _, r := range slices.Backward(s.rows[:header+1]) {
		add(s.cells(r.text))
	}
	if comment := bytes.TrimLeft(s.rows[f.first].comment, "# "); len(comment) > 0 {
		add(s.cells(comment))
		add(strings.Fields(string(comment)))
	}
}
