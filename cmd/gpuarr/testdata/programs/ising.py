"""The Ising model, by Metropolis steps on a chequerboard."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def sweep(spins, colour, beta, rng):
    field = np.roll(spins, 1, 0) + np.roll(spins, -1, 0) + np.roll(spins, 1, 1) + np.roll(spins, -1, 1)
    flips = colour & (rng.random(spins.shape) < np.exp(-2 * beta * spins * field))
    spins[flips] *= -1


rng = np.random.default_rng(14)
spins = np.where(rng.random((n, n)) < 0.5, 1, -1).astype(np.int8)
black = np.indices((n, n)).sum(axis=0) % 2 == 0
for _ in range(steps):
    for colour in black, ~black:
        sweep(spins, colour, 0.44, rng)
np.save("out.npy", spins)
