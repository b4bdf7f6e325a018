"""Distances on a sphere."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def great_circle(lat1, lon1, lat2, lon2):
    a = np.sin((lat2 - lat1) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6371 * np.arctan2(np.sqrt(a), np.sqrt(1 - a))


rng = np.random.default_rng(15)
lat, lon = np.radians(rng.uniform(-60, 60, n)), np.radians(rng.uniform(-180, 180, n))
nearest = np.full(n, np.inf)
for station in np.radians(rng.uniform(-60, 60, (steps, 2))):
    nearest = np.minimum(nearest, great_circle(lat, lon, *station))
np.save("out.npy", nearest)
