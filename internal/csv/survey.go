package csv

import (
	"fmt"
	"math/bits"
	"slices"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
)

// findings are what the cells of some rows are like.
type findings struct {
	// picked has the classes in the columns that are read, and others those in the rest.
	picked, others class
	examples       [classCount]example // the first of each class in picked
	// The most bytes and characters in a cell, and the rank of the finest unit of time.
	bytes, characters, rank int
	// filled is the most cells in a row, without the empty ones at its end.
	filled int
	// rows counts those up to the last with a value, gaps included, and gapsAfter the gaps that follow.
	rows, gapsAfter int
	gaps            gaps
	whole           bool // they are those of all the rows, and not of the sample
}

// example is a cell, with its column and the offset of its row.
type example struct {
	cell          string
	column, start int
}

// survey looks at every cell of some of the table's text.
func (tb *table) survey(t Text) (all findings, err error) {
	err = t.eachBlock(tb.sample.dialect, tb.textSize(), func() func(*block) error {
		var r row
		return func(b *block) error {
			var own findings
			for at := 0; at < len(b.text); at += len(r.text) {
				if err := r.split(t, tb.sample.dialect, b, at); err != nil {
					return err
				}
				if err := tb.surveyRow(&r, &own); err != nil {
					return t.at(r.start, err)
				}
			}
			if b.wait() {
				all.add(&own)
			}
			return nil
		}
	})
	all.whole = t.End == tb.text.End
	return all, err
}

func (tb *table) surveyRow(r *row, f *findings) error {
	if allEmpty(r.cells) {
		if tb.isGap(r) {
			f.gapsAfter++
			f.gaps.add(gaps{first: r.start + 1})
		}
		return nil
	}
	// A column that is empty throughout the sample may have values further down.
	filled := min(len(r.cells), tb.fullWidth)
	for filled > tb.width && len(r.cells[filled-1]) == 0 {
		filled--
	}
	filled = max(filled, tb.width)
	if err := tb.checkWidth(r.cells, filled); err != nil {
		return err
	}
	f.filled, f.rows, f.gapsAfter, f.gaps.lastData = max(f.filled, filled), f.rows+f.gapsAfter+1, 0, r.start+1
	count := filled
	if tb.picked != nil {
		count = len(tb.picked)
	}
	for i := range count {
		column := tb.column(i)
		f.note(r.cells[column], tb.classify(r.cells[column]), column, r.start)
	}
	// The other columns can only tell the decimal mark, and are looked at until they have.
	for column := 0; tb.picked != nil && f.others&(point|comma) == 0 && column < tb.width; column++ {
		if !tb.isText[column] {
			f.others |= classify(r.cells[column])
		}
	}
	return nil
}

func (f *findings) note(cell []byte, c class, column, start int) {
	for fresh := c &^ f.picked; fresh != 0; fresh &= fresh - 1 {
		f.examples[bits.TrailingZeros16(uint16(fresh))] = example{string(cell), column, start}
	}
	f.picked |= c
	if len(cell) > f.characters {
		f.bytes, f.characters = max(f.bytes, len(cell)), max(f.characters, utf8.RuneCount(cell))
	}
	if c == date {
		t, _ := parseTime(cell)
		f.rank = max(f.rank, t.rank)
	}
}

// add takes in the findings of the rows that follow.
func (f *findings) add(later *findings) {
	for i := range f.examples {
		if f.picked&(1<<i) == 0 {
			f.examples[i] = later.examples[i]
		}
	}
	f.picked, f.others = f.picked|later.picked, f.others|later.others
	f.bytes, f.characters = max(f.bytes, later.bytes), max(f.characters, later.characters)
	f.rank, f.filled = max(f.rank, later.rank), max(f.filled, later.filled)
	if later.rows > 0 {
		f.rows, f.gapsAfter = f.rows+f.gapsAfter+later.rows, 0
	}
	f.gapsAfter += later.gapsAfter
	f.gaps.add(later.gaps)
}

// first returns the first cell that has any of some classes.
func (f *findings) first(set class) example {
	var found []example
	for i, e := range f.examples {
		if f.picked&set&(1<<i) != 0 {
			found = append(found, e)
		}
	}
	return slices.MinFunc(found, func(a, b example) int { return a.start - b.start })
}

// reading is how a table is turned into an array.
type reading struct {
	spelling
	dtype dtype.DType
	rows  int // negative for all
}

// decide chooses the one reading that suits all the cells, or says why there is none.
func (tb *table) decide(f findings) (r reading, err error) {
	r = reading{spelling: spelling{loose: true}, dtype: tb.DType, rows: -1}
	if tb.KeepEmpty {
		r.rows = f.rows
	}
	if tb.KeepEmpty && f.gaps.inside() || tb.picked == nil && f.filled > tb.width {
		f.picked |= missing
	}
	tb.width = max(tb.width, f.filled)
	if r.dtype.Kind == 0 {
		r.dtype.Kind, err = tb.kind(f)
	}
	switch t := &r.dtype; {
	case err != nil:
		return r, err
	case t.Kind == dtype.KindUnicode && t.Size == 0:
		t.Size = 4 * max(f.characters, 1)
	case t.Kind == dtype.KindBytes && t.Size == 0:
		t.Size = max(f.bytes, 1)
	case t.Kind == dtype.KindDate && t.Unit == "":
		*t = dateType(max(f.rank, dayRank))
	}
	if r.dtype.IsString() || r.dtype.Kind == dtype.KindDate {
		return r, nil
	}
	r.spelling, err = tb.spelling(f)
	if err == nil && tb.DType.Kind == 0 {
		r.dtype, err = tb.numberType(f, r.mark)
	}
	return r, err
}

// refuse returns an error about a cell.
func (tb *table) refuse(e example, why, hint string, args ...any) error {
	return errs.WithHint(tb.text.at(e.start, fmt.Errorf("column %s has %.40q, %s", tb.label(e.column), e.cell, why)), hint, args...)
}

// kind says whether the columns are strings, dates or numbers, for which it gives KindFloat.
func (tb *table) kind(f findings) (dtype.Kind, error) {
	allText := true
	for i := range tb.columns() {
		allText = allText && tb.isText[tb.column(i)]
	}
	switch {
	case allText:
		return dtype.KindUnicode, nil
	case f.picked&(text|date) == 0:
		return dtype.KindFloat, nil
	case f.picked&(text|numbers) == 0:
		return dtype.KindDate, nil
	}
	e, why := f.first(text|date), "among numbers"
	if f.picked&numbers == 0 {
		e, why = f.first(text), "among dates"
	}
	hint := fmt.Sprintf("copy --missing %.40q reads it as a missing value, and --dtype U reads strings", e.cell)
	numeric := tb.list(func(column int) bool { return column != e.column && tb.holdsNumbers(column) }, ",")
	if numeric != "" {
		why += "; the other columns of numbers are " + numeric
	}
	if numeric != "" && !tb.holdsNumbers(e.column) {
		hint = "pick columns by name or number, as in FILE:" + numeric
	}
	return 0, tb.refuse(e, why, "%s", hint)
}

func (tb *table) holdsNumbers(column int) bool {
	hasDate := func(r sampleRow) bool { return column < len(r.classes) && r.classes[column] == date }
	return !tb.isText[column] && !slices.ContainsFunc(tb.sample.rows[tb.first:], hasDate)
}

// spelling works out the decimal mark, and whether the other mark separates thousands.
func (tb *table) spelling(f findings) (spelling, error) {
	if tb.Decimal != 0 {
		return spelling{mark: tb.Decimal, loose: true, grouped: true}, nil
	}
	const hint = "copy --decimal . or --decimal , says which is the decimal mark; the other then separates thousands"
	const points, commas = point | byCommas, comma | byPoints
	s, evidence := spelling{loose: true, grouped: f.picked&(byCommas|byPoints) != 0}, f.picked
	if evidence&(points|commas) == 0 {
		evidence = f.others
	}
	unsure := f.picked & (pointOr | commaOr)
	switch {
	case f.picked&points != 0 && f.picked&commas != 0:
		return s, tb.refuse(f.first(commas), fmt.Sprintf("though there is also %.40q", f.first(points).cell), hint)
	case evidence&commas != 0 && evidence&points == 0:
		s.mark, unsure = ',', unsure&^commaOr
	// Semicolons are the delimiter where the comma is the decimal mark, so beside them a point needs evidence.
	case evidence&points != 0, evidence&commas == 0 && tb.sample.dialect.delimiter != ";":
		s.mark, unsure = '.', unsure&^pointOr
	case f.picked&^(missing|integer|rounded|huge|fractional) == 0 && f.whole:
		s.mark = '.'
	}
	if unsure != 0 && !s.grouped {
		return s, tb.refuse(f.first(unsure), "which could have a decimal mark or a separator of thousands", hint)
	}
	return s, nil
}

// numberType returns int64 if every cell is an integer, and otherwise float64.
func (tb *table) numberType(f findings, mark byte) (dtype.DType, error) {
	fractions := missing | fractional | point | comma | pointOr
	if mark == ',' {
		fractions ^= pointOr | commaOr
	}
	isFloat := f.picked&fractions != 0
	switch {
	case isFloat && f.picked&rounded != 0:
		e := f.first(rounded)
		tb.warnings = append(tb.warnings, fmt.Sprintf("line %d: column %s has %.40s, which is rounded, as other cells call for float64", tb.text.line(e.start), tb.label(e.column), e.cell))
		return dtype.Float64, nil
	case isFloat:
		return dtype.Float64, nil
	case f.picked&huge != 0:
		return dtype.Int64, tb.refuse(f.first(huge), "which is beyond int64", "copy --dtype uint64, float64 or U reads it")
	}
	return dtype.Int64, nil
}
