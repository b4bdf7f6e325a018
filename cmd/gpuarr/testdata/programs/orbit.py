"""An orbit by Runge-Kutta steps on a state of six numbers."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def pull(state):
    position, velocity = state[:3], state[3:]
    return np.concatenate([velocity, -position / np.linalg.norm(position) ** 3])


def runge_kutta(f, y, dt):
    k1 = f(y)
    k2 = f(y + dt / 2 * k1)
    k3 = f(y + dt / 2 * k2)
    k4 = f(y + dt * k3)
    return y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


track = [np.array([1.0, 0, 0, 0, 1.1, 0.1])]
for _ in range(n):
    y = track[-1]
    for _ in range(steps):
        y = runge_kutta(pull, y, 1e-3)
    track.append(y)
np.save("out.npy", np.array(track))
