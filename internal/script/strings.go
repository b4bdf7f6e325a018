package script

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// A string is held in UTF-8, and Python counts its characters.

// isASCII reports whether each character of a string is one byte. A loop over a long one looks at it only once.
func (in *interpreter) isASCII(s string) bool {
	const short = 32
	for _, known := range in.ascii {
		if len(s) == len(known) && unsafe.StringData(s) == unsafe.StringData(known) {
			return true
		}
	}
	if utf8.RuneCountInString(s) != len(s) {
		return false
	}
	if len(s) > short {
		copy(in.ascii[1:], in.ascii[:])
		in.ascii[0] = s
	}
	return true
}

var asciiCharacters = sync.OnceValue(func() (all []Value) {
	for r := range rune(utf8.RuneSelf) {
		all = append(all, string(r))
	}
	return all
})

// character is chr(r).
func character(r rune) Value {
	if r < utf8.RuneSelf {
		return asciiCharacters()[r]
	}
	return string(r)
}

// substring is s[index].
func (in *interpreter) substring(s string, index Value) Value {
	bounds, isSlice := index.(slice)
	if in.isASCII(s) {
		if !isSlice {
			return character(rune(s[in.position("string", len(s), index)]))
		}
		if part := in.spanOf(bounds, len(s)); part.step == 1 {
			return in.newString(strings.Clone(s[part.start:part.stop()])) // a copy, as all of s would stay in memory
		}
	}
	in.allocate(len(s), 4)
	runes := []rune(s)
	if !isSlice {
		return character(runes[in.position("string", len(runes), index)])
	}
	return string(pick(runes, in.spanOf(bounds, len(runes))))
}

// newString counts the memory of a string that has been made.
func (in *interpreter) newString(s string) Value {
	in.allocate(checkLength(len(s))+itemBytes, 1)
	return s
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

func isCased(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }

// withCase converts a string by the rule for ASCII if it can, as the full one is slow.
func withCase(ascii func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) func(string) string {
	return func(s string) string {
		if utf8.RuneCountInString(s) == len(s) {
			return ascii(s)
		}
		return full(language.Und).String(s)
	}
}

func titled(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		convert := unicode.ToTitle
		if inWord {
			convert = unicode.ToLower
		}
		inWord = isCased(r)
		return convert(r)
	}, s)
}

// stringType stands for Go's string, which cannot have methods.
type stringType struct{}

// stringMethod is methodOf for one that takes NumPy's strings too.
func stringMethod(name, params string, body func(in *interpreter, s string, a []Value) Value) entry {
	return methodOf(name, params, func(in *interpreter, self Value, a []Value) Value {
		result := body(in, in.strictText(self), a)
		if s, ok := result.(string); ok {
			return in.newString(s)
		}
		return result
	})
}

func (stringType) methods() []entry {
	return slices.Concat(caseMethods(), stringTests(), searchingMethods(), cuttingMethods(), buildingMethods(), []entry{encodeMethod()})
}

func caseMethods() (all []entry) {
	lower := withCase(strings.ToLower, cases.Lower)
	for name, convert := range map[string]func(string) string{
		"lower": lower, "upper": withCase(strings.ToUpper, cases.Upper), "title": titled,
		"casefold": func(s string) string { return cases.Fold().String(s) },
		"capitalize": func(s string) string {
			_, size := utf8.DecodeRuneInString(s)
			return titled(s[:size]) + lower(s[size:])
		},
		"swapcase": func(s string) string {
			return strings.Map(func(r rune) rune {
				if unicode.IsUpper(r) {
					return unicode.ToLower(r)
				}
				return unicode.ToUpper(r)
			}, s)
		},
	} {
		all = append(all, stringMethod(name, "", func(_ *interpreter, s string, _ []Value) Value { return convert(s) }))
	}
	return all
}

func stringTests() (all []entry) {
	every := func(test func(rune) bool) func(string) bool {
		return func(s string) bool { return s != "" && strings.TrimLeftFunc(s, test) == "" }
	}
	unchangedBy := func(convert func(string) string) func(string) bool {
		return func(s string) bool { return strings.ContainsFunc(s, isCased) && convert(s) == s }
	}
	for name, test := range map[string]func(string) bool{
		"isalpha": every(unicode.IsLetter), "isdecimal": every(unicode.IsDigit), "isnumeric": every(unicode.IsNumber), "isspace": every(isSpace),
		"isdigit": every(func(r rune) bool {
			return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", r)
		}),
		"isalnum": every(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
		"isascii": func(s string) bool { return utf8.RuneCountInString(s) == len(s) },
		"islower": unchangedBy(strings.ToLower), "isupper": unchangedBy(strings.ToUpper), "istitle": unchangedBy(titled),
	} {
		all = append(all, stringMethod(name, "", func(_ *interpreter, s string, _ []Value) Value { return test(s) }))
	}
	return all
}

// window returns s[start:end], and how many characters come before it. It reports false if that starts past its end.
func (in *interpreter) window(s string, start, end Value) (part string, skipped int, ok bool) {
	if isNone(start) && isNone(end) {
		return s, 0, true
	}
	length := in.length(s)
	first, last, _ := in.sliceIndices(slice{start, end, 1}, length)
	if asked, _ := in.toIndex(start); asked > length || first > last {
		return "", 0, false
	}
	if length == len(s) {
		return s[first:last], first, true
	}
	return string([]rune(s)[first:last]), first, true
}

func searchingMethods() []entry {
	finder := func(name string, find func(s, part string) int, raises bool) entry {
		return stringMethod(name, "sub start? end?", func(in *interpreter, s string, a []Value) Value {
			part, skipped, ok := in.window(s, a[1], a[2])
			if i := find(part, in.strictText(a[0])); ok && i >= 0 {
				return skipped + utf8.RuneCountInString(part[:i])
			}
			if raises {
				raise(valueError, "substring not found")
			}
			return -1
		})
	}
	tester := func(name string, has func(s, affix string) bool) entry {
		return stringMethod(name, "affix start? end?", func(in *interpreter, s string, a []Value) Value {
			affixes, several := a[0].(tuple)
			if !several {
				affixes = a[:1]
			}
			part, _, ok := in.window(s, a[1], a[2])
			return ok && slices.ContainsFunc(affixes, func(affix Value) bool { return has(part, in.strictText(affix)) })
		})
	}
	return []entry{
		finder("find", strings.Index, false), finder("rfind", strings.LastIndex, false),
		finder("index", strings.Index, true), finder("rindex", strings.LastIndex, true),
		tester("startswith", strings.HasPrefix), tester("endswith", strings.HasSuffix),
		stringMethod("count", "sub start? end?", func(in *interpreter, s string, a []Value) Value {
			part, _, ok := in.window(s, a[1], a[2])
			if !ok {
				return 0
			}
			return strings.Count(part, in.strictText(a[0]))
		}),
	}
}

func cuttingMethods() []entry {
	stripper := func(name string, trim func(string, func(rune) bool) string) entry {
		return stringMethod(name, "chars?", func(in *interpreter, s string, a []Value) Value {
			if isNone(a[0]) {
				return trim(s, isSpace)
			}
			chars := in.strictText(a[0])
			return trim(s, func(r rune) bool { return strings.ContainsRune(chars, r) })
		})
	}
	return []entry{
		stripper("strip", strings.TrimFunc), stripper("lstrip", strings.TrimLeftFunc), stripper("rstrip", strings.TrimRightFunc),
		stringMethod("removeprefix", "prefix", func(in *interpreter, s string, a []Value) Value { return strings.TrimPrefix(s, in.strictText(a[0])) }),
		stringMethod("removesuffix", "suffix", func(in *interpreter, s string, a []Value) Value { return strings.TrimSuffix(s, in.strictText(a[0])) }),
		stringMethod("split", "sep? maxsplit=-1", func(in *interpreter, s string, a []Value) Value { return in.splitText(s, a[0], in.int(a[1])) }),
		stringMethod("rsplit", "sep? maxsplit=-1", func(in *interpreter, s string, a []Value) Value {
			if !isNone(a[0]) {
				a[0] = backwards(in.strictText(a[0]))
			}
			parts := in.splitText(backwards(s), a[0], in.int(a[1]))
			slices.Reverse(parts.items)
			for i, part := range parts.items {
				parts.items[i] = backwards(part.(string))
			}
			return parts
		}),
		stringMethod("splitlines", "keepends=False", func(in *interpreter, s string, a []Value) Value { return in.splitLines(s, in.truth(a[0])) }),
		stringMethod("partition", "sep", func(in *interpreter, s string, a []Value) Value {
			before, after, found := strings.Cut(s, in.separator(a[0]))
			if !found {
				return tuple{s, "", ""}
			}
			return tuple{before, in.separator(a[0]), after}
		}),
		stringMethod("rpartition", "sep", func(in *interpreter, s string, a []Value) Value {
			separator := in.separator(a[0])
			i := strings.LastIndex(s, separator)
			if i < 0 {
				return tuple{"", "", s}
			}
			return tuple{s[:i], separator, s[i+len(separator):]}
		}),
	}
}

func backwards(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

func (in *interpreter) separator(v Value) string {
	s := in.strictText(v)
	if s == "" {
		raise(valueError, "empty separator")
	}
	return s
}

// splitText is s.split(separator, most).
func (in *interpreter) splitText(s string, separator Value, most int) *list {
	parts := &list{}
	in.hold(parts)
	cut := func(s string) (before, after string, found bool) {
		if i := strings.IndexFunc(s, isSpace); i >= 0 {
			return s[:i], strings.TrimLeftFunc(s[i:], isSpace), true
		}
		return s, "", false
	}
	if isNone(separator) {
		s = strings.TrimLeftFunc(s, isSpace)
	} else {
		at := in.separator(separator)
		cut = func(s string) (string, string, bool) { return strings.Cut(s, at) }
	}
	for more := true; more && (s != "" || !isNone(separator)); most-- {
		part := s
		more = most != 0
		if more {
			part, s, more = cut(s)
		}
		in.push(parts, in.newString(strings.Clone(part)))
	}
	return parts
}

func (in *interpreter) splitLines(s string, keepEnds bool) *list {
	lines := &list{}
	in.hold(lines)
	for s != "" {
		end := strings.IndexAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			end = len(s)
		}
		_, size := utf8.DecodeRuneInString(s[end:])
		if strings.HasPrefix(s[end:], "\r\n") {
			size = 2
		}
		line := s[:end]
		if keepEnds {
			line = s[:end+size]
		}
		in.push(lines, in.newString(strings.Clone(line)))
		s = s[end+size:]
	}
	return lines
}

func buildingMethods() []entry {
	padder := func(name string, before func(missing, width int) int) entry {
		return stringMethod(name, "width fillchar~", func(in *interpreter, s string, a []Value) Value {
			fill, width := " ", checkLength(in.int(a[0]))
			if !isAbsent(a[1]) {
				fill = in.strictText(a[1])
			}
			if in.length(fill) != 1 {
				raise(typeError, "The fill character must be exactly one character long")
			}
			missing := max(width-in.length(s), 0)
			return strings.Repeat(fill, before(missing, width)) + s + strings.Repeat(fill, missing-before(missing, width))
		})
	}
	return []entry{
		padder("ljust", func(int, int) int { return 0 }),
		padder("rjust", func(missing, _ int) int { return missing }),
		padder("center", func(missing, width int) int { return missing/2 + missing&width&1 }),
		stringMethod("zfill", "width", func(in *interpreter, s string, a []Value) Value {
			sign := 0
			if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
				sign = 1
			}
			return s[:sign] + strings.Repeat("0", max(checkLength(in.int(a[0]))-in.length(s), 0)) + s[sign:]
		}),
		stringMethod("join", "iterable", func(in *interpreter, s string, a []Value) Value {
			var b strings.Builder
			i := 0
			for item := range in.each(a[0]) {
				part, ok := in.plainKey(item).(string)
				if !ok {
					raise(typeError, "sequence item %d: expected str instance, %s found", i, typeName(item))
				} else if i > 0 {
					b.WriteString(s)
				}
				b.WriteString(part)
				checkLength(b.Len())
				i++
			}
			return b.String()
		}),
		stringMethod("replace", "old new count=-1", func(in *interpreter, s string, a []Value) Value {
			old, replacement, most := in.strictText(a[0]), in.strictText(a[1]), in.int(a[2])
			count := strings.Count(s, old)
			if most >= 0 {
				count = min(count, most)
			}
			checkLength(len(s) + count*(len(replacement)-len(old)))
			return strings.Replace(s, old, replacement, count)
		}),
		stringMethod("expandtabs", "tabsize=8", expandTabs),
		stringMethod("translate", "table", translate),
		stringMethod("format", "*args **kwargs", func(in *interpreter, s string, a []Value) Value {
			t := template{in: in, args: a[0].(tuple), named: in.fillDict(&dict{}, absent{}, a[1].(tuple))}
			return t.fill(s, 0)
		}),
		stringMethod("format_map", "mapping", func(in *interpreter, s string, a []Value) Value {
			return (&template{in: in, named: a[0]}).fill(s, 0)
		}),
	}
}

func expandTabs(in *interpreter, s string, a []Value) Value {
	var b strings.Builder
	size, column := checkLength(in.int(a[0])), 0
	for _, r := range s {
		switch {
		case r == '\n' || r == '\r':
			b.WriteRune(r)
			column = 0
		case r != '\t':
			b.WriteRune(r)
			column++
		case size > 0:
			b.WriteString(strings.Repeat(" ", size-column%size))
			column = 0
		}
		checkLength(b.Len())
	}
	return b.String()
}

func translate(in *interpreter, s string, a []Value) Value {
	var b strings.Builder
	table := in.mapping(a[0])
	for _, r := range s {
		switch to := valueOr(table.get(in, int(r)), int(r)).(type) {
		case none:
		case int:
			b.WriteRune(rune(to))
		default:
			b.WriteString(in.strictText(to))
		}
		checkLength(b.Len())
	}
	return b.String()
}

// makeTranslation is str.maketrans.
func makeTranslation(in *interpreter, a []Value) Value {
	table := &dict{}
	if isAbsent(a[1]) {
		for key, v := range in.mapping(a[0]).all {
			if isString(key) {
				key = in.ord(key)
			}
			table.setItem(in, key, v)
		}
		return table
	}
	from, to := []rune(in.strictText(a[0])), []rune(in.strictText(a[1]))
	if len(from) != len(to) {
		raise(valueError, "the first two maketrans arguments must have equal length")
	}
	for i, r := range from {
		table.setItem(in, int(r), int(to[i]))
	}
	for _, r := range in.strictText(a[2]) {
		table.setItem(in, int(r), none{})
	}
	return table
}
