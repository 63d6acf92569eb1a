"""Run a baseline of baselines.R."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.harness import Timed, Unavailable

SCRIPT = Path(__file__).with_name("baselines.R")


def in_r(package: str, table: ArrayLike, *numbers: float) -> Timed:
    """R times the call for itself, so starting R and passing the data do not count."""
    if not shutil.which("Rscript"):
        raise Unavailable("Rscript is not on the path")
    table = np.asarray(table, float)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table")
        table.T.tofile(file)
        arguments = map(str, [SCRIPT, package, file, len(table), *numbers])
        done = subprocess.run(["Rscript", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    if not done.stdout:
        raise Unavailable(f"R lacks the package {package}")
    seconds, *results = map(float, done.stdout.split())
    return Timed(seconds, np.array(results))
