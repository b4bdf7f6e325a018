// A 3x3 binomial blur of an image of shape (height, width) or (height, width, 4), in OpenCL C.
// A linear sampler averages four texels for the price of one, so four reads make the nine weights.
//
//   gpuarr kernel blur.cl src=photo.npy edge='sampler(filter="linear")' -o blurred.npy

__kernel void blur(__read_only image2d_t src, sampler_t edge, __write_only image2d_t dst) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float2 corner = convert_float2(at);
  float4 sum = read_imagef(src, edge, corner) + read_imagef(src, edge, corner + (float2)(1, 0)) +
               read_imagef(src, edge, corner + (float2)(0, 1)) + read_imagef(src, edge, corner + (float2)(1, 1));
  write_imagef(dst, at, sum / 4);
}
