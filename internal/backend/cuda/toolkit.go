package cuda

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/errs"
)

// NVRTCVariable names the library to use, or its folder, and ends the search.
const NVRTCVariable = "GPUARR_NVRTC"

const installNVRTC = "install NVRTC: the CUDA toolkit, conda's cuda-nvrtc, or pip's nvidia-cuda-nvrtc-cu12; " +
	"if it is somewhere unusual, set CUDA_HOME or " + NVRTCVariable

// toolkit is an NVRTC on disk. It is found without the loader, since loading it
// takes longer than a whole run that finds its kernel in the cache.
type toolkit struct {
	library string
	major   int
	stamp   string // changes when the file does
}

// findToolkits lists every NVRTC, each once, those that the user pointed to first.
func findToolkits() ([]toolkit, error) {
	var (
		found []toolkit
		files []os.FileInfo
	)
	for library := range libraries("libnvrtc", NVRTCVariable) {
		version := library[strings.LastIndex(library, ".so.")+len(".so."):]
		major, _ := strconv.Atoi(strings.Split(version, ".")[0])
		info, err := os.Stat(library)
		if err != nil || major < 11 || slices.ContainsFunc(files, func(seen os.FileInfo) bool { return os.SameFile(seen, info) }) {
			continue
		}
		files = append(files, info)
		found = append(found, toolkit{library, major, fmt.Sprint(library, " ", info.Size(), " ", info.ModTime().UnixNano())})
	}
	switch named := os.Getenv(NVRTCVariable); {
	case found != nil:
		return found, nil
	case named != "":
		return nil, errs.WithHint(fmt.Errorf("no CUDA compiler: %s is %s, where there is no libnvrtc.so.*", NVRTCVariable, named), installNVRTC)
	}
	return nil, errs.WithHint(errors.New("no CUDA compiler: libnvrtc was not found"), installNVRTC)
}

// libraries yields the paths of one of NVIDIA's libraries, those that the user pointed to first. A variable may name the only place to look.
func libraries(stem, variable string) iter.Seq[string] {
	return func(yield func(string) bool) {
		libraryPatterns(stem, variable, func(pattern string) bool {
			for _, path := range newestFirst(pattern) {
				if strings.Contains(filepath.Base(path), ".so.") && !yield(path) {
					return false
				}
			}
			return true
		})
	}
}

func libraryPatterns(stem, variable string, yield func(string) bool) {
	name := stem + ".so.*"
	if named := os.Getenv(variable); named != "" {
		target, _ := filepath.EvalSymlinks(named)
		_ = yield(filepath.Join(named, name)) && yield(target)
		return
	}
	for _, dir := range filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")) {
		if dir != "" && !yield(filepath.Join(dir, name)) {
			return
		}
	}
	for _, prefix := range prefixes() {
		for _, dir := range []string{"lib64", "lib", wheels + "/*/lib"} {
			if !yield(filepath.Join(prefix, dir, name)) {
				return
			}
		}
	}
	// The loader's cache holds each library's path as a C string.
	cache, _ := os.ReadFile("/etc/ld.so.cache")
	for text := range bytes.SplitSeq(cache, []byte{0}) {
		if bytes.HasPrefix(text, []byte("/")) && bytes.Contains(text, []byte("/"+stem+".so.")) && !yield(string(text)) {
			return
		}
	}
}

// wheels is where pip puts NVIDIA's packages, under a prefix.
const wheels = "lib/python3*/*-packages/nvidia"

// prefixes lists the folders that a toolkit, a conda environment or a Python may be installed in.
func prefixes() []string {
	var all []string
	for _, variable := range []string{"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"} {
		all = append(all, os.Getenv(variable))
	}
	for _, program := range []string{"nvcc", "python3"} {
		if path, err := exec.LookPath(program); err == nil && !strings.HasPrefix(path, "/usr/bin/") {
			all = append(all, filepath.Dir(filepath.Dir(path)))
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		all = append(all, filepath.Join(home, ".local"))
	}
	all = append(all, "/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/usr/local")
	return slices.DeleteFunc(all, func(prefix string) bool { return prefix == "" })
}

func newestFirst(pattern string) []string {
	paths, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
	slices.Reverse(paths)
	return paths
}

// headers returns the folders of the toolkit's own headers: those installed with
// the library, which are of its version, or else the first others.
func (t toolkit) headers() []string {
	target, _ := filepath.EvalSymlinks(t.library)
	var patterns []string
	for _, library := range []string{target, t.library} {
		prefix := filepath.Dir(filepath.Dir(library))
		patterns = append(patterns, prefix+"/include", prefix+"/targets/*/include", prefix+"/../cuda_runtime/include")
	}
	for _, prefix := range append(prefixes(), "/usr") {
		patterns = append(patterns, prefix+"/include", prefix+"/targets/*/include", prefix+"/"+wheels+"/*/include")
	}
	for _, pattern := range patterns {
		for _, header := range newestFirst(pattern + "/cuda_fp16.h") {
			dir := filepath.Dir(header)
			// libcu++ has a folder of its own in CUDA 13, and a wheel of its own in 12, as have cuRAND and crt/.
			more := slices.Concat(newestFirst(dir+"/cccl"), newestFirst(dir+"/../../cuda_cccl/include"),
				newestFirst(dir+"/../../cuda_nvcc/include"), newestFirst(dir+"/../../curand/include"))
			return append([]string{dir}, more...)
		}
	}
	return nil
}
