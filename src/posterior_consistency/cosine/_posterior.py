"""The posterior of theta, and what can be asked of it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.inputs import (
    Floats,
    Seed,
    count,
    generator,
    positive_scalar,
    real_array,
    real_scalar,
    unit_sample,
)
from .._core.panels import chunks
from ._integrate import LEFT_OUT, SETTLED, cover, reach, refuse, start_of_mass
from ._integrate.branch_and_bound import Integral, Pieces
from ._integrate.data import Data, detect_resolution, require_no_alias
from ._integrate.prior import MAX_START, Prior
from ._likelihood import require_affordable
from ._model import MAX_DRAWS, MAX_THETA

_TAIL_SHARE = 1e-3  # of a quantile's tail may be left out: 1e-6 at the 99.9% point
_LARGE_MASS = 1e-3  # the pieces give this much to 1e-8, so only its two ends are new
_MAX_OBSERVATIONS = 10**6


@dataclass(frozen=True, eq=False)
class Posterior:
    r"""The posterior of :math:`\theta`, as :func:`posterior` returns it.

    Attributes
    ----------
    n
        The number of observations.
    log_evidence
        :math:`\log \int L_n(\theta) \, \Pi(d\theta)` over the range. If ``upper``
        was given, subtract ``log1p(-prior_outside)`` for the truncated prior's.
    lower, upper
        The range that was integrated. Below it the posterior has no mass to speak of.
    prior_outside
        The prior mass above ``upper``.
    mass_outside
        ``prior_outside`` over the evidence: the expected share of the posterior that
        was left out, 1e-6 at most. It is 0 if ``upper`` was given.
    log_outside_bound
        Log of an upper bound on the mass above ``upper``, before any conditioning. It
        is 0 when nothing can be guaranteed, as is usual under a heavy tail.
    resolution
        The step to which the data count as rounded, or 0.
    """

    n: int
    log_evidence: float
    lower: float
    upper: float
    prior_outside: float
    mass_outside: float
    log_outside_bound: float
    resolution: float
    _pieces: Pieces
    _high: float  # the end of the support, once conditioned

    def __repr__(self) -> str:
        rounded = f", rounded to {self.resolution:g}" if self.resolution else ""
        median, low, high = self.quantile([0.5, 0.025, 0.975])
        rest = f"at most {max(math.exp(self.log_outside_bound), 1e-300):.0e}"
        if self._high < self._pieces.prior.high:
            rest = "0, by conditioning"
        elif self.log_outside_bound > SETTLED + 1:
            rest = f"left out, expected to be {max(self.mass_outside, 1e-300):.0e}"
        return (
            f"Posterior of theta given {self.n} observations{rounded}\n"
            f"  median {median:.5g}, central 95% interval [{low:.5g}, {high:.5g}]\n"
            f"  log evidence {self.log_evidence:.4f}, "
            f"integrated over [{self.lower:g}, {self.upper:g}]\n"
            f"  beyond: prior mass {self.prior_outside:.2g}, posterior mass {rest}"
        )

    def density(self, theta: ArrayLike) -> Floats:
        """Prior times likelihood over the evidence, at each ``theta`` up to 1e12.

        It uses the true likelihood outside the range too, and is 0 above an ``upper``
        that was given. The size of ``theta`` times n may be 1e9 at most.
        """
        theta = real_array("theta", theta, -MAX_THETA, MAX_THETA)
        require_affordable("theta", theta.size, self.n)
        data, prior = self._pieces.data, self._pieces.prior
        logs = data.log_likelihood(np.abs(theta)) + prior.law.logpdf(theta)
        logs = np.where((theta >= 0) & (theta <= self._high), logs, -np.inf)
        with np.errstate(over="ignore"):
            return np.exp(logs - self.log_evidence)

    def mass(self, low: float, high: float) -> float:
        """The posterior probability of [low, high]; either end may be infinite.

        It is refused if it is so small that a tail beyond reach could matter to it.
        """
        return math.exp(self._log_mass(low, high, self.log_evidence - 745))

    def log_mass(self, low: float, high: float) -> float:
        """The log of :meth:`mass`, accurate however small the mass is.

        A range in which no theta fits the data is slow, and is refused if n times
        its length passes about 5e8.
        """
        return self._log_mass(low, high, -math.inf)

    def mean(self) -> float:
        """The posterior mean. It is infinite if the prior's is, and no ``upper`` given.

        It is refused if the prior's tail beyond the range could matter to it.
        """
        rest = self._pieces.prior.log_mass(self.upper, self._high, power=1)
        if rest == math.inf:
            return math.inf
        mean = float(self._weights @ self._pieces.means)
        if rest > math.log(mean) + self.log_evidence + LEFT_OUT:
            refuse("the mean", self.upper)
        return mean

    def quantile(self, q: ArrayLike) -> Floats:
        """The theta with posterior mass ``q`` below it.

        It is right to within 1e-8 plus ``mass_outside`` in ``q``, or else to nine
        digits in theta. It is refused if ``1 - q`` is under 1000 ``mass_outside``.
        """
        q = real_array("q", q, 0, 1)
        if ((q < 1) & ((1 - q) * _TAIL_SHARE < self.mass_outside)).any():
            refuse("a quantile so near 1", self.upper)
        return self._invert(q)

    def _invert(self, q: Floats) -> Floats:
        flat, weights = q.ravel(), self._weights
        below = np.append(0, np.cumsum(weights))
        near = np.flatnonzero(flat < 1)
        near = near[np.argsort(flat[near])]  # so that a chunk needs few pieces
        theta = np.empty(flat.size)
        for rows in chunks(near.size, 1, 2**13):
            level = flat[near[rows]]
            piece = np.searchsorted(below[1:-1], level)
            share = (level - below[piece]) / np.maximum(weights[piece], 1e-300)
            theta[near[rows]] = self._pieces.invert(piece, np.clip(share, 0, 1))
        theta[flat == 0], theta[flat == 1] = self._pieces.prior.low, self._high
        return theta.reshape(q.shape)[()]

    def sample(self, size: int, *, rng: Seed = None) -> Floats:
        """Independent draws of theta, at most 1e7, from the range."""
        return self._invert(generator(rng).random(count("size", size, high=MAX_DRAWS)))

    def predictive(self, x: ArrayLike) -> Floats:
        r"""The density :math:`E[f_\theta(x) \mid X_{1:n}]` of a new observation.

        What was left out can change it by twice ``mass_outside``.
        """
        x = real_array("x", x, infinite=True)
        points = np.clip(x.ravel(), 0, 1)
        mixed = self._pieces.mix_densities(points, self.log_evidence)
        return (mixed * (x.ravel() == points)).reshape(x.shape)[()]

    @property
    def _weights(self) -> Floats:
        return np.exp(self._pieces.log_masses - self.log_evidence)

    def _log_mass(self, low: float, high: float, floor: float) -> float:
        low = real_scalar("low", low, infinite=True)
        high = real_scalar("high", high, infinite=True)
        if low > high:
            raise ValueError(f"low is {low:g}, above high, which is {high:g}")
        data, prior, panels = self._pieces.data, self._pieces.prior, self._pieces.panels
        low, high = max(low, prior.low), min(high, self._high)
        if low >= high:
            return -math.inf
        whole = (panels.low >= low) & (panels.high <= high)
        known, found = self._weights[whole].sum(), -math.inf
        rest = prior.log_mass(max(low, self.upper), high) - self.log_evidence
        if known > _LARGE_MASS and rest <= math.log(known) + LEFT_OUT:
            integral = Integral(data, prior, self.log_evidence)
            touched = (panels.high > low) & (panels.low < high)
            for cut in np.flatnonzero(touched & ~whole):
                integral.add(max(low, panels.low[cut]), min(high, panels.high[cut]))
            found = math.log(known) + self.log_evidence
        elif high <= self.upper:  # a small mass needs a tolerance of its own
            integral = Integral(data, prior, floor)
            integral.add(start_of_mass(data, prior, low, high), high)
        else:  # and here a range of its own
            start = start_of_mass(data, prior, low, high)
            integral, _ = cover(data, prior, start, high, "this mass", floor)
        return min(
            float(np.logaddexp(found, integral.log_total)) - self.log_evidence, 0.0
        )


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

    Anything else raises a ``ValueError``; ``upper`` is the remedy. ``halfcauchy()``
    needs evidence of about 10, so it is refused with data that look uniform. A lighter
    tail passes, and then a true :math:`\theta` past the periodogram's end is missed.
    The prior gave it a chance under 1e-6 times the evidence.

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
    x = unit_sample(x, most=_MAX_OBSERVATIONS)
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
    lower = start_of_mass(data, law, 0, high)
    if lower > MAX_START:
        raise ValueError("prior has its mass past the limit of theta = 1e9")
    if upper is None:
        integral, end = cover(data, law, lower, high, "the posterior")
    else:
        integral, end = Integral(data, law), min(high, law.high)
        if end > lower + reach(data):
            raise ValueError(
                f"upper must lie between {lower:g}, where the prior's mass begins, and "
                f"the limit of {lower + reach(data):g}, not at {upper:g}"
            )
        integral.add(lower, end)
    if resolution is None:
        require_no_alias(data, integral.mode)
    log_evidence, high = integral.log_total, min(high, law.high)
    return Posterior(
        n=data.n,
        log_evidence=log_evidence,
        lower=float(lower),
        upper=float(end),
        prior_outside=min(math.exp(law.log_mass(end, math.inf)), 1.0),
        mass_outside=math.exp(law.log_mass(end, high) - log_evidence),
        log_outside_bound=min(integral.log_bound(end, math.inf) - log_evidence, 0),
        resolution=data.resolution,
        _pieces=integral.pieces,
        _high=high,
    )
