"""The price of an option, by Monte Carlo."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def asian_call(paths, days, spot=100.0, strike=100.0, rate=0.03, volatility=0.2):
    rng, dt = np.random.default_rng(13), 1 / days
    price, total = np.full(paths, spot), np.zeros(paths)
    for _ in range(days):
        price *= np.exp((rate - volatility**2 / 2) * dt + volatility * np.sqrt(dt) * rng.standard_normal(paths))
        total += price
    payoff = np.exp(-rate) * np.maximum(total / days - strike, 0)
    return payoff.mean(), payoff.std() / np.sqrt(paths)


np.save("out.npy", np.array(asian_call(n, steps)))
