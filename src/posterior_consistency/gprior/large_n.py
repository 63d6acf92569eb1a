r"""Simulated regressions with up to a billion rows, without the rows.

The design is orthogonal, :math:`X^\top X = nI`, with no intercept. The noise has
:math:`\sigma_0 = 1`, so offsets and errors are in units of :math:`\sigma_0`, and the
prior on the variance is :math:`1/\sigma^2`.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy import linalg, special

from .._core.inputs import Floats, Seed, count, generator, read_only, real_scalar
from .._core.logs import log_sum
from ._law_of_g import GPosterior, g_posterior
from ._priors import Prior

__all__ = ["DataSet", "draw"]

SMALLEST_N, LARGEST_N = 10, 10**9
LARGEST_OFFSET, SMALLEST_G = 1e50, 1e-150
_MOST_GROUPS = 20
_MOST_UNTIED = 300  # tuned: ties then move a log probability by about 1e-5


@dataclass(frozen=True, eq=False)
class DataSet:
    r"""The sufficient statistics of one data set, as :func:`draw` returns them.

    Attributes
    ----------
    n, p : int
        The numbers of observations and of regressors.
    explained, residual : float
        :math:`T = n\|\hat\beta - \gamma\|_2^2` and
        :math:`S = \|Y - X\hat\beta\|_2^2`.
    counts, offsets, errors : ndarray
        ``counts[j]`` coordinates have :math:`\gamma_i - \beta_{0i}` equal to
        ``offsets[j]`` and :math:`\hat\beta_i - \beta_{0i}` equal to ``errors[j]``.
    """

    n: int
    p: int
    explained: float
    residual: float
    counts: Floats = field(repr=False)
    offsets: Floats = field(repr=False)
    errors: Floats = field(repr=False)

    def bias(self, prior: Prior) -> float:
        r"""The error of the posterior mean, :math:`\|E(\beta|Y) - \beta_0\|_\infty`."""
        g = self._g_posterior(prior)
        on_prior_mean = g.weights @ (1 / (1 + g.nodes))
        mean = self.errors + on_prior_mean * (self.offsets - self.errors)
        return float(np.abs(mean).max())

    def log_prob_outside(self, prior: Prior, eps: float) -> float:
        r""":math:`\log \Pi(\|\beta-\beta_0\|_\infty > \varepsilon \mid Y)`.

        This is the posterior probability for this one data set, not an average over
        data sets. Given :math:`g` and :math:`\sigma^2` the coordinates are independent
        and normal; both are then integrated out by quadrature. The error in the
        logarithm is below :math:`10^{-4}` plus :math:`10^{-9}` of its size.

        The result is ``-inf`` only where the probability is zero: :math:`g = 0` puts
        the whole posterior on :math:`\gamma`. ``eps`` lies in [1e-50, 1e50], and a
        fixed g is at least 1e-150.
        """
        eps = real_scalar("eps", eps, 1 / LARGEST_OFFSET, LARGEST_OFFSET)
        g = self._g_posterior(prior)
        if g.nodes[-1] == 0:
            return 0.0 if np.abs(self.offsets).max() > eps else -math.inf
        real_scalar("the g of prior", g.nodes[-1], low=SMALLEST_G)
        nodes, log_weights = g._tilted_rule(lambda g: self._log_given(g, eps))
        return min(float(log_sum(log_weights + self._log_given(nodes, eps))), 0.0)

    def _log_given(self, g: Floats, eps: float) -> Floats:
        """The log probability at each g > 0, with the variance integrated out."""
        shrinkage, total = g / (1 + g), self.residual + self.explained / (1 + g)
        mean = np.outer(shrinkage, self.errors) + self.offsets / (1 + g[:, None])
        # From the posterior mean to each face, in standard deviations at sigma = 1.
        gaps = np.array([eps - mean, eps + mean]) * np.sqrt(self.n / shrinkage)[:, None]
        nearest = gaps.min(axis=(0, 2)).clip(min=0) ** 2
        # The tail falls like exp(-precision * nearest / 2). Moving that factor into
        # the gamma law of the precision puts the nodes where the tail's mass is.
        nodes, log_weights = _gamma_rule(self.n / 2)
        precision = 2 * nodes / (total + nearest)[:, None]
        above, below = np.sqrt(precision)[..., None] * gaps[:, :, None]
        terms = _log_any(above, below, self.counts) + precision * nearest[:, None] / 2
        return log_sum(log_weights + terms, 1) - self.n / 2 * np.log1p(nearest / total)

    def _g_posterior(self, prior: Prior) -> GPosterior:
        return g_posterior(
            self.n, self.p, self.explained, self.residual, prior, intercept=False
        )


def draw(
    n: int, p: int, offset: Iterable[tuple[int, float]] = (), *, rng: Seed = None
) -> DataSet:
    r"""Draw the sufficient statistics of one data set.

    :math:`S`, :math:`T`, and each group's mean and sum of squares of
    :math:`\hat\beta - \beta_0` have their exact laws. So has every coordinate in a
    group of at most 300. A larger group is a sorted normal sample whose extremes are
    drawn one by one, and whose other members are tied, in about 250 blocks of
    neighbouring ranks, to the block's central order statistic. That moves a coordinate
    by about a tenth of its standard error at most, and frees the cost from ``p``.

    Parameters
    ----------
    n, p : int
        Observations and regressors: ``10 <= n <= 1e9`` and ``1 <= p < n``.
    offset : iterable of (count, value)
        The prior mean minus the truth, :math:`\gamma - \beta_0`, as at most 20 groups
        of ``count`` coordinates equal to ``value``, of size at most 1e50. All other
        coordinates are zero.
    rng : int or Generator, optional
        The seed.

    Examples
    --------
    One coordinate of the prior mean is wrong by 1, and :math:`p = n/2`.

    >>> from posterior_consistency.gprior import FixedG, HyperG, large_n
    >>> data = large_n.draw(10**9, 5 * 10**8, offset=[(1, 1.0)], rng=0)
    >>> round(data.bias(HyperG()), 3), round(data.bias(FixedG(10**9)), 3)
    (0.333, 0.0)
    >>> data.log_prob_outside(FixedG(10**9), eps=0.1) < -1e6
    True
    """
    n = count("n", n, SMALLEST_N, LARGEST_N)
    p = count("p", p, 1)
    if p >= n:
        raise ValueError(f"p must be below n, but p = {p:,} and n = {n:,}")
    groups = _groups(offset, p)
    random = generator(rng)
    samples = [_normal_sample(size, random) for size, _ in groups]
    counts = np.concatenate([ties for ties, _ in samples])
    errors = np.concatenate([values for _, values in samples]) / math.sqrt(n)
    offsets = np.repeat([value for _, value in groups], [len(s[0]) for s in samples])
    explained = n * float(counts @ (errors - offsets) ** 2)
    residual = float(random.chisquare(n - p))
    arrays = map(read_only, (counts, offsets, errors))
    return DataSet(n, p, explained, residual, *arrays)


def _groups(offset: Iterable[tuple[int, float]], p: int) -> list[tuple[int, float]]:
    """Check the groups, and add the group of zeros that brings them to p."""
    try:
        pairs = [(size, value) for size, value in offset]
    except (TypeError, ValueError):
        message = f"offset must list (count, value) pairs, not {offset!r:.60}"
        raise TypeError(message) from None
    count("the number of groups in offset", len(pairs), high=_MOST_GROUPS)
    limits = -LARGEST_OFFSET, LARGEST_OFFSET
    groups = [
        (
            count(f"the count in offset[{i}]", size),
            real_scalar(f"the value in offset[{i}]", value, *limits),
        )
        for i, (size, value) in enumerate(pairs)
    ]
    listed = sum(size for size, _ in groups)
    if listed > p:
        raise ValueError(f"offset lists {listed:,} coordinates, more than p = {p:,}")
    return [group for group in [*groups, (p - listed, 0.0)] if group[0]]


def _normal_sample(size: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """A standard normal sample, as the multiplicities and the values of its members."""
    if size <= _MOST_UNTIED:
        return np.ones(size), random.standard_normal(size)
    edges = np.unique(np.geomspace(1, size // 2, _MOST_UNTIED // 2).round())
    half = np.diff(edges, prepend=0)
    ties = np.concatenate([half, np.ones(size % 2), half[::-1]])
    ranks = np.cumsum(ties) - (ties - 1) / 2
    # Uniform order statistics are partial sums of gamma variables over their total.
    sums = np.cumsum(random.gamma(np.diff(ranks, prepend=0, append=size + 1)))
    shape = special.ndtri(sums[:-1] / sums[-1])
    # The mean and the radius are independent of the shape, so we may draw them afresh.
    shape -= ties @ shape / size
    radius = math.sqrt(random.chisquare(size - 1) / (ties @ shape**2))
    return ties, random.standard_normal() / math.sqrt(size) + radius * shape


def _log_any(above: Floats, below: Floats, counts: Floats) -> Floats:
    """log P(some independent standard normal leaves its interval (-below, above))."""
    each = special.ndtr(-above) + special.ndtr(-below)
    some = -np.expm1(np.log1p(-each.clip(max=1 - 1e-16)) @ counts)
    # Near underflow, the sum of the probabilities is the probability of their union.
    rare = some < 1e-250
    result = np.log(np.where(rare, 1, some))
    if rare.any():
        tails = special.log_ndtr(-np.hstack([above[rare], below[rare]]))
        result[rare] = log_sum(tails + np.log(np.tile(counts, 2)), 1)
    return result


@lru_cache(maxsize=64)
def _gamma_rule(shape: float) -> tuple[Floats, Floats]:
    """Gauss nodes and log weights of a gamma law; SciPy's overflow past shape 171."""
    k = np.arange(3 + int(30 / math.sqrt(shape)))
    nodes, vectors = linalg.eigh_tridiagonal(2.0 * k, np.sqrt(k * (k + shape - 1))[1:])
    return shape + nodes, 2 * np.log(np.abs(vectors[0]))
