package kernel

import (
	"slices"
	"strings"
)

// Templates names the kernels of a CUDA C++ source that are templates.
func Templates(source string) (names []string) {
	s := readSlice(source, "")
	for _, d := range s.wanted {
		if d.function && has(d.head(), "template") && !slices.Contains(names, d.name()) {
			names = append(names, d.name())
		}
	}
	return names
}

// TemplateHead returns the parameters of a kernel that is a template, as the source spells them.
func TemplateHead(source, name string) string {
	for _, d := range readSlice(source, name).wanted {
		if at(d.tokens, 0) == "template" && at(d.tokens, 1) == "<" {
			return strings.Join(strings.Fields(source[d.tokens[1].at:d.tokens[angleEnd(d.tokens, 0)].end()]), " ")
		}
	}
	return "its parameters"
}

// Launches returns the instances of a template that a program launches or takes the address of, as it spells them.
func Launches(source, template string) (instances []string) {
	tokens := code(scan(source))
	for i, t := range tokens {
		if t.text != template || at(tokens, i+1) != "<" || at(tokens, i+2) == "<" {
			continue
		}
		end := angleEnd(tokens, i)
		instance := strings.Join(strings.Fields(source[t.at:tokens[end].end()]), " ")
		if tokens[end].text == ">" && !slices.Contains(instances, instance) {
			instances = append(instances, instance)
		}
	}
	return instances
}

// NoteAxes sets the Axes of the kernels that a source declares.
func NoteAxes(kernels []Signature, source string) {
	s := readSlice(source, "")
	for i, k := range kernels {
		own := slices.DeleteFunc(slices.Clone(s.named[BaseName(k.Name)]), func(d *declaration) bool { return !s.isKernel(d) })
		for d := range s.reach(own, nil) {
			kernels[i].Axes = max(kernels[i].Axes, axesIn(d.tokens))
		}
		for word := range s.used {
			kernels[i].Axes = max(kernels[i].Axes, axesIn(s.bodies[word]))
		}
	}
}

// axesIn returns the number of the last axis whose index some code asks for, counting from one.
func axesIn(tokens []token) (axes int) {
	for i, t := range tokens {
		switch t.text {
		case "threadIdx", "blockIdx", "get_global_id", "get_local_id", "get_group_id":
			axes = max(axes, map[string]int{"y": 2, "z": 3, "1": 2, "2": 3}[at(tokens, i+2)])
		}
	}
	return axes
}
