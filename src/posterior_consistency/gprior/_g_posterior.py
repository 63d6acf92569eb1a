"""The posterior distribution of g."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from posterior_consistency._inputs import (
    Floats,
    Seed,
    count,
    generator,
    read_only,
    real_array,
)
from posterior_consistency.gprior._kernel import Kernel
from posterior_consistency.gprior._log_g import LogG
from posterior_consistency.gprior._priors import Prior
from posterior_consistency.gprior._statistics import Statistics, statistics

MAX_DRAWS = 10**8


@dataclass(frozen=True, eq=False, repr=False)
class GPosterior:
    """What :func:`g_posterior` returns.

    Under ``FixedG`` and ``EmpiricalBayes`` it is a point mass, with one node.

    Attributes
    ----------
    nodes, weights : ndarray
        A quadrature rule: ``weights @ f(nodes)`` is the posterior mean of a smooth,
        bounded ``f(g)``. The nodes increase and the weights sum to one. For the
        probability of an interval, use :meth:`log_cdf`.
    """

    nodes: Floats
    weights: Floats
    _log_g: LogG | None

    def log_density(self, g: ArrayLike) -> Any:
        """The log posterior density at ``g >= 0``; a point mass refuses."""
        points = _points("g", g, math.inf)
        if self._log_g is None:
            raise ValueError(f"g has no density: all its mass is at {self.nodes[0]:g}")
        t = np.log(np.maximum(points, 1e-250))
        return (self._log_g.log_density(t) - t)[()]

    def density(self, g: ArrayLike) -> Any:
        """The posterior density at ``g >= 0``; a point mass refuses."""
        return np.exp(self.log_density(g))

    def log_cdf(self, g: ArrayLike) -> Any:
        """The log of the posterior probability of [0, g], accurate in both tails."""
        points = _points("g", g, math.inf)
        if self._log_g is None:
            return np.where(points >= self.nodes[0], 0.0, -np.inf)[()]
        result = np.full(points.shape, -np.inf)
        positive = points > 0
        result[positive] = self._log_g.log_tails(np.log(points[positive]))[0]
        return result[()]

    def quantile(self, q: ArrayLike) -> Any:
        """The value that g stays below with posterior probability ``q``."""
        levels = _points("q", q, 1)
        if self._log_g is None:
            return np.full(levels.shape, self.nodes[0])[()]
        t = np.where(levels > 0, np.inf, -np.inf)
        inner = (levels > 0) & (levels < 1)
        t[inner] = self._log_g.quantile(levels[inner])
        return _exp(t)[()]

    def sample(self, size: int, *, rng: Seed = None) -> Floats:
        """Independent, exact draws of g; at most 1e8."""
        size, random = count("size", size, high=MAX_DRAWS), generator(rng)
        if self._log_g is None:
            return np.full(size, self.nodes[0])
        return _exp(self._log_g.sample(size, random))

    def __repr__(self) -> str:
        if self._log_g is None:
            return f"GPosterior(point mass at {self.nodes[0]:.6g})"
        low, median, high = self.quantile([0.025, 0.5, 0.975])
        return f"GPosterior(median {median:.4g}, 95% in [{low:.4g}, {high:.4g}])"


def g_posterior(
    n: int,
    p: int,
    explained: float,
    residual: float,
    prior: Prior,
    *,
    a: float = 0,
    b: float = 0,
    intercept: bool = True,
) -> GPosterior:
    r"""The posterior of g in one regression: the paper's (2).

    The arguments are those of :func:`evidence`, as single numbers. The density is
    proportional to the prior's times :math:`(1+g)^{(N-p)/2} (1+gW)^{-N/2}`.
    The methods of the result take up to a million points at a time. When ``p + c``
    barely exceeds 2, a quantile or draw can pass 1e308, and is then ``inf``.

    Examples
    --------
    >>> from posterior_consistency.gprior import ZellnerSiow
    >>> posterior = g_posterior(100, 10, 0.5, 0.5, ZellnerSiow())
    >>> posterior
    GPosterior(median 18.64, 95% in [8.47, 51.67])
    >>> print(f"{posterior.log_cdf(0.1):.2f}")
    -516.19
    """
    data = statistics(n, p, explained, residual, prior, a, b, intercept)
    if data.n.ndim:
        raise TypeError("n, p, explained and residual must each be one number")
    return g_posterior_from(data, prior)


def g_posterior_from(data: Statistics, prior: Prior) -> GPosterior:
    """``g_posterior`` for statistics that have been checked."""
    data = Statistics(*(column.reshape(1) for column in data))
    density = prior._density(data.n, data.p)
    if density is None:
        g = prior._point(data.dof, data.p, data.r2, data.w)
        return GPosterior(read_only(g), read_only(np.ones(1)), None)
    log_g = LogG.of(Kernel.of(data, density))
    return GPosterior(read_only(log_g.nodes), read_only(log_g.weights), log_g)


def _points(name: str, value: ArrayLike, high: float) -> Floats:
    points = real_array(name, value, 0, high)
    if points.size > 10**6:
        raise ValueError(f"{name} has {points.size:,} entries, past the limit of 1e6")
    return points


def _exp(t: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(t)
