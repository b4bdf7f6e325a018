package cli

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestTheVersionTellsTheCommit(t *testing.T) {
	info := &debug.BuildInfo{Main: debug.Module{Version: "v1.2.3"}, Settings: []debug.BuildSetting{
		{Key: "vcs.revision", Value: "0123456789abcdef0123"}, {Key: "vcs.time", Value: "2026-01-02T03:04:05Z"}, {Key: "vcs.modified", Value: "true"},
	}}
	if got := describeBuild(info); !strings.HasPrefix(got, "gpuarr 1.2.3 (commit 0123456789ab of 2026-01-02 with changes, go1.") {
		t.Error(got)
	}
	if got := describeBuild(new(debug.BuildInfo)); !strings.HasPrefix(got, "gpuarr devel (go1.") {
		t.Error(got)
	}
}
