"""The Mandelbrot set, by the count of steps until each point escapes.

gpuarr run mandelbrot.py -- 1000 100 && gpuarr show out.npy --png set.png
"""

import sys

import numpy as np
from numpy.typing import NDArray


def escape_times(n: int, steps: int) -> NDArray[np.int32]:
    c = np.linspace(-2, 0.7, n)[None, :] + 1j * np.linspace(-1.2, 1.2, n)[:, None]
    z = np.zeros_like(c)
    times = np.zeros(c.shape, np.int32)
    for step in range(steps):
        inside = np.abs(z) < 2
        times[inside] = step
        z[inside] = z[inside] ** 2 + c[inside]
    return times


np.save("out.npy", escape_times(int(sys.argv[1]), int(sys.argv[2])))
