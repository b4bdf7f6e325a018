"""Times stats and compare beside the NumPy one-liners, and counts what info and show read of a sparse terabyte.

    python scripts/bench_inspect.py ./gpuarr [--dir DIR] [--mib 1024] [--repeats 3]

Each time is that of a whole process with a warm page cache, and the best of the repeats. Results are checked against NumPy's.
"""

import argparse
import ast
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass
class Case:
    label: str
    args: str
    one_liner: str
    keys: tuple[str, ...]  # of gpuarr's JSON, in the order that the one-liner gives them


MOMENTS = ("min", "max", "mean", "std")
PLAIN = "a = np.load('{}'); r = a.min(), a.max(), a.mean(), a.std()"
PAIR = "a, b = np.load('a.npy'), np.load('{}'); r = "
CASES = [
    Case("stats, float32; NumPy gives only min, max, mean, std", "stats a.npy", PLAIN.format("a.npy"), MOMENTS),
    Case("stats, float64; the same", "stats f8.npy", PLAIN.format("f8.npy"), MOMENTS),
    Case("stats, uint8; the same", "stats u1.npy", PLAIN.format("u1.npy"), MOMENTS),
    Case(
        "stats, float32 with NaNs; NumPy gives all that stats does",
        "stats nan.npy",
        "a = np.load('nan.npy'); f = a[np.isfinite(a)]; np.histogram(f, 16); "
        "r = f.min(), f.max(), f.mean(), f.std(), np.isnan(a).sum(), np.isinf(a).sum()",
        (*MOMENTS, "nan", "inf"),
    ),
    Case("compare, equal; np.array_equal", "compare a.npy same.npy", PAIR.format("same.npy") + "np.array_equal(a, b),", ("equal",)),
    Case(
        "compare, equal; with equal_nan, as compare has it",
        "compare a.npy same.npy",
        PAIR.format("same.npy") + "np.array_equal(a, b, equal_nan=True),",
        ("equal",),
    ),
    Case(
        "compare --atol; np.allclose",
        "compare a.npy near.npy --atol 1e-3",
        PAIR.format("near.npy") + "np.allclose(a, b, 0, 1e-3, equal_nan=True),",
        ("equal",),
    ),
    Case(
        "compare, different; count and largest error",
        "compare a.npy near.npy",
        PAIR.format("near.npy") + "(a != b).sum(), np.abs(a - b).max()",
        ("differ", "max_error"),
    ),
]


def make_files(size: int) -> None:
    rng = np.random.default_rng(0)
    a = rng.standard_normal(size // 4, dtype="f4").reshape(-1, 1024)
    np.save("a.npy", a)
    np.save("same.npy", a)
    np.save("near.npy", a * np.float32(1 + 1e-6))
    np.save("f8.npy", a[: len(a) // 2].astype("f8"))
    np.save("u1.npy", rng.integers(0, 256, size, dtype="u1"))
    a.flat[rng.integers(0, a.size, a.size // 1000)] = np.nan
    np.save("nan.npy", a)
    os.sync()


def timed(command: list[str]) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode > 1 or not done.stdout:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, done.stdout


def race(gpuarr: str, case: Case, repeats: int) -> str:
    code = f"import numpy as np; {case.one_liner}; print([float(x) for x in r])"
    # They take turns, so that a busy spell slows both.
    runs = [(timed([gpuarr, *case.args.split(), "--json"]), timed([sys.executable, "-c", code])) for _ in range(repeats)]
    (ours, report), (theirs, answer) = map(min, zip(*runs, strict=True))
    np.testing.assert_allclose([json.loads(report)[key] for key in case.keys], ast.literal_eval(answer), rtol=1e-3, atol=1e-7)
    return f"| {case.label} | {ours:.3f} | {theirs:.3f} | {theirs / ours:.1f} |"


def bytes_read(command: list[str]) -> int:
    """Counts by the kernel's books, in which a parent takes over the reads of a child that it has waited for."""

    def total() -> int:
        return int(Path("/proc/self/io").read_text().split()[1])

    before = total()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return total() - before


def terabyte(gpuarr: str) -> None:
    np.lib.format.open_memmap("huge.npy", "w+", "f4", (2**19, 2**19))
    idle = bytes_read([gpuarr, "--help"])
    print("\n| On a sparse terabyte | Seconds | Bytes read, beyond starting up |\n|---|---|---|")
    for args in "info huge.npy", "show huge.npy", "show huge.npy 1000:1010,-10:":
        command = [gpuarr, *args.split()]
        print(f"| `{args}` | {timed(command)[0]:.3f} | {bytes_read(command) - idle} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gpuarr", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--dir", help="where the files go")
    parser.add_argument("--mib", type=int, default=1024, help="the size of each array")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.dir) as folder:
        os.chdir(folder)
        make_files(options.mib << 20)
        print(f"{options.mib} MiB, {len(os.sched_getaffinity(0))} cores, NumPy {np.__version__}\n")
        print("| Case | gpuarr, s | NumPy, s | Times faster |\n|---|---|---|---|")
        for case in CASES:
            print(race(options.gpuarr, case, options.repeats), flush=True)
        terabyte(options.gpuarr)


if __name__ == "__main__":
    main()
