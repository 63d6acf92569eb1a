"""The cosine model, in NumPy and SciPy."""

import math
import warnings
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import integrate, optimize, special

ROOTS, WEIGHTS = special.roots_sh_legendre(10)
BLOCK = 30_000  # terms at a time, to stay in the processor's cache


def normaliser(theta):
    return 1 + np.sinc(theta / np.pi)


def density(x, theta):
    return (1 + np.cos(theta * x)) / normaliser(theta)


def cdf(x, theta):
    return (x + np.sin(theta * x) / theta) / normaliser(theta)


def sample(theta, size, random):
    """By rejection from the uniform density."""
    kept = np.empty(0)
    while kept.size < size:
        x, height = random.random((2, int(2.1 * (size - kept.size)) + 40))
        kept = np.append(kept, x[2 * height < 1 + np.cos(theta * x)])
    return kept[:size]


def distance(name, a, b):
    """By ``quad``, which is told where both densities vanish."""
    A, B = (math.sqrt(2 / (1 + math.sin(t) / t)) for t in (a, b))
    cos, half_a, half_b = math.cos, a / 2, b / 2

    def hellinger(x):
        return (A * abs(cos(half_a * x)) - B * abs(cos(half_b * x))) ** 2

    def l1(x):
        return abs((A * cos(half_a * x)) ** 2 - (B * cos(half_b * x)) ** 2)

    def kl(x):
        f = (A * cos(half_a * x)) ** 2
        return f * math.log(f / (B * cos(half_b * x)) ** 2)

    integrand = {"hellinger": hellinger, "l1": l1, "kl": kl}[name]
    zeros = np.concatenate([np.arange(np.pi, t, 2 * np.pi) / t for t in (a, b)])
    quad = partial(integrate.quad, integrand, epsabs=0, epsrel=1e-9)
    with warnings.catch_warnings(action="ignore"):  # the note gives its true error
        if name == "kl" and len(zeros) > 100:  # one call would keep only 3 digits
            return sum(quad(*span)[0] for span in pairwise([0, *sorted(zeros), 1]))
        value = quad(0, 1, points=zeros, limit=20 * len(zeros) + 200)[0]
    return value**0.5 if name == "hellinger" else value


def log_likelihood(x, theta):
    flat, rows = np.ravel(theta), max(1, BLOCK // x.size)
    with np.errstate(divide="ignore"):
        sums = [
            np.log(1 + np.cos(np.outer(flat[i : i + rows], x))).sum(axis=1)
            for i in range(0, flat.size, rows)
        ]
    logs = np.concatenate(sums) - x.size * np.log(normaliser(flat))
    return logs.reshape(np.shape(theta))


class ZoomedGrid:
    """A scan in steps of 1, halved where the posterior is high; then Gauss's rule.

    Nothing bounds what the scan drops, so a narrow peak can be lost unnoticed.
    """

    def __init__(self, x, prior, low, high):
        self.x, self.prior, n = x, prior, x.size
        left, width = np.arange(low, high, dtype=float), 1.0
        while True:
            logs = self.log_height(left + width / 2)
            # The information is about 1/3, so a cell's midpoint is within about
            # n width² / 24 of its peak. Allow twice that.
            left = left[logs > logs.max() - 30 - n * width**2 / 12]
            if width < 4 / math.sqrt(n):
                break
            width /= 2
            left = np.add.outer(left, [0, width]).ravel()
        self.left, self.width = left, width
        self.theta = left[:, None] + width * ROOTS
        logs = self.log_height(self.theta) + np.log(width * WEIGHTS)
        self.log_evidence = special.logsumexp(logs)
        self.weights = np.exp(logs - self.log_evidence)

    def log_height(self, theta):
        return log_likelihood(self.x, theta) + self.prior.logpdf(theta)

    def density(self, theta):
        return np.exp(self.log_height(theta) - self.log_evidence)

    def mean(self):
        return np.vdot(self.weights, self.theta)

    def predictive(self, points):
        return self.weights.ravel() @ density(points, self.theta.reshape(-1, 1))

    def quantile(self, level):
        below = np.append(0, self.weights.sum(axis=1).cumsum())
        cell = np.searchsorted(below, level) - 1

        def excess(reach):
            heights = self.density(self.left[cell] + reach * ROOTS)
            return below[cell] + reach * WEIGHTS @ heights - level

        return self.left[cell] + optimize.brentq(excess, 0, self.width)

    def sample(self, size, random):
        """By linear interpolation of the cdf."""
        weights = self.weights.ravel()
        below = weights.cumsum() - weights / 2
        return np.interp(random.random(size), below, self.theta.ravel())
