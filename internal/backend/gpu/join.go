package gpu

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// These mirror the definitions in kernels/join.cl, which explains them. The kernel takes the parts right after the rest.
type (
	joinParams struct {
		Dst, Pitch, Rows, RowBytes int64
		TileRows, Window, Windows  uint32
		LocalPitch, Skew, Size     uint32
		Parts, _                   uint32
	}
	joinPart struct {
		Offset, End int64
	}
)

const (
	joinTile = 28 * units.KiB
	// A part takes this much local memory for its share and its source, and parts are listed by eights.
	partBytes = 32 + 16
	// The kernel moves no wider word than this, and leaves one out of local memory now and then.
	joinWord = 4
	// The least skew leaves one out of every line. The greatest suits single bytes in rows that are a line long.
	leastSkew, greatestSkew = 7, 11
)

// Join implements backend.Joiner.
func (d *Device) Join(dst backend.View, axis int, parts []backend.View) error {
	c, err := d.joinCommand(dst, axis, parts)
	if err != nil {
		return err
	}
	return d.run(c)
}

// TimeJoin implements backend.Joiner.
func (d *Device) TimeJoin(dst backend.View, axis int, parts []backend.View, repeats int) (time.Duration, error) {
	c, err := d.joinCommand(dst, axis, parts)
	if err != nil {
		return 0, err
	}
	return d.time(c, repeats)
}

// joinCommand uses the kernel for joins if all the arrays are dense, and otherwise copies each part.
func (d *Device) joinCommand(dst backend.View, axis int, parts []backend.View) (command, error) {
	var bands []backend.View
	dense := dst.IsDense()
	for band, part := range backend.Bands(dst, axis, parts) {
		if err := backend.CheckViews(band, part); err != nil {
			return nil, err
		}
		bands = append(bands, band)
		dense = dense && part.IsDense() && part.Bytes() > 0
	}
	if dense {
		return d.joinDense(dst, dst.Shape[:axis].Size(), parts)
	}
	var copies []command
	for i, part := range parts {
		c, err := d.copyCommand(bands[i], part)
		if err != nil {
			return nil, err
		}
		if c != nil {
			copies = append(copies, c)
		}
	}
	return inOrder(copies), nil
}

func inOrder(commands []command) command {
	return func(s *stream) error {
		for _, c := range commands {
			if err := c(s); err != nil {
				return err
			}
		}
		return nil
	}
}

// joinArguments returns the kernel's PARTS.
func (d *Device) joinArguments() int {
	if d.driver.Limits().ArgumentBytes < 4*units.KiB {
		return 32
	}
	return 128
}

// joinDense joins arrays that are matrices with some number of rows, as many at a time as the kernel takes.
func (d *Device) joinDense(dst backend.View, rows int, parts []backend.View) (command, error) {
	offsets := dst.Offset | joinWord
	for _, part := range parts {
		offsets |= part.Offset | part.Bytes()/rows
	}
	k, err := d.builtin(joinProgram, fmt.Sprint("join", lowestBit(offsets)))
	if err != nil {
		return nil, err
	}
	var launches []command
	params := joinParams{Dst: int64(dst.Offset), Pitch: int64(dst.Bytes() / rows), Rows: int64(rows)}
	for some := range slices.Chunk(parts, min(d.joinArguments(), k.limits.LocalBytes/4/partBytes)) {
		// The arguments that no part needs must still be buffers.
		args := slices.Repeat([]any{memoryOf(dst)}, 1+d.joinArguments())
		list := make([]joinPart, d.joinArguments())
		params.Parts, params.RowBytes = uint32(len(some)), 0
		for i, part := range some {
			params.RowBytes += int64(part.Bytes() / rows)
			list[i] = joinPart{Offset: int64(part.Offset), End: params.RowBytes}
			args[1+i] = memoryOf(part)
		}
		listBytes := layout.RoundUp(len(some), 8) * partBytes
		params.chooseTile(k.limits.LocalBytes - listBytes)
		params.Skew = bestSkew(list[:len(some)], int(params.LocalPitch))
		args = append(args, slices.Concat(encode(params), encode(list...)), Local(int(params.Size)+listBytes))
		grid := params.grid(d.driver.Limits().Emulated, k.limits.Items)
		launches = append(launches, func(s *stream) error { return s.queue.Launch(k.function, grid, args...) })
		params.Dst += params.RowBytes
	}
	return inOrder(launches), nil
}

// chooseTile takes as many whole rows as fit some local memory, or else cuts a row into even windows.
func (p *joinParams) chooseTile(localBytes int) {
	rowBytes, pitch := int(p.RowBytes), int(p.Pitch)
	// The skew and the unaligned ends take some of it.
	room := min(joinTile, (localBytes/(line+joinWord)-2)*line)
	windows := layout.CeilDiv(rowBytes, room)
	window := min(layout.RoundUp(layout.CeilDiv(rowBytes, windows), line), rowBytes)
	localPitch := window + (pitch-window)%vector
	rows := 1
	if windows == 1 {
		rows = alignedRows(max(room/localPitch, 1), pitch)
	}
	lines := layout.CeilDiv(rows*localPitch+vector, line)
	p.TileRows, p.Window, p.Windows = uint32(rows), uint32(window), uint32(windows)
	p.LocalPitch, p.Size = uint32(localPitch), uint32(layout.RoundUp(lines*(line+joinWord), vector))
}

// alignedRows rounds a number of rows down, by less than a quarter, so that tiles are as well aligned as can be.
func alignedRows(most, pitch int) int {
	unit := max(line/lowestBit(pitch), 1)
	for unit > max(most/4, 1) {
		unit /= 2
	}
	return most / unit * unit
}

// grid gives each work item two batches of vectors.
func (p *joinParams) grid(emulated bool, mostItems int) Grid {
	items := layout.RoundUp(layout.CeilDiv(int(p.TileRows*p.Window), 2*batch*vector), warp)
	if emulated {
		items = 2 * warp
	}
	return Grid{Groups: layout.CeilDiv(int(p.Rows), int(p.TileRows)) * int(p.Windows), GroupSize: min(items, mostItems)}
}

// bestSkew picks the skew with the fewest bank conflicts, by playing one warp's first stores for each part.
func bestSkew(parts []joinPart, localPitch int) (best uint32) {
	least := math.MaxInt
	for skew := uint32(leastSkew); skew <= greatestSkew; skew++ {
		cycles, start := 0, 0
		for _, part := range parts {
			width := int(part.End) - start
			var load [warp]int
			for at := 0; at < warp*vector; at += vector {
				place := start + at/width*localPitch + at%width
				load[(place/joinWord+place>>skew)%warp]++
			}
			cycles += width * slices.Max(load[:])
			start += width
		}
		if cycles < least {
			best, least = skew, cycles
		}
	}
	return best
}
