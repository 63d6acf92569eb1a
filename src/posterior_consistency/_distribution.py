"""One checked view of SciPy's two kinds of continuous distribution."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from posterior_consistency._inputs import Floats


def is_discrete(source: Any) -> bool:
    """Whether this is one of SciPy's discrete distributions, in either style."""
    if isinstance(source, stats.Mixture) or not hasattr(source, "pmf"):
        return False
    if not hasattr(source, "pdf"):
        return True
    # In the newer style every law has both, and a transformed law's pmf never returns.
    with np.errstate(all="ignore"):
        atom = source.median()
        beside = source.pdf(np.nextafter(atom, np.inf))
        return bool(np.any((source.pdf(atom) == np.inf) & (beside == 0)))


class Distribution:
    """A continuous distribution, frozen or in SciPy's newer style.

    Its methods are called far into the tails, where overflow is expected and silent.
    """

    def __init__(self, name: str, source: Any) -> None:
        try:
            low, high = source.support()
            self._cdf, self._logpdf = source.cdf, source.logpdf
            self._sf = getattr(source, "sf", None) or source.ccdf
            self._ppf = getattr(source, "ppf", None) or source.icdf
            self._isf = getattr(source, "isf", None) or source.iccdf
        except (AttributeError, TypeError):
            raise TypeError(
                f"{name} must be a continuous scipy.stats distribution with its "
                f"parameters set, such as expon(scale=10), not {source!r:.60}"
            ) from None
        if np.ndim(low) or np.ndim(high):
            raise ValueError(f"{name} must be one distribution, not an array of them")
        if not low < high:
            raise ValueError(f"{name} has invalid parameters")
        if is_discrete(source):
            raise TypeError(f"{name} must be a continuous distribution, not discrete")
        self.low, self.high = float(low), float(high)

    def logpdf(self, x: ArrayLike) -> Floats:
        # Some of SciPy's formulas give inf - inf where the density has underflowed.
        return np.fmax(_quietly(self._logpdf, x), -np.inf)

    def cdf(self, x: ArrayLike) -> Floats:
        return _quietly(self._cdf, x)

    def sf(self, x: ArrayLike) -> Floats:
        return _quietly(self._sf, x)

    def ppf(self, q: ArrayLike) -> Floats:
        return _quietly(self._ppf, q)

    def isf(self, q: ArrayLike) -> Floats:
        return _quietly(self._isf, q)

    def mass(self, low: Floats, high: Floats) -> Floats:
        """The probability of each interval, measured from the nearer tail."""
        below = self.cdf(high)
        mass = np.where(
            below < 0.5, below - self.cdf(low), self.sf(low) - self.sf(high)
        )
        return np.fmax(mass, 0)


def _quietly(method: Any, x: ArrayLike) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(method(x), dtype=np.float64)
