"""The posterior of theta."""

import math
from typing import Any

from numpy.typing import ArrayLike

from posterior_consistency._inputs import positive_scalar, real_scalar
from posterior_consistency.cosine import _range
from posterior_consistency.cosine._data import Data, detect_resolution, require_no_alias
from posterior_consistency.cosine._likelihood import observations
from posterior_consistency.cosine._prior import MAX_START, Prior
from posterior_consistency.cosine._result import Posterior
from posterior_consistency.cosine._sweep import Sweep

_MAX_OBSERVATIONS = 10**6


def posterior(
    x: ArrayLike,
    prior: Any,
    *,
    upper: float | None = None,
    resolution: float | None = None,
) -> Posterior:
    r"""The posterior of :math:`\theta` given independent draws from :math:`f_\theta`.

    The likelihood has narrow peaks all the way out, so a stretch of :math:`\theta` is
    left out only when an upper bound on the likelihood shows it to be negligible.
    The evidence, the mean and the masses then have a relative error below 1e-8. For
    a tail that no bound settles, see the notes.

    Parameters
    ----------
    x
        Up to 1e6 observations in [0, 1].
    prior
        A continuous ``scipy.stats`` distribution on :math:`[0, \infty)`, whose mass
        begins below 1e9. Where its ``logpdf`` underflows, it counts as zero.
    upper
        Condition on :math:`\theta \le` ``upper``. The range can be 8e6 long, or 1e6
        with fewer than 200 observations. By default there is no such condition.
    resolution
        The step to which ``x`` was rounded, or 0 for exact data. By default, data
        with at most eight decimals count as rounded to their last place. Each then
        contributes the mean of :math:`f_\theta` over its rounding interval, since
        the density itself would have false peaks at multiples of
        :math:`2\pi / \text{resolution}`. Other rounding that makes such a peak is
        refused until its step is given.

    Notes
    -----
    The range ends where the bound :math:`L_n \le (2 / Z)^n` leaves under 1e-11 of the
    posterior beyond it. Under a heavy tail it may never do so. A number is then
    returned only if the prior mass left out is under 1e-6 of the integral of prior
    times likelihood that the number rests on. Away from the truth the likelihood
    averages about 1, so 1e-6 is the *expected* relative error, and by Markov's
    inequality k times as much has a chance of about 1/k at most. Unless the data show
    a wave (evidence above 1e6), a periodogram first looks for one up to 8e6, or 1e6
    with fewer than 80 observations, and around any spike of the prior.

    Anything else raises a ``ValueError``; ``upper`` is the remedy. A half-Cauchy prior
    needs evidence of about 10, so it is refused with data that look uniform, as those
    from a very fast wave do.

    If no :math:`\theta` in the range fits the data, all its peaks compete. The call is
    then refused, most often within a second, if n times the length passes about 5e8.

    Spikes, gaps and jumps of the prior are found from its density, from the components
    of a ``Mixture``, and from its cdf, which shows a net mass above about 1e-13.

    Examples
    --------
    >>> from scipy.stats import expon, halfcauchy
    >>> from posterior_consistency import cosine
    >>> x = cosine.sample(20, 100, rng=0)
    >>> post = cosine.posterior(x, expon(scale=10))
    >>> print(f"{post.mean():.3f} {post.mass(19.5, 20.5):.3f}")
    20.217 0.933
    >>> heavy = cosine.posterior(x, halfcauchy())
    >>> print(f"{heavy.mean()} {heavy.upper:.0f} {heavy.prior_outside:.1e}")
    inf 16384 3.9e-05
    """
    x = observations(x)
    if x.size > _MAX_OBSERVATIONS:
        raise ValueError(f"x has {x.size:,} observations, past the limit of 1,000,000")
    if resolution is None:
        data = Data(x, detect_resolution(x))
    else:
        data = Data(x, real_scalar("resolution", resolution, 0, 1))
    law = Prior(prior)
    high = math.inf if upper is None else positive_scalar("upper", upper)
    if law.log_mass(0, high) == -math.inf:
        raise ValueError(
            f"upper must lie above some of the prior's mass, not at {high:g}"
        )
    lower = _range.start_of_mass(data, law, 0, high)
    if lower > MAX_START:
        raise ValueError("prior has its mass past the limit of theta = 1e9")
    if upper is None:
        sweep, end = _range.cover(data, law, lower, high, "the posterior")
    else:
        sweep, end = Sweep(data, law), min(high, law.high)
        if end > lower + _range.reach(data):
            raise ValueError(
                f"upper must lie between {lower:g}, where the prior's mass begins, and "
                f"the limit of {lower + _range.reach(data):g}, not at {upper:g}"
            )
        sweep.add(lower, end)
    if resolution is None:
        require_no_alias(data, sweep.mode)
    return Posterior._from_sweep(sweep, lower, end, min(high, law.high))
