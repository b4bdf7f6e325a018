"""Times ordinary NumPy programs under gpuarr, beside NumPy and CuPy, and checks each result.

Usage: bench_programs.py [GPUARR] [--size second|ten] [--cupy] [--runs N] [--together N] [--only NAME...]

gpuarr is timed as a whole process, and a peer without Python's start and its imports. The programs
and their arguments are in cmd/gpuarr/testdata/programs/sizes.tsv.
"""

import argparse
import csv
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "cmd/gpuarr/testdata/programs"
# These two are compared with Python itself, and stay out of the means.
LOOPS = {"recurrence", "calls"}
# CuPy is stopped once it has taken twice as long as gpuarr, and these seconds for starting.
CUPY_START = 2.5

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


@dataclass
class Program:
    name: str
    sizes: dict[str, str]
    folder: Path

    def command(self, size: str) -> list[str]:
        path = next(path for folder in (PROGRAMS, ROOT / "examples") if (path := folder / f"{self.name}.py").exists())
        return [str(path), *self.sizes[size].split()]

    def time_peer(self, module: str, size: str, runs: int, limit: float | None = None) -> float:
        """Returns the least seconds of some runs, or infinity if one fails or takes longer than a limit."""
        command = [sys.executable, "-c", PEER, module, *self.command(size)]
        try:
            outputs = [
                subprocess.run(command, cwd=self.folder, check=True, capture_output=True, timeout=limit) for _ in range(runs)
            ]
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired):
            return math.inf
        return min(float(output.stdout.split()[-1]) for output in outputs)

    def time_gpuarr(self, gpuarr: str, size: str) -> float:
        script, *arguments = self.command(size)
        (self.folder / "out.npy").unlink(missing_ok=True)
        start = time.perf_counter()
        subprocess.run([gpuarr, "run", script, "--", *arguments], cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def agrees(got: np.ndarray, want: np.ndarray) -> bool:
    """Floats may differ by rounding. That can change a few of the counts and choices which follow from them."""
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return False
    if want.dtype.kind != "f":
        return bool(np.mean(got != want) < 1e-4)
    bound = np.max(np.abs(want), where=np.isfinite(want), initial=0) * (1e-3 if want.itemsize == 4 else 1e-7)
    return bool(np.allclose(got, want, rtol=0, atol=bound))


def compare(programs: list[Program], gpuarr: str, args: argparse.Namespace) -> None:
    with ThreadPoolExecutor() as pool:  # CuPy compiles its kernels
        pool.map(lambda p: args.cupy and p.time_peer("cupy", "test", 1, 30), programs)
    with ThreadPoolExecutor(args.together) as pool:
        numpys = list(pool.map(lambda p: p.time_peer("numpy", args.size, 1 if args.size == "ten" else args.runs), programs))
    ratios, wrong = [], []
    print("| Program | gpuarr, s | NumPy, s | CuPy, s | Times NumPy | Times the faster |\n|---|---:|---:|---:|---:|---:|")
    for p, numpy in zip(programs, numpys, strict=True):
        want = np.load(p.folder / "out.npy")
        ours = min(p.time_gpuarr(gpuarr, args.size) for _ in range(args.runs))
        wrong += [] if agrees(np.load(p.folder / "out.npy"), want) else [p.name]
        cupy = p.time_peer("cupy", args.size, args.runs, min(numpy, 2 * ours) + CUPY_START) if args.cupy else math.inf
        shutil.rmtree(p.folder)
        ratios += [] if p.name in LOOPS else [numpy / ours]
        cells = [f"{ours:.3f}", f"{numpy:.3f}", f"{cupy:.3f}" if cupy < math.inf else "", f"{numpy / ours:.1f}"]
        print(f"| {p.name} | {' | '.join(cells)} | {min(numpy, cupy) / ours:.1f} |", flush=True)
    if ratios:
        print(f"\nTimes NumPy: geometric mean {statistics.geometric_mean(ratios):.1f}, worst {min(ratios):.1f}")
    if wrong:
        sys.exit(f"wrong results: {', '.join(wrong)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuarr", nargs="?", default="gpuarr")
    parser.add_argument("--size", choices=["test", "second", "ten"], default="second", help="about how long NumPy takes")
    parser.add_argument("--cupy", action="store_true", help="also run each program with CuPy in place of NumPy")
    parser.add_argument("--runs", type=int, default=1, help="take the best of this many, but of one for NumPy at size ten")
    parser.add_argument("--together", type=int, default=1, help="how many of NumPy's runs go on at once")
    parser.add_argument("--only", nargs="+")
    args = parser.parse_args()
    gpuarr = os.path.abspath(args.gpuarr) if os.sep in args.gpuarr else args.gpuarr
    rows = csv.DictReader((PROGRAMS / "sizes.tsv").read_text().splitlines(), delimiter="\t")
    with tempfile.TemporaryDirectory() as top:
        chosen = [row for row in rows if not args.only or row["program"] in args.only]
        compare([Program(row["program"], row, Path(tempfile.mkdtemp(dir=top))) for row in chosen], gpuarr, args)


if __name__ == "__main__":
    main()
