"""Reductions: NumPy's results where those are exact, no less accurate otherwise, and the same bits under any budget."""

import numpy as np
from harness import FAILURES, TYPES, differs, gpuarr, moderate, ulps

SHAPES = [(7,), (70001,), (300, 259), (1030, 3), (3, 1030), (5, 6, 70), (2, 513, 2, 5), (0, 4), (1, 1)]
BUDGETS = [["--memory", "64K", "--threads", "1"], ["--memory", "300K", "--threads", "5", "--device-memory", "200K"]]


def cases(rng, a):
    for name in "sum prod mean var std min max argmin argmax any all count_nonzero median".split():
        axes = rng.permutation(a.ndim)[: rng.integers(a.ndim + 1)].tolist()
        axis = None if not axes else axes[0] - a.ndim * int(rng.integers(2)) if len(axes) == 1 or "arg" in name else tuple(axes)
        options = f"axis={axis}" + ", keepdims=True" * int(rng.integers(2))
        if name in ("var", "std") and rng.integers(2):
            options += ", ddof=1"
        if name in ("sum", "mean") and a.dtype.kind in "biu" and rng.integers(2):
            options += f", dtype='{rng.choice(['i1', 'u4', 'f8'] if name == 'sum' else ['f8', 'c16'])}'"
        yield name, f"np.{name}({rng.choice(['a', 'a', 'a[::-1]']) if name != 'prod' else 'near'}, {options})"


def judge(name, text, inputs, got):
    want = np.asarray(eval(text, {"np": np, **inputs}))
    if want.dtype.kind not in "fc" or name in ("min", "max") or (got.dtype, got.shape) != (want.dtype, want.shape):
        return differs(got, want, zeros=False)
    wide = {key: a.astype("G" if a.dtype.kind == "c" else "g") for key, a in inputs.items()}
    true = np.asarray(eval(text.replace("dtype='f8'", "").replace("dtype='c16'", ""), {"np": np, **wide}))
    if true.size == 0:
        return None
    # Both are judged by their worst element. A rounding or two on the way is allowed even where NumPy is lucky.
    ours, theirs = ulps(got, true).max(), ulps(want, true).max()
    allowed = 3 if name != "prod" or np.finfo(got.dtype).bits < 64 else 4 * np.sqrt(inputs["a"].size)
    return f"{ours:.3g} ulp, where NumPy has {theirs:.3g}" if ours > max(theirs, allowed) else None


def check(rng, size):
    for turn in range(size):
        dtype, shape = TYPES[(10 + 3 * turn) % 14], SHAPES[rng.integers(len(SHAPES))]
        a = near = moderate(rng, shape, dtype)
        if dtype.kind in "fc":
            a = (rng.random(shape) + 3 + (1j * rng.random(shape) if dtype.kind == "c" else 0)).astype(dtype)
            near = (1 + (a - a.mean(dtype="c16").astype(dtype)) / 50).astype(dtype)
            if a.size and rng.integers(4) == 0:
                a.flat[rng.integers(a.size)] = np.nan
        inputs = {"a": np.asfortranarray(a) if rng.integers(3) == 0 else a, "near": near}
        tried = []
        for name, text in cases(rng, a):
            try:
                eval(text, {"np": np, **inputs})
                tried.append((name, text))
            except (ValueError, IndexError):
                if name != "median" and not isinstance(gpuarr([], inputs, [text]), str):
                    FAILURES.append(f"{text} of {dtype} {shape} is accepted")
        first, *others = (gpuarr([], inputs, [text for _, text in tried], *flags) for flags in [[], *BUDGETS])
        if errors := [result for result in (first, *others) if isinstance(result, str)]:
            FAILURES.append(f"{dtype} {shape}: {errors[0]}")
            continue
        for i, (name, text) in enumerate(tried):
            unstable = any(differs(other[i], first[i]) for other in others)
            if why := judge(name, text, inputs, first[i]) or unstable and "it depends on the budget":
                FAILURES.append(f"{text} of {dtype} {shape}: {why}")
