"""What survey.py draws: a function, a dtype, a range of values, a shape, a layout and an axis."""

import importlib.util
import math
import random
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

FLOATS = ["float16", "float32", "float32", "float32", "float64", "float64"]
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
DTYPES = [*FLOATS * 2, *INTEGERS, "bool", "complex64", "complex128"]
LAYOUTS = ["", "", "", "", ".T", "[::-1]", "[..., 1:]", "[..., ::2]"]
UFUNCS = {f.__name__: f for f in vars(np).values() if isinstance(f, np.ufunc) and not f.signature}
HAS_SCIPY = importlib.util.find_spec("scipy") is not None


def each(pattern: str, names: str) -> list[str]:
    return [pattern.format(name) for name in names.split()]


def call(f: np.ufunc) -> str:
    return f"{f.__name__}({', '.join('AB'[: f.nin])}){'[-1]' * (f.nout > 1)}"


# A template is statements, and then the result. Its words in capitals stand for:
#   A, B   two arrays of one shape                  K      one of their axes
#   ROW    a vector as long as their last axis      ORDER  a random permutation of axis K
#   PLACES a random permutation of all elements     WIDE   float64 or complex128
#   OTHER  any dtype
# Where several results are right, "=>" leads what must agree, as a function of the result r.
FAMILIES = {
    "function": [
        *(call(f) for _, f in sorted(UFUNCS.items())),
        *each("{}(A)", "angle sinc round nan_to_num"),
        *each("special.{}(A)", "erf erfc gamma gammaln expit logit ndtr" * HAS_SCIPY),
        "round(A, 2)",
        "isclose(A, B)",
        "log1p(A * A) * sin(B) + 1",
    ],
    "arithmetic": [
        *each("A {} B", "+ - * / // % == < &"),
        *each("A {} ROW", "+ * / >"),
        *each("A {} 7", "* / // % > << >>"),
        *each("A ** {}", "2 3 11 1.7"),
        "where(A > B, A, 0)",
        "clip(A, 0, 1)",
        "select([A < B, A > B], [A, B], 0)",
    ],
    "cast": ["A.astype(OTHER)"],
    "reduction": [
        *each("{}(A, K)", "min max argmin argmax any all count_nonzero ptp nanmax"),
        *each("{}(A)", "max argmin any count_nonzero"),
        *each("{}(A, K, dtype=WIDE)", "sum mean std var nansum nanmean"),
        "bitwise_or.reduce(A, K)",
        "allclose(A, A)",
    ],
    "scan": [
        *each("{}(A, K, dtype=WIDE)", "cumsum nancumsum"),
        *each("{}(A, axis=K)", "diff gradient maximum.accumulate"),
    ],
    "move": [
        *each("{}(A)", "transpose tril rot90"),
        *each("{}(A, 2, K)", "roll repeat"),
        "concatenate([A, B], K)",
        "stack([A, B], -1)",
        "flip(A, K)",
        "tile(A, 2)",
        "pad(A, 1)",
        "pad(A, 2, 'reflect')",
        "A.byteswap()",
        "packbits(A > B, K)",
    ],
    "pick": [
        "A[A > B]",
        "flatnonzero(A > B)",
        "nonzero(A > B)[K]",
        "take(A, ORDER, K)",
        "take(A, ORDER[::3], K)",
        "take(A, PLACES)",
        "compress(ORDER % 2 == 0, A, K)",
        "delete(A, ORDER[::3], K)",
        "take_along_axis(A, argmax(B, K, keepdims=True), K)",
    ],
    "scatter": [
        "c = A.copy(); c[A > B] = 0; c",
        "c = A.copy(); c[A > B] = B[A > B]; c",
        "c = zeros(A.size, A.dtype); c[PLACES] = A.ravel(); c",
        "c = A.copy(); put(c, PLACES[::100], 1); c",
        "c = zeros(A.shape, A.dtype); moveaxis(c, K, 0)[ORDER] = moveaxis(A, K, 0); c",
        "c = zeros(1000, WIDE); add.at(c, PLACES % 1000, A.ravel()); c",
    ],
    "order": [
        *each("{}(A, K)", "sort median"),
        "argsort(A, K) => take_along_axis(A, r, K)",
        "partition(A, 1, K) => take(r, 1, K)",
        "partition(A, A.shape[K] // 2, K) => take(r, A.shape[K] // 2, K)",
        "take(argpartition(A, -3, K), [-3], K) => take_along_axis(A, r, K)",
        "quantile(A, 0.9, K)",
        "unique(A)",
        "searchsorted(sort(B.flat[:1000]), A)",
        "isin(A, B.flat[:1000])",
        "histogram(A, 100)[0]",
        "bincount(A.ravel() % 100)",
    ],
}


@dataclass
class Case:
    template: str
    dtype: str
    other: str
    shape: list[int]
    layout: str
    axis: int
    wide: bool  # values of either sign and many sizes, rather than small positive ones

    def filled(self, text: str) -> str:
        words = {name: name.lower() + self.layout for name in "AB"} | {name: name.lower() for name in ("ROW", "ORDER", "PLACES")}
        words |= {"K": str(self.axis), "OTHER": self.other, "WIDE": "complex128" if "complex" in self.dtype else "float64"}
        return re.sub(r"\b[A-Z]+\b", lambda match: words.get(match[0], match[0]), text)

    def __str__(self) -> str:
        return f"{'wide ' * self.wide}{self.dtype} {'x'.join(map(str, self.shape))} `{self.filled(self.template.split(' =>')[0])}`"

    def imports(self) -> str:
        return "from numpy import *\n" + "from scipy import special\n" * ("special" in self.template) + "seterr(all='ignore')\n"

    def source(self) -> str:
        """Returns Python that leaves the result in r."""
        *statements, result = self.filled(self.template.split(" =>")[0]).split("; ")
        return "\n".join([*statements, f"r = {result}\n"])

    def comparable(self, result: np.ndarray, inputs: dict[str, np.ndarray]) -> np.ndarray:
        return np.asarray(eval(self.filled(self.template.partition("=> ")[2] or "r"), vars(np) | inputs | {"r": result}))

    def values(self, rng: np.random.Generator, shape: list[int]) -> np.ndarray:
        """Repeats a random block of prime length."""
        dtype, count = np.dtype(self.dtype), min(math.prod(shape), 1_000_003)
        real, imaginary = rng.normal(0, 30, (2, count)) if self.wide else rng.uniform(0.01, 1, (2, count))
        block: Any = {"f": real, "c": real + 1j * imaginary, "b": real > 0.5}.get(dtype.kind, real * 120)
        if self.wide and dtype.kind in "iu":
            block = rng.integers(0, 2**64, count, np.uint64)
        return np.resize(block.astype(dtype), shape)

    def inputs(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        seen = eval(f"a{self.layout}.shape", {"a": np.broadcast_to(0, self.shape)})
        makers: dict[str, Callable[[], np.ndarray]] = {
            "A": lambda: self.values(rng, self.shape),
            "B": lambda: self.values(rng, self.shape),
            "ROW": lambda: self.values(rng, [seen[-1]]),
            "ORDER": lambda: rng.permutation(seen[self.axis]),
            "PLACES": lambda: rng.permutation(math.prod(seen)),
        }
        return {word.lower(): make() for word, make in makers.items() if re.search(rf"\b{word}\b", self.template)}


def is_defined(case: Case) -> bool:
    """Tries a case on small arrays, as NumPy refuses many dtypes, unless its results are known to be of no use."""
    kind, small = np.dtype(case.dtype).kind, replace(case, shape=[8] * len(case.shape))
    unfit = {
        "astype": case.wide and kind in "fc" and np.dtype(case.other).kind in "iu",  # C has no one result for an overflow
        "quantile": case.wide and kind == "i",  # NumPy's overflows
        "special": kind == "c",  # gpuarr refuses it
        "tril": len(case.shape) == 1,  # it would be the square of the length
    }
    if any(is_unfit and word in case.template for word, is_unfit in unfit.items()):
        return False
    with warnings.catch_warnings(action="error"):
        try:
            exec(small.imports() + small.source(), small.inputs(np.random.default_rng(0)))
        except (TypeError, ValueError, Warning):
            return False
    return True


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
    """Gives a case whose arrays A and B have about some bytes each."""
    family = rng.choice(families)
    while True:
        template, dtype, other = rng.choice(FAMILIES[family]), rng.choice(DTYPES), rng.choice(DTYPES)
        shape = draw_shape(rng, size // max(np.dtype(dtype).itemsize, 8 * ("PLACES" in template)))
        case = Case(template, dtype, other, shape, rng.choice(LAYOUTS), rng.randrange(len(shape)), rng.random() < 0.5)
        if is_defined(case):
            return case
