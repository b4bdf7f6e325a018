package kernel

import (
	"regexp"
	"slices"
	"strings"
)

// standInsFor returns the stand-ins that a source may need. They are sliced with it, so only those that it names are left.
func standInsFor(source string) string {
	tokens, files := scan(source), []string{"host.h", "constants.h"}
	if mentions(tokens, "at", "c10", "torch", "CUDA_KERNEL_LOOP", "gpuAtomicAdd") || strings.Contains(source, "C10_") {
		files = append(files, "torch.h")
	}
	if regexp.MustCompile(`\btexture\s*<`).MatchString(source) {
		files = append(files, "texture.h")
	}
	if mentions(tokens, "__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all") {
		files = append(files, "warp.h")
	}
	var b strings.Builder
	for _, name := range files {
		b.WriteString(lineMark(1, "<host "+name+">") + prelude(name))
	}
	return b.String()
}

// StandardHeaders returns, by name, what takes the place of the standard headers that an older CUB or cuRAND includes, if a source uses those.
func StandardHeaders(source string) map[string]string {
	if !containsAny(source, "<cub/", `"cub/`, "curand_") {
		return nil
	}
	headers := map[string]string{}
	if containsAny(source, "cub/block/block_load", "cub/block/block_store") {
		headers["../util_device.cuh"] = "\n" // their iterators include this for nothing, and it is the host's
	}
	for _, name := range strings.Fields("assert.h float.h limits.h math.h memory.h stddef.h stdint.h stdio.h stdlib.h string.h cstdio cstdlib cstring iosfwd iostream") {
		headers[name] = "\n"
	}
	// libcu++ gets these too, as it includes its own by the same names.
	for _, name := range strings.Fields("cassert cfloat climits cmath cstddef cstdint functional iterator limits type_traits utility") {
		headers[name] = "#include <cuda/std/" + name + ">\nnamespace cuda { namespace std {} }\nnamespace std { using namespace ::cuda::std; }\n"
	}
	return headers
}

// standardNames are the starts of the names in std that each header of libcu++ has.
var standardNames = [][2]string{
	{"type_traits", `is_ has_ add_ remove_ enable_if conditional decay make_signed make_unsigned integral_constant bool_constant true_type false_type
		common_type underlying_type void_t conjunction disjunction negation aligned_storage alignment_of invoke_result result_of extent rank`},
	{"limits", "numeric_limits"},
	{"utility", "pair make_pair declval exchange integer_sequence index_sequence make_integer_sequence make_index_sequence"},
	{"tuple", "tuple make_tuple tie get apply"},
	{"functional", "plus minus multiplies divides less greater equal_to logical_ bit_and bit_or bit_xor invoke"},
	{"array", "array"}, {"complex", "complex"}, {"cstddef", "byte"}, {"bit", "bit_cast"}, {"iterator", "iterator_traits"},
	{"optional", "optional nullopt"}, {"span", "span"},
}

// impliedHeaders are patterns for the names that arrive by way of the host's headers, and the toolkit's header for each.
var impliedHeaders = [][2]string{
	{`^(__)?(nv_)?half2?(_raw)?$|^__(\w+2half\w*|half2\w+|h(add|sub|mul|div|fma)2?)$`, "cuda_fp16.h"},
	{`^(__)?nv_bfloat162?(_raw)?$|^__(\w+2bfloat16\w*|bfloat162\w+)$`, "cuda_bf16.h"},
	{`^__nv_fp8`, "cuda_fp8.h"},
	{`^(make_)?cu(Float|Double)?Complex$|^cuC(real|imag|add|sub|mul|div|abs)f?$`, "cuComplex.h"},
	{`^CUDART_(INF|NAN|PI)`, "math_constants.h"},
	{`^curand(State\w*|_init)$`, "curand_kernel.h"},
}

// Source returns the slice for NVRTC, after those of the toolkit's installed headers that it uses without including them.
func (s *Slice) Source(installed func(header string) bool) string {
	var b strings.Builder
	b.WriteString(lineMark(1, "<host headers>"))
	body := string(s.text[s.ownEnd:])
	if regexp.MustCompile(`include\s*[<"](cuda/|cub/|cooperative_groups|cuda_pipeline|cuda_awbarrier)`).MatchString(body) || s.used["cub"] || s.usesLibcu() {
		b.WriteString(prelude("libcu.h"))
	}
	include := func(header string) {
		if installed(header) && !strings.Contains(b.String(), "<"+header+">") && !strings.Contains(body, header+">") && !strings.Contains(body, header+`"`) {
			b.WriteString("#include <" + header + ">\n")
		}
	}
	names := s.foreignWords()
	for _, row := range impliedHeaders {
		if slices.ContainsFunc(names, regexp.MustCompile(row[0]).MatchString) {
			include(row[1])
		}
	}
	b.Write(s.text[:s.ownEnd])
	b.WriteString(lineMark(1, "<host libraries>"))
	for _, use := range s.standardUses() {
		if installed("cuda/std/" + use.header) {
			b.WriteString(use.declaration())
		}
	}
	if s.used["cub"] {
		for _, header := range cubHeaders(names) {
			include(header)
		}
	}
	return b.String() + body
}

// foreignWords returns, in order, the words that the slice uses and does not declare.
func (s *Slice) foreignWords() (names []string) {
	for word := range s.used {
		_, isMacro := s.bodies[word]
		isOwn := slices.ContainsFunc(s.named[word], func(d *declaration) bool { return !d.function && d.scope == "" && !isImplicit(d) })
		if !isMacro && !isOwn {
			names = append(names, word)
		}
	}
	slices.Sort(names)
	return names
}

// cubHeaders returns those that some words may be from. NVRTC cannot read all of cub.cuh.
func cubHeaders(names []string) []string {
	headers := []string{"cub/util_ptx.cuh", "cub/thread/thread_operators.cuh"}
	capital := regexp.MustCompile(`[A-Z]`)
	for _, name := range names {
		file := strings.ToLower(strings.TrimPrefix(capital.ReplaceAllString(name, "_$0"), "_"))
		if name == strings.ToUpper(name) {
			file = strings.ToLower(name)
		}
		// BlockReduce is in block/block_reduce.cuh, and so are BLOCK_REDUCE_RAKING and BlockReduceAlgorithm.
		parts := strings.Split(file, "_")
		for n := 2; n <= len(parts); n++ {
			headers = append(headers, "cub/"+parts[0]+"/"+strings.Join(parts[:n], "_")+".cuh")
		}
		if len(parts) > 2 && parts[1] == "direct" {
			headers = append(headers, "cub/block/block_"+parts[0]+".cuh") // LoadDirectBlocked
		}
	}
	return headers
}

// standardUse is a name from std or thrust that libcu++ has too.
type standardUse struct {
	namespace, name, header string
}

func (u standardUse) declaration() string {
	text := "#include <cuda/std/" + u.header + ">\n"
	using := "using ::cuda::std::" + u.name + ";"
	if u.namespace == "" {
		return text + using + "\n"
	}
	if u.name == "complex" {
		using += strings.ReplaceAll(prelude("complex.h"), "\n", " ")
	}
	return text + "namespace " + u.namespace + " { " + using + " }\n"
}

func (s *Slice) usesLibcu() bool { return len(s.standardUses()) > 0 }

func (s *Slice) standardUses() (uses []standardUse) {
	tokens := scan(string(s.text[s.ownEnd:]))
	for name, body := range s.bodies {
		if s.used[name] {
			tokens = append(tokens, body...)
		}
	}
	opensStd := slices.ContainsFunc(s.all, func(d *declaration) bool { return at(d.tokens, 1) == "namespace" && at(d.tokens, 2) == "std" })
	for i, t := range tokens {
		use := standardUse{name: t.text}
		switch {
		case t.kind != tokenWord:
			continue
		case at(tokens, i-1) == ":" && has(tokens[max(i-3, 0):i-1], "std", "thrust") && at(tokens, i-6) != "cuda":
			use.namespace = tokens[i-3].text
		case !opensStd || at(tokens, i+1) != "<" || at(tokens, i-1) == ":" || s.named[t.text] != nil || !strings.Contains(t.text, "_") && t.text != "complex":
			continue
		}
		row := slices.IndexFunc(standardNames, func(row [2]string) bool { return startsWithAny(t.text, row[1]) })
		if row >= 0 {
			use.header = standardNames[row][0]
			uses = append(uses, use)
		}
	}
	slices.SortFunc(uses, func(a, b standardUse) int { return strings.Compare(a.namespace+" "+a.name, b.namespace+" "+b.name) })
	return slices.Compact(uses)
}
