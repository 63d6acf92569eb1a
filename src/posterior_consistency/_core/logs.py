"""Arithmetic on numbers that are held as logarithms."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from .inputs import Floats

_STIRLING_FROM = 50  # three terms of the series are then good to 1e-15


def log(values: ArrayLike) -> Floats:
    """The logarithm, with log 0 = -inf and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_sum(logs: Floats, axis: int = 0) -> Any:
    """Add along an axis; an empty sum is -inf. SciPy's is several times slower."""
    top = logs.max(axis, keepdims=True, initial=-np.inf)
    shifted = logs - np.where(top > -np.inf, top, 0)
    np.maximum(shifted, -700, out=shifted)  # exp is slow where it underflows
    return top.squeeze(axis) + log(np.exp(shifted, out=shifted).sum(axis))


def log_share(inside: Floats, outside: Floats) -> Floats:
    """Return log(a / (a + b)) from log a and log b, taking 0/0 as 0."""
    empty = inside == -np.inf
    odds_against = np.where(empty, np.inf, outside - np.where(empty, 0, inside))
    return 0.0 - np.logaddexp(0, odds_against)


def log_rising(a: Any, n: Any) -> Floats:
    """The sum of log(1 + i/a) over i < n."""
    # The log-gammas of 2**50 are so large that their difference keeps no digit.
    end = np.add(a, n)
    stirling = (end - 0.5) * np.log1p(n / a) - n + _remainder(end) - _remainder(a)
    if np.all(a >= _STIRLING_FROM):
        return stirling
    direct = gammaln(end) - gammaln(a) - n * np.log(a)
    return np.where(a < _STIRLING_FROM, direct, stirling)


def _remainder(z: Floats) -> Floats:
    """What Stirling's formula leaves out of log Γ(z)."""
    return (1 / 12 - (1 / 360 - 1 / (1260 * z * z)) / (z * z)) / z
