"""Whole processes from file to file: gpuarr beside cp and Python one-liners."""

import math
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import Bench, Row

SQUARE = (16384, 16384)


@dataclass
class Contender:
    name: str
    command: list[str]
    checked: bool = True  # against the first contender's output
    once: bool = False  # for those that take seconds


def make(path: Path, dtype: str, shape: tuple[int, ...]) -> None:
    """Writes random bits, and waits for them to reach the disk so that no write-back runs beside a timing."""
    rng = np.random.default_rng([len(path.name), *shape])
    # The length is a prime, so that no layout repeats in step with the block.
    block = rng.bytes(16_777_259)
    size = math.prod(shape) * np.dtype(dtype).itemsize
    with path.open("wb") as f:
        np.lib.format.write_array_header_1_0(f, {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape})
        for at in range(0, size, len(block)):
            f.write(block[: size - at])
        f.flush()
        os.fsync(f.fileno())


def same(a: Path, b: Path) -> bool:
    x, y, step = np.memmap(a, mode="r"), np.memmap(b, mode="r"), 1 << 22
    with ThreadPoolExecutor() as pool:
        parts = pool.map(lambda at: np.array_equal(x[at : at + step], y[at : at + step]), range(0, len(x), step))
        return len(x) == len(y) and all(parts)


def race(bench: Bench, contenders: list[Contender], repeats: int | None = None) -> Row:
    """Gives each name's best time. Contenders take turns, and each writes a new out.npy."""
    output, wanted = bench.folder / "out.npy", bench.folder / "want.npy"
    best: Row = {}
    for turn in range(repeats or bench.repeats):
        for c in contenders:
            if c.once and turn > 0:
                continue
            # Deleted at the last moment: a virtual machine hands idle pages back to its host, and they return slowly.
            output.unlink(missing_ok=True)
            start = time.perf_counter()
            subprocess.run(c.command, cwd=bench.folder, check=True)
            best[c.name] = min(best.get(c.name, math.inf), time.perf_counter() - start)
            if not wanted.exists():
                output.rename(wanted)
            elif c.checked and not same(output, wanted):
                sys.exit(f"{c.name} and {contenders[0].name} disagree: {c.command}")
    for path in bench.folder.iterdir():
        path.unlink()
    print(" ", {name: round(spent, 4) for name, spent in best.items()}, file=sys.stderr)
    return best


def python(code: str, mapped: bool = True) -> list[str]:
    load = f"load = lambda name: np.load(name, mmap_mode={'r' if mapped else None!r})"
    return [sys.executable, "-W", "ignore", "-c", f"import numpy as np; {load}; a = load('in.npy'); {code}"]


def saving(expression: str) -> str:
    return f"np.save('out.npy', np.ascontiguousarray({expression}))"


def blocked(expression: str) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name("blocked.py")), expression]


GPU_ONE_LINERS = {
    "cupy": ("CuPy", "import cupy as cp; np.save('out.npy', cp.ascontiguousarray(cp.asarray(a).T).get())"),
    "torch": ("PyTorch", "import torch; np.save('out.npy', torch.from_numpy(a).cuda().T.contiguous().cpu().numpy())"),
    "jax": ("XLA", "import jax; np.save('out.npy', jax.jit(lambda x: x.T)(a))"),
}


def whole_process(bench: Bench) -> list[Row]:
    rows = []
    for shape in (64, 64), (4096, 4096), SQUARE:
        make(bench.folder / "in.npy", "float32", shape)
        large = shape == SQUARE
        contenders = [Contender("NumPy", python(saving("a.T"), mapped), once=large) for mapped in (True, False)]
        if large:
            contenders.append(Contender("NumPy, blocked", blocked("a.T"), once=True))
            for module in bench.gpu_peers():
                name, code = GPU_ONE_LINERS[module]
                # The second run of each finds its libraries and its compiled kernel cached.
                contenders += [Contender(name, python(code, mapped), once=module != "cupy") for mapped in (False, True)]
        contenders.append(Contender("cp", ["cp", "--reflink=never", "in.npy", "out.npy"], checked=False))
        for device in "cpu", "auto", *bench.gpus():
            contenders.append(Contender(device, [bench.gpuarr, "transpose", "in.npy", "-o", "out.npy", "-d", device]))
        rows.append({"case": "x".join(map(str, shape)), **race(bench, contenders, None if large else bench.repeats + 1)})
    return rows


def scaling(bench: Bench) -> list[Row]:
    rows = []
    for side in 3162, 10000, 31623:
        make(bench.folder / "in.npy", "float32", (side, side))
        contenders = [
            Contender("NumPy, blocked", blocked("a.T"), once=True),
            Contender("cp", ["cp", "--reflink=never", "in.npy", "out.npy"], checked=False),
            Contender("gpuarr", [bench.gpuarr, "transpose", "in.npy", "-o", "out.npy", "-d", "auto"]),
        ]
        rows.append({"case": f"{side}x{side}", **race(bench, contenders)})
    return rows
