package script

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"gpuarr/internal/csv"
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/pretty"
	"gpuarr/internal/units"
)

func savetxt(in *interpreter, args []Value) Value {
	textOr := func(i int, omitted string) string {
		if isAbsent(args[i]) {
			return omitted
		}
		return text(args[i])
	}
	newline, comments := textOr(4, "\n"), textOr(7, "# ")
	remark := func(i int) string {
		if textOr(i, "") == "" {
			return ""
		}
		return comments + strings.ReplaceAll(text(args[i]), "\n", "\n"+comments) + newline
	}
	table := ops.Native(in.content(args[1]))
	if rank := len(table.Shape()); rank != 1 && (rank != 2 || table.DType().IsRecord()) {
		raise(valueError, "Expected 1D or 2D array, got %dD array instead", rank)
	}
	row := in.rowFormat(table, args[2], textOr(3, " "), newline)
	write, finish := in.textTarget(args[0], args[8])
	write(remark(5))
	in.writeRows(table, row, write)
	write(remark(6))
	finish()
	return none{}
}

// textTarget returns the functions that write to a file of some name, or to one that is open, and that end the writing.
func (in *interpreter) textTarget(target, encoding Value) (write func(string), finish func()) {
	switch file := target.(type) {
	case textWriter:
		return func(s string) { file.write(in, s) }, func() {}
	case *binaryFile:
		return func(s string) {
			in.allocate(len(s), 1)
			file.append(in, graph.Literal(dtype.Uint8, layout.Shape{len(s)}, []byte(s)))
		}, func() {}
	}
	name := text(target)
	if strings.HasSuffix(name, ".bz2") || strings.HasSuffix(name, ".xz") || strings.HasSuffix(name, ".lzma") {
		fail("savetxt compresses only a file whose name ends in .gz")
	}
	file := in.openText(name, "w", encoding, none{})
	if !strings.HasSuffix(name, ".gz") {
		return func(s string) { file.write(in, s) }, func() { file.exit(in) }
	}
	packed := gzip.NewWriter(file.document)
	encoded := file.encoding.NewEncoder().Writer(packed)
	return func(s string) { must(encoded.Write([]byte(s))) }, func() {
		check(packed.Close())
		file.exit(in)
	}
}

// writeRows has a few rows at a time worked out, and formats them on all threads.
func (in *interpreter) writeRows(table graph.Array, row *rowFormat, write func(string)) {
	const slabBytes = 256 * units.KiB
	rows, size := table.Shape()[0], table.Shape()[1:].Size()*table.DType().Size
	step := max(slabBytes/max(size, row.least), 1)
	if _, isStored := table.(*graph.Source); !isStored && rows > step && in.canFlush() {
		table = in.materialise(table)
	}
	in.hold(table)
	var lines bytes.Buffer
	for first := 0; first < rows; first += step {
		count := min(step, rows-first)
		w := csv.NewWriter(&lines, nil, size, count, in.needHost().Inputs().Threads, row.append)
		must(w.Write(in.read(table.View(graph.Band(table.Shape(), 0, first, count)))[0]))
		check(w.Close())
		if row.notFinite.Load() {
			raise(valueError, "cannot convert float NaN or infinity to integer")
		}
		write(lines.String())
		lines.Reset()
	}
}

// rowFormat turns the bytes of a row into a line. It needs no interpreter, so any thread may use it.
type rowFormat struct {
	cells     []cellFormat
	end       string
	least     int // bytes in a line
	isComplex bool
	notFinite atomic.Bool // a value has had no integer
}

// cellFormat is a value in a row, with the text before it.
type cellFormat struct {
	before string
	spec
	dtype.Field
}

// valuesOf returns where each of those in a row lies.
func valuesOf(table graph.Array) []dtype.Field {
	t := table.DType()
	values := t.RecordFields()
	if !t.IsRecord() {
		part := t
		if t.Kind == dtype.KindComplex {
			part = t.Component()
		}
		for i := range checkLength(table.Shape()[1:].Size() * max(t.Size/max(part.Size, 1), 1)) {
			values = append(values, dtype.Field{Type: part, Offset: i * part.Size})
		}
	}
	if slices.ContainsFunc(values, func(f dtype.Field) bool { return f.Shape != nil || f.Type.IsRecord() }) {
		fail("savetxt does not take records that have arrays or records for fields")
	}
	return values
}

// rowFormat reads savetxt's fmt: one for each column, one for all, or one for the whole row.
func (in *interpreter) rowFormat(table graph.Array, given Value, delimiter, newline string) *rowFormat {
	values, row := valuesOf(table), &rowFormat{isComplex: table.DType().Kind == dtype.KindComplex}
	columns := len(values)
	if row.isComplex {
		columns /= 2
	}
	if isAbsent(given) {
		given = "%.18e"
	}
	var format string
	if each, several := sequence(given); several && len(each) != columns {
		raise(attributeError, "fmt has wrong shape.  %s", in.str(given))
	} else if several {
		format = strings.Join(in.texts(each), delimiter)
	} else {
		format = text(given)
	}
	if count := strings.Count(format, "%"); !isSequence(given) && count == 1 {
		if row.isComplex {
			format = " (" + format + "+" + format + "j)"
		}
		checkLength(columns * (len(format) + len(delimiter)))
		format = strings.Join(slices.Repeat([]string{format}, columns), delimiter)
	} else if !isSequence(given) && count != len(values) {
		raise(valueError, "fmt has wrong number of %% formats:  %s", format)
	}
	mismatch := func() Value {
		raise(typeError, "Mismatch between array dtype ('%v') and format specifier ('%.200s')", table.DType(), format)
		return nil
	}
	for rest := format; ; {
		before, after, found := strings.Cut(rest, "%")
		row.end += before
		if !found {
			break
		}
		if strings.HasPrefix(after, "%") {
			row.end, rest = row.end+"%", after[1:]
			continue
		}
		conversion := scanner(after)
		s := in.parseConversion(&conversion, mismatch)
		if len(row.cells) == len(values) || !s.suits(values[len(row.cells)].Type) {
			mismatch()
		}
		row.cells = append(row.cells, cellFormat{row.end, s, values[len(row.cells)]})
		row.least = checkLength(row.least + len(row.end) + max(s.width, s.precision, 1))
		row.end, rest = "", string(conversion)
	}
	if len(row.cells) < len(values) {
		mismatch()
	}
	row.end += newline
	row.least += len(row.end) + 1
	return row
}

// suits reports whether a % conversion takes the values of a type.
func (s spec) suits(t dtype.DType) bool {
	switch {
	case s.kind == "s":
		return true
	case strings.Contains("rac", s.kind):
		fail("savetxt does not support %%%s", s.kind)
	case strings.Contains("oxX", s.kind):
		return isInteger(t)
	}
	return t.Arithmetic().IsNumeric() && t.Kind != dtype.KindComplex
}

func (r *rowFormat) append(line, row []byte, _ int) []byte {
	start := len(line)
	for i := range r.cells {
		c := &r.cells[i]
		line = r.appendCell(append(line, c.before...), c, row[c.Offset:][:c.Type.Size])
	}
	line = append(line, r.end...)
	if r.isComplex {
		return append(line[:start], bytes.ReplaceAll(line[start:], []byte("+-"), []byte("-"))...)
	}
	return line
}

func (r *rowFormat) appendCell(line []byte, c *cellFormat, element []byte) []byte {
	t, isPlain := c.Type, c.width == 0 && c.sign == "" && !c.alternate
	if c.kind == "s" {
		return append(line, spec{align: cmp.Or(c.align, ">"), width: c.width, precision: c.precision}.text(pretty.Scalar(t, element))...)
	}
	var n big.Int
	if strings.Contains("eEfFgG", c.kind) {
		x := realValue(t, element)
		if isPlain && c.precision >= 0 && (c.kind == "e" || c.kind == "f") && !math.IsNaN(x) && !math.IsInf(x, 0) {
			return strconv.AppendFloat(line, x, c.kind[0], c.precision, 64)
		}
		return append(line, c.real(x)...)
	}
	switch t.Kind {
	case dtype.KindInt:
		n.SetInt64(t.Int(element))
	case dtype.KindUint, dtype.KindBool:
		n.SetUint64(t.Uint(element))
	default:
		x := t.Float(element)
		if math.IsNaN(x) || math.IsInf(x, 0) {
			r.notFinite.Store(true)
			return line
		}
		big.NewFloat(x).Int(&n)
	}
	if isPlain && c.precision < 0 && c.kind == "d" && n.IsInt64() {
		return strconv.AppendInt(line, n.Int64(), 10)
	}
	return append(line, c.integer(&n, c.precision)...)
}

func realValue(t dtype.DType, element []byte) float64 {
	switch t.Kind {
	case dtype.KindInt:
		return float64(t.Int(element))
	case dtype.KindUint, dtype.KindBool:
		return float64(t.Uint(element))
	}
	return t.Float(element)
}
