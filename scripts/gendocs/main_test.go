package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpuarr/internal/cli"
	"gpuarr/internal/testenv"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	if page, err := os.ReadFile("../../docs/reference.md"); err != nil || string(page) != reference(cli.Root()) {
		t.Errorf("docs/reference.md is stale; run: %s", regenerate)
	}
}

func TestManPagesShowEveryExampleAndFlagAsItIsTyped(t *testing.T) {
	_, err := exec.LookPath("groff")
	testenv.Skip(t, "groff", err)
	root, dir := cli.Root(), t.TempDir()
	if err := writeManPages(root, dir); err != nil {
		t.Fatal(err)
	}
	for _, command := range append(root.Commands(), root) {
		name := pageName(command)
		shown, err := exec.Command("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n", filepath.Join(dir, name+".1")).CombinedOutput()
		if err != nil || strings.Contains(string(shown), "warning:") {
			t.Fatalf("%s: %v\n%s", name, err, shown)
		}
		wanted := strings.Split(examples(command), "\n")
		own, _ := cli.Flags(command)
		eachFlag(own, func(spelling, meaning string) { wanted = append(wanted, spelling, meaning) })
		for _, text := range wanted {
			if !strings.Contains(string(shown), text) {
				t.Errorf("%s lacks %q", name, text)
			}
		}
	}
}
