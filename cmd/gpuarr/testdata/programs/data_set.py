"""Preparing a data set from a folder of recordings."""

import os
import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def record(folder, rng):
    os.makedirs(folder, exist_ok=True)
    for i in range(steps):
        np.savez(f"{folder}/take{i:03}.npz", frames=rng.integers(0, 256, (n, 64, 64, 3), np.uint8), labels=rng.integers(10, size=n))


def prepare(path):
    with np.load(path) as take:
        frames = take["frames"][take["labels"] != 0].astype(np.float32) / 255
    grey = (frames * np.float32([0.3, 0.59, 0.11])).sum(axis=-1)
    small = grey.reshape(-1, 32, 2, 32, 2).mean(axis=(2, 4))
    return (small - small.mean(axis=(1, 2), keepdims=True)) / small.std(axis=(1, 2), keepdims=True)


rng = np.random.default_rng(16)
record("takes", rng)
images = np.concatenate([prepare(os.path.join("takes", name)) for name in sorted(os.listdir("takes"))])
np.save("out.npy", images[rng.permutation(len(images))])
