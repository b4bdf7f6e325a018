"""Poisson's equation, with a sparse matrix held as index arrays."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def product(matrix, x):
    rows, columns, values = matrix
    return np.bincount(rows, weights=values * x[columns], minlength=len(x))


def conjugate_gradients(matrix, b, steps):
    x, residual, direction = np.zeros_like(b), b.copy(), b.copy()
    size = residual @ residual
    for _ in range(steps):
        image = product(matrix, direction)
        rate = size / (direction @ image)
        x += rate * direction
        residual -= rate * image
        size, last = residual @ residual, size
        direction = residual + size / last * direction
    return x


cells = np.arange(n * n).reshape(n, n)
first = np.concatenate([cells[:-1].ravel(), cells[:, :-1].ravel()])
second = np.concatenate([cells[1:].ravel(), cells[:, 1:].ravel()])
rows, columns = np.concatenate([cells.ravel(), first, second]), np.concatenate([cells.ravel(), second, first])
values = np.where(rows == columns, 4.0, -1.0)
np.save("out.npy", conjugate_gradients((rows, columns, values), np.ones(n * n), steps))
