package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/errs"
	"gpuarr/internal/units"
)

func devicesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "devices",
		Short:   "List the devices that can be used, and say why a backend cannot",
		Example: "  gpuarr devices\n  gpuarr devices --json",
		Args:    takes(0, 0),
	}
	asJSON := command.Flags().Bool("json", false, "print a JSON list")
	command.RunE = func(*cobra.Command, []string) error {
		infos := []backend.Info{cpu.New(backend.Options{}).Info()}
		var missing string
		for _, f := range families {
			more, err := f.devices()
			infos = append(infos, more...)
			if err != nil {
				missing += fmt.Sprintf("\n%s is not available: %v\n", f.name, err)
			}
			if hint := errs.Hint(err); hint != "" {
				missing += fmt.Sprintf("  hint: %s\n", hint)
			}
		}
		if *asJSON {
			return printJSON(infos)
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "DEVICE\tNAME\tMEMORY\tCOMPUTE UNITS")
		for _, info := range infos {
			fmt.Fprintf(table, "%s\t%s\t%s\t%d\n", info.ID, info.Name, units.Format(info.MemoryBytes), info.ComputeUnits)
		}
		fmt.Fprint(table, missing)
		return table.Flush()
	}
	return command
}

func printJSON(v any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}
