package main

import (
	"bytes"
	"fmt"
	"testing"
)

func TestKernelByRows(t *testing.T) {
	onDevices(t, bothDrivers, func(l *lab) {
		const (
			rows, columns = 1001, 100
			add           = "kernel portable.cl --name add n=x.size --by-rows --device-memory 64K "
		)
		times := func(k float32) []byte { return array("f4", multiples(rows*columns, k), rows, columns) }
		l.write("x.npy", times(1))
		l.write("big.npy", array(">f4", multiples(rows*columns, 1), rows, columns))
		l.run("copy x.npy --order F -o fortran.npy")
		l.gives(times(1), add+"x=x.npy")
		l.gives(times(2), add+"x=fortran.npy y=big.npy")
		l.gives(times(2), add+"x=- y=<(cat fortran.npy) < big.npy")
		l.gives(times(3), add+"x=<(cat x.npy) y=x*2 --memory 64K")
		l.gives(times(2), add+"x=x.npy 'y=x.T.reshape(-1).reshape(100, -1).T'")
		l.gives(l.read("fortran.npy"), add+"x=x.npy --order F")
		for _, part := range []string{"2/3", "0/3", "1/3"} {
			l.run(add + "x=x.npy --order F --device-memory 2M -o parts.npy --shard " + part)
		}
		l.gives(l.read("fortran.npy"), "copy parts.npy --order F")
		l.gives(array("f4", []float32{}, 0, 3), add+"'x=zeros((0, 3))'")
		l.run(add + "x=x.npy y=x.npy -o y=both.npz:y -o x=both.npz:x")
		l.gives(times(2), "copy both.npz:y")
		l.gives(times(1), "copy both.npz:x")

		plan, _ := l.run(add + "x=<(cat x.npy) --explain")
		l.says(plan, "rows: 1001 in 18 batches of up to 56", "streamed")
		l.refuses("kernel portable.cl --name add n=x.size x=x.npy --device-memory 64K", "782 KiB", "--by-rows")
		l.refuses(add+"x=x.npy 'y=zeros(5)'", "y has 5 rows but x has 1001", "--whole")
		l.refuses(add+"x=x.npy 'y=x-x.mean()'", "reduction")
		l.refuses(add+"x=x.npy --global 'int(x.max())'", "reduction")
		l.refuses(add+"x=x.npy --whole z", "no array is named z")
		l.refuses(add+"x=x.npy --time 2", "--by-rows")
		l.refuses(add+"'x=zeros((2, 10**5))'", "one row")
		l.refuses(add+"x=<(head -c 300000 x.npy)", "truncated")
		l.refuses("kernel portable.cl --name flip 'in=zeros(8)' --by-rows", "not a whole number of point")
	})
}

func TestAWholeArrayLastsFromBatchToBatch(t *testing.T) {
	onDevices(t, bothDrivers, func(l *lab) {
		const histogram = "kernel histogram.cl x=x.npy n=x.size 'counts=zeros(256)' --grid 2 --block 32 --by-rows --whole counts --device-memory 64K"
		l.write("x.npy", array("u1", table(256*1000, func(i int) uint8 { return uint8(i) })))
		l.gives(array("u8", table(256, func(int) uint64 { return 1000 })), histogram)
		l.refuses(histogram+" --shard 0/2", "counts is --whole")
	})
}

func TestBatchesFillWholeGroups(t *testing.T) {
	onDevices(t, "opencl", func(l *lab) {
		l.write("k.cl", []byte("kernel void k(global const float *x, global float *y) { y[get_global_id(0)] = 2 * x[get_global_id(0)]; }"))
		l.write("x.npy", array("f4", multiples(70*1000, 1)))
		l.gives(array("f4", multiples(70*1000, 2)), "kernel k.cl x=x.npy --local 70 --by-rows --device-memory 64K")
	})
}

func TestAMapOfAnySizeCanBeSharded(t *testing.T) {
	onDevices(t, bothDrivers, func(l *lab) {
		const (
			rows, columns = 701, 130
			line          = "map 'z = i + x + row + column;' x=x.npy row=row.npy column=column.npy --device-memory 64K"
		)
		count := func(n int) []int32 { return table(n, func(i int) int32 { return int32(i) }) }
		l.write("x.npy", array("i4", count(rows*columns), rows, columns))
		l.write("row.npy", array("i4", count(columns)))
		l.write("column.npy", array("i4", count(rows), rows, 1))
		want := array("i4", table(rows*columns, func(i int) int32 { return int32(2*i + i%columns + i/columns) }), rows, columns)
		l.gives(want, line)
		for _, part := range []int{2, 0, 1} {
			l.run(fmt.Sprintf("%s -o z.npy --shard %d/3", line, part))
		}
		if !bytes.Equal(l.read("z.npy"), want) {
			l.Error("the shards' output is not that of one process")
		}
	})
}
