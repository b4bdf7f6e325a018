"""Calls of a small function."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def blend(x, y, share=0.25):
    return x + share * (y - x)


level = 0.0
for i in range(n * steps):
    level = blend(level, i % 7)
np.save("out.npy", level)
