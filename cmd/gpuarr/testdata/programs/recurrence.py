"""A loop over single elements."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


a, b = np.zeros(n), np.linspace(0, 1, n)
for _ in range(steps):
    for i in range(1, n):
        a[i] = a[i - 1] + b[i]
np.save("out.npy", a)
