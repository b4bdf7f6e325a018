package plan

import (
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// The sizes of what the executor keeps for a HostFill that writes a word here and a word there.
const (
	PatchBytes = 20
	// The budget counts neither the least number of patches nor a page for each region.
	minPatches, maxPatches = 1 << 18, 1 << 28

	JournalRegions = 256
	JournalPage    = 16 * units.KiB
	JournalEntry   = 16
)

// journal is the Storage of a plan's Journal.
type journal int

func (journal) Name() string { return "the indices that are assigned to" }
func (j journal) Size() int  { return int(j) }

// allowForScatters sets memory aside for those that go to scratch, and a journal if they would sweep it many times.
func (p *planner) allowForScatters() {
	most := 0
	for s, slot := range p.Slots {
		if temp, ok := s.(*graph.Temp); ok && temp.Of != nil && slot.Access == InScratch && temp.Host != nil && temp.Host.Scatters {
			most = max(most, temp.Of.Shape().Size())
		}
	}
	if most == 0 {
		return
	}
	p.Patches = min(max(p.spare/4, 0)/PatchBytes+minPatches, maxPatches, most)
	p.spare -= max(p.Patches-minPatches, 0) * PatchBytes
	if most > 2*p.Patches {
		pages := layout.CeilDiv(most, JournalPage/JournalEntry-1) + JournalRegions
		p.Journal = journal(pages * JournalPage)
		p.Storages, p.Access[p.Journal] = append(p.Storages, p.Journal), InScratch
		p.Slots[p.Journal] = &Slot{Size: p.Journal.Size(), Access: InScratch, Label: p.Journal.Name()}
	}
}
