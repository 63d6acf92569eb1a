"""Quadrature on panels, for many integrals at once.

A batch of integrals is a list of panels, each labelled with the case it belongs to.
An integrand takes points, one row a panel, and a column of those labels.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy.special import expit

from .inputs import Floats, Mask

Indices: TypeAlias = NDArray[np.intp]
Integrand: TypeAlias = Callable[[Floats, Indices], Floats]

# The tanh-sinh rule on [0, 1]. Its nodes crowd towards both ends, so it integrates
# a singularity there. Every other node makes a coarser rule, which gauges the error.
_STEPS = np.linspace(-3, 3, 73)
NODES = expit(np.pi * np.sinh(_STEPS))
WEIGHTS = np.cosh(_STEPS) * NODES * NODES[::-1]
WEIGHTS /= WEIGHTS.sum()
_FINE_LESS_COARSE = WEIGHTS * (-1.0) ** np.arange(1, NODES.size + 1)

# Chebyshev points of [0, 1]. They include its ends, where a jump could otherwise hide.
# The matrix takes the heights there to the series of their interpolant.
CHEBYSHEV = (1 + chebyshev.chebpts2(17)) / 2
TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(2 * CHEBYSHEV - 1, 16))

_TOLERANCE = 1e-10  # a hundredth of the accuracy that the distances promise
_SPARE_PANELS = 20_000  # halving stops here, since rounding noise never converges


def chunks(count: int, width: int = 1, budget: int = 2**15) -> Iterator[slice]:
    """Slices of ``count`` rows of ``width`` numbers, about ``budget`` numbers each."""
    step = max(1, budget // max(1, width))
    return (slice(start, start + step) for start in range(0, count, step))


@dataclass(frozen=True)
class Panels:
    """Intervals [low, high], each with the index of the integral that it is part of."""

    low: Floats
    high: Floats
    case: Indices

    @classmethod
    def between(cls, edges: Floats, case: Indices | None = None) -> "Panels":
        """The panels between each case's neighbouring edges, given in any order."""
        if case is None:
            case = np.zeros(edges.size, np.intp)
        order = np.lexsort((edges, case))
        edges, case = edges[order], case[order]
        proper = (case[1:] == case[:-1]) & (edges[1:] > edges[:-1])
        return cls(edges[:-1], edges[1:], case[1:])[proper]

    def __len__(self) -> int:
        return self.low.size

    def __getitem__(self, which: slice | Indices | Mask) -> "Panels":
        return Panels(self.low[which], self.high[which], self.case[which])

    @property
    def width(self) -> Floats:
        return self.high - self.low

    @property
    def edges(self) -> Floats:
        """Those of panels that are in order and leave no gap."""
        return np.append(self.low, self.high[-1:])

    def points(self, fractions: Floats) -> Floats:
        """The points at these fractions of the way across, one row a panel."""
        return self.low[:, None] + self.width[:, None] * fractions

    def split(self, parts: int) -> "Panels":
        """Each panel cut into equal parts."""
        edges = self.points(np.arange(parts + 1) / parts)
        edges[:, -1] = self.high
        case = np.repeat(self.case, parts)
        return Panels(edges[:, :-1].ravel(), edges[:, 1:].ravel(), case)

    def join(self, *others: "Panels") -> "Panels":
        """These panels followed by the others."""
        return Panels(
            np.concatenate([part.low for part in (self, *others)]),
            np.concatenate([part.high for part in (self, *others)]),
            np.concatenate([part.case for part in (self, *others)]),
        )


def integrate(integrand: Integrand, panels: Panels) -> tuple[Floats, Floats]:
    """Each case's integral of a nonnegative function, and an estimate of its error.

    Panels are halved until the relative error is about 1e-10. A kink, a jump or a
    logarithmic singularity costs little at an edge, and is hunted down elsewhere.
    The panels must be finite, and fine enough for the nodes to touch every peak.
    """
    counts = np.bincount(panels.case)
    total, total_error = np.zeros((2, counts.size))
    spare = _SPARE_PANELS + 16 * len(panels)
    while len(panels):
        value, error = apply_rule(integrand, panels)
        estimate = total + np.bincount(panels.case, value, counts.size)
        share = estimate[panels.case] / (4 * counts[panels.case])
        rough = error > _TOLERANCE * np.maximum(value, share)
        rough &= panels.width > 4 * np.spacing(np.abs(panels.high))  # can be halved
        spare -= 2 * int(np.count_nonzero(rough))
        rough &= spare > 0
        total += np.bincount(panels.case, np.where(rough, 0, value), counts.size)
        total_error += np.bincount(panels.case, np.where(rough, 0, error), counts.size)
        if not rough.any():
            break
        panels = panels[rough].split(2)
    return total, total_error


def apply_rule(integrand: Integrand, panels: Panels) -> tuple[Floats, Floats]:
    """Each panel's integral by one pass of the rule, and an estimate of its error."""
    value, error = np.empty((2, len(panels)))
    for rows in chunks(len(panels), NODES.size, 2**13):
        part = panels[rows]
        heights = integrand(part.points(NODES), part.case[:, None])
        value[rows] = heights @ WEIGHTS
        with np.errstate(invalid="ignore"):  # an infinite integral has no error
            error[rows] = np.fmax(np.abs(heights @ _FINE_LESS_COARSE), 0)
    return value * panels.width, error * panels.width


def split_at_roots(function: Integrand, panels: Panels) -> Panels:
    """The panels, cut again wherever a smooth function changes sign.

    The search closes in on each change of sign, and on each dip towards zero that
    could hide two of them. A root is placed within 1e-5 of a panel's width.
    """
    fractions = np.linspace(0, 1, 17)
    suspects = panels
    for _ in range(4):
        found = []
        for rows in chunks(len(suspects), fractions.size, 2**13):
            part = suspects[rows]
            heights = function(part.points(fractions), part.case[:, None])
            found.append(part.split(16)[_may_vanish(heights).ravel()])
        closer = suspects[:0].join(*found)
        if len(closer) > _SPARE_PANELS + 16 * len(panels):
            break
        suspects = closer
    edges = np.concatenate([panels.low, panels.high, suspects.low + suspects.width / 2])
    case = np.concatenate([panels.case, panels.case, suspects.case])
    return Panels.between(edges, case)


def _may_vanish(heights: Floats) -> Mask:
    """For each step along a row, whether it crosses zero or bends enough to."""
    left, right = heights[:, :-1], heights[:, 1:]
    bend = np.abs(np.diff(heights, 2))
    bend = np.concatenate([bend[:, :1], bend, bend[:, -1:]], axis=1)
    reach = np.maximum(bend[:, :-1], bend[:, 1:]) / 4
    return ((left > 0) != (right > 0)) | (np.minimum(abs(left), abs(right)) < reach)
