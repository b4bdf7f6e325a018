"""Generated kernels beside a plain copy and CuPy, on arrays that are in the GPU's memory."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
from common import Bench, Row
from files import SQUARE

MAP = "tanh(a*2+1)*exp(-a*a)"


def normal(path: Path) -> None:
    with path.open("wb") as f:
        np.save(f, np.random.default_rng(0).standard_normal(SQUARE, "f4"))
        f.flush()
        os.fsync(f.fileno())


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


def measure(bench: Bench) -> list[Row]:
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
