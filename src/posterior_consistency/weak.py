"""Distances that measure weak convergence, between two laws on the line.

Each is a supremum over infinitely many sets, so it comes as a lower and an upper
bound. Both follow from the monotonicity of the cdfs alone: they hold, up to the cdfs'
own rounding, whatever the laws do between the points at which they are evaluated.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq

from ._core.inputs import Floats, count, real_array
from ._core.laws import (
    Discrete,
    Distribution,
    evaluate,
    is_discrete,
    is_law,
    support_ends,
)
from ._core.results import Bounds

__all__ = ["Bounds", "levy", "levy_prokhorov"]

_Cdf = Callable[[Floats], Floats]
_LINE = (-math.inf, math.inf)
_ROUNDING = 1e-12  # of the root search; both bounds are widened by twice this
_UNSEEN_MASS = 1e-6  # tuned: a cdf in single precision may miss 0 or 1 by this
_UNLISTED_MASS = 1e-3  # tuned: it widens the bounds about as much as the cells do


def levy(
    F: Any, G: Any, support: tuple[float, float] = _LINE, *, cells: int = 4096
) -> Bounds:
    r"""Bound the Lévy distance between two laws.

    It is the least :math:`\delta` with
    :math:`G(x-\delta)-\delta \le F(x) \le G(x+\delta)+\delta` for all :math:`x`:
    the Lévy-Prokhorov distance with half-lines in place of all sets, and so never
    the larger of the two. The arguments are those of :func:`levy_prokhorov`.

    Examples
    --------
    >>> from scipy.stats import uniform
    >>> from posterior_consistency.weak import levy
    >>> print(f"{levy(uniform(0, 1), uniform(0.2, 1)).lower:.4f}")
    0.1000
    """
    return _bounds(F, G, support, cells, _best_half_line)


def levy_prokhorov(
    F: Any, G: Any, support: tuple[float, float] = _LINE, *, cells: int = 4096
) -> Bounds:
    r"""Bound the Lévy-Prokhorov distance :math:`d_w` between two laws.

    It is the least :math:`\delta` with :math:`F(A) \le G(A^\delta) + \delta` for all
    sets :math:`A`, where :math:`A^\delta` holds the points within :math:`\delta` of
    :math:`A`. (For probability laws this implies the same with F and G exchanged.)

    The line is cut into cells. The lower bound takes :math:`A` to be the worst union
    of cells; the upper bound also lets F's mass sit anywhere within its cell. The
    lower bound is usually the sharper.

    Parameters
    ----------
    F, G
        ``scipy.stats`` distributions, continuous or discrete, or right-continuous
        cdfs that accept an array. Atoms are allowed.
    support
        An interval that holds both laws; they are not evaluated outside it. An
        infinite end is followed as far as 1e18.
    cells
        About how many cells to use, from 16 to 2**20. The bounds are roughly one
        cell's width apart, so a wide or heavy-tailed law needs more of them.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> from posterior_consistency.weak import levy_prokhorov
    >>> d = levy_prokhorov(norm(0, 1), norm(1, 1))
    >>> print(f"{d.lower:.4f} {d.upper:.2f}")
    0.2808 0.28
    """
    return _bounds(F, G, support, cells, _best_union)


def _bounds(
    F: Any,
    G: Any,
    support: tuple[float, float],
    cells: int,
    best: Callable[[Floats, Floats, Floats], float],
) -> Bounds:
    ends = support_ends(support)
    cells = count("cells", cells, 16, 2**20)
    edges = _first_edges(*ends)
    (F, cut_F), (G, cut_G) = _cdf("F", F), _cdf("G", G)
    F, G = _checked("F", F, edges, ends), _checked("G", G, edges, ends)
    edges = _refine(F, edges, cells)
    below = F(edges)

    def excess(delta: float, outer: bool) -> float:
        # Far from 0 a float step is large, so round the reach to the safe side.
        outwards = -np.inf if outer else np.inf
        behind = G(np.nextafter(edges - delta, -outwards))
        ahead = G(np.nextafter(edges + delta, outwards))
        if outer:
            # A cell is sure to reach only what lies within delta of both its ends.
            tails = below[0] + 1 - below[-1]
            return best(below, behind[1:], ahead[:-1]) + tails - delta
        return best(below, behind[:-1], ahead[1:]) - delta

    def root(low: float, outer: bool) -> float:
        if excess(low, outer) <= 0:
            return low
        if excess(1.0, outer) >= 0:
            return 1.0
        return brentq(excess, low, 1.0, (outer,), xtol=_ROUNDING, maxiter=500)

    lower = root(0.0, outer=False)
    upper = root(lower, outer=True)
    slack = 2 * _ROUNDING + cut_F + cut_G  # moving a mass m moves a law by at most m
    return Bounds(max(lower - slack, 0.0), min(upper + slack, 1.0))


def _cdf(name: str, source: Any) -> tuple[_Cdf, float]:
    """A cdf for the argument, and the mass of any atoms that it leaves out."""
    if not is_law(source):
        return source, 0.0
    if not is_discrete(source):
        return Distribution(name, source).cdf, 0.0
    law = Discrete(name, source)
    below = np.append(0, np.cumsum(np.exp(law.logpdf(law.atoms))))
    if not (cut := abs(1 - float(below[-1]))) <= _UNLISTED_MASS:
        raise ValueError(f"{name} has too many atoms to list; pass its cdf instead")
    return lambda x: below[np.searchsorted(law.atoms, x, "right")] / below[-1], cut


def _best_half_line(below: Floats, behind: Floats, ahead: Floats) -> float:
    return float(max(np.max(below[1:] - ahead), np.max(behind - below[:-1])))


def _best_union(below: Floats, behind: Floats, ahead: Floats) -> float:
    """The largest F(A) - G(A^delta) over unions A of cells.

    ``below`` is F at the edges; ``behind`` and ``ahead`` are G at the two ends of each
    cell's reach. A run of cells from i to j gains ``stop[j] - start[i]``.

    A scan from left to right is either outside a run (0) or inside one (1), and
    ``gain[a, b]`` is the best that a block of cells offers on the way from state a to
    state b. Joining neighbouring blocks in pairs keeps the scan vectorised.
    """
    start, stop = below[:-1] - np.minimum(behind, ahead), below[1:] - ahead
    gain = np.array([[np.maximum(stop - start, 0), -start], [stop, 0 * stop]])
    while (blocks := gain.shape[-1]) > 1:
        left, right = gain[..., : blocks - 1 : 2], gain[..., 1::2]
        joined = np.maximum(left[:, :1] + right[:1], left[:, 1:] + right[1:])
        gain = np.concatenate([joined, gain[..., blocks - blocks % 2 :]], axis=-1)
    return float(gain[0, 0, 0])


def _first_edges(low: float, high: float) -> Floats:
    powers = 2.0 ** np.arange(61)
    inner = np.concatenate([-powers, [0], powers])
    # The point just left of the support gives an atom at its end a cell.
    edges = np.append(np.clip(inner, low, high), [np.nextafter(low, -np.inf), high])
    return np.unique(edges[np.isfinite(edges)])


def _refine(F: _Cdf, edges: Floats, cells: int) -> Floats:
    """Halve the cells in which the most mass is free to move the furthest."""
    below = F(edges)
    while len(edges) <= cells:
        middle = edges[:-1] / 2 + edges[1:] / 2
        slack = np.diff(below) * np.minimum(np.diff(edges), 1)
        slack[(middle == edges[:-1]) | (middle == edges[1:])] = 0
        if slack.max() < _ROUNDING**1.25:
            break
        split = np.flatnonzero(slack > slack.max() / 3)
        edges = np.insert(edges, split + 1, middle[split])
        below = np.insert(below, split + 1, F(middle[split]))
    return edges


def _checked(name: str, cdf: _Cdf, edges: Floats, ends: tuple[float, float]) -> _Cdf:
    """Extend a cdf from its support to the line, refusing what is not a cdf."""

    def extended(x: Floats) -> Floats:
        raw = evaluate(name, cdf, np.clip(x, *ends))
        values = real_array(f"{name}(x)", raw, -_UNSEEN_MASS, 1 + _UNSEEN_MASS)
        if (np.diff(values) < -_UNSEEN_MASS).any():
            raise ValueError(f"{name} decreases, so it is not a cdf")
        return np.where(x < ends[0], 0.0, values)

    first, last = extended(edges)[[0, -1]]
    if max(first, 1 - last) > _UNSEEN_MASS:
        raise ValueError(
            f"{name} runs from {first:.6g} to {last:.6g} on the support, not 0 to 1"
        )
    return extended
