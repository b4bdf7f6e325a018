"""Training two dense layers by gradient descent."""

import sys

import numpy as np

n, steps = map(int, sys.argv[1:])


def softmax(z):
    e = np.exp(z - z.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def gradients(model, x, labels):
    hidden = np.tanh(x @ model["w1"] + model["b1"])
    error = softmax(hidden @ model["w2"] + model["b2"])
    error[np.arange(len(x)), labels] -= 1
    error /= len(x)
    back = error @ model["w2"].T * (1 - hidden**2)
    return {"w1": x.T @ back, "b1": back.sum(axis=0), "w2": hidden.T @ error, "b2": error.sum(axis=0)}


rng = np.random.default_rng(11)
x = rng.normal(size=(n, 32))
labels = (x[:, :10] ** 2).argmax(axis=1)
model = {"w1": rng.normal(size=(32, 64)) / 6, "b1": np.zeros(64), "w2": rng.normal(size=(64, 10)) / 8, "b2": np.zeros(10)}
for _ in range(steps):
    for name, gradient in gradients(model, x, labels).items():
        model[name] -= 0.5 * gradient
np.save("out.npy", model["w1"])
