package engine

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/pretty"
	"gpuarr/internal/shard"
	"gpuarr/internal/store"
	"gpuarr/internal/units"
)

// ErrNothingToShard refuses to shard a command that saves no array.
var ErrNothingToShard = errs.Usagef("--shard: this command makes no new .npy file or Zarr store")

// takeOwnGPU spreads the tasks of a host over its devices, if the choice names only a driver.
func (j *Job) takeOwnGPU() {
	i := slices.IndexFunc(Families, func(f Family) bool { return f.Name == j.choice.name })
	if i < 0 || j.Shard == nil || j.Shard.LocalRank == 0 {
		return
	}
	// Opening the device reports a driver that is missing.
	if infos, err := Families[i].Devices(); err == nil && len(infos) > 0 {
		j.choice.name = deviceForRank(infos, j.Shard.LocalRank)
		j.choice.reason += "; the tasks on a host take its devices in turn"
	}
}

// deviceForRank picks among the devices of the first one's platform, as the next may be the CPU or the same GPUs again.
func deviceForRank(infos []backend.Info, localRank int) string {
	platform := strings.TrimRight(infos[0].ID, "0123456789")
	peers := slices.DeleteFunc(slices.Clone(infos), func(info backend.Info) bool { return !strings.HasPrefix(info.ID, platform) })
	return peers[localRank%len(peers)].ID
}

// runShard writes this task's part of what was saved, or lists the parts that are missing.
func (j *Job) runShard() error {
	if j.Done {
		return ErrNothingToShard
	}
	whole, err := j.shared()
	if err != nil {
		return fmt.Errorf("--shard: %w", err)
	}
	part := j.Shard.Part
	switch {
	case j.CheckShards:
		missing, err := whole.Check()
		out := bufio.NewWriter(os.Stdout)
		for _, part := range missing {
			fmt.Fprintln(out, part)
		}
		return cmp.Or(out.Flush(), err)
	case j.Explain:
		outputs, size, left, err := whole.DryRun(part)
		if err == nil {
			_, err = fmt.Printf("shard: part %v is %s of %s, with %s still to write\n", part, units.Format(size), whole.Name, units.Format(left))
		}
		if err != nil || len(outputs) == 0 {
			return err
		}
		return j.Compute(outputs...)
	}
	return whole.DoTask(*j.Shard, j.Compute, func(part shard.Part) {
		fmt.Fprintf(os.Stderr, "waiting for another process that is writing part %v of %s\n", part, pretty.Printable(whole.Name))
	})
}

// shared describes the job as all of its tasks see it, or says why it cannot be shared.
func (j *Job) shared() (*shard.Job, error) {
	switch {
	case len(j.Calls) > 0:
		return nil, errs.WithHint(errs.Usagef("a kernel sees its arrays whole, so its work cannot be cut into parts"),
			"--by-rows promises that its rows are independent")
	case len(j.saved) != 1:
		return nil, errs.Usagef("there must be one output, and this command has %d", len(j.saved))
	case j.Unrepeatable != "":
		return nil, errs.Usagef("every task must compute the same result, and %s does not", j.Unrepeatable)
	}
	output, ok := j.saved[0].File.(*store.Output)
	if !ok {
		return nil, errs.Usagef("the output must be a .npy file, and %s is not", j.saved[0].File.Name())
	}
	whole := &shard.Job{Name: output.Name(), Array: j.saved[0].Array, Recipe: j.Recipe}
	var err error
	whole.Tree, err = output.SharedTree()
	if whole.Tree != nil {
		whole.Path, whole.Header = whole.Tree.Path, whole.Tree.Files[whole.Tree.MainFile()]
	} else if err == nil {
		whole.Path, whole.Header, err = output.Destination()
	}
	if err != nil {
		return nil, err
	}
	return whole, j.Inputs.EachFile(func(path string, info os.FileInfo) {
		whole.Inputs = append(whole.Inputs, shard.Input{Path: path, Info: info})
	})
}
