"""Sorts, scans, counts and statistics, over many layouts and under small budgets, to the bounds of docs/algorithms.md."""

import numpy as np
from cases import bit_for_bit, check_cases, check_edges, exactly, within
from harness import TYPES, differs

REAL = [t for t in TYPES if t.kind != "c"]
NUMBERS = [t for t in REAL if t.kind != "b"]
WIDE = [np.dtype(code) for code in ("f4", "f8", "i2", "u8")]
OTHERS = [np.dtype(code) for code in ("U5", "S3", "S11", "M8[s]", "m8[D]")]
SHAPES = [(0,), (1,), (9,), (300,), (5000,), (3, 0), (4, 1), (7, 33), (70, 20), (3, 4, 5), (2, 2100, 3)]
LONG = [(40001,), (300000,), (3, 30011), (20000, 2), (700, 90)]
METHODS = (
    "linear lower higher nearest midpoint".split() * 2
    + """inverted_cdf averaged_inverted_cdf closest_observation
    interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased""".split()
)


def awkward(c, shape, dtype, special=(np.nan, -np.nan, 0.0, -0.0, np.inf, -np.inf)):
    """Elements with ties, extremes, NaNs of both signs and both zeros."""
    count, rng = int(np.prod(shape)), c.rng
    distinct = c.pick(2, 50, count + 1)
    if dtype.kind in "US":
        pool = np.array(
            [
                "".join(rng.choice(list("ab" + "\U0001f600\xe9" * (dtype.kind == "U")), rng.integers(12)))
                for _ in range(min(distinct, 300))
            ],
            dtype,
        )
    elif dtype.kind in "mM":
        pool = np.append(rng.integers(-(2**40), 2**40, distinct), -(2**63)).view(dtype)
    elif dtype.kind in "biu":
        pool = rng.integers(0, c.pick(2, 100, 2**64), distinct, "u8").astype(dtype)
    else:
        pool = np.append(rng.normal(size=distinct), special * c.pick(0, 1, 1 + distinct // 50)).astype(dtype)
        if dtype.kind == "c":
            pool.real, pool.imag = np.round(pool.real), rng.permutation(pool.real)
    a = rng.choice(pool, count)
    return c.pick(a, a, a, np.sort(a)[::-1]).reshape(shape)


def shape_and_axis(c, flat=True, empty=True):
    shape = c.pick(*(s for s in SHAPES + LONG if empty or 0 not in s))
    return shape, c.pick(*range(-1, len(shape)), *[None] * flat)


def sort(c):
    shape, axis = shape_and_axis(c)
    a = c.given(awkward(c, shape, c.pick(*TYPES, *OTHERS)))
    return f"np.{c.pick('sort', 'argsort')}({a}, {axis}, kind='stable')" + c.pick("", "", "[-9:]"), bit_for_bit


def other_sort(c):
    shape, axis = shape_and_axis(c, flat=False, empty=False)
    a, b = (c.given(awkward(c, shape, c.pick(*REAL, OTHERS[1]))) for _ in range(2))
    k = int(c.rng.integers(shape[axis]))
    return c.pick(
        f"np.lexsort(({a}, {b}), {axis})",
        f"np.partition({a}, {k}, {axis}).take([{k}], {axis})",
        f"np.take_along_axis({a}, {a}.argpartition({k}, {axis}), {axis}).take([{k}], {axis})",
    ), exactly


def partition_near_an_end(c):
    shape, axis = c.pick(((70001,), 0), ((300000,), 0), ((3, 30011), 1), ((20000, 2, 2), 0), ((40, 2048), 1))
    n = shape[axis]
    count = int(c.rng.integers(1, c.pick(3, n // 256 + 1)))
    return partitioned(c, awkward(c, shape, c.pick(*TYPES)), axis, c.pick(count - 1, [0, count - 1], [-count, -1], n - count))


def partition_of_long_rows(c):
    shape, axis = c.pick(((140001,), 0), ((300000,), 0), ((2, 131072), 1), ((131073, 2), 0), ((2, 131075, 2), 1))
    a, n = awkward(c, shape, c.pick(*(t for t in TYPES if t.itemsize >= 4))), shape[axis]
    if c.pick(True, False):  # the elements at even steps are then no fair sample
        np.moveaxis(a, axis, 0)[::33] = a.flat[0]
    kth = np.minimum(c.pick(n // 2, c.rng.integers(n), 600) + c.pick(np.array([0]), c.rng.integers(0, 5000, 3)), n - 1)
    return partitioned(c, a, axis, kth.tolist())


def partitioned(c, a, axis, kth):
    """The places from the least kth to the greatest must be as a stable sort leaves them, with the others on their proper sides."""
    name, places = c.pick("partition", "argpartition"), np.mod(kth, a.shape[axis])
    settled = np.arange(places.min(), places.max() + 1)

    def judge(_, got):
        order = np.argsort(a, axis, kind="stable")
        want = order if name == "argpartition" else np.take_along_axis(a, order, axis)
        got = got.astype(got.dtype.newbyteorder("="))
        sides = zip(*(np.split(x, [settled[0], settled[-1] + 1], axis)[::2] for x in (got, want)), strict=True)
        faults = (differs(np.sort(own, axis), np.sort(right, axis), zeros=False) for own, right in sides)
        return differs(got.take(settled, axis), want.take(settled, axis)) or next(filter(None, faults), None)

    return f"np.{name}({c.given(a)}, {kth}, {axis})", judge


def unique(c):
    shape, axis = shape_and_axis(c)
    dtype = c.pick(*REAL, *OTHERS)
    a = awkward(c, shape, dtype, special=(np.inf,))
    if axis is None or a.size // max(shape[axis], 1) > 40:
        a, axis = awkward(c, shape, dtype), None
    options = f"True, True, True, {axis}, equal_nan={c.pick(True, False)}"
    return f"np.unique({c.given(a)}, {options})[{c.pick(0, 1, 2, 3)}]", exactly


def sets(c):
    dtype = c.pick(*REAL, *OTHERS)
    pool = awkward(c, (c.pick(20, 9000),), dtype, special=(np.inf, -0.0))
    pool = pool[pool == pool] if c.pick(0, 1) or dtype.kind in "mM" else pool
    a, b = (c.given(c.rng.choice(pool, c.pick(0, 3, 40, 30000) * (len(pool) > 0))) for _ in range(2))
    ending = c.pick("isin({}, {})", "isin({}, {}, invert=True)", "union1d({}, {})", "setdiff1d({}, {})", "setxor1d({}, {})")
    return "np." + c.pick(ending, ending, f"intersect1d({{}}, {{}}, return_indices=True)[{c.pick(0, 1, 2)}]").format(a, b), exactly


def search(c):
    dtype = c.pick(*TYPES, *OTHERS, np.dtype("U20"))
    table = np.sort(awkward(c, (c.pick(0, 1, 2, 9, 1000, 50000, 400000),), dtype))
    shape = c.pick((), (5,), (2, 3), (40000,), (300, 900))
    values = c.rng.choice(np.append(table, awkward(c, (len(table) // 2 + 1,), dtype)), shape)
    table, values = c.given(table), c.given(np.asarray(values, dtype))
    return f"np.searchsorted({table}, {values}, '{c.pick('left', 'right')}')", exactly


def quantile(c):
    shape, axis = shape_and_axis(c, empty=False)
    axis = c.pick(axis, axis, (0, -1)) if len(shape) > 1 else axis
    prefix, dtype = c.pick("", "nan"), c.pick(*(t for t in NUMBERS if t.kind != "i"))
    a = c.given(awkward(c, shape, dtype, special=(np.nan, -0.0)))
    if c.pick(0, 0, 1):
        return f"np.{prefix}median({a}, {axis}, keepdims={c.pick(True, False)})", within(2)
    q, method = c.pick(0, 30, 99.9, [100, 12.5], [[1, 2], [50, 3]], list(range(0, 100, 7))), c.pick(*METHODS)
    if prefix and np.ndim(q) == 2 and isinstance(axis, tuple):
        q = q[0]  # NumPy would put the axes of the result in the wrong order
    if prefix and (isinstance(q, list) or isinstance(axis, tuple)):
        a += ".astype('f8')"  # NumPy's dtype depends on whether the first slice is all NaN
    return f"np.{prefix}percentile({a}, {q}, {axis}, method='{method}', keepdims={c.pick(True, False)})", within(8)


def long_quantile(c):
    a = c.given(awkward(c, (c.pick(1, 2), 2**21 + 5), c.pick(*REAL), special=(-0.0, np.inf) + c.pick((), (np.nan,))))
    return f"np.{c.pick('', 'nan')}quantile({a}, [0, 0.3, 0.3000001, 0.7, 1], 1, method='nearest')", exactly


def scan(c):
    shape, axis = shape_and_axis(c)
    dtype = c.pick(*(t for t in TYPES if t != "f2"))
    a = c.exact(*shape, dtype=dtype)
    name = c.pick(
        "maximum",
        "minimum",
        "fmax",
        "logical_xor",
        *["bitwise_xor", "bitwise_and"] * (dtype.kind in "biu"),
        *["subtract"] * (dtype != "?"),
    )
    with_nan = c.given(awkward(c, shape, dtype)) if name in ("maximum", "minimum", "fmax") and dtype.kind != "c" else a
    return c.pick(
        f"np.cumsum({a}, {axis})" + c.pick("", "[-3:]"),
        f"{a}.cumsum({axis}, '{dtype}')",
        f"np.cumprod({a if dtype.kind in 'biu' else f'np.sign({a}.real + 4.25)'}, {axis})",
        f"np.{name}.accumulate({with_nan}, {axis or 0})",
        f"np.{name}.reduce({with_nan}, {axis or 0}, initial=1, keepdims={c.pick(True, False)})",
    ), exactly


def half_or_complex_scan(c):
    shape, axis = shape_and_axis(c, flat=False, empty=False)
    dtype = np.dtype(c.pick("f2", "c8", "c16"))
    name = c.pick("maximum", "minimum", "multiply", *["fmin", "subtract", "divide"] * (dtype == "f2"))
    if name in ("multiply", "divide"):  # NumPy may fuse the steps of a complex product, so those are exact
        a = c.rng.choice([1, 1j, -1, -1j], shape) if dtype.kind == "c" else np.exp(c.rng.normal(0, 0.01, shape))
    else:
        a = awkward(c, shape, dtype)
    return f"np.{name}.accumulate({c.given(a.astype(dtype))}, {axis})" + c.pick("", f".take(-1, {axis})"), exactly


def rounded_scan(c):
    shape, axis = shape_and_axis(c)
    dtype = np.dtype(c.pick("f2", "f4", "f8"))
    a = c.normal(*shape, dtype=dtype)

    def judge(_, got):
        true, size = np.cumsum(a, axis, np.longdouble), np.cumsum(abs(a), axis, np.longdouble)
        if (got.dtype, got.shape) != (dtype, true.shape):
            return differs(got, true)
        allowed = abs(true) * np.finfo(dtype).eps + np.finfo(dtype).smallest_subnormal + size * 2.0**-52 * np.sqrt(a.size)
        return None if (abs(got - true) <= allowed).all() else "it is outside the bound"

    return f"np.cumsum({c.given(a)}, {axis})", judge


def scatter(c):
    dtype, size, count = c.pick(*TYPES), c.pick(1, 7, 3000, 90000), c.pick(0, 5, 30000)
    places, values = c.given(c.rng.integers(0, size, count).astype(c.pick("i4", "i8", "u4"))), c.exact(count, dtype=dtype)
    weights = c.given(c.rng.normal(size=count).astype(c.pick("f4", "f8")))
    starts = c.given(np.sort(c.rng.integers(0, max(count, 1), 9))[:: c.pick(1, 1, -1)][: 9 * (count > 0)])
    return c.pick(
        f"np.bincount({places}, minlength={c.pick(0, size + 3)})",
        f"np.bincount({places}, {weights}, 1).astype(float)",
        f"np.{c.pick('maximum', *['add'] * (dtype != 'f2'))}.reduceat({values}, {starts})",
        f"(lambda a: np.{c.pick('add', 'minimum')}.at(a, {places}, {values}) or a)({c.exact(size, dtype=dtype)}.copy())",
    ), exactly


def assignment(c):
    dtype, size, count = c.pick(*TYPES, *OTHERS), c.pick(3000, 70000, 600000), c.pick(5, 30000, 300000)
    a, values = (c.given(awkward(c, (n,), dtype)) for n in (size, c.pick(1, count, count)))
    places = c.given(c.rng.integers(-size, size, count).astype(c.pick("i4", "i8")))
    return f"(lambda a: np.put(a, {places}, {values}) or a)({a}.copy())" + c.pick("", "", "[::-3]", "[-9:]"), bit_for_bit


def assignment_under_a_mask(c):
    shape, dtype = c.pick((70001,), (65536,), (1100, 333), (5, 3, 20000)), c.pick(*TYPES, *OTHERS)
    mask = c.rng.random(shape) < c.pick(0, 0.001, 0.5, 1, np.linspace(-1, 2, shape[-1]))
    a, values = (c.given(awkward(c, own, dtype)) for own in (shape, (c.pick(1, *[int(mask.sum())] * 3),)))
    return f"assigned({a}, {c.given(mask)}, {values})" + c.pick("", "", "[::-3]", "[-2:]"), bit_for_bit


def histogram(c):
    dtype, count = c.pick(*WIDE, np.dtype("u1")), c.pick(0, 1, 50, 30000, 300000)
    bins, limits = c.pick(1, 7, 10, 1000), c.pick(None, None, (-0.9, 0.9), (0, 10), (1e3, 1e3 + 7))
    edges = np.linspace(*(limits or (-3, 3)), bins + 1)
    a = np.append(
        c.normal(count, dtype=dtype) if dtype.kind != "u" else c.rng.integers(0, 12, count), edges[: count * (dtype.kind == "f")]
    ).astype(dtype)
    a = np.append(a, [np.nextafter(a, a - 1), np.nextafter(a, a + 1)]).astype(dtype) if dtype.kind == "f" else a
    grid = f"{c.pick(4, (3, 5), [0, 1, 2, 7])}, {c.pick(None, [(0, 1), (-2, 5)])}"
    x, weights = c.given(a), c.pick("None", c.given(c.rng.integers(0, 5, a.shape).astype(c.pick("i8", "f8"))))
    return c.pick(
        f"np.histogram({x}, {bins}, {limits}, weights={weights})[{c.pick(0, 0, 1)}]",
        f"np.histogram({x}, {bins}, {limits})[0]",
        f"np.histogram({x}, {c.given(edges)}, weights={weights})[0]",
        f"np.histogram({x}, '{c.pick('auto', 'sturges', 'sqrt', 'rice', 'scott', 'fd')}')[0]",
        f"np.histogram2d({x}, {x}[::-1], {grid}, weights={weights})[{c.pick(0, 0, 1, 2)}]",
        f"np.digitize({x}, {c.given(edges[:: c.pick(1, -1)])}, {c.pick(True, False)})",
    ), exactly


def picking(c):
    shape, axis = shape_and_axis(c, flat=False, empty=False)
    dtype, n = c.pick(*TYPES, *OTHERS), shape[axis]
    a, mask = c.given(awkward(c, shape, dtype)), c.given(c.rng.random(shape) < c.pick(0, 0.0001, 0.01, 0.5, 1))
    places = c.pick(0, -1, [n - 1], [0, -1, n // 2, 0], f"np.s_[1::{c.pick(1, 2, -1)}]")
    return c.pick(
        f"{a}[{mask}]",
        f"{a}[{mask}][{c.pick('::-2', '100:200')}]",
        f"np.take({a}, {c.pick([-1], [n - 1, 0], [0, 0], list(range(n))[:: c.pick(3, -2)][:5])}, {axis})",
        f"np.argwhere({mask})",
        f"np.where({mask})[{axis}]",
        f"np.delete({a}, {places}, {c.pick(axis, None)})",
        f"np.insert({a}, {places}, {a}.ravel()[0], {c.pick(axis, None)})",
    ), bit_for_bit


def statistic(c):
    dtype, axis = c.pick(*WIDE[:3]), c.pick(0, -1, None, (0, 2))
    a = c.normal(4, 5, 30, dtype=dtype)
    plain, weights = c.given(a), c.given(c.rng.random(30))
    holed = c.given(np.where(c.rng.random(a.shape) < c.pick(0.1, 0.7), np.nan, a).astype(dtype) if dtype.kind == "f" else a)
    points = c.given(np.sort(c.rng.normal(size=30)))
    return c.pick(
        f"np.nan{c.pick('sum', 'prod', 'mean', 'min', 'max')}({holed}, {axis}, keepdims={c.pick(True, False)})",
        f"np.nan{c.pick('var', 'std')}({holed}, {axis}, ddof={c.pick(0, 2)})",
        f"np.nanarg{c.pick('min', 'max')}({holed}.reshape(2, -1), {c.pick(1, None)})",
        f"np.nancum{c.pick('sum', 'prod')}({holed}[..., :5], -1)",
        f"np.ptp({holed}, {axis})",
        f"np.average({plain}, -1, {c.pick(weights, None)}, True, keepdims={c.pick(True, False)})[{c.pick(0, 1)}]",
        f"np.interp({holed}, {points}, {c.pick(weights, weights + ' * 1j')}, {c.pick(None, 7)}, period={c.pick(None, None, 2)})",
        f"np.diff({plain}, {c.pick(0, 1, 3, 9)}, {c.pick(0, 2)}{c.pick('', ', prepend=1', f', append={plain}')})",
        f"np.gradient({plain}{c.pick('', ', 0.5', f', np.cumsum({weights} + 1)')}, axis=2, edge_order={c.pick(1, 2)})",
        f"np.gradient({plain})[1]",
        f"np.trapezoid({plain}, {c.pick(None, points)})",
        f"np.unwrap({plain} * 9{c.pick('', ', period=5')})",
        f"np.histogram({plain}, 5, density=True)[0]",
        f"np.histogramdd({plain}.reshape(-1, 3), 3, density=True)[0]",
        f"np.{c.pick('hypot', 'logaddexp', 'divide')}.{c.pick('reduce', 'accumulate')}(abs({plain}) + 1.0, 1)",
        f"np.subtract.outer({plain}[0], {weights})",
    ), within(40)


KINDS = (
    [sort] * 4
    + [scan] * 3
    + [picking, statistic, histogram, quantile, scatter, assignment, partition_near_an_end, search, unique] * 2
    + [other_sort, assignment_under_a_mask, partition_of_long_rows, half_or_complex_scan, sets, rounded_scan]
)

# Each of these is true in NumPy.
SETUP = """r = np.array([(2, 1.0), (1, 3.0), (1, 2.0), (2, 1.0)], [('k', 'i2'), ('v', 'f4')])
z = np.array([[3, 1, 2], [9, 8, 7]]); z[1].sort()
t = np.zeros((2, 3), 'f4'); np.add.at(t, ([0, 0, 1], [1, 1, -1]), [1, 2, 4]); np.negative.at(t, 1)
w = np.array([complex(x, y) for x in (np.nan, np.inf, -np.inf) for y in (np.nan, np.inf, -np.inf)])
m = np.full(3, 5); np.minimum.at(m, [0, 0, 2], [7, 3, 4])
p = np.zeros((2, 3), int); np.put_along_axis(p, np.array([[2], [0]]), 9, 1)"""
EDGES = """z.tolist() == [[3, 1, 2], [7, 8, 9]] and t.tolist() == [[0, 3, 0], [0, 0, -4]] and m.tolist() == [3, 5, 4]
p.tolist() == [[0, 0, 9], [9, 0, 0]]
np.sort(r).tolist() == [(1, 2), (1, 3), (2, 1), (2, 1)] and np.argsort(r, order='v').tolist() == [0, 3, 2, 1]
len(np.unique(r)) == 3
np.argsort(w).tolist() == np.argsort(w.astype('c8')).tolist() == [8, 7, 5, 4, 6, 3, 2, 1, 0]
np.signbit(np.sort([0.0, -0.0, 0.0, -1], kind='stable')).tolist() == [True, False, True, False]
len(np.unique([np.nan, -np.nan, 0.0, -0.0])) == 2 and len(np.unique_values([np.nan, np.nan])) == 2
(np.cumprod(np.arange(40000.0)) == 0).all() and np.cumsum(np.full(300, 255, 'u1'))[-1] == 76500
np.cumsum(3).tolist() == [3] and np.argsort(3).tolist() == [0]
np.cumulative_sum([1, 2], include_initial=True).tolist() == [0, 1, 3]
np.isnan(np.median([])) and np.isnan(np.nanmedian([np.nan])) and np.median([1, np.inf, np.inf]) == np.inf
np.median([True, False]) == 0.5
np.median([1j, 3, 2]) == 2 and np.median(np.array([2**63 - 1] * 2)) == 2.0**63
np.quantile([1, 5], 1).dtype == int
np.percentile(np.array([-5, 5], 'i1'), 25) == -2.5 and np.percentile([1.0], []).shape == (0,)
np.histogram([], 2)[1].tolist() == [0, 0.5, 1] and np.histogram([3, 3], 2)[1].tolist() == [2.5, 3, 3.5]
np.histogram([np.nan, 1], 2, (0, 1))[0].tolist() == [0, 1]
not np.isin(np.array([2**63], 'u8'), np.arange(20) + (2**63 - 20))[0]
np.histogram(np.array([1e38, 3e38, 2.5e38], 'f4'), 2)[0].tolist() == [1, 2]
np.bincount([True, True]).tolist() == [0, 2] and np.bincount(np.zeros(0, int)).shape == (0,)
np.searchsorted([1, 2, 3], 2.5) == 2 and np.searchsorted([3, 1, 2], 2, sorter=[1, 2, 0]) == 1
np.searchsorted(['a', 'c'], 'bb') == 1
not np.isin(np.nan, [np.nan] * 20) and np.isin(-0.0, np.arange(20)) and np.argwhere(1).shape == (1, 0)
np.bitwise_and.reduce(np.zeros(0, 'u1')) == 255 and np.bitwise_or.reduce([[1, 2], [4, 8]], None) == 15
np.gcd.reduce([12, 18], where=[True, False]) == 12
np.insert([[1, 2], [3, 4]], 1, [8, 9], 1).tolist() == [[1, 8, 2], [3, 9, 4]]
np.insert([1, 2], [1, 1, 0], [7, 8, 9]).tolist() == [9, 1, 7, 8, 2]
np.delete([1, 2, 3], [True, False, True]).tolist() == [2] and np.delete([1], []).tolist() == [1]
np.trim_zeros(np.array([0, 1, 0, 2, 0])).tolist() == [1, 0, 2]
np.diff([True, False, False]).tolist() == [True, False] and np.ediff1d([1, 4], 7, [0]).tolist() == [0, 3, 7]
np.interp([0, 1, 1.5, 3], [1, 2], [np.inf, np.inf]).tolist() == [np.inf] * 4
np.interp(5, [1], [2], right=9) == 9""".splitlines()
REFUSALS = {
    "np.partition([1, 2], 2)": "ValueError",
    "np.sort([1], kind='bubble')": "ValueError",
    "np.searchsorted([1], 1, 'up')": "ValueError",
    "np.digitize([1], [1, 3, 2])": "ValueError",
    "np.percentile([1], 101)": "ValueError",
    "np.quantile([1], 0.5, method='best')": "ValueError",
    "np.nanargmax([np.nan])": "ValueError",
    "np.average([1, 2], weights=[1, -1])": "ZeroDivisionError",
    "np.bincount([1, -1])": "ValueError",
    "np.bincount(np.ones(2))": "TypeError",
    "np.histogram([1, np.nan])": "ValueError",
    "np.histogram([1], [2, 1])": "ValueError",
    "np.subtract.reduce(np.ones((2, 2)), None)": "ValueError",
    "np.fmax.reduce([])": "ValueError",
    "np.less.accumulate([1, 2])": "TypeError",
    "np.power.accumulate([2, -1])": "ValueError",
    "np.insert([1], 3, 0)": "IndexError",
    "np.gradient([1])": "ValueError",
}


def check(rng, size):
    if size > len(KINDS):
        check_edges(EDGES, REFUSALS, SETUP)
        check_cases(rng, size // 100, [long_quantile], 1)
    # The other kinds take dozens of kernels, and PoCL seconds to compile each.
    check_cases(rng, size, KINDS if size > 2 else [rounded_scan, picking], 6)
