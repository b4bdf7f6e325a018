// CLUDA in terms of CUDA C++. It needs none of the toolkit's headers.

#define KERNEL extern "C" __global__
#define WITHIN_KERNEL __device__
#define GLOBAL_MEM
#define LOCAL_MEM __shared__
#define LOCAL_MEM_ARG
#define local_barrier() __syncthreads()

#define LID_0 ((ga_size)threadIdx.x)
#define LID_1 ((ga_size)threadIdx.y)
#define LID_2 ((ga_size)threadIdx.z)
#define LDIM_0 ((ga_size)blockDim.x)
#define LDIM_1 ((ga_size)blockDim.y)
#define LDIM_2 ((ga_size)blockDim.z)
#define GID_0 ((ga_size)blockIdx.x)
#define GID_1 ((ga_size)blockIdx.y)
#define GID_2 ((ga_size)blockIdx.z)
#define GDIM_0 ((ga_size)gridDim.x)
#define GDIM_1 ((ga_size)gridDim.y)
#define GDIM_2 ((ga_size)gridDim.z)
#define GA_WARP_SIZE 32

// The parameter is an offset into dynamic shared memory, so that a kernel has
// the same signature as under OpenCL and can take several such arrays.
extern __shared__ __align__(16) unsigned char ga_dynamic_shared[];
#define GA_DECL_SHARED_PARAM(type, name) , type *ga_shared_##name
#define GA_DECL_SHARED_BODY(type, name) type *name = (type *)(ga_dynamic_shared + (ga_size)ga_shared_##name);

typedef unsigned char ga_bool;
#define ga_byte signed char
#define ga_ubyte unsigned char
#define ga_short short
#define ga_ushort unsigned short
#define ga_int int
#define ga_uint unsigned int
#define ga_long long long
#define ga_ulong unsigned long long
#define ga_float float
#define ga_double double
typedef unsigned long long ga_size;
typedef long long ga_ssize;
typedef float2 ga_cfloat;
typedef double2 ga_cdouble;
typedef struct ga_half { unsigned short bits; } ga_half;

#define GA_INLINE static __device__ __forceinline__ __attribute__((unused))

GA_INLINE float ga_half2float(ga_half h) {
  float f;
  asm("cvt.f32.f16 %0, %1;" : "=f"(f) : "h"(h.bits));
  return f;
}

GA_INLINE ga_half ga_float2half(float f) {
  ga_half h;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h.bits) : "f"(f));
  return h;
}

#ifndef NAN
#define NAN __int_as_float(0x7fc00000)
#endif
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif

// What cluda.h builds the atomics from.
#define GA_HAS_ATOMICS_64
#define GA_HAS_DOUBLE
#define GA_ADD_32(p, v) atomicAdd((ga_uint *)(p), v)
#define GA_XCHG_32(p, v) atomicExch((ga_uint *)(p), v)
#define GA_CAS_32(p, old, v) atomicCAS((ga_uint *)(p), old, v)
#define GA_ADD_64(p, v) atomicAdd((ga_ulong *)(p), v)
#define GA_XCHG_64(p, v) atomicExch((ga_ulong *)(p), v)
#define GA_CAS_64(p, old, v) atomicCAS((ga_ulong *)(p), old, v)
#define GA_FLOAT_BITS(f) __float_as_uint(f)
#define GA_BITS_FLOAT(b) __uint_as_float(b)
#define GA_DOUBLE_BITS(d) ((ga_ulong)__double_as_longlong(d))
#define GA_BITS_DOUBLE(b) __longlong_as_double((ga_long)(b))
#if __CUDA_ARCH__ >= 600
#define GA_ADD_FLOATING(p, v) atomicAdd(p, v)
#endif
