package kernel

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/units"
)

// Kind is the class of a parameter.
type Kind string

// The kinds of parameter.
const (
	KindValue   Kind = "value"
	KindPointer Kind = "pointer"
	KindLocal   Kind = "local" // a pointer to group-local memory
	KindImage   Kind = "image"
	KindSampler Kind = "sampler"

	KindTexture   Kind = "texture"
	KindSurface   Kind = "surface"
	KindTensorMap Kind = "tensormap"
	KindVariable  Kind = "variable" // a Variable that holds its elements, and no address
)

// Param is a parameter of a kernel.
type Param struct {
	Name     string
	Kind     Kind
	Type     Type // of the value, or of what a pointer points to
	ReadOnly bool
	// Texel is the last letter of the functions that use an image, as in read_imagef
	// and write_imageui: 'f', 'i' or 'u'. It is zero if the source does not tell.
	Texel byte
	Fetch Fetch // of a texture or a surface
}

// Variable is a __constant__ or __device__ variable, which is bound like a parameter.
type Variable struct {
	Param
	Symbol      string
	Shape       []int // of an array
	Constant    bool
	Initialized bool
	Used        bool // by the kernel
}

// IsArray reports whether the parameter takes an array.
func (p Param) IsArray() bool {
	return p.Kind != KindValue && p.Kind != KindLocal && p.Kind != KindSampler
}

// IsImage reports whether the device keeps a second copy of the parameter's array, in a layout of its own.
func (p Param) IsImage() bool {
	return p.Kind == KindImage || p.Kind == KindTexture || p.Kind == KindSurface
}

// Writable reports whether the kernel may change the parameter's array.
func (p Param) Writable() bool { return p.IsArray() && !p.ReadOnly }

// ImageDims returns the number of axes of an image, not counting its channels.
func (p Param) ImageDims() int {
	if p.Type.Name == "image3d_t" {
		return 3
	}
	return 2
}

// Declaration returns the parameter's type as ParseParams reads it.
func (p Param) Declaration() string {
	switch {
	case p.Kind == KindLocal:
		return "local " + p.Type.Name + "*"
	case p.Kind == KindPointer && p.ReadOnly:
		return "const " + p.Type.Name + "*"
	case p.Kind == KindPointer:
		return p.Type.Name + "*"
	case p.Kind == KindImage && p.ReadOnly:
		return "read_only " + p.Type.Name
	case p.Kind == KindImage:
		return "write_only " + p.Type.Name
	}
	return p.Type.Name
}

func (p Param) String() string { return p.Declaration() + " " + p.Name }

// Signature is a kernel's name and parameters.
type Signature struct {
	Name   string // as the source spells it
	Symbol string // as the driver knows it; "" for a kernel that does not compile
	Params []Param
	// Unusable says why the kernel cannot be given arguments, if it cannot.
	Unusable string
	// Sizes has the bytes of each parameter in the compiled code, or zero where it does not tell.
	Sizes []int
	// Required is the one group that the compiled code allows, where the driver would not say.
	Required  [3]int
	Cluster   [3]int // the one that the compiled code requires
	Variables []Variable
	Axes      int  // how many of a launch's axes its source asks for an index along, if that is more than one
	SyncsGrid bool // it needs a cooperative launch
	Spills    *int // the bytes of registers that an item spills, if the compiler tells
}

// Bindable returns the parameters, and then the variables.
func (s Signature) Bindable() []Param {
	all := slices.Clone(s.Params)
	for _, v := range s.Variables {
		all = append(all, v.Param)
	}
	return all
}

// Variable returns the variable of a name, unless a parameter hides it.
func (s Signature) Variable(name string) (Variable, bool) {
	i := slices.IndexFunc(s.Bindable(), func(p Param) bool { return p.Name == name }) - len(s.Params)
	if i < 0 {
		return Variable{}, false
	}
	return s.Variables[i], true
}

// With returns the signature with other parameters, if they fit the compiled code.
func (s Signature) With(params []Param) (Signature, error) {
	if len(params) != len(s.Sizes) {
		return s, fmt.Errorf("%s takes %s, not %d", s.Name, units.Count(len(s.Sizes), "parameter", "parameters"), len(params))
	}
	for i, p := range params {
		size := 8
		if p.Kind != KindPointer && p.Type.Size > 0 && p.Kind != KindLocal {
			size = p.Type.Size
		}
		if s.Sizes[i] != 0 && s.Sizes[i] != size {
			return s, fmt.Errorf("%v has %d bytes, but parameter %d of %s has %d", p, size, i+1, s.Name, s.Sizes[i])
		}
	}
	s.Params, s.Unusable = params, ""
	return s, nil
}

func (s Signature) String() string {
	params := make([]string, len(s.Params))
	for i, p := range s.Params {
		params[i] = p.String()
	}
	return s.Name + "(" + strings.Join(params, ", ") + ")"
}

// Param returns the parameter or the variable of a name.
func (s Signature) Param(name string) (Param, bool) {
	for _, p := range s.Bindable() {
		if p.Name == name {
			return p, true
		}
	}
	return Param{}, false
}

// Matching returns the kernels that a user's name can mean; all of them for "".
// A name may leave out its namespaces and its template arguments.
func Matching(kernels []Signature, name string) []Signature {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	want := squeeze(name)
	for _, matches := range []func(symbol, full string) bool{
		func(symbol, full string) bool { return name == "" || symbol == name || full == want },
		func(_, full string) bool {
			base, _, _ := strings.Cut(full, "<")
			return strings.HasSuffix("::"+full, "::"+want) || strings.HasSuffix("::"+base, "::"+want)
		},
	} {
		found := slices.DeleteFunc(slices.Clone(kernels), func(s Signature) bool { return !matches(s.Symbol, squeeze(s.Name)) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// Choose returns the one kernel that a user's name means.
func Choose(kernels []Signature, name string) (Signature, error) {
	found := Matching(kernels, name)
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) == 0:
		return Signature{}, fmt.Errorf("no kernel is named %s; there is %s", name, listKernels(kernels))
	}
	return Signature{}, errs.WithHint(fmt.Errorf("there are %d kernels: %s", len(found), listKernels(found)), "choose one with --name")
}

// listKernels names kernels, giving the symbols of overloads.
func listKernels(kernels []Signature) string {
	names := make([]string, len(kernels))
	for i, k := range kernels {
		names[i] = k.Name
		if slices.ContainsFunc(kernels, func(other Signature) bool { return other.Name == k.Name && other.Symbol != k.Symbol }) {
			names[i] = fmt.Sprintf("%s for %v", k.Symbol, k)
		}
	}
	return strings.Join(names, ", ")
}

// ParseParams reads a parameter list that the user typed: "const float* x, int n".
// It may stand in parentheses after a name. Only well-known types can be used.
func ParseParams(text string, language Dialect) ([]Param, error) {
	text = parameterList(text)
	if text == "" || text == "void" {
		return nil, nil
	}
	var params []Param
	for declaration := range strings.SplitSeq(text, ",") {
		p, err := parseParam(scan(declaration), language)
		if err == nil && slices.ContainsFunc(params, func(q Param) bool { return q.Name == p.Name }) {
			err = errors.New("the name is used twice")
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", strings.TrimSpace(declaration), err)
		}
		params = append(params, p)
	}
	return params, nil
}

// parameterList strips the name and the parentheses, if any, from around a list of parameters.
func parameterList(text string) string {
	if _, inner, ok := strings.Cut(text, "("); ok {
		text = strings.TrimRight(inner, "); \t\r\n")
	}
	return strings.TrimSpace(text)
}

func parseParam(tokens []token, language Dialect) (Param, error) {
	p := Param{Kind: KindValue}
	var words []string
	stars, local, written := 0, false, false
	for _, t := range tokens {
		switch strings.Trim(t.text, "_") {
		case "const", "constant":
			p.ReadOnly = p.ReadOnly || stars == 0
		case "local", "LOCAL_MEM_ARG":
			local = true
		case "write_only", "read_write":
			written = true
		case "global", "GLOBAL_MEM", "read_only", "restrict", "volatile", "]":
		case "*", "[":
			stars++
		default:
			if t.kind == tokenWord {
				words = append(words, t.text)
			} else if t.kind != tokenNumber || stars == 0 {
				return p, fmt.Errorf("unexpected %q", t.text)
			}
		}
	}
	if _, isType := Named(strings.Join(words, " "), language); len(words) < 2 || isType {
		return p, errors.New("a parameter needs a type and a name")
	}
	p.Name, p.Type.Name = words[len(words)-1], strings.Join(words[:len(words)-1], " ")
	switch {
	case stars > 2 || stars > 1 && language == OpenCL:
		return p, errors.New("a pointer to a pointer cannot be bound")
	case p.Type.Name == "sampler_t" && language == OpenCL:
		p.Kind = KindSampler
		return p, nil
	case (p.Type.Name == "image2d_t" || p.Type.Name == "image3d_t") && language == OpenCL:
		p.Kind, p.ReadOnly = KindImage, !written
		return p, nil
	case stars == 1 && local:
		p.Kind = KindLocal
	case stars > 0:
		p.Kind = KindPointer
	}
	t, known := Named(p.Type.Name, language)
	if !known || t.Size == 0 && stars == 0 {
		return p, fmt.Errorf("the size of %s is not known; void* takes any array", p.Type.Name)
	}
	p.Type = t
	if stars == 2 {
		p.Type = Pointer(t, p.ReadOnly)
	}
	return p.WithHandle(), nil
}

// WithHandle returns the parameter as one that takes an array, if its type is a texture, a surface or a tensor map.
func (p Param) WithHandle() Param {
	if p.Kind == KindValue && p.Type.Handle != "" {
		p.Kind, p.ReadOnly = p.Type.Handle, p.Type.Handle != KindSurface
	}
	return p
}
