package layout

// Runs covers a layout with equally long contiguous runs of bytes, in rising
// order: the unit of reading and writing.
type Runs struct {
	Size   int    // bytes in one run
	Count  int    // number of runs
	Packed Layout // where the elements lie once the runs are put end to end

	first int
	outer []runAxis // innermost first
}

type runAxis struct{ n, stride int }

// Runs returns the runs that cover l, which is not empty. A run continues
// across gaps of up to maxGap bytes, since reading a short gap costs less than
// starting another read.
func (l Layout) Runs(maxGap int) Runs {
	r := Runs{
		Size: l.Width, Count: 1, first: l.Offset,
		Packed: Layout{Shape: l.Shape, Strides: make([]int, len(l.Shape)), Width: l.Width},
	}
	for _, i := range innermostFirst(len(l.Shape), func(i int) int { return l.Strides[i] }) {
		n, stride := l.Shape[i], Abs(l.Strides[i])
		packed := stride
		switch {
		case n == 1:
			continue
		case r.Count == 1 && stride <= r.Size+maxGap:
			r.Size += (n - 1) * stride
		default:
			packed = r.Bytes()
			r.Count *= n
			r.outer = append(r.outer, runAxis{n, stride})
		}
		if l.Strides[i] < 0 {
			r.first -= (n - 1) * stride
			r.Packed.Offset += (n - 1) * packed
			packed = -packed
		}
		r.Packed.Strides[i] = packed
	}
	return r
}

// Bytes returns the size of all runs together.
func (r Runs) Bytes() int { return r.Size * r.Count }

// Start returns the offset of a run in the original layout.
func (r Runs) Start(run int) int {
	offset := r.first
	for _, axis := range r.outer {
		offset += run % axis.n * axis.stride
		run /= axis.n
	}
	return offset
}

// Each takes chunk as the packed bytes from position at onward, and calls visit
// with each piece of it and that piece's offset in the original layout.
func (r Runs) Each(chunk []byte, at int, visit func(piece []byte, offset int) error) error {
	for run, skip := at/r.Size, at%r.Size; len(chunk) > 0; run, skip = run+1, 0 {
		n := min(r.Size-skip, len(chunk))
		if err := visit(chunk[:n], r.Start(run)+skip); err != nil {
			return err
		}
		chunk = chunk[n:]
	}
	return nil
}

// Layout returns the bytes of the runs as an array: in C order they come as they are packed.
func (r Runs) Layout() Layout {
	rank := len(r.outer) + 1
	l := Layout{Shape: make(Shape, rank), Strides: make([]int, rank), Offset: r.first, Width: 1}
	l.Shape[rank-1], l.Strides[rank-1] = r.Size, 1
	for i, axis := range r.outer {
		l.Shape[rank-2-i], l.Strides[rank-2-i] = axis.n, axis.stride
	}
	return l
}

// Run returns one run.
func Run(offset, size int) Runs { return Runs{Size: size, Count: 1, first: offset} }
