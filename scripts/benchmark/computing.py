"""Expressions and scripts: whole processes beside NumPy, numexpr and CuPy, and single kernels beside a plain copy."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from importlib import util
from pathlib import Path
from statistics import median

import numpy as np
from common import Bench, Row
from files import SQUARE, Contender, python, race, saving

MAP = "tanh(a*2+1)*exp(-a*a)"
EXPRESSIONS = [MAP, "a.T.astype(float16)", "(a-a.mean(0))/a.std(0)"]
NAMES = "from numpy import tanh, exp, float16"
STENCIL = """u = np.zeros((4096, 4096), dtype)
u[::64, ::64] = 1024
for step in range(1000):
    u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
np.save("out.npy", u)
"""


def normal(path: Path) -> None:
    with path.open("wb") as f:
        np.save(f, np.random.default_rng(0).standard_normal(SQUARE, "f4"))
        f.flush()
        os.fsync(f.fileno())


def close(a: Path, b: Path) -> bool:
    """NumPy's float32 sums down a column are good to about four digits."""
    x, y = np.load(a, mmap_mode="r"), np.load(b, mmap_mode="r")
    return bool(x.dtype == y.dtype and x.shape == y.shape and np.allclose(x[::61], y[::61], rtol=1e-3, atol=1e-5))


def expressions(bench: Bench) -> list[Row]:
    rows = []
    for text in EXPRESSIONS:
        normal(bench.folder / "in.npy")
        ours = [bench.gpuarr, "eval", text, "a=in.npy", "-o", "out.npy", "-d"]
        contenders = [Contender("NumPy", python(f"{NAMES}; {saving(text)}", mapped), once=True) for mapped in (True, False)]
        contenders.append(Contender("auto", [*ours, "auto"]))
        contenders += [Contender(device, [*ours, device]) for device in bench.gpus()]
        if text == MAP and util.find_spec("numexpr"):
            contenders.append(Contender("numexpr", python(f"import numexpr; np.save('out.npy', numexpr.evaluate({text!r}))")))
        if len(os.sched_getaffinity(0)) > 2:
            few = {"auto": "cpu", "numexpr": "numexpr"}
            for c in [c for c in contenders if c.name in few]:
                command = [*ours, "cpu"] if c.name == "auto" else c.command
                contenders.append(Contender(f"{few[c.name]}, 2 cores", command, cores=2))
        rows.append({"case": f"`{text}`", **race(bench, contenders, agree=close)})
    return rows


def same_but_for_subnormals(a: Path, b: Path) -> bool:
    """CuPy flushes float32's subnormal numbers to zero, which shifts the last bits of the smallest values."""
    x, y = np.load(a, mmap_mode="r"), np.load(b, mmap_mode="r")
    return bool(x.dtype == y.dtype and x.shape == y.shape and np.abs(x - y).max() < 1e-30)


def stencil(bench: Bench) -> list[Row]:
    rows = []
    for dtype in ("float32", "float64") if "cupy" in bench.gpu_peers() else ():
        (bench.folder / "heat.py").write_text(STENCIL)
        contenders = [Contender("CuPy", [sys.executable, "-c", f"import cupy as np; dtype = {dtype!r}\n{STENCIL}"])]
        for device in "auto", *bench.gpus(), "cpu":
            command = [bench.gpuarr, "run", "heat.py", f"dtype={dtype}", "-d", device]
            contenders.append(Contender(device, command, once=device == "cpu"))
        rows.append({"case": dtype, **race(bench, contenders, bench.repeats + 1, agree=same_but_for_subnormals)})
    return rows


def kernel_seconds(bench: Bench, device: str, statement: str) -> float:
    """The device's own time for one turn of a loop over an array that stays on it: the difference of two runs."""

    def total(turns: int) -> float:
        script = "k = kernel('touch.cl')\na = load('in.npy')\nk(a, global_size=1)\n"
        script += f"for i in range({turns}):\n    {statement}\n"
        command = [bench.gpuarr, "run", "-", "-d", device, "--profile"]
        done = subprocess.run(command, cwd=bench.folder, input=script, text=True, check=True, capture_output=True)
        return float(re.findall(r"kernel +([\d.]+) ms", done.stderr)[0]) / 1000

    return median((total(402) - total(2)) / 400 for _ in range(bench.repeats))


def cupy_seconds(work: Callable[..., object], path: Path) -> float:
    import cupy
    from cupyx.profiler import benchmark

    return float(np.median(benchmark(work, (cupy, cupy.load(path)), n_repeat=20).gpu_times))


def kernels(bench: Bench) -> list[Row]:
    if not bench.gpus():
        return []
    normal(bench.folder / "in.npy")
    # A kernel that does nothing makes its argument exist on the device; its launch is counted too.
    (bench.folder / "touch.cl").write_text("KERNEL void touch(GLOBAL_MEM const float *x) {}")
    (bench.folder / "copy.tsv").write_text(f"dtype\tshape\taxes\nfloat32\t{SQUARE[0]},{SQUARE[1]}\t0,1\n")
    copies = {d: bench.json("bench", "--cases", str(bench.folder / "copy.tsv"), "-d", d)[0]["copy_gbps"] for d in bench.gpus()}
    size, rows = 4 * SQUARE[0] * SQUARE[1], []
    for text, moved in (MAP, 2), ("a*2+1", 2), ("a.sum(0)", 1), ("a.sum(1)", 1), ("a.sum()", 1):
        statement = f"k({text}, global_size=1)" if moved == 2 else f"float({text}.ravel()[0])"
        row: Row = {"case": f"`{text}`", **{f"{device} copy": speed for device, speed in copies.items()}}
        row |= {device: moved * size / kernel_seconds(bench, device, statement) / 1e9 for device in bench.gpus()}
        if "cupy" in bench.gpu_peers():
            spent = cupy_seconds(lambda cp, a, text=text: eval(text, {**vars(cp), "a": a}), bench.folder / "in.npy")
            row["CuPy"] = moved * size / spent / 1e9
        print(" ", row, file=sys.stderr)
        rows.append(row)
    for path in bench.folder.iterdir():
        path.unlink()
    return rows
