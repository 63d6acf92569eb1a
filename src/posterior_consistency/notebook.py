"""Text that the chapters show: numbers quoted in the prose, and small tables."""

from collections.abc import Iterable, Sequence

import numpy as np
from IPython.display import display
from myst_nb import glue

from ._core.inputs import require_type
from ._core.results import Tabular

__all__ = ["quote", "table"]


def quote(**numbers: str) -> None:
    """Hand formatted numbers to the prose, where ``{glue:text}`` shows them.

    They must be strings, so that the chapter decides which digits mean something.
    """
    for name, text in numbers.items():
        require_type(name, text, str, "formatted as a string")
        glue(name, text, display=False)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Show rows under their headers; floats get four significant digits.

    Examples
    --------
    >>> from posterior_consistency.notebook import table
    >>> table(["n", "mass"], [(10, 0.5), (1000, 1.23456e-7)])
       n       mass
    ----  ---------
      10        0.5
    1000  1.235e-07
    """
    display(_Table(headers, rows))


class _Table(Tabular):
    def __init__(self, headers: Sequence[str], rows: Iterable[Sequence[object]]):
        self.cells = [[*map(str, headers)]] + [
            [f"{x:.4g}" if isinstance(x, float | np.floating) else str(x) for x in row]
            for row in rows
        ]
        if any(len(row) != len(headers) for row in self.cells):
            raise ValueError(f"rows need {len(headers)} entries, one for each header")

    def _table(self) -> tuple[str, list[list[str]]]:
        return "", self.cells
