package zarr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
)

// namedTypes are those that version 3 calls as NumPy and ml_dtypes do.
var namedTypes = slices.Concat(dtype.Numeric, []dtype.DType{dtype.BFloat16, dtype.Float8E4M3, dtype.Float8E5M2})

func namedType(name string) (dtype.DType, bool) {
	i := slices.IndexFunc(namedTypes, func(t dtype.DType) bool { return t.String() == name })
	return namedTypes[max(i, 0)], i >= 0
}

// The extensions of version 3 that zarr-python has for NumPy's other types.
var (
	timeTypes  = map[string]dtype.Kind{"numpy.datetime64": dtype.KindDate, "numpy.timedelta64": dtype.KindDuration}
	sizedTypes = map[string]dtype.Kind{"fixed_length_utf32": dtype.KindUnicode, "null_terminated_bytes": dtype.KindBytes, "raw_bytes": dtype.KindVoid}
)

// maxDepth bounds records within records, and shards within shards.
const maxDepth = 8

// parseTypeVersion2 reads NumPy's descr, as JSON has it.
func parseTypeVersion2(descr any) (t dtype.DType, err error) {
	name, isName := descr.(string)
	if named, ok := namedType(name); ok {
		return named, nil
	}
	literal, ok := descrLiteral(descr, 0)
	if isName {
		literal = name
	}
	t, err = dtype.Parse(literal)
	if !ok || err != nil || t.Size == 0 {
		return dtype.DType{}, unsupported("dtype", literal)
	}
	return t, nil
}

// descrLiteral spells a descr as Python does: JSON has lists where it needs tuples.
func descrLiteral(descr any, depth int) (string, bool) {
	fields, isList := descr.([]any)
	if !isList || depth == maxDepth {
		name, ok := descr.(string)
		return strconv.Quote(name), ok
	}
	var text strings.Builder
	for _, field := range fields {
		parts, _ := field.([]any)
		if len(parts) < 2 {
			return "", false
		}
		name, isName := parts[0].(string)
		inner, ok := descrLiteral(parts[1], depth+1)
		if !isName || !ok {
			return "", false
		}
		if len(parts) > 2 {
			shape, _ := json.Marshal(parts[2]) // it was JSON before
			inner += ", (" + strings.Trim(string(shape), "[]") + ",)"
		}
		fmt.Fprintf(&text, "(%q, %s),", name, inner)
	}
	return "[" + text.String() + "]", true
}

// typeVersion2 returns the JSON for a type.
func typeVersion2(t dtype.DType) (any, error) {
	switch {
	case t.Name != "" && slices.Contains(namedTypes, t):
		return t.Name, nil
	case t.Name != "" || t.Size == 0:
		return nil, cannotHold(t)
	case !t.IsRecord():
		return t.Code(), nil
	}
	var fields []any
	size := 0
	for _, f := range t.RecordFields() {
		inner, err := typeVersion2(f.Type)
		if err != nil {
			return nil, err
		}
		field := []any{f.Name, inner}
		if len(f.Shape) > 0 {
			field = append(field, f.Shape)
		}
		fields, size = append(fields, field), size+f.Size()
	}
	if size != t.Size {
		return nil, fmt.Errorf("%w, which has padding", cannotHold(t))
	}
	return fields, nil
}

func cannotHold(t dtype.DType) error { return fmt.Errorf("a Zarr array cannot hold dtype %.100v", t) }

// recordField is one of a record in version 3: a pair, or an object.
type recordField struct {
	Name string
	Type extension `json:"data_type"`
}

func (f *recordField) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, &[]any{&f.Name, &f.Type})
	}
	type plain recordField
	return json.Unmarshal(text, (*plain)(f))
}

func parseTypeVersion3(e extension, depth int) (t dtype.DType, err error) {
	if t, ok := namedType(e.Name); ok {
		return t, nil
	}
	var c struct {
		Unit   string
		Scale  int `json:"scale_factor"`
		Length int `json:"length_bytes"`
		Fields []recordField
	}
	if err := unmarshal(e.Configuration, &c); err != nil {
		return t, err
	}
	code := ""
	switch bits, _ := strconv.Atoi(strings.TrimPrefix(e.Name, "r")); {
	case timeTypes[e.Name] != 0 && c.Unit == "generic":
		code = fmt.Sprintf("%c8", timeTypes[e.Name])
	case timeTypes[e.Name] != 0:
		code = fmt.Sprintf("%c8[%d%s]", timeTypes[e.Name], cmp.Or(c.Scale, 1), strings.Replace(c.Unit, "μ", "u", 1))
	case sizedTypes[e.Name] == dtype.KindUnicode && c.Length%4 == 0:
		code = fmt.Sprint("U", c.Length/4)
	case sizedTypes[e.Name] != 0 && sizedTypes[e.Name] != dtype.KindUnicode:
		code = fmt.Sprintf("%c%d", sizedTypes[e.Name], c.Length)
	case strings.HasPrefix(e.Name, "r") && bits%8 == 0:
		code = fmt.Sprint("V", bits/8)
	case (e.Name == "structured" || e.Name == "struct") && depth < maxDepth:
		for _, f := range c.Fields {
			inner, err := parseTypeVersion3(f.Type, depth+1)
			if err != nil {
				return t, err
			}
			code += fmt.Sprintf("(%q, %s),", f.Name, inner.Descr())
		}
		code = "[" + code + "]"
	}
	t, err = dtype.Parse(code)
	if err != nil || t.Size == 0 {
		return dtype.DType{}, unsupported("data type", e.Name)
	}
	return t, nil
}

// typeVersion3 returns the JSON for a type in native byte order.
func typeVersion3(t dtype.DType) (any, error) {
	if slices.Contains(namedTypes, t) {
		return t.String(), nil
	}
	for name, kind := range timeTypes {
		if multiple, unit := t.TimeUnit(); kind == t.Kind {
			return configured(name, object{"unit": cmp.Or(unit, "generic"), "scale_factor": max(multiple, 1)}), nil
		}
	}
	for name, kind := range sizedTypes {
		if kind == t.Kind && t.Size > 0 && t.Name == "" && !t.IsRecord() {
			return configured(name, object{"length_bytes": t.Size}), nil
		}
	}
	if _, err := typeVersion2(t); err != nil {
		return nil, err
	}
	return nil, errs.WithHint(fmt.Errorf("version 3 of Zarr has no dtype %.100v", t), "--zarr-format 2 has it")
}

// swap reverses the bytes of each number in some elements.
func swap(elements []byte, t dtype.DType) {
	for word := range slices.Chunk(elements, t.Component().Size) {
		slices.Reverse(word)
	}
}
