"""The knapsack problem, a row of the table at a time."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def best_values(weights, values, capacity):
    best = np.zeros(capacity + 1, np.int64)
    for weight, value in zip(weights, values, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    return best


rng = np.random.default_rng(6)
np.save("out.npy", best_values(rng.integers(1, n // 9, steps), rng.integers(1, 999, steps), n))
