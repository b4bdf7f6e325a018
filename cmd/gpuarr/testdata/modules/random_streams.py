"""Every kind of draw, at sizes that take each way to an array, and the stream's place after it."""

import numpy as np

SIZE = 33001
saved = []


def keep(*values):
    for v in values:
        saved.append(np.asarray(v).copy())


def distributions(r, n):
    keep(r.random(n), r.uniform(-2, 7, n), r.standard_normal(n), r.normal(1, 3, n), r.random())
    keep(r.exponential(2, n), r.standard_exponential(n), r.laplace(1, 2, n), r.logistic(1, 2, n), r.gumbel(1, 2, n), r.rayleigh(3, n))
    keep(r.lognormal(0.5, 0.3, n), r.standard_cauchy(n), r.standard_t(3, n), r.chisquare(3, n), r.f(3, 5, n))
    keep(r.gamma(0.3, 2, n), r.gamma(1, size=n), r.standard_gamma(7.5, n), r.beta(0.5, 0.7, n), r.beta(2, 3, n), r.beta(0.001, 0.002, n))
    keep(r.weibull(1.5, n), r.pareto(3, n), r.power(2, n), r.triangular(1, 2, 5, n))
    keep(r.poisson(3, n), r.poisson(12, n), r.poisson(1e6, n), r.geometric(0.5, n), r.geometric(0.01, n), r.negative_binomial(3, 0.2, n))
    keep(r.binomial(1, 0.3, n), r.binomial(10, 0.9, n), r.binomial(100, 0.4, n), r.binomial(1000, 0.7, n), r.binomial(0, 0.5, n))
    keep(r.dirichlet([1, 2, 0.5], n), r.dirichlet([0.01, 0.05, 0.02], n), r.multinomial(200, [0.2, 0, 0.3, 0.5], n))
    keep(r.normal(np.arange(n), [[1], [2]]), r.poisson(np.arange(n) / 7), r.uniform([0, 1], 5, (n, 2)))


def integers(draw, n):
    for t in "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8":
        least, most = int(np.iinfo(t).min), int(np.iinfo(t).max)
        keep(draw(3, 100, n, t), draw(least, most + 1, n, t), draw(least, most // 3 * 2, n, t), draw(5, 6, n, t))
        keep(draw([0, 1], [[9], [120]], dtype=t), draw(7, dtype=t))
    keep(draw(2, size=n, dtype=bool), draw(2**32, size=n), draw(-5, 2**32, n), draw(np.arange(n) + 1), draw(1e3))


def picks(r, n):
    x = np.arange(3 * n).reshape(n, 3)
    r.shuffle(x)
    r.shuffle(x[:, 1])
    items = [1, 2, 3, 4, 5]
    r.shuffle(items)
    p = np.arange(n) + 1.0
    keep(x, items, r.permutation(n), r.permutation(x), r.choice(n, (2, 3)), r.choice(n), r.choice(x[:, 0]), r.choice(["a", "bc"], 4))
    keep(r.choice(n, n, p=p / p.sum()), r.choice(n, n // 2, False, p / p.sum()), r.choice(3, p=[0.2, 0.3, 0.5]))
    keep(r.choice(n, n, replace=False), r.choice(n, n // 3, replace=False), r.choice(n, n // 100, replace=False))


for n in 7, SIZE:
    for r in np.random.default_rng(n), np.random.RandomState(n):
        distributions(r, n)
        picks(r, n)
    rng = np.random.default_rng([n, 2**70])
    integers(rng.integers, n)
    keep(rng.random(2 * n + 1, np.float32), rng.standard_normal(2 * n, "f4"), rng.random(2 * n, "f4"), rng.integers(1, 6, n, endpoint=True))
    keep(rng.random((n, 3)).T[::2, ::-5], rng.permutation(np.eye(4), axis=1), rng.choice(np.eye(4), 2, False, axis=1, shuffle=False))
    np.random.seed([n, 5])
    integers(np.random.randint, n)
    keep(np.random.randn(n), np.random.randn(n, 2), np.random.randn(), np.random.rand(n), np.random.rand(), np.random.randn(2, 0))
    mixed = np.random.Generator(np.random.MT19937(n))
    keep(mixed.random(n), mixed.normal(size=n), mixed.integers(2**40, size=n), np.random.RandomState(np.random.PCG64(n)).randn(n))
for i, value in enumerate(saved):
    np.save(f"{i}.npy", value)

root = np.random.SeedSequence(12345)
print(root.generate_state(3), root.generate_state(2, np.uint64), [np.random.default_rng(s).random() for s in root.spawn(2) + root.spawn(1)])
print([child.random() for child in np.random.default_rng(0).spawn(2)])
print([rng.random(), rng.random(dtype="f4"), rng.integers(9), rng.normal(), rng.poisson(4), rng.choice(9), rng.choice([4, 5]), rng.choice(3, p=[0, 0, 1])])
state = np.random.get_state()
print([np.random.randint(9), np.random.randint(9, dtype=np.int32), np.random.choice(9), np.random.binomial(9, 0.5), np.random.choice(9, replace=False)])
np.random.set_state(state)
print(np.random.randint(9), rng.random(out=np.zeros(2)), rng.random(()).shape, rng.integers(0, size=0))
