"""Needleman and Wunsch's alignment of two sequences."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def align(s, t, gap=-2):
    score = np.zeros((len(s) + 1, len(t) + 1), np.int32)
    score[:, 0] = gap * np.arange(len(s) + 1)
    score[0, :] = gap * np.arange(len(t) + 1)
    for i in range(1, len(s) + 1):
        for j in range(1, len(t) + 1):
            match = 1 if s[i - 1] == t[j - 1] else -1
            score[i, j] = max(score[i - 1, j - 1] + match, score[i - 1, j] + gap, score[i, j - 1] + gap)
    return score


rng = np.random.default_rng(5)
np.save("out.npy", align(rng.integers(4, size=n), rng.integers(4, size=steps)))
