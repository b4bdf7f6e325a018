package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gpuarr/internal/backend"
	"gpuarr/internal/bench"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/units"
)

func benchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "bench",
		Short: "Time a device's transpositions and joins beside its plain copy",
		Long: `Time a device's transpositions and joins beside its plain copy, in its own memory and
with no file involved. Speeds count bytes read plus bytes written, and every element
of every result is checked. With auto, the device is the first GPU, or else the CPU.

A file of cases has tab-separated columns named dtype, shape and axes in its first
line; shapes and axes are written as 64,3,224,224, and # starts a comment line.
A column named key may index each array first, as in ::-1,::2. A column named parts
makes a case a join: it holds the lengths of the parts along the one axis in axes.

--random draws cases of 256 MiB or more, with elements of 1 to 16 bytes and 2 to 10 axes,
short and odd ones among them. Every third is a join, of 2 to 63 parts.`,
		Example: "  gpuarr bench\n  gpuarr bench -d cuda --cases cases.tsv --json\n  gpuarr bench --random 3 --seed 7",
		Args:    takes(0, 0),
	}
	var options engine.Options
	addDeviceFlags(command.Flags(), &options)
	file := command.Flags().String("cases", "", "run the cases in `FILE.tsv`")
	count := command.Flags().Uint16("random", 0, "run `N` random cases")
	seed := command.Flags().Uint64("seed", 0, "the `NUMBER` that the random cases follow from")
	asJSON := command.Flags().Bool("json", false, "print a JSON list")
	command.RunE = func(*cobra.Command, []string) error {
		cases, err := chooseCases(*file, int(*count), *seed)
		if err != nil {
			return err
		}
		chosen, err := engine.Choose(options.Device, engine.ForResidentWork)
		if err != nil {
			return err
		}
		threads := engine.Threads(options.Backend.Threads)
		device, err := chosen.Open(backend.Options{Threads: threads})
		if err != nil {
			return err
		}
		table := newBenchTable(cases)
		if !*asJSON {
			fmt.Printf("%s, %s\n%s", device.Info().ID, device.Info().Name, table.heading())
		}
		results := make([]bench.Result, len(cases))
		for i, c := range cases {
			results[i], err = bench.Run(device, c, threads)
			if err != nil {
				return fmt.Errorf("%s %v by %s: %w", c.DType, c.Shape, moved(c), err)
			}
			if !*asJSON {
				fmt.Print(table.row(results[i]))
			}
		}
		if *asJSON {
			return printJSON(results)
		}
		_, err = fmt.Print(benchSummary(results))
		return err
	}
	return command
}

func chooseCases(file string, count int, seed uint64) ([]bench.Case, error) {
	switch {
	case file != "" && count > 0:
		return nil, errors.New("give --cases or --random, not both")
	case count > 0:
		return bench.Draw(seed, count, 256*units.MiB)
	case file == "":
		return bench.ParseCases(bench.DefaultCases)
	}
	cases, err := readCases(file)
	if err != nil {
		return nil, errs.File(file, err)
	}
	return cases, nil
}

func readCases(file string) ([]bench.Case, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return bench.ParseCases(string(text))
}

// benchTable prints rows as they are measured, so its columns are sized beforehand.
type benchTable struct{ shape, axes int }

func commas(list []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ",")
}

func indexed(c bench.Case) string {
	if c.Key == "" {
		return commas(c.Shape)
	}
	return commas(c.Shape) + " [" + c.Key + "]"
}

func moved(c bench.Case) string {
	if c.Parts == nil {
		return commas(c.Axes)
	}
	return fmt.Sprintf("%d parts on %d", len(c.Parts), c.Axes[0])
}

func newBenchTable(cases []bench.Case) benchTable {
	t := benchTable{len("SHAPE"), len("AXES")}
	for _, c := range cases {
		t.shape, t.axes = max(t.shape, len(indexed(c))), max(t.axes, len(moved(c)))
	}
	return t
}

func (t benchTable) heading() string {
	return fmt.Sprintf("%-10s  %-*s  %-*s  %8s  %9s  %7s\n", "DTYPE", t.shape, "SHAPE", t.axes, "AXES", "GB/S", "COPY GB/S", "OF COPY")
}

func (t benchTable) row(r bench.Result) string {
	return fmt.Sprintf("%-10s  %-*s  %-*s  %8.1f  %9.1f  %6.0f%%\n",
		r.DType, t.shape, indexed(r.Case), t.axes, moved(r.Case), r.GBps, r.CopyGBps, 100*r.GBps/r.CopyGBps)
}

func benchSummary(results []bench.Result) string {
	shares := make([]float64, len(results))
	for i, r := range results {
		shares[i] = 100 * r.GBps / r.CopyGBps
	}
	slices.Sort(shares)
	median := (shares[(len(shares)-1)/2] + shares[len(shares)/2]) / 2
	return fmt.Sprintf("median %.0f%% of copy, worst %.0f%%\n", median, shares[0])
}
