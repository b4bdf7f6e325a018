package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/launch"
	"gpuarr/internal/pretty"
	"gpuarr/internal/units"
)

// description is a kernel in the output of --describe --json.
type description struct {
	Name       string             `json:"name"`
	Symbol     string             `json:"symbol"`
	Parameters []paramDescription `json:"parameters"`
	Variables  []paramDescription `json:"variables"`
	Unusable   string             `json:"unusable,omitzero"`
	*kernel.Limits
}

type paramDescription struct {
	Name     string      `json:"name"`
	Type     string      `json:"type"`
	Kind     kernel.Kind `json:"kind"`
	DType    string      `json:"dtype,omitzero"`
	Bytes    int         `json:"bytes,omitzero"` // of the value, or of one element
	Writable bool        `json:"writable"`
}

// inspect does --describe and --emit.
func (k *kernelRun) inspect(j *engine.Job) error {
	compiled, err := k.Compile()
	if err == nil && k.emit != "" && !j.Explain {
		err = errs.File(k.emit, compiled.Emit(k.emit))
	}
	if err != nil || !k.describe {
		return err
	}
	all := make([]description, len(compiled.Kernels))
	for i, s := range compiled.Kernels {
		all[i] = describeKernel(s)
		if compiled.Load != nil && s.Symbol != "" {
			f, err := compiled.Load(s)
			if err != nil {
				return err
			}
			all[i].Limits = &f.Limits
		}
	}
	if k.json {
		return printJSON(all)
	}
	var text []string
	for i, d := range all {
		text = append(text, d.text(compiled.Kernels[i]))
	}
	_, err = fmt.Print(pretty.Printable(strings.Join(text, "\n")))
	return err
}

func describeKernel(s kernel.Signature) description {
	d := description{Name: s.Name, Symbol: s.Symbol, Unusable: s.Unusable, Parameters: []paramDescription{}, Variables: []paramDescription{}}
	for _, p := range s.Params {
		d.Parameters = append(d.Parameters, describeParam(p))
	}
	for _, v := range s.Variables {
		own := describeParam(v.Param)
		for _, n := range v.Shape {
			own.Type += fmt.Sprintf("[%d]", n)
		}
		d.Variables = append(d.Variables, own)
	}
	return d
}

func describeParam(p kernel.Param) paramDescription {
	d := paramDescription{Name: p.Name, Type: p.Declaration(), Kind: p.Kind, Bytes: p.Type.Size, Writable: p.Writable()}
	element := cmp.Or(p.Type.Target, &p.Type)
	if t, ok := element.DType(); ok {
		d.DType = cmp.Or(t.Fields, t.String()) // a list of fields shows the padding
	}
	return d
}

func (d description) text(s kernel.Signature) string {
	var b strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&b, "  %-16s %s\n", label, fmt.Sprintf(format, args...))
	}
	if len(s.Params) == len(s.Sizes) {
		fmt.Fprintln(&b, s)
	} else {
		fmt.Fprintf(&b, "%s, with %s\n", s.Name, units.Count(len(s.Sizes), "parameter", "parameters"))
	}
	if s.Symbol != s.Name && s.Symbol != "" {
		line("symbol", "%s", s.Symbol)
	}
	if s.Unusable != "" {
		line("cannot be run", "%s", s.Unusable)
	}
	for i, p := range s.Params {
		own := d.Parameters[i]
		if p.Type.Slots() > 1 {
			line(p.Name, "%s, %d x %s", own.Kind, p.Type.Slots(), own.DType)
		} else {
			line(p.Name, "%s", strings.TrimSuffix(string(own.Kind)+", "+own.DType, ", "))
		}
	}
	for i, v := range s.Variables {
		if !v.Used {
			continue
		}
		space := map[bool]string{true: "__constant__", false: "__device__"}[v.Constant]
		line(v.Name, "%s", strings.TrimSuffix(space+" "+d.Variables[i].Type+", "+d.Variables[i].DType, ", "))
	}
	if l := d.Limits; l != nil {
		line("group size", "up to %d, best a multiple of %d", l.GroupSize, l.Multiple)
		if l.Required[0] > 0 {
			line("required group", "%s", kernel.Extent(l.Required[:]))
		}
		if l.Registers > 0 {
			line("registers", "%d", l.Registers)
		}
		line("local memory", "%s of %s", units.Format(l.LocalBytes), units.Format(l.MaxLocal))
		line("private memory", "%s", units.Format(l.PrivateBytes))
	}
	return b.String()
}

// printTrials prints the report of --time and --sweep.
func (k *kernelRun) printTrials(trials []*launch.Trial) error {
	stopProgress()
	out, best := reportFile(), trials[0]
	if k.json {
		return writeJSON(out, trials)
	}
	columns := slices.DeleteFunc(slices.Clone(trialColumns), func(c trialColumn) bool { return c.cell(best) == "" })
	if best.Settings == "" {
		text := fmt.Sprintf("%s, %s: median %s, min %s, max %s over %s; %s of arrays, %s\n", best.Kernel, best.Launch,
			seconds(best.Median), seconds(best.Least), seconds(best.Most),
			units.Count(best.Launches, "launch", "launches"), units.Format(best.Bytes), rate(best))
		var more []string
		for _, c := range columns {
			more = append(more, strings.ToLower(c.title)+" "+c.cell(best))
		}
		_, err := fmt.Fprintln(out, text+strings.Join(more, ", "))
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	cells := func(cell func(trialColumn) string) (text string) {
		for _, c := range columns {
			text += cell(c) + "\t"
		}
		return text
	}
	fmt.Fprintf(table, "RANK\tSETTINGS\tMEDIAN\tMIN\tRELATIVE\tARRAYS\t%sOUTPUT\n", cells(func(c trialColumn) string { return c.title }))
	for i, trial := range trials {
		if trial.Skipped != "" {
			fmt.Fprintf(table, "-\t%s\tskipped: %s\n", trial.Settings, trial.Skipped)
			continue
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%.2f\t%s\t%s%s\n", i+1, trial.Settings, seconds(trial.Median), seconds(trial.Least),
			max(trial.Median, 1e-9)/max(best.Median, 1e-9), rate(trial), cells(func(c trialColumn) string { return c.cell(trial) }), cmp.Or(trial.Differs, "agrees"))
	}
	return table.Flush()
}

// trialColumn is a figure of a trial. Its cell is "" where the figure is not known.
type trialColumn struct {
	title string
	cell  func(*launch.Trial) string
}

var trialColumns = []trialColumn{
	{"COLD", func(t *launch.Trial) string { return ifPositive(t.Cold, seconds(t.Cold)) }},
	{"SPREAD", func(t *launch.Trial) string { return percent(t.Spread) }},
	{"GFLOP/S", func(t *launch.Trial) string { return ifPositive(t.Flops, fmt.Sprintf("%.1f", t.Flops/1e9)) }},
	{"PEAK", func(t *launch.Trial) string { return ifPositive(t.PeakShare, percent(t.PeakShare)) }},
	{"REGISTERS", func(t *launch.Trial) string { return ifPositive(float64(t.Registers), fmt.Sprint(t.Registers)) }},
	{"SPILLS", func(t *launch.Trial) string {
		if t.Spills == nil {
			return ""
		}
		return units.Format(*t.Spills)
	}},
	{"OCCUPANCY", func(t *launch.Trial) string { return ifPositive(t.Occupancy, percent(t.Occupancy)) }},
}

func ifPositive(figure float64, text string) string {
	if figure > 0 {
		return text
	}
	return ""
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// rate counts every array once, which is what a kernel that reads or writes each element once moves.
func rate(t *launch.Trial) string {
	return fmt.Sprintf("%.1f GB/s", float64(t.Bytes)/max(t.Median, 1e-9)/1e9)
}

func seconds(s float64) string {
	if s < time.Millisecond.Seconds() {
		return fmt.Sprintf("%.1f us", s*1e6)
	}
	return fmt.Sprintf("%.3f ms", s*1e3)
}
