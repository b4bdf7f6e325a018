"""NumPy with its copy blocked by hand, as someone who knows about caches would write it.

Usage: blocked.py EXPRESSION, which is a view of a, the array in in.npy. It writes out.npy.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

BLOCK_BYTES = 1 << 18


def copy(out: NDArray[Any], view: NDArray[Any]) -> None:
    if view.nbytes <= BLOCK_BYTES:
        out[...] = view.copy(order="K")  # gathered first, so that rows do not evict one another
        return
    # Halve the axis that leaves the longest runs on both sides.
    reach = [(n > 1) * n * min(abs(s), t) for n, s, t in zip(view.shape, view.strides, out.strides, strict=True)]
    axis = reach.index(max(reach))
    for half in slice(view.shape[axis] // 2), slice(view.shape[axis] // 2, None):
        key = (slice(None),) * axis + (half,)
        copy(out[key], view[key])


if __name__ == "__main__":
    wanted = eval(sys.argv[1], {"a": np.asarray(np.load("in.npy", mmap_mode="r"))})
    result = np.empty(wanted.shape, wanted.dtype)
    copy(result, wanted)
    np.save("out.npy", result)
