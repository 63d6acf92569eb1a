"""Exact posteriors for linear regression under g-priors (Part II of the book)."""

from . import large_n
from ._evidence import Evidence, evidence
from ._fit import Draws, Posterior, fit
from ._law_of_g import GPosterior, g_posterior
from ._marginals import Interval, Marginals, Summary
from ._priors import EmpiricalBayes, FixedG, HyperG, Prior, ZellnerSiow
from ._prob_outside import Probability

__all__ = [
    "Draws",
    "EmpiricalBayes",
    "Evidence",
    "FixedG",
    "GPosterior",
    "HyperG",
    "Interval",
    "Marginals",
    "Posterior",
    "Prior",
    "Probability",
    "Summary",
    "ZellnerSiow",
    "evidence",
    "fit",
    "g_posterior",
    "large_n",
]
