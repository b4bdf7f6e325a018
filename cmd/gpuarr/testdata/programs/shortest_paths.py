"""All shortest paths in a random graph."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def floyd_warshall(lengths):
    d = lengths.copy()
    for k in range(len(d)):
        d = np.minimum(d, d[:, k, None] + d[None, k, :])
    return d


rng = np.random.default_rng(7)
for _ in range(steps):
    lengths = np.where(rng.random((n, n)) < 0.1, rng.random((n, n)), np.inf)
    np.fill_diagonal(lengths, 0)
    distances = floyd_warshall(lengths)
np.save("out.npy", distances)
