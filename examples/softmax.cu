// A whole program: a softmax of each row, with the host's code that tests it. gpuarr takes the kernel and leaves the rest.
//
//   gpuarr kernel softmax.cu x=x.npy columns='x.shape[1]' --grid 'len(x)' --block THREADS \
//       --sweep THREADS=32,64,128,256,512 --expect y='exp(x) / exp(x).sum(1, keepdims=True)'
#include <cub/cub.cuh>
#include <cuda_runtime.h>

#include <cstdio>
#include <limits>
#include <vector>

#ifndef THREADS
#define THREADS 128
#endif

struct Larger {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

__global__ void softmax(const float *x, float *y, int columns) {
  using Reduce = cub::BlockReduce<float, THREADS>;
  __shared__ typename Reduce::TempStorage scratch;
  __shared__ float highest, total;
  x += (size_t)blockIdx.x * columns;
  y += (size_t)blockIdx.x * columns;

  float high = std::numeric_limits<float>::lowest();
  for (int i = threadIdx.x; i < columns; i += THREADS) high = fmaxf(high, x[i]);
  high = Reduce(scratch).Reduce(high, Larger());
  if (threadIdx.x == 0) highest = high;
  __syncthreads();

  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += THREADS) sum += expf(x[i] - highest);
  sum = Reduce(scratch).Sum(sum);
  if (threadIdx.x == 0) total = sum;
  __syncthreads();

  for (int i = threadIdx.x; i < columns; i += THREADS) y[i] = expf(x[i] - highest) / total;
}

int main() {
  const int rows = 4, columns = 1000;
  std::vector<float> host(rows * columns, 1);
  float *x, *y;
  cudaMalloc(&x, host.size() * sizeof(float));
  cudaMalloc(&y, host.size() * sizeof(float));
  cudaMemcpy(x, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice);
  softmax<<<rows, THREADS>>>(x, y, columns);
  cudaMemcpy(host.data(), y, host.size() * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("%g, which should be %g\n", host[0], 1.0 / columns);
}
