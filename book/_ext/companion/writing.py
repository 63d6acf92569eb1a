"""Write the pages on every core. Jupyter Book has no option for it."""

import gc
import os

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment


def allow_forks(app: Sphinx, env: BuildEnvironment) -> None:
    """Only now: reading goes on beside threads, which wait for the chapters."""
    # Sphinx deals the pages out in equal numbers, not sizes, so use spare processes.
    app.parallel = 3 * (os.cpu_count() or 1)


def setup(app: Sphinx) -> None:
    gc.set_threshold(200_000)  # or scanning the pages' nodes takes a sixth of the time
    app.connect("env-updated", allow_forks, priority=900)
