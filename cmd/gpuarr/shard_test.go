package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestEachTaskTakesItsOwnDevice(t *testing.T) {
	onDevices(t, "opencl cuda", func(l *lab) {
		l.env = append(l.env, "POCL_DEVICES=pthread pthread pthread", "PARALLEL_JOBSLOT=")
		want := l.matrix(300, 401)
		const job = "transpose a.npy -o o.npy "
		deviceOf := func(flags string) string {
			plan, _ := l.run(job + "--explain " + flags)
			_, rest, _ := strings.Cut(plan, "device: ")
			id, _, _ := strings.Cut(rest, ",")
			return id
		}
		var devices []struct{ ID string }
		listing, _ := l.run("devices --json")
		l.must(json.Unmarshal([]byte(listing), &devices))
		var peers []string
		platform := strings.TrimRight(deviceOf(""), "0123456789")
		for _, d := range devices {
			if strings.HasPrefix(d.ID, platform) {
				peers = append(peers, d.ID)
			}
		}
		if got := deviceOf("--shard 1/4 -d " + peers[0]); got != peers[0] {
			l.Errorf("%s was named, and %s taken", peers[0], got)
		}
		for i := range 4 {
			flags := fmt.Sprintf("--shard %d/4", i)
			if got := deviceOf(flags); got != peers[i%len(peers)] {
				l.Errorf("task %d takes %s of %q", i, got, peers)
			}
			l.run(job + flags)
		}
		if !bytes.Equal(l.read("o.npy"), want) {
			l.Error("the parts do not make the transposition")
		}
	})
}

func TestTasksThatAreKilledAtAnyMomentLoseOnlyTheirOwnWork(t *testing.T) {
	l := onCPU(t)
	want := l.matrix(900, 1001)
	task := func(i int) string { return fmt.Sprintf("transpose a.npy -o o.npy --memory 256K --shard %d/3", i) }
	start := time.Now()
	l.run(task(0))
	life := time.Since(start)
	const rounds = 12
	for round := range rounds {
		l.must(os.RemoveAll(filepath.Join(l.dir, ".o.npy.shards")))
		l.write("o.npy", oldOutput)
		// The task that is killed is the first, which makes the draft, or the last, which renames it.
		if round%2 == 1 {
			l.run(task(1))
			l.run(task(2))
		}
		l.signalAfter(task(0), syscall.SIGKILL, 2*life*time.Duration(round)/rounds)
		if got := l.read("o.npy"); !bytes.Equal(got, oldOutput) && !bytes.Equal(got, want) {
			t.Fatalf("round %d left %d other bytes", round, len(got))
		}
		for i := range 3 {
			l.run(task(i))
		}
		l.run("transpose a.npy -o o.npy --shard check")
		if !bytes.Equal(l.read("o.npy"), want) {
			t.Fatalf("round %d: the parts do not make the transposition", round)
		}
	}
}
