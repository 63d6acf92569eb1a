"""Text that the chapters show: numbers quoted in the prose, and small tables."""

import sys
from collections.abc import Iterable, Sequence

import numpy as np
from myst_nb import glue

__all__ = ["quote", "table"]


def quote(**numbers: str) -> None:
    """Hand formatted numbers to the prose, where ``{glue:text}`` shows them.

    They must be strings, so that the chapter decides which digits mean something.
    """
    for name, text in numbers.items():
        if not isinstance(text, str):
            raise TypeError(f"{name} must be formatted as a string, not {text!r:.60}")
        glue(name, text, display=False)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows under their headers; floats get four significant digits.

    Examples
    --------
    >>> table(["n", "mass"], [(10, 0.5), (1000, 1.23456e-7)])
       n       mass
    ----  ---------
      10        0.5
    1000  1.235e-07
    """
    headers = [str(header) for header in headers]
    body = [
        [f"{x:.4g}" if isinstance(x, float | np.floating) else str(x) for x in row]
        for row in rows
    ]
    if any(len(row) != len(headers) for row in body):
        raise ValueError(f"rows must have {len(headers)} entries, one for each header")
    widths = [max(map(len, column)) for column in zip(headers, *body, strict=True)]
    lines = [headers, ["-" * width for width in widths], *body]
    text = ("  ".join(map(str.rjust, line, widths)) + "\n" for line in lines)
    sys.stdout.write("".join(text))
