// c = a @ b for float32 matrices of any size, through tiles in local memory, in CLUDA.
// The best TILE depends on the device, so sweep it:
//
//   gpuarr kernel matmul.cl a=a.npy b=b.npy m='a.shape[0]' k='a.shape[1]' n='b.shape[1]' \
//     c='zeros((m, n))' --global n,m --local TILE,TILE --sweep TILE=4,8,16,32 -o c.npy

#ifndef TILE
#define TILE 16
#endif

KERNEL void matmul(GLOBAL_MEM const float *a, GLOBAL_MEM const float *b, GLOBAL_MEM float *c,
                   ga_size m, ga_size k, ga_size n) {
  LOCAL_MEM float left[TILE][TILE];
  LOCAL_MEM float right[TILE][TILE];
  const ga_size x = LID_0, y = LID_1, column = GID_0 * TILE + x, row = GID_1 * TILE + y;
  float sum = 0;
  for (ga_size start = 0; start < k; start += TILE) {
    left[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    right[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
    local_barrier();
    for (int i = 0; i < TILE; i++) sum += left[y][i] * right[i][x];
    local_barrier();
  }
  if (row < m && column < n) c[row * n + column] = sum;
}
