"""A box around correlated t variables, and what its simulations share."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, ndtr, stdtr

from ..._core.inputs import Floats

_SERIES_FROM = 30  # SciPy's t tail has not yet underflowed, and six terms give 1e-15
GROUP = 128  # draws that share random numbers; groups are independent of each other
LEAST_UNIT = 0.003  # of a score; tuned to keep a reported error above the tables' own
# The normal cdf in cells. Rounding to a cell's middle errs by 2e-7 on average.
CELLS, _MIDDLE = 512, 6 * 512
_CDF = ndtr((np.arange(-_MIDDLE, _MIDDLE) + 0.5) / CELLS).astype(np.float32)


class Box(NamedTuple):
    """The faces of the box, as seen from the standardised slopes at each node of g."""

    dof: float
    distances: Floats  # a row for each node: the p upper faces, then the p lower ones
    log_weights: Floats  # of the nodes
    root: Floats  # upper triangular, with root @ root.T the slopes' correlation

    @property
    def p(self) -> int:
        return len(self.root)


def pick(
    cumulative: Floats, groups: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """Indices drawn by their shares, spread evenly within each group."""
    places = (np.arange(GROUP) + random.random((groups, GROUP))) / GROUP
    return cumulative[:-1].searchsorted(places.ravel() * cumulative[-1], "right")


def white_noise(size: int, p: int, random: np.random.Generator) -> NDArray[np.float32]:
    """An even number of vectors of p independent standard normals."""
    # Box-Muller in single precision is several times faster than the Generator's own
    # normals. It stops at 5.8, past which lies only 1e-8 of the mass.
    u, v = random.random((2, size // 2, p), np.float32)
    radius, angle = np.sqrt(-2 * np.log(1 - u)), 2 * np.pi * v
    return np.vstack([radius * np.cos(angle), radius * np.sin(angle)])


def normal_cdf(cells: NDArray[Any]) -> NDArray[np.float32]:
    """At points measured in cells, which it overwrites."""
    cells += _MIDDLE
    index = cells.clip(0, _CDF.size - 1, out=cells).astype(np.intp)
    return _CDF.take(index, mode="wrap")  # the mode that skips the check of bounds


def flush_tiny(matrix: Floats) -> Floats:
    """Tiny entries would make denormal products in single precision, which are slow."""
    return np.where(np.abs(matrix) < 1e-12, 0, matrix)


def log_tail(dof: float, x: Floats) -> Floats:
    """log P(t > x), for |x| up to 1e150."""
    far = x > _SERIES_FROM
    result = np.empty(x.shape)
    result[~far] = np.log(stdtr(dof, -x[~far]))
    if far.any():
        # The incomplete beta function as 2F1(1/2, 1; dof/2 + 1; -dof/x²), whose kth
        # term is under (2k - 1)!! / x^2k.
        square, series = x[far] ** 2, np.ones(1)
        for k in range(6, 0, -1):
            series = 1 - series * (2 * k - 1) / (dof + 2 * k) * (dof / square)
        result[far] = (
            np.log(series * np.sqrt(1 + dof / square))
            - dof / 2 * np.log1p(square / dof)
            - (math.log(dof) + betaln(dof / 2, 0.5))
        )
    return result


def draw_beyond(dof: float, bound: Floats, random: np.random.Generator) -> Floats:
    """One draw of t given t > bound, for each bound. Over 30% of tries succeed."""
    draws = np.empty(bound.size)
    waiting = np.flatnonzero(bound < 1)
    while waiting.size:
        tries = np.clip(random.standard_t(dof, waiting.size), -1e15, 1e15)
        draws[waiting] = np.where(bound[waiting] < 0, tries, np.abs(tries))
        waiting = waiting[~(draws[waiting] > bound[waiting])]
    waiting = np.flatnonzero(bound >= 1)
    while waiting.size:
        # y = log(1 + t²/dof) has density exp(-dof y / 2) / sqrt(1 - exp(-y)), so we
        # propose an exponential. Past the cap, a draw dwarfs every bound that counts.
        start = bound[waiting] ** 2
        rise = np.minimum(random.standard_exponential(waiting.size) * (2 / dof), 50)
        square = start + (dof + start) * np.expm1(rise)
        draws[waiting] = np.sqrt(square)
        ratio = (1 + dof / square) / (1 + dof / start)
        waiting = waiting[random.random(waiting.size) ** 2 > ratio]
    return draws
