package plan

import (
	"fmt"
	"strings"

	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// shown bounds every list in a description.
const shown = 4

// String describes the plan for --explain.
func (p *Plan) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "memory: %s allowed; %s with %s of workspace each\n",
		units.Format(p.Memory), units.Count(p.Workers, "worker", "workers"), units.Format(p.Workspace))
	if p.OnDevice > 0 {
		fmt.Fprintf(&b, "device memory: %s for the kernel's arrays\n", units.Format(p.OnDevice))
	}
	number, read := 0, 0
	for _, step := range p.Steps {
		switch step := step.(type) {
		case Spool:
			number, read = number+1, read+step.Pipe.Size()
			fmt.Fprintf(&b, "pass %d: read %s to its end\n  keep  %s\n", number, step.Pipe.Name(), p.describe(step.Pipe, step.Pipe.Size()))
		case Launch:
			fmt.Fprintln(&b, step)
		case Passes:
			for i, pass := range step {
				number++
				lines, bytes := p.describeReads(pass)
				read += bytes
				if i < shown {
					fmt.Fprintf(&b, "pass %d: %v %v in %s of %v\n%s  write %s\n", number, pass.Array.DType(), pass.Array.Shape(),
						units.Count(pass.Grid.Count(), "tile", "tiles"), pass.Grid.Tile, lines, p.describe(pass.To, pass.To.Size()))
				}
			}
			if len(step) > shown {
				fmt.Fprintf(&b, "and %s\n", units.Count(len(step)-shown, "more pass", "more passes"))
			}
		}
	}
	fmt.Fprintf(&b, "total: %s, %s read, %s written\n", units.Count(number, "pass", "passes"), units.Format(read), units.Format(p.Bytes()))
	return b.String()
}

func (p *Plan) describeReads(pass *Pass) (lines string, bytes int) {
	count := 0
	for s := range ops.Sources(pass.Array) {
		// Short gaps are read through, so this can be far more than the elements.
		size := s.Layout.Runs(p.Access[s.Data].MaxGap()).Bytes()
		bytes += size
		if count++; count <= shown {
			lines += fmt.Sprintf("  read  %s\n", p.describe(s.Data, size))
		}
	}
	if count > shown {
		lines += fmt.Sprintf("  read  %d more\n", count-shown)
	}
	return lines, bytes
}

func (p *Plan) describe(s ops.Storage, bytes int) string {
	return fmt.Sprintf("%s: %s, %v", s.Name(), units.Format(bytes), p.Access[s])
}
