"""Priors on finitely many distributions over a finite alphabet."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core.inputs import Floats, Mask, joint_size, read_only, real_array, whole_array
from .._core.logs import log, log_share, log_sum

Counts: TypeAlias = NDArray[np.int64]

MAX_ENTRIES = 20_000_000
SUM_TOLERANCE = 1e-6  # admits probabilities that were stored in single precision


def log_likelihoods(atoms: Floats, counts: Counts | Floats) -> Floats:
    """The log probability of a sequence: one row an atom, one column a tally."""
    missing = atoms == 0
    tallies = counts.T.astype(float)
    logs = np.log(np.where(missing, 1, atoms)) @ tallies
    if missing.any():
        logs[missing @ tallies > 0] = -np.inf
    return logs


@dataclass(frozen=True, eq=False, repr=False)
class AtomPosterior:
    """The result of :meth:`AtomPrior.posterior`.

    Attributes
    ----------
    atoms : ndarray
        The prior's distributions, one a row.
    log_weights : ndarray
        The log posterior probability of each.
    log_evidence : float
        The log prior probability of one sequence with the observed counts.
    """

    atoms: Floats
    log_weights: Floats
    log_evidence: float

    def log_mass(self, subset: ArrayLike) -> float:
        """The log posterior probability of the atoms marked True in ``subset``."""
        chosen = mask("subset", subset, len(self.atoms), "atom")
        return log_mass(self.log_weights, chosen)

    def predictive(self) -> Floats:
        """The distribution of the next letter, which is the posterior mean."""
        return np.exp(self.log_weights) @ self.atoms

    def __repr__(self) -> str:
        best = self.log_weights.argmax()
        return (
            f"AtomPosterior({len(self.atoms)} atoms, most probable: row {best} with "
            f"{np.exp(self.log_weights[best]):.3g}, "
            f"log_evidence={self.log_evidence:.6g})"
        )


@dataclass(frozen=True, init=False, eq=False, repr=False)
class AtomPrior:
    """A prior on finitely many distributions, its atoms, over a finite alphabet.

    Letters and atoms are matched by position, so pandas labels must be sorted.

    Parameters
    ----------
    atoms : array_like
        One probability vector a row, one letter a column; at most 2e7 entries.
    weights : array_like, optional
        Prior probabilities of the rows, adding to one. Equal by default.
    log_weights : array_like, optional
        In place of ``weights``: their logs, up to any common constant.

    Examples
    --------
    >>> from posterior_consistency.nonparametric import AtomPrior
    >>> prior = AtomPrior([[0.5, 0.5], [0.1, 0.9]], weights=[0.2, 0.8])
    >>> posterior = prior.posterior([12_000, 12_000])
    >>> round(posterior.log_mass([False, True]), 3)  # about 1e-5324
    -12258.429
    """

    atoms: Floats
    log_weights: Floats

    def __init__(
        self,
        atoms: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        log_weights: ArrayLike | None = None,
    ) -> None:
        rows = read_only(distributions("atoms", atoms, ndim=2))
        logs = prior_logs(weights, log_weights, len(rows), "atom")
        object.__setattr__(self, "atoms", rows)
        object.__setattr__(self, "log_weights", logs)

    def posterior(self, counts: ArrayLike) -> AtomPosterior:
        """The posterior after seeing each letter ``counts`` times, 1e9 at most.

        For a sample ``x`` of letters 0, 1, ..., the counts are
        ``np.bincount(x, minlength=letters)``.
        """
        tally = whole_array(
            "counts", by_position("counts", counts), 0, 1e9, MAX_ENTRIES
        )
        one_each("counts", tally, self.atoms.shape[1], "letter")
        joint = self.log_weights + log_likelihoods(self.atoms, tally)
        if joint.max() == -np.inf:
            raise ValueError("counts are impossible under every atom of the prior")
        return AtomPosterior(self.atoms, normalised(joint), float(log_sum(joint)))

    def __repr__(self) -> str:
        return f"AtomPrior({len(self.atoms)} atoms on {self.atoms.shape[1]} letters)"


def log_affinity(f: ArrayLike, truth: ArrayLike, alpha: ArrayLike) -> Floats | float:
    r"""The log of the Rényi affinity of order ``alpha``.

    .. math:: \rho_\alpha = \sum_{x:\,f_0(x)>0} f(x)^\alpha f_0(x)^{1-\alpha}

    is the mean of :math:`(f(X)/f_0(X))^\alpha` under the truth, so the
    likelihood ratio of n observations has fractional moment
    :math:`\rho_\alpha^n`. The squared Hellinger distance is
    :math:`2-2\rho_{1/2}`. See :doc:`/book/exponential/hausdorff-entropy`.

    Parameters
    ----------
    f, truth : array_like
        Probability vectors along the last axis. Other axes broadcast, to at most
        2e7 entries.
    alpha : array_like
        Orders in (0, 1], broadcast against the other axes.

    Returns
    -------
    float or ndarray
        At most 0, and ``-inf`` if the two supports do not meet.

    Examples
    --------
    >>> from posterior_consistency.nonparametric import log_affinity
    >>> round(log_affinity([0.02, 0.98], [0.5, 0.5], 0.5), 6)  # log(4/5)
    -0.223144
    """
    f, truth = distributions("f", f), distributions("truth", truth)
    order = real_array("alpha", alpha, 0, 1, most=MAX_ENTRIES)[..., None]
    if not order.all():
        raise ValueError("alpha must be positive, not 0")
    if f.shape[-1] != truth.shape[-1]:
        raise ValueError(f"f has {f.shape[-1]} letters but truth has {truth.shape[-1]}")
    joint_size(MAX_ENTRIES, f=f, truth=truth, alpha=order)

    small, large = np.minimum(f, truth), np.maximum(f, truth)
    shared = small > 0
    log_ratio = np.log(np.divide(small, large, where=shared, out=np.ones_like(small)))
    # Near rho = 1, add up 1 - rho letter by letter: each term is the gap between
    # an arithmetic and a geometric mean, so the terms cannot cancel. Expand in the
    # lesser of the two powers, since 1 - alpha has lost the digits of a tiny alpha.
    lesser = np.minimum(order, 1 - order)
    on_small = (f < truth) == (order <= 0.5)
    power = np.where(on_small, lesser, -lesser)
    base = np.where(on_small, large, small)
    gaps = large * power * np.expm1(log_ratio) - base * np.expm1(power * log_ratio)
    if not shared.all():
        gaps = np.where(shared, gaps, order * f + (1 - order) * truth)
    deficit = gaps.sum(axis=-1)
    result = np.log1p(0.0 - deficit.clip(0, 0.5))
    if (deficit > 0.5).any():
        terms = np.where(shared, log(base) + power * log_ratio, -np.inf)
        result = np.where(deficit > 0.5, log_sum(terms, -1), result)
    return result if result.ndim else float(result)


def by_position(name: str, value: Any) -> Any:
    """Refuse unsorted pandas labels: entries are matched by position, not by label."""
    if not all(axis.is_monotonic_increasing for axis in getattr(value, "axes", ())):
        raise ValueError(
            f"{name} has unsorted labels, and entries are matched by position; "
            "sort the labels, or pass an array"
        )
    return value


def distributions(name: str, value: ArrayLike, ndim: int | None = None) -> Floats:
    """Return a copy of ``value`` whose last axis holds probability vectors."""
    array = real_array(name, by_position(name, value), 0, 1, most=MAX_ENTRIES)
    if not array.ndim or not array.size or ndim not in (None, array.ndim):
        form = "a table with one distribution a row" if ndim == 2 else "a distribution"
        raise ValueError(f"{name} must be {form}, not of shape {array.shape}")
    totals = array.sum(axis=-1, keepdims=True)
    wrong = abs(totals - 1) > SUM_TOLERANCE
    if wrong.any():
        row = "".join(f"[{index}]" for index in np.argwhere(wrong)[0][:-1])
        total = totals[wrong][0]
        raise ValueError(f"{name}{row} is not a distribution: it sums to {total:.8g}")
    return array / totals


def one_each(name: str, array: NDArray[Any], size: int, item: str) -> None:
    """Insist that ``array`` is a vector with one entry for each item."""
    if array.shape != (size,):
        raise ValueError(
            f"{name} must have one entry for each {item} ({size}), "
            f"not shape {array.shape}"
        )


def mask(name: str, value: ArrayLike, size: int, item: str) -> Mask:
    """Return ``value`` as one truth value for each item."""
    one_each(
        name, real_array(name, by_position(name, value), most=MAX_ENTRIES), size, item
    )
    array = np.asarray(value)
    if array.dtype != bool:  # 0 and 1 could as well be positions
        raise TypeError(f"{name} must hold True or False, not {array.dtype}")
    return array


def prior_logs(
    weights: ArrayLike | None, log_weights: ArrayLike | None, size: int, item: str
) -> Floats:
    """Return normalised log prior weights; equal ones if neither form is given."""
    if weights is not None and log_weights is not None:
        raise ValueError("give weights or log_weights, not both")
    if weights is not None:
        name, logs = "weights", log(distributions("weights", weights, ndim=1))
    elif log_weights is not None:
        name, given = "log_weights", by_position("log_weights", log_weights)
        logs = real_array(name, given, high=1e290, infinite=True, most=MAX_ENTRIES)
    else:
        name, logs = "weights", np.zeros(size)
    one_each(name, logs, size, item)
    if logs.max() == -np.inf:
        raise ValueError("log_weights gives no mass to anything")
    return normalised(logs)


def normalised(logs: Floats) -> Floats:
    """Shift log weights so that the weights add to one, and lock them."""
    shifted = logs - logs.max()
    return read_only(shifted - log_sum(shifted))


def log_mass(logs: Floats, chosen: Mask) -> float:
    """The log of the chosen weights' share, accurate near 0 and near 1."""
    return float(log_share(log_sum(logs[chosen]), log_sum(logs[~chosen])))
