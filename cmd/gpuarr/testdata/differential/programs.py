"""Whole programs from programs.txt: each must print, write and exit as it does under Python."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import FAILURES


def outcome(command, files, arguments):
    """Runs in a new folder. Gives the exit status, what was printed and, after success, the files."""
    shutil.rmtree("run", ignore_errors=True)
    for name, text in files.items():
        Path("run", name).parent.mkdir(parents=True, exist_ok=True)
        Path("run", name).write_text(text)
    done = subprocess.run([*command, *arguments], cwd="run", capture_output=True, text=True, env=os.environ | {"COLUMNS": "80"})
    paths = [] if done.returncode else sorted(Path("run").rglob("*"))
    written = {str(path): path.is_file() and path.suffix != ".npz" and path.read_bytes() for path in paths}
    return {"status": done.returncode, "output": done.stdout, **written}, done.stderr


def compare(title, files, arguments=(), lazy=""):
    want, _ = outcome([sys.executable, "-B", "main.py"], files, arguments)
    got, errors = outcome(["env", f"GPUARR_TEST_LAZY={lazy}", "gpuarr", "run", "main.py", "--"], files, arguments)
    for key in want | got:
        if got.get(key) != want.get(key):
            lines = zip(str(got.get(key)).splitlines() + [""], str(want.get(key)).splitlines() + [""], strict=False)
            ours, theirs = next((pair for pair in lines if pair[0] != pair[1]), ("", ""))
            FAILURES.append(f"{title}, {key}:\ngot:  {ours[:600]}\nwant: {theirs[:600]}\n{errors}")
            return


def check(_rng, size):
    for program in Path(__file__).with_suffix(".txt").read_text().split("\n### ")[1:][:size]:
        title, text = program.split("\n", 1)
        files = dict(part.split("\n", 1) for part in f"main.py\n{text}".split("\n#file "))
        for arguments in title.split(" $")[1:] or [""]:
            compare(title, files, arguments.split())
        if title.endswith("also lazily"):
            compare(title, files, lazy="1")
