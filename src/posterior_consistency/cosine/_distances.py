"""Distances between two densities of the cosine model."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .. import distances
from .._core.inputs import Floats, joint_size, real_array, within_limit
from .._core.panels import NODES, WEIGHTS, Indices, Panels
from ._model import normaliser, sin, sinc

_MAX_THETA = 1e6
_BATCH_PANELS = 20_000
_CANCELS = 1e-3  # below this, 2 - 2 × affinity has lost over three digits


def hellinger(a: ArrayLike, b: ArrayLike) -> Floats:
    r"""The Hellinger distance :math:`(\int (\sqrt{f_a} - \sqrt{f_b})^2)^{1/2}`.

    There is no factor 1/2, so it is at most :math:`\sqrt 2`. ``a`` and ``b``
    broadcast, and run from 0 to 1e6. The relative error is below 1e-8 however close
    they are, until the integral underflows at 1e-300. The work grows with the sum
    of ``a + b + 6`` over all pairs, which may be 1e8 at most.

    Examples
    --------
    >>> from math import pi
    >>> from posterior_consistency import cosine
    >>> cosine.hellinger(0, [1, 2 * pi]).round(6)
    array([0.038158, 0.446506])
    """
    a, b = _parameters(a, b)
    affinities = map(_affinity, map(float, a.flat), map(float, b.flat))
    squares = 2 - 2 * np.fromiter(affinities, np.float64, a.size)
    close = np.flatnonzero(squares < _CANCELS)
    if close.size:
        gap = distances.squared_root_gap
        squares[close] = _integrate(gap, a.flat[close], b.flat[close])
    return np.sqrt(squares).reshape(a.shape)[()]


def l1(a: ArrayLike, b: ArrayLike) -> Floats:
    r"""The distance :math:`\int |f_a - f_b|`, which is twice the total variation.

    Arguments, accuracy and limits are those of :func:`hellinger`.

    Examples
    --------
    >>> from math import pi
    >>> from posterior_consistency import cosine
    >>> print(f"{cosine.l1(0, 2 * pi):.6f}")
    0.636620
    """
    return _integrate(distances.absolute_gap, *_parameters(a, b))


def kl(a: ArrayLike, b: ArrayLike) -> Floats:
    r"""The Kullback-Leibler divergence :math:`\int f_a \log(f_a / f_b)`.

    It is always finite. Arguments, accuracy and limits are those of
    :func:`hellinger`.

    Examples
    --------
    >>> from math import pi
    >>> from posterior_consistency import cosine
    >>> print(f"{cosine.kl(0, 2 * pi):.6f} {cosine.kl(2 * pi, 0):.6f}")
    0.693147 0.306853
    """
    return _integrate(distances.entropy_gap, *_parameters(a, b))


def _parameters(a: ArrayLike, b: ArrayLike) -> tuple[Floats, Floats]:
    """Check both, and give them one shape."""
    a, b = real_array("a", a, 0, _MAX_THETA), real_array("b", b, 0, _MAX_THETA)
    if a.ndim or b.ndim:
        pairs = joint_size(np.inf, a=a, b=b)
        work = pairs and pairs * (a.mean() + b.mean() + 6)
        within_limit("the sum of a + b + 6 over all pairs", work, 1e8)
        a, b = np.broadcast_arrays(a, b)
    return a, b


def _affinity(a: float, b: float) -> float:
    """The integral of sqrt(f_a f_b), which has a closed form between their zeros.

    The integrand is |cos(s x) + cos(d x)| / sqrt(Z(a) Z(b)), for s, d = (a +- b) / 2.
    """
    a, b = max(a, 1e-100), max(b, 1e-100)
    s, d = (a + b) / 2, (a - b) / 2 or 1e-100
    zeros = [k * math.pi / t for t in (a, b) for k in range(1, int(t / math.pi) + 1, 2)]
    total = before = 0.0
    for x in (*sorted(zeros), 1):
        primitive = math.sin(s * x) / s + math.sin(d * x) / d
        total += abs(primitive - before)
        before = primitive
    return total / math.sqrt((1 + math.sin(a) / a) * (1 + math.sin(b) / b))


def _integrate(gap: distances.Gap, a: Floats, b: Floats) -> Floats:
    shape, a, b = a.shape, a.ravel(), b.ravel()
    batch = np.cumsum(1 + (a + b) / (2 * np.pi)) // _BATCH_PANELS
    values = np.empty(a.size)
    for k in np.unique(batch):
        rows = slice(*np.searchsorted(batch, [k, k + 1]))
        pair, panels = _pair(a[rows], b[rows]), _between_zeros(a[rows], b[rows])
        values[rows], _ = distances.divergence(gap, pair, panels)
    return values.reshape(shape)[()]


def _between_zeros(a: Floats, b: Floats) -> Panels:
    """Cut [0, 1] at the zeros of both densities: the kinks and the singularities."""
    theta = np.maximum(np.concatenate([a, b]), 1)
    # Each theta gives the odd multiples of pi / theta from -1 until they pass 1.
    counts = (theta / (2 * np.pi) + 2.5).astype(np.intp)
    owner = np.repeat(np.arange(theta.size), counts)
    rank = np.arange(owner.size) - (np.cumsum(counts) - counts)[owner]
    zeros = (2 * rank - 1) * np.pi / theta[owner]
    return Panels.between(np.clip(zeros, 0, 1), owner % a.size)


def _pair(a: Floats, b: Floats) -> distances.Pair:
    z_b = normaliser(b)
    log_z_ratio = np.log1p(_normaliser_difference(a, b) / z_b)

    def pair(x: Floats, case: Indices) -> tuple[Floats, Floats]:
        root_b = np.cos(b[case] / 2 * x)
        change = _cosine_difference(a[case] / 2, b[case] / 2, x) / root_b
        # |1 + change| is the ratio of the two half-angle cosines.
        change = np.maximum(np.maximum(change, -2 - change), 2e-16 - 1)
        log_ratio = 2 * np.log1p(change) - log_z_ratio[case]
        f_b = root_b**2 * (2 / z_b[case])
        return f_b * np.exp(np.maximum(log_ratio, 0)), log_ratio

    return pair


def _cosine_difference(a: Floats, b: Floats, x: Floats) -> Floats:
    """cos(a x) - cos(b x), without cancellation."""
    return 2 * sin((a + b) / 2 * x) * sin((b - a) / 2 * x)


def _normaliser_difference(a: Floats, b: Floats) -> Floats:
    """Z(a) - Z(b), without cancellation."""
    larger, smaller = np.maximum(a, b), np.minimum(a, b)
    sines = 2 * np.cos((a + b) / 2) * np.sin((a - b) / 2)
    difference = (sines - (a - b) * sinc(smaller)) / np.maximum(larger, 1)
    small = larger < 1  # those two terms cancel here, so integrate the definition
    if small.any():
        heights = _cosine_difference(a[small, None], b[small, None], NODES)
        difference[small] = heights @ WEIGHTS
    return difference
