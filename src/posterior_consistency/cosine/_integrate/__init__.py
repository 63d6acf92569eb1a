"""The integral of prior times likelihood, whose narrow peaks go on for ever.

``data`` holds the sample, exact or rounded. ``prior`` cuts the line into panels on
which the prior is smooth. ``branch_and_bound`` integrates over a finite range: it cuts
the range into cells, drops each that one of the ``bounds`` shows to be negligible, and
applies a Gauss rule to the rest.

This file chooses the range. It ends where a bound shows the rest to be negligible. If
the prior's tail is too heavy for that, it ends where the prior mass left out is small
beside the integral, once a periodogram has found no true theta further out. Otherwise
the call is refused.
"""

import math
from typing import NoReturn

import numpy as np
from scipy import fft

from ..._core.inputs import Floats
from ..._core.logs import log_sum
from ..._core.panels import Panels
from .branch_and_bound import WEIGHTS, Integral, log_heights
from .data import Data
from .prior import MAX_START, Prior

SETTLED = math.log(1e-11)  # a share of the mass that is safe to leave out
# The prior mass left out, as a share of the integral found. Away from the truth the
# likelihood averages about 1, so this is the expected relative error. Tuned so that a
# half-Cauchy prior needs evidence of about 10, which uniform-looking data lack.
LEFT_OUT = math.log(1e-6)
_WORTH_EXTENDING = math.log(1e-8)  # tuned: only a tail this light earns a long range
_FIRST_RANGE = 2.0**14  # tuned: some milliseconds' work
_LONGEST, _LONGEST_FOR_FEW = 2.0**23, 2.0**20  # tuned: some seconds' work
_FEW_CHANCE_PEAKS = 80  # tuned: from this n on, a periodogram shows few false waves
_OUTWEIGHED = 7  # in logs; tuned: a first range this light beside the rest can be rough
_LARGE = 200  # from this n on, Fourier's bound rules out nearly every cell
_SHORT_SETTLED, _SHORT_HEAVY = 4, 3  # tuned: doublings of the range that are cheap
_BLOCK = 2**17
# A likelihood is at most e^n, and about 2^-n where nothing fits. Tuned, with room to
# spare, the log ratio of two is at most 3 n, and 100 more by chance.
_LOG_RANGE, _CHANCE = 3, 100
_MARGIN = 64  # a peak has fallen away long before this distance
_CANDIDATES = 32  # in a block; tuned: the truth is seldom weaker than so many others
_STRONG, _SIGMAS = 0.25, 4  # of n, half the true wave; and of √n, the noise
_WORTHWHILE = math.log(1e-3)  # a peak's share of the evidence
# By Markov's inequality, data from a far theta give such evidence once in a million.
_CONVINCING = math.log(1e6)


def reach(data: Data) -> float:
    """The longest range that is affordable. Small samples rule out little of it."""
    return _LONGEST if data.n >= _LARGE else _LONGEST_FOR_FEW


def refuse(asked: str, end: float) -> NoReturn:
    raise ValueError(
        f"{asked} may depend on theta above {end:g}, where the search ends: the "
        "prior's tail there is not negligible beside what x supports below; pass "
        "upper= to posterior to condition on theta <= upper, or use a narrower prior"
    )


def start_of_mass(data: Data, prior: Prior, low: float, high: float) -> float:
    """Skip a long first stretch of [low, high] that no likelihood could revive."""
    low = max(low, prior.low)
    level = prior.log_mass(low, high) - _LOG_RANGE * data.n - _CHANCE
    if prior.log_mass(low, low + _FIRST_RANGE / 2) > level:
        return low
    below, above = low, min(high, 2 * MAX_START)
    while above - below > 64:
        middle = (below + above) // 2
        if prior.log_mass(low, middle) > level:
            above = middle
        else:
            below = middle
    return below


def cover(
    data: Data,
    prior: Prior,
    low: float,
    high: float,
    asked: str,
    floor: float = -math.inf,
) -> tuple[Integral, float]:
    """Integrate from ``low`` until the rest, up to ``high``, cannot matter; or refuse.

    Return the integral and where it ends. Beside ``exp(floor)`` less can matter.
    """
    high = min(high, prior.high)
    if low > MAX_START:
        if prior.log_mass(low, high) > floor + LEFT_OUT:
            refuse(asked, MAX_START)
        return Integral(data, prior), low
    ends = [min(low + _FIRST_RANGE * 2**k, low + reach(data), high) for k in range(10)]
    first, last = ends[0], ends[-1]
    length = _LONGEST if data.n >= _FEW_CHANCE_PEAKS else _LONGEST_FOR_FEW
    scanned = min(low + length, high)
    refused_below = max(floor, prior.log_mass(scanned, high))
    ahead = prior.log_mass(first, last)
    integral = Integral(data, prior, max(refused_below, ahead - _OUTWEIGHED))
    end = integral.add(low, first)
    found = max(integral.log_total, floor)
    if integral.log_bound(end, high) <= found + SETTLED:
        return integral, end
    # Where nothing fits, the likelihood is still about 2**-n.
    found = max(found, ahead - data.n * math.log(2))
    settling = (
        ends if ahead - found > LEFT_OUT or data.n >= _LARGE else ends[:_SHORT_SETTLED]
    )
    end = next(
        (t for t in settling if integral.log_bound(t, high) <= found + SETTLED), 0
    )
    if not end:
        end = first
        if found < _CONVINCING:
            end, best = _far_peaks(integral, first, scanned, high)
            found = max(found, best)
        longer = (
            ends
            if prior.log_mass(last, high) <= found + _WORTH_EXTENDING
            else ends[:_SHORT_HEAVY]
        )
        enough = (t for t in longer if prior.log_mass(t, high) <= found + LEFT_OUT)
        end = max(end, next(enough, first))
        # A peak at a far spike of the prior can be seen, but not reached.
        if end > scanned + _MARGIN or prior.log_mass(end, high) > found + LEFT_OUT:
            refuse(asked, min(end, scanned))
    if integral.log_total < integral.floor and refused_below < integral.floor:
        integral, first = Integral(data, prior, refused_below), low
    if end > first:
        end = integral.add(first, end)
    if integral.mode > end - _MARGIN / 2:  # the end cuts through the peak
        end = integral.add(end, min(end + _MARGIN, high))
    if prior.log_mass(end, high) > max(integral.log_total, floor) + LEFT_OUT:
        refuse(asked, end)
    return integral, end


def _far_peaks(
    integral: Integral, start: float, stop: float, high: float
) -> tuple[float, float]:
    """An end that takes in each peak of a periodogram, and the best one's log mass.

    At slower frequencies a fast wave looks uniform, which theta = 0 fits well. So a
    good fit inside the range says nothing, and the wave itself has to be looked for.
    It looks from ``start`` to ``stop``, and on to ``high`` at the prior's own edges,
    which crowd around any spike.
    """
    data, prior = integral.data, integral.prior
    best, reached = integral.log_total, start
    edges = prior.edges[(prior.edges > stop) & (prior.edges <= min(high, MAX_START))]
    blocks = np.append(np.arange(0, stop - start, _BLOCK), edges - start) // _BLOCK
    for low in start + _BLOCK * np.unique(blocks):
        if integral.log_bound(low, high) < best + _WORTHWHILE:
            break
        theta = _strongest_waves(data, low)
        if not theta.size:
            continue
        cuts = np.concatenate([theta - 2, theta + 2, prior.edges])
        panels = Panels.between(np.clip(cuts, low, high))
        opened, closed = (np.searchsorted(theta + s, panels.high) for s in (-2, 2))
        panels = panels[opened > closed]  # those within 2 of a wave
        masses = log_sum(log_heights(data, prior, panels) + np.log(WEIGHTS), 1)
        masses += np.log(panels.width)
        best = masses.max(initial=best)
        ends = panels.high[masses > best + _WORTHWHILE] + _MARGIN
        reached = ends.max(initial=reached)
    return min(float(reached), high), float(best)


def _strongest_waves(data: Data, low: float) -> Floats:
    """The theta, in order, at which |sum of exp(i theta x)| stands out in a block.

    That sum is about n / 2 at the true theta, and about sqrt(n) elsewhere. Taking
    theta in steps of 2 and x on a grid loses under 15% of it.
    """
    index = np.rint(data.centres * (_BLOCK / np.pi)).astype(np.intp)
    terms = data.counts * np.exp(-1j * (low + _BLOCK / 2) * data.centres)
    least = _STRONG * data.n
    if data.resolution:  # rounding damps the wave
        least = min(least, _SIGMAS * data.n**0.5)
    grid = np.zeros(_BLOCK, np.complex64)
    np.add.at(grid, index, terms.astype(np.complex64))
    sums = fft.fft(grid, overwrite_x=True)
    sizes = np.abs(np.append(sums[-_BLOCK // 4 :], sums[: _BLOCK // 4]))
    strong = np.flatnonzero(sizes > least)
    if strong.size > _CANDIDATES:
        strong = strong[np.argpartition(-sizes[strong], _CANDIDATES)[:_CANDIDATES]]
    return low + 2.0 * np.sort(strong)
