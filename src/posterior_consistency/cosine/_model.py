"""The density, the cdf and draws."""

import numpy as np
from numpy.typing import ArrayLike

from .._core.inputs import (
    Floats,
    Seed,
    count,
    generator,
    joint_size,
    real_array,
    real_scalar,
)

MAX_THETA = 1e12  # here a float holds the phase theta * x to four decimals only
MAX_DRAWS = 10**7


def density(x: ArrayLike, theta: ArrayLike) -> Floats:
    r"""The density :math:`f_\theta(x) = (1 + \cos\theta x) / Z(\theta)` on [0, 1].

    The normaliser is :math:`Z(\theta) = 1 + \sin\theta / \theta`, and :math:`f_0` is
    uniform. The density is 0 outside [0, 1]. ``x`` and ``theta`` broadcast, to at most
    1e8 pairs, and ``theta`` runs from 0 to 1e12.

    Examples
    --------
    >>> from math import pi
    >>> from posterior_consistency import cosine
    >>> cosine.density([0, 0.25, 2], 2 * pi).round(6)
    array([2., 1., 0.])
    """
    x, theta = _point_and_parameter(x, theta)
    inside = np.clip(x, 0, 1)
    return half_wave(theta * inside) * (2 / normaliser(theta)) * (x == inside)


def cdf(x: ArrayLike, theta: ArrayLike) -> Floats:
    r"""The cdf :math:`F_\theta(x) = (x + \sin(\theta x) / \theta) / Z(\theta)`.

    It is 0 below 0 and 1 above 1. The arguments are those of :func:`density`.

    Examples
    --------
    >>> from math import pi
    >>> from posterior_consistency import cosine
    >>> cosine.cdf([0.25, 0.5, 1], 2 * pi).round(6)
    array([0.409155, 0.5     , 1.      ])
    """
    x, theta = _point_and_parameter(x, theta)
    x = np.clip(x, 0, 1)
    return np.minimum(x * normaliser(theta * x) / normaliser(theta), 1)


def sample(theta: float, size: int, *, rng: Seed = None) -> Floats:
    r"""Draw ``size`` independent observations, at most 1e7, from :math:`f_\theta`.

    With the same seed, a longer sample begins with the shorter one.

    Examples
    --------
    >>> from posterior_consistency import cosine
    >>> cosine.sample(3, 4, rng=0).round(3)
    array([0.637, 0.041, 0.816, 0.857])
    """
    theta = real_scalar("theta", theta, 0, MAX_THETA)
    size = count("size", size, high=MAX_DRAWS)
    random = generator(rng)
    draws = np.empty(size)
    filled = 0
    while filled < size:  # rejection from the uniform keeps at least 39%
        x, height = random.random((min(2 * (size - filled) + 32, 2**15), 2)).T
        kept = x[height < half_wave(theta * x)][: size - filled]
        draws[filled : filled + kept.size] = kept
        filled += kept.size
    return draws


# NumPy's tan is several times faster than its sin and cos on many processors.
def half_wave(angle: Floats) -> Floats:
    """(1 + cos(angle)) / 2, with relative accuracy near its zeros."""
    return 1 / (1 + np.tan(angle / 2) ** 2)


def sin(angle: Floats) -> Floats:
    tangent = np.tan(angle / 2)
    return 2 * tangent / (1 + tangent * tangent)


def sinc(angle: Floats) -> Floats:
    """sin(angle) / angle for angle >= 0, without the rounding of np.sinc's pi."""
    angle = np.maximum(angle, 1e-100)
    return sin(angle) / angle


def normaliser(theta: Floats) -> Floats:
    """Z(theta), the integral of 1 + cos(theta x) over [0, 1]."""
    return 1 + sinc(theta)


def _point_and_parameter(x: ArrayLike, theta: ArrayLike) -> tuple[Floats, Floats]:
    x = real_array("x", x, infinite=True)
    theta = real_array("theta", theta, 0, MAX_THETA)
    joint_size(1e8, x=x, theta=theta)
    return x, theta
