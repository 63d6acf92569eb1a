"""The quantities of Xing and Ranneby's Theorem 1, summed exactly over types.

The type of a sample is the number of times that each letter occurs in it.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlog1py, xlogy

from .._core.inputs import (
    Floats,
    Mask,
    count,
    positive_scalar,
    read_only,
    real_scalar,
    require_type,
    within_limit,
)
from .._core.logs import log_share, log_sum
from .._core.results import progress
from ._alphabet import (
    MAX_ENTRIES,
    AtomPrior,
    Counts,
    distributions,
    log_likelihoods,
    mask,
    one_each,
)

MAX_LIKELIHOODS = 1_000_000_000
BLOCK = 65_536  # likelihoods held at a time, to stay in cache; more for many atoms


@dataclass(frozen=True, eq=False, repr=False)
class TypeTable:
    r"""Every possible sample of size n, with the posterior of a set A given each.

    Made by :func:`alphabet_types` and :func:`coin_types`. A set of samples, such
    as :math:`D_n`, is an array with True or False for each type. Logs have an
    absolute error of about 1e-15 n log n.
    See :doc:`/book/exponential/equivalent-conditions`.

    Attributes
    ----------
    n : int
        The sample size.
    counts : ndarray
        One type a row, in lexicographic order; one letter a column.
    log_sequences : ndarray
        The log of the number of sequences of each type.
    log_truth : ndarray
        :math:`\log P_0(\text{type})`.
    log_joint : ndarray
        :math:`\log\int_A P_f(\text{type})\,\Pi(df)`.
    log_posterior : ndarray
        :math:`\log\Pi(A\mid\text{type})`; ``-inf`` if the prior rules the type out.
    """

    n: int
    counts: Counts
    log_sequences: Floats
    log_truth: Floats
    log_joint: Floats
    log_posterior: Floats

    def exceptional(self, beta: float) -> Mask:
        r"""The set :math:`D_n` of types with :math:`\Pi(A\mid X)>e^{-n\beta}`."""
        return self.log_posterior > -self.n * positive_scalar("beta", beta)

    def log_probability(self, types: ArrayLike, f: ArrayLike | None = None) -> float:
        """The log probability of a set of types under ``f``, by default the truth."""
        chosen = mask("types", types, len(self.counts), "type")
        if f is None:
            logs = self.log_truth[chosen]
        else:
            logs = _log_multinomial("f", f, self.counts, self.log_sequences)[chosen]
        return min(float(log_sum(logs)), 0.0)

    def log_moment(self, alpha: float, without: ArrayLike | None = None) -> float:
        r"""The log of the fractional moment in conditions (iii) and (iv).

        That is :math:`E_0(1_{X\notin D_n}\int_A R_n\,d\Pi)^\alpha`, where
        :math:`R_n` is the likelihood ratio, ``alpha`` is in (0, 1] and
        :math:`D_n` is ``without``, by default empty as in Corollary 2.
        """
        alpha = positive_scalar("alpha", alpha, high=1)
        kept = self._kept(without) & (self.log_truth > -np.inf)
        logs = alpha * self.log_joint[kept] + (1 - alpha) * self.log_truth[kept]
        return min(float(log_sum(logs)), 0.0)

    def log_missed(self, without: ArrayLike) -> float:
        r"""The log of :math:`\int_A P_f(X\notin D_n)\,\Pi(df)`: condition (v).

        :math:`D_n` is ``without``. This exceeds the first moment if A can produce
        samples outside :math:`D_n` that the truth cannot.
        """
        return min(float(log_sum(self.log_joint[self._kept(without)])), 0.0)

    def _kept(self, without: ArrayLike | None) -> Mask:
        if without is None:
            return np.ones(len(self.counts), dtype=bool)
        return ~mask("without", without, len(self.counts), "type")

    def __repr__(self) -> str:
        types, letters = self.counts.shape
        return f"TypeTable(n={self.n}, {letters} letters, {types:,} types)"


def alphabet_types(
    n: int, truth: ArrayLike, prior: AtomPrior, subset: ArrayLike
) -> TypeTable:
    """Tabulate all samples of size ``n`` for a prior on a finite alphabet.

    Parameters
    ----------
    n : int
        The sample size. With m letters there are C(n + m - 1, m - 1) types.
        Types times letters may not pass 2e7, nor types times atoms 1e9.
    truth : array_like
        The distribution that the data come from.
    prior : AtomPrior
        The prior.
    subset : array_like of bool
        True for each atom in the set A.

    Examples
    --------
    >>> from posterior_consistency.nonparametric import AtomPrior, alphabet_types
    >>> prior = AtomPrior([[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]])
    >>> table = alphabet_types(100, [0.5, 0.3, 0.2], prior, [False, True])
    >>> table
    TypeTable(n=100, 3 letters, 5,151 types)
    >>> round(table.log_moment(0.5), 2)
    -7.34
    """
    require_type("prior", prior, AtomPrior, "an AtomPrior")
    atoms, letters = prior.atoms.shape
    n = count("n", n, low=1, high=MAX_ENTRIES)
    size = _number_of_types(n, letters)
    within_limit(f"{size:,} types times {atoms:,} atoms", size * atoms, MAX_LIKELIHOODS)
    chosen = mask("subset", subset, atoms, "atom")
    counts, log_sequences = _types(n, letters)
    log_truth = _log_multinomial("truth", truth, counts, log_sequences)

    inside, outside = np.empty(size), np.empty(size)
    step = max(BLOCK // atoms, min(64, 64 * BLOCK // atoms), 1)
    for start in progress(range(0, size, step), "types"):
        block = slice(start, start + step)
        joint = log_likelihoods(prior.atoms, counts[block])
        joint += prior.log_weights[:, None]
        inside[block], outside[block] = log_sum(joint[chosen]), log_sum(joint[~chosen])
    columns = log_truth, log_sequences + inside, log_share(inside, outside)
    return TypeTable(n, *map(read_only, (counts, log_sequences, *columns)))


def coin_types(n: int, truth: float, low: float, high: float) -> TypeTable:
    """Tabulate all samples of ``n`` tosses under a uniform prior on P(heads).

    The set A holds the coins with P(heads) at most ``low`` or at least ``high``.
    Row k of the table is the type with k heads, and the letters are
    (heads, tails).

    Parameters
    ----------
    n : int
        The number of tosses, below 1e7.
    truth : float
        The true probability of heads.
    low, high : float
        In [0, 1], with ``low < high``.

    Examples
    --------
    >>> from posterior_consistency.nonparametric import coin_types
    >>> table = coin_types(1000, 0.5, 0.25, 0.75)
    >>> round(table.log_missed(table.exceptional(0.05)), 2)
    -55.6
    """
    n = count("n", n, low=1, high=MAX_ENTRIES // 2 - 1)
    truth = real_scalar("truth", truth, 0, 1)
    low, high = real_scalar("low", low, 0, 1), real_scalar("high", high, 0, 1)
    if low >= high:
        raise ValueError(f"low must be below high, not {low:g} and {high:g}")
    counts, log_sequences = _types(n, 2)
    log_truth = _log_multinomial("truth", [truth, 1 - truth], counts, log_sequences)

    # Given k heads, P(p >= t) = P(Binomial(n + 1, t) <= k), so running sums give
    # every Beta tail at once, far below where SciPy's underflow.
    k = np.arange(n + 2.0)
    log_choose = np.append(log_sequences + np.log((n + 1) / (n + 1 - k[:-1])), 0)
    at_low, at_high = (
        log_choose + xlogy(k, t) + xlog1py(n + 1 - k, -t) for t in (low, high)
    )
    below = np.logaddexp.accumulate(at_low[::-1])[-2::-1]
    above = np.logaddexp.accumulate(at_high)[:-1]
    log_posterior = np.minimum(np.logaddexp(below, above), 0)
    columns = log_truth, log_posterior - math.log(n + 1), log_posterior
    return TypeTable(n, *map(read_only, (counts, log_sequences, *columns)))


def _number_of_types(n: int, letters: int) -> int:
    """Count the types, refusing a number too large to list."""
    log_size = math.lgamma(n + letters) - math.lgamma(n + 1) - math.lgamma(letters)
    digits = log_size / math.log(10)
    if digits < 15:
        size = math.comb(n + letters - 1, n)
        if size * letters <= MAX_ENTRIES:
            return size
    size_text = f"{size:,}" if digits < 15 else f"about 1e{digits:.0f}"
    raise ValueError(
        f"n = {n:,} on {letters:,} letters gives {size_text} types, "
        f"past the limit of {MAX_ENTRIES // letters:,}"
    )


def _types(n: int, letters: int) -> tuple[Counts, Floats]:
    """List the types, and the log of the number of sequences of each."""
    # Grow a tree with one level a letter, then read each leaf's path backwards.
    left = np.array([n])
    levels = []
    for _ in range(letters - 1):
        choices = left + 1
        parent = np.repeat(np.arange(len(left)), choices)
        taken = np.arange(len(parent)) - (choices.cumsum() - choices)[parent]
        left = left[parent] - taken
        levels.append((parent, taken))
    counts = np.empty((letters, len(left)), dtype=np.int64)
    counts[-1] = left
    node = np.arange(len(left))
    for letter, (parent, taken) in reversed(list(enumerate(levels))):
        counts[letter], node = taken[node], parent[node]
    log_factorial = gammaln(np.arange(n + 1) + 1)
    return counts.T, log_factorial[n] - log_factorial[counts].sum(axis=0)


def _log_multinomial(
    name: str, f: ArrayLike, counts: Counts, log_sequences: Floats
) -> Floats:
    """The log probability of each type under the distribution ``f``."""
    vector = distributions(name, f, ndim=1)
    one_each(name, vector, counts.shape[1], "letter")
    return log_sequences + log_likelihoods(vector[None], counts)[0]
