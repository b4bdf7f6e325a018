// Kernels in CLUDA for the tests that run on every backend.
#include "cluda.h"

#define ITEM (GID_0 * LDIM_0 + LID_0)

KERNEL void add(GLOBAL_MEM const float *x, GLOBAL_MEM float *y, ga_size n) {
  if (ITEM < n) y[ITEM] += x[ITEM];
}

KERNEL void poke(GLOBAL_MEM const float *bystander, GLOBAL_MEM float *target, ga_ssize at) { target[at] = 1; }

KERNEL void indices(GLOBAL_MEM ga_int *out) {
  ga_size x = ITEM, y = GID_1 * LDIM_1 + LID_1, z = GID_2 * LDIM_2 + LID_2;
  out[(z * GDIM_1 * LDIM_1 + y) * GDIM_0 * LDIM_0 + x] = 100 * z + 10 * y + x;
}

KERNEL void scalars(GLOBAL_MEM double *out, ga_half h, ga_cfloat c, ga_cdouble z, ga_bool flag, ga_byte b, ga_ulong u,
                    GLOBAL_MEM const float *absent) {
  out[0] = ga_half2float(h); out[1] = c.x; out[2] = c.y; out[3] = z.y; out[4] = flag; out[5] = b;
  out[6] = u >> 60; out[7] = absent == 0; out[8] = M_PI; out[9] = INFINITY; out[10] = NAN != NAN; out[11] = GA_WARP_SIZE > 0;
}

typedef struct { ga_short id; float weights[2]; double total; } record;
typedef struct { float x, y; } point;

KERNEL void records(GLOBAL_MEM const record *in, GLOBAL_MEM record *out, point shift, record extra) {
  out[ITEM].id = in[ITEM].id + extra.id;
  out[ITEM].weights[0] = in[ITEM].weights[1] + shift.x;
  out[ITEM].weights[1] = in[ITEM].weights[0] + shift.y;
  out[ITEM].total = in[ITEM].total + extra.weights[1] + extra.total;
}

KERNEL void flip(GLOBAL_MEM const point *in, GLOBAL_MEM point *out) {
  out[ITEM].x = in[ITEM].y;
  out[ITEM].y = in[ITEM].x;
}

// Reverses x through one array of local memory, and doubles it through another.
KERNEL void mirror(GLOBAL_MEM ga_int *x, ga_size n GA_DECL_SHARED_PARAM(ga_byte, small) GA_DECL_SHARED_PARAM(ga_int, big)) {
  GA_DECL_SHARED_BODY(ga_byte, small)
  GA_DECL_SHARED_BODY(ga_int, big)
  if (LID_0 == 0) small[0] = 2;
  for (ga_size i = LID_0; i < n; i += LDIM_0) big[i] = x[i];
  local_barrier();
  for (ga_size i = LID_0; i < n; i += LDIM_0) x[i] = small[0] * big[n - 1 - i];
}

KERNEL void group_size(GLOBAL_MEM ga_int *out) { out[ITEM] = LDIM_0; }

KERNEL void talk(GLOBAL_MEM ga_int *out) {
  printf("item says %d\n", 42);
  out[0] = 7;
}

KERNEL void spin(volatile GLOBAL_MEM ga_int *out) {
  while (out[0] == 0) out[1]++;
}
