package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"gpuarr/internal/cli"
)

func TestEveryPromisedCommandAndFlagIsStillThere(t *testing.T) {
	promised, err := os.ReadFile("testdata/promised.list")
	succeed(t, err)
	root := cli.Root()
	for line := range strings.Lines(string(promised)) {
		words := strings.Fields(line)
		command, _, _ := root.Find(words[:1])
		if command == root {
			t.Errorf("%s is gone", words[0])
			continue
		}
		var spellings []string
		command.Flags().VisitAll(func(f *pflag.Flag) { spellings = append(spellings, "--"+f.Name, "-"+f.Shorthand) })
		for _, flag := range words[1:] {
			if !slices.Contains(spellings, flag) {
				t.Errorf("%s %s is gone", words[0], flag)
			}
		}
	}
}
