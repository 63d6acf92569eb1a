"""Random histograms on [0, 1], with a prior on the number of bins."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from .._core.inputs import (
    Floats,
    Seed,
    count,
    generator,
    positive_scalar,
    read_only,
    real_array,
    real_scalar,
    require_type,
    unit_sample,
    whole_array,
    within_limit,
)
from .._core.logs import log_rising, log_sum
from .._core.results import Bounds, progress
from ._alphabet import (
    MAX_ENTRIES,
    Counts,
    by_position,
    log_mass,
    normalised,
    prior_logs,
)

MAX_BINS = 2**50  # any finer, and a bin would hold only a few floating-point numbers
MAX_MODELS = 10_000
MAX_LOOKUPS = 1_000_000_000
IMPLAUSIBLE = -5  # log odds of about 1 to 150
NEGLIGIBLE = -100  # a log weight too small to move a density in its last digit
TIE = 2.0**-50  # values this close are ties, as 0.1 + 0.2 and 0.3 are


@dataclass(frozen=True, init=False, eq=False, repr=False)
class HistogramPrior:
    """A random histogram on [0, 1]: draw the number of bins k, then their masses.

    The k bins are equally wide and closed on the left (the last on both sides),
    and their masses are Dirichlet. See
    :doc:`/book/exponential/sufficient-conditions`.

    Parameters
    ----------
    bins : array_like
        The possible k, increasing: at most 10,000 of them, none above 2**50.
    weights : array_like, optional
        Their prior probabilities, adding to one. Equal by default.
    log_weights : array_like, optional
        In place of ``weights``: their logs, up to any common constant.
    concentration : float
        The Dirichlet parameter of each bin, in [1e-6, 1e6]. The default is flat.

    Examples
    --------
    >>> import numpy as np
    >>> from posterior_consistency.nonparametric import HistogramPrior
    >>> bins = 2 ** np.arange(20)
    >>> prior = HistogramPrior(bins, log_weights=-bins)
    >>> x = np.sqrt((np.arange(1000) + 0.5) / 1000)  # quantiles of the density 2x
    >>> posterior = prior.posterior(x)
    >>> posterior.mode
    4
    >>> posterior.density([0.1, 0.9]).round(2)
    array([0.22, 1.78])
    """

    bins: Counts
    log_weights: Floats
    concentration: float

    def __init__(
        self,
        bins: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        log_weights: ArrayLike | None = None,
        concentration: float = 1.0,
    ) -> None:
        listed = whole_array("bins", by_position("bins", bins), 1, MAX_BINS, MAX_MODELS)
        sizes = np.atleast_1d(listed).astype(np.int64)
        if sizes.ndim > 1 or not sizes.size or (np.diff(sizes) <= 0).any():
            raise ValueError("bins must be a strictly increasing list, not empty")
        logs = prior_logs(weights, log_weights, len(sizes), "number of bins")
        concentration = real_scalar("concentration", concentration, 1e-6, 1e6)
        object.__setattr__(self, "bins", read_only(sizes))
        object.__setattr__(self, "log_weights", logs)
        object.__setattr__(self, "concentration", concentration)

    def log_tail(self, max_bins: float) -> float:
        """The log prior probability of more than ``max_bins`` bins."""
        return _log_tail(self.bins, self.log_weights, max_bins)

    def posterior(self, x: ArrayLike) -> "HistogramPosterior":
        """The exact posterior given observations ``x`` in [0, 1].

        There may be 1 to 2e7 observations, and the sum of min(k, n) over ``bins``
        may not pass 1e9. Logs have an absolute error of about 1e-15 n log n.

        The model is for continuous data. Ties are accepted unless they decide the
        number of bins, as heavy rounding does; a ValueError then says so.
        """
        data = _points(unit_sample(x, 1, MAX_ENTRIES))
        lookups = np.minimum(self.bins, data.size).sum()
        within_limit("the sum over bins of min(k, len(x))", lookups, MAX_LOOKUPS)
        data = read_only(np.sort(data, axis=None))
        factors = _log_bayes_factors(data, self.bins, self.concentration)
        joint = self.log_weights + factors
        if (np.diff(data) <= TIE).any():
            self._refuse_rounding(data, int(joint.argmax()))
        return HistogramPosterior(
            self, data, read_only(factors), normalised(joint), float(log_sum(joint))
        )

    def _refuse_rounding(self, data: Floats, best: int) -> None:
        """Refuse tied data whose best model is implausible without the ties."""
        untied = self.log_weights + _log_bayes_factors(
            _spread_ties(data), self.bins, self.concentration
        )
        if untied[best] < untied.max() + IMPLAUSIBLE:
            raise ValueError(
                f"x has ties, and the posterior would fit their rounding, with "
                f"{self.bins[best]:,} bins in place of {self.bins[untied.argmax()]:,}; "
                "spread each value at random over its rounding interval"
            )

    def __repr__(self) -> str:
        return (
            f"HistogramPrior({len(self.bins)} sizes from {self.bins[0]} to "
            f"{self.bins[-1]:,} bins, concentration={self.concentration:g})"
        )


@dataclass(frozen=True, eq=False, repr=False)
class HistogramPosterior:
    r"""The result of :meth:`HistogramPrior.posterior`.

    Attributes
    ----------
    prior : HistogramPrior
        The prior. The arrays of logs below follow its ``bins``.
    data : ndarray
        The observations, sorted.
    log_bayes_factors : ndarray
        The log evidence for each k, against the uniform density. With bin counts
        :math:`n_j`, concentration a and rising factorials, the factor is
        :math:`k^n\prod_j (a)_{n_j}/(ka)_n`.
    log_weights : ndarray
        The log posterior probability of each k.
    log_evidence : float
        The log prior predictive density of the sample.
    """

    prior: HistogramPrior
    data: Floats
    log_bayes_factors: Floats
    log_weights: Floats
    log_evidence: float

    @property
    def mode(self) -> int:
        """The most probable number of bins."""
        return int(self.prior.bins[self.log_weights.argmax()])

    def log_tail(self, max_bins: float) -> float:
        """The log posterior probability of more than ``max_bins`` bins."""
        return _log_tail(self.prior.bins, self.log_weights, max_bins)

    def density(self, x: ArrayLike) -> Floats | float:
        """The posterior mean of the density at points ``x`` in [0, 1].

        Points times plausible numbers of bins may not pass 1e9.
        """
        at, n, a = _points(x), len(self.data), self.prior.concentration
        plausible = np.flatnonzero(self.log_weights > NEGLIGIBLE)
        lookups = at.size * len(plausible)
        within_limit("the size of x times the plausible bins", lookups, MAX_LOOKUPS)
        # Bins too many to tabulate are searched for, which is faster in order.
        searched = self.prior.bins[plausible[-1]] > at.size > 1
        order = at.argsort(axis=None) if searched else slice(None)
        points, total = at.ravel()[order], np.zeros(at.size)
        for model in plausible:
            k = int(self.prior.bins[model])
            counts = _counts_in(self.data, _cells(points, k), k)
            total += np.exp(self.log_weights[model]) * k / (n + k * a) * (counts + a)
        total[order] = total.copy()
        return total.reshape(at.shape) if at.ndim else float(total[0])

    def sample(self, x: ArrayLike, size: int, *, rng: Seed = None) -> Floats:
        """Draw ``size`` densities from the posterior and evaluate each at ``x``.

        The result has shape ``(size, *x.shape)`` and at most 2e7 entries. The cost
        does not grow with the number of bins.
        """
        at, size, random = _points(x), count("size", size), generator(rng)
        within_limit("size times the size of x", size * max(at.size, 1), MAX_ENTRIES)
        n, a = len(self.data), self.prior.concentration
        models = random.choice(self.prior.bins, size, p=np.exp(self.log_weights))
        draws = np.empty((size, at.size))
        for k in np.unique(models).tolist():
            rows = np.flatnonzero(models == k)
            cells, place = np.unique(_cells(at.ravel(), k), return_inverse=True)
            counts = _counts_in(self.data, cells, k)
            # A Dirichlet stays Dirichlet when the bins not asked about are merged.
            merged = n - counts.sum() + (k - len(cells)) * a
            shapes = np.append(counts + a, merged)
            gammas = random.standard_gamma(shapes, (len(rows), len(shapes)))
            gammas *= k / gammas.sum(axis=1, keepdims=True)
            draws[rows] = gammas[:, place]
        return draws.reshape(size, *at.shape)

    def __repr__(self) -> str:
        return (
            f"HistogramPosterior(n={len(self.data):,}, most probable: {self.mode:,} "
            f"bins with {np.exp(self.log_weights.max()):.3g}, "
            f"log_evidence={self.log_evidence:.6g})"
        )


def _log_tail(bins: Counts, log_weights: Floats, max_bins: float) -> float:
    max_bins = real_scalar("max_bins", max_bins, low=0, infinite=True)
    return log_mass(log_weights, bins > max_bins)


def entropy_bounds(
    prior: HistogramPrior, delta: float, alpha: float, max_bins: float = math.inf
) -> Bounds:
    r"""Bound the Hausdorff α-entropy of the histograms with at most ``max_bins``.

    The entropy is :math:`\log\inf\sum_j\Pi(B_j)^\alpha`, over covers by sets that
    each fit in a Hellinger ball of radius ``delta``. With ``alpha=0`` it is the
    metric entropy, the log of the number of balls; with ``alpha=0.5``, the log of
    the least Walker's sum.

    The histograms with k bins, of prior mass :math:`\pi_k`, are covered by
    :math:`N_k=(1+2/\delta)^k` balls, and no ball holds more than a share
    :math:`\sigma_k` of them. Then

    .. math:: \max_k \pi_k^\alpha \sigma_k^{\alpha-1} &\le \inf\sum_j\Pi(B_j)^\alpha \\
        &\le \sum_k \pi_k^\alpha N_k^{1-\alpha}.

    The upper bound holds for :math:`L_1` balls too. Both are derived in
    :doc:`/book/exponential/sufficient-conditions` and
    :doc:`/book/exponential/hausdorff-entropy`.

    Parameters
    ----------
    prior : HistogramPrior
        Numbers of bins to which it gives no mass are left out.
    delta : float
        The radius, positive.
    alpha : float
        The power, in [0, 1].
    max_bins : float
        The sieve; by default, every histogram of the prior.

    Returns
    -------
    :class:`~posterior_consistency.weak.Bounds`
        A ``lower`` and an ``upper`` bound on the entropy.

    Examples
    --------
    >>> import numpy as np
    >>> from posterior_consistency.nonparametric import HistogramPrior, entropy_bounds
    >>> bins = 2 ** np.arange(20)
    >>> prior = HistogramPrior(bins, log_weights=-bins)
    >>> round(entropy_bounds(prior, 0.05, alpha=0, max_bins=16).upper, 1)
    59.4
    """
    require_type("prior", prior, HistogramPrior, "a HistogramPrior")
    delta, alpha = positive_scalar("delta", delta), real_scalar("alpha", alpha, 0, 1)
    max_bins = real_scalar("max_bins", max_bins, low=0, infinite=True)
    kept = (prior.bins <= max_bins) & (prior.log_weights > -np.inf)
    k, weighted = prior.bins[kept], alpha * prior.log_weights[kept]
    log_balls = k * (math.log(2 + delta) - math.log(delta))
    lower = weighted - (1 - alpha) * _log_ball_share(k, delta, prior.concentration)
    upper = log_sum(weighted + (1 - alpha) * log_balls)
    return Bounds(float(lower.max(initial=-np.inf)), float(upper))


def _log_ball_share(k: Counts, delta: float, a: float) -> Floats:
    """Bound the log Dirichlet(a) mass of any Hellinger ball of k-bin histograms.

    The roots of the bin masses lie on the unit sphere. The bound is their greatest
    density there times the surface area of a ball of radius ``delta``.
    """
    if a < 0.5:  # the density has no bound
        return np.zeros(len(k))
    log_peak = gammaln(k * a) - k * (gammaln(a) + (a - 0.5) * np.log(k))
    log_area = k / 2 * math.log(math.pi) - gammaln(k / 2) + (k - 1) * math.log(delta)
    return np.minimum(k * math.log(2) + log_peak + log_area, 0)


def _points(x: ArrayLike) -> Floats:
    """Guard points of [0, 1], and move 1 just inside the last bin."""
    return np.minimum(real_array("x", x, 0, 1, most=MAX_ENTRIES), np.nextafter(1, 0))


def _cells(x: Floats, k: int) -> Floats:
    """For each point, the j with j/k <= x < (j + 1)/k."""
    j = np.floor(x * k)
    if k & (k - 1):  # x * k is rounded, unless k is a power of two
        return j - (x < j / k) + (x >= (j + 1) / k)
    return j


def _counts_in(data: Floats, j: Floats, k: int) -> Counts:
    """How many of the sorted ``data`` lie in bins ``j`` out of k."""
    if k < j.size:
        return _all_counts(data, k)[j.astype(np.intp)]
    return data.searchsorted((j + 1) / k) - data.searchsorted(j / k)


def _log_bayes_factors(data: Floats, bins: Counts, a: float) -> Floats:
    """The log evidence of sorted ``data`` for each number of bins."""
    crowded, nearest = data, _nearest(data)
    factors = -log_rising(bins.astype(float) * a, len(data))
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
            starts = np.flatnonzero(np.diff(_cells(crowded, k), prepend=-1))
            counts = np.diff(starts, append=len(crowded))
        factors[model] += log_rising(a, counts[counts > 1]).sum()
    return factors


def _spread_ties(data: Floats) -> Floats:
    """Space the tied values of sorted ``data`` evenly over their rounding interval."""
    starts = np.flatnonzero(np.diff(data, prepend=-1) > TIE)
    values, repeats = data[starts], np.diff(starts, append=len(data))
    reach = _nearest(values) / 2
    low, high = np.maximum(values - reach, 0), np.minimum(values + reach, 1)
    rank = np.arange(len(data)) - starts.repeat(repeats) + 0.5
    spread = low.repeat(repeats) + rank * ((high - low) / repeats).repeat(repeats)
    return np.sort(_points(spread.clip(0, 1)))


def _all_counts(data: Floats, k: int) -> Counts:
    """How many of the sorted ``data`` lie in each of k bins."""
    below = data.searchsorted(np.arange(k + 1) / k)
    return below[1:] - below[:-1]


def _nearest(data: Floats) -> Floats:
    """The distance from each of the sorted ``data`` to its nearest neighbour."""
    gaps = np.diff(data, prepend=-np.inf, append=np.inf)
    return np.minimum(gaps[:-1], gaps[1:])
