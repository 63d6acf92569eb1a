"""Bounds on the Hausdorff entropy of random histograms."""

import math

import numpy as np
from scipy.special import gammaln

from posterior_consistency._core.results import Bounds
from posterior_consistency._inputs import Floats, positive_scalar, real_scalar
from posterior_consistency.nonparametric._histogram import HistogramPrior
from posterior_consistency.nonparametric._weights import Counts, log_sum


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
    :math:`m_k` of them. Then

    .. math:: \max_k \pi_k^\alpha m_k^{\alpha-1} &\le \inf\sum_j\Pi(B_j)^\alpha \\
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
    >>> bins = 2 ** np.arange(20)
    >>> prior = HistogramPrior(bins, log_weights=-bins)
    >>> round(entropy_bounds(prior, 0.05, alpha=0, max_bins=16).upper, 1)
    59.4
    """
    if not isinstance(prior, HistogramPrior):
        raise TypeError(f"prior must be a HistogramPrior, not {type(prior).__name__}")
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
