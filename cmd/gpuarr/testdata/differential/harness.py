"""What the sections share."""

import os
import subprocess
import warnings
from pathlib import Path

import numpy as np

TYPES = [np.dtype(code) for code in "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split()]
FAILURES = []
warnings.simplefilter("ignore")


def gpuarr(lines, inputs, results, *flags, **env):
    """Runs some lines over saved arrays. It gives the arrays that are named in results, or else the error."""
    for name, a in inputs.items():
        np.save(f"in-{name}.npy", a)
    script = [f"{name} = np.load('in-{name}.npy')" for name in inputs] + lines
    script += [f"np.save('out-{i}.npy', {result})" for i, result in enumerate(results)]
    Path("script.py").write_text("\n".join(script))
    done = subprocess.run(["gpuarr", "run", "script.py", *flags], capture_output=True, text=True, timeout=600, env=os.environ | env)
    if done.returncode:
        assert done.returncode == 1 and "internal error" not in done.stderr, (script, flags, done.stderr)
        return done.stderr
    return [np.load(f"out-{i}.npy") for i in range(len(results))]


def parts(a):
    return np.stack([a.real, a.imag], -1) if a.dtype.kind == "c" else a


def differs(got, want, zeros=True):
    """Says how two arrays differ. Any NaN is as good as another, and with zeros unset so is either zero."""
    want = np.asarray(want)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"got {got.dtype} {got.shape}, want {want.dtype} {want.shape}"
    got, want = parts(got), parts(want)
    wrong = got != want
    if got.dtype.kind == "f":
        wrong = (wrong | zeros & (np.signbit(got) != np.signbit(want))) & ~(np.isnan(got) & np.isnan(want))
    if wrong.any():
        at = tuple(np.argwhere(wrong)[0].tolist())
        return f"{wrong.sum()} differ; at {at} got {got[at]!r}, want {want[at]!r}"
    return None


def ulps(got, true, least=0):
    """The error of each element, in units in the last place of the true value's magnitude, or of least if that is more."""
    info, rounded = np.finfo(got.dtype), true.astype(got.dtype)
    size = np.clip(np.abs(true), least, info.max)
    unit = np.maximum(np.ldexp(np.longdouble(1), np.frexp(size)[1] - 1 - info.nmant) * (size > 0), info.smallest_subnormal)
    beyond = np.longdouble(info.max) * (1 + np.longdouble(info.eps) / 2)
    near = np.where(np.isinf(got) & np.isfinite(true), np.sign(got) * beyond, got) if got.dtype.kind == "f" else got
    error = np.nan_to_num(np.abs(near - true) / unit, nan=np.inf, posinf=np.inf)
    return np.where((got == rounded) | np.isnan(got) & np.isnan(true), 0, error)


def moderate(rng, shape, dtype):
    """Small numbers, with which sums and products are exact or round alike."""
    values = rng.integers(-9, 10, shape) if dtype.kind != "u" else rng.integers(0, 20, shape)
    if dtype.kind == "c":
        values = values + 1j * rng.integers(-3, 4, shape)
    return np.asarray(values > 0 if dtype.kind == "b" else values / 2 if dtype.kind == "f" else values).astype(dtype)
