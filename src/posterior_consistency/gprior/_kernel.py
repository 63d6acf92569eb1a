"""Prior times likelihood as a function of g, and the rule that integrates it.

Under both hyperpriors the posterior density of t = log g is proportional to

    ((1 + g) / (1 + gW))^alpha (1 + gW)^(-beta) g^kappa exp(-nu / g).

It is analytic and has one mode, so the trapezoid rule converges geometrically, and
a march away from the mode may stop as soon as the terms are negligible.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from posterior_consistency._inputs import Floats
from posterior_consistency.gprior._priors import Density
from posterior_consistency.gprior._statistics import Statistics

# Past this value of log g, the density is exp(-(beta - kappa) t) to the last digit.
LOG_G_MAX = 500.0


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
        first = np.log1p(gap * (self.r2 / (1 + low)) / (1 + high * self.w))
        second = np.log1p(gap * (self.w / (1 + low * self.w)))
        return self.alpha * first - self.beta * second

    def log_height(self, g: Floats) -> Floats:
        return self.rise(0.0, g) + self.kappa * np.log(g) - self.nu / g

    def slope(self, g: Floats) -> Floats:
        """The derivative of the log density in t."""
        knee = 1 + g * self.w
        pull = self.alpha * self.r2 / (1 + g) - self.beta * self.w
        return self.kappa + self.nu / g + pull * (g / knee)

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
        for _ in range(5 if self.nu.any() else 0):
            value = ((self.nu * u + square) * u + linear) * u - constant
            u = u - value / ((3 * self.nu * u + 2 * square) * u + linear)
        return 1 / u

    def bends(self, g: Floats) -> tuple[Floats, Floats]:
        """Minus the second and third derivatives of the log density in t."""
        s, q = g / (1 + g), g * self.w / (1 + g * self.w)
        first = self.alpha * s / (1 + g)
        second = (self.alpha + self.beta) * q / (1 + g * self.w)
        cliff = self.nu / g
        return second - first + cliff, second * (1 - 2 * q) - first * (
            1 - 2 * s
        ) - cliff

    def step(self, mode: Floats) -> Floats:
        """A spacing in t at which the trapezoid rule errs by about 1e-9 at worst."""
        curvature, third = self.bends(mode)
        # A normal peak needs the term in the curvature. A skewed one has a cliff
        # like exp(-g^k), which narrows the strip of analyticity to pi / (2k).
        skew = np.maximum(third / curvature, 1)
        return 1 / (1.1 * np.sqrt(curvature + 1) + 1.6 * skew)

    def march(
        self, mode: Floats, step: Floats, depth: float
    ) -> Iterator[tuple[NDArray[np.intp], Floats, Floats]]:
        """Yield (cases, g, density over its peak) in blocks of nodes by cases.

        Each case goes right from its mode and then left, until its density has
        fallen by the factor exp(-depth).
        """
        has_nu = self.nu.any()
        for rightward in (True, False):
            kernel, centre, cases = self, mode, np.arange(mode.size)
            stride, done = (step, 0) if rightward else (-step, 1)
            while cases.size:
                width = min(max(16384 // cases.size, 6), 96)
                shift = np.arange(done, done + width, dtype=float)[:, None] * stride
                g = centre * np.exp(shift)
                rise = kernel.rise(centre, g) if rightward else -kernel.rise(g, centre)
                rise += kernel.kappa * shift
                if has_nu:
                    rise += kernel.nu / centre * ((g - centre) / g)
                going = (rise[-1] > -depth) & (shift[-1] > -600)
                # The floor keeps exp off its slow path for results that underflow.
                terms = np.exp(np.maximum(rise, -700.0, out=rise), out=rise)
                if (far := g[-1] > math.exp(LOG_G_MAX)).any():
                    # The rest of a barely integrable tail is a geometric series.
                    rate = (kernel.beta - kernel.kappa) * stride
                    terms[-1, far] /= -np.expm1(-rate[far])
                    going &= ~far
                yield cases, g, terms
                keep = np.flatnonzero(going)
                if not keep.size:
                    break
                kernel, done = kernel.take(keep), done + width
                centre, stride, cases = centre[keep], stride[keep], cases[keep]
