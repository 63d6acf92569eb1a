"""Exact models for Xing and Ranneby's conditions for exponential consistency.

Priors on a finite alphabet, where every condition is a finite sum, and random
histograms, where entropy decides. Probabilities are given as natural logs, so
that 1e-5000 is an ordinary number.
"""

from . import barron
from ._alphabet import AtomPosterior, AtomPrior, log_affinity
from ._histogram import HistogramPosterior, HistogramPrior, entropy_bounds
from ._types import TypeTable, alphabet_types, coin_types

__all__ = [
    "AtomPosterior",
    "AtomPrior",
    "HistogramPosterior",
    "HistogramPrior",
    "TypeTable",
    "alphabet_types",
    "barron",
    "coin_types",
    "entropy_bounds",
    "log_affinity",
]
