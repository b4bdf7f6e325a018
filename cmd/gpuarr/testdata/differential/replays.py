"""Calls that a loop repeats until they are replayed. Each must give the bits that it gave at first, and NumPy's result."""

import numpy as np
from harness import FAILURES, differs, gpuarr

PRELUDE = """
import numpy as np
def made(seed, n, r, dtype):
    rng = np.random.default_rng(seed)
    a, b, m = (rng.normal(size=shape) * 3 for shape in ((n, 2), n, (r, r)))
    if seed == 3: a[1], m[0] = np.nan if dtype[0] == "f" else 0, 0
    k = rng.integers(-1 if seed == 2 else 0, 3 + seed // 4, n)
    m, c = m + 20 * np.eye(r) * (seed != 3), m + 1j * m[::-1].T * (seed != 3)
    return a.astype(dtype)[:, 1], b.astype(dtype), m.astype(dtype), c, k
def flat(result):
    if isinstance(result, (tuple, list)):
        return np.concatenate([flat(x) for x in result])
    values = np.array(result, "c16").ravel()
    if isinstance(result, np.ndarray):
        values = np.concatenate([values, [result.itemsize, result.ndim, result.flags.writeable]])
    return values
log = []
"""
# Only the last of the statements on a line gives a result.
CALLS = """
np.linspace(0, 1, n)
np.linspace(0, seed % 2, 5, retstep=True)
x = np.linspace(0, 1, n); x[seed % n] = 9; x
x = np.tile(a, 2); y = np.tile(a, 2); x += 1; (x, y, a)
x = np.ascontiguousarray(b); x[0] = x[0] * -1; y = b.copy(); x[0] = x[0] * -1; y
x = np.ravel(m[:, ::2]); x[0] = 1; (x, m)
x = a.copy(); np.nan_to_num(x, copy=False); x
x = np.zeros(n); np.cumsum(b, out=x); x
x = np.array([a, b]); (x, x.base is None, x[1].base is x)
np.percentile(a, [25, 60])
np.median(m, axis=0)
np.convolve(b, b[:3], "same")
np.logaddexp.reduce(b / 2)
np.logaddexp2.reduce(m / 2, axis=1)
np.maximum.accumulate(a + b)
np.cumsum(m, axis=0)
m.std(axis=0), m.var(), m.prod(axis=1) > 0
np.nanmean(a), np.nanmax(a), np.nansum(m, axis=0, keepdims=True)
np.average(b, weights=np.abs(b) + 1)
np.interp(b, np.arange(n) - 4, b)
np.unique(k, return_counts=True)
np.repeat(b, np.abs(k))
np.power(2, k + 1), 3 ** (k + 1)
np.dot(c, c.T), c[:, 1:] @ c[1:, ::2], c[0] @ c, c.astype('c8') @ c.astype('c8') / 1e9
np.take_along_axis(b, k + n - 3, 0)
np.histogram(b, 4)
np.array([a, b]), np.concatenate([[0], a]), np.insert(b, 1, 2)
np.triu(m), np.triu(m.T), np.pad(m, 1, mode="edge"), np.meshgrid(b[:3], a[:2])
np.sort(m), np.argsort(m, kind="stable"), np.sort(a), np.argsort(k, kind="stable"), np.sort(m, axis=0), np.median(b)
np.einsum("ij,j->i", m, m[1]), np.inner(m, m), np.vdot(c, c)
np.cumsum(m.T), np.cumsum(m[::-1].T[1:], 0), np.tile(m.T, 2), np.repeat(np.broadcast_to(m[1], (2, r)), 2, 1)
m.T.astype('f8').T.ravel(), np.cumsum(m + m.T, 1), np.copy(m.T)
np.cov(b, k), np.linalg.matrix_power(m / 9, 3)
np.linalg.solve(m, m[1])
np.linalg.inv(c)
np.linalg.solve(c, m[1]), np.linalg.solve(m, c[:, :2])
np.linalg.lstsq(m[:, 1:], m[:, 0])[::2]
np.allclose(a, a), np.isin(k, [1, 3]), np.round(b, 1), np.searchsorted(np.arange(9), b)
c[1] * c[2] - c[0, 1], 2.5 * c[:2] + c[1, 1] * 1j, c[1, 0] * c[0, 2] - b[0], k[0] - c[1]
b.reshape(-1, 1), m.reshape(1, -1)[:, 1:], m[1:].ravel(), m.T.reshape(-1), a.reshape(1, n, 1)
""".strip().splitlines()
SEEDS, ROUNDS = 5, 12


def check(rng, size):
    for number in range(size):
        call, dtype = CALLS[number % len(CALLS)], rng.choice(["f8", "f8", "f4", "i4"])
        *statements, result = call.split("; ")
        lines = [PRELUDE, f"n, r = {rng.choice([4, 37, 700])}, {rng.choice([3, 4, 19])}"]
        lines += [f"given = [made(seed, n, r, '{dtype}') for seed in range({SEEDS})]", f"for turn in range({SEEDS * ROUNDS}):"]
        lines += [f" seed = turn % {SEEDS}", " a, b, m, c, k = given[seed]", " try:", *(f"  {s}" for s in statements)]
        lines += [
            f"  log.append(flat(({result})))",
            " except (ValueError, IndexError, np.linalg.LinAlgError): log.append(flat(-7))",
        ]
        names = {}
        exec("\n".join(lines), names)
        got = gpuarr(lines, {}, [f"np.concatenate(log).reshape({ROUNDS}, -1)"])
        if isinstance(got, str):
            fault = got
        else:
            rounds, want = got[0], np.concatenate(names["log"][:SEEDS])
            fault = differs(rounds, np.broadcast_to(rounds[0], rounds.shape))
            tolerance = 1e-3 if dtype == "f4" else 1e-9
            if want.shape != rounds[0].shape or not np.allclose(rounds[0], want, tolerance, tolerance, equal_nan=True):
                fault = "NumPy's result is another"
        if fault:
            FAILURES.append(f"{call}\n{lines[1]}, {dtype}\n{fault}")
