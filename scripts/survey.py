"""Finds slow corners: draws random cases (survey_cases.py), checks each result against NumPy's, and ranks them by speed.

Usage: survey.py [GPUARR] [--seed N] [--cases N] [--mib N] [--devices auto cpu cuda] [--family NAME...]
       survey.py [GPUARR] --functions

gpuarr and NumPy both run the same script as whole processes, from files to a file, with a warm page cache.
An interrupt ends the survey early, with a report of the cases so far.
"""

import argparse
import contextlib
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from survey_cases import FAMILIES, UFUNCS, Case, call, draw


def prepare(case: Case, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Saves a case's inputs, and the script that both programs run. Its argument names the output."""
    inputs = case.inputs(rng)
    for name, array in inputs.items():
        np.save(f"{name}.npy", array)
    loads = "".join(f"{name} = load('{name}.npy', mmap_mode='r')\n" for name in inputs)
    Path("case.py").write_text(f"import sys\n{case.imports()}{loads}{case.source()}save(sys.argv[1], asarray(r, order='C'))\n")
    return inputs


def seconds(output: str, *command: str) -> float:
    Path(output).unlink(missing_ok=True)
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def agrees(got: np.ndarray, want: np.ndarray) -> bool:
    """Looks at every element of a small result, and at a hundred thousand of a large one."""
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return False
    step = got.size // 100_000 | 1
    got, want = got.ravel()[::step], want.ravel()[::step]
    if want.dtype.kind not in "fc":
        return np.array_equal(got, want)
    bound = max(float(np.finfo(want.dtype).eps) * 8, 1e-8)
    return np.allclose(got, want, rtol=bound, atol=bound, equal_nan=True)


@dataclass
class Timing:
    case: Case
    own: dict[str, float]
    numpy: float
    copy: float


def measure(gpuarr: str, case: Case, devices: list[str], rng: np.random.Generator, runs: int = 2) -> Timing:
    """Gives each program the best of some runs, as the first may compile a kernel or touch memory that is new to the machine."""
    inputs = prepare(case, rng)
    numpy = min(seconds("want.npy", sys.executable, "case.py", "want.npy") for _ in range(runs))
    copy = min(seconds("got.npy", "cp", "--reflink=never", "a.npy", "got.npy") for _ in range(runs))
    own = {}
    for device in devices:
        own[device] = min(seconds("got.npy", gpuarr, "run", "case.py", "-d", device, "--", "got.npy") for _ in range(runs))
        if not agrees(*(case.comparable(np.load(name, mmap_mode="r"), inputs) for name in ("got.npy", "want.npy"))):
            sys.exit(f"wrong on {device}: {case}")
    return Timing(case, own, numpy, copy)


def report(timings: list[Timing], devices: list[str]) -> None:
    def lead(t: Timing) -> float:
        return t.numpy / t.own[devices[0]]

    columns: dict[str, Callable[[Timing], float]] = {
        "Times NumPy's speed": lead,
        "Times cp's time": lambda t: t.own[devices[0]] / t.copy,
    }
    print(f"| Case | {' | '.join(columns)} | {' | '.join(f'{device}, s' for device in devices)} |")
    print("|---|" + "---:|" * (len(columns) + len(devices)))
    for t in sorted(timings, key=lead):
        figures = [f"{column(t):.1f}" for column in columns.values()] + [f"{own:.3f}" for own in t.own.values()]
        print(f"| {t.case} | {' | '.join(figures)} |")
    leads = list(map(lead, timings))
    mean, median = statistics.geometric_mean(leads), statistics.median(leads)
    print(f"\nTimes NumPy's speed: geometric mean {mean:.1f}, median {median:.1f}, worst {min(leads):.1f}")
    if devices[0] == "auto" and len(devices) > 1:
        best = [min(t.own[device] for device in devices[1:]) for t in timings]
        near = sum(t.own["auto"] <= max(1.2 * fastest, fastest + 0.05) for t, fastest in zip(timings, best, strict=True))
        print(f"auto is within 20% or 50 ms of the fastest named device in {near} of {len(timings)} cases")


def time_functions(gpuarr: str, size: int, rng: np.random.Generator) -> None:
    """Times each of NumPy's elementwise functions of float32 beside cp of one input, as the best of three runs."""
    shares = {}
    for name, f in sorted(UFUNCS.items()):
        if any(types.startswith("f" * f.nin + "->") for types in f.types):
            template = "arccosh(A + 1)" if name == "arccosh" else call(f)
            timing = measure(gpuarr, Case(template, "float32", "", [size // 4], "", 0, wide=False), ["auto"], rng, runs=3)
            shares[name] = timing.own["auto"] / timing.copy
    worst = ", ".join(f"{name} {shares[name]:.2f}" for name in sorted(shares, key=shares.__getitem__)[:-6:-1])
    print(f"{len(shares)} functions, as multiples of cp's time: median {statistics.median(shares.values()):.2f}; worst {worst}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuarr", nargs="?", default="gpuarr")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--mib", type=int, default=256, help="the size of each input")
    parser.add_argument("--devices", nargs="+", default=["auto"], help="the first is ranked")
    parser.add_argument("--family", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--functions", action="store_true", help="instead, time every elementwise function of float32 beside cp")
    args = parser.parse_args()
    gpuarr = str(Path(args.gpuarr).resolve()) if "/" in args.gpuarr else args.gpuarr
    rng, data = random.Random(args.seed), np.random.default_rng(args.seed)
    cases = [draw(rng, args.family, args.mib << 20) for _ in range(args.cases)]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if args.functions:
            time_functions(gpuarr, args.mib << 20, data)
            return
        timings = []
        with contextlib.suppress(KeyboardInterrupt):
            for case in cases:
                timings.append(measure(gpuarr, case, args.devices, data))
        report(timings, args.devices)


if __name__ == "__main__":
    main()
