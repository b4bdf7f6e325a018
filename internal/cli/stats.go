package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/inspect"
	"gpuarr/internal/store"
)

// statsRow is the statistics of one member of an archive, or of one index along an axis.
type statsRow struct {
	Path  string `json:"path,omitempty"`
	Index *int   `json:"index,omitempty"`
	inspect.Stats
}

func statsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "stats IN [KEY]",
		Short: "Print an array's range, mean, deviation, NaNs and histogram",
		Long: `Print the count, least, greatest, mean and standard deviation of the finite values of
an array, how many are NaN or infinite, and a histogram. The array is read once.

With --axis there is a row for each index along that axis, and for a whole archive one
for each member that holds numbers. With --each all the arguments are inputs, and each
has a row, or one for each member. Complex numbers count by their magnitude.`,
		Example: `  gpuarr stats weights.npy
  gpuarr stats images.npy --axis -1
  gpuarr stats model.safetensors --json
  gpuarr stats part-*.npy --each`,
	}
	each := command.Flags().Bool("each", false, "print a row for each of many inputs")
	command.Args = func(command *cobra.Command, args []string) error {
		if *each {
			return takes(1, math.MaxInt)(command, args)
		}
		if len(args) > 1 && store.HoldsArrays(args[len(args)-1]) {
			return errs.WithHint(errs.Usagef("unexpected argument %q", args[len(args)-1]), "--each gives a row for each of many files")
		}
		return takes(1, 2)(command, args)
	}
	axis := axisFlag(command, "print a row for each index along axis `N`")
	command.Flags().Lookup("axis").DefValue = ""
	asJSON := command.Flags().Bool("json", false, "print a JSON object, or a list of them for several rows")
	from := addFromFlag(command)
	return asLook(command, func(j *engine.Job, compute inspect.Compute, args []string) error {
		j.Memory = max(j.Memory, inspect.MinMemory)
		along := command.Flags().Changed("axis")
		if *each && along {
			return errs.Usagef("give only one of --each and --axis")
		} else if *each {
			return statsOfEach(j, compute, args, from, *asJSON)
		}
		selected, err := from.selection(args[1:])
		if err != nil {
			return err
		}
		listing, err := j.Inputs.List(args[0])
		if err != nil {
			return err
		}
		if len(listing.Arrays()) > 1 && !along && len(args) == 1 {
			return statsOfMembers(j, compute, listing.Arrays(), from, *asJSON)
		}
		in, err := j.Inputs.Open(args[0])
		if err != nil {
			return err
		}
		a, err := selected(in)
		switch {
		case err != nil:
		case along:
			err = statsAlong(j, compute, a, *axis, *asJSON)
		default:
			err = stats(j, compute, a, *asJSON)
		}
		return about(in.Data.Name(), err)
	})
}

func stats(j *engine.Job, compute inspect.Compute, a graph.Array, asJSON bool) error {
	s, err := compute.Stats(a)
	if err == nil {
		err = j.Inputs.Finish()
	}
	if err != nil {
		return err
	}
	if asJSON {
		return printObject(s)
	}
	text, kind := "", a.DType().Kind
	if kind == dtype.KindComplex {
		text = "of the magnitudes:\n"
	}
	for i, cell := range statsCells(s, 8) {
		text += fmt.Sprintf("%-5s  %s\n", statsNames[i], cell)
	}
	if s.Min.String() != s.Max.String() {
		columns, _ := screen{}.size()
		text += "\n" + s.Histogram.Bars(columns, kind == dtype.KindBool || kind == dtype.KindInt || kind == dtype.KindUint)
	}
	_, err = fmt.Fprint(screen{}, text)
	return err
}

var statsNames = []string{"count", "min", "max", "mean", "std", "nan", "inf"}

// statsCells matches statsNames. Floats have some significant digits.
func statsCells(s inspect.Stats, digits int) []string {
	cells := []string{strconv.Itoa(s.Count)}
	for _, v := range []inspect.Value{s.Min, s.Max, s.Mean, s.Std} {
		cells = append(cells, v.Rounded(digits))
	}
	return append(cells, strconv.Itoa(s.NaN), strconv.Itoa(s.Inf))
}

func newStatsTable(asJSON bool, align, first string) *table {
	return newTable(asJSON, align+"rrrrrrrl", first, "COUNT", "MIN", "MAX", "MEAN", "STD", "NAN", "INF", "HISTOGRAM")
}

func (t *table) addStats(label string, row statsRow) error {
	return t.add(row, func() []string {
		return append(append([]string{label}, statsCells(row.Stats, 6)...), row.Histogram.Sparkline())
	})
}

func statsAlong(j *engine.Job, compute inspect.Compute, a graph.Array, axis int, asJSON bool) error {
	t := newStatsTable(asJSON, "r", "INDEX")
	err := compute.StatsAlong(a, axis, func(index int, s inspect.Stats) error {
		return t.addStats(strconv.Itoa(index), statsRow{Index: &index, Stats: s})
	})
	if err == nil {
		err = j.Inputs.Finish()
	}
	if err != nil {
		return err
	}
	return t.close()
}

func statsOfMembers(j *engine.Job, compute inspect.Compute, members []*store.Member, from *fromFlag, asJSON bool) error {
	t := newStatsTable(asJSON, "l", "MEMBER")
	if err := t.addMembers(j, compute, members, from, func(m *store.Member) string { return m.Key }); err != nil {
		return err
	}
	if t.rows == 0 {
		return errs.WithHint(errors.New("no member holds numbers"), "'gpuarr info' lists their dtypes")
	}
	return t.close()
}

// statsOfEach prints a row for each input, or for each member of one. As with info, a bad file does not hide the rest.
func statsOfEach(j *engine.Job, compute inspect.Compute, names []string, from *fromFlag, asJSON bool) error {
	isStandard := func(name string) bool { return store.InputName(name).Path == store.StandardStream }
	if first := slices.IndexFunc(names, isStandard); first >= 0 && slices.ContainsFunc(names[first+1:], isStandard) {
		return errs.Usagef("standard input is named twice, but can be read only once")
	}
	t := newStatsTable(asJSON, "l", "PATH")
	var failed failures
	for _, name := range names {
		before := t.rows
		listing, err := j.Inputs.List(name)
		if err == nil {
			err = t.addMembers(j, compute, listing.Arrays(), from, (*store.Member).Name)
		}
		if err == nil && t.rows == before {
			err = fmt.Errorf("%s holds no numbers", name)
		}
		if errors.Is(err, errExplained) {
			return err
		} else if err != nil {
			failed = append(failed, err)
		}
		j.Inputs.Close()
	}
	if err := t.close(); err != nil || failed == nil {
		return err
	}
	return failed
}

// addMembers adds a row for each member that holds numbers.
func (t *table) addMembers(j *engine.Job, compute inspect.Compute, members []*store.Member, from *fromFlag, label func(*store.Member) string) error {
	for _, m := range members {
		if m.Unreadable != nil && !m.IsDamaged() && len(members) > 1 {
			continue
		}
		in, err := j.Inputs.OpenMember(m)
		if err != nil {
			return err
		}
		s, err := compute.Stats(from.name(in))
		if err == nil && len(members) == 1 {
			err = j.Inputs.Finish()
		}
		if err == nil {
			err = t.addStats(label(m), statsRow{Path: m.Name(), Stats: s})
		}
		if err != nil && !errors.Is(err, inspect.ErrNotNumeric) {
			return err
		}
	}
	return j.Inputs.Finish()
}
