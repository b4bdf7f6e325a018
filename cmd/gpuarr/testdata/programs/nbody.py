"""Gravity between all pairs of bodies."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def accelerations(position, mass, softening=0.1):
    x, y, z = position[:, 0:1], position[:, 1:2], position[:, 2:3]
    dx, dy, dz = x.T - x, y.T - y, z.T - z
    weight = mass * (dx**2 + dy**2 + dz**2 + softening**2) ** -1.5
    return np.stack([(d * weight).sum(axis=1) for d in (dx, dy, dz)], axis=1)


rng = np.random.default_rng(9)
position, velocity, mass = rng.normal(size=(n, 3)), rng.normal(size=(n, 3)) / 9, np.full(n, 1 / n)
for _ in range(steps):
    velocity += 0.01 * accelerations(position, mass)
    position += 0.01 * velocity
np.save("out.npy", position)
