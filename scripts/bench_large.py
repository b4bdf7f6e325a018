"""Times the transposition of a file that is far larger than the budget, from a cold cache, beside cp, Dask and NumPy.

Usage: bench_large.py [GPUARR] [--size 16G] [--memory 1G] [--dir DIR] [--runs N] [--timeout SECONDS] [--only NAME,...] [--json]

DIR needs room for the input, an output and scratch, and must be on a disk. Each contender is a whole process. It is
timed to its exit and again to when its output has reached the disk, and then every element of that output is checked.
Peak memory is the resident set, mapped pages included. Dask gets the same budget as its memory limit; NumPy has no limit to set.
"""

import argparse
import importlib.util
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MIB = 1 << 20

NUMPY = """
import numpy as np
a = np.load("in.npy", mmap_mode="r")
np.lib.format.open_memmap("out.npy", "w+", a.dtype, a.shape[::-1])[...] = a.T
"""

# Chunks are read and written by position: through a memmap, Dask would count the mapped pages against its limit and stall.
DASK = """
import logging, math, os, sys
import dask.array as da, numpy as np
from distributed import Client

class File:
    def __init__(self, array):
        self.path, self.start, self.shape, self.dtype, self.ndim = array.filename, array.offset, array.shape, array.dtype, 2

    def move(self, call, mode, key, chunk):
        with open(self.path, mode, buffering=0) as f:
            for i, row in enumerate(chunk, key[0].start):
                call(f.fileno(), [row], self.start + (i * self.shape[1] + key[1].start) * self.dtype.itemsize)
        return chunk

    def __getitem__(self, key):
        return self.move(os.preadv, "rb", key, np.empty([k.stop - k.start for k in key], self.dtype))

    def __setitem__(self, key, chunk):
        self.move(os.pwritev, "r+b", key, np.ascontiguousarray(chunk))

memory, threads = int(sys.argv[1]), len(os.sched_getaffinity(0))
source = File(np.load("in.npy", mmap_mode="r"))
target = File(np.lib.format.open_memmap("out.npy", "w+", source.dtype, source.shape[::-1]))
# A thread holds a chunk and its transposition, and Dask starts to spill at 60% of the limit.
side = math.isqrt(memory // (6 * threads * source.dtype.itemsize))
with Client(processes=False, n_workers=1, threads_per_worker=threads, memory_limit=memory, protocol="tcp://", host="127.0.0.1",
            dashboard_address="127.0.0.1:0", local_directory="dask", silence_logs=logging.ERROR):
    da.from_array(source, chunks=side, meta=np.empty((0, 0), source.dtype)).T.store(target, lock=False)
"""

# A process's peak starts at that of its parent, so the parent is one that has loaded nothing.
MEASURE = """
import os, signal, sys, time
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.alarm(int(sys.argv[1]))
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss * 1024, usage.ru_inblock * 512)
"""


@dataclass
class Result:
    name: str
    seconds: float
    seconds_flushed: float
    peak_bytes: int
    disk_read_bytes: int
    outcome: str  # "correct", or what went wrong


def size(text: str) -> int:
    number = text.upper().removesuffix("B").removesuffix("I")
    power = "KMGT".find(number[-1]) + 1
    return int(float(number[:-1] if power else number) * (1 << 10 * power))


def bands(side: int, transposed: bool) -> Iterator[NDArray[np.uint32]]:
    """Yields the rows of the input, or of its transposition. Up to 16 GiB, no two elements are equal."""
    scrambled = np.arange(side, dtype=np.uint32) * np.uint32(2654435761)
    down, across = scrambled * np.uint32(side), scrambled
    if transposed:
        down, across = across, down
    step = max(4 * MIB // side, 1)
    for row in range(0, side, step):
        yield down[row : row + step, None] + across


def make(path: Path, side: int) -> None:
    with path.open("wb") as f:
        np.lib.format.write_array_header_1_0(f, {"descr": "<u4", "fortran_order": False, "shape": (side, side)})
        for band in bands(side, transposed=False):
            f.write(band.data)


def holds(path: Path, side: int, transposed: bool) -> bool:
    with path.open("rb") as f:
        np.lib.format.read_magic(f)
        if np.lib.format.read_array_header_1_0(f) != ((side, side), False, np.dtype("<u4")):
            return False
        return all(f.read(band.nbytes) == band.tobytes() for band in bands(side, transposed)) and not f.read(1)


def flush(path: Path, forget: bool = False) -> None:
    """Waits for a file to reach the disk. Forgetting drops it alone from the page cache, which needs no root."""
    with path.open("rb") as f:
        os.fsync(f.fileno())
        if forget:
            os.posix_fadvise(f.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(name: str, command: list[str], folder: Path, side: int, timeout: int) -> Result:
    output = folder / "out.npy"
    flush(folder / "in.npy", forget=True)
    measured = [sys.executable, "-S", "-c", MEASURE, str(timeout), *command]
    report = subprocess.run(measured, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    status, seconds, peak, read = map(float, report.split()[-4:])
    result = Result(name, seconds, seconds, int(peak), int(read), "timed out" if seconds >= timeout else f"status {status:.0f}")
    if status == 0:
        start = time.perf_counter()
        flush(output)
        result.seconds_flushed += time.perf_counter() - start
        result.outcome = "correct" if holds(output, side, transposed=name != "cp") else "WRONG"
    output.unlink(missing_ok=True)
    print(f"{name}: {result.seconds_flushed:.2f} s, {result.outcome}", file=sys.stderr)
    return result


def table(results: list[Result]) -> str:
    cp = next((r for r in results if r.name == "cp" and r.outcome == "correct"), None)
    lines = ["| | Seconds | Times cp | Seconds, flushed | Times cp | Peak MiB | MiB read from disk | Result |", "|---" * 8 + "|"]
    for r in results:
        ratios = ["", ""]
        if cp and r.outcome == "correct":
            ratios = [f"{r.seconds / cp.seconds:.2f}", f"{r.seconds_flushed / cp.seconds_flushed:.2f}"]
        times = f"{r.seconds:.2f} | {ratios[0]} | {r.seconds_flushed:.2f} | {ratios[1]}"
        lines.append(f"| {r.name} | {times} | {r.peak_bytes // MIB} | {r.disk_read_bytes // MIB} | {r.outcome} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gpuarr", nargs="?", default="gpuarr")
    parser.add_argument("--size", type=size, default="16G", help="of the square uint32 array")
    parser.add_argument("--memory", type=size, default="1G")
    parser.add_argument("--dir", type=Path, default=Path.cwd())
    parser.add_argument("--runs", type=int, default=1, help="the contenders take turns, and each one's best counts")
    parser.add_argument("--timeout", type=int, default=1800, help="for each run")
    parser.add_argument("--only", default="cp,gpuarr,dask,numpy")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    gpuarr = os.path.abspath(shutil.which(options.gpuarr) or sys.exit(f"{options.gpuarr} is not a program"))
    commands = {
        "cp": ["cp", "--reflink=never", "in.npy", "out.npy"],
        "gpuarr": [gpuarr, "transpose", "in.npy", "-o", "out.npy", "--memory", str(options.memory)],
        "dask": [sys.executable, "-c", DASK, str(options.memory)],
        "numpy": [sys.executable, "-c", NUMPY],
    }
    names = options.only.split(",")
    if not set(names) <= set(commands):
        parser.error(f"--only takes some of {','.join(commands)}")
    if "dask" in names and not importlib.util.find_spec("distributed"):
        parser.error("Dask needs the packages dask and distributed; --only leaves it out")
    side = math.isqrt(options.size // 4)
    if shutil.disk_usage(options.dir).free < 3 * options.size:
        parser.error(f"{options.dir} has no room for three times --size")

    with tempfile.TemporaryDirectory(dir=options.dir) as scratch:
        folder = Path(scratch)
        make(folder / "in.npy", side)
        runs = [measure(name, commands[name], folder, side, options.timeout) for _ in range(options.runs) for name in names]
    # One bad run is not hidden by a good one.
    best = [min((r for r in runs if r.name == name), key=lambda r: (r.outcome == "correct", r.seconds_flushed)) for name in names]

    machine = (
        f"{len(os.sched_getaffinity(0))} cores, {os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') >> 30} GiB of memory"
    )
    if options.json:
        print(json.dumps({"side": side, "memory": options.memory, "machine": machine, "results": [asdict(r) for r in best]}))
    else:
        print(f"uint32 {side}x{side} ({4 * side * side // MIB} MiB) within {options.memory // MIB} MiB; {machine}\n\n{table(best)}")

    if any(r.outcome == "correct" and r.disk_read_bytes < 0.9 * 4 * side * side for r in runs):
        print("warning: less was read from the disk than the input holds, so the cache may not have been cold", file=sys.stderr)
    for r in runs:
        if r.outcome == "WRONG" or r.name == "gpuarr" and (r.outcome != "correct" or r.peak_bytes > options.memory + 64 * MIB):
            sys.exit(f"{r.name}: {r.outcome}, with a peak of {r.peak_bytes // MIB} MiB")


if __name__ == "__main__":
    main()
