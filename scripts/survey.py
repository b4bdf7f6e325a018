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

LONG_RUN = 2  # seconds, after which NumPy gains little by a second run


def prepare(case: Case, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Saves a case's inputs, and the script that both programs run. Its argument names the output."""
    inputs = case.inputs(rng)
    for name, array in inputs.items():
        np.save(f"{name}.npy", array)
    loads = "".join(f"{name} = load('{name}.npy', mmap_mode='r')\n" for name in inputs)
    Path("case.py").write_text(f"import sys\n{case.imports()}{loads}{case.source()}save(sys.argv[1], asarray(r, order='C'))\n")
    return inputs


def seconds(runs: int, output: str, *command: str) -> float:
    """Gives the best of some runs, as the first may compile a kernel or touch memory that is new to the machine."""
    times = []
    for _ in range(runs):
        Path(output).unlink(missing_ok=True)
        start = time.perf_counter()
        subprocess.run(command, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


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
    wrong: list[str]  # the devices whose result is not NumPy's


def measure(gpuarr: str, case: Case, devices: list[str], rng: np.random.Generator, runs: int, numpy_runs: int) -> Timing:
    inputs = prepare(case, rng)
    numpy = seconds(1, "want.npy", sys.executable, "case.py", "want.npy")
    if numpy_runs > 1 and numpy < LONG_RUN:
        numpy = min(numpy, seconds(numpy_runs - 1, "want.npy", sys.executable, "case.py", "want.npy"))
    want = case.comparable(np.load("want.npy", mmap_mode="r"), inputs)
    timing = Timing(case, {}, numpy, seconds(runs, "got.npy", "cp", "--reflink=never", "a.npy", "got.npy"), [])
    for device in devices:
        timing.own[device] = seconds(runs, "got.npy", gpuarr, "run", "case.py", "-d", device, "--", "got.npy")
        if not agrees(case.comparable(np.load("got.npy", mmap_mode="r"), inputs), want):
            timing.wrong.append(device)
    return timing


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


def report_functions(timings: list[Timing]) -> None:
    shares = sorted((t.own["auto"] / t.copy, t.case.template) for t in timings)
    median, worst = (
        statistics.median(share for share, _ in shares),
        ", ".join(f"{name} {share:.2f}" for share, name in shares[:-6:-1]),
    )
    print(f"{len(shares)} functions, as multiples of cp's time: median {median:.2f}; worst {worst}")


def function_cases(size: int) -> list[Case]:
    """Gives a case for each of NumPy's elementwise functions of float32."""
    functions = [f for _, f in sorted(UFUNCS.items()) if any(types.startswith("f" * f.nin + "->") for types in f.types)]
    return [
        Case("arccosh(A + 1)" if f is np.arccosh else call(f), "float32", "", [size // 4], "", 0, wide=False) for f in functions
    ]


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
    size = args.mib << 20
    if args.functions:
        cases, devices, runs = function_cases(size), ["auto"], (3, 1)
    else:
        cases, devices, runs = [draw(rng, args.family, size) for _ in range(args.cases)], args.devices, (2, 2)
    timings = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.suppress(KeyboardInterrupt):
        for case in cases:
            timings.append(measure(gpuarr, case, devices, data, *runs))
    if args.functions:
        report_functions(timings)
    else:
        report(timings, devices)
    sys.exit("\n".join(f"wrong on {', '.join(t.wrong)}: {t.case}" for t in timings if t.wrong) or None)


if __name__ == "__main__":
    main()
