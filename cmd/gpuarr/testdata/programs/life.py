"""Conway's game of life."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def generation(board):
    padded = np.pad(board, 1, mode="wrap")
    around = sum(padded[i : i + n, j : j + n] for i in range(3) for j in range(3)) - board
    return ((around == 3) | (board == 1) & (around == 2)).astype(np.uint8)


board = (np.random.default_rng(1).random((n, n)) < 0.3).astype(np.uint8)
for _ in range(steps):
    board = generation(board)
np.save("out.npy", board)
