package cuda

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/kernel"
)

// ptxModule is what gpuarr reads from PTX.
type ptxModule struct {
	kernels   []ptxKernel
	bodies    map[string]string // of functions, and the initializers of variables, by symbol
	variables []kernel.Variable // with only their symbols, and whether they are constant and initialized
}

type ptxKernel struct{ symbol, params, directives string }

func parsePTX(ptx string) ptxModule {
	var (
		comment  = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)`)
		function = regexp.MustCompile(`\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$%]+)\s*(?:\(([^)]*)\))?([^{;]*)\{`)
		variable = regexp.MustCompile(`(?m)^(?:\.visible |\.weak )?\.(const|global) [^=;]*?([\w$]+)(?:\[\d*\])*\s*(?:=([^;]*))?;`)
	)
	ptx = comment.ReplaceAllString(ptx, "")
	m := ptxModule{bodies: map[string]string{}}
	found := function.FindAllStringSubmatchIndex(ptx, -1)
	for i, at := range found {
		part := func(n int) string { return ptx[max(at[2*n], 0):max(at[2*n+1], 0)] }
		body := ptx[at[1]:]
		if i+1 < len(found) {
			body = ptx[at[1]:found[i+1][0]]
		}
		m.bodies[part(2)], _, _ = strings.Cut(body, "\n}\n\n")
		if part(1) == "entry" {
			m.kernels = append(m.kernels, ptxKernel{part(2), part(3), part(4)})
		}
	}
	for _, v := range variable.FindAllStringSubmatch(ptx, -1) {
		m.bodies[v[2]] = v[3]
		m.variables = append(m.variables, kernel.Variable{Symbol: v[2], Constant: v[1] == "const", Initialized: v[3] != ""})
	}
	return m
}

// entries lists the kernels, with the size of each parameter.
func (m ptxModule) entries() (kernels []kernel.Signature) {
	param := regexp.MustCompile(`\.[busf](\d+)\b[^,\[]*(?:\[(\d+)\])?`)
	for _, k := range m.kernels {
		s := signatureOf(k.symbol)
		for _, p := range param.FindAllStringSubmatch(k.params, -1) {
			s.Sizes = append(s.Sizes, atLeastOne(p[1])/8*atLeastOne(p[2]))
		}
		s.Required, s.Cluster = k.extent("reqntid"), k.extent("reqnctapercluster")
		// The driver passes what a grid synchronises through in these registers.
		s.SyncsGrid = m.words(k.symbol)["%envreg1"]
		kernels = append(kernels, s)
	}
	return kernels
}

func atLeastOne(digits string) int {
	n, _ := strconv.Atoi(digits)
	return max(n, 1)
}

// extent returns the sizes that a directive gives, or zeros.
func (k ptxKernel) extent(directive string) [3]int {
	r := regexp.MustCompile(`\.` + directive + `\s+(\d+)(?:\s*,\s*(\d+))?(?:\s*,\s*(\d+))?`).FindStringSubmatch(k.directives)
	if r == nil {
		return [3]int{}
	}
	return [3]int{atLeastOne(r[1]), atLeastOne(r[2]), atLeastOne(r[3])}
}

// words returns those of a function, and of all the functions and variables that it leads to.
func (m ptxModule) words(symbol string) map[string]bool {
	found := map[string]bool{symbol: true}
	for queue := []string{symbol}; len(queue) > 0; queue = queue[1:] {
		for word := range strings.FieldsFuncSeq(m.bodies[queue[0]], func(r rune) bool { return strings.ContainsRune(" \t\n,;[](){}+", r) }) {
			if !found[word] {
				found[word], queue = true, append(queue, word)
			}
		}
	}
	return found
}

// complete gives a kernel whose parameters are known its variables, of those described by plainName, and says how it reads its textures.
func (m ptxModule) complete(s *kernel.Signature, described map[string]kernel.Variable) {
	used := m.words(s.Symbol)
	for _, compiled := range m.variables {
		v, known := described[plainName(compiled.Symbol)]
		if !known || slices.ContainsFunc(s.Variables, func(other kernel.Variable) bool { return other.Name == v.Name && other.Used }) {
			continue
		}
		v.Symbol, v.Constant, v.Initialized, v.Used = compiled.Symbol, compiled.Constant, compiled.Initialized, used[compiled.Symbol]
		v.ReadOnly = v.ReadOnly || v.Constant && v.Kind == kernel.KindVariable
		m.noteFetch(&v.Param, s.Symbol, v.Symbol)
		s.Variables = append(slices.DeleteFunc(s.Variables, func(other kernel.Variable) bool { return other.Name == v.Name }), v)
	}
	for i := range s.Params {
		m.noteFetch(&s.Params[i], s.Symbol, fmt.Sprintf("%s_param_%d", s.Symbol, i))
	}
}

// noteFetch follows a texture from the symbol that it is loaded from to the first instruction that reads it.
// Where it cannot be followed, it takes the way in which the kernel reads all its textures, if there is just one.
func (m ptxModule) noteFetch(p *kernel.Param, function, symbol string) {
	if !p.Type.Pointers {
		return
	}
	body := m.bodies[function]
	loads := regexp.MustCompile(`ld\.\S+\s+(%\w+), \[`+regexp.QuoteMeta(symbol)+`\]`).FindAllStringSubmatch(body, -1)
	fetches := regexp.MustCompile(`\b(?:tex|tld4|suld|sust)\.(?:\w+\.)*?(a?[123]d|a?cube)\.(\S+)[^\[]*\[(%\w+),`).FindAllStringSubmatch(body, -1)
	own := slices.DeleteFunc(slices.Clone(fetches), func(fetch []string) bool {
		return !slices.ContainsFunc(loads, func(load []string) bool { return load[1] == fetch[3] })
	})
	if len(own) == 0 {
		own = slices.CompactFunc(fetches, func(a, b []string) bool { return a[1] == b[1] && a[2] == b[2] })
		if len(own) != 1 {
			return
		}
	}
	p.Fetch = kernel.Fetch(own[0][1])
	// A texture's types are "v4", the texel's and the coordinates'.
	if types := strings.Split(own[0][2], "."); strings.HasPrefix(own[0][0], "t") && len(types) == 3 {
		p.Texel = strings.Replace(types[1], "s", "i", 1)[0]
		if p.Fetch == "1d" && types[2] == "s32" {
			p.Fetch = kernel.FetchFlat
		}
	}
}
