"""Cleaning and smoothing a table of readings."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def clean(readings):
    low, high = np.nanpercentile(readings, [1, 99], axis=0)
    filled = np.where(np.isnan(readings), np.nanmean(readings, axis=0), readings)
    return np.clip(filled, low, high)


def moving_average(x, width):
    totals = np.cumsum(x, axis=0)
    return (totals[width:] - totals[:-width]) / width


rng = np.random.default_rng(17)
readings = rng.random((n, steps)) ** 3
readings[readings > 0.97] = np.nan
smooth = moving_average(clean(readings), 25)
np.save("out.npy", np.stack([smooth.mean(axis=0), smooth.std(axis=0), np.median(smooth, axis=0)]))
