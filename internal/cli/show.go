package cli

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/inspect"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/pretty"
	"gpuarr/internal/units"
)

// showFlags say in what form an array is shown.
type showFlags struct {
	format, png string
	image       bool
	size        int
	scale       inspect.Scale
}

const defaultPNGSize = 2048

func showCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "show IN [KEY]",
		Short: "Print an array as NumPy does, or as CSV or JSON, or draw it",
		Long: `Print an array, or the part that KEY selects, as NumPy does. Only what is printed is read.

CSV and JSON give every value exactly. A picture shows a matrix in the viridis colour map,
with NaN in magenta, or an array of shape (H, W, 3) or (H, W, 4) as colours.
With NO_COLOR set, --image draws in shades of the text's own colour.`,
		Example: `  gpuarr show big.npy
  gpuarr show data.npz:x '0, :5'
  gpuarr show table.npy --format csv > table.csv
  gpuarr show images.npy 7 --image
  gpuarr show attention.npy --png attention.png
  gpuarr show attention.npy --png mask.png --grey --range 0,1`,
		Args: takes(1, 2),
	}
	f, flags := showFlags{size: defaultPNGSize}, command.Flags()
	flags.StringVar(&f.format, "format", "text", "`FORMAT` of the values: text, csv or json")
	flags.StringVar(&f.png, "png", "", "save a picture as `FILE`")
	flags.BoolVar(&f.image, "image", false, "draw a picture in the terminal")
	flags.Var(parsed(&f.size, parseCount), "size", "average a PNG down to at most `N` pixels a side")
	flags.BoolVar(&f.scale.Grey, "grey", false, "draw a matrix from black to white")
	optional(flags, parsed(&f.scale.Range, parseRange), "range", "fix the values `LOW,HIGH` at the ends of a picture's scale")
	from := addFromFlag(command)
	return asLook(command, func(j *engine.Job, compute inspect.Compute, args []string) error {
		switch {
		case !slices.Contains([]string{"text", "csv", "json"}, f.format):
			return errs.Usagef("--format must be text, csv or json")
		case flags.Changed("png") && f.png == "":
			return errs.Usagef("the output's name is empty")
		case f.image && f.png != "" || flags.Changed("format") && (f.image || f.png != ""):
			return errs.Usagef("give only one of --format, --png and --image")
		case (f.scale.Grey || f.scale.Range != nil) && !f.image && f.png == "":
			return errs.Usagef("--grey and --range need --png or --image")
		}
		selected, err := from.selection(args[1:])
		if err != nil {
			return err
		}
		in, err := j.Inputs.Open(args[0])
		if err != nil {
			return err
		}
		a, err := selected(in)
		if err != nil {
			return errs.File(in.Data.Name(), err)
		}
		if f.png != "" {
			return showPNG(j, compute, a, in.Data.Name(), f)
		}
		return about(in.Data.Name(), show(j, compute, a, f))
	})
}

func parseRange(text string) ([]float64, error) {
	first, second, _ := strings.Cut(text, ",")
	low, badLow := strconv.ParseFloat(strings.TrimSpace(first), 64)
	high, badHigh := strconv.ParseFloat(strings.TrimSpace(second), 64)
	if badLow != nil || badHigh != nil || !(low < high) || math.IsInf(low, 0) || math.IsInf(high, 0) {
		return nil, errors.New("it must be two finite numbers, the lower first, as in 0,255")
	}
	return []float64{low, high}, nil
}

// pictureMemory is how much a picture may take, beside the tiles that pass through it.
func pictureMemory(j *engine.Job) int { return 12*units.MiB + j.Memory/2 }

func show(j *engine.Job, compute inspect.Compute, a graph.Array, f showFlags) (err error) {
	var (
		out  screen
		text string
	)
	switch {
	case f.format == "csv":
		err = compute.CSV(out, a, out.isTerminal())
	case f.format == "json":
		err = compute.JSON(out, a)
	case f.image:
		terminal := inspect.Terminal{
			NoColour:   os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb",
			TrueColour: slices.Contains([]string{"truecolor", "24bit"}, os.Getenv("COLORTERM")),
		}
		terminal.Columns, terminal.Lines = out.size()
		var p *inspect.Picture
		p, err = compute.Draw(a, terminal.Bounds(), f.scale, pictureMemory(j))
		if err == nil {
			text = terminal.Render(p)
		}
	default:
		text, err = compute.Text(a, j.Memory)
		// Only a lone string is printed without its quotes and escapes.
		if out.isTerminal() {
			text = pretty.Printable(text)
		}
		text += "\n"
	}
	if err == nil {
		err = j.Inputs.Finish()
	}
	if err == nil {
		_, err = fmt.Fprint(out, text)
	}
	return err
}

func showPNG(j *engine.Job, compute inspect.Compute, a graph.Array, input string, f showFlags) error {
	memory := pictureMemory(j)
	j.Memory = max(j.Memory/2, engine.MinBudget)
	p, err := compute.Draw(a, image.Pt(f.size, f.size), f.scale, memory)
	if err != nil {
		return about(input, err)
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, p); err != nil {
		return err
	}
	j.Outputs.KeepInputs = true
	file, err := j.Outputs.AddRaw(f.png, npy.Header{DType: dtype.Uint8, Shape: layout.Shape{encoded.Len()}})
	if err == nil {
		err = file.Open()
	}
	if err == nil {
		err = file.WriteAt(encoded.Bytes(), 0)
	}
	if err == nil {
		err = file.Finish()
	}
	if err != nil {
		return err
	}
	return j.Commit()
}
