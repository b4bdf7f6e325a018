package engine

import (
	"os"
	"sync/atomic"

	"gpuarr/internal/errs"
	"gpuarr/internal/pretty"
	"gpuarr/internal/store"
)

// The part of Host for what a script does around its arrays.

// Outputs returns the job's.
func (h *Host) Outputs() *store.Outputs { return &h.Job.Outputs }

// Create adds an empty file that is no array, in place of any output of that name.
func (h *Host) Create(name string) (*store.Document, error) {
	if h.Job.Shard != nil {
		return nil, errs.Usagef("--shard: %s would be written by every task", name)
	}
	h.Job.unsave(name)
	return h.Job.Outputs.AddDocument(name)
}

// Mkdir adds a folder.
func (h *Host) Mkdir(name string) error {
	err := h.Job.Outputs.Mkdir(name)
	if err == nil && h.Job.Shard != nil {
		return errs.Usagef("--shard: the folder %s must be made before the tasks start", name)
	}
	return err
}

// Scratch returns room where the job's other scratch is.
func (h *Host) Scratch(label string, size int) (*store.Scratch, error) {
	return store.NewScratch(h.Job.ScratchDir(), label, size)
}

// PrintError writes to standard error.
func (h *Host) PrintError(text string) error {
	_, err := os.Stderr.WriteString(pretty.Printable(text))
	return errs.File("standard error", err)
}

// Progress is Job.Progress for a count of the script's own.
func (h *Host) Progress(label string, total int) (done *atomic.Int64, stop func()) {
	j, done := h.Job, new(atomic.Int64)
	if j.inProgress || j.OnLoop == nil {
		return done, func() {}
	}
	j.inProgress = true
	stopReport := j.OnLoop(label, done, total)
	j.stopLoop = func() {
		j.inProgress, j.stopLoop = false, nil
		stopReport()
	}
	return done, j.stopLoop
}

// Unrepeatable keeps the job from being sharded.
func (h *Host) Unrepeatable(what string) { h.Job.Unrepeatable = what }
