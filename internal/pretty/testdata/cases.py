"""Prints arrays of every kind, each with NumPy's text for it, as lines of JSON."""

import io
import json
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

rng = np.random.default_rng(int(sys.argv[1]))
SHAPES = [(), (), (), (0,), (2, 0), (1,), (3,), (40,), (3, 17), (2, 3, 4), (2, 1, 2, 9), (1001,), (6, 200), (11, 7, 15)]
UNITS = "Y M W D h m s ms us ns ps fs as 5s 3D".split()


def floats(shape: tuple[int, ...]) -> NDArray[Any]:
    spread = rng.choice([0, 0, 1, 3, 30])
    a = np.asarray(rng.normal(size=shape) * 10.0 ** (rng.integers(-6, 10) + spread * rng.normal(size=shape)))
    if rng.random() < 0.5:
        a = np.asarray(a.round(rng.integers(0, 5)))
    if rng.random() < 0.3:
        a = np.where(rng.random(shape) < 0.3, rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-4, 1000, 1], shape), a)
    return a


def values(t: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    a = np.zeros(shape, t)
    if t.names is not None:
        for name in t.names:
            a[name] = values(t[name].base, a[name].shape)
    elif t.kind == "c":
        a.real, a.imag = floats(shape), floats(shape)
    elif t.kind == "f" or t.type.__module__ != "numpy":
        a[...] = floats(shape).astype(t)
    elif t.kind in "iubMm":
        counts = rng.integers(-(10 ** rng.integers(1, 13)), 10 ** rng.integers(1, 13), shape)
        a[...] = np.where((t.kind in "Mm") & (rng.random(shape) < 0.1), -(2**63), counts).astype(t)
    elif t.kind == "U":
        a[...] = rng.choice(["", "a'b", "a\"'", "é\n", "\x1b\0x", "日本", "\ud800", "\U0001f600", "\\"], shape)
    else:
        a = np.frombuffer(rng.bytes(a.nbytes), t).reshape(shape)
    return a


def arrays() -> Iterator[NDArray[Any]]:
    record = [("a", "f4"), ("b", "?"), ("c", "S2", (2, 2)), ("d", [("x", ">i2"), ("y", "?", 2)]), ("e", "M8[D]"), ("f", "c8")]
    types: list[Any] = "? i1 u1 >i2 u4 i8 u8 S3 U3 >U3 V2".split() + [f"{kind}8[{unit}]" for kind in "Mm" for unit in UNITS]
    types += "f2 f4 >f4 f8 g c8 >c16 G".split() * 12
    types += [record, np.dtype(record, align=True), [("one", "f8")], ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn]
    for t in types:
        for shape in SHAPES:
            yield values(np.dtype(t), shape)
    yield values(np.dtype([("long", "i2", (7, 150))]), (2,))
    for half in np.arange(int(sys.argv[1]) % 7, 2**16, 7, dtype="u2").view("f2"):
        yield np.asarray(half)
    for t in "f2", "f4", "f8", "g":
        limits = np.finfo(t)
        yield from (np.asarray(np.ldexp(np.ones((), t), power)) for power in rng.integers(limits.minexp - 10, limits.maxexp, 40))
        yield np.array([limits.max, limits.tiny, limits.smallest_subnormal])


warnings.simplefilter("ignore")
for a in arrays():
    shown = a
    for axis, n in enumerate(a.shape):
        if a.size > 1000 and n > 6:
            shown = shown.take([0, 1, 2, -3, -2, -1], axis)
    descr = a.dtype.name if a.dtype.type.__module__ != "numpy" else str(a.dtype.descr) if a.dtype.names else a.dtype.str
    file = io.BytesIO()
    np.save(file, a)
    name = descr if descr == a.dtype.name else str(np.load(io.BytesIO(file.getvalue())).dtype)
    text = str(a).encode(errors="surrogatepass").hex()
    print(json.dumps({"descr": descr, "name": name, "shape": a.shape, "shown": shown.tobytes().hex(), "text": text}))
