"""Runs the same scripts in gpuarr and in NumPy, and compares what they save and print.

Usage: python differential SECTION SEED SIZE [FUNCTIONS]

gpuarr is taken from the path, and its device from GPUARR_DEVICE. FUNCTIONS is
package expr's table as JSON. The scripts and their files go in the current folder.
"""

import importlib
import json
import sys

import functions
import numpy as np
from harness import FAILURES

section, seed, size = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
rng = np.random.default_rng(seed)
with np.errstate(all="ignore"):
    if section == "functions":
        functions.check(rng, size, json.loads(sys.argv[4]))
    else:
        importlib.import_module(section).check(rng, size)
if FAILURES:
    sys.exit(f"{len(FAILURES)} disagreements with seed {seed}:\n\n" + "\n\n".join(FAILURES[:25]))
