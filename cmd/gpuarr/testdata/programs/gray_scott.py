"""Reaction and diffusion on a torus."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def laplacian(f):
    return np.roll(f, 1, 0) + np.roll(f, -1, 0) + np.roll(f, 1, 1) + np.roll(f, -1, 1) - 4 * f


def react(u, v, feed=0.035, kill=0.065):
    meeting = u * v * v
    return u + 0.16 * laplacian(u) - meeting + feed * (1 - u), v + 0.08 * laplacian(v) + meeting - (feed + kill) * v


u, v = np.ones((n, n), np.float32), np.zeros((n, n), np.float32)
middle = slice(n // 3, n // 2)
u[middle, middle], v[middle, middle] = 0.5, 0.25
for _ in range(steps):
    u, v = react(u, v)
np.save("out.npy", v)
