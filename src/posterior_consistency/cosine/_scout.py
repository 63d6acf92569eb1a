"""A quick search for a true theta past the range that was integrated.

At slower frequencies a fast wave looks uniform, and theta = 0 fits that well. So a
good fit inside the range says nothing, and the wave itself has to be looked for.
"""

import math

import numpy as np
from scipy import fft

from posterior_consistency._inputs import Floats
from posterior_consistency.cosine._data import Data
from posterior_consistency.cosine._pieces import WEIGHTS, log_heights
from posterior_consistency.cosine._prior import MAX_START, log_sum
from posterior_consistency.cosine._sweep import Sweep
from posterior_consistency.quadrature import Panels

_BLOCK = 2**17
MARGIN = 64  # a peak has fallen away long before this distance
_CANDIDATES = 32  # in a block
_WORTHWHILE = math.log(1e-3)  # a peak's share of the evidence
# By Markov's inequality, data from a far theta give such evidence once in a million.
CONVINCING = math.log(1e6)


def look_ahead(
    sweep: Sweep, start: float, stop: float, high: float
) -> tuple[float, float]:
    """An end that takes in each worthwhile peak in sight, and the best one's log mass.

    It looks from ``start`` to ``stop``, and on to ``high`` at the prior's own edges,
    which crowd around any spike.
    """
    data, prior = sweep.data, sweep.prior
    best, reached = sweep.log_total, start
    edges = prior.edges[(prior.edges > stop) & (prior.edges <= min(high, MAX_START))]
    blocks = np.append(np.arange(0, stop - start, _BLOCK), edges - start) // _BLOCK
    for low in start + _BLOCK * np.unique(blocks):
        if sweep.log_bound(low, high) < best + _WORTHWHILE:
            break
        theta = _strongest_waves(data, low)
        if not theta.size:
            continue
        cuts = np.concatenate([theta - 2, theta + 2, prior.edges])
        panels = Panels.between(np.clip(cuts, low, high))
        opened, closed = (np.searchsorted(theta + s, panels.high) for s in (-2, 2))
        panels = panels[opened > closed]  # those within 2 of a wave
        masses = log_sum(log_heights(data, prior, panels) + np.log(WEIGHTS))
        masses += np.log(panels.width)
        best = masses.max(initial=best)
        ends = panels.high[masses > best + _WORTHWHILE] + MARGIN
        reached = ends.max(initial=reached)
    return min(float(reached), high), float(best)


def _strongest_waves(data: Data, low: float) -> Floats:
    """The theta, in order, at which |sum of exp(i theta x)| stands out in a block.

    That sum is about n / 2 at the true theta, and about sqrt(n) elsewhere. Taking
    theta in steps of 2 and x on a grid loses under 15% of it.
    """
    index = np.rint(data.centres * (_BLOCK / np.pi)).astype(np.intp)
    terms = data.counts * np.exp(-1j * (low + _BLOCK / 2) * data.centres)
    least = data.n / 4
    if data.resolution:  # rounding damps the wave
        least = min(least, 4 * data.n**0.5)
    grid = np.zeros(_BLOCK, np.complex64)
    np.add.at(grid, index, terms.astype(np.complex64))
    sums = fft.fft(grid, overwrite_x=True)
    sizes = np.abs(np.append(sums[-_BLOCK // 4 :], sums[: _BLOCK // 4]))
    strong = np.flatnonzero(sizes > least)
    if strong.size > _CANDIDATES:
        strong = strong[np.argpartition(-sizes[strong], _CANDIDATES)[:_CANDIDATES]]
    return low + 2.0 * np.sort(strong)
