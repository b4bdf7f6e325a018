"""What the sections of the benchmark share."""

import csv
import json
import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata, util
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "scripts" / "permutations.tsv"

Row = dict[str, Any]
Results = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Case:
    group: str
    dtype: str
    shape: tuple[int, ...]
    axes: tuple[int, ...]

    def __str__(self) -> str:
        if len(self.shape) > 8 and len(set(self.shape)) == 1:
            return f"{self.dtype} {self.shape[0]}^{len(self.shape)}, reversed"
        return f"{self.dtype} {'x'.join(map(str, self.shape))} by {commas(self.axes)}"


def commas(numbers: tuple[int, ...]) -> str:
    return ",".join(map(str, numbers))


def cases() -> list[Case]:
    def numbers(text: str) -> tuple[int, ...]:
        return tuple(map(int, text.split(",")))

    lines = [line for line in CASES.read_text().splitlines() if not line.startswith("#")]
    rows = csv.DictReader(lines, delimiter="\t")
    return [Case(r["set"], r["dtype"], numbers(r["shape"]), numbers(r["axes"])) for r in rows]


@dataclass
class Bench:
    gpuarr: str
    folder: Path
    repeats: int
    peers: bool

    def json(self, *args: str) -> Any:
        return json.loads(subprocess.run([self.gpuarr, *args, "--json"], check=True, stdout=subprocess.PIPE).stdout)

    @cached_property
    def devices(self) -> dict[str, Row]:
        """The first device of each backend."""
        return {d["backend"]: d for d in reversed(self.json("devices"))}

    def gpus(self) -> list[str]:
        """CUDA, and OpenCL if it drives the same card."""
        card = self.devices.get("cuda", {}).get("name")
        return [b for b in ("cuda", "opencl") if b in self.devices and self.devices[b]["name"] == card]

    def gpu_peers(self) -> list[str]:
        return [m for m in ("cupy", "torch", "jax") if self.peers and self.gpus() and util.find_spec(m)]

    @cached_property
    def machine(self) -> str:
        parts = [f"{len(os.sched_getaffinity(0))} cores of {self.devices['cpu']['name']}"]
        parts += [self.devices[b]["name"] for b in self.gpus()[:1]]
        kind = subprocess.run(["df", "--output=fstype", self.folder], check=True, stdout=subprocess.PIPE, text=True)
        parts += [f"Linux {'.'.join(os.uname().release.split('.')[:2])}", kind.stdout.split()[-1]]
        owners = metadata.packages_distributions()
        parts += [f"{m} {metadata.version(owners[m][0]).split('+')[0]}" for m in ("numpy", *self.gpu_peers())]
        return ", ".join(parts)
