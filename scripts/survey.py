"""Finds slow corners: draws random cases (survey_cases.py), checks each result against NumPy's, and ranks them by speed.

Usage: survey.py [GPUARR] [--seed N] [--cases N] [--mib N] [--devices auto cpu cuda] [--family NAME...] [--together N]
       survey.py [GPUARR] --functions

gpuarr and NumPy both run the same script as whole processes, from files to a file, with a warm page cache.
NumPy first runs all the cases. After that, an interrupt ends the survey early, with a report of the cases so far.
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
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from survey_cases import FAMILIES, UFUNCS, Case, call, draw

OUTPUT = "result.npy"  # the last argument of every command
LONG_RUN = 2  # seconds, after which NumPy gains little by a second run


def prepare(case: Case, seed: int) -> dict[str, np.ndarray]:
    """Saves a case's inputs, and the script that both programs run. Its argument names the output."""
    inputs = case.inputs(np.random.default_rng(seed))
    for name, array in inputs.items():
        np.save(f"{name}.npy", array)
    loads = "".join(f"{name} = load('{name}.npy', mmap_mode='r')\n" for name in inputs)
    Path("case.py").write_text(f"import sys\n{case.imports()}{loads}{case.source()}save(sys.argv[1], asarray(r, order='C'))\n")
    return inputs


def seconds(runs: int, *command: str) -> float:
    """Gives the best of some runs, as the first may compile a kernel or touch memory that is new to the machine."""
    times = []
    for _ in range(runs):
        Path(OUTPUT).unlink(missing_ok=True)
        start = time.perf_counter()
        subprocess.run([*command, OUTPUT], check=True)
        times.append(time.perf_counter() - start)
    return min(times)


@dataclass
class Sample:
    """Every element of a small result, or a hundred thousand of a large one."""

    shape: tuple[int, ...]
    elements: np.ndarray

    def agrees(self, want: "Sample") -> bool:
        dtype = want.elements.dtype
        if (self.shape, self.elements.dtype) != (want.shape, dtype):
            return False
        if dtype.kind not in "fc":
            return np.array_equal(self.elements, want.elements)
        bound = max(float(np.finfo(dtype).eps) * 8, 1e-8)
        return np.allclose(self.elements, want.elements, rtol=bound, atol=bound, equal_nan=True)


def sample(case: Case, inputs: dict[str, np.ndarray]) -> Sample:
    result = case.comparable(np.load(OUTPUT, mmap_mode="r"), inputs)
    return Sample(result.shape, result.ravel()[:: result.size // 100_000 | 1].copy())


def reference(case: Case, seed: int) -> tuple[float, Sample]:
    """Gives NumPy's time and result."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        inputs = prepare(case, seed)
        return seconds(1, sys.executable, "case.py"), sample(case, inputs)


@dataclass
class Timing:
    case: Case
    own: dict[str, float]
    numpy: float
    copy: float
    wrong: list[str]  # the devices whose result is not NumPy's


def measure(gpuarr: str, case: Case, seed: int, devices: list[str], numpy: float, want: Sample) -> Timing:
    """Takes what reference gave."""
    inputs, runs = prepare(case, seed), 2
    if numpy < LONG_RUN:
        numpy = min(numpy, seconds(1, sys.executable, "case.py"))
    timing = Timing(case, {}, numpy, seconds(runs, "cp", "--reflink=never", "a.npy"), [])
    for device in devices:
        timing.own[device] = seconds(runs, gpuarr, "run", "case.py", "-d", device, "--")
        if not sample(case, inputs).agrees(want):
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
    shares = sorted((min(t.own.values()) / t.copy, t.case.template) for t in timings)
    median = statistics.median(share for share, _ in shares)
    worst = ", ".join(f"{name} {share:.2f}" for share, name in shares[:-6:-1])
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
    parser.add_argument("--together", type=int, default=1, help="how many of NumPy's first runs share the machine")
    args = parser.parse_args()
    gpuarr = str(Path(args.gpuarr).resolve()) if "/" in args.gpuarr else args.gpuarr
    rng, size = random.Random(args.seed), args.mib << 20
    cases = function_cases(size) if args.functions else [draw(rng, args.family, size) for _ in range(args.cases)]
    seeds = [rng.getrandbits(32) for _ in cases]
    with ProcessPoolExecutor(args.together) as pool:
        references = list(pool.map(reference, cases, seeds))
    timings = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.suppress(KeyboardInterrupt):
        for case, seed, (numpy, want) in zip(cases, seeds, references, strict=True):
            timings.append(measure(gpuarr, case, seed, args.devices, numpy, want))
    if args.functions:
        report_functions(timings)
    else:
        report(timings, args.devices)
    sys.exit("\n".join(f"wrong on {', '.join(t.wrong)}: {t.case}" for t in timings if t.wrong) or None)


if __name__ == "__main__":
    main()
