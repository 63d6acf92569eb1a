"""``prob_outside``, asked for a standard error no larger than its baseline's."""

import math
from functools import partial
from itertools import count

import numpy as np
from scipy import stats

from benchmarks.by_hand.regression import StoredPosterior
from benchmarks.harness import Race, Timed, best_time, cases
from benchmarks.in_r import in_r
from benchmarks.regressions import HYPERPRIORS, regression
from posterior_consistency import gprior

TITLE = "The chance that some slope is far from its estimate"

CALLS = 8  # of a random baseline, whose spread is its standard error
POINTS, DRAWS = 10_000, 10**6
DEFAULT_RTOL = 0.0025  # the library is never asked for less than it gives by default


def as_precise(theirs):
    estimate, error = theirs
    return {"rtol": min(error / estimate, DEFAULT_RTOL)}


def both_estimates(ours, theirs):
    estimate, error = theirs
    gap = abs(ours.value - estimate) / math.hypot(ours.error, error)
    chance, library, baseline = (
        np.format_float_positional(value, 2, fractional=False, trim="-")
        for value in (ours.value, 100 * ours.error / ours.value, 100 * error / estimate)
    )
    return (
        f"The chance is {chance}. Relative standard errors: library {library}%, "
        f"baseline {baseline}%. The estimates are {gap:.1f} standard errors apart."
    )


def by_scipy(correlation, dof, half):
    law, seeds = stats.multivariate_t(shape=correlation, df=dof), count()

    def outside():
        options = {"maxpts": POINTS, "random_state": next(seeds)}
        return 1 - law.cdf(half, lower_limit=-half, **options)

    seconds, estimates = zip(
        *(best_time(outside, once=True) for _ in range(CALLS)), strict=True
    )
    return Timed(min(seconds), (estimates[0], np.std(estimates, ddof=1)))


def by_r(correlation, dof, half):
    """At p = 1000 a call takes many seconds, so it runs once and states its error."""
    return in_r("mvtnorm", correlation, CALLS if len(half) <= 100 else 1, dof, *half)


BASELINES = {
    "scipy": (f"SciPy's `multivariate_t.cdf`, on {POINTS:,} points", by_scipy),
    "r": ("`pmvt` in R's mvtnorm", by_r),
}


def fixed_g(baseline, p, leaving, neighbours=0):
    """A box that about ``leaving`` slopes leave, on average."""
    n = g = 4 * p
    X, y = regression(n, p, neighbours)
    posterior = gprior.fit(X, y, gprior.FixedG(g), intercept=False)
    inverse, shrinkage = np.linalg.inv(X.T @ X), g / (1 + g)
    lengths = np.sqrt(np.diag(inverse))
    correlation = (inverse + inverse.T) / 2 / np.outer(lengths, lengths)
    residual = y @ y - shrinkage * (y @ X) @ inverse @ (y @ X)
    scales = lengths * math.sqrt(shrinkage * residual / n)
    multiple = stats.t.isf(leaving / (2 * p), n)
    eps = multiple * scales.mean()
    name, theirs = BASELINES[baseline]
    return Race(
        f"Chance that any of {p:,} slopes is off by {multiple:.1f} typical standard "
        f"deviations, fixed g{', correlated columns' * bool(neighbours)}",
        partial(posterior.prob_outside, posterior.coef, eps, rng=0),
        name,
        partial(theirs, correlation, n, eps / scales),
        both_estimates,
        aim=10,
        match=as_precise,
    )


def hyperprior(prior):
    X, y = regression(442, 10)
    posterior, stored = (
        gprior.fit(X, y, HYPERPRIORS[prior]),
        StoredPosterior(X, y, prior),
    )
    centre, sd = stored.moments(*stored.slopes())
    eps = 3 * sd.max()

    def theirs():
        share = np.mean((np.abs(stored.sample(DRAWS)[0] - centre) > eps).any(axis=1))
        return share, math.sqrt(share * (1 - share) / DRAWS)

    return Race(
        f"Chance that any of 10 slopes is off by 3 standard deviations, {prior}",
        partial(posterior.prob_outside, centre, eps, rng=0),
        f"Counting among {DRAWS:,} NumPy draws",
        theirs,
        both_estimates,
        match=as_precise,
    )


BOXES = [(100, 5), (100, 0.5), (100, 0.05), (100, 1e-6), (100, 2, 0.7)]
JOBS = [
    *cases(fixed_g, *((baseline, *box) for box in BOXES for baseline in BASELINES)),
    *cases(fixed_g, ("r", 1000, 2), ("r", 1000, 0.05)),
    *cases(hyperprior, *HYPERPRIORS),
]
