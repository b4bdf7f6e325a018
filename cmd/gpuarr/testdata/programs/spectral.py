"""Turbulence in two axes, by Fourier transforms."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def tendency(vorticity):
    stream = vorticity * inverse
    u, v = np.fft.irfft2(1j * ky * stream), np.fft.irfft2(-1j * kx * stream)
    carried = u * np.fft.irfft2(1j * kx * vorticity) + v * np.fft.irfft2(1j * ky * vorticity)
    return -np.fft.rfft2(carried) - 1e-4 * squares * vorticity


ky, kx = np.fft.fftfreq(n, 1 / n)[:, None], np.fft.rfftfreq(n, 1 / n)
squares = kx**2 + ky**2
inverse = 1 / np.maximum(squares, 1)
y, x = np.mgrid[:n, :n] * (2 * np.pi / n)
vorticity = np.fft.rfft2(np.sin(x) * np.cos(2 * y) + np.cos(3 * x + y))
for _ in range(steps):
    vorticity = vorticity + 1e-3 * tendency(vorticity)
np.save("out.npy", np.fft.irfft2(vorticity))
