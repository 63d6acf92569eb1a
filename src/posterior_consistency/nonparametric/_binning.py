"""Bin counts of sorted data, and the Dirichlet evidence that they give."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from posterior_consistency._core.results import progress
from posterior_consistency._inputs import Floats
from posterior_consistency.nonparametric._weights import Counts, bounded_array

STIRLING_FROM = 50  # three terms of the series are then good to 1e-15
TIE = 2.0**-50  # values this close are ties, as 0.1 + 0.2 and 0.3 are


def points(x: ArrayLike) -> Floats:
    """Guard points of [0, 1], and move 1 just inside the last bin."""
    return np.minimum(bounded_array("x", x, 0, 1), np.nextafter(1, 0))


def cells(x: Floats, k: int) -> Floats:
    """For each point, the j with j/k <= x < (j + 1)/k."""
    j = np.floor(x * k)
    if k & (k - 1):  # x * k is rounded, unless k is a power of two
        return j - (x < j / k) + (x >= (j + 1) / k)
    return j


def counts_in(data: Floats, j: Floats, k: int) -> Counts:
    """How many of the sorted ``data`` lie in bins ``j`` out of k."""
    if k < j.size:
        return _all_counts(data, k)[j.astype(np.intp)]
    return data.searchsorted((j + 1) / k) - data.searchsorted(j / k)


def log_bayes_factors(data: Floats, bins: Counts, a: float) -> Floats:
    """The log evidence of sorted ``data`` for each number of bins."""
    crowded, nearest = data, _nearest(data)
    factors = -_log_rising(bins.astype(float) * a, len(data))
    for model in progress(range(len(bins)), "histograms"):
        k = int(bins[model])
        if 8 * k <= len(data):
            counts = _all_counts(data, k)
        else:
            # A point alone in its bin adds nothing, here or with any more bins.
            close = nearest < 2 / k
            crowded, nearest = crowded[close], nearest[close]
            if not crowded.size:
                break
            starts = np.flatnonzero(np.diff(cells(crowded, k), prepend=-1))
            counts = np.diff(starts, append=len(crowded))
        factors[model] += _log_rising(a, counts[counts > 1]).sum()
    return factors


def spread_ties(data: Floats) -> Floats:
    """Space the tied values of sorted ``data`` evenly over their rounding interval."""
    starts = np.flatnonzero(np.diff(data, prepend=-1) > TIE)
    values, repeats = data[starts], np.diff(starts, append=len(data))
    reach = _nearest(values) / 2
    low, high = np.maximum(values - reach, 0), np.minimum(values + reach, 1)
    rank = np.arange(len(data)) - starts.repeat(repeats) + 0.5
    spread = low.repeat(repeats) + rank * ((high - low) / repeats).repeat(repeats)
    return np.sort(points(spread.clip(0, 1)))


def _all_counts(data: Floats, k: int) -> Counts:
    """How many of the sorted ``data`` lie in each of k bins."""
    below = data.searchsorted(np.arange(k + 1) / k)
    return below[1:] - below[:-1]


def _nearest(data: Floats) -> Floats:
    """The distance from each of the sorted ``data`` to its nearest neighbour."""
    gaps = np.diff(data, prepend=-np.inf, append=np.inf)
    return np.minimum(gaps[:-1], gaps[1:])


def _log_rising(a: Floats | float, n: Counts | int) -> Floats:
    """The sum of log(1 + i/a) over i < n."""
    direct = gammaln(a + n) - gammaln(a) - n * np.log(a)
    if isinstance(a, float) and a < STIRLING_FROM:
        return direct
    # The log-gammas of 2**50 are so large that their difference keeps no digit.
    end = np.add(a, n)
    stirling = (end - 0.5) * np.log1p(n / a) - n + _remainder(end) - _remainder(a)
    return np.where(a < STIRLING_FROM, direct, stirling)


def _remainder(z: Floats | float) -> Floats | float:
    """What Stirling's formula leaves out of log Γ(z)."""
    return (1 / 12 - (1 / 360 - 1 / (1260 * z * z)) / (z * z)) / z
