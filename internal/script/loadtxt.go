package script

import (
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"

	"gpuarr/internal/csv"
	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/npy"
)

const (
	loadtxtParams    = "fname dtype? comments='#' delimiter? converters? skiprows=0 usecols? unpack=False ndmin=0 encoding? max_rows? * quotechar?"
	genfromtxtParams = "fname dtype~ comments='#' delimiter? skip_header=0 skip_footer=0 converters? missing_values? filling_values? usecols? " +
		"names? excludelist? deletechars? replace_space='_' autostrip=False case_sensitive=True defaultfmt='f%i' unpack? usemask=False " +
		"loose=True invalid_raise=True max_rows? encoding? * ndmin=0"
)

func textTableFunctions() []entry {
	return []entry{
		{"loadtxt", loadtxtParams, 0, loadtxt},
		{"genfromtxt", genfromtxtParams, 0, genfromtxt},
		{"savetxt", "fname X fmt~ delimiter~ newline~ header~ footer~ comments~ encoding?", 0, savetxt},
	}
}

// byName returns some bound arguments by the names of their parameters.
func byName(params string, args []Value) map[string]Value {
	named := map[string]Value{}
	for word := range strings.FieldsSeq(strings.Replace(params, " * ", " ", 1)) {
		name, _, _ := strings.Cut(strings.TrimRight(word, "?~"), "=")
		named[name] = args[len(named)]
	}
	return named
}

func loadtxt(in *interpreter, args []Value) Value {
	a := byName(loadtxtParams, args)
	rules := in.commonRules(a, "skiprows")
	rules.DType = in.dtype(a["dtype"], dtype.Float64)
	if !isNone(a["delimiter"]) {
		rules.Delimiter = text(a["delimiter"])
		if len([]rune(rules.Delimiter)) != 1 || strings.ContainsAny(rules.Delimiter, "\r\n") {
			raise(typeError, "Text reading control character must be a single unicode character or None; but got: %s", in.repr(a["delimiter"]))
		}
	}
	if !isNone(a["quotechar"]) {
		quote := text(a["quotechar"])
		if len(quote) != 1 {
			fail("quotechar must be one ASCII character")
		}
		rules.Quote = quote[0]
	}
	if !isNone(a["usecols"]) {
		rules.Columns = append([]int{}, in.ints(a["usecols"])...)
	}
	rules.Column = func(column csv.ColumnID) csv.ColumnRules {
		return csv.ColumnRules{Convert: in.converter(a["converters"], column)}
	}
	return in.loadTable(a, rules)
}

func genfromtxt(in *interpreter, args []Value) Value {
	a := byName(genfromtxtParams, args)
	if in.truth(a["usemask"]) {
		fail("usemask is not supported, as masked arrays are not")
	}
	rules := in.commonRules(a, "skip_header")
	rules.Generic, rules.SkipFooter, rules.DType = true, in.int(a["skip_footer"]), in.columnTypes(a["dtype"])
	rules.Strip, rules.Loose, rules.SkipInvalid = in.truth(a["autostrip"]), in.truth(a["loose"]), !in.truth(a["invalid_raise"])
	if rules.MaxRows == 0 || rules.MaxRows > 0 && rules.SkipFooter != 0 {
		raise(valueError, "'max_rows' must be at least 1, and cannot be given with 'skip_footer'.")
	}
	if delimiter, isText := toText(a["delimiter"]); isText {
		rules.Delimiter = delimiter
	} else if !isNone(a["delimiter"]) {
		rules.Widths = in.ints(a["delimiter"])
		if len(rules.Widths) == 0 || slices.Min(rules.Widths) < 1 {
			fail("the widths of the columns must be at least 1")
		}
	}
	for _, column := range in.listed(a["usecols"]) {
		if name, isName := toText(column); isName {
			rules.ColumnNames = append(rules.ColumnNames, strings.TrimSpace(name))
		} else {
			rules.Columns = append(rules.Columns, in.int(column))
		}
	}
	if rules.Columns != nil && rules.ColumnNames != nil {
		fail("usecols can hold names or numbers, but not both")
	}
	rules.NamesFirst = a["names"] == true
	if !rules.NamesFirst && a["names"] != false {
		rules.Names = in.texts(in.listed(a["names"]))
	}
	rules.Rename = func(names []string) []string { return in.validNames(names, a) }
	rules.DefaultName = func(number int) string { return text(in.percent(text(a["defaultfmt"]), integer(number))) }
	rules.Column = func(column csv.ColumnID) csv.ColumnRules {
		own := csv.ColumnRules{Convert: in.converter(a["converters"], column)}
		own.Missing = in.texts(in.listed(in.forColumn(a["missing_values"], column)))
		if fill := in.forColumn(a["filling_values"], column); !isNone(fill) {
			own.Fill = in.str(in.plain(fill))
		}
		return own
	}
	return in.loadTable(a, rules)
}

// commonRules reads the arguments that loadtxt and genfromtxt share.
func (in *interpreter) commonRules(a map[string]Value, skip string) csv.Rules {
	rules := csv.Rules{Skip: in.int(a[skip]), MaxRows: in.intOr(a["max_rows"], -1)}
	if rules.Skip < 0 || rules.MaxRows < 0 && !isNone(a["max_rows"]) {
		raise(valueError, "argument must be nonnegative")
	}
	if ndmin := in.int(a["ndmin"]); ndmin < 0 || ndmin > 2 {
		raise(valueError, "Illegal value of ndmin keyword: %d", ndmin)
	}
	if mark, isText := toText(a["comments"]); isText {
		rules.Comments = []string{mark}
	} else {
		rules.Comments = in.texts(in.listed(a["comments"]))
	}
	if slices.Contains(rules.Comments, "") {
		raise(valueError, "comments cannot be an empty string. Use comments=None to disable comments.")
	}
	return rules
}

func (in *interpreter) texts(values []Value) (texts []string) {
	for _, v := range values {
		texts = append(texts, in.str(in.plain(v)))
	}
	return texts
}

// listed returns the items of a sequence or of a string with commas, nothing for None, and else the value alone.
func (in *interpreter) listed(v Value) (items []Value) {
	s, isText := toText(v)
	switch {
	case isText:
		for item := range strings.SplitSeq(s, ",") {
			items = append(items, item)
		}
		return items
	case isNone(v):
		return nil
	case isNumber(in.plain(v)):
		return []Value{v}
	}
	return in.items(v)
}

// columnTypes reads genfromtxt's dtype, which may also be None or a type for each column.
func (in *interpreter) columnTypes(v Value) dtype.DType {
	items, several := sequence(v)
	switch {
	case isAbsent(v):
		return dtype.Float64
	case !several || slices.ContainsFunc(items, isSequence):
		return in.dtype(v, dtype.DType{})
	}
	fields := &list{}
	for i, t := range items {
		in.push(fields, tuple{fmt.Sprint("f", i), t})
	}
	return in.dtype(fields, dtype.DType{})
}

// forColumn returns a column's share of an argument that is a dict, a sequence, or one value for all. It may be None.
func (in *interpreter) forColumn(v Value, column csv.ColumnID) Value {
	if items, several := sequence(v); several && column.Position < len(items) {
		return items[column.Position]
	} else if several {
		return none{}
	}
	choices, ok := v.(*dict)
	if !ok {
		return v
	}
	for _, key := range []Value{column.Name, integer(column.Number), integer(column.FromEnd), none{}} {
		if found := choices.get(in, key); found != nil {
			return found
		}
	}
	return none{}
}

// converter returns a column's, or nil.
func (in *interpreter) converter(converters Value, column csv.ColumnID) func(string) string {
	convert := in.forColumn(converters, column)
	if isNone(convert) {
		return nil
	}
	return func(cell string) string {
		defer in.release(len(in.held))
		return in.str(in.plain(in.callValue(convert, cell)))
	}
}

// validNames makes the names of columns fit for fields, by genfromtxt's arguments.
func (in *interpreter) validNames(names []string, a map[string]Value) (fields []string) {
	deleted := `"` + text(orElse(a["deletechars"], `~!@#$%^&*()-=+\|]}[{';: /?.>,<`))
	excluded := append(in.texts(in.listed(a["excludelist"])), "return", "file", "print")
	seen, unnamed := map[string]int{}, 0
	for _, name := range names {
		switch rule, _ := toText(a["case_sensitive"]); {
		case strings.HasPrefix(rule, "l"):
			name = strings.ToLower(name)
		case strings.HasPrefix(rule, "u") || a["case_sensitive"] == false:
			name = strings.ToUpper(name)
		}
		name = strings.TrimSpace(name)
		if in.truth(a["replace_space"]) {
			name = strings.ReplaceAll(name, " ", text(a["replace_space"]))
		}
		name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(deleted, r) }), "")
		if slices.Contains(excluded, name) {
			name += "_"
		}
		for taken := name == ""; taken; taken = slices.Contains(names, name) && unnamed <= 2*len(names) {
			name = text(in.percent(text(a["defaultfmt"]), integer(unnamed)))
			unnamed++
		}
		field := name
		if seen[name] > 0 {
			field = fmt.Sprint(name, "_", seen[name])
		}
		fields = append(fields, field)
		seen[name]++
	}
	return fields
}

// loadTable reads the text, and gives the result its axes.
func (in *interpreter) loadTable(a map[string]Value, rules csv.Rules) Value {
	var (
		table   *graph.Source
		skipped int
	)
	name, withText := in.textSource(a["fname"], a["encoding"], rules)
	err := withText(func(t csv.Text) (err error) {
		table, err = in.host.Inputs().Unpack(name, func(to io.WriterAt) (h npy.Header, err error) {
			h, skipped, err = csv.Load(t, rules, to)
			return h, errs.File(name, err)
		})
		return err
	})
	if errors.Is(err, csv.ErrValue) {
		checkAs(valueError, err)
	}
	checkFile(err)
	if skipped > 0 {
		in.host.Warn(fmt.Sprintf("warning: %s: rows of another length are left out: %d", name, skipped))
	} else if table.Shape()[0] == 0 {
		in.host.Warn(fmt.Sprintf("warning: %s has no data", name))
	}
	result, ndmin := Value(in.input(table)), in.int(a["ndmin"])
	if len(table.Shape()) > ndmin {
		result = in.np("squeeze", result)
	}
	if ndmin == 1 {
		result = in.np("atleast_1d", result)
	} else if len(in.array(result).shape()) < ndmin {
		result = in.np("transpose", in.np("atleast_2d", result))
	}
	switch {
	case !in.truth(a["unpack"]):
		return result
	case !table.Type.IsRecord():
		return in.np("transpose", result)
	}
	fields := &list{}
	for _, f := range table.Type.RecordFields() {
		in.push(fields, in.subscript(result, f.Name))
	}
	if rules.Generic && len(fields.items) == 1 {
		return fields.items[0]
	}
	return fields
}

// textSource returns the name of a file, an open file or some lines, and a function that calls another with their text.
func (in *interpreter) textSource(source, encodingName Value, rules csv.Rules) (name string, with func(use func(csv.Text) error) error) {
	inputs := in.needHost().Inputs()
	name, isName := toText(source)
	if file, ok := source.(*binaryFile); ok {
		name, isName = wholeFile(file, false)
	}
	if !isName {
		name, lines := "the text", io.Reader(nil)
		if file, ok := source.(*textFile); ok && rules.MaxRows < 0 {
			file.checkOpen(file.reader != nil, "reading")
			name, lines = file.name, file.reader
			if file.source == nil {
				lines = strings.NewReader("")
			}
		} else {
			lines = &lineReader{in: in, lines: in.iterator(source), rules: rules}
		}
		return name, func(use func(csv.Text) error) error { return inputs.WithCopyOfText(name, lines, use) }
	}
	if encodingName == "bytes" {
		encodingName = "latin1"
	}
	decoding, extension := encodingNamed(encodingName), filepath.Ext(name)
	if _, isOutput := in.host.Outputs().Document(name); !isOutput && decoding == encoding.Nop && extension != ".gz" && extension != ".bz2" {
		return name, func(use func(csv.Text) error) error { return inputs.WithText(name, use) }
	}
	return name, func(use func(csv.Text) error) (err error) {
		file := in.openBytes(name)
		defer file.Close()
		content := io.Reader(file)
		switch extension {
		case ".gz":
			content, err = gzip.NewReader(file)
		case ".bz2":
			content = bzip2.NewReader(file)
		}
		if err != nil {
			return errs.File(name, err)
		}
		return inputs.WithCopyOfText(name, decoding.NewDecoder().Reader(content), use)
	}
}

// lineReader gives the lines of an iterator. With max_rows it takes no more than are needed, as the script may go on with the rest.
type lineReader struct {
	in      *interpreter
	lines   *iterator
	rules   csv.Rules // counts down
	pending string
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.pending == "" {
		if r.rules.MaxRows == 0 {
			return 0, io.EOF
		}
		defer r.in.release(len(r.in.held))
		item, ok := r.lines.next()
		if !ok {
			return 0, io.EOF
		}
		line := text(r.in.plainString(item))
		r.pending = strings.TrimRight(line, "\r\n") + "\n"
		line = strings.TrimSpace(line)
		isComment := slices.ContainsFunc(r.rules.Comments, func(mark string) bool { return strings.HasPrefix(line, mark) })
		switch {
		case r.rules.Skip > 0:
			r.rules.Skip--
		case line != "" && r.rules.NamesFirst:
			r.rules.NamesFirst = false
		case line != "" && !isComment:
			r.rules.MaxRows--
		}
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}
