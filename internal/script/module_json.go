package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"unicode/utf16"
)

func jsonModule() []entry {
	const options = "* indent? sort_keys=False separators? ensure_ascii=True default?"
	return []entry{
		constant("JSONDecodeError", jsonDecodeError),
		{"loads", "s", 0, func(in *interpreter, a []Value) Value { return in.parseJSON(in.strictText(a[0])) }},
		{"load", "fp", 0, func(in *interpreter, a []Value) Value {
			return in.parseJSON(text(in.callValue(in.attribute(a[0], "read"))))
		}},
		{"dumps", "obj " + options, 0, func(in *interpreter, a []Value) Value { return in.toJSON(a[0], a[1:]) }},
		{"dump", "obj fp " + options, 0, func(in *interpreter, a []Value) Value {
			in.callValue(in.attribute(a[1], "write"), in.toJSON(a[0], a[2:]))
			return none{}
		}},
	}
}

const jsonDecodeError exceptionKind = "JSONDecodeError"

func (in *interpreter) parseJSON(s string) Value {
	d := json.NewDecoder(strings.NewReader(s))
	d.UseNumber()
	v := in.nextJSON(d, 0)
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		raise(jsonDecodeError, "Extra data at byte %d", d.InputOffset())
	}
	return v
}

// nextJSON reads one value. It returns nil for the end of an array or an object.
func (in *interpreter) nextJSON(d *json.Decoder, depth int) Value {
	token, err := d.Token()
	if err != nil && strings.ContainsAny(err.Error(), "NI") && !errors.Is(err, io.EOF) {
		fail("NaN and Infinity in JSON are not supported")
	} else if depth > maxNesting {
		fail("the JSON is nested too deeply; the limit is %d", maxNesting)
	}
	checkAs(jsonDecodeError, err)
	switch token := token.(type) {
	case nil:
		return none{}
	case json.Number:
		if strings.ContainsAny(string(token), ".eE") {
			return in.toReal(string(token))
		}
		return in.parseInteger(string(token), 10)
	case json.Delim:
		if token == ']' || token == '}' {
			return nil
		}
		items := &list{}
		in.hold(items)
		for item := in.nextJSON(d, depth+1); item != nil; item = in.nextJSON(d, depth+1) {
			in.push(items, item)
		}
		if token == '[' {
			return items
		}
		it := in.iterator(items)
		return in.fillDict(&dict{}, in.zip(it, it), nil)
	}
	return token
}

// jsonWriter gives the text that Python's module does.
type jsonWriter struct {
	in *interpreter
	strings.Builder
	indent       Value // a string or None
	comma, colon string
	sorts, ascii bool
	fallback     Value
}

func (in *interpreter) toJSON(v Value, options []Value) string {
	w := &jsonWriter{in: in, indent: options[0], comma: ", ", colon: ": ", sorts: in.truth(options[1]), ascii: in.truth(options[3]), fallback: options[4]}
	if !isNone(w.indent) {
		w.comma = ","
	}
	if isNumber(w.indent) {
		w.indent = in.binary("*", " ", w.indent)
	}
	if !isNone(options[2]) {
		separators := in.unpack(options[2], 2, -1)
		w.comma, w.colon = text(separators[0]), text(separators[1])
	}
	w.value(v, 0)
	in.allocate(w.Len(), 1)
	return w.String()
}

func (w *jsonWriter) value(v Value, depth int) {
	checkLength(w.Len())
	if depth > maxNesting {
		fail("the lists are nested too deeply; the limit is %d", maxNesting)
	}
	if name := typeName(v); name == "numpy.float64" || name == "numpy.str_" || name == "str" {
		v = w.in.plainKey(v)
	}
	items, isSequence := sequence(v)
	d, isDict := v.(*dict)
	switch word, isWord := jsonWord(v); {
	case isString(v):
		w.text(v.(string))
	case isWord:
		w.WriteString(word)
	case isSequence:
		w.items("[", "]", items, depth, func(item Value) { w.value(item, depth+1) })
	case isDict:
		w.object(d, depth)
	case !isNone(w.fallback):
		w.value(w.in.callValue(w.fallback, v), depth+1)
	default:
		raise(typeError, "Object of type %s is not JSON serializable", lastPart(typeName(v)))
	}
}

func jsonWord(v Value) (string, bool) {
	switch v.(type) {
	case none, bool, int, *big.Int, float64:
		return strings.NewReplacer("None", "null", "True", "true", "False", "false", "nan", "NaN", "inf", "Infinity").Replace(plainText(v)), true
	}
	return "", false
}

func (w *jsonWriter) object(d *dict, depth int) {
	names := w.in.items(d)
	if w.sorts {
		names = w.in.sortedBy(names, names, false)
	}
	w.items("{", "}", names, depth, func(name Value) {
		word, isWord := jsonWord(name)
		if !isWord {
			word = w.in.strictText(name)
		}
		w.text(word)
		w.WriteString(w.colon)
		w.value(d.get(w.in, name), depth+1)
	})
}

func (w *jsonWriter) items(open, end string, items []Value, depth int, write func(Value)) {
	newLine := func(depth int) {
		if indent, ok := w.indent.(string); ok && len(items) > 0 {
			w.WriteString("\n" + strings.Repeat(indent, depth))
		}
	}
	w.WriteString(open)
	for i, item := range items {
		if i > 0 {
			w.WriteString(w.comma)
		}
		newLine(depth + 1)
		write(item)
	}
	newLine(depth)
	w.WriteString(end)
}

func (w *jsonWriter) text(s string) {
	w.WriteByte('"')
	for _, r := range s {
		switch i := strings.IndexRune("\"\\\n\r\t\b\f", r); {
		case i >= 0:
			w.WriteString(`\` + `"\nrtbf`[i:i+1])
		case r < ' ' || w.ascii && r > '~':
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(w, `\u%04x`, unit)
			}
		default:
			w.WriteRune(r)
		}
	}
	w.WriteByte('"')
}
