"""Times ordinary NumPy programs under gpuarr, beside NumPy and CuPy, and checks each result.

Usage: bench_programs.py [GPUARR] [--size second|ten] [--cupy] [--runs N] [--only NAME...]

gpuarr is timed as a whole process, and a peer without its start and its imports. The programs
and their arguments are in cmd/gpuarr/testdata/programs/sizes.tsv.
"""

import argparse
import csv
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "cmd/gpuarr/testdata/programs"
# These two are compared with Python itself, and stay out of the means.
LOOPS = {"recurrence", "calls"}

# CuPy takes NumPy's place in the program's imports. It draws random numbers with its own generator, which lacks a few methods.
PEER = """
import sys, time, numpy, numpy.fft, numpy.random, numpy.typing
_, module, *sys.argv = sys.argv
source = open(sys.argv[0]).read().replace("import numpy as np", f"import {module} as np")
if module == "cupy":
    import cupy
    class Generator(cupy.random.Generator):
        def normal(self, loc=0.0, scale=1.0, size=None):
            return loc + scale * self.standard_normal(size)
        def permutation(self, n):
            return self.random(n).argsort()
    cupy.random.default_rng = lambda seed: Generator(cupy.random.XORWOW(seed))
start = time.perf_counter()
exec(compile(source, sys.argv[0], "exec"), {"__name__": "__main__"})
print(time.perf_counter() - start)
"""


def time_peer(module: str, program: list[str], limit: float | None = None) -> float:
    """Returns the seconds that a program takes, or infinity if it fails or takes longer than a limit."""
    command = [sys.executable, "-c", PEER, module, *program]
    try:
        return float(subprocess.run(command, check=True, capture_output=True, timeout=limit).stdout.split()[-1])
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired):
        return math.inf


def time_gpuarr(gpuarr: str, program: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run([gpuarr, "run", program[0], "--", *program[1:]], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def agrees(got: np.ndarray, want: np.ndarray) -> bool:
    """Floats may differ by rounding. That can change a few of the counts and choices which follow from them."""
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return False
    if want.dtype.kind != "f":
        return bool(np.mean(got != want) < 1e-4)
    bound = np.max(np.abs(want), where=np.isfinite(want), initial=0) * (1e-3 if want.itemsize == 4 else 1e-7)
    return bool(np.allclose(got, want, rtol=0, atol=bound))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuarr", nargs="?", default="gpuarr")
    parser.add_argument("--size", choices=["test", "second", "ten"], default="second", help="about how long NumPy takes")
    parser.add_argument("--cupy", action="store_true", help="also run each program with CuPy in place of NumPy")
    parser.add_argument("--runs", type=int, default=1, help="take the best of this many")
    parser.add_argument("--only", nargs="+")
    args = parser.parse_args()
    gpuarr = os.path.abspath(args.gpuarr) if os.sep in args.gpuarr else args.gpuarr
    ratios, wrong = [], []
    print("| Program | gpuarr, s | NumPy, s | CuPy, s | Times NumPy | Times the faster |\n|---|---:|---:|---:|---:|---:|")
    for row in csv.DictReader((PROGRAMS / "sizes.tsv").read_text().splitlines(), delimiter="\t"):
        name = row["program"]
        if args.only and name not in args.only:
            continue
        path = next(path for folder in (PROGRAMS, ROOT / "examples") if (path := folder / f"{name}.py").exists())
        program = [str(path), *row[args.size].split()]
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            numpy = min(time_peer("numpy", program) for _ in range(args.runs))
            want = np.load("out.npy")
            os.remove("out.npy")
            ours = min(time_gpuarr(gpuarr, program) for _ in range(args.runs))
            wrong += [] if agrees(np.load("out.npy"), want) else [name]
            cupy = min(time_peer("cupy", program, numpy + 2) for _ in range(args.runs)) if args.cupy else math.inf
            os.chdir(ROOT)
        ratios += [] if name in LOOPS else [numpy / ours]
        cells = [f"{ours:.3f}", f"{numpy:.3f}", f"{cupy:.3f}" if cupy < math.inf else "", f"{numpy / ours:.1f}"]
        print(f"| {name} | {' | '.join(cells)} | {min(numpy, cupy) / ours:.1f} |", flush=True)
    if ratios:
        print(f"\nTimes NumPy: geometric mean {statistics.geometric_mean(ratios):.1f}, worst {min(ratios):.1f}")
    if wrong:
        sys.exit(f"wrong results: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
