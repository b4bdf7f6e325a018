// Needs the toolkit's own headers.
#include <cooperative_groups.h>
#include <cuda_fp16.h>

__global__ void halve(__half *x, __half2 by) {
  auto block = cooperative_groups::this_thread_block();
  x[block.thread_rank()] = __float2half(__half2float(x[block.thread_rank()]) * __high2float(by));
  block.sync();
}
