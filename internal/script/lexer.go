// Package script reads the subset of Python that command lines are written in:
// shapes, index keys and expressions.
package script

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Error is a fault at some place in a text.
type Error struct {
	Column int // from 1, in characters
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("column %d: %v", e.Column, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

func errorAt(column int, format string, args ...any) error {
	return &Error{column, fmt.Errorf(format, args...)}
}

type tokenKind int

const (
	tokenEnd tokenKind = iota
	tokenNumber
	tokenName
	tokenString
	tokenSymbol
)

type token struct {
	kind   tokenKind
	text   string
	column int
}

// Longer symbols come before their prefixes.
var symbols = strings.Fields("... ** // + - * / % ( ) [ ] , : . =")

func tokenize(text string) ([]token, error) {
	var tokens []token
	for column := 1; ; {
		rest := strings.TrimLeftFunc(text, unicode.IsSpace)
		column += utf8.RuneCountInString(text[:len(text)-len(rest)])
		if rest == "" {
			return append(tokens, token{tokenEnd, "", column}), nil
		}
		kind, length := scan(rest)
		if length == 0 {
			if kind == tokenString {
				return nil, errorAt(column, "the string is not closed, or holds a backslash")
			}
			r, _ := utf8.DecodeRuneInString(rest)
			return nil, errorAt(column, "unexpected %q", r)
		}
		tokens = append(tokens, token{kind, rest[:length], column})
		column += utf8.RuneCountInString(rest[:length])
		text = rest[length:]
	}
}

// scan returns the kind and length of the token that text starts with; the length is zero if there is none.
func scan(text string) (tokenKind, int) {
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case isDigit(text[0]) || len(text) > 1 && text[0] == '.' && isDigit(text[1]):
		return tokenNumber, numberLength(text)
	case first == '_' || unicode.IsLetter(first):
		return tokenName, len(text) - len(strings.TrimLeftFunc(text, isNamePart))
	case first == '"' || first == '\'':
		end := strings.IndexAny(text[1:], text[:1]+`\`)
		if end < 0 || text[1+end] == '\\' {
			return tokenString, 0
		}
		return tokenString, end + 2
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(text, symbol) {
			return tokenSymbol, len(symbol)
		}
	}
	return tokenSymbol, 0
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// numberLength takes everything that could belong to a number; parseNumber judges it.
func numberLength(text string) int {
	hex := strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X")
	for i, r := range text {
		exponentSign := (r == '+' || r == '-') && !hex && (text[i-1] == 'e' || text[i-1] == 'E')
		if !isNamePart(r) && r != '.' && !exponentSign {
			return i
		}
	}
	return len(text)
}
