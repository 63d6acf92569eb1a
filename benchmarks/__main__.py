"""Time the library beside its baselines, for the book's page on accuracy and speed.

With no names, every job runs, and the record and the page's tables and chart are
rewritten. With names, only those jobs run, and nothing is written.
"""

import argparse
import os
import platform
from collections.abc import Iterable, Iterator

import numpy as np
import scipy
from cpuinfo import get_cpu_info

from benchmarks import page
from benchmarks.harness import Job, Row, Unavailable, name, run
from benchmarks.sections import SECTIONS, select


def machine() -> str:
    return (
        f"{os.cpu_count()} cores of {get_cpu_info()['brand_raw']}, with Python "
        f"{platform.python_version()}, NumPy {np.__version__} and SciPy "
        f"{scipy.__version__}"
    )


def measure(jobs: Iterable[Job]) -> Iterator[Row]:
    for job in jobs:
        try:
            row = run(job)
        except Unavailable as reason:
            print(f"{name(job)}: skipped, since {reason}", flush=True)
            continue
        result = f"{page.duration(row.seconds)}, {page.verdict(row)}"
        print(f"{row.job}: {result}\n    {row.note}", flush=True)
        yield row


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help="sections, jobs, or their first words")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--list", action="store_true", help="only name the jobs")
    only.add_argument(
        "--redraw", action="store_true", help="only remake the page from the record"
    )
    options = parser.parse_args()
    try:
        jobs = select(options.names)
    except LookupError as error:
        parser.error(f"{error}; --list names them")
    os.environ["POSTERIOR_CONSISTENCY_QUIET"] = "1"
    if options.list:
        print(*map(name, jobs), sep="\n")
    elif options.redraw:
        page.redraw()
    elif options.names:
        list(measure(jobs))
    else:
        sections = {each.TITLE: list(measure(each.JOBS)) for each in SECTIONS}
        page.Record(machine(), sections).write()
        page.redraw()


if __name__ == "__main__":
    main()
