package dtype

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gpuarr/internal/literal"
)

// Field is one named part of a record.
type Field struct {
	Name   string
	Title  any // a second name; nil if it has none
	Type   DType
	Shape  []int // of a sub-array; empty for a single value
	Offset int
}

// Count returns the number of values in the field.
func (f Field) Count() int {
	count := 1
	for _, n := range f.Shape {
		count *= n
	}
	return count
}

// Size returns the number of bytes in the field.
func (f Field) Size() int { return f.Count() * f.Type.Size }

func (f Field) label() any {
	if f.Title != nil {
		return literal.Tuple{f.Title, f.Name}
	}
	return f.Name
}

// entry spells the field as an item of a list, given the spelling of its type.
func (f Field) entry(format string) string {
	if len(f.Shape) > 0 {
		format += ", " + shapeRepr(f.Shape)
	}
	return "(" + literal.Repr(f.label()) + ", " + format + ")"
}

func shapeRepr(shape []int) string {
	lengths := make(literal.Tuple, len(shape))
	for i, n := range shape {
		lengths[i] = n
	}
	return literal.Repr(lengths)
}

// Record returns the type of records of a size. The fields are in order and do not overlap; gaps are padding.
func Record(fields []Field, size int) DType {
	var entries []string
	end := 0
	padTo := func(offset int) {
		if offset > end {
			entries = append(entries, fmt.Sprintf("('', '|V%d')", offset-end))
		}
	}
	for _, f := range fields {
		padTo(f.Offset)
		entries, end = append(entries, f.entry(f.Type.Descr())), f.Offset+f.Size()
	}
	padTo(size)
	return DType{Kind: KindVoid, Size: size, Fields: "[" + strings.Join(entries, ", ") + "]"}
}

// IsRecord reports whether t has named fields.
func (t DType) IsRecord() bool { return t.Fields != "" }

// RecordFields returns the fields of a record, without its padding. Any other type has none.
func (t DType) RecordFields() []Field {
	descr, _ := literal.Parse(t.Fields) // Record wrote it
	entries, _ := descr.(literal.List)
	fields, _, _ := parseFields(entries)
	return fields
}

// Descr returns the type as a .npy header spells it.
func (t DType) Descr() string {
	if t.IsRecord() {
		return t.Fields
	}
	return "'" + t.Code() + "'"
}

// FromDescr reads the descr of a .npy header: a type's name or a list of fields.
func FromDescr(descr any) (DType, error) {
	f, err := parseFormat(descr)
	if err == nil && f.Count() != 1 {
		err = fmt.Errorf("%.40s is a sub-array, which only a record's field can be", literal.Repr(descr))
	}
	return f.Type, err
}

// parseFormat reads a type that may be a sub-array, and returns it as a field with no name.
func parseFormat(descr any) (f Field, err error) {
	switch descr := descr.(type) {
	case string:
		return parseCommaString(descr)
	case literal.List:
		fields, size, err := parseFields(descr)
		return Field{Type: Record(fields, size)}, err
	case literal.Tuple:
		if len(descr) == 2 {
			if f, err = parseFormat(descr[0]); err != nil {
				return f, err
			}
			return f.repeated(descr[1])
		}
	}
	return f, fmt.Errorf("descr %.40s is neither a dtype nor a list of fields", literal.Repr(descr))
}

var errTooLarge = errors.New("one element may hold at most " + strconv.Itoa(MaxSize) + " bytes")

// repeated puts more axes, given as a length or a sequence of them, before those of the field.
func (f Field) repeated(given any) (Field, error) {
	const maxAxes = 64
	var shape []int
	lengths, isSequence := sequence(given)
	if !isSequence {
		lengths = []any{given}
	}
	for _, item := range lengths {
		n, ok := item.(int)
		if !ok || n < 0 || n > MaxSize || len(shape)+len(f.Shape) == maxAxes {
			return f, fmt.Errorf("%.40s is not the shape of a field", literal.Repr(given))
		}
		shape = append(shape, n)
	}
	f.Shape = append(shape, f.Shape...)
	size := max(f.Type.Size, 1)
	for _, n := range f.Shape {
		if size *= max(n, 1); size > MaxSize {
			return f, errTooLarge
		}
	}
	return f, nil
}

func sequence(v any) ([]any, bool) {
	if items, ok := v.(literal.Tuple); ok {
		return items, true
	}
	items, ok := v.(literal.List)
	return items, ok
}

// parseFields returns the fields in a list, and the size of their record.
func parseFields(entries literal.List) (fields []Field, size int, err error) {
	taken := map[string]bool{}
	for _, entry := range entries {
		f, err := parseField(entry)
		if err != nil {
			return nil, 0, err
		}
		if f.Offset, size = size, size+f.Size(); size > MaxSize {
			return nil, 0, errTooLarge
		}
		if f.Name == "" && f.Title == nil && (len(f.Shape) > 0 || f.Type.Kind == KindVoid && !f.Type.IsRecord()) {
			continue // padding
		}
		if taken[f.Name] {
			return nil, 0, fmt.Errorf("two fields are called %.40q", f.Name)
		}
		taken[f.Name], fields = true, append(fields, f)
	}
	return fields, size, nil
}

// parseField reads (name, descr) or (name, descr, shape), where the name may be (title, name).
func parseField(entry any) (Field, error) {
	var name, title any
	parts, _ := sequence(entry)
	if len(parts) == 2 || len(parts) == 3 {
		name = parts[0]
	}
	if pair, ok := name.(literal.Tuple); ok && len(pair) == 2 {
		title, name = pair[0], pair[1]
	}
	_, isName := name.(string)
	_, isTitle := title.(string)
	if _, isNumber := title.(int); !isName || title != nil && !isTitle && !isNumber {
		return Field{}, fmt.Errorf("%.40s is not a record field", literal.Repr(entry))
	}
	f, err := parseFormat(parts[1])
	if err == nil && len(parts) == 3 {
		f, err = f.repeated(parts[2])
	}
	f.Name, f.Title = name.(string), title
	return f, err
}

// parseCommaString reads a type's name, with a shape before it or not, or several with commas between: "i4,(2,3)f8".
func parseCommaString(text string) (Field, error) {
	var fields []Field
	size, rest, comma := 0, text, false
	for more := true; more; more = strings.TrimSpace(rest) != "" {
		rest = strings.TrimSpace(rest)
		code := strings.TrimLeft(rest, "<>=|")
		order, lengths := rest[:len(rest)-len(code)], code[:len(code)-len(strings.TrimLeft(code, "0123456789"))]
		if strings.HasPrefix(code, "(") {
			lengths = code[:strings.IndexByte(code, ')')+1]
		}
		code, rest, comma = strings.Cut(code[len(lengths):], ",")
		t, err := parseName(order + strings.TrimSpace(code))
		f := Field{Type: t}
		if err == nil && lengths != "" {
			shape, _ := literal.Parse(lengths) // a bad one is no shape either
			f, err = f.repeated(shape)
		}
		if err != nil || !comma && fields == nil {
			return f, err
		}
		f.Name, f.Offset = "f"+strconv.Itoa(len(fields)), size
		if fields, size = append(fields, f), size+f.Size(); size > MaxSize {
			return f, errTooLarge
		}
	}
	return Field{Type: Record(fields, size)}, nil
}

// recordString is NumPy's str of a record type: a list of its fields or, if it has padding, a dict.
func (t DType) recordString() string {
	var entries, names, formats, offsets, titles []string
	size, titled := 0, false
	for _, f := range t.RecordFields() {
		format := "'" + strings.TrimPrefix(f.Type.Code(), "|") + "'"
		switch {
		case f.Type.IsRecord():
			format = f.Type.recordString()
		case f.Type == Bool:
			format = "'?'"
		case f.Type.Size == 0:
			format = strings.Replace(format, "0", "", 1)
		}
		entries = append(entries, f.entry(format))
		if len(f.Shape) > 0 {
			format = "(" + format + ", " + shapeRepr(f.Shape) + ")"
		}
		title := "None"
		if f.Title != nil {
			title, titled = literal.Repr(f.Title), true
		}
		names, formats = append(names, literal.Repr(f.Name)), append(formats, format)
		offsets, titles, size = append(offsets, strconv.Itoa(f.Offset)), append(titles, title), size+f.Size()
	}
	list := func(items []string) string { return "[" + strings.Join(items, ", ") + "]" }
	if size == t.Size {
		return list(entries)
	}
	text := fmt.Sprintf("{'names': %s, 'formats': %s, 'offsets': %s, ", list(names), list(formats), list(offsets))
	if titled {
		text += "'titles': " + list(titles) + ", "
	}
	return fmt.Sprintf("%s'itemsize': %d}", text, t.Size)
}
