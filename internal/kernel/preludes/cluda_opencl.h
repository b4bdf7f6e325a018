// CLUDA in terms of OpenCL C 1.2. Halves are storage only, so it needs no cl_khr_fp16.

#define KERNEL __kernel
#define WITHIN_KERNEL
#define GLOBAL_MEM __global
#define LOCAL_MEM __local
#define LOCAL_MEM_ARG __local
// Like __syncthreads, it orders a group's use of global memory too.
#define local_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define LID_0 get_local_id(0)
#define LID_1 get_local_id(1)
#define LID_2 get_local_id(2)
#define LDIM_0 get_local_size(0)
#define LDIM_1 get_local_size(1)
#define LDIM_2 get_local_size(2)
#define GID_0 get_group_id(0)
#define GID_1 get_group_id(1)
#define GID_2 get_group_id(2)
#define GDIM_0 get_num_groups(0)
#define GDIM_1 get_num_groups(1)
#define GDIM_2 get_num_groups(2)
// GA_WARP_SIZE comes from the driver, as a build option.

#define GA_DECL_SHARED_PARAM(type, name) , __local type *name
#define GA_DECL_SHARED_BODY(type, name)

typedef uchar ga_bool;
#define ga_byte char
#define ga_ubyte uchar
#define ga_short short
#define ga_ushort ushort
#define ga_int int
#define ga_uint uint
#define ga_long long
#define ga_ulong ulong
#define ga_float float
#define ga_double double
typedef ulong ga_size;
typedef long ga_ssize;
typedef float2 ga_cfloat;
typedef struct ga_half { ushort bits; } ga_half;

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GA_HAS_DOUBLE
typedef double2 ga_cdouble;
#endif

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define GA_HAS_ATOMICS_64
#endif

#define GA_INLINE static inline __attribute__((unused))

GA_INLINE float ga_half2float(ga_half h) {
  ushort bits = h.bits;
  return vload_half(0, (const __private half *)&bits);
}

GA_INLINE ga_half ga_float2half(float f) {
  ushort bits;
  vstore_half_rte(f, 0, (__private half *)&bits);
  ga_half h = {bits};
  return h;
}

// What cluda.h builds the atomics from.
#define GA_ADD_32 atomic_add
#define GA_XCHG_32 atomic_xchg
#define GA_CAS_32 atomic_cmpxchg
#define GA_ADD_64 atom_add
#define GA_XCHG_64 atom_xchg
#define GA_CAS_64 atom_cmpxchg
#define GA_FLOAT_BITS(f) as_uint(f)
#define GA_BITS_FLOAT(b) as_float(b)
#define GA_DOUBLE_BITS(d) as_ulong(d)
#define GA_BITS_DOUBLE(b) as_double(b)
