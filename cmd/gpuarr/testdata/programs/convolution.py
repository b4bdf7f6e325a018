"""A convolutional layer, with pooling."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def convolve(images, filters, bias):
    size = filters.shape[0]
    height, width = images.shape[1] - size + 1, images.shape[2] - size + 1
    out = np.empty((len(images), height, width, filters.shape[3]), np.float32)
    for i in range(height):
        for j in range(width):
            out[:, i, j, :] = np.sum(images[:, i : i + size, j : j + size, :, None] * filters, axis=(1, 2, 3))
    return np.maximum(out + bias, 0)


def pool(x):
    count, height, width, channels = x.shape
    return x.reshape(count, height // 2, 2, width // 2, 2, channels).max(axis=(2, 4))


rng = np.random.default_rng(10)
filters, bias = rng.random((5, 5, 3, 16), np.float32) - 0.5, rng.random(16, np.float32)
features = [pool(convolve(rng.random((n, 32, 32, 3), np.float32), filters, bias)) for _ in range(steps)]
np.save("out.npy", np.concatenate(features))
