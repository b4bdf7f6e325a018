// Counts each of the 256 values in an array of bytes, in CLUDA. Each group counts
// in its own local memory, so global memory takes only 256 atomic additions from it.
//
//   gpuarr kernel histogram.cl x=bytes.npy n=x.size counts='zeros(256)' --grid 1024 --block 256 -o counts.npy

KERNEL void histogram(GLOBAL_MEM const ga_ubyte *x, ga_size n, GLOBAL_MEM ga_ulong *counts) {
  LOCAL_MEM ga_uint own[256];
  for (ga_size bin = LID_0; bin < 256; bin += LDIM_0) own[bin] = 0;
  local_barrier();
  for (ga_size i = GID_0 * LDIM_0 + LID_0; i < n; i += GDIM_0 * LDIM_0) atom_add_Il(&own[x[i]], 1);
  local_barrier();
  for (ga_size bin = LID_0; bin < 256; bin += LDIM_0) atom_add_Lg(&counts[bin], own[bin]);
}
