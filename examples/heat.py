"""Heat spreading over a plate with one hot edge.

gpuarr run heat.py -- 1000 300
"""

import sys

import numpy as np
from numpy.typing import NDArray


def step(u: NDArray[np.float64], rate: float) -> None:
    u[1:-1, 1:-1] += rate * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])


def main(n: int, steps: int) -> None:
    u = np.zeros((n, n))
    u[0] = 100
    for _ in range(steps):
        step(u, 0.2)
    print(f"the mean is {u.mean():.4f} degrees")
    np.save("out.npy", u)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
