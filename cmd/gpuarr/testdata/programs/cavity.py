"""Incompressible flow in a cavity with a moving lid."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def solve_pressure(p, source, h):
    for _ in range(20):
        old = p.copy()
        p[1:-1, 1:-1] = (old[1:-1, 2:] + old[1:-1, :-2] + old[2:, 1:-1] + old[:-2, 1:-1] - h**2 * source) / 4
        p[:, -1], p[:, 0], p[0, :] = p[:, -2], p[:, 1], p[1, :]
        p[-1, :] = 0


def ddx(f, h):
    return (f[1:-1, 2:] - f[1:-1, :-2]) / (2 * h)


def ddy(f, h):
    return (f[2:, 1:-1] - f[:-2, 1:-1]) / (2 * h)


def transport(f, u, v, h, viscosity=0.1):
    spreading = (f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1] - 4 * f[1:-1, 1:-1]) / h**2
    return viscosity * spreading - u[1:-1, 1:-1] * ddx(f, h) - v[1:-1, 1:-1] * ddy(f, h)


h = 2 / (n - 1)
dt = h**2
u, v, p = np.zeros((n, n)), np.zeros((n, n)), np.zeros((n, n))
for _ in range(steps):
    source = (ddx(u, h) + ddy(v, h)) / dt - ddx(u, h) ** 2 - 2 * ddy(u, h) * ddx(v, h) - ddy(v, h) ** 2
    solve_pressure(p, source, h)
    du, dv = transport(u, u, v, h) - ddx(p, h), transport(v, u, v, h) - ddy(p, h)
    u[1:-1, 1:-1] += dt * du
    v[1:-1, 1:-1] += dt * dv
    u[-1, :] = 1
np.save("out.npy", u)
