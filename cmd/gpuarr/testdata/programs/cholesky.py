"""Cholesky factorisation, element by element."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def cholesky(a):
    lower = np.zeros_like(a)
    for i in range(len(a)):
        for j in range(i):
            lower[i, j] = (a[i, j] - np.dot(lower[i, :j], lower[j, :j])) / lower[j, j]
        lower[i, i] = np.sqrt(a[i, i] - np.sum(lower[i, :i] ** 2))
    return lower


places = np.linspace(0, 9, n)
for width in range(1, steps + 1):
    covariance = np.exp(-width * np.abs(places[:, None] - places)) + np.eye(n)
    lower = cholesky(covariance)
np.save("out.npy", lower)
