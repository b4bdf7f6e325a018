package csv

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"gpuarr/internal/units"
)

// A sample has at most sampleRows rows. Past sampleBytes it grows only until it has leastSampleRows, or memory is short.
const (
	sampleRows, leastSampleRows = 1000, 4
	sampleBytes                 = 128 * units.KiB
)

// sample is the first rows of a text that have any value, as one dialect cuts them.
type sample struct {
	dialect *dialect
	rows    []sampleRow
	// width is the usual number of cells in the later rows, which are past any title.
	width   int
	failure error // that ended it early
}

// sampleRow keeps a row's text and not its cells, which take many times the room.
type sampleRow struct {
	text     []byte
	start    int
	classes  []class
	filled   int    // the cells, without the empty ones at the end
	valued   int    // bytes in the cells that are numbers or dates
	afterGap bool   // an empty row comes before it
	comment  []byte // the last comment since the row before
}

// takeSample shares with other samples the texts of rows, by where they start, as a row may take megabytes.
func takeSample(t Text, delimiter string, o Options, texts map[int][]byte) *sample {
	s := &sample{dialect: dialect{delimiter: delimiter, quote: '"', comments: []string{"#"}, maxCells: t.maxCells()}.prepare()}
	var next sampleRow
	size := 0
	s.failure = t.eachRow(s.dialect, func(r *row) error {
		switch {
		case r.isComment:
			next.comment = append(next.comment[:0], r.text...)
			return nil
		case allEmpty(r.cells):
			next.afterGap = true
			return nil
		}
		if len(texts[r.start]) != len(r.text) {
			texts[r.start] = bytes.Clone(r.text)
		}
		next.text, next.start, next.classes = texts[r.start], r.start, make([]class, len(r.cells))
		for i, cell := range r.cells {
			next.classes[i] = o.classify(cell)
			if len(cell) > 0 {
				next.filled = i + 1
			}
			if next.classes[i]&values != 0 {
				next.valued += len(cell)
			}
		}
		s.rows, size, next = append(s.rows, next), size+len(r.text), sampleRow{}
		if len(s.rows) == sampleRows || size >= sampleBytes && len(s.rows) >= leastSampleRows || size > t.Memory/4*3 && len(s.rows) > 1 {
			return errEnough
		}
		return nil
	})
	counts := map[int]int{}
	for _, r := range s.laterRows() {
		counts[len(r.classes)]++
		if counts[len(r.classes)] > counts[s.width] {
			s.width = len(r.classes)
		}
	}
	return s
}

// laterRows returns the second half of the rows from the first that has a value on.
func (s *sample) laterRows() []sampleRow {
	rows := s.rows[max(slices.IndexFunc(s.rows, func(r sampleRow) bool { return r.valued > 0 }), 0):]
	if len(rows) <= 2 && !slices.ContainsFunc(rows, func(r sampleRow) bool { return r.has(text) }) {
		return rows
	}
	return rows[len(rows)/2:]
}

func (r sampleRow) has(set class) bool {
	return slices.ContainsFunc(r.classes, func(c class) bool { return c&set != 0 })
}

// firstCell spares a wide row the strings of all its cells.
func (s *sample) firstCell(line []byte) string {
	cell, _, _ := s.dialect.cell(line, 0) // it has been split before
	return string(cell)
}

func (s *sample) cells(line []byte) []string {
	cells, _, _, _ := s.dialect.split(line, nil) // it has been split before
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = string(cell)
	}
	return names
}

// score says how well the dialect explains the text: by the bytes that it makes values of, and then by the rows of one width.
func (s *sample) score() (valued, regular int) {
	for _, r := range s.rows[:min(len(s.rows), sampleRows/2)] {
		valued += r.valued
		if len(r.classes) == s.width {
			regular++
		}
	}
	return valued, regular
}

func (s *sample) has(set class) bool {
	return slices.ContainsFunc(s.rows, func(r sampleRow) bool { return r.has(set) })
}

func (s *sample) laterRowsHave(set class) bool {
	return slices.ContainsFunc(s.laterRows(), func(r sampleRow) bool { return r.has(set) })
}

// noDelimiter cuts no row, as a line's end comes first.
const noDelimiter = "\n"

// sniff returns a sample in the dialect that suits a text best.
func sniff(t Text, o Options) *sample {
	texts := map[int][]byte{}
	take := func(delimiter string) *sample { return takeSample(t, delimiter, o, texts) }
	if o.Delimiter != "" {
		return take(strings.Trim(o.Delimiter, " "))
	}
	whole := take(noDelimiter)
	if len(whole.rows) == 0 && errors.Is(whole.failure, errTooLong) {
		return whole
	} else if len(whole.rows) > 0 {
		// Excel's own way to name the delimiter.
		named, ok := strings.CutPrefix(strings.Trim(string(whole.rows[0].text), "\"\r\n"), "sep=")
		if ok && len(named) == 1 {
			t.Start = whole.rows[0].start + len(whole.rows[0].text)
			return take(named)
		}
	}
	var best *sample
	bestValued, bestRegular := -1, -1
	for _, delimiter := range []string{"\t", ";", ",", "|"} {
		if whole.failure == nil && !slices.ContainsFunc(whole.rows, func(r sampleRow) bool { return bytes.Contains(r.text, []byte(delimiter)) }) {
			continue
		}
		s := take(delimiter)
		if errors.Is(s.failure, errTooWide) && len(s.rows) == 0 {
			return s
		}
		valued, regular := s.score()
		if s.width > 1 && (valued > bestValued || valued == bestValued && regular > bestRegular) {
			best, bestValued, bestRegular = s, valued, regular
		}
	}
	// Rows such as 1,234 are one number each if the user has said what the comma in a number means.
	if o.Decimal != 0 && !whole.laterRowsHave(text) && (o.Decimal == ',' || best == nil || len(best.rows[0].classes) == 1) && !whole.hasSpaces() {
		return whole
	}
	if best == nil && whole.failure == nil && !whole.laterRowsHave(text) && (o.Decimal == 0 || !whole.hasSpaces()) {
		return take(",")
	}
	isClean := best != nil && !best.laterRowsHave(text)
	if isClean && (best.dialect.delimiter != "\t" || !best.has(text)) {
		return best
	}
	spaced := take("")
	valued, regular := spaced.score()
	isTable := spaced.width > 1 && valued > 0 && 2*regular >= min(len(spaced.rows), sampleRows/2)
	switch {
	case isClean && spaced.has(text): // unless rows of tabs follow rows of spaces, the text is a header
		return best
	case isTable && (best == nil || valued > bestValued && !spaced.laterRowsHave(text)):
		return spaced
	case best != nil:
		return best
	}
	return take(",")
}

// isRegular reports whether there are several rows, all of the same several cells.
func (s *sample) isRegular() bool {
	return s.width > 1 && len(s.rows) > 1 && !slices.ContainsFunc(s.rows, func(r sampleRow) bool { return len(r.classes) != s.width })
}

func (s *sample) hasSpaces() bool {
	return slices.ContainsFunc(s.laterRows(), func(r sampleRow) bool { return bytes.ContainsRune(bytes.TrimSpace(r.text), ' ') })
}
