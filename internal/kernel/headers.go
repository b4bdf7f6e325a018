package kernel

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// NVRTC has none of the host's headers. So they are skipped, and what device code takes from them comes from stand-ins.

// The starts of the names of headers.
const (
	deviceHeaders = `cuda_fp cuda_bf16 cuda_pipeline cuda_awbarrier cuda/ nv/ cooperative_groups mma.h cuComplex.h math_constants.h curand_kernel.h
		curand_normal curand_uniform curand_philox cub/block/ cub/warp/ cub/thread/ cub/iterator/ cub/util_type cub/util_ptx cub/version`
	libraryHeaders = `cuda.h cuda_runtime cuda_profiler cuda_device_runtime cuda_occupancy cuda_gl cuda_egl cuda_d3d cuda_vdpau cuda_texture cuda_surface
		cudaGL cudaEGL cudaProfiler cudaTypedefs device_launch device_functions device_atomic device_types driver_ builtin_types vector_types
		vector_functions channel_descriptor texture_ surface_ math_functions host_defines library_types common_functions sm_ crt/ cub/ thrust/
		cublas cudnn cufft cufile cupti curand cusolver cusparse cutensor nccl npp nvml nvrtc nvjpeg nvToolsExt nvtx3/ nvfunctional NvInfer
		helper_cuda helper_functions helper_gl helper_image helper_string helper_timer cutil.h cutil_inline
		torch/ ATen/ c10/ TH/ THC/ pybind11/ Python.h numpy/ tensorflow/ mex.h GL/ GLES GLFW/ GLUT/ EGL/ OpenGL/ glad/ vulkan/ SDL X11/
		opencv boost/ gtest/ glog/ gflags/ catch2/ benchmark/ fmt/ spdlog/ mpi.h omp.h cblas.h mkl hdf5.h png.h jpeglib.h zlib.h
		sys/ bits/ linux/ arpa/ netinet/ mach/ experimental/`
	systemHeaders = `assert complex ctype errno fenv float inttypes iso646 limits locale malloc math memory setjmp signal stdalign stdarg stdatomic
		stdbool stddef stdint stdio stdlib string strings tgmath time wchar wctype alloca dirent dlfcn execinfo fcntl getopt glob libgen netdb poll
		pthread sched semaphore termios unistd conio direct intrin io process tchar windows winsock2 emmintrin immintrin x86intrin xmmintrin`
)

func startsWithAny(name, starts string) bool {
	return slices.ContainsFunc(strings.Fields(starts), func(start string) bool { return strings.HasPrefix(name, start) })
}

// isSystemHeader reports whether a header is one of C's, C++'s or an operating system's.
func isSystemHeader(name string) bool {
	name = strings.ToLower(name)
	return !strings.ContainsAny(name, "./") || slices.Contains(strings.Fields(systemHeaders), strings.TrimSuffix(name, ".h"))
}

// isKnownHeader reports whether a header is the system's or a known library's.
func isKnownHeader(name string) bool {
	_, err := os.Stat(filepath.Join("/usr/include", name))
	return isSystemHeader(name) || startsWithAny(name, deviceHeaders) || startsWithAny(name, libraryHeaders) || err == nil
}

// includedName returns the header that an #include names, and whether it is in quotes. It is "" if a macro names it.
func includedName(target []token) (name string, quoted bool) {
	for _, t := range target {
		name += t.text
	}
	quoted = strings.HasPrefix(name, `"`)
	if !quoted && !strings.HasPrefix(name, "<") {
		return "", false
	}
	return strings.Trim(name, `"<>`), quoted
}

// SkippedMark starts the #warning that takes the place of an unknown header, and is followed by its name.
const SkippedMark = "gpuarr skipped "

// MayDeclareForDevices reports whether a header that was skipped may be why a kernel does not compile.
func MayDeclareForDevices(header string) bool {
	return !isKnownHeader(header) || startsWithAny(header, deviceHeaders+" cub/ thrust/ torch/ ATen/ c10/ THC/ helper_cuda")
}

// WithoutHostHeaders returns a source without the headers that NVRTC cannot read, and lists them. A header
// that is neither known nor installed leaves a #warning, so that it counts only if its branch is taken.
func WithoutHostHeaders(source string, installed func(header string) bool) (_ string, skipped []string) {
	source = replaceIncludes(source, func(name, line string) string {
		if installed(name) && (!isKnownHeader(name) || startsWithAny(name, deviceHeaders)) {
			return line
		}
		if !slices.Contains(skipped, name) {
			skipped = append(skipped, name)
		}
		return skipWarning(name)
	})
	return source, skipped
}

// WithOptionalHeaders returns a source that includes only the headers that its compiler finds.
func WithOptionalHeaders(source string) string {
	return replaceIncludes(source, func(name, _ string) string {
		return fmt.Sprintf("#if __has_include(\"%s\")\n#include \"%[1]s\"\n#else\n%s\n#endif", name, skipWarning(name))
	})
}

func skipWarning(header string) string {
	if isKnownHeader(header) {
		return ""
	}
	return "#warning " + SkippedMark + strings.ReplaceAll(header, `\`, "/")
}

// replaceIncludes rewrites each #include of a Unit's text. A line mark follows each, so any number of lines may take its place.
func replaceIncludes(source string, replace func(name, line string) string) string {
	var b strings.Builder
	written := 0
	for _, t := range scan(source) {
		directive, rest := t.directive()
		if name, _ := includedName(rest); directive == "include" && name != "" {
			b.WriteString(source[written:t.at] + replace(name, t.text))
			written = t.end()
		}
	}
	return b.String() + source[written:]
}
