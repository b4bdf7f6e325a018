package random

import (
	"bytes"
	"sync"
	"testing"
)

var threeThreads = &Team{Size: 3, Each: func(count int, work func(int)) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { work(i) })
	}
	group.Wait()
}}

func testStream() *Stream {
	s := &Stream{pcg: pcg64{uint128{5, 7}, uint128{11, 13}}}
	s.Uint32() // which leaves half of a word over
	return s
}

func TestThreadsMakeTheSameNumbers(t *testing.T) {
	samplers := map[string]Sampler{
		"normal": Normal(8), "float32": Normal(4), "bytes": Integers(3, 7, 8), "shorts": Integers(0, 40000, 16),
		"often rejected": Integers(0, 3<<30, 64), "wide": Integers(0, 3<<62, 64), "bool": Integers(0, 1, 1), "no words": Integers(4, 0, 64),
	}
	for _, d := range Distributions() {
		if d.Name == "gamma" || d.Name == "poisson" || d.Name == "standard_cauchy" {
			samplers[d.Name] = d.Sampler(Parameters{12, 1})
		}
	}
	for name, sampler := range samplers {
		alone, shared := testStream(), testStream()
		want, got := make([]byte, LeastShared+24), make([]byte, LeastShared+24)
		_ = sampler.Fill(alone, want, nil)
		_ = sampler.On(threeThreads).Fill(shared, got, nil)
		if !bytes.Equal(got, want) || *alone != *shared {
			t.Errorf("%s: the numbers or the streams differ", name)
		}
	}
}

func TestThreadsDoMostOfTheWork(t *testing.T) {
	const size = 4 * LeastShared
	for name, sampler := range map[string]Sampler{"normal": Normal(8), "integers": Integers(0, 999, 64), "bytes": Integers(0, 99, 8)} {
		if made := sampler.runAhead(threeThreads, testStream(), size, func([]stretch) {}); made < size*8/10 {
			t.Errorf("%s: the threads made only %d of %d bytes", name, made, size)
		}
	}
}

func TestReplayFromMarksThatThreadsSet(t *testing.T) {
	alone, shared := testStream(), testStream()
	want := make([]byte, 2*LeastShared)
	_ = Normal(8).Fill(alone, want, nil)
	replay := NewReplay(shared, Normal(8), len(want)/8, threeThreads)
	for offset := 0; offset < len(want)-100; offset += 99991 {
		got := make([]byte, 100)
		if err := replay.ReadAt(got, offset); err != nil || !bytes.Equal(got, want[offset:][:100]) {
			t.Fatalf("the bytes at %d differ: %v", offset, err)
		}
	}
	if *alone != *shared {
		t.Error("the streams differ")
	}
}
