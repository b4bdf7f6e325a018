// Under NVRTC, libcu++ makes int64_t a long long. It is a long to the compilers that programs are written for,
// so libcu++ gets to declare other names.
#if !defined GPUARR_LONG && __has_include(<cuda/std/cstdint>)
#define int64_t gpuarr_int64_t
#define uint64_t gpuarr_uint64_t
#define intptr_t gpuarr_intptr_t
#define uintptr_t gpuarr_uintptr_t
#include <cuda/std/cstdint>
#undef int64_t
#undef uint64_t
#undef intptr_t
#undef uintptr_t
typedef long int64_t, intptr_t;
typedef unsigned long uint64_t, uintptr_t;
#ifdef _CCCL_BEGIN_NAMESPACE_CUDA_STD
_CCCL_BEGIN_NAMESPACE_CUDA_STD using ::int64_t; using ::uint64_t; using ::intptr_t; using ::uintptr_t; _CCCL_END_NAMESPACE_CUDA_STD
#else
_LIBCUDACXX_BEGIN_NAMESPACE_STD using ::int64_t; using ::uint64_t; using ::intptr_t; using ::uintptr_t; _LIBCUDACXX_END_NAMESPACE_STD
#endif
#endif
#define GPUARR_LIBCU
