"""Electromagnetic waves by finite differences in time."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def advance(ex, ey, hz, source):
    ey[0, :] = source
    ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
    ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
    hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])


ex, ey, hz = (np.zeros((n, n)) for _ in range(3))
pulse = np.sin(np.arange(steps) / 9)
for t in range(steps):
    advance(ex, ey, hz, pulse[t])
np.save("out.npy", hz)
