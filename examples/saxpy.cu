// y += a * x, in CUDA C++.
//
//   gpuarr kernel saxpy.cu a=2.5 x=x.npy y=y.npy n=x.size -o y=result.npy

__global__ void saxpy(float a, const float *__restrict__ x, float *y, size_t n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
