"""The table that describes a fit."""

from dataclasses import dataclass

from posterior_consistency._core.results import Tabular

_SHOWN = 40  # rows; a longer table prints its two ends


@dataclass(frozen=True, repr=False)
class Summary(Tabular):
    """A table of the coefficients, which prints as text or, in a notebook, as HTML.

    ``pandas.DataFrame(summary.rows, columns=summary.columns)`` converts it.

    Attributes
    ----------
    caption : str
        The model, its Bayes factor and its shrinkage.
    columns : tuple of str
        The headings.
    rows : tuple of tuple
        The name, mean, standard deviation and interval ends of each coefficient.
        A mean that does not exist is None.
    """

    caption: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, float | None, float, float, float], ...]

    def _table(self) -> tuple[str, list[list[str]]]:
        body = [
            [name, *("undefined" if x is None else f"{x:.5g}" for x in numbers)]
            for name, *numbers in self.rows
        ]
        if len(body) > _SHOWN:
            body[_SHOWN // 2 : -_SHOWN // 2] = [["..."] * len(self.columns)]
        return self.caption, [list(self.columns), *body]
