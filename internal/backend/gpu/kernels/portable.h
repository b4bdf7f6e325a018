// Lets one source serve as OpenCL C and as CUDA C++, for gpuarr's own kernels.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

#ifdef __OPENCL_VERSION__

typedef long i64;
typedef ulong u64;
#define ENTRY(max_group_size) __kernel
#define INLINE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define RESTRICT restrict
#define LOCAL_PARAMETER(name) , __local uint4 *name
#define LOCAL_DECLARATION(name)
#define GROUP ((u32)get_group_id(0))
#define GROUP_SIZE ((u32)get_local_size(0))
#define ITEM ((u32)get_local_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define MUL_HIGH(a, b) mul_hi((u32)(a), (u32)(b))
#define READ_ONLY(pointer) (*(pointer))
#define LEADING_ZEROS(x) ((int)clz((u64)(x)))

#else

typedef long long i64;
typedef unsigned long long u64;
#define ENTRY(max_group_size) extern "C" __global__ __launch_bounds__(max_group_size)
#define INLINE static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define RESTRICT __restrict__
#define LOCAL_PARAMETER(name)
#define LOCAL_DECLARATION(name) extern __shared__ uint4 name[]
#define GROUP blockIdx.x
#define GROUP_SIZE blockDim.x
#define ITEM threadIdx.x
#define BARRIER() __syncthreads()
#define MUL_HIGH(a, b) __umulhi(a, b)
#define READ_ONLY(pointer) __ldg(pointer)
#define LEADING_ZEROS(x) __clzll((i64)(x))

#endif
