"""The cosine model: its density, likelihood and posterior."""

import math
from functools import partial
from itertools import product
from types import SimpleNamespace

import numpy as np
from scipy import stats
from scipy.stats.sampling import NumericalInversePolynomial

from benchmarks.by_hand import cosine as by_hand
from benchmarks.harness import Race, cases
from benchmarks.notes import agree, memory
from posterior_consistency import cosine

TITLE = "The cosine model"

PRIORS = {"exponential": stats.expon(scale=10), "half-Cauchy": stats.halfcauchy()}
ZOOM = "A grid over the same range, refined around its highest points"
UNBOUNDED = "Only the library bounds what it leaves out."


def data(theta, n):
    return by_hand.sample(theta, n, np.random.default_rng(0))


def formula(name, size):
    x = np.linspace(0, 1, size) if size > 1 else 0.3
    return Race(
        f"The {name} at {size:,} point{'s' * (size > 1)}",
        partial(getattr(cosine, name), x, 20.0),
        "The formula in NumPy",
        partial(getattr(by_hand, name), x, 20.0),
        partial(agree, scale=1),
    )


def rejection(size):
    random = np.random.default_rng(0)
    return Race(
        f"Draw {size:,} observations",
        partial(cosine.sample, 20, size, rng=random),
        "Rejection sampling in NumPy",
        partial(by_hand.sample, 20, size, random),
        lambda a, b: "Both are exact.",
    )


def inversion(size):
    random = np.random.default_rng(0)
    law = SimpleNamespace(pdf=lambda x: 1 + math.cos(20 * x))
    table = NumericalInversePolynomial(law, center=0.3, domain=(0, 1))
    return Race(
        f"Draw {size:,} observations",
        partial(cosine.sample, 20, size, rng=random),
        "SciPy's inversion of the cdf, with its table stored",
        partial(table.rvs, size, random_state=random),
        lambda a, b: "The table serves one θ, and the time to make it is not counted.",
    )


def likelihood(n, size, spacing):
    x = data(3, n)
    theta = {"even": np.linspace, "uneven": np.geomspace}[spacing](1, 1000, size)
    ours = partial(cosine.log_likelihood, x, theta)
    where = f"{size:,} {spacing}ly spaced values" if size > 1 else "one value"

    def note(a, b):
        # Near a zero of the density, the plain formula has no correct digit.
        middle = np.argsort(np.abs(a - b))[size // 2]
        return f"{agree(a[middle], b[middle])[:-1]} at a typical θ. {memory(ours)}"

    return Race(
        f"Log likelihood of {n:,} observations at {where} of θ",
        ours,
        "The formula in NumPy",
        partial(by_hand.log_likelihood, x, theta),
        note,
        aim=30 if spacing == "even" and size > 1 else None,
    )


def mean(n, prior, upper, truth=3):
    x, law = data(truth, n), PRIORS[prior]

    def ours():
        return cosine.posterior(x, law, upper=upper).mean()

    return Race(
        f"Posterior mean of θ up to {upper:,}, n = {n:,}, {prior} prior, "
        f"true θ = {truth:,}",
        ours,
        ZOOM,
        lambda: by_hand.ZoomedGrid(x, law, 0, upper).mean(),
        lambda a, b: f"{agree(a, b)} {UNBOUNDED} {memory(ours)}",
    )


def summary(kind):
    """From scratch, since each side does a different part of its work in advance."""
    x, prior, upper = data(3, 200), stats.expon(scale=100), 3000
    points, random = np.linspace(0, 1, 200), np.random.default_rng(0)
    post = partial(cosine.posterior, x, prior, upper=upper)
    grid = partial(by_hand.ZoomedGrid, x, prior, high=upper)
    task, ours, theirs = {
        "tail": (
            "Posterior chance that θ exceeds 6",
            lambda: post().mass(6, upper),
            lambda: np.exp(grid(6).log_evidence - grid(0).log_evidence),
        ),
        "median": (
            "Posterior median of θ",
            lambda: post().quantile(0.5),
            lambda: grid(0).quantile(0.5),
        ),
        "density": (
            "Posterior density at the true θ",
            lambda: post().density(3.0),
            lambda: grid(0).density(3.0),
        ),
        "predictive": (
            "Predictive density at 200 points",
            lambda: post().predictive(points),
            lambda: grid(0).predictive(points),
        ),
        "draws": (
            "Mean of 10,000 posterior draws of θ",
            lambda: post().sample(10**4, rng=random).mean(),
            lambda: grid(0).sample(10**4, random).mean(),
        ),
    }[kind]
    return Race(
        f"{task}, with θ up to {upper:,} and n = 200",
        ours,
        ZOOM,
        theirs,
        lambda a, b: f"{agree(a, b)} {UNBOUNDED}",
    )


def growth():
    x, prior = data(3, 10**6), PRIORS["exponential"]
    return Race(
        "Posterior over all θ, n = 1,000,000, exponential prior",
        lambda: cosine.posterior(x, prior).log_evidence,
        "The library itself, on a tenth of the data",
        lambda: cosine.posterior(x[: 10**5], prior).log_evidence,
        lambda a, b: "This row has no baseline: it shows how the time grows with n.",
        aim=1 / 12,
        growth=True,
    )


JOBS = [
    *cases(formula, *product(("density", "cdf"), (1, 10**6))),
    *cases(rejection, 100, 10**6),
    *cases(inversion, 10**6),
    *cases(likelihood, (50, 10**6, "even"), (200, 10**5, "even")),
    *cases(
        likelihood, (1000, 10**5, "even"), (1000, 1, "even"), (1000, 10**4, "uneven")
    ),
    *cases(mean, *((n, "exponential", 300) for n in (10, 1000, 10**4, 10**5))),
    *cases(mean, (200, "half-Cauchy", 30_000), (200, "half-Cauchy", 30_000, 20_000)),
    *cases(summary, "tail", "median", "density", "predictive", "draws"),
    *cases(growth),
]
