KERNEL void hist(GLOBAL_MEM const float *x, ga_size n, GLOBAL_MEM ga_uint *h) {
  ga_size i = GID_0 * LDIM_0 + LID_0;
  if (i < n) atom_add_Ig(&h[(int)x[i]], 1);
}
