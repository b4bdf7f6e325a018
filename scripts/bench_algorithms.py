"""Times sorts, scans, counts, transforms and products beside NumPy, CuPy and PyTorch.

Usage: bench_algorithms.py [GPUARR] [--side 16384] [--runs 3] [--dir DIR] [--sections NAME,...] [--only NAME,...]

processes  whole processes on auto, from one file to another, whose results are compared with NumPy's
kernels    time on the GPU, for data that is there already
product    a product of side/4 on the CPU beside NumPy's BLAS, and on the GPU beside cuBLAS as the peers call it
external   a sort of 8 times the data under --memory 512M, beside cp

The data is side by side uniform float32, and each figure is the best of the runs. A peer that is not installed is left out.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module, util
from pathlib import Path
from typing import Any

import numpy as np

PROCESSES = {
    "sort": "np.sort(a, axis=None)",
    "argsort of rows": "np.argsort(a, axis=1)",
    "unique": "np.unique(a)",
    "percentile": "np.percentile(a, [5, 95])",
    "cumsum, axis 0": "np.cumsum(a, axis=0)",
    "cumsum, axis 1": "np.cumsum(a, axis=1)",
    "histogram": "np.histogram(a, 1000)[0]",
    "rfft of rows": "np.fft.rfft(a)",
    "product": "m @ m",
}
# Each has its form for gpuarr and CuPy, and for PyTorch.
KERNELS = {
    "cumsum, axis 0": ("np.cumsum(a, axis=0)", "a.cumsum(0)"),
    "cumsum, axis 1": ("np.cumsum(a, axis=1)", "a.cumsum(1)"),
    "cumsum, flat": ("np.cumsum(a)", "a.ravel().cumsum(0)"),
    "a mask": ("a[a > 0.5]", "a[a > 0.5]"),
    "bincount": ("np.bincount(k)", "k.bincount()"),
    "a flat sort": ("np.sort(a, axis=None)", "a.ravel().sort()"),
    "a sort of rows": ("np.sort(a, axis=1)", "a.sort(1)"),
    "rfft of rows": ("np.fft.rfft(a)", "np.fft.rfft(a)"),
}
# Looking at one element has a variable worked out whole and kept on the device, like the inputs after the first turn.
RESIDENT = """
import time
import numpy as np
{setup}
for _ in range({runs} + 1):
    result = None
    start = time.perf_counter()
    result = {expression}
    result.ravel()[-1].item()
    print(time.perf_counter() - start)
"""
# A process's peak starts at that of its parent, so the parent is one that has loaded nothing.
MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024)
sys.exit(status != 0)
"""


def table(header: list[str], rows: list[list[Any]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)
    print()


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.gpuarr, self.side, self.runs, self.only = options.gpuarr, options.side, options.runs, options.only
        self.has_gpu = "cuda0" in self.output(self.gpuarr, "devices")
        self.peers = [name for name in ("cupy", "torch") if self.has_gpu and util.find_spec(name)]

    def output(self, *command: str, **env: str) -> str:
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | env).stdout

    def chosen(self, cases: dict[str, Any]) -> dict[str, Any]:
        return {name: case for name, case in cases.items() if not self.only or re.search(self.only.replace(",", "|"), name)}

    def random(self, name: str, *shape: int) -> None:
        self.output(self.gpuarr, "random", ",".join(map(str, shape)), "--dtype", "float32", "--seed", "1", "-o", name)

    def process(self, written: str, *command: str) -> tuple[float, float]:
        """The seconds and the peak bytes of the quickest run."""
        measures = []
        for _ in range(self.runs):
            Path(written).unlink(missing_ok=True)
            seconds, peak = self.output(sys.executable, "-S", "-c", MEASURE, *command).split()[-2:]
            measures.append((float(seconds), float(peak)))
        return min(measures)

    def processes(self) -> None:
        self.random("a.npy", self.side, self.side)
        self.random("m.npy", self.side // 2, self.side // 2)
        peers, rows = ["numpy", *self.peers[:1]], []
        for name, expression in self.chosen(PROCESSES).items():
            array = "m" if name == "product" else "a"
            command = [self.gpuarr, "eval", expression, f"{array}={array}.npy", "-o", "own.npy"]
            own, _ = self.process("own.npy", *command)
            device = re.findall(r"device: (\w+)", self.output(*command, "--explain"))[-1]
            script = f"{array} = np.load('{array}.npy'); np.save('peer.npy', {expression})"
            times = [
                self.process("peer.npy", sys.executable, "-c", f"import {peer} as np; {script}")[0] for peer in reversed(peers)
            ]
            check_result(name)
            rows.append([name, device, own, *reversed(times), *(t / own for t in reversed(times))])
        means = [math.prod(row[-i] for row in rows) ** (1 / len(rows)) for i in range(len(peers), 0, -1)]
        header = ["Whole process, seconds", "auto chose", "gpuarr", *peers, *(f"Lead on {peer}" for peer in peers)]
        table(header, [*rows, ["Geometric mean", *[""] * (2 + len(peers)), *means]])

    def resident(self, device: str, setup: str, expression: str, **env: str) -> float:
        """Milliseconds for an expression over arrays that are on the device."""
        Path("resident.py").write_text(RESIDENT.format(setup=setup, expression=expression, runs=10 * self.runs))
        return 1e3 * min(map(float, self.output(self.gpuarr, "run", "resident.py", "-d", device, **env).split()))

    def by_device_clock(self) -> float:
        """Milliseconds in kernels, for a turn of the last resident script."""
        command = [self.gpuarr, "run", "resident.py", "-d", "cuda", "--profile", "--threads", "1"]
        profile = subprocess.run(command, check=True, capture_output=True, text=True)
        return float(re.findall(r"kernel +([\d.]+) ms", profile.stderr)[0]) / len(profile.stdout.split())

    def timed(self, work: Callable[[], Any], wait: Callable[[], Any]) -> float:
        times = []
        for _ in range(10 * self.runs + 1):
            wait()
            start = time.perf_counter()
            work()
            wait()
            times.append(time.perf_counter() - start)
        return 1e3 * min(times)

    def on_peer(self, peer: str, expression: str, side: int) -> float:
        module = import_module(peer)
        if peer == "torch":
            a, wait = module.rand(side, side, device="cuda"), module.cuda.synchronize
            k = (a.ravel() * 1000).int()
        else:
            a, wait = module.random.random((side, side), "f4"), module.cuda.Device().synchronize
            k = (a.ravel() * 1000).astype("i4")
        code = compile(expression, "", "eval")
        return self.timed(lambda: eval(code, {"np": module, "a": a, "k": k}), wait)

    def kernels(self) -> None:
        if not self.has_gpu:
            return
        self.random("a.npy", self.side, self.side)
        self.output(self.gpuarr, "eval", "(a.ravel() * 1000).astype('i4')", "a=a.npy", "-o", "k.npy")
        setup = "a, k = np.load('a.npy'), np.load('k.npy')"
        rows = [
            [
                "a copy",
                "",
                "",
                *(self.on_peer(peer, "a.clone()" if peer == "torch" else "a.copy()", self.side) for peer in self.peers),
            ]
        ]
        for name, (expression, for_torch) in self.chosen(KERNELS).items():
            times = [self.on_peer(peer, for_torch if peer == "torch" else expression, self.side) for peer in self.peers]
            rows.append([name, self.resident("cuda", setup, expression), self.by_device_clock(), *times])
        table(["On the GPU, ms", "gpuarr", "Its kernels alone", *self.peers], rows)

    def product(self) -> None:
        side = self.side // 4
        self.random("m.npy", side, side)
        m, setup = np.load("m.npy"), "m = np.load('m.npy')"
        times = {"the CPU, beside NumPy": (self.resident("cpu", setup, "m @ m"), self.timed(lambda: m @ m, lambda: None))}
        for peer in self.peers[-1:]:
            theirs = self.on_peer(peer, "a @ a", side)
            times[f"its own kernel, beside {peer}"] = self.resident("cuda", setup, "m @ m", GPUARR_CUBLAS="none"), theirs
            times[f"with cuBLAS, beside {peer}"] = self.resident("cuda", setup, "m @ m"), theirs
        rows = [[name, own, theirs, theirs / own] for name, (own, theirs) in times.items()]
        table([f"A product of {side}, ms", "gpuarr", "Peer", "Share of its speed"], rows)

    def external(self) -> None:
        self.random("big.npy", 8 * self.side**2)
        budget = max(2 * self.side**2, 1 << 20)
        copy, _ = self.process("own.npy", "cp", "--reflink=never", "big.npy", "own.npy")
        own, peak = self.process("own.npy", self.gpuarr, "eval", "sort(v)", "v=big.npy", "--memory", str(budget), "-o", "own.npy")
        bits = "view('u4').sum()"
        sound = f"(s[1:] >= s[:-1]).all() & (s.{bits} == v.{bits})"
        assert self.output(self.gpuarr, "eval", sound, "s=own.npy", "v=big.npy", "--print").strip() == "True", "the sort is wrong"
        table(
            ["A sort of GiB", "Budget, MiB", "Peak, MiB", "Seconds", "cp", "Times cp"],
            [[self.side**2 / 2**25, budget >> 20, int(peak) >> 20, own, copy, own / copy]],
        )
        Path("big.npy").unlink()


def check_result(name: str) -> None:
    """Compares some rows with NumPy's. Its argsort is not stable, and its float32 sums are rough."""
    own, peer = (np.load(file, mmap_mode="r") for file in ("own.npy", "peer.npy"))
    assert (own.dtype, own.shape) == (peer.dtype, peer.shape), name
    rows = slice(None, None, max(len(own) // 61, 1)) if own.ndim > 1 else slice(None, None, 7)
    own, peer = own[rows], peer[rows]
    if "argsort" in name:
        own, peer = (np.take_along_axis(np.load("a.npy", mmap_mode="r")[rows], order, 1) for order in (own, peer))
    rough = any(word in name for word in ("cumsum", "fft", "product"))
    np.testing.assert_allclose(own, peer, rtol=0, atol=rough * 1e-4 * abs(peer).max(), err_msg=name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gpuarr", nargs="?", default="gpuarr", type=lambda path: os.path.abspath(path) if "/" in path else path)
    parser.add_argument("--side", type=int, default=16384)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--dir")
    parser.add_argument("--sections", default="processes,kernels,product,external")
    parser.add_argument("--only")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.dir) as folder:
        os.chdir(folder)
        bench = Bench(options)
        for section in options.sections.split(","):
            getattr(bench, section)()


if __name__ == "__main__":
    main()
