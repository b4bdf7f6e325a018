"""LU factorisation with partial pivoting."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def factorise(a):
    a, order = a.copy(), np.arange(len(a))
    for k in range(len(a) - 1):
        pivot = k + np.argmax(np.abs(a[k:, k]))
        a[[k, pivot]], order[[k, pivot]] = a[[pivot, k]], order[[pivot, k]]
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
    return a, order


rng = np.random.default_rng(3)
for _ in range(steps):
    factors, order = factorise(rng.random((n, n)))
np.save("out.npy", factors)
