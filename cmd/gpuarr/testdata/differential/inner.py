"""Random bodies of inner loops, which run often enough to be compiled for their types, and whose types then change."""

from harness import FAILURES, differs, gpuarr

TYPES = ["f8", "f8", "f4", "f4", "i8", "i8", "i4", "i1", "u1", "u4", "?", "f2"]
PRELUDE = """
import math
import numpy as np
from types import SimpleNamespace
def made(shape, modulus, dtype):
    return ((np.arange(np.prod(shape)) * 5 + 3) ** 2 % modulus - 2).reshape(shape).astype(dtype)
def note(place, value):
    if isinstance(value, np.ndarray):
        log.append(f"{place} {value.dtype} {value.shape} {(value.astype('f8') + 0).ravel().tolist()[::7]}")
    else:
        log.append(f"{place} {type(value).__name__} {value if isinstance(value, (int, str)) else complex(value) + 0}")
def mix(x, y, k=2):
    "A function that is taken in."
    z = x * k
    y = z - y
    return y if y > p["h"] else x
def pick(a, i): return a[i] * 2
log, order, word = [], np.arange(300)[::-1] % 7 - 3, "abracadabra"
rows, p, q = [[1, 2.5, 3], [4, 5, True]], {"k": 2, "h": 0.5}, SimpleNamespace(k=3, h=-1.5)
"""


def index(rng):
    return rng.choice(["i % 5", "j", "-j", "j - 1", "j + 1", "2", "-1", "order[i]", "i // 3 - 4", "min(j, order[j])"])


def number(rng, depth):
    name = rng.choice(list("ab"))
    if depth == 0:
        elements = [f"{name}[{index(rng)}, {index(rng)}]", f"{name}[{index(rng)}][j]", f"v[{index(rng)}]"]
        others = (
            "i j x y 0 1 3 -2 200 0.5 -0.25 True rows[i%2][j%3] p['k'] p['h'] q.k q.h len(v) len(rows) a.shape[1] (2**62) z.real"
        )
        return rng.choice(elements * 4 + others.split())
    x, y = (number(rng, int(rng.integers(depth))) for _ in "xy")
    small = vector(rng, "3", depth - 1)
    return rng.choice(
        [f"({x} {op} {y})" for op in "+ + - - * * / // % & | ^ >> < <= == !=".split()]
        + [f"{f}({x})" for f in "abs int float round - ~ math.floor math.sqrt np.abs np.floor np.sign".split()]
        + [f"{f}({x}, {y})" for f in "min max max np.maximum math.copysign".split()]
        + [f"({x} if {test(rng, depth - 1)} else {y})", f"({x} << j)", f"({x}) ** 2", f"max({x}, {y}, 0)", f"(z * z + {x})"]
        + [f"mix({x}, {y})", f"mix(mix({x}, 1), j, {y})", f"pick(v, {index(rng)})", "pick(rows[i % 2], j)", "pick(a, j)[1]"]
        + [f"np.{f}({small} > 1)" for f in "sum any all".split()]
        + [f"np.{f}({small})" for f in "max min argmax".split()]
        + [f"({vector(rng, '4', 0)}).{f}()" for f in "sum mean".split()]
        + [f"({vector(rng, n, 0)} @ {vector(rng, n, 0)})" for n in ("3", "j", "40", "280")]
        + [f"np.dot({small}, v[:3] * 2)", f"np.linalg.norm({vector(rng, '40', 0)} * math.pi) // 1", f"abs(z**3 - {x}) // 1"]
        + [f"np.linalg.norm({name}[j, :5]) // 1", f"({x}) ** q.k", f"complex({x}, j).imag", f"math.pow({x}, 2)"]
    )


def test(rng, depth):
    x, y = number(rng, depth), number(rng, 0)
    return rng.choice(
        [f"{x} < {y}", f"0 <= {x} < {y}", f"not {x}", f"j > 1 and {x} >= {y}", f"word[j] == word[{index(rng)}] or {x}"]
    )


def vector(rng, length, depth):
    """One of some length."""
    name = rng.choice(list("ab"))
    if depth == 0:
        views = [f"{name}[{index(rng)}, :{length}]", f"{name}[:{length}, {index(rng)}]", f"v[j : j + {length}]"]
        return rng.choice(views * 2 + [f"{name}[j][::-1][:{length}]", f"v[{length}:0:-1]", f"v[order[:{length}]]"])
    x, y = vector(rng, length, depth - 1), rng.choice([vector(rng, length, 0), number(rng, 0)])
    return rng.choice(
        [f"({x} {op} {y})" for op in "+ - * / > &".split()]
        + [f"({y} - {x})", f"-{x}", f"abs({x})", f"({x}) ** 2", f"np.minimum({x}, {y})", f"np.where({x} > 1, {y}, 2)"]
    )


def statement(rng, place):
    name, length, op = rng.choice(list("ab")), rng.choice(["3", "j", "33", "280"]), rng.choice(["", "", "+", "-"])
    value, line = number(rng, int(rng.integers(1, 3))), vector(rng, length, int(rng.integers(3)))
    patch = f"a[j : j + 3, None, :2] * b[:4, j : j + 2] + {number(rng, 0)}"
    return rng.choice(
        [
            f"note({place}, {value})",
            f"note({place}, {value})",
            f"note({place}, {line})",
            f"note({place}, {patch})",
            f"note({place}, 1 if {test(rng, 1)} else word[j])",
            f"{rng.choice(list('xy'))} {op}= {number(rng, 0)} % 5",
            f"rows[i % 2][j % 3] {op}= {number(rng, 0)} % 3",
            f"{name}[{index(rng)}, {index(rng)}] {op}= abs({number(rng, 0)}) // 1 % 4",
            f"{name}[j, j] = max(0, {number(rng, 0)} % 3)",
            f"{name}[{index(rng)}, :{length}] {op}= ({line}) > 1",
            f"{name}[:{length}, {index(rng)}] {op}= {vector(rng, length, 0)} > 2",
            f"{name}[:280, i + 215] = {name}[:280, i + 215] > {rng.choice(['a', 'b'])}[:280, {index(rng)}]",
            f"note({place}, {name}[:280, i + 220] + {name}[:280, j])",
            f"{name}[1:4, j : j + 2] = abs({name}[:3, j + 1 : j + 3])",
            f"v[:{length}] = {rng.choice(['2', 'j', 'v[1]', f'v[1 : {length} + 1]'])}",
        ]
    )


def check(rng, size):
    for _ in range(size):
        arrays = "a, b, v = made((290, 300), 7, '{}'), made((290, 300), 5, '{}'), made(300, 11, '{}')"
        first = [TYPES, ["f8"], ["i8", "i4"]][rng.integers(3)]
        lines = ["def run():", " " + arrays.format(*rng.choice(first, 3)), " x, y, z = 1, 0.5, 1 + 2j", " for i in range(80):"]
        lines += ["  j = i * 3 % 7", "  if i == 45: " + arrays.format(*rng.choice(TYPES, 3))]
        for place in range(12):
            lines += ["  try: " + statement(rng, place), f"  except (ArithmeticError, IndexError): note({place}, 'error')"]
        lines += [" return a, b, v", "a, b, v = run()"]
        compare([PRELUDE, *lines])


def compare(lines):
    """Statements that NumPy refuses are left out, as those are not all errors that a script can catch here."""
    while True:
        names = {}
        try:
            exec("\n".join(lines), names)
            break
        except (TypeError, ValueError) as error:
            line = error.__traceback__.tb_next.tb_next.tb_lineno
            lines[line - PRELUDE.count("\n") - 1] = "  try: pass"
    got = gpuarr(lines, {}, ["a", "b", "v", "np.array(log + [''])"])
    if isinstance(got, str):
        FAILURES.append("\n".join([*lines[1:], got]))
        return
    found = [differs(x, names[name], zeros=False) for x, name in zip(got, "abv", strict=False)]
    found += [f"got {x}, want {y}" for x, y in zip(got[3], names["log"], strict=False) if x != y][:1]
    if any(found):
        FAILURES.append("\n".join([*lines[1:], *filter(None, found)]))
