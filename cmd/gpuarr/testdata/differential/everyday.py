"""The cases of everyday.txt, with their holes filled at random: each must give NumPy's repr, or be refused if NumPy raises."""

import re
import subprocess
from pathlib import Path

import numpy as np
from harness import FAILURES

HOLES = {
    "a": ["np.arange(6).reshape(2, 3).astype('$t')", "(np.arange(6) % 4).astype('$t').reshape(3, 2).T"],
    "b": ["(np.arange(24) % 5).reshape(2, 3, 4).astype('$t')", "(np.arange(24) % 3).astype('$t').reshape(4, 3, 2).T"],
    "v": ["np.array([3, 1, 2], '$t')", "np.array([2, 0], '$t')", "np.ones(1, '$t')"],
    "r": ["np.array([-2.5, 0, 3.25, 7]).astype('$g')", "np.int16([-3, 0, 8])", "2.75"],
    "s": ["2", "0", "1.5", "True", "np.float32(0.5)", "np.int8(3)"],
    "d": [
        "np.array(['2024-02-28', '1969-12-30', 'NaT'], 'M8[$u]')",
        "np.array(['2001-01-01T05:06', '2024-03-01', '1999'], 'M8[$u]')",
    ],
    "e": ["np.array([-7, 50, 'NaT'], 'm8[$u]')", "np.array([3, -100, 0], 'm8[$u]')"],
    "t": "? i1 u1 i4 i8 u8 f2 f4 f8 c8".split(),
    "g": ["f2", "f4", "f8"],
    "u": "W D h m s ms ns".split(),
    "n": "0 1 2 3 5".split(),
    "m": "1 2 4".split(),
    "k": "-3 -1 0 0 1 2 4".split(),
    "x": "0 1 2 -1".split(),
    "f": ["True", "False"],
    "p": "-+ ",
    "w": ["[1, 2, 3]", "[0.5, 0, -1, 4]", "[2]", "[-1, 3, 0]"],
    "B": "Polynomial Polynomial Chebyshev Legendre Hermite HermiteE Laguerre".split(),
    "F": ["polynomial.poly", "$G"],
    "G": "chebyshev.cheb legendre.leg hermite.herm hermite_e.herme laguerre.lag".split(),
    "z": "k.0-",
    "o": "maxprec maxprec_equal fixed unique".split(),
}
NUMBER = re.compile(r"[-+]?(?:\d+\.\d*(?:e[-+]\d+)?|\d+e[-+]\d+)")


def fill(rng, text):
    while "$" in text:
        text = re.sub(r"\$(.)", lambda hole: HOLES[hole[1]][rng.integers(len(HOLES[hole[1]]))], text)
    return text


def program(case):
    """The lines that print a case's result. Floats are shown in full, unless the case is about how they are shown."""
    *statements, expression = case.lstrip("~").split("; ")
    if re.match(r"[\w\[\]]+ = ", expression):
        statements, expression = [*statements, expression], "None"
    return "\n".join(
        [
            f"np.set_printoptions(floatmode='{'maxprec' if 'array_' in case or 'array2' in case else 'unique'}')",
            *statements,
            f"print([{expression}], end='\\n====\\n')\n",
        ]
    )


def in_python(case):
    """What a case prints, or None if it raises."""
    printed = []
    try:
        exec(program(case), {"np": np, "print": lambda text, end: printed.append(str(text))})
    except (ValueError, TypeError, IndexError, OverflowError, AssertionError):
        return None
    return printed[0]


def in_gpuarr(cases):
    """What each case prints, or else the error."""
    Path("script.py").write_text("import numpy as np\n" + "".join(map(program, cases)))
    done = subprocess.run(["gpuarr", "run", "script.py"], capture_output=True, text=True, timeout=600)
    assert done.returncode in (0, 1) and "internal error" not in done.stderr, (cases, done.stderr)
    return done.stderr if done.returncode else done.stdout.split("\n====\n")[:-1]


def agree(case, got, want):
    if not case.startswith("~"):
        return got == want
    frames = [re.sub(r"\s", "", NUMBER.sub("#", text)) for text in (got, want)]
    numbers = [[float(x) for x in NUMBER.findall(text)] for text in (got, want)]
    tolerance = 2e-3 if "float16" in want else 1e-6 if "float32" in want else 1e-13
    return frames[0] == frames[1] and np.allclose(*numbers, rtol=tolerance, atol=tolerance)


def check(rng, size):
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    templates = [line for line in lines if line and not line.startswith("#")]
    rounds = -(-size // len(templates))
    cases = [fill(rng, templates[i % len(templates)]) for i in rng.permutation(rounds * len(templates))[:size]]
    wanted = {case: in_python(case) for case in cases}
    for case in (case for case, want in wanted.items() if want is None):
        if not isinstance(in_gpuarr([case]), str):
            FAILURES.append(f"{case}\nis accepted")
    valid = [case for case, want in wanted.items() if want is not None]
    batches = [valid[i : i + 16] for i in range(0, len(valid), 16)]
    for batch in batches:
        printed = in_gpuarr(batch)
        if isinstance(printed, str) and len(batch) > 1:
            batches += [[case] for case in batch]
        elif isinstance(printed, str):
            FAILURES.append(f"{batch[0]}\n{printed}")
        else:
            for case, got in zip(batch, printed, strict=True):
                if not agree(case, got, wanted[case]):
                    FAILURES.append(f"{case}\ngot:  {got}\nwant: {wanted[case]}")
    print(f"{len(valid)} cases gave results, and {len(wanted) - len(valid)} errors")
