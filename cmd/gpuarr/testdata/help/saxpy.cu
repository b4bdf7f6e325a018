// In CLUDA, so that the examples also run where there is only OpenCL.
KERNEL void saxpy(float a, GLOBAL_MEM const float *x, GLOBAL_MEM float *y, ga_size n) {
  ga_size i = GID_0 * LDIM_0 + LID_0;
  if (i < n) y[i] += a * x[i];
}
