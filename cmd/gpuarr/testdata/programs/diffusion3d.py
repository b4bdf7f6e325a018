"""A seven-point stencil in three axes."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def sweep(a, b):
    centre = a[1:-1, 1:-1, 1:-1]
    along_x = a[2:, 1:-1, 1:-1] - 2 * centre + a[:-2, 1:-1, 1:-1]
    along_y = a[1:-1, 2:, 1:-1] - 2 * centre + a[1:-1, :-2, 1:-1]
    along_z = a[1:-1, 1:-1, 2:] - 2 * centre + a[1:-1, 1:-1, :-2]
    b[1:-1, 1:-1, 1:-1] = centre + 0.125 * (along_x + along_y + along_z)


a = np.fromfunction(lambda i, j, k: np.sin(i * j / n) + k / n, (n, n, n))
b = a.copy()
for _ in range(steps):
    sweep(a, b)
    a, b = b, a
np.save("out.npy", a)
