package engine

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/graph"
	"gpuarr/internal/npy"
	"gpuarr/internal/store"
)

const (
	// MembersPerPlan bounds the graph of a conversion, which takes several KiB for each member.
	MembersPerPlan = 500
	// Each member of a new archive takes memberMemory bytes, and nameCopies copies of its name.
	memberMemory, nameCopies = 1000, 6
)

// Transform makes one array of another.
type Transform func(graph.Array) (graph.Array, error)

// Conversion is what Convert does to its input.
type Conversion struct {
	// One is for a single array, and Each, if set, for the members of a whole archive.
	One, Each Transform
	// Watch, if set, is told of each member of an archive that is saved, and of its new dtype.
	Watch func(m *store.Member, result dtype.DType, output *store.Output)
	Selection
	// MaxShardSize is for a sharded checkpoint, and may be zero.
	MaxShardSize int
}

// convertedMember is a member of the input with its place in the output.
type convertedMember struct {
	member *store.Member
	output *store.Output
	dtype  dtype.DType
}

// Convert saves a transform of one array. From a whole archive to another, it
// saves a transform of each member instead, and keeps their names and the metadata.
func (j *Job) Convert(input, output string, c Conversion) error {
	to, f := store.OutputName(output)
	if c.MaxShardSize > 0 && f != format.Checkpoint {
		return errs.Usagef("--max-shard-size needs an output such as DIR/model.%s", format.Checkpoint.Name)
	}
	j.Outputs.MaxShardSize = c.MaxShardSize
	if c.Each != nil && (f.IsArchive() || f.IsFolder) && !to.HasMember {
		listing, err := j.Inputs.ListSome(input, func(members []*store.Member) ([]*store.Member, error) {
			kept, err := c.pick(members)
			return kept, errs.File(input, err)
		})
		if err != nil {
			return err
		}
		if listing.Whole {
			return j.convertArchive(listing, output, f, c)
		}
	}
	if !c.IsZero() {
		return errs.Usagef("--select, --exclude and --rename need a whole archive as the input and as the output")
	}
	in, err := j.Inputs.Open(input)
	if err != nil {
		return err
	}
	result, err := c.One(in)
	if err != nil {
		return errs.File(in.Data.Name(), err)
	}
	var copied *store.Member
	if c.Each != nil {
		copied = in.Data.(*store.Input).Member()
	}
	if err := j.saveFrom(output, result, copied); err != nil {
		return err
	}
	if m := in.Data.(*store.Input).ArchiveMember(); m != nil && c.Watch != nil {
		c.Watch(m, storedAs(f, result).DType(), j.saved[0].File.(*store.Output))
	}
	return nil
}

func (j *Job) convertArchive(listing store.Listing, output string, f store.Format, c Conversion) error {
	keys, err := c.names(listing.Members)
	if err == nil && (f.IsFolder || !j.Zarr.IsZero()) {
		err = j.checkFlags(f)
	}
	if err != nil {
		return err
	}
	archive, err := j.Outputs.AddCollection(output, listing)
	if err != nil {
		return err
	}
	// All members are added first, as the first write fixes the file's layout. If there are many,
	// their graphs are dropped here and built again later, a batch at a time.
	inBatches := len(listing.Members) > MembersPerPlan && !j.Explain && j.Shard == nil
	var converted []convertedMember
	for i, m := range listing.Members {
		if err := j.Inputs.Budget.Hold(memberMemory + nameCopies*len(keys[i])); err != nil {
			return errs.File(output, err)
		}
		add := func(_ string, header npy.Header) (*store.Output, error) {
			file, err := archive.AddMember(keys[i], header, m)
			converted = append(converted, convertedMember{m, file, header.DType})
			return file, err
		}
		if m.Unreadable != nil && !m.IsDamaged() {
			err = archive.Carry(keys[i], m)
		} else {
			err = j.convertMember(add, f, m, c.Each)
		}
		if err != nil {
			return err
		}
		if inBatches {
			j.saved = nil
		}
	}
	if err := archive.Seal(c.IsZero()); err != nil {
		return err
	}
	for i := 0; c.Watch != nil && i < len(converted); i++ {
		c.Watch(converted[i].member, converted[i].dtype, converted[i].output)
	}
	if inBatches {
		j.BeforeCommit = append(j.BeforeCommit, func() error { return j.writeInBatches(converted, f, c.Each) })
	}
	return nil
}

func (j *Job) writeInBatches(members []convertedMember, f store.Format, each Transform) error {
	for batch := range slices.Chunk(members, MembersPerPlan) {
		j.saved = nil
		for _, c := range batch {
			added := func(string, npy.Header) (*store.Output, error) { return c.output, nil }
			if err := j.convertMember(added, f, c.member, each); err != nil {
				return err
			}
		}
		if err := j.Compute(j.saved...); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) convertMember(add addOutput, f store.Format, m *store.Member, each Transform) error {
	in, err := j.Inputs.OpenMember(m)
	if err != nil {
		return err
	}
	result, err := each(in)
	if err != nil {
		return errs.File(m.Name(), err)
	}
	return j.saveWith(add, m.Key, f, result, j.Order == "F" || j.Order == "A" && !in.Layout.IsDense())
}
