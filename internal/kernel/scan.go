package kernel

import (
	"slices"
	"strings"
)

type tokenKind int

const (
	tokenWord tokenKind = iota
	tokenNumber
	tokenQuoted
	tokenSymbol    // one character
	tokenDirective // a whole preprocessor line, with its continuations
)

// token is a piece of C or C++ that has not been preprocessed.
type token struct {
	kind tokenKind
	text string
	at   int
}

func (t token) end() int { return t.at + len(t.text) }

// scan cuts a source into tokens, leaving out comments. It accepts anything: judging is the compiler's job.
func scan(text string) []token {
	var tokens []token
	lineStart := true
	for at := 0; at < len(text); {
		rest := text[at:]
		if n := blankLength(rest); n > 0 {
			lineStart = lineStart || rest[0] == '\n'
			at += n
			continue
		}
		kind, n := tokenLength(rest)
		if lineStart && rest[0] == '#' {
			kind, n = tokenDirective, directiveLength(rest)
		}
		tokens = append(tokens, token{kind, rest[:n], at})
		at, lineStart = at+n, false
	}
	return tokens
}

// blankLength measures the space, comment or line continuation that text starts with.
func blankLength(text string) int {
	switch {
	case text[0] <= ' ':
		return 1
	case strings.HasPrefix(text, "\\\n"):
		return 2
	case strings.HasPrefix(text, "/*"):
		return through(text, 2, "*/")
	case strings.HasPrefix(text, "//"):
		for i := 2; i < len(text); i++ {
			if text[i] == '\n' && text[i-1] != '\\' {
				return i
			}
		}
		return len(text)
	}
	return 0
}

// through returns the length of text up to the end of the first closer after from, or all of it.
func through(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordPart(c byte) bool {
	return isDigit(c) || c == '_' || c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func tokenLength(text string) (tokenKind, int) {
	n := 1
	switch first := text[0]; {
	case strings.HasPrefix(text, `R"`):
		open := through(text, 2, "(")
		return tokenQuoted, through(text, open, ")"+text[2:max(open-1, 2)]+`"`)
	case first == '"' || first == '\'':
		for ; n < len(text) && text[n] != '\n'; n++ {
			switch text[n] {
			case first:
				return tokenQuoted, n + 1
			case '\\':
				n++
			}
		}
		return tokenQuoted, min(n, len(text))
	case isDigit(first):
		for n < len(text) && (isWordPart(text[n]) || text[n] == '.' || text[n] == '\'') {
			n++
		}
		return tokenNumber, n
	case isWordPart(first):
		for n < len(text) && isWordPart(text[n]) {
			n++
		}
		return tokenWord, n
	}
	return tokenSymbol, 1
}

func directiveLength(text string) int {
	at := 1
	for at < len(text) && text[at] != '\n' {
		n := blankLength(text[at:])
		if n == 0 {
			_, n = tokenLength(text[at:])
		}
		at += n
	}
	return at
}

// directive returns the name of a preprocessor line, such as "include", and the tokens after it.
func (t token) directive() (name string, rest []token) {
	if t.kind != tokenDirective {
		return "", nil
	}
	if tokens := scan(t.text[1:]); len(tokens) > 0 {
		return tokens[0].text, tokens[1:]
	}
	return "", nil
}

// nesting is 1 for a bracket that opens, -1 for one that closes, and otherwise 0.
func (t token) nesting() int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// at returns the text of a token, or "" if there is none at that position.
func at(tokens []token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].text
}

func words(tokens []token) (all []string) {
	for _, t := range tokens {
		if t.kind == tokenWord {
			all = append(all, t.text)
		}
	}
	return all
}

// closing returns the position of the bracket that closes tokens[open], or of the last token.
func closing(tokens []token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		depth += tokens[i].nesting()
		if depth == 0 {
			return i
		}
	}
	return len(tokens) - 1
}

// code returns the tokens that are not preprocessor lines.
func code(tokens []token) []token {
	return slices.DeleteFunc(slices.Clone(tokens), func(t token) bool { return t.kind == tokenDirective })
}

// macros returns the bodies of a source's macros, parameters included, by name.
func macros(tokens []token) map[string][]token {
	bodies := map[string][]token{}
	for _, t := range tokens {
		if name, rest := t.directive(); name == "define" && len(rest) > 0 {
			bodies[rest[0].text] = append(bodies[rest[0].text], rest[1:]...)
		}
	}
	return bodies
}

// has reports whether any token is one of some texts.
func has(tokens []token, texts ...string) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return slices.Contains(texts, t.text) })
}

// Mentions reports whether a source has any of some words outside its comments and strings.
func Mentions(source string, words ...string) bool { return mentions(scan(source), words...) }

func mentions(tokens []token, words ...string) bool {
	return slices.ContainsFunc(tokens, func(t token) bool {
		_, rest := t.directive()
		return slices.Contains(words, t.text) || has(rest, words...)
	})
}

// Words returns those of a source outside its comments and strings.
func Words(source string) map[string]bool {
	all := map[string]bool{}
	for _, t := range scan(source) {
		_, rest := t.directive()
		for _, word := range words(append(rest, t)) {
			all[word] = true
		}
	}
	return all
}
