"""A vortex that decays, by the lattice Boltzmann method."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


DIRECTIONS = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)]
WEIGHTS = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4


def equilibrium(density, ux, uy):
    f = np.empty((9, *density.shape))
    for i, ((cy, cx), w) in enumerate(zip(DIRECTIONS, WEIGHTS, strict=True)):
        along = 3 * (cx * ux + cy * uy)
        f[i] = density * w * (1 + along + along**2 / 2 - 1.5 * (ux**2 + uy**2))
    return f


y, x = np.mgrid[:n, :n] * (2 * np.pi / n)
f = equilibrium(np.ones((n, n)), 0.05 * np.sin(y), 0.05 * np.cos(x))
cy, cx = np.array(DIRECTIONS).T[:, :, None, None]
for _ in range(steps):
    for i, shift in enumerate(DIRECTIONS):
        f[i] = np.roll(f[i], shift, axis=(0, 1))
    density = f.sum(axis=0)
    f += 1.2 * (equilibrium(density, (f * cx).sum(axis=0) / density, (f * cy).sum(axis=0) / density) - f)
np.save("out.npy", f)
