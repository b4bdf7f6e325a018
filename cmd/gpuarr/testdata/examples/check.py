"""Checks with NumPy what the worked example that is named has left in the current folder."""

import sys
from pathlib import Path

import numpy as np


def images() -> None:
    x, order = np.load("images.npy"), np.load("order.npy")
    got = {kind: np.concatenate([np.load(p) for p in sorted(Path("shards").glob(f"{kind}-*"))]) for kind in ("images", "labels")}
    mean, std = x.mean((0, 1, 2)).astype("f4"), x.std((0, 1, 2)).astype("f4")
    assert sorted(order) == list(range(1000)) != list(order)
    np.testing.assert_array_equal(got["images"], ((x[order] - mean) / std).astype("f2").transpose(0, 3, 1, 2), strict=True)
    np.testing.assert_array_equal(got["labels"], np.load("labels.npy")[order], strict=True)


def recording() -> None:
    got = np.load("channels.npy")
    assert got.flags.c_contiguous and not Path("wrong.npy").exists()
    np.testing.assert_array_equal(got, np.fromfile("recording.bin", "i2").reshape(30000, 385).T, strict=True)
    np.testing.assert_array_equal(got[-1], np.arange(30000) // 3000 % 2)


def tune() -> None:
    want = np.load("a.npy").astype("f8") @ np.load("b.npy")
    np.testing.assert_allclose(np.load("reference.npy"), want, rtol=1e-13)
    np.testing.assert_allclose(np.load("c.npy"), want, rtol=1e-5)


{"images": images, "recording": recording, "tune": tune}[sys.argv[1]]()
