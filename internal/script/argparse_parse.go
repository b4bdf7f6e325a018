package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// parsing is one command line on its way through an argumentParser.
type parsing struct {
	*argumentParser
	in          *interpreter
	result      *namespace
	words       []string // that are left
	literal     int      // how many of the last of those follow "--"
	positionals []*argument
	seen        []*argument
	extra       []string
}

func (p *argumentParser) parse(in *interpreter, args Value) (*namespace, []string) {
	s := &parsing{argumentParser: p, in: in, result: &namespace{class: "argparse.Namespace"}}
	in.hold(s.result)
	for word := range in.each(orElse(args, in.subscript(in.argv(), slice{1, none{}, none{}}))) {
		s.words = append(s.words, text(word))
	}
	if i := slices.Index(s.words, "--"); i >= 0 {
		s.words, s.literal = slices.Delete(s.words, i, i+1), len(s.words)-i-1
	}
	for _, a := range p.arguments {
		if a.flags == nil {
			s.positionals = append(s.positionals, a)
		}
		s.setDefault(a.dest, a.omitted)
	}
	for name, v := range p.defaults.all {
		s.setDefault(text(name), v)
	}
	for len(s.words) > 0 {
		if run := s.plainWords(0); run > 0 {
			s.takePositionals(run)
		} else {
			s.takeOption()
		}
	}
	s.takePositionals(0)
	s.finish()
	return s.result, s.extra
}

func (s *parsing) setDefault(name string, v Value) {
	if word, _ := v.(string); word != suppress && !s.result.contains(s.in, name) {
		s.result.fields.setItem(s.in, name, v)
	}
}

// plainWords counts the words that are no options, up to the first that is or up to those kept back at the end.
func (s *parsing) plainWords(keptBack int) (count int) {
	for count < len(s.words)-keptBack && (count >= len(s.words)-s.literal || !s.isOption(s.words[count])) {
		count++
	}
	return count
}

func (s *parsing) isOption(word string) bool {
	if len(word) < 2 || word[0] != '-' {
		return false
	}
	a, _, _ := s.option(word)
	return a != nil || !strings.Contains(word, " ") && !regexp.MustCompile(`^-\d*\.?\d+$`).MatchString(word)
}

// option returns the argument and the flag that a word stands for, and the rest of the word.
func (s *parsing) option(word string) (found *argument, flag, rest string) {
	name, _, _ := strings.Cut(word, "=")
	var matches []string
	for _, a := range s.arguments {
		for _, own := range a.flags {
			switch {
			case own == name:
				return a, own, word[len(name):]
			case s.abbreviates && strings.HasPrefix(own, name):
				found, flag, rest, matches = a, own, word[len(name):], append(matches, own)
			case own == word[:2] && own != "--":
				found, flag, rest, matches = a, own, word[2:], append(matches, own)
			}
		}
	}
	if len(matches) > 1 {
		s.fail(s.in, fmt.Sprintf("ambiguous option: %s could match %s", word, strings.Join(matches, ", ")))
	}
	return found, flag, rest
}

func (s *parsing) take(count int) (words []string) {
	words, s.words = s.words[:count], s.words[count:]
	s.literal = min(s.literal, len(s.words))
	return words
}

func (s *parsing) takeOption() {
	word := s.take(1)[0]
	a, flag, rest := s.option(word)
	if a == nil {
		s.extra = append(s.extra, word)
		return
	}
	least, most := a.counts()
	switch available := s.plainWords(s.literal); {
	case rest != "" && most == 0 && len(flag) == 2 && rest[0] != '=': // more flags follow, as in -xv
		s.apply(a, flag, nil)
		s.words = slices.Insert(s.words, 0, "-"+rest)
	case rest != "" && most == 0:
		s.reject(a, "ignored explicit argument "+s.in.repr(rest[1:]))
	case rest != "" && least <= 1:
		s.apply(a, flag, []string{strings.TrimPrefix(rest, "=")})
	case rest == "" && available >= least:
		s.apply(a, flag, s.take(min(available, most)))
	case a.nargs == "+":
		s.reject(a, "expected at least one argument")
	case isNone(a.nargs):
		s.reject(a, "expected one argument")
	default:
		s.reject(a, "expected "+plural(least, "argument"))
	}
}

// takePositionals shares some words among as many positional arguments as they suffice for. Earlier ones take all that they can.
func (s *parsing) takePositionals(available int) {
	served, needed := 0, 0
	for ; served < len(s.positionals); served++ {
		least, _ := s.positionals[served].counts()
		if needed+least > available {
			break
		}
		needed += least
	}
	optionFollows := available < len(s.words)
	for ; served > 0 && (available > 0 || needed > 0 || !optionFollows); served-- {
		a := s.positionals[0]
		least, most := a.counts()
		needed -= least
		count := min(available-needed, most)
		s.apply(a, "", s.take(count))
		s.positionals, available = s.positionals[1:], available-count
	}
	s.extra = append(s.extra, s.take(available)...)
}

func (s *parsing) reject(a *argument, message string) {
	s.fail(s.in, "argument "+a.title()+": "+message)
}

func (s *parsing) apply(a *argument, flag string, words []string) {
	in, old := s.in, valueOr(s.result.attribute(s.in, a.dest), none{})
	for _, other := range s.seen {
		if a.exclusive != nil && other.exclusive == a.exclusive && other != a {
			s.reject(a, "not allowed with argument "+other.title())
		}
	}
	if flag != "" || len(words) > 0 {
		s.seen = append(s.seen, a)
	}
	v := a.constant
	switch a.action {
	case "store":
		v = s.value(a, words)
	case "append":
		v = &list{items: append(in.items(orElse(old, tuple{})), s.value(a, words))}
	case "append_const":
		v = &list{items: append(in.items(orElse(old, tuple{})), a.constant)}
	case "extend":
		v = &list{items: append(in.items(orElse(old, tuple{})), in.items(s.value(a, words))...)}
	case "count":
		v = in.binary("+", orElse(old, 0), 1)
	case booleanOptional:
		v = !strings.HasPrefix(flag, "--no-")
	case "help":
		standardOutput{}.write(in, s.helpText(in))
		exitWith(0)
	case "version":
		standardOutput{}.write(in, strings.ReplaceAll(text(a.constant), "%(prog)s", s.prog)+"\n")
		exitWith(0)
	}
	s.result.fields.setItem(in, a.dest, v)
}

// value returns what some words mean for an argument.
func (s *parsing) value(a *argument, words []string) Value {
	switch {
	case len(words) == 0 && a.flags != nil && a.nargs == "?":
		return s.converted(a, a.constant)
	case len(words) == 0 && a.flags == nil && (a.nargs == "?" || !isNone(a.omitted)):
		return a.omitted
	}
	items := &list{}
	s.in.hold(items)
	for _, word := range words {
		v := s.converted(a, word)
		if !isNone(a.choices) && !s.in.contains(a.choices, v) {
			s.reject(a, fmt.Sprintf("invalid choice: %s (choose from %s)", s.in.repr(v), s.in.joinedText(a.choices, ", ")))
		}
		s.in.push(items, v)
	}
	if isNone(a.nargs) || a.nargs == "?" {
		return items.items[0]
	}
	return items
}

// converted applies an argument's type to a value that is a string.
func (s *parsing) converted(a *argument, v Value) (result Value) {
	if !isString(v) || isNone(a.convert) {
		return v
	}
	err := s.in.protect(func() { result = s.in.callValue(a.convert, v) })
	switch e := exceptionIn(err); {
	case e == nil:
	case e.kind == argumentTypeError:
		s.reject(a, s.in.str(e))
	case e.kind.isUnder(valueError) || e.kind == typeError:
		s.reject(a, fmt.Sprintf("invalid %s value: %s", lastPart(toFunction(a.convert).name), s.in.repr(v)))
	}
	check(err)
	return result
}

// finish converts the defaults that are strings, and fails if something that is required is missing.
func (s *parsing) finish() {
	var missing []string
	for _, a := range s.arguments {
		now := s.result.attribute(s.in, a.dest)
		switch {
		case slices.Contains(s.seen, a):
		case a.required:
			missing = append(missing, a.title())
		case now != nil && identical(now, a.omitted):
			s.result.fields.setItem(s.in, a.dest, s.converted(a, now))
		}
	}
	if missing != nil {
		s.fail(s.in, "the following arguments are required: "+strings.Join(missing, ", "))
	}
	for _, a := range s.arguments {
		isRival := func(other *argument) bool { return other.exclusive == a.exclusive }
		if a.exclusive == nil || !a.exclusive.required || slices.ContainsFunc(s.seen, isRival) {
			continue
		}
		for _, other := range s.arguments {
			if isRival(other) {
				missing = append(missing, other.title())
			}
		}
		s.fail(s.in, "one of the arguments "+strings.Join(missing, " ")+" is required")
	}
}

// joinedText is separator.join(map(str, items)).
func (in *interpreter) joinedText(items Value, separator string) string {
	return text(in.callValue(in.attribute(separator, "join"), in.mapped(tables().builtins["str"], items)))
}
