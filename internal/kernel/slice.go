package kernel

import (
	"slices"
	"sort"
	"strings"
)

// Slice is the part of a CUDA C++ program that its kernels need, with every line where it was. It starts
// as what is marked for the device and what that names. The compiler's errors then say what else must go: see Repair.
type Slice struct {
	text     []byte
	tokens   []token
	bodies   map[string][]token
	marks    wordSet // put a declaration on the device
	global   wordSet // make a function a kernel
	all      []*declaration
	named    map[string][]*declaration
	state    map[*declaration]state
	wanted   []*declaration // the kernels
	used     wordSet        // by what is kept
	ownEnd   int            // of gpuarr's stand-ins, which come first
	chosen   bool           // the user's name found the wanted kernels
	repairer repairer
}

// state is how much of a declaration is left.
type state int

const (
	whole state = iota
	forward
	gone
)

// NewSlice slices a source for NVRTC. It keeps the kernel of a name, or all kernels if there is none
// of that name, and what the arguments of a template's instance need.
func NewSlice(source, name, instance string) *Slice {
	return newSlice(standInsFor(source), source, name, instance)
}

// NewHostedSlice is NewSlice for a compiler that has the host's headers.
func NewHostedSlice(source, name, instance string) *Slice {
	return newSlice("", source, name, instance)
}

// Text returns the source as it is now.
func (s *Slice) Text() string { return string(s.text) }

func newSlice(standIns, source, name, instance string) *Slice {
	s := readSlice(standIns+source, name)
	s.ownEnd = len(standIns)
	// Overloads, operators and specializations are chosen by the compiler with no word in the source, so none may be missing.
	promised := wordSet{}
	roots := slices.Clone(s.wanted)
	for _, d := range s.all {
		for _, m := range append([]*declaration{d}, d.members...) {
			promised[m.name()] = promised[m.name()] || m.function && m.rest == 0 && s.marks.in(m.tokens)
		}
		isPromised := d.function && promised[d.name()] && d.name() != "operator"
		if !s.isKernel(d) && (s.marks.in(d.head()) || isPromised || d.macro || isImplicit(d)) {
			roots = append(roots, d)
		}
	}
	kept := s.reach(roots, scan(instance))
	for _, d := range s.all {
		if !kept[d] {
			s.drop(d)
		}
	}
	// nvcc takes these and NVRTC does not: register, which C++17 no longer has, and the marks on a lambda.
	inLambda := false
	for i, t := range s.tokens {
		inLambda = has(s.tokens[i:i+1], "__host__", "__device__") && (inLambda || at(s.tokens, i-1) == "]" && at(s.tokens, i-2) != "]")
		if inLambda || t.text == "register" {
			s.blank(t, t)
		}
	}
	return s
}

func readSlice(source, name string) *Slice {
	s := &Slice{text: []byte(source), tokens: scan(source), named: map[string][]*declaration{}, state: map[*declaration]state{}}
	s.bodies, s.all = macros(s.tokens), declarations(s.tokens)
	s.marks = standingFor(s.bodies, "__global__", "__device__", "__constant__", "__shared__", "__managed__")
	s.global = standingFor(s.bodies, "__global__", "__kernel", "KERNEL")
	var kernels []*declaration
	for _, d := range s.all {
		for _, name := range d.names {
			s.named[name] = append(s.named[name], d)
		}
		if s.isKernel(d) {
			kernels = append(kernels, d)
		}
	}
	s.wanted = slices.DeleteFunc(slices.Clone(kernels), func(d *declaration) bool { return !slices.Contains(d.names, BaseName(name)) })
	s.chosen = len(s.wanted) > 0
	if !s.chosen {
		s.wanted = kernels
	}
	return s
}

// BaseName returns a kernel's name without its namespaces and its template arguments.
func BaseName(name string) string {
	name, _, _ = strings.Cut(name, "<")
	return strings.TrimSpace(name[strings.LastIndex(name, ":")+1:])
}

func (s *Slice) isKernel(d *declaration) bool {
	return (d.function || d.macro) && (s.global.in(d.head()) || d.tokens[0].text == "kernel")
}

// isImplicit reports whether a declaration can take effect without being named.
func isImplicit(d *declaration) bool {
	if at(d.tokens, 0) == "using" && at(d.tokens, 1) == "namespace" {
		return !has(d.tokens, "std", "thrust")
	}
	return d.name() == "operator" || !d.function && isSpecialization(d)
}

func isSpecialization(d *declaration) bool {
	head := d.head()
	return at(head, 0) == "template" && (at(head, 2) == ">" || !d.function && at(head, len(head)-1) == ">")
}

// reach returns some declarations with all that they and some more tokens name, and sets s.used to their words. No kernel is reached by name.
func (s *Slice) reach(roots []*declaration, more []token) map[*declaration]bool {
	reached, called := map[*declaration]bool{}, wordSet{}
	s.used = wordSet{}
	queue := [][]token{more}
	add := func(d *declaration) {
		if !reached[d] {
			reached[d], queue = true, append(queue, s.span(d.tokens))
		}
	}
	for _, d := range roots {
		add(d)
	}
	for i := 0; i < len(queue); i++ {
		for j, t := range queue[i] {
			// A variable often has the name of one of the host's functions.
			isCall := i == 0 || at(queue[i], j-1) != "." && slices.Contains([]string{"(", "<", ">", "", "}"}, at(queue[i], j+1))
			if t.kind != tokenWord || s.used[t.text] && (called[t.text] || !isCall) {
				continue
			}
			s.used[t.text], called[t.text] = true, isCall
			queue = append(queue, s.bodies[t.text])
			for _, d := range s.named[t.text] {
				isHosts := d.function && d.rest > 0 && !s.marks.in(d.head()) && !has(d.head(), "constexpr")
				if !s.isKernel(d) && (isCall || !isHosts) {
					add(d)
				}
			}
		}
	}
	return reached
}

// span returns the source's tokens from the first of some to the last, with those that oneBranch left out.
func (s *Slice) span(tokens []token) []token {
	index := func(t token) int {
		return sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].at >= t.at })
	}
	return s.tokens[index(tokens[0]) : index(tokens[len(tokens)-1])+1]
}

// blank turns the code from one token to another into spaces. Preprocessor lines stay, but for a pragma, which is about that code.
func (s *Slice) blank(first, last token) {
	for _, t := range s.span([]token{first, last}) {
		name, rest := t.directive()
		if t.kind != tokenDirective || name == "pragma" && has(rest, "unroll", "omp") {
			blank(s.text, t)
		}
	}
}

func blank(text []byte, tokens ...token) {
	for _, t := range tokens {
		for i := t.at; i < t.end(); i++ {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
	}
}

func (s *Slice) drop(d *declaration) {
	s.state[d] = gone
	s.blank(d.tokens[0], d.tokens[len(d.tokens)-1])
}

// WithoutMacroBodies returns a CUDA C++ source in which the functions that macros define do nothing.
func WithoutMacroBodies(source string) string {
	tokens, text := scan(source), []byte(source)
	marks := standingFor(macros(tokens), "__global__", "__device__")
	for _, t := range tokens {
		name, body := t.directive()
		for i := 1; name == "define" && i < len(body); i++ {
			if body[i].text == "{" && has(body[i-1:i], ")", "const") && marks.in(body[:i]) {
				end := max(closing(body, i), i+1)
				blank(text[t.at+1:], body[i+1:end]...)
				i = end
			}
		}
	}
	return string(text)
}

// IsProgram reports whether a source has code for the host too.
func IsProgram(source string) bool {
	return strings.Contains(source, "<<<") || Mentions(source, "main", "cudaMalloc", "cudaError_t", "cudaStream_t")
}
