package kernel

import (
	"slices"
	"strings"
)

// Outline is a kernel's declaration, read from the source without a compiler. Unlike a Signature it
// ignores macros and typedefs, so it is good enough for shell completion but not for binding arguments.
type Outline struct {
	Name   string
	Params []OutlinedParam
}

// OutlinedParam is a parameter of an Outline.
type OutlinedParam struct {
	Name, Declaration string
	Array, Writable   bool
}

// Outlines returns the kernels that a source in any dialect declares.
func Outlines(source string) (all []Outline) {
	tokens := scan(source)
	marks := standingFor(macros(tokens), "__global__", "__kernel", "kernel", "KERNEL")
	for _, d := range declarations(tokens) {
		head := d.head()
		if !d.function || !marks.in(head) {
			continue
		}
		for open := 1; open < len(head); open++ {
			if head[open].text != "(" {
				continue
			}
			end := closing(head, open)
			if name := head[open-1].text; name == d.name() {
				all = append(all, Outline{name, outlineParams(source, head[open+1:max(end, open+1)])})
				break
			}
			open = end
		}
	}
	return all
}

// OutlineParams reads a list of parameters that stands alone, or in parentheses after a name.
func OutlineParams(text string) []OutlinedParam {
	text = parameterList(text)
	return outlineParams(text, scan(text))
}

func outlineParams(source string, tokens []token) (params []OutlinedParam) {
	start, depth := 0, 0
	for i := 0; i <= len(tokens); i++ {
		switch next := tokens[i:min(i+1, len(tokens))]; {
		case has(next, "(", "[", "<"):
			depth++
		case has(next, ")", "]", ">"):
			depth--
		case len(next) == 0 || depth == 0 && has(next, ",", "GA_DECL_SHARED_PARAM"):
			if p, named := outlineParam(source, tokens[start:i]); named {
				params = append(params, p)
			}
			start = i + 1
		}
	}
	return params
}

func outlineParam(source string, tokens []token) (p OutlinedParam, named bool) {
	// The name comes before a default value or a subscript.
	end := slices.IndexFunc(tokens, func(t token) bool { return t.text == "=" || t.text == "[" })
	if end < 0 {
		end = len(tokens)
	}
	names := words(tokens[:end])
	if len(names) < 2 {
		return p, false
	}
	p.Name = names[len(names)-1]
	p.Declaration = strings.Join(strings.Fields(source[tokens[0].at:tokens[len(tokens)-1].end()]), " ")
	if star := slices.IndexFunc(tokens, func(t token) bool { return t.text == "*" || t.text == "[" }); star >= 0 {
		p.Array = !has(tokens, "local", "__local", "LOCAL_MEM_ARG")
		p.Writable = p.Array && !has(tokens[:star], "const", "constant", "__constant")
	} else if has(tokens, "image2d_t", "image3d_t") {
		p.Array = true
		p.Writable = has(tokens, "write_only", "__write_only", "read_write", "__read_write")
	}
	return p, true
}
