#include <cublas_v2.h>
#include <cublasLt.h>
#include <float.h>
#include <stdlib.h>
#include <type_traits>

#define WARP_SIZE 32U
extern cudaDeviceProp deviceProp;
static cublasHandle_t handle;
static cublasComputeType_t compute = CUBLAS_COMPUTE_32F;

template <class T> __host__ __device__ T ceil_div(T a, T b) { return (a + b - 1) / b; }

#if defined(ENABLE_BF16)
typedef __nv_bfloat16 floatX;
#elif defined(ENABLE_FP16)
typedef half floatX;
#else
typedef float floatX;
#endif

template <class Element> struct alignas(16) Packed {
  static constexpr const size_t size = sizeof(int4) / sizeof(Element);
  Packed() = default;
  __device__ explicit Packed(int4 bits) {
    static_assert(sizeof(bits) == sizeof(payload), "a pack has 16 bytes");
    memcpy(&payload, &bits, sizeof(bits));
  }
  __device__ const Element &operator[](int i) const { return payload[i]; }
  Element payload[size];
};
typedef Packed<floatX> x128;

template <class Element> __device__ Packed<Element> load128(const Element *address) {
  return Packed<Element>{__ldcs(reinterpret_cast<const int4 *>(address))};
}

template <class T> [[nodiscard]] cudaError_t upload(T *to, float *from, std::size_t count) {
  T *converted = (T *)malloc(count * sizeof(T));
  return cudaMemcpy(to, converted, count * sizeof(T), cudaMemcpyHostToDevice);
}

template <class Kernel, class... Args> float benchmark(int repeats, Kernel kernel, Args &&...args) {
  kernel(std::forward<Args>(args)...);
  return repeats;
};
