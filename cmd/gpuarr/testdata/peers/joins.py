"""Strings, dates and records are joined, cast and taken apart as NumPy does it."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from common import Array, gpuarr, noise, rng, saved


def sample(shape: tuple[int, ...], dtype: Any) -> Array:
    a = np.zeros(shape, dtype)
    if a.dtype.names:
        for name in a.dtype.names:
            a[name] = sample(a[name].shape, a.dtype[name].base)
    elif a.dtype.kind in "SU":
        a[...] = rng.choice(["", "a", "bc", "defgh"], shape)
    elif a.dtype.kind in "Mm":
        a[...] = np.where(rng.random(shape) < 0.1, -(2**63), rng.integers(-200, 200, shape)).astype(a.dtype.newbyteorder("="))
    else:
        a[...] = rng.integers(0, 100, shape)
    return a


padded = np.dtype({"names": ["a", "b"], "formats": ["u1", ">f4"], "offsets": [1, 4], "itemsize": 12})
FAMILIES: list[list[Any]] = [
    ["S1", "S5", "U2", ">U5", "U3"],
    ["M8[Y]", "M8[3M]", "M8[W]", ">M8[D]", "M8[15s]", "M8[10s]", "M8[ns]"],
    ["m8[Y]", "m8[M]"],
    ["m8[W]", ">m8[h]", "m8[us]"],
    [padded, [("a", "i2"), ("b", "f8")]],
    [
        [("in", padded, 2), ("s", "U1", (2, 2)), ("t", "M8[D]")],
        [("in", [("a", "f2"), ("b", "f4")], 2), ("s", ">U3", (2, 2)), ("t", "M8[s]")],
    ],
]
for family in FAMILIES:
    for first, second in itertools.product(family, repeat=2):
        a, b = sample((3, 40), first), np.asfortranarray(sample((3, 500), second))
        np.save("a.npy", a)
        np.save("b.npy", b)
        joined = gpuarr("concatenate", "a.npy", "-", "--axis", 1, "--memory", "64K", stdin=Path("b.npy").read_bytes())
        assert joined == saved(np.concatenate([a, b], 1)), (first, second)
        t = np.dtype(second)
        want = np.zeros(a.shape, t)  # astype leaves padding unset
        want[...] = a
        got = gpuarr("astype", "a.npy", t.descr if t.names else t.str)
        assert got == saved(want), (first, t)

times = sample((50,), ">M8[s]")
assert gpuarr("astype", "-", "int64", stdin=saved(times)) == saved(times.astype("i8"))
assert gpuarr("astype", "-", "m8[ms]", stdin=saved(np.arange(5, dtype="i2"))) == saved(np.arange(5).astype("m8[ms]"))
assert b"out of the range" in gpuarr("astype", "-", "M8[ns]", stdin=saved(np.array(["3000"], "M8[s]")), status=1)
assert b"not ASCII" in gpuarr("astype", "-", "S", stdin=saved(np.array(["é"])), status=1)

records = noise((4, 5), [(("title", "x"), ">i2"), ("in", padded, (2, 3)), ("none", "f4", 0)])
for name in "x", "title", "none":
    assert gpuarr("index", "-", repr(name), stdin=saved(records)) == saved(records[name]), name
inner = gpuarr("index", "-", '"in"', stdin=saved(records))
assert gpuarr("index", "-", '"b"', stdin=inner) == saved(records["in"]["b"])
