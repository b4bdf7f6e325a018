#!/usr/bin/env python3
"""Write the golden files that the tests take their right answers from. Needs NumPy 2.

Usage: make_testdata.py [ROOT], where ROOT defaults to the project's tree.
"""

import hashlib
import io
import itertools
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# In the order of dtype.Numeric.
NUMERIC = [np.dtype(t) for t in "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split()]
CAST_COUNT = 128


def noise(shape: tuple[int, ...], dtype: Any) -> Array:
    """Bits that look random, and that do not depend on NumPy's version."""
    t = np.dtype(dtype)
    size = int(np.prod(shape)) * t.itemsize
    return np.frombuffer(hashlib.shake_128(f"{shape}{t}".encode()).digest(size), t).reshape(shape)


def npy(a: Array) -> bytes:
    f = io.BytesIO()
    np.save(f, a)
    return f.getvalue()


def awkward_floats(t: np.dtype[Any]) -> Array:
    """Ties, subnormals, overflows and NaNs, at the limits of each narrower type."""
    values = [0.0, -0.0, np.inf, -np.inf, 1 / 3, -2.5, 65504, 65519.99, 65520, 1e39, 3.4028235677973366e38]
    for ulp in 2.0**-10, 2.0**-23:
        values += [1 + ulp / 2, 1 + 3 * ulp / 2, 1 + ulp / 2 + 2.0**-45, 1 + ulp / 2 - 2.0**-45, 2 - ulp / 4]
    for tiny in 2.0**-24, 2.0**-149:
        values += [tiny, tiny / 2, tiny / 2 * (1 + 2.0**-20), -1.5 * tiny, 2.5 * tiny, tiny / 4, 1023.5 * tiny]
    bits = np.dtype(f"u{t.itemsize}")
    infinity, quiet = int(np.array(np.inf, t).view(bits)), 1 << (np.finfo(t).nmant - 1)
    nans = [infinity | p for p in (1, quiet, quiet | 1, quiet >> 1, 2 * quiet - 1, 1 << (8 * t.itemsize - 1) | 5)]
    limits = [-1.5, 255.9, 256, -(2.0**31), 2.0**31, 2.0**32 - 256, -(2.0**63), 2.0**63, 1.5 * 2**63, 2.0**64]
    moderate = noise((30,), "i4") / 2.0 ** np.arange(14, 59, 1.5)
    parts = [np.array(values).astype(t), np.array([*nans, 1], bits).view(t), moderate.astype(t), np.array(limits).astype(t)]
    return np.concatenate(parts)


def awkward(t: np.dtype[Any]) -> Array:
    if t.kind == "c":
        parts = awkward(np.dtype(f"f{t.itemsize // 2}"))
        return np.stack([parts, parts[::-1]], axis=1).view(t).ravel()
    if t.kind == "b":
        special = np.array([0, 1, 2, 0, 255], "u1").view(t)
    elif t.kind == "f":
        special = awkward_floats(t)
    else:
        low, high = np.iinfo(t).min, np.iinfo(t).max
        # Where float16, float32 and float64 start to round, and where rounding twice would show.
        edges = [0, 1, 65519, 65520, 2**60 + 2**36 + 1, 2**63 + 2**39 + 1, 2**63 + 2**10 + 1]
        edges += [2**bits + odd for bits in (11, 24, 53) for odd in (1, 3)]
        special = np.array([v for e in edges for v in (e, -e) if low <= v <= high] + [low, high], t)
    return np.concatenate([special, noise((CAST_COUNT - len(special),), t)])


def cast(values: Array, target: np.dtype[Any]) -> Array:
    """NumPy's cast, or gpuarr's documented one where a float does not fit an integer and NumPy's is undefined."""
    if values.dtype.kind not in "fc" or target.kind not in "iu":
        return (values.real if values.dtype.kind == "c" and target.kind == "f" else values).astype(target)
    least = -(2**63) if target.itemsize == 8 or target == np.uint32 else -(2**31)
    end = 2**64 if target == np.uint64 else -least
    whole = [int(x) if least < x < end else least for x in values.real.tolist()]
    result = np.array([n % 2**64 for n in whole], "u8").astype(target)
    defined = np.array([np.iinfo(target).min <= n <= np.iinfo(target).max and n != least for n in whole])
    assert np.array_equal(result[defined], values.real[defined].astype(target))
    return result


def casts() -> Iterator[bytes]:
    for source in NUMERIC:
        values = awkward(source)
        yield values.tobytes()
        for target in NUMERIC:
            if target != source:
                yield cast(values, target).tobytes()


def promotions() -> Iterator[str]:
    for count in 2, 3:
        for types in itertools.combinations(NUMERIC, count):
            yield " ".join(str(t) for t in (*types, np.result_type(*types)))


def headers() -> dict[str, Array]:
    """Arrays whose headers try each rule of the format."""
    padded = {"names": ["a", "b"], "formats": ["u1", ">f8"], "offsets": [0, 8], "itemsize": 24}
    nested = [("it's", "M8[25ms]"), (("title", "q\"'\\\n\x7f"), [("é", "S3"), ("v", "f4", (2, 3))])]
    return {
        "scalar": noise((), "c16"),
        "empty": noise((2, 0, 3), "i8"),
        "big-endian": noise((3,), ">u2"),
        "fortran": np.asfortranarray(noise((2, 1, 300), "?")),
        "full-padding": noise((1,) * 13 + (100,), "f4"),
        "64-axes": noise((1,) * 64, "f2"),
        "text": np.array(["naïve"], ">U5"),
        "padded-record": np.zeros(2, padded),  # type: ignore[call-overload]
        "nested-record": noise((2,), nested),
        "version-2": noise((0,), [("x" * 66000, "u1")]),
        "version-3": noise((2,), [("温度", "f4")]),
    }


def inputs() -> dict[str, Array]:
    arrays = {str(t): noise((3, 5, 7), t) for t in NUMERIC}
    return arrays | {
        "matrix": np.arange(12, dtype="f4").reshape(3, 4),
        "large": noise((150, 131), "u4"),
        "fortran": np.asfortranarray(noise((3, 5, 7), "i2")),
        "swapped": noise((3, 5, 7), ">c8"),
        "scalar": noise((), "f8"),
        "empty": noise((3, 0, 7), "i2"),
        "records": noise((4, 3), [("when", "M8[s]"), ("tag", "S3")]),
    }


def commands(a: dict[str, Array]) -> dict[str, Array]:
    """Command lines, with tabs between arguments, and what each must write."""
    c: Callable[[Any], Array] = lambda x: np.asarray(x, order="C")  # noqa: E731
    f: Callable[[Any], Array] = lambda x: np.asarray(x, order="F")  # noqa: E731
    cases = {f"transpose\t{name}.npy": c(x.T) for name, x in a.items()}
    for name in "fortran", "scalar", "empty", "matrix":
        cases[f"copy\t{name}.npy"] = c(a[name])
        cases[f"copy\t{name}.npy\t--order\tF"] = f(a[name])
        cases[f"copy\t{name}.npy\t--order\tA"] = a[name]
    for text, axes in {"1,2,0": (1, 2, 0), "-1,0,1": (2, 0, 1), "(0, 2, 1)": (0, 2, 1), "1x0x2": (1, 0, 2)}.items():
        cases[f"transpose\tfortran.npy\t{text}"] = c(a["fortran"].transpose(axes))
        cases[f"transpose\tswapped.npy\t{text}\t--order=f"] = f(a["swapped"].transpose(axes))
    for text, shape in {"-1": (-1,), "[7, -1]": (7, -1), "5x21": (5, 21), "-1,1,3": (-1, 1, 3)}.items():
        for name in "fortran", "float32":
            cases[f"reshape\t{name}.npy\t{text}"] = c(a[name].reshape(shape))
            cases[f"reshape\t{name}.npy\t{text}\t--order\tF"] = f(a[name].reshape(shape, order="F"))
        cases[f"reshape\tfortran.npy\t{text}\t--order\tA"] = f(a["fortran"].reshape(shape, order="A"))
    cases["reshape\tempty.npy\t0x3"] = a["empty"].reshape(0, 3)
    cases["reshape\tscalar.npy\t1,1"] = a["scalar"].reshape(1, 1)
    cases["index\tscalar.npy\t()"] = a["scalar"]
    keys = "-1|-2:|1,2,3|...,::-3|None,1,...,None|2:1|::-1,4:-100:-2|-10**30:10**30:10**30|:,2*2//3|1,|np.newaxis"
    for key in keys.split("|"):
        for name in "swapped", "fortran":
            cases[f"index\t{name}.npy\t{key}"] = np.asarray(eval(f"x[{key}]", {"x": a[name], "np": np}), a[name].dtype, order="C")
    cases["index\tlarge.npy\t[::-7, 5:]"] = c(a["large"][::-7, 5:])
    joins = ["int8 uint8 float16", "bool uint64 int8", "swapped float64", "swapped swapped", "fortran int16", "records records"]
    for names, axis in itertools.product(joins, (0, -1)):
        files = "\t".join(f"{name}.npy" for name in names.split())
        cases[f"concatenate\t{files}\t--axis\t{axis}"] = c(np.concatenate([a[name] for name in names.split()], axis))
    cases["concat\tempty.npy\tuint16.npy\t--axis\t1"] = np.concatenate([a["empty"], a["uint16"]], 1)
    cases["concat\tlarge.npy\tlarge.npy\t--axis=1\t--dtype\t>f8\t--order\tF"] = f(np.concatenate([a["large"]] * 2, 1, dtype=">f8"))
    cases["concat\tfloat64.npy\t--dtype\tHalf"] = np.concatenate([a["float64"]], dtype="f2")
    return cases


def files() -> Iterator[tuple[str, bytes]]:
    def lines(rows: Iterator[str]) -> bytes:
        return "".join(f"{row}\n" for row in rows).encode()

    arrays = inputs()
    for name, a in arrays.items():
        yield f"testdata/{name}.npy", npy(a)
    yield "testdata/matrix-transposed.npy", npy(arrays["matrix"].T.copy())
    yield "testdata/pickled.npy", npy(np.array([None]))[:128]
    results = commands(arrays).items()
    yield "testdata/commands.tsv", lines(f"{hashlib.sha256(npy(a)).hexdigest()[:16]}\t{line}" for line, a in results)
    for name, a in headers().items():
        yield f"internal/npy/testdata/{name}.npy", npy(a)
    yield "internal/dtype/testdata/promotions.txt", lines(promotions())
    yield "internal/backend/conformance/casts.bin", b"".join(casts())


def main() -> None:
    warnings.simplefilter("ignore")  # about overflows and header versions, all intended
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
    for name, content in files():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


if __name__ == "__main__":
    main()
