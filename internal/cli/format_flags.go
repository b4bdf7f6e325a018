package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gpuarr/internal/csv"
	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/script"
	"gpuarr/internal/units"
	"gpuarr/internal/zarr"
)

// The flags that belong to one kind of file.

// optional adds a flag whose help shows no default.
func optional(flags *pflag.FlagSet, value pflag.Value, name, usage string) {
	flags.Var(value, name, usage)
	flags.Lookup(name).DefValue = ""
}

// addZarrFlags adds those that say how a .zarr output is written.
func addZarrFlags(flags *pflag.FlagSet, o *zarr.Options) {
	optional(flags, parsed(&o.Chunks, parseChunks), "chunks", "`SHAPE` of the chunks of a .zarr; -1 is a whole axis")
	optional(flags, parsed(&o.Shards, parseChunks), "shards", "put the chunks of a .zarr together in files of this `SHAPE`")
	optional(flags, parsed(&o.Compression, zarr.ParseCompression), "codec", "`CODEC` of a .zarr: none, zstd[:LEVEL] (default) or gzip[:LEVEL]")
	optional(flags, parsed(&o.Version, parseZarrVersion), "zarr-format", "`VERSION` of a .zarr: 2 or 3 (default)")
}

func parseChunks(text string) (layout.Shape, error) {
	lengths, err := script.Ints(text)
	if err == nil && slices.ContainsFunc(lengths, func(n int) bool { return n < 1 && n != -1 }) {
		err = errors.New("each length must be at least 1, or -1 for the whole axis")
	}
	return append(layout.Shape{}, lengths...), err
}

func parseZarrVersion(text string) (int, error) {
	if text != "2" && text != "3" {
		return 0, errors.New("it must be 2 or 3")
	}
	return strconv.Atoi(text)
}

// tableFlags settle what a table of text leaves open.
type tableFlags struct {
	csv.Options
	set *pflag.FlagSet
}

func addTableFlags(command *cobra.Command) *tableFlags {
	f := &tableFlags{set: pflag.NewFlagSet("", pflag.ContinueOnError)}
	optional(f.set, parsed(&f.DType, dtype.Parse), "dtype", "read the cells of a CSV file as this `TYPE`")
	optional(f.set, parsed(&f.Delimiter, parseDelimiter), "delimiter", "the `CHARACTER` between its cells, or tab, or space for runs of spaces")
	optional(f.set, parsed(&f.Decimal, parseDecimal), "decimal", "its decimal `MARK`, . or , (the other then groups thousands)")
	optional(f.set, parsed(&f.Skip, parseLines), "skip", "leave out its first `N` lines")
	f.set.StringArrayVar(&f.Missing, "missing", nil, "take a cell of this `TEXT` for a missing value; may be repeated")
	f.set.BoolVar(&f.KeepEmpty, "keep-empty", false, "take its empty rows for missing values")
	command.Flags().AddFlagSet(f.set)
	return f
}

// apply has the job read its input by the flags, and refuses any if that is no table.
func (f *tableFlags) apply(j *engine.Job, input string) error {
	j.Inputs.Table = f.Options
	given := ""
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			given = flag.Name
		}
	})
	if given == "" {
		return nil
	}
	if f.Decimal != 0 && f.Delimiter == "." {
		return errs.Usagef("--delimiter cannot be a point")
	}
	format, err := j.Inputs.FormatOf(input)
	if err != nil || format.IsTable() {
		return err
	}
	err = errs.Usagef("--%s is for CSV files, and %s is a .%s", given, input, format.Name)
	if given == "dtype" {
		return errs.WithHint(err, "astype casts an array")
	}
	return err
}

func parseDelimiter(text string) (string, error) {
	if named, ok := map[string]string{"tab": "\t", `\t`: "\t", "space": " "}[strings.ToLower(text)]; ok {
		return named, nil
	}
	if utf8.RuneCountInString(text) != 1 || strings.ContainsAny(text, "\r\n\"#0123456789") {
		return "", errors.New("it must be tab, space, or one character that is no digit, quote or #")
	}
	return text, nil
}

func parseDecimal(text string) (byte, error) {
	if text != "." && text != "," {
		return 0, errors.New("it must be . or ,")
	}
	return text[0], nil
}

func parseLines(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, errors.New("it must be a whole number of at least 0")
	}
	return n, nil
}

// addMemberFlags adds those for converting a whole archive, and returns what they say.
func addMemberFlags(command *cobra.Command) *engine.Conversion {
	c, flags := new(engine.Conversion), command.Flags()
	optional(flags, repeated(&c.Select, engine.ParseGlob), "select", "keep only the members that match `GLOB`; may be repeated")
	optional(flags, repeated(&c.Exclude, engine.ParseGlob), "exclude", "drop the members that match `GLOB`; may be repeated")
	optional(flags, repeated(&c.Renames, engine.ParseRename), "rename", "rename members by `REGEXP=NEW`, where \\1 is the first group; may be repeated")
	optional(flags, parsed(&c.MaxShardSize, parseShardSize), "max-shard-size", "`SIZE` of the shards beside a .safetensors.index.json (default 5G)")
	return c
}

func parseShardSize(text string) (int, error) {
	size, err := units.Parse(text)
	if err == nil && size == 0 {
		err = errors.New("it must be more than 0")
	}
	return size, err
}

// repeatedFlag is a flag that adds to a list each time that it is given.
type repeatedFlag[T any] struct {
	to    *[]T
	parse func(string) (T, error)
	texts []string
}

func repeated[T any](to *[]T, parse func(string) (T, error)) pflag.Value {
	return &repeatedFlag[T]{to: to, parse: parse}
}

func (f *repeatedFlag[T]) Set(text string) error {
	v, err := f.parse(text)
	*f.to, f.texts = append(*f.to, v), append(f.texts, strconv.Quote(text))
	return err
}

func (f *repeatedFlag[T]) String() string { return strings.Join(f.texts, " ") }
func (*repeatedFlag[T]) Type() string     { return "stringArray" }
