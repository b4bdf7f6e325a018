"""Transpositions in a GPU's own memory: gpuarr bench beside CuPy, PyTorch and XLA."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from common import CASES, ROOT, Bench, Case, Row, cases


def measure(bench: Bench) -> list[Row]:
    """Gives each case's speeds in GB/s, with that of a device copy timed beside it."""
    if not bench.gpus():
        return []
    rows: list[Row] = [{"case": str(case), "set": case.group} for case in cases()]
    for backend in bench.gpus():
        for row, result in zip(rows, bench.json("bench", "-d", backend, "--cases", str(CASES)), strict=True):
            row[backend] = result["gbps"]
            row[f"{backend} copy"] = result["copy_gbps"]
    if len(bench.gpu_peers()) == 3:
        # In a process of their own, so that their memory pools end with it.
        env = dict(os.environ, XLA_PYTHON_CLIENT_PREALLOCATE="false", JAX_ENABLE_X64="1")
        out = subprocess.run([sys.executable, __file__], check=True, stdout=subprocess.PIPE, env=env).stdout
        for row, line in zip(rows, out.splitlines(), strict=True):
            row |= json.loads(line)
    return rows


def layouts(bench: Bench) -> list[Row]:
    """Gives the same for slices and other layouts, with no peers."""
    rows: dict[str, Row] = {}
    for backend in bench.gpus():
        for r in bench.json("bench", "-d", backend, "--cases", str(ROOT / "scripts" / "layouts.tsv")):
            name = str(Case("", r["dtype"], tuple(r["shape"]), tuple(r["axes"])))
            if "key" in r:
                name = f"{name.split(' by ')[0]} `[{r['key']}]`"
            rows.setdefault(name, {"case": name}).update({backend: r["gbps"], f"{backend} copy": r["copy_gbps"]})
    return list(rows.values())


def seconds(launch: Callable[[], Any], wait: Callable[[Any], Any]) -> float:
    """The median time of a launch, among launches queued back to back so that Python's share is hidden."""

    def batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            result = launch()
        wait(result)
        return (time.perf_counter() - start) / count

    batch(1)
    count = max(2, min(100, int(0.015 / batch(2))))
    return statistics.median(batch(count) for _ in range(3))


def time_peers(case: Case) -> Row:
    import cupy
    import jax
    import torch

    dtype = getattr(torch, case.dtype)
    if dtype.is_floating_point or dtype.is_complex:
        source = torch.rand(case.shape, dtype=dtype, device="cuda")
    else:
        source = torch.randint(torch.iinfo(dtype).max, case.shape, dtype=dtype, device="cuda")
    view = source.permute(case.axes)
    by_torch, by_cupy = (torch.zeros(view.shape, dtype=dtype, device="cuda") for _ in range(2))
    torch.cuda.synchronize()
    cupy_view, cupy_out = cupy.from_dlpack(source).transpose(case.axes), cupy.from_dlpack(by_cupy)
    jax_source, transpose = jax.dlpack.from_dlpack(source), jax.jit(lambda a: a.transpose(case.axes))

    times = {
        "PyTorch": seconds(lambda: by_torch.copy_(view), lambda _: torch.cuda.synchronize()),
        "CuPy": seconds(lambda: cupy.copyto(cupy_out, cupy_view), lambda _: torch.cuda.synchronize()),
        "XLA": seconds(lambda: transpose(jax_source), jax.block_until_ready),
    }
    by_jax = torch.from_dlpack(jax.block_until_ready(transpose(jax_source)))
    if not all(torch.equal(result, view) for result in (by_torch, by_cupy, by_jax)):
        sys.exit(f"{case}: a peer's result is wrong")
    return {peer: 2 * source.nbytes / spent / 1e9 for peer, spent in times.items()}


if __name__ == "__main__":
    for each in cases():
        print(json.dumps(time_peers(each)), flush=True)
