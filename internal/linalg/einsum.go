package linalg

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// label names an axis: a letter or, counting back from -1, one of the axes that an ellipsis stands for.
type label = rune

// term is an array with a label on each axis.
type term struct {
	graph.Array
	labels []label
}

// Einsum is np.einsum, for numeric arrays. It multiplies two operands at a time, always the pair with the least work.
func Einsum(subscripts string, arrays []graph.Array) (graph.Array, error) {
	terms, output, err := parseSubscripts(subscripts, arrays)
	if err != nil {
		return nil, err
	}
	lengths, err := labelLengths(terms)
	if err != nil {
		return nil, err
	}
	result := commonType(arrays...)
	t := result
	if t == dtype.Float16 {
		t = dtype.Float32
	}
	for i := range terms {
		terms[i] = terms[i].simplified(lengths)
		terms[i].Array = ops.Cast(terms[i].Array, t)
	}
	// wanted returns the labels that outlast some of the terms.
	wanted := func(leaving ...int) []label {
		labels := slices.Clone(output)
		for i, other := range terms {
			if !slices.Contains(leaving, i) {
				labels = append(labels, other.labels...)
			}
		}
		return labels
	}
	for i := range terms {
		terms[i] = terms[i].summedTo(wanted(i))
	}
	for len(terms) > 1 {
		i, j := cheapestPair(terms, lengths)
		terms[i], err = terms[i].times(terms[j], wanted(i, j))
		if err != nil {
			return nil, err
		}
		terms = slices.Delete(terms, j, j+1)
	}
	return ops.Cast(permuted(terms[0].Array, terms[0].axesOf(output)), result), nil
}

func parseSubscripts(subscripts string, arrays []graph.Array) (terms []term, output []label, err error) {
	inputs, result, explicit := strings.Cut(strings.ReplaceAll(subscripts, " ", ""), "->")
	words := strings.Split(inputs, ",")
	if len(words) != len(arrays) {
		return nil, nil, fmt.Errorf("%q has subscripts for %s, but there are %d", subscripts, units.Count(len(words), "operand", "operands"), len(arrays))
	}
	var all []label
	for i, word := range words {
		rank := len(arrays[i].Shape())
		labels, err := parseLabels(word, rank-len(word)+len("..."))
		if err != nil {
			return nil, nil, err
		}
		if len(labels) != rank {
			return nil, nil, fmt.Errorf("the subscripts %q do not fit operand %d, which has shape %v", word, i, arrays[i].Shape())
		}
		terms, all = append(terms, term{arrays[i], labels}), append(all, labels...)
	}
	slices.Sort(all)
	distinct := slices.Compact(slices.Clone(all))
	broadcast, _ := slices.BinarySearch(distinct, 0)
	if !explicit {
		return terms, slices.DeleteFunc(distinct, func(l label) bool { return l > 0 && strings.Count(inputs, string(l)) > 1 }), nil
	}
	output, err = parseLabels(result, broadcast)
	switch {
	case err != nil:
		return nil, nil, err
	case broadcast > 0 && !strings.Contains(result, "..."):
		return nil, nil, errors.New("the operands have axes under ..., so the output's subscripts need ... too")
	}
	for i, l := range output {
		if !slices.Contains(distinct, l) || slices.Contains(output[:i], l) {
			return nil, nil, fmt.Errorf("the output's subscript %c is repeated, or is in no operand", l)
		}
	}
	return terms, output, nil
}

// parseLabels reads the subscripts of one array, in which an ellipsis stands for some axes.
func parseLabels(word string, ellipsis int) ([]label, error) {
	before, after, found := strings.Cut(word, "...")
	for _, l := range before + after {
		if (l < 'a' || l > 'z') && (l < 'A' || l > 'Z') {
			return nil, fmt.Errorf("the subscripts %q hold %q, where only letters and one ... can be", word, l)
		}
	}
	labels := []label(before)
	for n := ellipsis; found && n > 0; n-- {
		labels = append(labels, label(-n))
	}
	return append(labels, []label(after)...), nil
}

// labelLengths returns the length of each label's axes. Between operands, a length of one is broadcast.
func labelLengths(terms []term) (map[label]int, error) {
	lengths := map[label]int{}
	for i, t := range terms {
		for axis, l := range t.labels {
			n, known := t.Shape()[axis], 1
			if own, ok := lengths[l]; ok {
				known = own
			}
			if n != t.Shape()[slices.Index(t.labels, l)] || n != known && n != 1 && known != 1 {
				return nil, fmt.Errorf("axis %d of operand %d, which has shape %v, does not match an earlier axis with its subscript", axis, i, t.Shape())
			}
			if known == 1 {
				lengths[l] = n
			}
		}
	}
	return lengths, nil
}

// simplified takes the diagonal where a label is repeated, and drops the axes that are broadcast.
func (t term) simplified(lengths map[label]int) term {
	for axis, l := range t.labels {
		first := slices.Index(t.labels, l)
		switch {
		case first < axis:
			others := slices.Concat(t.labels[:first], t.labels[first+1:axis], t.labels[axis+1:])
			return term{Diagonal(t.Array, 0, first, axis), append(others, l)}.simplified(lengths)
		case t.Shape()[axis] != lengths[l]:
			shape := slices.Delete(slices.Clone(t.Shape()), axis, axis+1)
			return term{ops.Reshaped(t.Array, shape...), slices.Delete(slices.Clone(t.labels), axis, axis+1)}.simplified(lengths)
		}
	}
	return t
}

func (t term) axesOf(labels []label) (axes []int) {
	for _, l := range labels {
		axes = append(axes, slices.Index(t.labels, l))
	}
	return axes
}

// summedTo sums over all but some labels.
func (t term) summedTo(wanted []label) term {
	summed := without(t.labels, wanted)
	if len(summed) == 0 {
		return t
	}
	kept := without(t.labels, summed)
	var shape layout.Shape
	for _, axis := range t.axesOf(kept) {
		shape = append(shape, t.Shape()[axis])
	}
	return term{ops.Reshaped(ops.Sum(t.Array, t.axesOf(summed), t.DType()), shape...), kept}
}

// cheapestPair returns the two terms whose product takes the fewest multiplications, among those that share a label if any do.
func cheapestPair(terms []term, lengths map[label]int) (first, second int) {
	least, leastApart := math.Inf(1), true
	first, second = 0, 1
	for i, a := range terms {
		for j := i + 1; j < len(terms); j++ {
			own := without(terms[j].labels, a.labels)
			work, apart := float64(a.Shape().Size()), len(own) == len(terms[j].labels)
			for _, l := range own {
				work *= float64(lengths[l])
			}
			if leastApart && !apart || apart == leastApart && work < least {
				first, second, least, leastApart = i, j, work, apart
			}
		}
	}
	return first, second
}

// times multiplies two terms, and sums over the labels that they share unless those are wanted.
func (t term) times(u term, wanted []label) (term, error) {
	onlyT, onlyU := without(t.labels, u.labels), without(u.labels, t.labels)
	both := without(t.labels, onlyT)
	summed := without(both, wanted)
	batch := without(both, summed)
	a, err := contract(
		factor{t.Array, t.axesOf(batch), t.axesOf(onlyT), t.axesOf(summed)},
		factor{u.Array, u.axesOf(batch), u.axesOf(onlyU), u.axesOf(summed)})
	return term{a, slices.Concat(batch, onlyT, onlyU)}, err
}
