"""The four ways to treat g. Each answers for itself: no other file asks which it is."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from .._core.inputs import Floats, positive_scalar, real_scalar


class Density(NamedTuple):
    """The density exp(log_constant - nu / g) g^(kappa - 1) (1 + g)^(-c/2) on g > 0."""

    c: float = 0.0
    kappa: float = 1.0
    nu: Floats | float = 0.0
    log_constant: Floats | float | None = None  # None if the prior is improper

    def has_posterior(self, p: Floats) -> bool:
        """Whether its tail is integrable against a likelihood of order g^(-p/2)."""
        return bool((p + self.c > 2 * self.kappa).all())


class Prior:
    """A way to treat g: a density for it, or else a rule that picks one value."""

    _learns_g: ClassVar[bool] = True  # so that an exact fit sends g to infinity

    def _density(self, n: Floats, p: Floats) -> Density | None:
        """The density for n rows and p slopes; None for a point rule."""
        return None

    def _point(self, dof: Floats, p: Floats, r2: Floats, w: Floats) -> Floats:
        """The g that a point rule picks, given these fields of ``Statistics``."""
        raise TypeError(f"{type(self).__name__} gives neither a density nor a g")


@dataclass(frozen=True)
class FixedG(Prior):
    """Zellner's g-prior with g chosen in advance.

    Parameters
    ----------
    g : float
        Positive, at most 1e200. The unit-information prior has ``g = n``.

    Examples
    --------
    >>> from posterior_consistency.gprior import FixedG
    >>> FixedG(100)
    FixedG(g=100.0)
    """

    g: float
    _learns_g = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "g", positive_scalar("g", self.g, high=1e200))

    def _point(self, dof: Floats, p: Floats, r2: Floats, w: Floats) -> Floats:
        return np.full_like(w, self.g)


@dataclass(frozen=True)
class EmpiricalBayes(Prior):
    r"""The g that maximises the marginal likelihood, then treated as known.

    With the notation of :func:`evidence`,
    :math:`\hat g = \max\{0, (N-p)\,T / (p\,(S+b)) - 1\}`. When it is zero, the
    posterior of the slopes is a point mass at the prior mean.

    Examples
    --------
    >>> from posterior_consistency.gprior import EmpiricalBayes, evidence
    >>> print(evidence(21, 4, 10, 4, EmpiricalBayes()).shrinkage)
    0.9
    """

    def _point(self, dof: Floats, p: Floats, r2: Floats, w: Floats) -> Floats:
        return np.maximum((dof - p) / p * (r2 / w) - 1, 0)


@dataclass(frozen=True)
class HyperG(Prior):
    r"""The hyper-g prior, with density :math:`\frac{c-2}{2}(1+g)^{-c/2}`.

    Parameters
    ----------
    c : float
        Between -1000 and 1000; Liang et al. (2008) call it a. For ``c <= 2`` the
        prior is improper, so there is no Bayes factor, but the posterior exists
        as long as ``p + c > 2``.

    Examples
    --------
    >>> from posterior_consistency.gprior import HyperG
    >>> HyperG()
    HyperG(c=3.0)
    """

    c: float = 3.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "c", real_scalar("c", self.c, -1000, 1000))

    def _density(self, n: Floats, p: Floats) -> Density:
        proper = self.c > 2
        return Density(self.c, log_constant=np.log(self.c / 2 - 1) if proper else None)


@dataclass(frozen=True)
class ZellnerSiow(Prior):
    r"""The Zellner-Siow prior, :math:`g \sim \mathrm{InverseGamma}(1/2, n/2)`.

    Here n is the number of rows, with or without an intercept.

    Examples
    --------
    >>> from posterior_consistency.gprior import ZellnerSiow, evidence
    >>> print(f"{evidence(1000, 100, 0.1, 0.9, ZellnerSiow()).shrinkage:.6f}")
    0.921587
    """

    def _density(self, n: Floats, p: Floats) -> Density:
        return Density(kappa=-0.5, nu=n / 2, log_constant=np.log(n / (2 * np.pi)) / 2)
