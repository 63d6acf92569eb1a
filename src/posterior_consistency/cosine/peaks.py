r"""The far peaks of the cosine likelihood, found by lattice reduction.

A peak is a θ that puts every :math:`\theta x_i` close to a multiple of 2π. It has
dozens of digits, so the data need hundreds. This module needs python-flint.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from flint import arb, ctx, fmpz_mat
from numpy.typing import ArrayLike

from .._core.inputs import Seed, count, generator, real_scalar, unit_sample

__all__ = ["BITS", "Peak", "extend", "find"]

#: The binary digits that :func:`extend` gives each observation.
BITS = 1024

_KEPT_BITS = 48  # a float's last few bits are rounding, and not random
_GUARD_BITS = 24  # tuned: kept below the digits that a round reduces
_MOST_OBSERVATIONS = 60


@dataclass(frozen=True)
class Peak:
    """A peak of the likelihood, as :func:`find` returns it.

    Attributes
    ----------
    theta : int
        Where it is.
    height : flint.arb
        A ball that contains :math:`L_n(\\theta) / 2^n`.
    """

    theta: int
    height: arb


def extend(x: ArrayLike, *, rng: Seed = None) -> tuple[arb, ...]:
    """Give simulated observations in [0, 1] the digits that a float lacks.

    A float is a fraction with a power of two below, and so the likelihood of floats
    has a trivial peak at 2π times that power. This keeps 48 binary digits of each
    observation and draws the rest, up to ``BITS``. Each result is a ball that
    contains every number that begins with those digits. At most 100,000 observations.

    Examples
    --------
    >>> from posterior_consistency.cosine import peaks
    >>> [round(float(ball), 12) for ball in peaks.extend([0.25, 0.7], rng=0)]
    [0.25, 0.7]
    """
    x, random = unit_sample(x, 1, 100_000), generator(rng)
    drawn = BITS - _KEPT_BITS
    balls = []
    with ctx.workprec(2 * BITS):
        for value in x:
            head = min(int(value * 2**_KEPT_BITS), 2**_KEPT_BITS - 1)
            tail = int.from_bytes(random.bytes(drawn // 8))
            balls.append(((head << drawn) + tail + arb(0.5, 0.5)) / 2**BITS)
    return tuple(balls)


def find(x: Sequence[arb], delta: float = 0.1) -> Peak:
    r"""Find a whole number θ with :math:`f_\theta(x_i) > 2 - \delta` for every i.

    The inequality is verified in ball arithmetic. The peak need not be the first one.

    Parameters
    ----------
    x
        Up to 60 observations, as balls from :func:`extend`.
    delta
        From 1e-6 to 1. At the limits of both, the search takes some seconds.

    Examples
    --------
    >>> from posterior_consistency.cosine import peaks
    >>> peak = peaks.find(peaks.extend([0.11, 0.35, 0.62, 0.9], rng=0), delta=0.01)
    >>> peak.height > 0.995**4
    True
    """
    delta = real_scalar("delta", delta, 1e-6, 1)
    if not isinstance(x, Sequence) or not all(isinstance(ball, arb) for ball in x):
        raise TypeError("x must be a sequence of balls; get them from extend()")
    count("the length of x", len(x), 1, _MOST_OBSERVATIONS)
    with ctx.workprec(2 * BITS):
        for i, ball in enumerate(x):
            if not (0 <= ball.mid() <= 1 and ball.rad() < arb(2) ** (1 - BITS)):
                raise ValueError(f"x[{i}] must lie in [0, 1] and have {BITS} bits")
        for theta in _near_periods(x):
            normaliser = 1 + arb(theta).sinc()
            if all((1 + (theta * b).cos()) / normaliser > 2 - arb(delta) for b in x):
                halves = ((1 + (theta * b).cos()) / (2 * normaliser) for b in x)
                return Peak(theta, math.prod(halves))
    raise ValueError(f"delta = {delta:g} needs more than the {BITS} bits that x has")


def _near_periods(x: Sequence[arb]) -> Iterator[int]:
    """Whole numbers θ for which all θx/2π are ever closer to whole numbers.

    The lattice has rows (θ, θx₁/2π - k₁, …, θxₙ/2π - kₙ), in fixed point. Each round
    magnifies the last n columns a little more and reduces the leading digits only,
    so the work of earlier rounds is kept and the numbers stay short.
    """
    n = len(x)
    turns = [(b / (2 * arb.pi()) * 2**BITS).mid().floor().unique_fmpz() for b in x]
    wraps = [[0] * (i + 1) + [2**BITS] + [0] * (n - 1 - i) for i in range(n)]
    basis = fmpz_mat([[1, *turns], *wraps])
    for magnification in range(0, BITS - _GUARD_BITS, min(n, 16)):
        dropped = BITS - magnification - _GUARD_BITS
        leading = [
            [theta << _GUARD_BITS, *(error >> dropped for error in errors)]
            for theta, *errors in basis.tolist()
        ]
        _, transform = fmpz_mat(leading).lll(transform=True)
        basis = transform * basis
        yield from sorted({abs(int(basis[i, 0])) for i in range(n + 1)} - {0})
