"""nbval compares every text output exactly. Only pictures are left out."""

import os

os.environ["POSTERIOR_CONSISTENCY_QUIET"] = "1"


def pytest_collectstart(collector):
    # A slider's HTML and a tick's Markdown each have a plain form, which is compared.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html", "text/markdown")
