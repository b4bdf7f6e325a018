KERNEL void lookup(GLOBAL_MEM const float *x, GLOBAL_MEM const float *table, GLOBAL_MEM float *y, ga_size n) {
  ga_size i = GID_0 * LDIM_0 + LID_0;
  if (i < n) y[i] = table[(int)x[i]];
}
