// y += a * x, in OpenCL C, which gets exactly one work item for each element.
//
//   gpuarr kernel saxpy.cl a=2.5 x=x.npy y=y.npy -o y=result.npy

__kernel void saxpy(float a, __global const float *restrict x, __global float *y) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}
