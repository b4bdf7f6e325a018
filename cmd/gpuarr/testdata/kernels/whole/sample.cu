// In the style of a toolkit's samples: helpers that are not here, OpenGL, variables, textures and templates.
#include <GL/gl.h>
#include <cuda_gl_interop.h>
#include <cuda_runtime.h>
#include <helper_cuda.h>
#include <helper_functions.h>
#include <cooperative_groups.h>
#ifdef _WIN32
#include "only_on_windows.h"
#endif

namespace cg = cooperative_groups;

#define RADIUS 2
#define checkCuda(call) __checkCuda(call, __FILE__, __LINE__)

inline void __checkCuda(cudaError_t status, const char *file, int line) {
  if (status != cudaSuccess) { fprintf(stderr, "%s:%d\n", file, line); exit(EXIT_FAILURE); }
}

GLuint buffer;
struct cudaGraphicsResource *resource;
StopWatchInterface *timer = NULL;
std::vector<float> in; // named as a parameter is

static __constant__ float weights[2 * RADIUS + 1];
__constant__ int bias = 1;
__device__ unsigned int launched;
namespace limits { __device__ int seen[2][2] = {{1, 2}, {3, 4}}; }

extern "C" void setWeights(float *host) { checkCuda(cudaMemcpyToSymbol(weights, host, sizeof(weights))); }

__global__ void smooth(const float *in, float *out, int n) {
  register int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0) launched++, limits::seen[1][1] += 10;
  if (i >= n) return;
  float sum = bias;
#pragma unroll
  for (int j = -RADIUS; j <= RADIUS; j++) sum += weights[j + RADIUS] * in[min(max(i + j, 0), n - 1)];
  out[i] = sum;
}

texture<uchar4, 2, cudaReadModeNormalizedFloat> photo;

__global__ void green(float *out, int width) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * width + x] = tex2D(photo, x, y).y;
}

__global__ void fetch(cudaTextureObject_t flat, cudaTextureObject_t volume, float *out) {
  int i = threadIdx.x;
  out[i] = tex1Dfetch<int>(flat, i) + tex3D<float>(volume, i % 4, i / 4 % 2, i / 8);
}

__global__ void paint(cudaSurfaceObject_t canvas) {
  float old = surf2Dread<float>(canvas, 4 * threadIdx.x, threadIdx.y);
  surf2Dwrite(old + threadIdx.x, canvas, 4 * threadIdx.x, threadIdx.y);
}

template <class T> struct SharedMemory {
  __device__ inline operator T *() { extern __shared__ int bytes[]; return (T *)bytes; }
};
template <> struct SharedMemory<double> {
  __device__ inline operator double *() { extern __shared__ double doubles[]; return doubles; }
};

template <class T, unsigned int Size> __global__ void total(const T *in, T *out) {
  cg::thread_block block = cg::this_thread_block();
  T *partial = SharedMemory<T>();
  partial[threadIdx.x] = in[blockIdx.x * Size + threadIdx.x];
  for (unsigned int s = Size / 2; s > 0; s /= 2) {
    cg::sync(block);
    if (threadIdx.x < s) partial[threadIdx.x] += partial[threadIdx.x + s];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

__global__ void reverse(int *x, int n) {
  cg::grid_group grid = cg::this_grid();
  int value = x[n - 1 - grid.thread_rank()];
  grid.sync();
  x[grid.thread_rank()] = value;
}

#if defined(__APPLE__)
int main(int argc, const char **argv) {
#else
int main(int argc, char **argv) {
#endif
  sdkCreateTimer(&timer);
  total<double, 64><<<4, 64, 512>>>(nullptr, nullptr);
  return 0;
}
