package kernel

import (
	"slices"
	"strings"
)

// declaration is a run of tokens in a namespace or a class, up to a semicolon or the end of a function's body.
// It is read before preprocessing, so it is a good guess, and the compiler has the last word.
type declaration struct {
	tokens []token
	scope  string   // the namespaces around it
	names  []string // that it may declare; a function's own is the last

	function  bool
	macro     bool // it is a use of a macro that declares something
	rest      int  // where what a forward declaration lacks starts: a body, base classes or initializers; 0 if nothing
	members   []*declaration
	container *declaration // the class of a member
}

// head returns the tokens of a forward declaration.
func (d *declaration) head() []token {
	if d.rest > 0 {
		return d.tokens[:d.rest]
	}
	return d.tokens
}

// name returns a function's.
func (d *declaration) name() string {
	if len(d.names) == 0 {
		return ""
	}
	return d.names[len(d.names)-1]
}

// wordSet is some words, or other tokens.
type wordSet map[string]bool

func (s wordSet) in(tokens []token) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return s[t.text] })
}

// standingFor returns some tokens, and the macros that expand to any of them.
func standingFor(bodies map[string][]token, marks ...string) wordSet {
	users := map[string][]string{}
	for name, body := range bodies {
		for _, t := range body {
			users[t.text] = append(users[t.text], name)
		}
	}
	found := wordSet{}
	for i := 0; i < len(marks); i++ {
		if !found[marks[i]] {
			found[marks[i]] = true
			marks = append(marks, users[marks[i]]...)
		}
	}
	return found
}

// maxNesting is how deep classes are read. Deeper ones stay whole.
const maxNesting = 16

// declarationReader cuts tokens into declarations.
type declarationReader struct {
	bodies map[string][]token
	whole  wordSet // the macros that bring their own semicolon or brace
}

// declarations cuts a source up, looking into namespaces and extern "C" blocks, whose own brackets are in no declaration.
func declarations(tokens []token) []*declaration {
	r := declarationReader{bodies: macros(tokens)}
	r.whole = standingFor(r.bodies, ";", "{", "}")
	return r.read(oneBranch(tokens), nil, 0)
}

func (r declarationReader) read(tokens []token, container *declaration, depth int) (all []*declaration) {
	var scopes []string
	for len(tokens) > 0 {
		skip := scopeOpening(tokens)
		switch first := tokens[0].text; {
		case skip > 0:
			scopes = append(scopes, strings.Join(words(tokens[1:skip]), "::"))
		case first == "}":
			scopes, skip = scopes[:max(len(scopes)-1, 0)], 1
		case first == ";":
			skip = 1
		case has(tokens[:1], "public", "private", "protected") && at(tokens, 1) == ":":
			skip = 2
		default:
			d := r.next(tokens, depth)
			d.container, d.scope = container, strings.Join(scopes[:min(len(scopes), maxNesting)], "::")
			all, skip = append(all, d), len(d.tokens)
		}
		tokens = tokens[skip:]
	}
	return all
}

// scopeOpening returns the length of the "namespace a::b {" or the `extern "C" {` that tokens start with, or 0.
func scopeOpening(tokens []token) int {
	if at(tokens, 0) == "extern" && at(tokens, 2) == "{" && tokens[1].kind == tokenQuoted {
		return 3
	}
	if at(tokens, 0) != "namespace" && (at(tokens, 0) != "inline" || at(tokens, 1) != "namespace") {
		return 0
	}
	end := slices.IndexFunc(tokens, func(t token) bool { return t.text == "{" || t.text == ";" })
	if at(tokens, end) != "{" {
		return 0
	}
	return end + 1
}

// macroLength returns the length of the use of a macro that tokens start with, if that is a whole declaration, or else 0.
func (r declarationReader) macroLength(tokens []token) int {
	name, end := tokens[0].text, 1
	if at(tokens, 1) == "(" {
		end = closing(tokens, 1) + 1
	}
	_, isKnown := r.bodies[name]
	next := at(tokens, end)
	switch {
	case tokens[0].kind != tokenWord, next == "{":
		return 0
	case isKnown && (r.whole[name] || next == ";"):
		return end
	case !isKnown && end > 1 && name == strings.ToUpper(name) && end < len(tokens) && tokens[end].kind == tokenWord && next != "const":
		return end // it is from a header that was skipped
	}
	return 0
}

// next reads the declaration that tokens start with.
func (r declarationReader) next(tokens []token, depth int) *declaration {
	if n := r.macroLength(tokens); n > 0 {
		return &declaration{tokens: tokens[:n], macro: true}
	}
	d := &declaration{tokens: tokens}
	var initialized, isType, isAlias bool
	call := 0 // where the last list of parameters ends
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; t.text {
		case "template":
			i = angleEnd(tokens, i)
		case "<":
			if !initialized {
				i = angleEnd(tokens, i-1)
			}
		case "operator":
			d.names = append(d.names, t.text)
			i = operatorEnd(tokens, i)
		case "typedef", "using":
			isAlias = true
		case "struct", "class", "union", "enum":
			isType = isType || call == 0
		case "=":
			initialized = true
		case ",":
			initialized = false
		case ":":
			if at(tokens, i+1) == ":" {
				i++
			} else if d.rest == 0 && !initialized {
				d.rest = i
			}
		case "[":
			i = closing(tokens, i)
		case "(":
			end := closing(tokens, i)
			if at(tokens, i+1) == "*" || isAlias {
				d.names = append(d.names, words(tokens[i:end])...) // a pointer to a function
				isAlias = true
			} else if i > 0 && !initialized && d.rest == 0 && !isAttribute(tokens[i-1].text) {
				call = end
			}
			i = end
		case "{":
			end := closing(tokens, i)
			// After "struct", only parameters right before the body make a function: struct point *make() {}.
			isBody := call > 0 && !initialized && !isAlias && (!isType || call == i-1 || at(tokens, i-1) == "const")
			if d.rest == 0 && (isBody || isType && !initialized) {
				d.rest = i
			}
			switch {
			case isBody && at(tokens, end+1) != "," && at(tokens, end+1) != "{": // else it is one of a constructor's initializers
				d.tokens, d.function = tokens[:end+1], true
				return d
			case isType && has(tokens[:i], "enum"):
				d.names = append(d.names, words(tokens[i:end])...)
			case isType && !initialized && depth < maxNesting:
				d.members, call = r.read(tokens[i+1:max(end, i+1)], d, depth+1), 0
			}
			i = end
		case "}":
			d.tokens = tokens[:max(i, 1)]
			return d
		case ";":
			d.tokens, d.function = tokens[:i+1], call > 0 && !isAlias
			return d
		default:
			if t.kind == tokenWord && !initialized && (call == 0 || d.rest == 0) && declares(tokens, i, call > 0) {
				d.names = append(d.names, t.text)
			}
		}
	}
	return d
}

// declares reports whether the word at i stands where a new name would.
func declares(tokens []token, i int, afterParameters bool) bool {
	next := at(tokens, angleEnd(tokens, i)+1)
	switch {
	case isAttribute(tokens[i].text), tokens[i].text == "const", tokens[i].text == "final":
		return false
	case afterParameters:
		// What had parameters may have been a macro: struct ALIGN(16) point {.
		return next == "(" || next != ";" && has(tokens[:i], "struct", "class", "union")
	case slices.Contains([]string{"struct", "class", "union", "enum"}, at(tokens, i-1)):
		return true
	case next == ":":
		return at(tokens, angleEnd(tokens, i)+2) != ":"
	}
	return slices.Contains([]string{"=", ";", ",", "[", "{", "(", "final", "__attribute__"}, next)
}

// isAttribute reports whether a word takes parentheses in a declaration without being a function's name.
func isAttribute(word string) bool {
	switch strings.Trim(word, "_") {
	case "attribute", "declspec", "launch_bounds", "cluster_dims", "block_size", "maxnreg", "align", "builtin_align", "typeof", "asm":
		return strings.HasPrefix(word, "__")
	case "alignas", "decltype", "noexcept", "throw", "requires", "sizeof", "Pragma":
		return true
	}
	return false
}

// angleEnd returns the position of the > that closes the template's brackets after tokens[from], or from+1 or from if there are none.
func angleEnd(tokens []token, from int) int {
	if at(tokens, from+1) != "<" {
		return from
	}
	const longest = 4096
	depth := 0
	for i := from + 1; i < min(len(tokens), from+longest) && tokens[i].text != ";" && tokens[i].text != "{"; i++ {
		switch tokens[i].text {
		case "<":
			depth++
		case "(":
			i = closing(tokens, i)
		case ">":
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return from + 1
}

// operatorEnd returns the position of the last token in the name of an operator.
func operatorEnd(tokens []token, from int) int {
	end := from + 1
	for end+1 < len(tokens) && tokens[end+1].text != "(" && tokens[end+1].text != ";" {
		end++
	}
	return end
}

// oneBranch returns the tokens that are not preprocessor lines. So that brackets match, it
// leaves out what is under #if 0, and the branches that follow one with unmatched brackets.
func oneBranch(tokens []token) (kept []token) {
	type conditional struct {
		depth      int // of brackets, at its start
		skips      bool
		unbalanced bool
	}
	var (
		open           []conditional
		depth, skipped int
	)
	skip := func(c *conditional, skips bool) {
		if c.skips {
			skipped--
		}
		if skips {
			skipped++
		}
		c.skips = skips
	}
	for _, t := range tokens {
		name, rest := t.directive()
		switch {
		case strings.HasPrefix(name, "if"):
			open = append(open, conditional{depth: depth})
			skip(&open[len(open)-1], len(rest) == 1 && rest[0].text == "0")
		case strings.HasPrefix(name, "el") && len(open) > 0:
			c := &open[len(open)-1]
			c.unbalanced = c.unbalanced || depth != c.depth
			skip(c, c.unbalanced)
		case name == "endif" && len(open) > 0:
			skip(&open[len(open)-1], false)
			open = open[:len(open)-1]
		case t.kind != tokenDirective && skipped == 0:
			kept, depth = append(kept, t), depth+t.nesting()
		}
	}
	return kept
}
