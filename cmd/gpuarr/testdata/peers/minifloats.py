"""Casts of bfloat16 and the float8 types give the bits that ml_dtypes gives."""

import ml_dtypes
import numpy as np
from common import Array, gpuarr, noise, saved

SMALL = [np.dtype(t) for t in (ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)]
NUMERIC = [np.dtype(t) for t in "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16 >f4".split()]


def every(t: np.dtype[np.generic]) -> Array:
    return np.arange(256**t.itemsize).astype(f"u{t.itemsize}").view(t)


def check(a: Array, to: np.dtype[np.generic]) -> None:
    flags = ["--from", a.dtype.name] if a.dtype in SMALL else []
    want = a.astype(to)
    got = gpuarr("astype", "-", to.name if to in SMALL else to.str, *flags, stdin=saved(a))
    if got != saved(want):
        bits = f"V{to.itemsize}"
        wrong = np.frombuffer(got[128:], bits) != want.view(bits)
        raise AssertionError(
            f"{a.dtype} to {to}: {a[wrong][:5]} gave {np.frombuffer(got[128:], bits)[wrong][:5]}, not {want.view(bits)[wrong][:5]}"
        )


# Every way to round: each bfloat16, and what lies just past it, around the halfway point and just short of the next.
singles = (np.arange(2**16, dtype="u4")[:, None] << 16 | np.array([0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF], "u4")).ravel().view("f4")
for small in SMALL:
    for t in NUMERIC + SMALL:
        a = every(small)
        if t.kind in "iu":  # C leaves the other numbers undefined
            wide = a.astype("f8")
            a = a[(wide >= np.iinfo(t).min) & (wide < np.iinfo(t).max)]
        check(a, t)
    for t in NUMERIC:
        if t.kind == "b":
            check(np.array([False, True]), small)
        elif t.itemsize <= 2:
            check(every(t), small)
        elif t.kind in "iu":
            check(np.concatenate([noise(5000, t) >> noise(5000, "u1") % (8 * t.itemsize), np.array([2**30 + 2**22 + 1], t)]), small)
        else:
            check(singles.astype(t), small)
    check(singles.astype("f8") * (1 + 1e-12), small)
