package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Request is the launch that a user asks for. Either Global or Groups is set, and the rest may be.
type Request struct {
	Global, Groups, Local, Offset []int
	Cluster                       []int
	Cooperative                   bool
	Shared                        int // bytes of CUDA's dynamic shared memory
	LocalArguments                int // bytes in all Local arguments
}

// Geometry is the shape of a launch. Axes past Dims have one group of one item.
type Geometry struct {
	Dims                  int
	Groups, Local, Offset [3]int
	Shared                int
	Cluster               [3]int // the groups in one; zero if there are no clusters
	Cooperative           bool   // all groups run at once, so that they can wait for one another
}

// Line returns the geometry of some groups along one axis.
func Line(groups, groupSize int) Geometry {
	return Geometry{Dims: 1, Groups: [3]int{groups, 1, 1}, Local: [3]int{groupSize, 1, 1}}
}

// Global returns the number of items along each axis.
func (g Geometry) Global() (items [3]int) {
	for i := range items {
		items[i] = g.Groups[i] * g.Local[i]
	}
	return items
}

// Empty reports whether the launch has no item.
func (g Geometry) Empty() bool { return slices.Contains(g.Groups[:], 0) }

func (g Geometry) String() string {
	items := g.Global()
	if g.Dims == 1 {
		return fmt.Sprintf("%s in groups of %d", units.Count(items[0], "item", "items"), g.Local[0])
	}
	return fmt.Sprintf("%s items in groups of %s", Extent(items[:g.Dims]), Extent(g.Local[:g.Dims]))
}

// Extent prints sizes as 16x16.
func Extent(sizes []int) string {
	parts := make([]string, len(sizes))
	for i, n := range sizes {
		parts[i] = strconv.Itoa(n)
	}
	return strings.Join(parts, "x")
}

// usualGroup is a size that suits most kernels on most devices.
const usualGroup = 256

// Fit turns a request into a launch within the kernel's limits. It returns a
// warning if an exact count has forced groups that waste the device.
func (f *Function) Fit(r Request) (g Geometry, warning string, err error) {
	if err := r.check(f.Exact); err != nil {
		return g, "", err
	}
	count := padded(r.Global, 1)
	g = Geometry{Dims: max(len(r.Global), len(r.Groups), len(r.Local), len(r.Offset)), Offset: padded(r.Offset, 0), Shared: r.Shared}
	switch required := f.Limits.Required; {
	case r.Local != nil:
		g.Local = padded(r.Local, 1)
	case required[0] > 0:
		g.Local = required
		for axis, n := range required {
			if n > 1 {
				g.Dims = max(g.Dims, axis+1)
			}
		}
	case r.Groups != nil:
		return g, "", errs.Usagef("--grid counts blocks, so it needs --block")
	default:
		g.Local = f.chooseGroup(count, g.Dims)
		size := layout.Shape(g.Local[:]).Size()
		if f.Exact && size < min(f.Limits.Multiple, 32) && layout.Shape(count[:]).Size() > usualGroup {
			warning = fmt.Sprintf("exactly %s items divide only into groups of %s, which is slow; round --global up and check the bounds in the kernel",
				Extent(r.Global), Extent(g.Local[:g.Dims]))
		}
	}
	g.Groups = padded(r.Groups, 1)
	for axis := 0; axis < 3 && r.Groups == nil; axis++ {
		if f.Exact && count[axis]%g.Local[axis] != 0 {
			return g, "", errs.WithHint(fmt.Errorf("%s items do not divide into groups of %s", Extent(count[:g.Dims]), Extent(g.Local[:g.Dims])),
				"OpenCL C gets exactly the items asked for; if the kernel checks its bounds, round --global up to %d along axis %d",
				layout.RoundUp(count[axis], g.Local[axis]), axis)
		}
		g.Groups[axis] = layout.CeilDiv(count[axis], g.Local[axis])
	}
	g.Cooperative = r.Cooperative || f.SyncsGrid
	if f.Axes > 1 && g.Dims == 1 && warning == "" {
		warning = fmt.Sprintf("%s uses an index along axis %c, but the launch has only x; give --global X,Y, with Y as 1 if that is meant", f.Name, "xyz"[f.Axes-1])
	}
	if err := g.fitClusters(r, f.Cluster); err != nil {
		return g, "", err
	}
	return g, warning, f.check(g, r.Shared+r.LocalArguments)
}

// fitClusters takes the cluster that is asked for, or the one that the kernel requires. Only a count of items is rounded up to whole clusters.
func (g *Geometry) fitClusters(r Request, required [3]int) error {
	g.Cluster = required
	if r.Cluster != nil {
		g.Cluster = padded(r.Cluster, 1)
	}
	if required[0] > 0 && g.Cluster != required {
		return fmt.Errorf("the kernel requires clusters of %s, not %s", Extent(required[:]), Extent(g.Cluster[:]))
	}
	for axis := 0; axis < 3 && g.Cluster[0] > 0; axis++ {
		whole := layout.RoundUp(g.Groups[axis], g.Cluster[axis])
		if whole != g.Groups[axis] && (r.Groups != nil || axis >= g.Dims) {
			return fmt.Errorf("a grid of %s does not divide into clusters of %s", Extent(g.Groups[:]), Extent(g.Cluster[:]))
		}
		g.Groups[axis] = whole
	}
	return nil
}

func (r Request) check(exact bool) error {
	for _, sizes := range [][]int{r.Global, r.Groups, r.Local, r.Offset, r.Cluster} {
		switch {
		case len(sizes) > 3 || sizes != nil && len(sizes) == 0:
			return fmt.Errorf("a launch has 1 to 3 dimensions, not %d", len(sizes))
		case slices.ContainsFunc(sizes, func(n int) bool { return n < 0 }):
			return fmt.Errorf("a launch cannot have a negative size or offset: %v", layout.Shape(sizes))
		case layout.Shape(sizes).Check(1) != nil:
			return fmt.Errorf("%s is too large for a launch", Extent(sizes))
		}
	}
	if slices.Contains(r.Local, 0) {
		return errors.New("a group needs at least one item")
	}
	if slices.Contains(r.Cluster, 0) {
		return errors.New("a cluster needs at least one block")
	}
	if !exact && slices.ContainsFunc(r.Offset, func(n int) bool { return n > 0 }) {
		return errs.WithHint(errors.New("--offset shifts get_global_id, which only OpenCL C has"), "pass the offset as a parameter")
	}
	return nil
}

func padded(sizes []int, fill int) [3]int {
	all := [3]int{fill, fill, fill}
	copy(all[:], sizes)
	return all
}

// chooseGroup picks a group of about the usual size that is longest along x, where neighbours share cache lines.
func (f *Function) chooseGroup(count [3]int, dims int) [3]int {
	most := cmp.Or(f.Limits.Usual, f.Limits.GroupSize)
	if f.Exact {
		group := f.dividingGroup(count, min(usualGroup, most))
		if layout.Shape(group[:]).Size() < f.Limits.Multiple {
			return f.dividingGroup(count, min(4*usualGroup, most))
		}
		return group
	}
	group, limit := [3]int{1, 1, 1}, min(usualGroup, most)
	for axis, preferred := range [][]int{{usualGroup}, {32, 8}, {32, 4, 2}}[dims-1] {
		group[axis] = max(min(preferred, count[axis], f.Limits.GroupShape[axis], limit), 1)
		limit /= group[axis]
	}
	return group
}

// dividingGroup returns the largest group of at most limit items that divides count.
func (f *Function) dividingGroup(count [3]int, limit int) [3]int {
	best, most := [3]int{1, 1, 1}, 1
	divisors := func(axis, limit int) (all []int) {
		for n := min(limit, f.Limits.GroupShape[axis], max(count[axis], 1)); n > 0; n-- {
			if count[axis]%n == 0 {
				all = append(all, n)
			}
		}
		return all
	}
	for _, x := range divisors(0, limit) {
		for _, y := range divisors(1, limit/x) {
			if z := divisors(2, limit/x/y)[0]; x*y*z > most {
				best, most = [3]int{x, y, z}, x*y*z
			}
		}
	}
	return best
}

func (f *Function) check(g Geometry, localBytes int) error {
	l, group := f.Limits, Extent(g.Local[:g.Dims])
	switch {
	case l.Required[0] > 0 && g.Local != l.Required:
		return fmt.Errorf("%s requires groups of %s, not %s", f.Name, Extent(l.Required[:]), group)
	case layout.Shape(g.Local[:]).Size() > l.GroupSize:
		return fmt.Errorf("a group of %s is over the %d items that %s can have on this device", group, l.GroupSize, f.Name)
	case layout.Shape(slices.Concat(g.Groups[:], g.Local[:])).Check(1) != nil:
		return fmt.Errorf("%s groups of %s are too many for a launch", Extent(g.Groups[:g.Dims]), group)
	case localBytes > l.MaxLocal-l.LocalBytes:
		return fmt.Errorf("%s of local memory is over the %s that this device has left for a group of %s",
			units.Format(localBytes), units.Format(max(l.MaxLocal-l.LocalBytes, 0)), f.Name)
	}
	for axis, name := range "xyz" {
		if g.Local[axis] > l.GroupShape[axis] {
			return fmt.Errorf("a group of %s is over this device's limit of %d along %c", group, l.GroupShape[axis], name)
		}
		if most := cmp.Or(l.Groups[axis], g.Groups[axis]); g.Groups[axis] > most {
			return fmt.Errorf("%d groups along %c are over this device's limit of %d", g.Groups[axis], name, most)
		}
	}
	return nil
}
