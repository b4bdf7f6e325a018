"""Random expressions over arrays of many layouts, for the sections on algorithms."""

import numpy as np
from harness import FAILURES, TYPES, differs, gpuarr, moderate

# Expressions may call this.
ASSIGNED = "def assigned(a, key, value):\n    a = a.copy()\n    a[key] = value\n    return a"


class Case:
    """An expression over some arrays, and how its result is judged."""

    def __init__(self, rng, number):
        self.rng, self.number, self.inputs = rng, number, {}
        self.expression, self.judge = "", None

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def given(self, a):
        """An expression for an array, which lies in its file in some other way."""
        name, how = f"x{self.number}_{len(self.inputs)}", self.rng.integers(8) if a.ndim and a.size else 0
        axis, cut = (self.rng.integers(a.ndim), self.rng.integers(1, 4)) if how else (0, 0)
        stored, text = {
            1: lambda: (a.T.copy(), f"{name}.T"),
            2: lambda: (np.flip(a, axis).copy(), f"np.flip({name}, {axis})"),
            3: lambda: (np.repeat(a, 2, -1), f"{name}[..., 1::2]"),
            4: lambda: (a.astype(a.dtype.newbyteorder()), name),
            5: lambda: (np.roll(a, -cut, axis), f"np.roll({name}, {cut}, {axis})"),
            6: lambda: (a.astype(np.promote_types(a.dtype, "i1")), f"np.where(True, {name}, {name}[:1]).astype('{a.dtype}')"),
        }.get(how if a.dtype != "u8" and a.dtype.kind in "biufc" else how % 6, lambda: (a, name))()
        self.inputs[name] = stored
        return text

    def exact(self, *shape, dtype=None):
        """Numbers whose products and sums are exact, or are integers that wrap."""
        if dtype and dtype.kind in "iu" and self.pick(True, False):
            return self.given(self.rng.integers(0, 2**64, shape, "u8").astype(dtype))
        return self.given(moderate(self.rng, shape, dtype or self.pick(*TYPES)))

    def normal(self, *shape, dtype):
        values = self.rng.normal(size=shape) * (1 if dtype.kind in "fc" else 5)
        return np.asarray(values + 1j * self.rng.normal(size=shape) if dtype.kind == "c" else values).astype(dtype)

    def evaluate(self, convert=lambda a: a):
        names = {"np": np} | {name: convert(a) for name, a in self.inputs.items()}
        exec(ASSIGNED, names)
        return np.asarray(eval(self.expression, names))


def exactly(case, got):
    want = case.evaluate()
    got, want = (a.astype(a.dtype.newbyteorder("=")) for a in (got, want))
    if got.dtype == want.dtype and got.dtype.kind in "mM":
        got, want = got.view("i8"), want.view("i8")
    return differs(got, want, zeros=False)


def bit_for_bit(case, got):
    want = case.evaluate()
    return (
        differs(got.view("u1"), np.ascontiguousarray(want, got.dtype).view("u1"))
        if want.ndim and exactly(case, got) is None
        else exactly(case, got)
    )


def within(bound):
    """The norm of the error is at most some roundings of the norm of the result."""

    def judge(case, got):
        want, got = case.evaluate(), got.astype(got.dtype.newbyteorder("="))
        if (got.dtype, got.shape) != (want.dtype.newbyteorder("="), want.shape):
            return f"got {got.dtype} {got.shape}, want {want.dtype} {want.shape}"
        if want.dtype.kind not in "fc":
            return exactly(case, got)
        if (np.isnan(got) != np.isnan(want)).any():
            return "the NaNs differ"
        got, want = np.where(np.isnan(want), 0, got), np.where(np.isnan(want), 0, want)
        error, size = (np.linalg.norm(a.astype(np.clongdouble).ravel()) for a in (got - want.astype(np.clongdouble), want))
        roundings = error / np.finfo(got.dtype).eps / size if error else 0
        return None if roundings <= bound else f"the error is {roundings:.1f} roundings, over {bound:.1f}"

    return judge


def check_edges(edges, refusals, setup=""):
    lines = [setup] + [f"assert {edge}" for edge in edges]
    exec(
        "\n".join(lines + [f"try:\n    {text}\n    assert False\nexcept {kind}:\n    pass" for text, kind in refusals.items()]),
        {"np": np},
    )
    if error := gpuarr(lines, {}, []):
        FAILURES.append(error)
    FAILURES.extend(f"{text} is not refused" for text in refusals if not gpuarr([text], {}, []))


def run(cases, flags):
    inputs = {name: a for case in cases for name, a in case.inputs.items()}
    try:
        results = gpuarr([ASSIGNED], inputs, [case.expression for case in cases], *flags)
    except AssertionError as crash:
        results = crash.args[0][-1]
    if isinstance(results, str) and len(cases) > 1:
        for case in cases:
            run([case], flags)
        return
    for i, case in enumerate(cases):
        if fault := results if isinstance(results, str) else case.judge(case, results[i]):
            arrays = {name: (a.dtype.str, a.shape) for name, a in case.inputs.items() if name in case.expression}
            FAILURES.append(f"{case.expression} {' '.join(flags)}\n{arrays}\n{fault}")


def check_cases(rng, size, kinds, batch):
    """Runs some cases, a batch in each process, which gets one of several budgets."""
    cases = []
    for number in rng.permutation(max(size, len(kinds)))[:size]:
        case = Case(rng, number)
        case.expression, case.judge = kinds[number % len(kinds)](case)
        cases.append(case)
        if len(cases) == min(size, batch):
            run(cases, case.pick([], ["--memory", "256K"], ["--memory", "2M", "--device-memory", "1M"]))
            cases = []
