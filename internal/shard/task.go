package shard

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gpuarr/internal/errs"
)

// MaxParts bounds the count of parts, since each leaves a file in one folder.
const MaxParts = 1 << 20

// Part is one of the nearly equal stretches that an output is cut into.
type Part struct{ Index, Count int }

func (p Part) String() string { return fmt.Sprintf("%d/%d", p.Index, p.Count) }

// ParsePart reads "I/N".
func ParsePart(text string) (p Part, err error) {
	index, count, _ := strings.Cut(text, "/")
	if p.Index, err = strconv.Atoi(index); err == nil {
		p.Count, err = strconv.Atoi(count)
	}
	if err != nil {
		return p, errors.New("it must be I/N, slurm, mpi or check")
	}
	return p, p.check()
}

func (p Part) check() error {
	switch {
	case p.Count < 1 || p.Count > MaxParts:
		return fmt.Errorf("there must be from 1 to %d parts, not %d", MaxParts, p.Count)
	case p.Index < 0 || p.Index >= p.Count:
		return fmt.Errorf("%d parts are numbered from 0 to %d, so there is no part %d", p.Count, p.Count-1, p.Index)
	}
	return nil
}

// Task is a process's place among those that share a job.
type Task struct {
	Part
	// Seat tells apart the tasks that run on one host at one time, so that each can take its own GPU.
	Seat int
	// OnHost is how many of them there are, or 1 if the launcher does not say.
	OnHost int
}

// Numbered returns the task for a part that the command line names.
func Numbered(p Part, getenv func(string) string) Task {
	t := Task{Part: p, Seat: p.Index, OnHost: 1}
	// GNU parallel hands a slot to the next job when one ends, so slots never clash where indices would.
	if slot, err := strconv.Atoi(getenv("PARALLEL_JOBSLOT")); err == nil && slot > 0 {
		t.Seat = slot - 1
	}
	return t
}

// launcher names the variables in which a launcher tells a process its place.
type launcher struct{ rank, size, localRank, localSize string }

var mpiLaunchers = []launcher{
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
	{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
	{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"}, // Hydra, the mpirun of MPICH and Intel MPI
}

// FromMPI returns the task of a process that mpirun started, perhaps within a job array.
func FromMPI(getenv func(string) string) (Task, error) {
	e := &environment{get: getenv}
	for _, l := range mpiLaunchers {
		if e.has(l.rank) {
			p := Part{e.required(l.rank), e.required(l.size)}
			// srun sets PMI_RANK too, but tells the local rank only in its own variables.
			if e.has(l.localRank) || !e.has("SLURM_STEP_ID") {
				return e.withinArray(Task{p, e.optional(l.localRank, p.Index), e.optional(l.localSize, 1)})
			}
		}
	}
	if e.has("SLURM_STEP_ID") { // many sites start MPI programs with srun
		return FromSlurm(getenv)
	}
	return Task{}, errs.WithHint(errors.New("no MPI rank is set (OMPI_COMM_WORLD_RANK, PMI_RANK or MV2_COMM_WORLD_RANK)"),
		"start the command with mpirun, or number the parts with --shard I/N")
}

// FromSlurm returns the task of a process that srun started, of an element of a job array, or of both.
func FromSlurm(getenv func(string) string) (Task, error) {
	e := &environment{get: getenv}
	// A batch script is given rank 0 of as many tasks as it asked for, but is only one process.
	inScript := getenv("ENVIRONMENT") == "BATCH" && !e.has("SLURM_STEP_ID")
	switch {
	case e.has("SLURM_PROCID") && !inScript:
		size := "SLURM_STEP_NUM_TASKS"
		if !e.has(size) {
			size = "SLURM_NTASKS"
		}
		p := Part{e.required("SLURM_PROCID"), 1}
		if p.Index > 0 || e.has(size) {
			p.Count = e.required(size)
		}
		onHost := tasksOnNode(getenv("SLURM_STEP_TASKS_PER_NODE"), e.optional("SLURM_NODEID", 0))
		return e.withinArray(Task{p, e.optional("SLURM_LOCALID", p.Index), onHost})
	case inScript || e.has("SLURM_ARRAY_TASK_ID"):
		return e.withinArray(Task{Part{0, 1}, 0, 1})
	}
	return Task{}, errs.WithHint(errors.New("neither SLURM_PROCID nor SLURM_ARRAY_TASK_ID is set"),
		"start the command with srun or from sbatch --array, or number the parts with --shard I/N")
}

// tasksOnNode looks a node up in a list such as "2(x3),1", which is three nodes of two tasks and one of one.
func tasksOnNode(list string, node int) int {
	for item := range strings.SplitSeq(list, ",") {
		tasks, nodes := 1, 1
		_, _ = fmt.Sscanf(item, "%d(x%d)", &tasks, &nodes) // what is absent stays 1
		if node -= nodes; node < 0 {
			return tasks
		}
	}
	return 1
}

// environment reads numbers from variables, and keeps the first error.
type environment struct {
	get func(string) string
	err error
}

func (e *environment) has(name string) bool { return e.get(name) != "" }

func (e *environment) required(name string) int {
	n, err := strconv.ParseUint(e.get(name), 10, 31)
	if err != nil {
		e.err = cmp.Or(e.err, fmt.Errorf("%s is %q, which is not a count", name, e.get(name)))
	}
	return int(n)
}

func (e *environment) optional(name string, otherwise int) int {
	if !e.has(name) {
		return otherwise
	}
	return e.required(name)
}

// withinArray gives each element of a job array, if there is one, as many parts as it has ranks.
func (e *environment) withinArray(t Task) (Task, error) {
	t.OnHost = max(t.OnHost, 1)
	if err := cmp.Or(e.err, t.check()); err != nil || !e.has("SLURM_ARRAY_TASK_ID") {
		return t, err
	}
	id, count := e.required("SLURM_ARRAY_TASK_ID"), e.required("SLURM_ARRAY_TASK_COUNT")
	first, step := e.optional("SLURM_ARRAY_TASK_MIN", 0), max(e.optional("SLURM_ARRAY_TASK_STEP", 1), 1)
	last := e.optional("SLURM_ARRAY_TASK_MAX", first+(count-1)*step)
	if e.err != nil {
		return t, e.err
	}
	if last != first+(count-1)*step || id < first || id > last || (id-first)%step != 0 {
		return t, errs.WithHint(fmt.Errorf("the job array's %d indices from %d to %d are not evenly spaced, so index %d names no part", count, first, last, id),
			"submit a range such as --array=0-%d; parts that are done are not done again", count-1)
	}
	before := (id - first) / step * t.Count
	t.Index, t.Seat, t.Count = before+t.Index, before+t.Seat, count*t.Count
	return t, t.check()
}
