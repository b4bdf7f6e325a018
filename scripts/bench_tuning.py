"""Compares --time with ncu, and a sweep from a cold cache with the same sweep by CuPy.

Usage: bench_tuning.py [GPUARR]

It needs an NVIDIA GPU, ncu and CuPy.
"""

import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

# One kernel is bound by memory and one by arithmetic.
TIMED = """
extern "C" __global__ void stream(const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
}
extern "C" __global__ void chain(const float *x, float *y, int n) {
  float v = x[threadIdx.x];
  for (int i = 0; i < n; i++) v = v * v - 0.5f;
  y[blockIdx.x * blockDim.x + threadIdx.x] = v;
}
"""
# The kernel, the length of its arrays, and n.
TIMINGS = [("stream", 2**k, 2**k) for k in (20, 22, 24, 26, 28)] + [("chain", 2**15, n) for n in (2000, 20000, 200000, 2000000)]

SWEPT = """
extern "C" __global__ void product(const float *a, const float *b, float *c, int n) {
  __shared__ float left[ROWS * 16][DEPTH], right[DEPTH][COLUMNS * 16];
  int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * ROWS * 16, first = blockIdx.x * COLUMNS * 16;
  float sums[ROWS][COLUMNS] = {};
  for (int start = 0; start < n; start += DEPTH) {
    for (int i = 16 * y + x; i < ROWS * 16 * DEPTH; i += 256)
      left[i / DEPTH][i % DEPTH] = a[(top + i / DEPTH) * n + start + i % DEPTH];
    for (int i = 16 * y + x; i < COLUMNS * 16 * DEPTH; i += 256)
      right[i / (COLUMNS * 16)][i % (COLUMNS * 16)] = b[(start + i / (COLUMNS * 16)) * n + first + i % (COLUMNS * 16)];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
      for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) sums[i][j] += left[16 * i + y][k] * right[k][16 * j + x];
    __syncthreads();
  }
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) c[(top + 16 * i + y) * n + first + 16 * j + x] = sums[i][j];
}
"""
SWEEP = """kernel swept.cu a=a.npy b=a.npy n=len(a) --block 16,16 --grid n//(16*COLUMNS),n//(16*ROWS) -o c.npy
    --sweep ROWS=1,2,4,8 --sweep COLUMNS=1,2,4,8 --sweep DEPTH=4,8,16,32 -d cuda"""
# The same work: ten timed launches of each combination, and a check against the first.
CUPY = """
import itertools, cupy as cp, numpy as np
a = cp.asarray(np.load("a.npy"))
n, first, source = len(a), None, open("swept.cu").read()
for rows, columns, depth in itertools.product([1, 2, 4, 8], [1, 2, 4, 8], [4, 8, 16, 32]):
    kernel = cp.RawKernel(source, "product", (f"-DROWS={rows}", f"-DCOLUMNS={columns}", f"-DDEPTH={depth}"))
    c, times = cp.zeros_like(a), []
    for _ in range(11):
        start, end = cp.cuda.Event(), cp.cuda.Event()
        start.record()
        kernel((n // (16 * columns), n // (16 * rows)), (16, 16), (a, a, c, np.int32(n)))
        end.record()
        end.synchronize()
        times.append(cp.cuda.get_elapsed_time(start, end))
    first = c if first is None else first
    assert cp.allclose(c, first, rtol=1e-4)
    print(rows, columns, depth, np.median(times[1:]))
np.save("c.npy", first.get())
"""


def output(command: list[str]) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def compare_times(gpuarr: str) -> None:
    Path("timed.cu").write_text(TIMED)
    profiler = ["ncu", "--csv", "--metrics=gpu__time_duration.sum", "--print-units=base", "--clock-control=none"]
    print("| Kernel | --time, µs | ncu, µs | Difference |\n|---|---:|---:|---:|")
    for name, length, n in TIMINGS:
        command = [gpuarr, "kernel", "timed.cu", "--name", name, f"x=zeros({length})", f"y=zeros({length})", f"n={n}"]
        command += ["-d", "cuda", "--json", "--time"]
        ours = 1e6 * json.loads(output([*command, "20"]))[0]["median_seconds"]
        report = output([*profiler, "--cache-control=none", "--kernel-name", name, "--launch-count=6", *command, "5"])
        rows = csv.DictReader(line for line in report.splitlines() if line.startswith('"'))
        theirs = statistics.median([float(row["Metric Value"].replace(",", "")) for row in rows][1:]) / 1e3
        print(f"| {name}, n = {n} | {ours:.1f} | {theirs:.1f} | {ours - theirs:+.1f} µs, {ours / theirs - 1:+.1%} |", flush=True)


def compare_sweeps(gpuarr: str) -> None:
    Path("swept.cu").write_text(SWEPT)
    a = np.random.default_rng(0).integers(-9, 9, (1024, 1024)).astype(np.float32)
    np.save("a.npy", a)
    seconds = []
    for command in [gpuarr, *SWEEP.split()], [sys.executable, "-c", CUPY]:
        with tempfile.TemporaryDirectory() as cache:
            os.environ.update(GPUARR_CACHE_DIR=cache, CUPY_CACHE_DIR=cache, CUDA_CACHE_PATH=cache)
            start = time.perf_counter()
            output(command)
            seconds.append(time.perf_counter() - start)
        if not np.array_equal(np.load("c.npy"), a @ a):
            sys.exit(f"wrong result from {command[0]}")
        os.remove("c.npy")
    ours, theirs = seconds
    print(f"\nA sweep of 64 combinations: gpuarr {ours:.2f} s, CuPy {theirs:.2f} s, {theirs / ours:.1f}x")


def main() -> None:
    gpuarr = os.path.abspath(sys.argv[1]) if len(sys.argv) > 1 else "gpuarr"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        compare_times(gpuarr)
        compare_sweeps(gpuarr)


if __name__ == "__main__":
    main()
