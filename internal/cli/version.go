package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"gpuarr/internal/dylib"
)

// release is set by the linker for a packaged build.
var release string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version and the build",
		Example: "  gpuarr version\n  gpuarr --version",
		Args:    takes(0, 0),
		RunE:    func(*cobra.Command, []string) error { return printVersion() },
	}
}

func printVersion() error {
	info, _ := debug.ReadBuildInfo()
	_, err := fmt.Println(describeBuild(cmp.Or(info, new(debug.BuildInfo))))
	return err
}

// describeBuild names the version, and then what is known of the commit, the compiler and the system.
func describeBuild(info *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	var facts []string
	if revision := settings["vcs.revision"]; revision != "" {
		commit := fmt.Sprintf("commit %.12s of %.10s", revision, settings["vcs.time"])
		if settings["vcs.modified"] == "true" {
			commit += " with changes"
		}
		facts = append(facts, commit)
	}
	facts = append(facts, runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
	if !dylib.Supported {
		facts = append(facts, "CPU only")
	}
	version := cmp.Or(release, strings.Trim(info.Main.Version, "()"), "devel")
	return fmt.Sprintf("gpuarr %s (%s)", strings.TrimPrefix(version, "v"), strings.Join(facts, ", "))
}
