package cuda

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/errs"
)

// version is one of CUDA, as the driver gives it: 12040 for 12.4.
type version int32

func (v version) major() int { return int(v) / 1000 }

func (v version) String() string { return fmt.Sprintf("%d.%d", v.major(), v%1000/10) }

// oldestArchitecture returns the first that a major version of NVRTC compiles for, by NVIDIA's release notes.
func oldestArchitecture(major int) int {
	switch major {
	case 11:
		return 35
	case 12:
		return 50
	}
	return 75
}

// candidates lists the NVRTCs that their major versions do not rule out. It loads none.
func (c compiler) candidates() ([]toolkit, error) {
	found, err := findToolkits()
	if err != nil {
		return nil, err
	}
	var (
		suitable []toolkit
		reasons  []string
	)
	for _, t := range found {
		switch {
		case c.arch < oldestArchitecture(t.major):
			reasons = append(reasons, fmt.Sprintf("%s compiles for sm_%d and later", t.library, oldestArchitecture(t.major)))
		case c.driver != nil && t.major > c.driver.version.major():
			reasons = append(reasons, fmt.Sprintf("%s is newer than the driver, which is for CUDA %v", t.library, c.driver.version))
		default:
			suitable = append(suitable, t)
		}
	}
	if suitable == nil {
		return nil, c.refusal(reasons)
	}
	return suitable, nil
}

// choose loads the candidates in turn, and returns the first whose code can run. A driver loads the machine code of
// a later minor version than its own, but not its PTX, and may not link it.
func (c compiler) choose(linked bool) (*nvrtc, error) {
	candidates, err := c.candidates()
	if err != nil {
		return nil, err
	}
	var (
		lastResort *nvrtc
		reasons    []string
	)
	for _, t := range candidates {
		n, err := t.load()
		if err != nil {
			reasons = append(reasons, err.Error())
			continue
		}
		target, newer := c.target(n), c.driver != nil && n.version > c.driver.version
		switch {
		case target == "":
			reasons = append(reasons, fmt.Sprintf("NVRTC %v cannot compile for sm_%d; it knows %v", n.version, c.arch, n.architectures))
		case newer && strings.HasPrefix(target, "compute_"):
			reasons = append(reasons, fmt.Sprintf("NVRTC %v gives only PTX for it, which is too new for a driver for CUDA %v", n.version, c.driver.version))
		case !newer || !linked:
			return n, nil
		case lastResort == nil:
			lastResort = n
		}
	}
	if lastResort == nil {
		return nil, c.refusal(reasons)
	}
	return lastResort, nil
}

// target names the GPU's own machine code, or PTX if the GPU is newer than the compiler. It is "" if neither can be had.
func (c compiler) target(n *nvrtc) string {
	switch at, found := slices.BinarySearch(n.architectures, int32(c.arch)); {
	case found:
		return fmt.Sprintf("sm_%d%s", c.arch, c.suffix)
	case at > 0 && c.driver != nil:
		return fmt.Sprintf("compute_%d", n.architectures[at-1])
	}
	return ""
}

// refusal says why none of the NVRTCs will do, and which would.
func (c compiler) refusal(reasons []string) error {
	wanted := "an NVRTC that knows it"
	if c.driver != nil {
		major := c.driver.version.major()
		for major > 11 && c.arch < oldestArchitecture(major) {
			major--
		}
		wanted = fmt.Sprintf("NVRTC %d", major)
	}
	err := fmt.Errorf("no CUDA compiler for sm_%d: %s", c.arch, strings.Join(reasons, "; "))
	return errs.WithHint(err, "install %s, from the CUDA toolkit, conda's cuda-nvrtc or pip; if it is somewhere unusual, set CUDA_HOME or %s", wanted, NVRTCVariable)
}

// checkBuiltins returns an error if the GPU or its driver is too old for the embedded PTX.
func (d *driver) checkBuiltins() error {
	switch {
	case d.arch < gpu.OldestArchitecture:
		return errs.WithHint(fmt.Errorf("%s is sm_%d, and gpuarr's kernels need sm_%d or later", d.info.ID, d.arch, gpu.OldestArchitecture), "use another device, such as cpu")
	case d.version < builtinCompiler:
		return errs.WithHint(fmt.Errorf("the driver is for CUDA %v, and gpuarr's kernels need %v or later", d.version, builtinCompiler), installDriver)
	}
	return nil
}
