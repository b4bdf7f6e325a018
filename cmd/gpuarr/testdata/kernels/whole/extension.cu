// In the style of a PyTorch extension.
#include <torch/extension.h>
#include <ATen/cuda/CUDAContext.h>
#include <thrust/complex.h>
#include <vector>

#define CHECK_CUDA(x) TORCH_CHECK(x.is_cuda(), #x " must be on a GPU")

namespace {

template <typename T> struct Lanes;
template <> struct Lanes<long> { static constexpr int count = 2; };
template <> struct Lanes<at::Float8_e4m3fn> { static constexpr int count = 16; };

template <typename scalar_t> __device__ __forceinline__ scalar_t relu(scalar_t z) { return z > 0 ? z : scalar_t(0); }

template <typename scalar_t>
__global__ void gate(const torch::PackedTensorAccessor32<scalar_t, 2, torch::RestrictPtrTraits> input,
                     torch::PackedTensorAccessor32<scalar_t, 2, torch::RestrictPtrTraits> output) {
  const int n = blockIdx.y, c = blockIdx.x * blockDim.x + threadIdx.x;
  if (c < input.size(1)) output[n][c] = relu(input[n][c]);
}

template <typename scalar_t>
C10_LAUNCH_BOUNDS_1(256)
__global__ void square(const scalar_t *__restrict__ x, scalar_t *__restrict__ y, const int64_t n) {
  using sum_t = at::acc_type<scalar_t, true>;
  CUDA_KERNEL_LOOP(i, n) y[i] = static_cast<sum_t>(x[i] * x[i]) + Lanes<int64_t>::count;
}

}  // namespace

__global__ void widen(const half *x, const __nv_bfloat16 *y, float *z) { z[threadIdx.x] = __half2float(x[threadIdx.x]) + float(y[threadIdx.x]); }

__global__ void turn(thrust::complex<float> *z) { z[threadIdx.x] = thrust::conj(z[threadIdx.x]) * thrust::abs(z[threadIdx.x]); }

std::vector<torch::Tensor> forward(torch::Tensor input) {
  CHECK_CUDA(input);
  auto output = torch::zeros_like(input);
  AT_DISPATCH_FLOATING_TYPES(input.type(), "forward", ([&] {
    gate<scalar_t><<<dim3(1, input.size(0)), 1024>>>(input.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(),
                                                     output.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>());
  }));
  return {output};
}

TORCH_LIBRARY(ours, m) { m.def("forward", forward); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }
