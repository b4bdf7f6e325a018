// Kernels for what only OpenCL C has.

typedef float real;
typedef real number;
typedef __global const number *numbers;
typedef float4 quad;
struct pair { int first, second; };
typedef struct { struct pair ends; uchar tag; } span;

#define INPUT(type, name) __global type const *restrict name

__kernel __attribute__((reqd_work_group_size(2, 1, 1))) /* kernel void decoy(int a) */
void spelled(numbers a, INPUT(quad, b), __constant struct pair c[], __global const span *d, int3 v, __global number *const out) {
  size_t i = get_global_id(0);
  out[i] = a[i] + b[i].w + c[i].second + v.z + (d ? 1000 : 0) + 100 * get_local_size(0);
}

kernel void where(global int *out) { out[get_global_id(0)] = get_global_id(0); }

kernel void slices(read_only image3d_t volume, write_only image2d_t sums) {
  int x = get_global_id(0), y = get_global_id(1);
  uint4 sum = 0;
  for (int z = 0; z < get_image_depth(volume); z++) sum += read_imageui(volume, (int4)(x, y, z, 0));
  write_imageui(sums, (int2)(x, y), sum);
}

#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
kernel void ramp(write_only image3d_t volume) {
  int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
  write_imagef(volume, at, (float4)(100 * at.z + 10 * at.y + at.x));
}
#endif
