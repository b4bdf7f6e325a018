"""Transpositions and joins in a GPU's own memory: gpuarr bench beside CuPy, PyTorch and XLA."""

import importlib
import json
import os
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from common import CASES, ROOT, Bench, Case, Row, cases

# A case that XLA has not compiled in this many seconds is measured without it.
XLA_PATIENCE = 120
# How many random cases are run.
DRAWN = 120


def measure(bench: Bench) -> list[Row]:
    """Gives each case's speeds in GB/s, with that of a device copy timed beside it."""
    if not bench.gpus():
        return []
    rows: list[Row] = [{"case": str(case), "set": case.group} for case in cases()]
    for backend in bench.gpus():
        for row, result in zip(rows, bench.json("bench", "-d", backend, "--cases", str(CASES)), strict=True):
            row[backend] = result["gbps"]
            row[f"{backend} copy"] = result["copy_gbps"]
    print(" ", json.dumps(rows), file=sys.stderr)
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
            if "parts" in r:
                name = f"{name.split(' by ')[0]} from {len(r['parts'])} parts on axis {r['axes'][0]}"
            if "key" in r:
                name = f"{name.split(' by ')[0]} `[{r['key']}]`"
            rows.setdefault(name, {"case": name}).update({backend: r["gbps"], f"{backend} copy": r["copy_gbps"]})
    return list(rows.values())


def drawn(bench: Bench) -> list[Row]:
    """Gives the same for random permutations and joins, from a new seed each time."""
    seed = secrets.randbelow(10**6)
    return [
        r | {"backend": backend, "seed": seed}
        for backend in bench.gpus()
        for r in bench.json("bench", "-d", backend, "--random", str(DRAWN), "--seed", str(seed))
    ]


def seconds(launch: Callable[[], Any], finish: Callable[[Any], Any]) -> float:
    """The median time of a launch, among launches queued back to back so that Python's share is hidden."""

    def batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            result = launch()
        finish(result)
        return (time.perf_counter() - start) / count

    batch(1)
    count = max(2, min(100, int(0.015 / batch(2))))
    return statistics.median(batch(count) for _ in range(3))


def compile_with_xla(case: Case) -> Any:
    import jax

    return jax.jit(lambda a: a.transpose(case.axes)).lower(jax.ShapeDtypeStruct(case.shape, case.dtype)).compile()


def time_peers(case: Case, transpose: Any) -> Row:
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

    times = {
        "PyTorch": seconds(lambda: by_torch.copy_(view), lambda _: torch.cuda.synchronize()),
        "CuPy": seconds(lambda: cupy.copyto(cupy_out, cupy_view), lambda _: torch.cuda.synchronize()),
    }
    results = [by_torch, by_cupy]
    if transpose:
        jax_source = jax.dlpack.from_dlpack(source)
        times["XLA"] = seconds(lambda: transpose(jax_source), jax.block_until_ready)
        results.append(torch.from_dlpack(jax.block_until_ready(transpose(jax_source))))
    if not all(torch.equal(result, view) for result in results):
        sys.exit(f"{case}: a peer's result is wrong")
    return {peer: 2 * source.nbytes / spent / 1e9 for peer, spent in times.items()}


def main() -> None:
    """Prints the peers' speeds, a line for each case. XLA compiles them all first, several at a time."""
    # PyTorch goes first, as it is particular about which CUDA libraries are loaded.
    for module in "torch", "cupy", "jax":
        importlib.import_module(module)
    pool, started = ThreadPoolExecutor(8), time.perf_counter()
    compiled = [pool.submit(compile_with_xla, case) for case in cases()]
    wait(compiled, timeout=XLA_PATIENCE)
    pool.shutdown(wait=False, cancel_futures=True)
    for case, job in zip(cases(), compiled, strict=True):
        row = json.dumps(time_peers(case, job.result() if job.done() and not job.cancelled() else None))
        print(row, flush=True)
        print(f"  {time.perf_counter() - started:.0f} s: {case}: {row}", file=sys.stderr, flush=True)
    os._exit(0)  # a compilation cannot be stopped


if __name__ == "__main__":
    main()
