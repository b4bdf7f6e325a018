// Appended to a user's source to have the compiler say what its types are.
// A kernel of GPUARR_ASK lines follows; probe.go reads their answers.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GPUARR_DOUBLE(T) GPUARR_FAMILY(T, double, 'f')
#else
#define GPUARR_DOUBLE(T) 0
#endif

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define GPUARR_HALF(T) GPUARR_FAMILY(T, half, 'f')
#else
#define GPUARR_HALF(T) GPUARR_IS(T, half, 'f', 2, 1)
#endif

#ifdef GA_WARP_SIZE
#define GPUARR_CLUDA(T) GPUARR_IS(T, ga_half, 'f', 2, 1)
#else
#define GPUARR_CLUDA(T) 0
#endif

// NumPy's kind, the scalar's size and the lanes, a byte each; zero for any other type.
#define GPUARR_IS(T, U, kind, size, lanes) (__builtin_types_compatible_p(T, U) ? (kind) << 16 | (size) << 8 | (lanes) : 0)
#define GPUARR_FAMILY(T, S, kind)                                                             \
  (GPUARR_IS(T, S, kind, sizeof(S), 1) | GPUARR_IS(T, S##2, kind, sizeof(S), 2) |             \
   GPUARR_IS(T, S##3, kind, sizeof(S), 3) | GPUARR_IS(T, S##4, kind, sizeof(S), 4) |          \
   GPUARR_IS(T, S##8, kind, sizeof(S), 8) | GPUARR_IS(T, S##16, kind, sizeof(S), 16))
#define GPUARR_CLASS(T)                                                                       \
  (GPUARR_FAMILY(T, char, 'i') | GPUARR_FAMILY(T, uchar, 'u') | GPUARR_FAMILY(T, short, 'i') | \
   GPUARR_FAMILY(T, ushort, 'u') | GPUARR_FAMILY(T, int, 'i') | GPUARR_FAMILY(T, uint, 'u') | \
   GPUARR_FAMILY(T, long, 'i') | GPUARR_FAMILY(T, ulong, 'u') | GPUARR_FAMILY(T, float, 'f') | \
   GPUARR_IS(T, signed char, 'i', 1, 1) | GPUARR_DOUBLE(T) | GPUARR_HALF(T) | GPUARR_CLUDA(T))

// The type of an expression; the comma drops its address space.
#define GPUARR_TYPE(e) __typeof__(((void)0, (e)))

// Answers with T's class and size, and with the offset and size of the member that holds it.
#define GPUARR_ASK(T, offset, extent) \
  *gpuarr_answers++ = (ulong4)((ulong)GPUARR_CLASS(T), (ulong)sizeof(T), (ulong)(offset), (ulong)(extent));
