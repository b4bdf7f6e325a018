// In the style of teaching code: a header that only the host needs, and structs that hold pointers.
#include <stdio.h>
#include <iostream>
#include <string>
#include "stopwatch.h"

using namespace std;

typedef struct {
  int width, height;
  float *elements;
} Matrix;

class Point {
 public:
  float x, y;
  __host__ __device__ Point(float x = 0, float y = 0) : x{x}, y{y} {}
  __device__ float dot(const Point &other) const;
  __host__ void draw(Canvas &canvas) const { canvas.put(x, y); }
  string text() const { return to_string(x) + ", " + to_string(y); }
  void show() const { cout << text() << endl; }
  friend ostream &operator<<(ostream &out, const Point &p) { return out << p.text(); }
};

__device__ float Point::dot(const Point &other) const { return x * other.x + y * other.y; }

struct Scene {
  vector<Point> points;
  __host__ __device__ int count() const { return points.size(); }
};

__global__ void multiply(const Matrix, const Matrix, Matrix);

#if 0
void unfinished( {
#endif

void multiply(const Matrix a, Matrix c) {
  Stopwatch watch;
  multiply<<<dim3(1, 1), dim3(c.width, c.height)>>>(a, a, c);
}

__global__ void multiply(const Matrix A, const Matrix B, Matrix C) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int e = 0; e < A.width; e++) sum += A.elements[row * A.width + e] * B.elements[e * B.width + column];
  C.elements[row * C.width + column] = sum;
}

__global__ void lengths(const Point *points, float *out) {
  out[threadIdx.x] = std::min(std::sqrt(points[threadIdx.x].dot(points[threadIdx.x])), numeric_limits<float>::max());
}

__global__ void scaleRows(float **rows, const int *lengths) {
  if (threadIdx.x < lengths[blockIdx.x]) rows[blockIdx.x][threadIdx.x] *= blockIdx.x;
}

__device__ float lap(float seconds) { return Stopwatch::scale * seconds; }
__device__ double lap(double seconds) { return seconds; }

// It must not get the other overload.
__global__ void timed(float *out) { out[0] = lap(out[0]); }

int main() { return 0; }
