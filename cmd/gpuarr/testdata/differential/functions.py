"""Every elementwise function, for every dtype: NumPy's bits, or the true value within the stated tolerance."""

import os

import numpy as np
import special
from harness import FAILURES, TYPES, differs, gpuarr, ulps

# Where these are not exact, NumPy's own results depend on the processor.
ROUNDED_IF_COMPLEX = {"multiply", "square", "divide", "abs", "sign", "sqrt", "angle", "reciprocal"}
# The terms of these may cancel, so their bounds are in the last place of the result or of 1, whichever is more.
CANCELLING = {"logaddexp", "logaddexp2", "gammaln"}
IMPORT = "from scipy import special"


def awkward(rng, dtype, count):
    """Limits, zeros, infinities, NaN, subnormals and hard arguments, then random bits and numbers of ordinary size."""
    if dtype.kind == "b":
        return rng.integers(0, 2, count).astype(dtype)
    if dtype.kind == "c":
        pairs = [awkward(rng, np.finfo(dtype).dtype, count), rng.permutation(awkward(rng, np.finfo(dtype).dtype, count))]
        pairs = np.stack(pairs, 1)
        pairs[count // 2 :] = rng.normal(size=(count - count // 2, 2)) * 10 ** rng.uniform(-2, 1, (count - count // 2, 1))
        return pairs.view(dtype).ravel()
    if dtype.kind == "f":
        info = np.finfo(dtype)
        edges = [0, 0.5, 1, 1.5, 2, 2.5, 3, 10, 100, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, 1 + info.eps]
        edges += [
            1 - info.epsneg,
            np.log(info.max),
            np.log(info.max) + 0.6,
            np.log(info.smallest_subnormal),
            1e22,
            2.0**17,
            2.0**30,
        ]
        edges += [6381956970095103 * 2.0**797, 16367173 * 2.0**72]  # the nearest to a multiple of pi/2
        edges += [k * np.pi / 2 for k in (1, 2, 3, 4, 7, 22, 355, 52174, 103993, 833719, 80143857, 245850922)]
        ordinary = rng.normal(size=count) * 10 ** rng.uniform(-3, 3, count)
        ordinary[::5] = 1 + ordinary[::5] * 1e-3
    else:
        edges = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, np.iinfo(dtype).max, np.iinfo(dtype).max // 2 + 1]
        edges, ordinary = np.array(edges, dtype), rng.integers(-100, 100, count)
    edges = np.array(edges).astype(dtype)
    noise = np.frombuffer(rng.bytes(count // 4 * dtype.itemsize), dtype)
    return np.concatenate([edges, -edges, np.where(np.isnan(noise), edges[0], noise), ordinary.astype(dtype)])[:count]


def operands(rng, first, second, count):
    """Every pair of the first few, then pairs at random."""
    x, y, few = awkward(rng, first, count), awkward(rng, second, count), min(72, count)
    return np.concatenate([x[:few].repeat(few), x]), np.concatenate([np.tile(y[:few], few), rng.permutation(y)])


def judge(f, args, got, want, worst):
    name, complex_ = f["Name"], any(a.dtype.kind == "c" for a in args)
    if want.dtype.kind not in "fc" or f["ULP"] == 0 and not (complex_ and name in ROUNDED_IF_COMPLEX):
        return differs(got, want, zeros=name not in ("minimum", "maximum", "fmin", "fmax"))
    if got.dtype != want.dtype:
        return differs(got, want)
    working = np.result_type(*args, want)
    wide = [a.astype(working).astype("G" if complex_ else "g") for a in args]
    true, bound = (special.TRUE.get(name) or getattr(np, name))(*wide), f["ULP"] if want.dtype != "f2" else 1
    if name == "log1p" and complex_:  # NumPy's forms 1 + z first
        z = wide[0]
        true.real = np.where(abs(z) < 0.5, np.log1p(z.real * (2 + z.real) + z.imag**2) / 2, true.real)
    errors = ulps(got, true, least=1 if name in CANCELLING else 0)
    if name == "gammaln":  # below this, only the first half of the digits are promised
        errors = np.where(wide[0] < -2, errors * np.sqrt(np.finfo(got.dtype).eps), errors)
    if complex_:
        # The bound is for finite numbers far from overflow, and grows with the angle where that is itself a rounded product.
        info, bound = np.finfo(got.dtype), f["ComplexULP"]
        ordinary = [(abs(a) < np.sqrt(info.max)) & ((abs(a) > np.sqrt(info.tiny)) | (a == 0)) for a in wide]
        errors = np.where(np.all([*ordinary, abs(true) < info.max / 4], 0), errors, 0)
        if name in ("power", "float_power", "exp2"):
            errors /= np.maximum(np.nan_to_num(abs(wide[-1] * np.log(2 if name == "exp2" else wide[0]))), 1)
        if name in ("sqrt", "exp", "log", "abs", "angle"):  # these hold everywhere
            errors = np.where(np.isfinite(true.astype(got.dtype)), ulps(got, true), 0)
            if wrong := differs(got[~np.isfinite(want)], want[~np.isfinite(want)], zeros=False) if name == "sqrt" else None:
                return wrong
    elif name not in CANCELLING and (zeros := differs(got[true == 0], want[true == 0])):
        return zeros
    at = errors.argmax()
    worst[name, str(working)] = max(worst.get((name, str(working)), 0), float(errors[at]))
    if errors[at] > bound:
        return f"{errors[at]:.3g} ulp, over {bound}, for {[a[at] for a in args]}: got {got[at]!r}, want {true[at]!r}"
    return None


def check(rng, size, table):
    """With a size under 14, only that many dtypes are tried, the floats first."""
    count, worst = int(os.environ.get("ELEMENTS", 3000)), {}
    order = [TYPES[i] for i in (10, 11, 12, 9, 5, 2, 13, 0, 1, 3, 4, 6, 7, 8)]
    pairs = [(t, t) for t in order] + [(np.dtype("u8"), np.dtype("i8")), (np.dtype("i1"), np.dtype("u8"))]
    pairs += [tuple(TYPES[i] for i in rng.choice(14, 2, replace=False)) for _ in range(size)]
    for first, second in pairs[:size]:
        x, y = operands(rng, first, second, count)
        inputs, cases = {"x": x, "y": y, "whole": np.abs(y) % 70 if second.kind in "iu" else y}, []
        for f in table:
            names = ["x", "whole" if f["Name"] == "power" else "y"][: f["Arity"]]
            module = "special" if f["Name"] in special.TRUE else "np"
            text, args = f"{module}.{f['Name']}({', '.join(names)})", [inputs[name] for name in names]
            if first != second and f["Arity"] == 1:
                continue
            try:
                want = special.expected(f["Name"], *args) if module == "special" else getattr(np, f["Name"])(*args)
                cases.append((f, args, text, want))
            except TypeError:
                if not isinstance(gpuarr([IMPORT], inputs, [text]), str):
                    FAILURES.append(f"{text} of {first} and {second} is accepted")
        results = gpuarr([IMPORT], inputs, [text for _, _, text, _ in cases])
        if isinstance(results, str):
            FAILURES.append(f"{first} and {second}: {results}")
            continue
        for (f, args, text, want), got in zip(cases, results, strict=True):
            if why := judge(f, args, got, want, worst):
                FAILURES.append(f"{text} of {first} and {second}: {why}")
    for dtype in "float32", "float64", "complex64", "complex128":
        print(dtype, "worst ulp:", ", ".join(f"{name} {error:.1f}" for (name, t), error in worst.items() if t == dtype))
