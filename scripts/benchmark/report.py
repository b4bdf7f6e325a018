"""Turns the figures into the tables of docs/performance.md."""

import re
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean, median

from common import Results, Row

ON_DEVICE = {"cuda": "gpuarr, cuda", "opencl": "gpuarr, opencl", "XLA": "XLA", "PyTorch": "PyTorch", "CuPy": "CuPy"}


def table(heading: list[str], rows: Iterable[list[str]]) -> str:
    lines = [heading, ["---", *["---:"] * (len(heading) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def present(rows: list[Row], names: Iterable[str]) -> list[str]:
    return [name for name in names if any(name in row for row in rows)]


def of_copy(row: Row, name: str) -> float:
    """The peers are held to CUDA's copy, and each of gpuarr's backends to its own."""
    return float(row[name] / row.get(f"{name} copy", row["cuda copy"]))


def device_tables(rows: list[Row]) -> dict[str, str]:
    names = present(rows, ON_DEVICE)
    summary = []
    for name in names:
        ran = [row for row in rows if name in row]
        shares = [of_copy(row, name) for row in ran]
        lead = geometric_mean(row["cuda"] / row[name] for row in ran)
        wins = sum(row[name] > row["cuda"] for row in ran)
        versus = ["", ""] if name == "cuda" else [f"{lead:.2f}x", f"{wins} of {len(ran)}"]
        mean = geometric_mean(row[name] for row in ran)
        summary.append([ON_DEVICE[name], f"{median(shares):.1%}", f"{min(shares):.1%}", f"{mean:.0f}", *versus])
    heading = ["", "Median of copy", "Worst", "Geometric mean, GB/s", "Lead of gpuarr on cuda", "Cases won against it"]
    return {"device": table(heading, summary)}


def cases_table(rows: list[Row]) -> str:
    names = present(rows, ON_DEVICE)
    lines = (
        [row["case"], f"{row['cuda copy']:.0f}", *(f"{of_copy(row, n):.0%}" if n in row else "" for n in names)] for row in rows
    )
    return table(["Case", "Copy, GB/s", *(ON_DEVICE[n] for n in names)], lines)


def drawn_table(rows: list[Row]) -> str:
    """A column for each size of element."""
    dtypes = ["uint8", "float16", "float32", "float64", "complex128"]

    def summary(cases: list[Row]) -> str:
        shares = [row["gbps"] / row["copy_gbps"] for row in cases]
        return f"{median(shares):.0%}; {min(shares):.0%}" if shares else ""

    lines = []
    for backend, kind in dict.fromkeys((row["backend"], row["set"]) for row in rows):
        cases = [row for row in rows if (row["backend"], row["set"]) == (backend, kind)]
        by_dtype = (summary([row for row in cases if row["dtype"] == dtype]) for dtype in dtypes)
        lines.append([f"{len(cases)} {kind}, {backend}", summary(cases), *by_dtype])
    return table([f"Median; worst, with seed {rows[0]['seed']}", "All", *dtypes], lines)


def times_table(rows: list[Row]) -> str:
    """A column for each case, in milliseconds."""
    names = list(dict.fromkeys(name for row in reversed(rows) for name in row if name != "case"))
    label = {device: f"gpuarr, {device}" for device in ("cpu", "auto", "cuda", "opencl")}
    lines = ([label.get(n, n), *(f"{1000 * row[n]:.1f}" if n in row else "" for row in rows)] for n in names)
    return table(["Milliseconds", *(row["case"] for row in rows)], lines)


def tables(results: Results) -> dict[str, str]:
    made: dict[str, str] = {}
    for section, result in results.items():
        if not (rows := result["rows"]):
            continue
        if section == "device":
            made |= device_tables(rows)
        elif section == "drawn":
            made[section] = drawn_table(rows)
        else:
            forms = {"layouts": cases_table, "kernels": cases_table}
            made[section] = forms.get(section, times_table)(rows)
        made[section] += f"\n\nMeasured on {result['machine']}."
    return made


def update(page: Path, made: dict[str, str]) -> None:
    """Replaces what stands between each table's pair of comments."""
    pattern = re.compile(r"<!-- ([\w-]+) -->\n(.*?)<!-- end -->", re.DOTALL)
    text = pattern.sub(lambda m: f"<!-- {m[1]} -->\n{made.get(m[1], m[2].strip())}\n\n<!-- end -->", page.read_text())
    page.write_text(text)
