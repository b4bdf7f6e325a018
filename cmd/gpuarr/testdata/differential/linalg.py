"""Products, transforms and solvers, over arrays of many layouts and under small budgets, to the bounds of docs/algorithms.md."""

import numpy as np
from cases import check_cases, check_edges, exactly, within
from harness import TYPES

REAL = [np.dtype(code) for code in ("f8", "f4", "i2")]
COMPLEX = [np.dtype("c16"), np.dtype("c8")]
EINSUMS = """ij,jk ij,kj->ki ii ii->i iij,j->ij ij->  ij->j bij,bjk->bik ...ij,...j->...i i,j,k->kij ij,jk,kl->il bi,bj,bk->ijk
    ijk,kji-> i...,i...->... ab,ab->a Ba,aA ijj,kik->i ,ij->ji ij,ij,j->i""".split()
LENGTHS = [1, 2, 3, 4, 6, 16, 35, 49, 61, 67, 100, 122, 134, 243, 256, 1009, 2018, 4096]
LONG = [16385, 16807, 32768, 32770, 40009, 65536, 3**10, 70000]


def matrix_product(c):
    m, n, k = (c.pick(0, 1, 1, 2, 3, 7, 17, 64, 130) for _ in range(3))
    stacks = c.pick(((), ()), ((), ()), ((3,), ()), ((), (2,)), ((2, 1), (3,)), ((4,), (4,)))
    a, b = (*stacks[0], m, k), (*stacks[1], k, n)
    a, b = c.pick((a, b), (a, b), ((k,), b), (a, (k,)))
    dtype = c.pick(None, c.pick(*TYPES))
    return c.pick("{} @ {}", "np.dot({}, {})").format(c.exact(*a, dtype=dtype), c.exact(*b, dtype=dtype)), exactly


def long_product(c):
    m, n, k = c.pick((3, 2, 20011), (1, 5, 9000), (1, 1, 30000), (300, 200, 700), (9000, 3, 5), (2, 9000, 40), (9000, 1, 70))
    dtype = c.pick(*(t for t in TYPES if t != "f2"))
    a, b = c.exact(m, k, dtype=dtype), c.exact(k, n, dtype=dtype)
    return f"({a} @ {b})" + c.pick("", "[::-1]", "[:1]"), exactly


def rounded_product(c):
    dtype, (m, n, k) = np.dtype(c.pick("f4", "f8", "c8")), c.pick((40, 70, 300), (2, 3, 50000), (1, 100, 3000))
    a, b = abs(c.normal(m, k, dtype=dtype)).astype(dtype), c.normal(k, n, dtype=dtype)

    def judge(_, got):
        wide = np.clongdouble if dtype.kind == "c" else np.longdouble
        error = abs(got - a.astype(wide) @ b.astype(wide)) / (abs(a) @ abs(b)) / np.finfo(dtype).eps
        return None if got.dtype == dtype and error.max() <= np.sqrt(k) else f"{got.dtype} with an error of {error.max():.1f}"

    return f"{c.given(a)} @ {c.given(b)}", judge


def einsum(c):
    subscripts, lengths, operands = c.pick(*EINSUMS), {}, []
    dtype = c.pick(*(t for t in TYPES if t != "f2"))
    for word in subscripts.split("->")[0].split(","):
        shape = [lengths.setdefault(letter, c.pick(1, 2, 3, 9)) for letter in word.replace("...", c.pick("", ".", "_."))]
        operands.append(c.exact(*shape, dtype=dtype))
    return f"np.einsum('{subscripts}', {', '.join(operands)})", exactly


def other_product(c):
    dtype = c.pick(*(t for t in TYPES if t not in ("f2", "?")))
    text, *shapes = c.pick(
        ("np.vdot({}, {})", (3, 4), (2, 6)),
        ("np.vecdot({}, {}, axis=0)", (4, 1), (4, 5)),
        ("np.matvec({}, {})", (2, 3, 4), (5, 1, 4)),
        ("np.vecmat({}, {})", (3,), (2, 3, 4)),
        ("np.inner({}, {})", (2, 3, 4), c.pick((5, 4), (4,), ())),
        ("np.outer({}, {})", (2, 3), c.pick((4,), (0,), ())),
        ("np.tensordot({}, {}, ([2, 0], [0, 1]))", (2, 3, 4), (4, 2, 5)),
        (f"np.tensordot({{}}, {{}}, {c.pick(0, 1, 2)})", (2, 3, 3), (3, 3)),
        ("np.kron({}, {})", c.pick((2, 3), (), (2, 1, 2)), c.pick((3,), (2, 2))),
        ("np.cross({}, {}, axisa=0, axisc=0)", (3, 4), c.pick((3,), (2, 1, 3))),
        (f"{{}}.trace({c.pick(-5, -1, 0, 2)}, 2, 0)", (4, 2, 5)),
        ("np.linalg.multi_dot([{}, {}, {}])", c.pick((2,), (4, 2)), (2, 5), c.pick((5,), (5, 3))),
        (f"np.linalg.matrix_power({{}}, {c.pick(0, 1, 2, 3)})", (2, 3, 3)),
        ("np.polyval({}, {})", (3,), (2, 2)),
        ("np.lib.stride_tricks.sliding_window_view({}, (2, 3))", (40, 50)),
        ("np.lib.stride_tricks.sliding_window_view({}, (2, 30), (0, 0))[::3].max(-1)", (900, 5)),
        (f"np.fft.{c.pick('fftshift', 'ifftshift')}({{}}, {c.pick(None, 0, (1, -3))})", (5, 4, 3)),
    )
    return text.format(*(c.exact(*shape, dtype=dtype) for shape in shapes)), exactly


def convolution(c):
    n, taps = c.pick((1, 1), (5, 4), (4, 9), (7, 10), (6, 6), (20000, 31), (300, 5000), (9000, 4500))
    dtype = c.pick(*TYPES if n < 9 else (t for t in TYPES if t != "f2"))
    arguments = f"{c.exact(n, dtype=dtype)}, {c.exact(taps, dtype=dtype)}, '{c.pick('full', 'same', 'valid')}'"
    return f"np.{c.pick('convolve', 'correlate')}({arguments})", exactly


def transform(c):
    n, name = c.pick(*LENGTHS * 2, *LONG), c.pick("fft", "ifft", "rfft", "irfft", "rfft", "irfft", "hfft", "ihfft")
    dtype = np.dtype(c.pick("f4", "f8", "i2", *([] if name in ("rfft", "ihfft") else ["c8", "c16"] * 2)))
    shape, axis = c.pick(((n,), 0), ((3, n), -1), ((n, 2), 0), ((2, n, 3), 1), ((min(70000 // n, 200), n), 1))
    length = c.pick(n, n + 1, n // 2 + 1, *[None] * (n > 1))
    a, norm = c.given(c.normal(*shape, dtype=dtype)), c.pick(None, "ortho", "forward")
    return f"np.fft.{name}({a}, {length}, {axis}, {norm!r})", within(4 * np.log2(2 * n + 2))


def transform_of_axes(c):
    name = c.pick("fft", "ifft", "rfft", "irfft") + c.pick("2", "n")
    a = c.given(c.normal(c.pick(3, 67), 6, c.pick(2, 9), dtype=c.pick(*REAL)))
    return f"np.fft.{name}({a}{c.pick('', ', axes=(2, 0)', ', s=(4, 5), axes=(0, 1)', ', s=(-1, 3), axes=(1, 2)')})", within(40)


def statistic(c):
    a = c.given(c.normal(4, 3, 50, dtype=np.dtype(c.pick("f4", "f8", "i2", "c16"))))
    order = c.pick(None, 1, -1, 2, "np.inf", "-np.inf")
    weights = c.given(c.rng.integers(1, 4, 50))
    text = c.pick(
        f"np.linalg.norm({a}, {c.pick(order, 0, 3, 0.5)}, {c.pick(0, -1)}, keepdims={c.pick(True, False)})",
        f"np.linalg.norm({a}.real, {c.pick(order, -2, repr('fro'), repr('nuc'))}, (2, 0), keepdims={c.pick(True, False)})",
        f"np.linalg.norm({a}, keepdims=True)",
        f"np.cov({a}[0], {c.pick(None, a + '[1, 0]')}, bias={c.pick(True, False)})",
        f"np.cov({a}[0].T, rowvar=False, ddof=2, fweights={c.pick(None, weights)}, aweights={c.pick(None, weights)})",
        f"np.corrcoef({a}[0, 0], {c.pick(None, a + '[1]')})",
        f"np.fft.{c.pick('fftfreq', 'rfftfreq')}({c.pick(1, 8, 9)}, 0.1)",
    )
    return text, within(20)


def solver(c):
    n, stack, dtype = c.pick(1, 2, 5, 40, 150), c.pick((), (), (3,), (2, 1)), c.pick(*REAL, *COMPLEX)
    m = c.pick(n + 3, n + 3, n // 2 + 1, 30000 if n < 9 else 2 * n)
    noise = c.normal(*stack, n, n, dtype=dtype)
    square = c.given((noise + np.diag(30 * np.sqrt(n) + 10 * np.arange(n))).astype(dtype))
    oblong, sides = c.given(c.normal(*stack, m, n, dtype=dtype)), c.given(c.normal(m, *c.pick((), (2,)), dtype=dtype))
    first, some = oblong + "[0]" * len(stack), c.pick(0, 1)
    text = c.pick(
        f"solve({square}, {c.given(c.normal(*c.pick((n,), (n, 70), (3, n, 2)), dtype=dtype))})",
        f"inv({square})",
        f"det({square} / (30 * {n}**0.5 + 5 * {n}))",
        f"slogdet(-{square})[{some}]",
        f"cholesky({square}, upper={bool(some)})",
        f"qr({oblong}, '{c.pick('reduced', 'complete') if m < 999 else 'reduced'}')[{some}]",
        f"eigvalsh({square}, '{c.pick('L', 'U')}')",
        f"norm(np.linalg.eigh({square}).eigenvectors[..., None], axis=-1)",
        f"eigvals({square}).sum(-1) + 0 * np.linalg.eigvals({square})[..., 0]",
        f"svdvals({oblong})",
        f"svd({oblong}, full_matrices=False).S",
        f"norm(np.linalg.svd({square})[{2 * some}][..., None], axis=-1)",
        f"pinv({oblong})",
        f"lstsq({first}, {sides})[{c.pick(0, 0, 1, 2, 3)}]",
        f"matrix_rank({oblong})",
        f"cond({square}, {c.pick(None, 1, -2, repr('fro'))})",
        f"matrix_power({square}, -2)",
    )
    return "np.linalg." + text, within(100 * (n + np.sqrt(m)))


def decomposition(c):
    """The factors of a complex matrix, multiplied out again."""
    n, m, stack = c.pick(1, 2, 3, 7, 60), c.pick(1, 4, 5, 90), c.pick((), (2,))
    a = c.normal(*stack, n, n, dtype=COMPLEX[0])
    a = c.pick(a, a, np.triu(a), np.tril(a, 1), a * (abs(a) > 1.5) + np.diag(np.arange(n)), np.roll(np.eye(n), 1, 0) + 0 * a)
    square, oblong = c.given(a), c.given(c.normal(*stack, m, n, dtype=COMPLEX[0]))
    text = c.pick(
        f"(lambda w, v: {square} @ v - v * w[..., None, :] + np.linalg.norm(v, axis=-2)[..., None])(*np.linalg.eig({square}))",
        f"(lambda w, v: v * w[..., None, :] @ v.conj().mT + 1)(*np.linalg.eigh({square}, '{c.pick('L', 'U')}'))",
        f"(lambda u, s, vh: u * s[..., None, :] @ vh)(*np.linalg.svd({oblong}, False))",
        f"(lambda u, s, vh: np.trace(u @ u.conj().mT, 0, -1, -2) + (vh @ vh.conj().mT).sum())(*np.linalg.svd({oblong}))",
    )
    return text, within(100 * (n + m))


def polynomial(c):
    count = c.pick(9, 40000)
    x, y = c.given(c.rng.uniform(-1, 1, count)), c.given(c.rng.normal(size=(count, *c.pick((), (2,)))))
    ending = c.pick(")", f", w={x} + 2)", ", cov=True)[1]", ", cov='unscaled')[1]", ", full=True)[1]")
    return f"np.polyfit({x}, {y}, {c.pick(0, 1, 3)}{ending}", within(5000)


KINDS = [matrix_product] * 3 + [transform] * 4 + [solver] * 3 + [other_product] * 2 + [decomposition] * 2
KINDS += [long_product, rounded_product, einsum, convolution, transform_of_axes, statistic, polynomial]

# Each of these is true in NumPy.
EDGES = """np.isnan(np.array([[np.nan, 1], [1, 1]]) @ np.zeros((2, 3))).tolist() == [[True] * 3, [False] * 3]
np.isnan(np.array([[np.inf, 1]]) @ np.eye(2)).tolist() == [[False, True]]
np.isnan(np.convolve([1, np.nan, 1, 1, 1], [1, 1])).tolist() == [False, True, True, False, False, False]
np.isnan(np.convolve([1, 1, 1, 1], [1, 2, np.nan])).tolist() == [False, False, True, True, True, True]
np.correlate([np.inf, 1], [1, 2, 3], "full").tolist() == [np.inf, np.inf, np.inf, 1]
(np.full((2, 300), 127, 'i1') @ np.ones((300, 2), 'i1') == -44).all()
(np.full((2, 2), 2**53 + 1) @ np.eye(2, dtype=int) == 2**53 + 1).all()
(np.ones((2, 256), bool) @ np.ones((256, 2), bool)).all()
(np.ones((2, 5000), 'f2') @ np.ones((5000, 2), 'f2') == 5000).all()
(np.fft.fft(np.ones(64)) == [64] + [0] * 63).all()
(np.fft.rfft(np.arange(134.0))[[0, -1]].imag == 0).all()
np.isnan(np.fft.fft([[np.nan, 0, 0, 0], [1, 0, 0, 0]])).any(1).tolist() == [True, False]
np.fft.fft(np.ones((0, 4))).shape == (0, 4) and np.fft.irfft(np.ones(3, 'f2')).dtype == np.float16
np.linalg.det(np.ones((3, 3))) == 0 and np.linalg.slogdet(np.zeros((2, 2))).logabsdet == -np.inf
np.linalg.det(np.ones((0, 0))) == 1 and np.linalg.inv(np.ones((0, 2, 2))).shape == (0, 2, 2)
abs(np.linalg.eig([[0, -1], [1, 0]]).eigenvectors * 2**0.5 - [[1, 1], [-1j, 1j]]).max() < 1e-15
abs(np.linalg.eigh([[0, -1j], [1j, 0]]).eigenvectors * 2**0.5 - [[-1, -1], [1j, -1j]]).max() < 1e-15
np.linalg.det(np.ones((2, 2), complex)) == 0 and np.linalg.svd(np.ones((0, 2), complex)).Vh.tolist() == [[1, 0], [0, 1]]
np.linalg.lstsq(np.ones((3, 2)), [1, 2, 3])[1].shape == (0,) and np.linalg.cond(np.ones((2, 2)), 1) == np.inf
np.einsum(np.eye(2), [0, 1], np.ones((3, 2)), [..., 1], [0, ...]).shape == (2, 3)""".splitlines()
REFUSALS = {
    "np.ones((2, 3)) @ np.ones((2, 3))": "ValueError",
    "np.ones((2, 1, 3)) @ np.ones((3, 3, 1))": "ValueError",
    "np.ones(3) @ 2": "ValueError",
    "np.einsum('ij,j->k', np.eye(2), np.ones(2))": "ValueError",
    "np.einsum('ij,j', np.eye(2), np.ones(3))": "ValueError",
    "np.fft.fft([])": "ValueError",
    "np.fft.fft([1], norm='none')": "ValueError",
    "np.convolve([], [1])": "ValueError",
    "np.lib.stride_tricks.sliding_window_view(np.ones(3), 4)": "ValueError",
    "np.linalg.inv([np.eye(2), np.ones((2, 2))])": "np.linalg.LinAlgError",
    "np.linalg.solve(np.ones((2, 3)), np.ones(2))": "np.linalg.LinAlgError",
    "np.linalg.cholesky(-np.eye(2))": "np.linalg.LinAlgError",
    "np.linalg.cholesky([[1, 0], [2j, 1]])": "np.linalg.LinAlgError",
    "np.linalg.svd([[np.nan, 1], [1, 1]])": "np.linalg.LinAlgError",
    "np.linalg.eig([[np.inf]])": "np.linalg.LinAlgError",
}


def check(rng, size):
    if size > len(KINDS):
        check_edges(EDGES, REFUSALS)
    check_cases(rng, size, KINDS, 6)
