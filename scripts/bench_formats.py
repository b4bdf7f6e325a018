"""Times CSV, Zarr and sharded checkpoints beside the libraries that people use for them.

Usage: bench_formats.py [GPUARR] [--work csv,zarr,rechunk,checkpoint] [--scale X] [--runs N] [--dir DIR] [--skip NAME,...]

Each contender is a whole process, with a warm page cache and all the cores that this one may use; taskset gives it fewer.
The best time of some runs is reported with the greatest peak of resident memory, and every element of the last output is checked.
A library that is not installed is left out. --scale multiplies the sizes, but not the budgets. Dask has no budget.
"""

import argparse
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from bench_large import MEASURE, MIB
from numpy.typing import NDArray

Array = NDArray[Any]

LOADTXT = "import numpy as np; np.save('out.npy', np.loadtxt('in.csv', delimiter=','))"
POLARS = "import numpy as np, polars as pl; np.save('out.npy', pl.read_csv('in.csv', has_header=False).to_numpy(order='c'))"
PYARROW = """
import numpy as np, pyarrow.csv as csv
table = csv.read_csv("in.csv", csv.ReadOptions(autogenerate_column_names=True))
np.save("out.npy", np.concatenate([batch.to_tensor().to_numpy() for batch in table.to_batches()]))
"""
TENSORSTORE_WRITE = """
import numpy as np, tensorstore as ts
a = np.load("in.npy", mmap_mode="r")
grid = {"name": "regular", "configuration": {"chunk_shape": [256] * 3}}
codecs = [{"name": "bytes"}, {"name": "zstd", "configuration": {"level": 1}}]
spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": "out.zarr"}, "metadata": {"chunk_grid": grid, "codecs": codecs}}
spec["context"] = {"file_io_sync": False}  # as the others do not flush either
ts.open(spec, create=True, dtype=a.dtype, shape=a.shape).result().write(a).result()
"""
TENSORSTORE_READ = """
import numpy as np, tensorstore as ts
np.save("out.npy", ts.open({"driver": "zarr3", "kvstore": {"driver": "file", "path": "in.zarr"}}).result().read().result())
"""
ZARR_WRITE = """
import numpy as np, zarr
a = np.load("in.npy", mmap_mode="r")
zarr.create_array("out.zarr", shape=a.shape, dtype=a.dtype, chunks=(256,) * 3, compressors=zarr.codecs.ZstdCodec(level=1))[:] = a
"""
ZARR_READ = "import numpy as np, zarr; np.save('out.npy', zarr.open_array('in.zarr')[:])"
DASK = """
import dask.array as da, zarr
a = da.from_zarr("in.zarr").rechunk((-1, 32, 32))
out = zarr.create_array("out.zarr", shape=a.shape, dtype=a.dtype, chunks=a.chunksize, compressors=zarr.codecs.ZstdCodec(level=1))
a.store(out, lock=False)
"""


def checksum(pieces: Iterable[Any]) -> int:
    crc = 0
    for piece in pieces:
        crc = zlib.crc32(piece, crc)
    return crc


class Bench:
    def __init__(self, gpuarr: str, scale: float, runs: int, skipped: list[str]) -> None:
        self.gpuarr, self.scale, self.runs, self.skipped = gpuarr, scale, runs, skipped
        self.rng = np.random.default_rng(0)

    def elements(self, *names: str) -> Iterator[bytes]:
        """Yields the bytes of some arrays, in any format."""
        for name in names:
            with subprocess.Popen([self.gpuarr, "tofile", name], stdout=subprocess.PIPE) as process:
                while process.stdout and (piece := process.stdout.read(MIB)):
                    yield piece

    def time(self, work: str, name: str, command: list[str], output: str, is_right: Callable[[], bool]) -> None:
        times: list[float] = []
        peak, outcome = 0, ""
        for _ in range(self.runs):
            remove(output)
            if output.endswith("/"):
                os.mkdir(output)
            measured = subprocess.run([sys.executable, "-S", "-c", MEASURE, "300", *command], stdout=subprocess.PIPE, check=True)
            status, seconds, resident = map(float, measured.stdout.split()[-4:-1])
            times, peak = [*times, seconds], max(peak, int(resident))
            outcome = outcome or (f"exit status {status:.0f}" if status else "")
        outcome = outcome or ("correct" if is_right() else "WRONG")
        print(f"{work:24} {name:12} {min(times):7.2f} s (to {max(times):6.2f}) {peak / MIB:7.0f} MiB  {outcome}", flush=True)

    def contest(self, work: str, output: str, crc: int, own: str, peers: dict[str, str]) -> None:
        """Times gpuarr and then some scripts, each under the name of the module that it needs."""
        commands = {name: [sys.executable, "-c", script] for name, script in peers.items() if importlib.util.find_spec(name)}
        for name, command in ({"gpuarr": [self.gpuarr, *own.split()]} | commands).items():
            if name not in self.skipped:
                self.time(work, name, command, output, lambda: checksum(self.elements(output)) == crc)

    def csv(self) -> None:
        # Python formats too slowly for a gigabyte, so one block of rows is repeated.
        block = self.rng.normal(size=(100_000, 10))
        for kind, values in ("17 digits", block), ("3 decimals", np.round(100 * block, 3)):
            text = "".join(",".join(map(repr, row)) + "\n" for row in values.tolist()).encode()
            count = max(round(self.scale * 1024 * MIB / len(text)), 1)
            with open("in.csv", "wb") as file:
                file.writelines([text] * count)
            peers = {"numpy": LOADTXT, "polars": POLARS, "pyarrow": PYARROW}
            self.contest(f"CSV, {kind}", "out.npy", checksum([values] * count), "copy in.csv out.npy", peers)

    def volume(self, planes: int, *flags: str) -> int:
        """Has gpuarr store a slope with noise on it, as from a camera, and returns the checksum."""
        slope = np.add.outer(np.arange(1024), np.arange(1024)).astype("u2") // 8 + 1000
        command = [self.gpuarr, "fromfile", "-", "--dtype", "u2", "--shape", f"{planes},1024,1024", *flags]
        crc = 0
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            assert process.stdin
            for _ in range(planes):
                bits = self.rng.integers(0, 1 << 64, slope.size // 4, "u8").view("u2").reshape(slope.shape)
                plane = slope + (bits & 31) + (bits >> 11)
                crc = zlib.crc32(plane, crc)
                process.stdin.write(plane)
        return crc

    def zarr(self) -> None:
        crc = self.volume(round(self.scale * 1024), "-o", "in.npy")
        peers = {"zarr": ZARR_WRITE, "tensorstore": TENSORSTORE_WRITE}
        self.contest(".npy to Zarr", "out.zarr", crc, "copy in.npy out.zarr --chunks 256", peers)
        os.remove("in.npy")
        os.rename("out.zarr", "in.zarr")  # the last contender's
        self.contest("Zarr to .npy", "out.npy", crc, "copy in.zarr out.npy", {"zarr": ZARR_READ, "tensorstore": TENSORSTORE_READ})

    def rechunk(self) -> None:
        crc = self.volume(round(self.scale * 2048), "-o", "in.zarr", "--chunks", "1,-1,-1")
        own = "copy in.zarr out.zarr --chunks -1,32,32 --memory 512M"
        self.contest("Planes to columns", "out.zarr", crc, own, {"dask": DASK})

    def checkpoint(self) -> None:
        index, weights = "model.safetensors.index.json", self.rng.standard_normal((4096, 4096), "f4")
        bits = weights.view("u4")
        halves = ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("u2")
        os.mkdir("in")
        shards: dict[str, str] = {}
        for shard in range(4):
            names, size = [f"layers.{shard}.{i}.weight" for i in range(max(round(self.scale * 16), 1))], weights.nbytes
            header = {
                n: dict(dtype="F32", shape=weights.shape, data_offsets=[i * size, (i + 1) * size]) for i, n in enumerate(names)
            }
            text = json.dumps(header).encode().ljust(4088)
            shards |= dict.fromkeys(names, f"model-{shard + 1:05}-of-00004.safetensors")
            with open(f"in/{shards[names[0]]}", "wb") as file:
                file.writelines([len(text).to_bytes(8, "little"), text, *[weights.data] * len(names)])
        Path("in", index).write_text(json.dumps({"weight_map": shards}))

        def is_right() -> bool:
            return checksum(self.elements(*(f"out/{index}:{name}" for name in shards))) == checksum([halves] * len(shards))

        def is_copy() -> bool:
            return subprocess.run(["diff", "-r", "in", "out"]).returncode == 0

        own = [
            self.gpuarr,
            *f"astype in/{index} bfloat16 --memory 256M --max-shard-size {self.scale * 512}M -o out/{index}".split(),
        ]
        self.time("Checkpoint to bfloat16", "gpuarr", own, "out/", is_right)
        self.time("Checkpoint, copied", "cp", ["cp", "-r", "--reflink=never", "in/.", "out"], "out/", is_copy)


def remove(path: str) -> None:
    if os.path.isdir(path):
        shutil.rmtree(path)
    elif os.path.exists(path):
        os.remove(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuarr", nargs="?", default="gpuarr")
    parser.add_argument("--work", default="csv,zarr,rechunk,checkpoint")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--dir", default=".")
    parser.add_argument("--skip", default="")
    args = parser.parse_args()
    bench = Bench(os.path.abspath(shutil.which(args.gpuarr) or args.gpuarr), args.scale, args.runs, args.skip.split(","))
    parent = os.path.abspath(args.dir)
    print(f"{len(os.sched_getaffinity(0))} cores, scale {args.scale}")
    for work in args.work.split(","):
        with tempfile.TemporaryDirectory(dir=parent) as folder:
            os.chdir(folder)
            getattr(bench, work)()
            os.chdir(parent)


if __name__ == "__main__":
    main()
