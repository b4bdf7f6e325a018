// Stands in for what the kernels of PyTorch extensions take from its headers.

#define C10_HOST_DEVICE __host__ __device__
#define C10_DEVICE __device__
#define C10_ALWAYS_INLINE __forceinline__
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
#define CUDA_KERNEL_ASSERT(condition) assert(condition)
#define CUDA_KERNEL_LOOP_TYPE(i, n, index) for (index i = (index)blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += (index)blockDim.x * gridDim.x)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)

namespace c10 {
// A 16-bit float whose arithmetic is float's, rounded after each step.
template <class T> struct Rounded {
  T x;
  Rounded() = default;
  Rounded(float value) : x(value) {}
  Rounded(T value) : x(value) {}
  operator float() const { return x; }
  operator T() const { return x; }
  Rounded operator-() const { return -float(x); }
  Rounded &operator+=(Rounded other) { return *this = float(x) + float(other.x); }
  Rounded &operator-=(Rounded other) { return *this = float(x) - float(other.x); }
  Rounded &operator*=(Rounded other) { return *this = float(x) * float(other.x); }
  Rounded &operator/=(Rounded other) { return *this = float(x) / float(other.x); }
};
template <class T> Rounded<T> operator+(Rounded<T> a, Rounded<T> b) { return a += b; }
template <class T> Rounded<T> operator-(Rounded<T> a, Rounded<T> b) { return a -= b; }
template <class T> Rounded<T> operator*(Rounded<T> a, Rounded<T> b) { return a *= b; }
template <class T> Rounded<T> operator/(Rounded<T> a, Rounded<T> b) { return a /= b; }
using Half = Rounded<__half>;
using BFloat16 = Rounded<__nv_bfloat16>;
}

namespace at {
using namespace c10;

template <class T> struct Widened { typedef T type; };
template <class T> struct Widened<Rounded<T>> { typedef float type; };
template <class T> using opmath_type = typename Widened<T>::type;

template <class T> struct Accumulator { typedef int64_t type; };
template <class T> struct Accumulator<Rounded<T>> { typedef float type; };
template <> struct Accumulator<float> { typedef float type; };
template <> struct Accumulator<double> { typedef double type; };
template <> struct Accumulator<bool> { typedef bool type; };
template <class T, bool OnGPU> using acc_type = typename Accumulator<T>::type;

template <class T> struct DefaultPtrTraits { typedef T *PtrType; };
template <class T> struct RestrictPtrTraits { typedef T *__restrict__ PtrType; };

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = int64_t> struct TensorAccessor {
  T *first;
  const Index *lengths, *steps;
  Index size(Index axis) const { return lengths[axis]; }
  Index stride(Index axis) const { return steps[axis]; }
  T *data() const { return first; }
  decltype(auto) operator[](Index i) const {
    if constexpr (N == 1) return first[i * steps[0]];
    else return TensorAccessor<T, N - 1, Traits, Index>{first + i * steps[0], lengths + 1, steps + 1};
  }
};

// The names of the members are PyTorch's, by which an array is bound to one.
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = int64_t> struct GenericPackedTensorAccessor {
  T *data_;
  Index sizes_[N], strides_[N];
  Index size(Index axis) const { return sizes_[axis]; }
  Index stride(Index axis) const { return strides_[axis]; }
  T *data() const { return data_; }
  decltype(auto) operator[](Index i) const { return TensorAccessor<T, N, Traits, Index>{data_, sizes_, strides_}[i]; }
};
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = int64_t> using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, Traits, Index>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits> using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, Traits, int32_t>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits> using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, Traits, int64_t>;
}

namespace torch {
using namespace at;
}

template <class T, class U> T gpuAtomicAdd(T *address, U value) { return atomicAdd(address, T(value)); }
template <class T, class U> c10::Rounded<T> gpuAtomicAdd(c10::Rounded<T> *address, U value) { return atomicAdd(&address->x, T(float(value))); }
