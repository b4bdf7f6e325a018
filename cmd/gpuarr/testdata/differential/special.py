"""The true values of scipy.special's functions, from the C library's for long doubles."""

import ctypes

import numpy as np


class LongDouble(ctypes.c_longdouble):
    """As a subclass, ctypes does not round it to a Python float."""


def from_c(name):
    function = getattr(ctypes.CDLL("libm.so.6"), name)
    function.argtypes, function.restype = [LongDouble], LongDouble
    return lambda x: np.frombuffer(b"".join(bytes(function(LongDouble.from_buffer_copy(v.tobytes()))) for v in x), "g")


TRUE = {
    "erf": from_c("erfl"),
    "erfc": from_c("erfcl"),
    "gamma": from_c("tgammal"),
    "gammaln": lambda x: np.where(np.isinf(x), x, from_c("lgammal")(x)),
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "log_expit": lambda x: np.minimum(x, 0) - np.log1p(np.exp(-abs(x))),
    "logit": lambda x: np.where(x < 0.3, np.log(x / (1 - x)), 2 * np.arctanh(2 * x - 1)),
    "xlogy": lambda x, y: np.where((x == 0) & ~np.isnan(y), 0, x * np.log(y)),
    "xlog1py": lambda x, y: np.where((x == 0) & ~np.isnan(y), 0, x * np.log1p(y)),
}


def expected(name, *args):
    """SciPy's result, as the true value rounded. It raises TypeError for complex numbers, which gpuarr refuses."""
    dtype = np.result_type(*args, "f4")
    if dtype.kind == "c":
        raise TypeError
    if name == "logit" and args[0].dtype != "f4":
        dtype = np.dtype("f8")
    return TRUE[name](*[a.astype(dtype).astype("g") for a in args]).astype(dtype)
