package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"gpuarr/internal/pretty"
	"gpuarr/internal/store"
	"gpuarr/internal/zarr"
)

// completeArray offers an archive's members after its colon, and otherwise leaves files to the shell.
func completeArray(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if members := memberNames(typed); len(members) > 0 {
		return members, cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// isRegular tells a file from a pipe, which reading would drain.
func isRegular(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular() && name != store.StandardStream
}

// onDisk returns the path that the shell will make of what has been typed.
func onDisk(typed string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(typed, "~/") {
		return home + typed[1:]
	}
	return typed
}

func memberNames(typed string) (names []string) {
	name := store.InputName(onDisk(typed))
	if !name.HasMember || !isRegular(name.Path) && !zarr.HasMetadata(name.Path) {
		return nil
	}
	var inputs store.Inputs
	defer inputs.Close()
	if format, _ := inputs.FormatOf(name.Path); !format.IsArchive() {
		return nil
	}
	listing, err := inputs.List(name.Path)
	if err != nil {
		return nil
	}
	for _, m := range listing.Arrays() {
		if rest, ok := strings.CutPrefix(m.Key, name.Member); ok && isPlain(m.Key) && m.Unreadable == nil {
			names = append(names, fmt.Sprintf("%s%s\t%s %v", typed, rest, pretty.Printable(m.Header.DType.String()), m.Header.Shape))
		}
	}
	return names
}

// completeBinding offers members and files after NAME=, where not every shell would look for them.
func completeBinding(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	name, value, bound := strings.Cut(typed, "=")
	if !bound {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	found := memberNames(value)
	if len(found) == 0 {
		found = fileNames(value)
	}
	for i := range found {
		found[i] = name + "=" + found[i]
	}
	return found, spacing(found)
}

func fileNames(typed string) (names []string) {
	dir, start := filepath.Split(typed)
	entries, _ := os.ReadDir(onDisk(dir) + ".") // a folder that cannot be read offers nothing
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || start == "" && name[0] == '.' || !isPlain(name) {
			continue
		}
		if info, err := os.Stat(onDisk(dir) + name); err == nil && info.IsDir() {
			name += "/"
		}
		names = append(names, dir+name)
	}
	return names
}

// spacing keeps the shell from ending a word that has more to come.
func spacing(found []string) cobra.ShellCompDirective {
	for _, item := range found {
		if word, _, _ := strings.Cut(item, "\t"); strings.HasSuffix(word, "/") || strings.HasSuffix(word, "=") {
			return cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}
	}
	return cobra.ShellCompDirectiveNoFileComp
}
