package plan

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/graph"
	"gpuarr/internal/units"
)

// These bound the lists in a description.
const shown, shownSteps = 4, 24

// String describes the plan for --explain.
func (p *Plan) String() string {
	var b, hidden strings.Builder
	fmt.Fprintf(&b, "memory: %s allowed; %s with %s of workspace each\n",
		units.Format(p.Memory), units.Count(p.Workers, "worker", "workers"), units.Format(p.Workspace))
	if p.Workspace > p.Memory {
		b.WriteString("  that is over the budget, but no tile can be smaller\n")
	}
	if p.ChunkMemory > 0 {
		fmt.Fprintf(&b, "  and up to %s for chunks\n", units.Format(p.ChunkMemory))
	}
	if p.OnDevice > 0 {
		fmt.Fprintf(&b, "device memory: %s for whole arrays\n", units.Format(p.OnDevice))
	}
	number, read, written := 0, 0, 0
	for n, step := range p.Steps {
		out := &b
		if n >= shownSteps && n < len(p.Steps)-1 {
			hidden.Reset()
			out = &hidden
		} else if n > shownSteps {
			fmt.Fprintf(out, "and %s\n", units.Count(n-shownSteps, "more step", "more steps"))
		}
		switch step := step.(type) {
		case Spool:
			size := step.File.Size()
			number, read, written = number+1, read+size, written+size
			fmt.Fprintf(out, "pass %d: read %s to its end\n  keep  %s\n", number, step.File.Name(), p.describe(step.File, size))
		case Launch:
			fmt.Fprintln(out, step)
		case Passes:
			for i, pass := range step {
				lines, bytes := p.describeReads(pass)
				write, size := p.describeWrite(pass)
				number, read, written = number+1, read+bytes, written+size
				if i < shown {
					fmt.Fprintf(out, "pass %d: %v %v in %s of %v\n%s%s  write %s\n", number, pass.Array.DType(), pass.Array.Shape(),
						units.Count(pass.Grid.Count(), "tile", "tiles"), pass.Grid.Tile, lines, describeWork(pass.Array), write)
				}
			}
			if workers, workspace := p.Crew(step); workspace > p.Workspace {
				fmt.Fprintf(out, "  using %s with %s of workspace each\n", units.Count(workers, "worker", "workers"), units.Format(workspace))
			}
			if len(step) > shown {
				fmt.Fprintf(out, "and %s\n", units.Count(len(step)-shown, "more pass", "more passes"))
			}
		}
	}
	fmt.Fprintf(&b, "total: %s, %s read, %s written\n", units.Count(number, "pass", "passes"), units.Format(read), units.Format(written))
	return b.String()
}

func (p *Plan) describeReads(pass *Pass) (lines string, bytes int) {
	count := 0
	for _, r := range readsOf(pass.Array) {
		if p.Access[r.Data] == Generated {
			continue
		}
		// Short gaps are read through, so this can be far more than the elements.
		size := r.Layout.Runs(p.Access[r.Data].MaxGap()).Bytes() * r.times
		bytes += size
		count++
		if count <= shown {
			lines += fmt.Sprintf("  read  %s\n", p.describe(r.Data, size))
		}
	}
	if count > shown {
		lines += fmt.Sprintf("  read  %d more\n", count-shown)
	}
	return lines, bytes
}

func (p *Plan) describeWrite(pass *Pass) (text string, bytes int) {
	bytes = graph.Bytes(pass.Array)
	if graph.HostFillOf(pass.To) != nil {
		bytes = pass.To.Size()
	}
	if pass.Split != nil && pass.Split.Files != nil {
		return fmt.Sprintf("%s and %d more: %s, %v", pass.To.Name(), len(pass.Split.Files)-1, units.Format(bytes), p.Access[pass.To]), bytes
	}
	return p.describe(pass.To, bytes), bytes
}

// describeWork lists what a pass does apart from moving elements.
func describeWork(a graph.Array) string {
	var lines []string
	for node := range graph.Nodes(a) {
		work, ok := node.(fmt.Stringer)
		if !ok || len(lines) == shown {
			continue
		}
		if line := "  " + work.String() + "\n"; !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "")
}

func (p *Plan) describe(s graph.Storage, bytes int) string {
	return fmt.Sprintf("%s: %s, %v", s.Name(), units.Format(bytes), p.Access[s])
}
