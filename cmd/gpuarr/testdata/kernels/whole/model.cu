// In the style of a language model's kernels: several tries at one job, over a shared header.
#define ENABLE_BF16
#include <cuda.h>
#include <cuda_fp8.h>
#include <cub/cub.cuh>
#include <limits>
#include "model.h"

__global__ void row_sums(float *out, const floatX *in, int C) {
  using Reduce = cub::BlockReduce<float, 64>;
  __shared__ typename Reduce::TempStorage scratch;
  float sum = 0;
  for (int i = threadIdx.x * x128::size; i < C; i += 64 * x128::size) {
    x128 pack = load128(in + (int64_t)blockIdx.x * C + i);
    for (int k = 0; k < x128::size; k++) sum += (float)pack[k];
  }
  sum = Reduce(scratch).Sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

__global__ void dequantize(float *out, const __nv_fp8x4_e4m3 *in, floatX scale) {
  static_assert(std::is_same_v<int64_t, long> && !std::is_same<floatX, float>::value && std::numeric_limits<int>::digits == 31);
  float4 v = float4(in[threadIdx.x]);
  ((float4 *)out)[threadIdx.x] = make_float4(v.x * (float)scale, v.y * (float)scale, v.z * (float)scale, v.w * (float)scale);
}

#if CUDA_VERSION >= 12000
// Each block copies its box of 8 by 32 out of one array and into another.
__global__ void copy_boxes(const __grid_constant__ CUtensorMap from, const __grid_constant__ CUtensorMap to) {
  __shared__ alignas(128) float box[8][32];
  __shared__ alignas(8) uint64_t arrived;
  uint32_t tile = __cvta_generic_to_shared(box), barrier = __cvta_generic_to_shared(&arrived);
  int x = 32 * blockIdx.x, y = 8 * blockIdx.y;
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 1024;" ::"r"(barrier) : "memory");
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4}], [%2];"
               ::"r"(tile), "l"(&from), "r"(barrier), "r"(x), "r"(y) : "memory");
  asm volatile("{ .reg .pred p; wait: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0; @!p bra wait; }" ::"r"(barrier) : "memory");
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%2, %3}], [%0];" ::"r"(tile), "l"(&to), "r"(x), "r"(y) : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}
#endif

__global__ void __cluster_dims__(2, 1, 1) ranks(int *out) {
  asm volatile("wgmma.fence.sync.aligned;"); // only sm_90a has it
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  out[blockIdx.x] = rank;
}

void row_sums(int version, float *out, const floatX *in, int N, int C) {
  switch (version) {
    case 1: row_sums<<<N, 64>>>(out, in, C); break;
    default: printf("no such version\n"); exit(1);
  }
}

int main(int argc, char **argv) {
  cublasCreate(&handle);
  return 0;
}
