"""Prior times likelihood as a function of g, and the rule that integrates it.

Under both hyperpriors the posterior density of t = log g is proportional to

    ((1 + g) / (1 + gW))^alpha (1 + gW)^(-beta) g^kappa exp(-nu / g).

It is analytic and has one mode, so the trapezoid rule converges geometrically, and
its sum outwards from the mode may stop as soon as the terms are negligible.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from .._core.inputs import Floats
from .._core.panels import Indices
from ._priors import Density

# Past this value of log g, the density is exp(-(beta - kappa) t) to the last digit.
LOG_G_MAX = 500.0
_BLOCK = 2**13  # numbers at a time; larger temporaries would be paged in anew each time
_NEWTON_STEPS = 5  # tuned; the mode only centres the rule, and need not be exact
_LEAST_G = 1e-260  # as a share of the mode: lower, nu / g would overflow
_PER_SD, _PER_SKEW = 1.1, 1.6  # nodes; tuned against mpmath for an error of 1e-9


class Statistics(NamedTuple):
    """Arrays of one shape, an entry for each regression."""

    n: Floats
    p: Floats
    dof: Floats  # N = n + a, less one for an intercept
    r2: Floats  # T / (S + b + T)
    w: Floats  # the paper's W = 1 - r2, kept apart since either may be tiny


@dataclass(frozen=True)
class Kernel:
    """The density above, for an array of regressions or for one."""

    alpha: Floats
    beta: Floats
    nu: Floats
    r2: Floats
    w: Floats
    kappa: float

    @classmethod
    def of(cls, data: Statistics, density: Density) -> Self:
        """The likelihood times this density, without its constant."""
        c, kappa, nu, _ = density
        alpha, beta = (data.dof - data.p - c) / 2, (data.p + c) / 2
        return cls(alpha, beta, nu + 0 * data.n, data.r2, data.w, kappa)

    def take(self, cases: Any) -> Self:
        arrays = ("alpha", "beta", "nu", "r2", "w")
        return replace(self, **{name: getattr(self, name)[cases] for name in arrays})

    def rise(self, low: Floats | float, high: Floats | float) -> Floats:
        """The change in the log of the first two factors from g = low up to high.

        Each log1p has a positive argument that is free of cancellation, and neither
        term is large unless the answer is sensitive to the data.
        """
        gap = high - low
        first = _log1p(gap * (self.r2 / (1 + low)) / (1 + high * self.w))
        second = _log1p(gap * (self.w / (1 + low * self.w)))
        return self.alpha * first - self.beta * second

    def log_height(self, g: Floats) -> Floats:
        return self.rise(0.0, g) + self.kappa * np.log(g) - self.nu / g

    def slope(self, g: Floats) -> Floats:
        """The derivative of the log density in t."""
        denominator = 1 + g * self.w
        rate = self.alpha * self.r2 / (1 + g) - self.beta * self.w
        return self.kappa + self.nu / g + rate * (g / denominator)

    def mode(self) -> Floats:
        """The g where the slope is zero: the one positive root of a cubic in 1/g."""
        square = self.kappa + self.nu * (1 + self.w)
        linear = self.alpha * self.r2 + self.kappa
        linear = linear + (self.kappa + self.nu - self.beta) * self.w
        constant = (self.beta - self.kappa) * self.w
        half = (np.abs(linear) + np.sqrt(linear**2 + 4 * square * constant)) / 2
        u = np.where(linear > 0, constant / half, half / square)
        # That solves the hyper-g case, which has no cubic term. Otherwise it is a
        # near upper bound on the root of a convex function, where Newton is safe.
        for _ in range(_NEWTON_STEPS if self.nu.any() else 0):
            value = ((self.nu * u + square) * u + linear) * u - constant
            u = u - value / ((3 * self.nu * u + 2 * square) * u + linear)
        return 1 / u

    def bends(self, g: Floats) -> tuple[Floats, Floats]:
        """Minus the second and third derivatives of the log density in t."""
        s, q = g / (1 + g), g * self.w / (1 + g * self.w)
        first = self.alpha * s / (1 + g)
        second = (self.alpha + self.beta) * q / (1 + g * self.w)
        third = second * (1 - 2 * q) - first * (1 - 2 * s)
        return second - first + self.nu / g, third - self.nu / g

    def step(self, mode: Floats) -> Floats:
        """A spacing in t at which the trapezoid rule errs by about 1e-9 at worst."""
        curvature, third = self.bends(mode)
        # A normal peak needs the term in the curvature. A skewed one falls
        # like exp(-g^k), which narrows the strip of analyticity to pi / (2k).
        skew = np.maximum(third / curvature, 1)
        return 1 / (_PER_SD * np.sqrt(curvature + 1) + _PER_SKEW * skew)

    def trapezoid(
        self, mode: Floats, step: Floats, depth: float, sum_tails: bool = False
    ) -> Iterator[tuple[Indices, Floats, Floats]]:
        """Yield (cases, g, density over its peak) in blocks of nodes by cases.

        Each case goes right from its mode and then left, until its density has fallen
        by the factor exp(-depth). Both tails become geometric series, and with
        ``sum_tails`` the last node stands for the rest once that errs as little.
        """
        has_nu = self.nu.any()
        for side in (1, -1):
            kernel, centre, cases, stride = (
                self,
                mode,
                np.arange(mode.size),
                side * step,
            )
            done, last = int(side < 0), mode * np.exp(-step if side > 0 else 0)
            while cases.size:
                width = min(max(_BLOCK // cases.size, 6), 96)
                g, ratio = np.empty((width, cases.size)), np.exp(stride)
                for row in g:
                    last = np.multiply(last, ratio, out=row)
                rise = kernel.rise(centre, g) if side > 0 else -kernel.rise(g, centre)
                rise += np.arange(done, done + width)[:, None] * (kernel.kappa * stride)
                if has_nu:
                    rise += kernel.nu / centre * ((g - centre) / g)
                going = (rise[-1] > -depth) & (last > _LEAST_G * centre)
                # The floor keeps exp off its slow path for results that underflow.
                terms = np.exp(np.maximum(rise, -700.0, out=rise), out=rise)
                geometric = last > math.exp(LOG_G_MAX)
                rate = (kernel.beta * (side > 0) - kernel.kappa) * stride
                if sum_tails and (side > 0 or not has_nu):
                    drift = kernel.drift(last, side)
                    geometric |= (drift < 1) & (
                        drift * terms[-1] < math.exp(-depth) * rate
                    )
                terms[-1, geometric] /= -np.expm1(-rate[geometric])
                yield cases, g, terms
                keep = np.flatnonzero(going & ~geometric)
                kernel, done, last = kernel.take(keep), done + width, last[keep]
                centre, stride, cases = centre[keep], stride[keep], cases[keep]

    def drift(self, g: Floats, side: int) -> Floats:
        """How far, from g outwards, the log density can leave its asymptote.

        The bound is at least g or 1 / g, so that it holds for the mean of g / (1 + g).
        """
        rate = np.abs(self.alpha) * self.r2
        if side > 0:
            return ((rate + self.beta) / self.w + self.nu + 1) / g
        return (rate + self.beta * self.w + 1) * g


def _log1p(x: Floats) -> Floats:
    """As accurate as NumPy's log1p, and twice as fast where that is not vectorised."""
    rounded = 1 + x
    return np.log(rounded) + (x - (rounded - 1)) / rounded
