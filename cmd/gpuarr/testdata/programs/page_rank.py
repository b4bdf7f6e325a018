"""PageRank over a list of links."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def page_rank(sources, targets, count, damping=0.85):
    links_out = np.maximum(np.bincount(sources, minlength=count), 1)
    rank = np.full(count, 1 / count)
    for _ in range(steps):
        received = np.zeros(count)
        np.add.at(received, targets, (rank / links_out)[sources])
        rank = (1 - damping) / count + damping * received
    return rank


rng = np.random.default_rng(8)
np.save("out.npy", page_rank(rng.integers(n, size=8 * n), (n * rng.random(8 * n) ** 2).astype(int), n))
