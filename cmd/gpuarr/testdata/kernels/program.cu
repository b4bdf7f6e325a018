// A whole program, with signatures in many of the ways that people write them.
#include <stdio.h>
#include <cstdint>
#include <iostream>
#include <vector>
#include "cuda_runtime.h"

using namespace std;

#define BOTH __host__ __device__
#define CHECK(call) do { if (call) exit(1); } while (0)

const int factor = 3;
vector<float> results;
typedef float real;
enum Mode { plain, negated };
struct Base { double weight; };
struct Item : Base { int id; float corner[2]; };

class Timer {
  string name;
 public:
  Timer() : name{"}"} {}
  void show() { cout << name; }
};

BOTH inline real scaled(real x) { return factor * x; }
constexpr int square(int x) { return x * x; }

namespace outer { namespace inner {
__global__ void __launch_bounds__(128, 2) /* not(this) */ triple(real const *__restrict__ x, real y[], Mode mode, uint32_t n) {
  if (threadIdx.x < n) y[threadIdx.x] = (mode == negated ? -1 : square(1)) * scaled(x[threadIdx.x]);
}
} }

namespace {
__global__ void hidden(const Item *items, float4 v, int, bool flag, double *out) {
  out[0] = v.w + flag + (items ? items[0].weight : 0);
}
}

extern "C" {
__global__ void rows(float table[][3], const void *raw) { table[0][0] = *(const float *)raw; }
}

__global__ void nested(float **rows) { rows[0][0] = 1; }

template <typename T, int N = 2> __global__ void power(T *x) {
  T base = x[threadIdx.x];
  for (int i = 1; i < N; i++) x[threadIdx.x] *= base;
}

static void launch(float *x) { power<float><<<1, 32>>>(x); }

int main(int argc, char **argv) {
  float *x;
  CHECK(cudaMalloc(&x, 128));
  launch(x);
  printf("}\n");
}
