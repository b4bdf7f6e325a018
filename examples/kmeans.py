"""Lloyd's k-means on points drawn around some centres.

gpuarr run kmeans.py -- 100000 20
"""

import argparse

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]


def kmeans(x: Points, k: int, steps: int) -> Points:
    centres = x[:k].copy()
    for _ in range(steps):
        distances = ((x[:, None, :] - centres) ** 2).sum(axis=2)
        labels = distances.argmin(axis=1)
        for c in range(k):
            members = x[labels == c]
            if len(members):
                centres[c] = members.mean(axis=0)
    return centres


parser = argparse.ArgumentParser(description="Cluster random points.")
parser.add_argument("points", type=int)
parser.add_argument("steps", type=int)
parser.add_argument("-k", type=int, default=12, help="how many clusters")
args = parser.parse_args()

rng = np.random.default_rng(0)
true_centres = rng.uniform(-5, 5, (args.k, 8))
points = true_centres[rng.integers(args.k, size=args.points)] + rng.random((args.points, 8))
np.save("out.npy", kmeans(points, args.k, args.steps))
