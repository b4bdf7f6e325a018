"""Blocks of a transformer."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def normalise(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def gelu(x):
    return 0.5 * x * (1 + np.tanh(0.7978846 * (x + 0.044715 * x**3)))


def attend(x, weights, heads=4):
    q, k, v = (part.reshape(len(x), heads, -1).transpose(1, 0, 2) for part in np.split(x @ weights, 3, axis=1))
    scores = np.where(np.tri(len(x), dtype=bool), q @ k.transpose(0, 2, 1) / 4, -1e9)
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    return (shares / shares.sum(-1, keepdims=True) @ v).transpose(1, 0, 2).reshape(x.shape)


rng = np.random.default_rng(12)
x = rng.standard_normal((n, 64), np.float32)
for _ in range(steps):
    mixing, up, down = (rng.standard_normal(shape, np.float32) / 16 for shape in [(64, 192), (64, 256), (256, 64)])
    x = x + attend(normalise(x), mixing)
    x = x + gelu(normalise(x) @ up) @ down
np.save("out.npy", x)
