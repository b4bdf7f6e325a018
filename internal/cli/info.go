package cli

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/host"
	"gpuarr/internal/layout"
	"gpuarr/internal/pretty"
	"gpuarr/internal/store"
	"gpuarr/internal/units"
)

// described is one array as info lists it.
type described struct {
	Path        string            `json:"path"`
	Format      string            `json:"format"`
	Member      *string           `json:"member,omitempty"`
	DType       string            `json:"dtype"`
	Shape       layout.Shape      `json:"shape"`
	Order       string            `json:"order"`
	Bytes       int               `json:"nbytes"`
	Compression string            `json:"compression,omitempty"`
	Packed      int               `json:"compressed_bytes,omitempty"`
	Chunks      layout.Shape      `json:"chunks,omitzero"`
	Shards      layout.Shape      `json:"shards,omitzero"`
	Unreadable  string            `json:"unreadable,omitempty"`
	Metadata    map[string]string `json:"metadata,omitempty"`
}

func infoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "info IN...",
		Short: "List the dtype, shape and size of arrays, and every member of an archive, from their headers",
		Example: `  gpuarr info *.npy
  gpuarr info model.safetensors
  gpuarr info data.npz --json`,
		Args: takes(1, math.MaxInt),
	}
	asJSON := command.Flags().Bool("json", false, "print a JSON list")
	hintAtRedirection(command)
	command.RunE = func(_ *cobra.Command, names []string) error {
		host.LimitGarbage(0)
		l := lister{table: newTable(*asJSON, "llllrl", "PATH", "DTYPE", "SHAPE", "ORDER", "SIZE", "")}
		for _, name := range names {
			if err := l.list(name); err != nil {
				return err
			}
		}
		if err := l.close(); err != nil {
			return err
		}
		// As with ls, one bad file does not hide the rest.
		if len(l.failures) > 0 {
			return l.failures
		}
		return nil
	}
	return command
}

// lister gathers what info prints.
type lister struct {
	*table
	elements, bytes int
	notes           strings.Builder
	failures        failures
}

// list adds the arrays of one input. It fails only if they cannot be printed.
func (l *lister) list(name string) error {
	inputs := store.Inputs{HeadersOnly: true, Threads: engine.Threads(0)}
	defer inputs.Close()
	listing, err := inputs.List(name)
	if err != nil {
		l.failures = append(l.failures, err)
		return nil
	}
	metadata := listing.Metadata
	for _, m := range listing.Members {
		if m.IsDamaged() {
			l.failures = append(l.failures, errs.File(m.Name(), m.Unreadable))
			continue
		}
		d := describeMember(store.InputName(name), listing.Format, m)
		d.Metadata, metadata = metadata, nil // once for each archive, as it can be long
		if len(m.Metadata) > 0 {
			merged := map[string]string{}
			maps.Copy(merged, d.Metadata)
			maps.Copy(merged, m.Metadata)
			d.Metadata = merged
		}
		l.bytes += d.Bytes
		if m.Unreadable == nil {
			l.elements += d.Shape.Size()
		}
		if err := l.add(d, d.cells); err != nil {
			return err
		}
	}
	if listing.Whole && len(listing.Members) == 0 {
		fmt.Fprintf(&l.notes, "%s has no members\n", pretty.Escape(name, ""))
	}
	metadata = listing.Metadata
	if !listing.Whole {
		metadata = listing.Members[0].Metadata
	}
	if len(metadata) > 0 {
		fmt.Fprintf(&l.notes, "metadata of %s:\n", pretty.Escape(name, ""))
		for _, key := range slices.Sorted(maps.Keys(metadata)) {
			fmt.Fprintf(&l.notes, "  %s: %s\n", shortened(key), shortened(metadata[key]))
		}
	}
	return nil
}

func shortened(text string) string {
	const most = 100
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		text = short + "..."
	}
	return pretty.Escape(text, "")
}

func (l *lister) close() error {
	if err := l.table.close(); err != nil || l.asJSON {
		return err
	}
	totals := ""
	if l.rows > 1 {
		totals = fmt.Sprintf("%d arrays, %s, %s\n", l.rows, units.Count(l.elements, "element", "elements"), units.Format(l.bytes))
	}
	_, err := fmt.Fprint(screen{}, totals, l.notes.String())
	return err
}

func describeMember(name store.Name, format store.Format, m *store.Member) described {
	d := described{Format: format.Name, DType: m.TypeName(), Shape: append(layout.Shape{}, m.Header.Shape...), Order: "C", Bytes: m.Bytes()}
	if format.IsArchive() {
		name.Member, name.HasMember, d.Member = m.Key, true, &m.Key
	}
	d.Path, d.Chunks, d.Shards = name.String(), m.ChunkShape, m.ShardShape
	if m.Compression != "" {
		d.Compression, d.Packed = m.Compression, m.StoredSize
	}
	if !m.Header.Layout().IsDense() {
		d.Order = "F"
	}
	if m.Unreadable != nil {
		d.Unreadable = m.Unreadable.Error()
	}
	return d
}

func (d described) cells() []string {
	note := ""
	switch {
	case d.Shards != nil:
		note = fmt.Sprintf("%s chunks of %v in shards of %v", d.Compression, d.Chunks, d.Shards)
	case d.Chunks != nil:
		note = fmt.Sprintf("%s chunks of %v", d.Compression, d.Chunks)
	case d.Compression != "":
		note = d.Compression + " to " + units.Format(d.Packed)
	}
	return []string{d.Path, d.DType, d.Shape.String(), d.Order, units.Format(d.Bytes), strings.TrimSpace(note)}
}
