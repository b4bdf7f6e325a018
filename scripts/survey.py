"""Finds slow corners: draws random expressions, checks each result against NumPy's, and ranks them by speed.

Usage: survey.py [GPUARR] [--seed N] [--cases N] [--mib N] [--devices auto cpu cuda] [--family NAME...]
       survey.py [GPUARR] --functions

gpuarr and NumPy both run as whole processes, from files to a file, with a warm page cache.
An interrupt ends the survey early, with a report of the cases so far.
"""

import argparse
import contextlib
import math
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

FLOATS = ["float16", "float32", "float32", "float64"]
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
REALS = FLOATS * 2 + INTEGERS
NUMBERS = [*REALS, "complex64", "complex128"]

# Each template has the dtypes that it is drawn for. A and B stand for two arrays of one shape, and K for one of their axes.
Templates = list[tuple[list[str], str]]


def each(dtypes: list[str], pattern: str, names: str) -> Templates:
    return [(dtypes, pattern.format(name)) for name in names.split()]


FAMILIES: dict[str, Templates] = {
    "function": [
        *each(FLOATS, "{}(A)", "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh"),
        *each(FLOATS, "{}(A)", "arcsinh arctanh floor ceil trunc rint isnan isfinite signbit reciprocal deg2rad spacing sinc"),
        *each(FLOATS, "{}(A, B)", "arctan2 hypot power logaddexp copysign fmod nextafter heaviside fmax"),
        *each(["complex64", "complex128"], "{}(A)", "abs exp sqrt log angle conj sin"),
        (FLOATS, "A ** 1.7"),
        (FLOATS, "log1p(A * A) * sin(B) + 1"),
    ],
    "arithmetic": [
        *each(NUMBERS, "A {} B", "+ - * / =="),
        *each(REALS, "A {} B", "< // %"),
        *each(REALS, "A {} 7", "// % * >"),
        *each(INTEGERS, "A {} B", "& ^"),
        *each(INTEGERS, "A {} 3", "<< >> **"),
        *each(INTEGERS, "{}(A, B)", "gcd"),
        *each(REALS, "{}(A, B)", "minimum maximum"),
        *each(REALS, "{}(A)", "abs sign square"),
        (REALS, "where(A > B, A, 0)"),
        (REALS, "clip(A, 0, 1)"),
    ],
    "cast": [(REALS, f"A.astype({name})") for name in dict.fromkeys([*NUMBERS, "bool"])],
    "reduction": [
        *each(REALS, "A.{}(K)", "min max argmax any"),
        *each([name for name in NUMBERS if name != "float16"], "A.{}(K, dtype=WIDE)", "sum mean cumsum"),
        (REALS, "A.std(K, dtype=WIDE)"),
        *each(REALS, "A.{}()", "max argmin"),
    ],
    "move": [
        (NUMBERS, "A.T"),
        (NUMBERS, "concatenate([A, B], K)"),
        (NUMBERS, "stack([A, B], -1)"),
        (NUMBERS, "roll(A, 3, K)"),
        (NUMBERS, "flip(A, K)"),
        (NUMBERS, "repeat(A, 2, K)"),
    ],
    "pick": [
        (REALS, "A[A > B]"),
        (REALS, "flatnonzero(A > B)"),
        (NUMBERS, "take(A, ORDER, K)"),
        (NUMBERS, "take(A, ORDER[::3], K)"),
    ],
}
LAYOUTS = ["", "", "", "", ".T", "[::-1]", "[..., 1:]", "[..., ::2]"]
PEER = """
import sys
from numpy import *
seterr(all="ignore")
arrays = {name: load(path, mmap_mode="r") for name, path in (argument.split("=") for argument in sys.argv[2:])}
save("want.npy", asarray(eval(sys.argv[1], globals(), arrays), order="C"))
"""


@dataclass
class Case:
    dtype: str
    shape: list[int]
    expression: str  # of a and b, which have that shape, and of p
    order: int  # the length of the permutation p


def draw_shape(rng: random.Random, size: int) -> list[int]:
    """Gives one to four axes of nearly some size in all. A narrow one is as likely as a wide one."""
    shape: list[int] = []
    for _ in range(rng.randrange(4)):
        longest = math.isqrt(size // math.prod(shape))
        shape.append(round(math.exp(rng.uniform(math.log(3), math.log(max(longest, 3))))))
    shape.append(size // math.prod(shape))
    rng.shuffle(shape)
    return shape


def draw(rng: random.Random, families: list[str], size: int) -> Case:
    dtypes, text = rng.choice(FAMILIES[rng.choice(families)])
    dtype, layout = rng.choice(dtypes), rng.choice(LAYOUTS)
    shape = draw_shape(rng, size // np.dtype(dtype).itemsize)
    seen = eval(f"a{layout}.shape", {"a": np.broadcast_to(0, shape)})
    axis = rng.randrange(len(shape))
    order = seen[axis] if "ORDER" in text else 0
    wide = "complex128" if "complex" in dtype else "float64"
    for name, value in {"ORDER": "p", "WIDE": wide, "A": f"a{layout}", "B": f"b{layout}", "K": str(axis)}.items():
        text = text.replace(name, value)
    return Case(dtype, shape, text, order)


def write_inputs(case: Case, rng: np.random.Generator) -> list[str]:
    """Saves the arrays that a case uses, and returns their bindings. They repeat a random block of prime length."""
    bindings = []
    for name in {"a", "b"} & set(compile(case.expression, "", "eval").co_names):
        real, imaginary = rng.uniform(0.01, 1, (2, 1_000_003))
        block = {"f": real, "c": real + 1j * imaginary}.get(np.dtype(case.dtype).kind, real * 120)
        np.save(f"{name}.npy", np.resize(block.astype(case.dtype), case.shape))
        bindings.append(f"{name}={name}.npy")
    if case.order:
        np.save("p.npy", rng.permutation(case.order))
        bindings.append("p=p.npy")
    return bindings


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


def measure(gpuarr: str, case: Case, devices: list[str], rng: np.random.Generator) -> Timing:
    bindings = write_inputs(case, rng)
    numpy = seconds("want.npy", sys.executable, "-c", PEER, case.expression, *bindings)
    copy = seconds("got.npy", "cp", "--reflink=never", "a.npy", "got.npy")
    own = {}
    for device in devices:
        command = [gpuarr, "eval", case.expression, *bindings, "-d", device, "-o", "got.npy"]
        own[device] = min(seconds("got.npy", *command) for _ in range(2))  # the first may compile a kernel
        if not agrees(np.load("got.npy", mmap_mode="r"), np.load("want.npy", mmap_mode="r")):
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
        print(f"| {t.case.dtype} {'x'.join(map(str, t.case.shape))} `{t.case.expression}` | {' | '.join(figures)} |")
    leads = list(map(lead, timings))
    mean, median = statistics.geometric_mean(leads), statistics.median(leads)
    print(f"\nTimes NumPy's speed: geometric mean {mean:.1f}, median {median:.1f}, worst {min(leads):.1f}")
    if devices[0] == "auto" and len(devices) > 1:
        best = [min(t.own[device] for device in devices[1:]) for t in timings]
        near = sum(t.own["auto"] <= max(1.2 * fastest, fastest + 0.05) for t, fastest in zip(timings, best, strict=True))
        print(f"auto is within 20% or 50 ms of the fastest named device in {near} of {len(timings)} cases")


def time_functions(gpuarr: str, size: int, rng: np.random.Generator) -> None:
    """Times each of NumPy's elementwise functions of float32 beside cp of one input, as the best of three runs."""
    bindings = write_inputs(Case("float32", [size // 4], "a + b", 0), rng)
    a, b = (np.load(f"{name}.npy", mmap_mode="r")[::997] for name in "ab")
    ufuncs = {f.__name__: f for f in vars(np).values() if isinstance(f, np.ufunc) and f.nout == 1 and not f.signature}
    shares = {}
    for name, f in sorted(ufuncs.items()):
        if not any(types.startswith("f" * f.nin + "->") for types in f.types):
            continue
        call = f"{name}({', '.join('ab'[: f.nin])}{' + 1' * (name == 'arccosh')})"
        own = min(seconds("got.npy", gpuarr, "eval", call, *sorted(bindings)[: f.nin], "-o", "got.npy") for _ in range(3))
        if not agrees(np.load("got.npy", mmap_mode="r")[::997], eval(call, {name: f, "a": a, "b": b})):
            sys.exit(f"wrong: {call}")
        shares[call] = own / min(seconds("got.npy", "cp", "--reflink=never", "a.npy", "got.npy") for _ in range(3))
    worst = ", ".join(f"{call} {shares[call]:.2f}" for call in sorted(shares, key=shares.__getitem__)[:-6:-1])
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
