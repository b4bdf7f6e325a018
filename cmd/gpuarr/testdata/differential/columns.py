"""Loops over the columns of a matrix, which get cached, with other uses of the same memory in between."""

import numpy as np
from harness import FAILURES, differs, gpuarr

PRELUDE = """
import numpy as np
def made(shape, modulus, dtype):
    return ((np.arange(np.prod(shape)) * 5 + 3) ** 2 % 1009 % modulus).reshape(shape).astype(dtype)
def note(value):
    log.append(np.array(value).astype("c16").ravel()[::5])
log = []
"""
# In each, j and k are columns and i is a row.
BY_COLUMNS = """
a[:, j] = a[:, k] - a[:, j]
a[:, j] -= b[:, k]
a[:, j] = i
b[:, k] = a[::-1, j]
a[::-1, j] = a[:, k] + 1
a[i:, j] += a[i:, k]
a[1:, j] = a[:-1, j]
a[:70, j] = b[-70:, k] * 2
a[:, j], a[:, k] = a[:, k].copy(), a[:, j].copy()
a[:, j] = np.roll(b[:, k], 3)
a[:, k] = np.where(a[:, j] == 1, b[:, j], 2)
a[i, j] = b[i, k] + a[i - 1, j]
kept -= a[:, j]
note(a[:, j] @ b[:, k])
note(a[:, j].sum() + a[i, j])
note(np.sort(a[:, j]))
note(np.concatenate([a[:, j], b[::-1, k]]))
note(kept)
""".strip().splitlines()
OTHERS = """
a[i] = b[i] + a[i - 1]
a[:9, j] = a[j, :9]
a[:16, j] += a[:16, j] + a[j, :16]
a[::2, k] = 1
a[:, 2:5] = a[:, 3:6]
a[[1, i], j] = 3
a[a == 2] = 1
a.reshape(-1)[i::32] = 2
a.T[j] = b.T[k]
a.view("u1")[:, j] = 0
a.view("u1")[i, j] = 0
a[:, j] = a.sum(axis=1).real % 5
a = a[::-1].copy()
kept = a[:, k]
note(a.view("u1")[i, j] * 0 + a[i, j])
note(a[i])
note(a[:, j][np.arange(5) * 2])
note([x for x in a[:6, j]])
note(np.cumsum(a, axis=0)[-1])
note(np.tile(a, 2)[i])
""".strip().splitlines()


def check(rng, size):
    for _ in range(size):
        shape, dtype = (
            (int(rng.choice([128, 320, 4800])), int(rng.choice([16, 41]))),
            rng.choice(["f8", "f8", "f4", "i2", "i8", "c16"]),
        )
        lines = [
            PRELUDE,
            f"a, b = made({shape}, 5, '{dtype}'), made({shape}, 3, '{dtype}')",
            "kept = a[:, 3]",
            "for n in range(150):",
        ]
        lines += [f" i, j, k = n * 7 % 100, n * {rng.choice([1, -1, 5])} % {shape[1]}, n // 9 % {shape[1]}"]
        body = [f" {line}" for line in rng.choice(BY_COLUMNS, 4)]
        body += [f" if n > 40 and n % {rng.choice([1, 2, 17])} == 0: {line}" for line in rng.choice(OTHERS, 3)]
        # The numbers stay small, so that sums are exact.
        body += [f" {name}[:, {column}] = {name}[:, {column}].real % 5" for name in "ab" for column in "jk"]
        lines += [
            *map(str, rng.permutation(body)),
            " kept[:] = kept.real % 5",
            " if n % 8 == 0 and n > 70: a[:] = a.real % 5",
            "note(0)",
        ]
        names = {}
        exec("\n".join(lines), names)
        flags = ["--memory", "8M"] if rng.integers(4) == 0 else []
        got = gpuarr(lines, {}, ["a", "b", "np.concatenate(log)"], *flags)
        want = [names["a"], names["b"], np.concatenate(names["log"])]
        found = [got] if isinstance(got, str) else [differs(x, y, zeros=False) for x, y in zip(got, want, strict=True)]
        if any(found):
            FAILURES.append("\n".join([*lines[1:], *flags, *filter(None, found)]))
