"""Python's own part of the language: each snippet must print what Python prints."""

import contextlib
import io
import subprocess
from pathlib import Path

import numpy as np
from harness import FAILURES

SNIPPETS = r"""
print(7 // -2, -7 % 2, 7 / 2, 2 ** -1, 2 ** 70, -2 ** 2, 1 << 70 >> 69, ~5, 6 & 3 | 8 ^ 1, 0 / -5, True + True, True & False)
print(7.5 // 2, -7.5 % 2, 1e16, 1e-5, 0.1 + 0.2, 10.0 ** 22, 2 ** 0.5, 1 / 3, -0.0, 1e308 * 10, (1 + 2j) * 3j, (1 + 1j) ** 2)
print(1 < 2 < 3, 1 < 2 > 5, 2 ** 53 + 1 == 2.0 ** 53, 1 != 1.0, 1 >= 1, 2 <= 1, 1 > 1, 1 < 1, np.nan == np.nan, "a" < "b", 1j == 1j)
print(0 or "x", 1 and [], not 0, 5 if 0 else 6, None is None, 3 in [1, 3], 3 not in range(3), "b" in "abc", (1, 2) == (1, 2))
print([1, 2] + [3], (1,) * 3, "ab" * 2, [1, (2.5, "it's"), None], (), [0, 1, 2, 3][::-2], "héllo"[1:3], len("hé"), [1] == (1,))
print("a\tb\\n\x41\u00e9\101", r"\n", 'x' "y", 1_000, 0x1F, 0b11, 0o7, 1., .5e1, sep="|", end="!\n")
print(int(-2.9), int("42"), float("1e3"), float(3), str(1.5), complex(1, 2), list(range(5, 0, -2)), tuple("ab"), len(range(0)))
print(list(zip([1, 2, 3], "ab")), list(enumerate("ab", 1)), list(reversed((1, 2))), [i * j for i in range(3) if i for j in (1, 2)])
a, (b, c) = 1, [2, 3]; a, b = b, a; x = y = [1]; x += [2]; y.append(3); x[0] = 9; i = 5; z = [i for i in x]; print(a, b, c, y, i, z)
n = 7; print(f"{n:03}|{n:+d}|{n:>5}|{n:<5}|{n:*^6}|{-n:05}|{255:#x}|{n:b}|{1234567:,}|{n:{n}}|{n=}|{n!r:4}|{'a':>3}|{{}}")
print(f"{True} {'abc':.2}")
x = 1234.5678; print(f"{x:.2f}|{x:10.3e}|{x:g}|{x:.3}|{x:.5}|{x:.4}|{x:,.1f}|{0.256:.1%}|{-x:012.1f}|{np.inf:5f}|{2.0:.3}|{x:12}")
print(f"{np.float32(0.1)} {np.arange(3)} {np.arange(4).mean():.2f} {np.int8(3):02} {1e-7:G} {100000.0:g} {1e6:g} {3:.1f}")
a = np.arange(6).reshape(2, 3); print(a, a.shape, a.dtype, a.T.shape, len(a), a.nbytes, a[1, 2], a.sum() / 4, [a.max(), a.any()])
a = np.linspace(0, 1, 2000); print(a, a.astype("f4")[3], a.dtype == np.float64, a.dtype != "f4", np.float32, a.dtype.itemsize)
a = np.zeros(4); b = a[::2]; b += 1; s = a.sum(); t = s; s += 1; e = a[0]; a[0] = 5; print(a, b, s, t, e)
a = np.zeros(6, int); b = a.reshape(2, 3); b.T[1] = 7, 8; c = a.copy(); c[:] = 1; a[a == 0] -= 1; print(a, b, c)
a = np.arange(6.0); x, y = np.split(a, 2); x *= y; np.asarray(a)[-1] = 0; print(a, a[a.argmax()], np.zeros(a[2:3].astype(int)))
np.save("kept", np.arange(3)); a = np.load("kept.npy"); a += 1; np.save("kept.npy", a * 2); print(np.load("./kept.npy"), a)
np.savez("z", np.ones(2), b=np.arange(2)); z = np.load("z.npz"); print(z.files, z["b"], "b" in z, [z[k].size for k in z])
np.arange(4, dtype="i2").tofile("r.bin"); print(np.fromfile("r.bin", "u1", 3, offset=2), np.fromfile("r.bin", dtype="i4"))
import numpy; from numpy import float32 as f, pi; a = [np.ones(2), np.zeros(2)]; print(numpy.add(*a), f(pi), np.array(a)[:, 0])
import numpy as np; print((np.ones(2, "f4") * abs(-0.1)).dtype, pow(2, 70), bool(np.ones(1)) + bool([0]), np.zeros(1, bool))
z = zip([1, 2], "ab"); x = [1, 2]; x += np.array([3, 4]); print(list(z), list(z), x, float("-0"), list(range(9)[1::3]))
a = np.zeros(3, "f4"); b = np.float32(a); b += 1; c = np.array(1.0); d = np.flip(c); d += 1; print(a, c, d)
c = np.float64(1)[...]; d = c; c += 1; print(d, np.arange(0, np.float32(0.3), 0.1), np.arange(np.uint64(3)))
a = np.zeros((4, 4)); a[1].reshape(2, 2)[0, 0] = 9; t = a[2:].reshape(-1, 2); a[:1] = 1; t[3] = 5; print(a, t.sum())
r = np.load("records.npy"); x = r[0]; r["y"] = [[1, 2], [3, 4]]; r["x"] = 7; print(x, r); r[0] = r[1]; print(x)
np.savez("y", a=np.ones(1), allow_pickle=False); print(np.load("y.npz").files, (np.ones(1, "f4") * (1j * np.float64(2))).dtype)
m = np.arange(9e4); x = [m * m, m / 3]; k = np.argmax([x[0].sum(), x[1].sum()]); int(k); x[1], x[k] = x[k], x[1]; print(x[0].max())
""".strip().splitlines()

SNIPPETS.append("""
total = 0
for i, row in enumerate(np.arange(12).reshape(4, 3)):
    if i == 0:
        continue
    elif row.sum() > 25:
        break
    else:
        row += i  # a view of nothing that is kept
    total += int(row[0]) + \\
        len(row)
u = np.ones(5)
while u.max() < 100 and True:
    u[1:] += u[:-1]
    print(u[-1])
print(total, u)
a, more = np.arange(5), [1, 2]
for i, v in enumerate(a[:-1]):
    a[i + 1] += v
for i, v in enumerate(more):
    more += [v + 2] * (i < 2)
print(a, more)
""")


def check(_rng, size):
    np.save("records.npy", np.zeros(2, [("x", "u1"), ("y", "f4", 2)]))
    for text in SNIPPETS[:size]:
        Path("script.py").write_text(text)
        done = subprocess.run(["gpuarr", "run", "script.py"], capture_output=True, text=True)
        with contextlib.redirect_stdout(io.StringIO()) as want:
            exec(text, {"np": np})
        if done.stdout != want.getvalue():
            FAILURES.append(f"{text}\ngot:  {done.stdout}{done.stderr}\nwant: {want.getvalue()}")
