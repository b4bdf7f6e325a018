"""QR factorisation by modified Gram-Schmidt."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def orthonormalise(a):
    q, r = a.copy(), np.zeros((a.shape[1], a.shape[1]))
    for k in range(a.shape[1]):
        r[k, k] = np.linalg.norm(q[:, k])
        q[:, k] /= r[k, k]
        for j in range(k + 1, a.shape[1]):
            r[k, j] = q[:, k] @ q[:, j]
            q[:, j] -= r[k, j] * q[:, k]
    return q, r


q, r = orthonormalise(np.random.default_rng(4).random((n, steps)))
np.save("out.npy", r)
