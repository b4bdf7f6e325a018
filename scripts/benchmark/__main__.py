"""Run gpuarr and its peers side by side, check every result, and write docs/performance.md.

Usage: python3 scripts/benchmark --gpuarr ./gpuarr

It needs NumPy 2. CuPy, PyTorch and JAX take part where they are installed, and
cuda and opencl where there is a GPU.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import device
import files
import kernels
import report
from common import ROOT, Bench, Results

SECTIONS = {
    "device": device.measure,
    "drawn": device.drawn,
    "layouts": device.layouts,
    "process": files.whole_process,
    "scaling": files.scaling,
    "kernels": kernels.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gpuarr", default="./gpuarr", type=Path, help="the binary to measure")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="the sections to run")
    parser.add_argument("--dir", type=Path, help="where the arrays go; it needs 16 GiB")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each command; the best counts")
    parser.add_argument("--no-peers", action="store_true", help="leave out the Python peers that no check needs")
    parser.add_argument("--save", type=Path, help="write the figures to this JSON file and leave the docs alone")
    parser.add_argument("--load", type=Path, nargs="+", help="measure nothing, and take the figures from these files")
    args = parser.parse_args()

    results: Results = {}
    for saved in args.load or []:
        results |= json.loads(saved.read_text())
    if not args.load:
        with tempfile.TemporaryDirectory(dir=args.dir) as folder:
            bench = Bench(os.path.abspath(args.gpuarr), Path(folder), args.repeats, not args.no_peers)
            for name in args.only:
                print(f"measuring: {name}", file=sys.stderr)
                results[name] = {"machine": bench.machine, "rows": SECTIONS[name](bench)}
                if args.save:
                    args.save.write_text(json.dumps(results))
    tables = report.tables(results)
    print("\n\n".join(tables.values()))
    if not args.save:
        report.update(ROOT / "docs/performance.md", tables)


if __name__ == "__main__":
    main()
