package script

import (
	"sync/atomic"

	"gpuarr/internal/engine"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
)

// Host is what an interpreter needs of the job that it builds. The engine provides it, as engine.Host.
type Host interface {
	Inputs() *store.Inputs
	// Outputs tell what the file system will hold if the job succeeds.
	Outputs() *store.Outputs
	// Create adds an empty file that is no array, in place of any output of that name, and Mkdir adds a folder.
	Create(name string) (*store.Document, error)
	Mkdir(name string) error
	// Scratch returns room on a disk, for what label names. It must be closed.
	Scratch(label string, size int) (*store.Scratch, error)
	// Save adds an output, in place of any of that name. The members have names only in an archive.
	Save(name string, how engine.Saving, members ...ops.Named) error
	// Kernel compiles some files and loads the kernel of a name, or the only one for "".
	Kernel(files []string, name string, defines []string) (*kernel.Function, error)
	Print(text string) error
	PrintError(text string) error
	Warn(text string)
	// Progress shows a bar for a count of items until stop is called. The total is negative if it is not known.
	Progress(label string, total int) (done *atomic.Int64, stop func())
	// Unrepeatable notes something that differs from one run to the next.
	Unrepeatable(what string)

	// Read does some work now, and returns the elements of some small arrays. It also
	// writes what has been saved so far, though nothing appears until the job succeeds.
	Read(work plan.Work, arrays ...graph.Array) ([][]byte, error)
	// Finish is the last Read. If the job only Describes its work, nothing is done and there are no elements.
	Finish(work plan.Work, arrays ...graph.Array) ([][]byte, error)
	// Discard forgets the saves that have not been written.
	Discard()
	Describes() bool
	// Foresee takes a function that is to be told what a GPU would gain on each piece of work, and tells what it would on the work to come.
	Foresee(coming func(plan.Gain) plan.Gain)
	// Kept returns the size of all the results that work so far has kept for later.
	Kept() int
	// Budget returns the memory that the job may use.
	Budget() int
	// Reserve sets aside memory for the script's own values, in place of any earlier amount, and returns how much.
	Reserve(least, most int) (int, error)
	// ReserveArrays does the same for the arrays that the script holds itself. It may give less than the least.
	ReserveArrays(least, most int) (int, error)
	// Eager says what the script computes itself, at once, and WorkedAtOnce tells of such work.
	Eager() (engine.Eager, error)
	WorkedAtOnce(s plan.Statement)
	// Uploads reports whether a Temp lies on the host.
	Uploads(temp *graph.Temp) bool
	// Unwritten returns the arrays that have been saved but not yet written.
	Unwritten() []graph.Array
	// ReserveText is Reserve for the script's text, tokens and nodes. They leave that much less for the values.
	ReserveText(bytes int) error
}
