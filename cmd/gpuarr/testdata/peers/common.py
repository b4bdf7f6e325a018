"""What the checks against NumPy, ml_dtypes and safetensors share. They run in an empty folder, with gpuarr on the PATH."""

import io
import subprocess
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
rng = np.random.default_rng(0)
warnings.simplefilter("ignore")


def saved(a: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, np.asarray(a, order="C"))
    return file.getvalue()


def gpuarr(*args: object, stdin: bytes = b"", status: int = 0, warnings: bool = False) -> bytes:
    """Returns standard output, or after a failure that was expected the message."""
    done = subprocess.run(["gpuarr", *map(str, args)], input=stdin, capture_output=True)
    assert done.returncode == status and (status or warnings or not done.stderr), (args, done.returncode, done.stderr)
    return done.stdout or done.stderr


def noise(shape: int | tuple[int, ...], dtype: Any) -> Array:
    return np.frombuffer(rng.bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype).reshape(shape)
