"""Forward substitution, row by row."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def forward(lower, b):
    x = np.zeros_like(b)
    for i in range(len(b)):
        x[i] = (b[i] - lower[i, :i] @ x[:i]) / lower[i, i]
    return x


rng = np.random.default_rng(2)
lower = np.tril(rng.random((n, n))) + n * np.eye(n)
x = rng.random(n)
for _ in range(steps):
    x = n * forward(lower, x)
    x /= np.abs(x).max()
np.save("out.npy", x)
