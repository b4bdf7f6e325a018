package cpu

import "gpuarr/internal/backend"

// Search implements backend.Backend.
func (d *Device) Search(dst, table, keys backend.View, orEqual bool) error {
	if err := backend.CheckDense(dst, table, keys); err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	map[int]func([]int, backend.View, backend.View, bool){
		1: search[uint8], 2: search[uint16], 4: search[uint32], 8: search[uint64],
	}[keys.Width](elements[int](dst), table, keys, orEqual)
	return nil
}

// So many searches go step by step together, so that their cache misses overlap.
const searchedTogether = 32

func search[K word](dst []int, tableView, keyView backend.View, orEqual bool) {
	table, all := elements[K](tableView), elements[K](keyView)
	for at := 0; at < len(all); at += searchedTogether {
		keys := all[at:min(at+searchedTogether, len(all))]
		places := dst[at:][:len(keys)]
		clear(places)
		// Each answer lies from its place up to left further on.
		for left := len(table); left > 0; left /= 2 {
			step, ahead := (left+1)/2, table[(left-1)/2:]
			if orEqual {
				for i, key := range keys {
					places[i] += step & -oneIf(ahead[places[i]] <= key)
				}
			} else {
				for i, key := range keys {
					places[i] += step & -oneIf(ahead[places[i]] < key)
				}
			}
		}
	}
}

// oneIf compiles to no branch.
func oneIf(condition bool) (n int) {
	if condition {
		n = 1
	}
	return n
}
