package bench

import (
	"cmp"
	_ "embed" // for the default cases
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/script"
)

// DefaultCases is the text of the cases that run when no file is named.
//
//go:embed cases.tsv
var DefaultCases string

// Case is a C-order array, perhaps a key that it is indexed by, and the axes that it is then transposed by.
// If it has Parts, it is instead what parts of those lengths make when they are joined along its one axis.
type Case struct {
	Set   string       `json:"set,omitempty"`
	DType string       `json:"dtype"`
	Shape layout.Shape `json:"shape"`
	Key   string       `json:"key,omitempty"`
	Axes  []int        `json:"axes"`
	Parts []int        `json:"parts,omitempty"`

	view layout.Layout
}

// ParseCases reads tab-separated cases. The first line that is not blank or a
// comment names the columns: dtype, shape, axes and, if wanted, key, parts and set.
func ParseCases(text string) ([]Case, error) {
	var (
		cases   []Case
		columns []string
	)
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		fields := strings.Split(line, "\t")
		for j := range fields {
			fields[j] = strings.Trim(fields[j], ` "`) // a spreadsheet quotes cells that hold commas
		}
		if strings.Join(fields, "") == "" || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if columns == nil {
			columns = strings.Split(strings.ToLower(strings.Join(fields, "\t")), "\t")
			if !slices.Contains(columns, "dtype") || !slices.Contains(columns, "shape") || !slices.Contains(columns, "axes") {
				return nil, fmt.Errorf("line %d: expected the column names dtype, shape and axes, with tabs between", i+1)
			}
			continue
		}
		c, err := parseCase(func(name string) string {
			if at := slices.Index(columns, name); at >= 0 && at < len(fields) {
				return fields[at]
			}
			return ""
		})
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, errors.New("it holds no cases")
	}
	return cases, nil
}

func parseCase(field func(name string) string) (Case, error) {
	t, err := dtype.Parse(field("dtype"))
	if err != nil {
		return Case{}, err
	}
	c := Case{Set: field("set"), DType: t.String(), Key: field("key")}
	c.Shape, err = parseList("shape", field("shape"))
	if err != nil {
		return c, err
	}
	c.Axes, err = parseList("axes", field("axes"))
	if err != nil {
		return c, err
	}
	if parts := field("parts"); parts != "" {
		c.Parts, err = parseList("parts", parts)
		if err != nil {
			return c, err
		}
	}
	return c.withView(t)
}

// withView checks a case, and works out the view of a C-order array that its result holds.
func (c Case) withView(t dtype.DType) (Case, error) {
	if err := c.Shape.Check(t.Size); err != nil {
		return c, err
	}
	key, err := script.Key(cmp.Or(c.Key, "..."))
	if err != nil {
		return c, fmt.Errorf("key %q: %w", c.Key, err)
	}
	a, err := ops.Index(graph.Dense(nil, t, c.Shape), key)
	if err == nil && c.Parts != nil {
		err = c.checkJoin()
	} else if err == nil {
		a, err = ops.Transpose(a, c.Axes)
	}
	if err != nil {
		return c, err
	}
	if !t.IsNumeric() || graph.Bytes(a) == 0 {
		return c, errors.New("the array must be numeric and not empty")
	}
	c.view = a.(*graph.Source).Layout
	return c, nil
}

func (c Case) checkJoin() error {
	if len(c.Axes) != 1 || c.Axes[0] < 0 || c.Axes[0] >= len(c.Shape) || c.Key != "" {
		return fmt.Errorf("a join takes one axis, from 0 to %d, and no key", len(c.Shape)-1)
	}
	left := c.Shape[c.Axes[0]]
	for _, length := range c.Parts {
		if length <= 0 || length > left {
			return fmt.Errorf("a part of length %d does not fit axis %d", length, c.Axes[0])
		}
		left -= length
	}
	if left > 0 {
		return fmt.Errorf("the parts leave %d of axis %d unfilled", left, c.Axes[0])
	}
	return nil
}

// sources returns the views of a C-order array that the case's inputs hold.
func (c Case) sources() []layout.Layout {
	whole := layout.Dense(c.Shape, c.view.Width)
	if c.Parts == nil {
		return []layout.Layout{whole}
	}
	var bands []layout.Layout
	start := 0
	for _, length := range c.Parts {
		bands = append(bands, whole.View(graph.Band(c.Shape, c.Axes[0], start, length)))
		start += length
	}
	return bands
}

func parseList(what, text string) ([]int, error) {
	var list []int
	for item := range strings.SplitSeq(strings.ReplaceAll(strings.Trim(text, "()[], "), "x", ","), ",") {
		n, err := strconv.Atoi(strings.TrimSpace(item))
		if err != nil {
			return nil, fmt.Errorf("%s %q is not a list of integers", what, text)
		}
		list = append(list, n)
	}
	return list, nil
}
