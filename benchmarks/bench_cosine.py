"""The cosine model beside what a reader would write with NumPy and SciPy."""

import math
import time
import tracemalloc
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import integrate, special, stats
from scipy.stats.sampling import NumericalInversePolynomial

from benchmarks.harness import Row, best_time
from posterior_consistency import cosine, distances

TITLE = "The cosine model"
quick = partial(best_time, budget=0.15)

GAPS = {
    "hellinger": lambda f, g: (math.sqrt(f) - math.sqrt(g)) ** 2,
    "l1": lambda f, g: abs(f - g),
    "kl": lambda f, g: f * math.log(f / g) if f * g else 0.0,
}
# Hellinger, L1 and KL, computed in high precision.
KNOWN = {
    (3.0, 20.0): (0.615961277398681288, 0.810564059956144001, 1.00164712361155466),
    (1e4, 10000.5): (0.138274900756900429, 0.158325824848788792, 0.0411575660473937384),
}


class SciPyCosine(stats.rv_continuous):
    def _pdf(self, x, theta):
        return (1 + np.cos(theta * x)) / (1 + np.sin(theta) / theta)

    def _cdf(self, x, theta):
        return (x + np.sin(theta * x) / theta) / (1 + np.sin(theta) / theta)


def direct_sum(x, theta):
    """The plain formula, in blocks that fit the cache: the fastest way to run it."""
    blocks = np.array_split(theta, max(1, x.size * theta.size // 30_000))
    with np.errstate(divide="ignore"):
        sums = [np.log(1 + np.cos(np.outer(block, x))).sum(axis=1) for block in blocks]
    return np.concatenate(sums) - x.size * np.log1p(np.sinc(theta / np.pi))


def quad(function, low, high, points=None):
    with warnings.catch_warnings(action="ignore"):
        limit = 200 if points is None else 20 * len(points) + 200
        options = {"epsabs": 0, "epsrel": 1e-9, "limit": limit, "points": points}
        return integrate.quad(function, low, high, **options)[0]


def quad_distance(name, a, b):
    """scipy.integrate.quad, told where both densities vanish."""
    gap, z_a, z_b = GAPS[name], 1 + np.sinc(a / np.pi), 1 + np.sinc(b / np.pi)
    z_a, z_b = float(z_a), float(z_b)
    zeros = np.concatenate([np.arange(np.pi, t, 2 * np.pi) / t for t in (a, b)])

    def integrand(x):
        return gap((1 + math.cos(a * x)) / z_a, (1 + math.cos(b * x)) / z_b)

    value = quad(integrand, 0, 1, zeros)
    return value**0.5 if name == "hellinger" else value


def errors(ours, theirs, exact):
    ours, theirs = (max(abs(value / exact - 1), 1e-16) for value in (ours, theirs))
    return f"error {ours:.0e}, peer {theirs:.0e}"


def with_memory(job):
    """The result of a job, and the most memory that it held."""
    tracemalloc.start()
    result = job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return result, f"{peak / 1e6:.0f} MB"


def model_rows() -> Iterator[Row]:
    law = SciPyCosine(a=0, b=1)(20.0)
    for label, x in ("1 point", 0.3), ("10⁶ points", np.linspace(0, 1, 10**6)):
        for ours, theirs in (cosine.density, law.pdf), (cosine.cdf, law.cdf):
            yield Row(
                f"{ours.__name__}, {label}",
                quick(partial(ours, x, 20.0)),
                "rv_continuous",
                quick(partial(theirs, x)),
                note=f"differ by {np.abs(ours(x, 20.0) - theirs(x)).max():.0e}",
            )

    def inversion(size):
        sampler = NumericalInversePolynomial(law, domain=(0, 1))
        return sampler.rvs(size, random_state=0)

    for label, size in ("100", 100), ("10⁶", 10**6):
        yield Row(
            f"sample, {label} draws",
            quick(partial(cosine.sample, 20, size, rng=0)),
            "SciPy's PINV, with set-up",
            quick(partial(inversion, size)),
            note="exact",
        )


def distance_rows() -> Iterator[Row]:
    for (a, b), known in KNOWN.items():
        for name, exact in zip(GAPS, known, strict=True):
            ours = partial(getattr(cosine, name), a, b)
            theirs = partial(quad_distance, name, a, b)
            note = errors(ours(), theirs(), exact)
            yield Row(
                f"{name}({a:g}, {b:g})", quick(ours), "quad", quick(theirs), note=note
            )
    thetas = np.linspace(0.05, 50, 500)
    for name in GAPS:
        ours = partial(getattr(cosine, name), 3.0, thetas)

        def theirs(name=name):
            return np.array([quad_distance(name, 3.0, b) for b in thetas.tolist()])

        note = f"differ by {np.abs(ours() / theirs() - 1).max():.0e}"
        yield Row(f"{name}, 500 pairs", quick(ours), "quad", quick(theirs), note=note)
    f, g = stats.norm(), stats.norm(1)
    known = (2 - 2 * math.exp(-1 / 8)) ** 0.5, 2 * math.erf(8**-0.5), 0.5
    for name, exact in zip(GAPS, known, strict=True):
        ours = partial(getattr(distances, name), f, g)

        def theirs(name=name):
            value = quad(lambda x: GAPS[name](f.pdf(x), g.pdf(x)), -np.inf, np.inf)
            return value**0.5 if name == "hellinger" else value

        note = errors(ours(), theirs(), exact)
        yield Row(f"{name}, two normals", quick(ours), "quad", quick(theirs), note=note)


def likelihood_rows() -> Iterator[Row]:
    for n in 50, 200, 1000:
        x = cosine.sample(3, n, rng=0)
        for label, size in ("10⁵", 10**5), ("10⁶", 10**6):
            theta = np.linspace(0, 1000, size)
            ours = partial(cosine.log_likelihood, x, theta)
            values, memory = with_memory(ours)
            gap = np.median(np.abs(values[::97] - direct_sum(x, theta[::97])))
            yield Row(
                f"log_likelihood, n = {n}, {label} nodes",
                best_time(ours),
                "direct NumPy sum",
                best_time(partial(direct_sum, x, theta)),
                target=30,
                note=f"median gap {gap:.0e}, {memory}",
            )
    for label, theta in (
        ("1 θ", np.array([3.0])),
        ("10⁴ uneven", np.geomspace(1, 1e3, 10**4)),
    ):
        ours, theirs = (
            partial(cosine.log_likelihood, x, theta),
            partial(direct_sum, x, theta),
        )
        yield Row(
            f"log_likelihood, n = {n}, {label}",
            quick(ours),
            "direct NumPy sum",
            quick(theirs),
            note=f"median gap {np.median(np.abs(ours() - theirs())):.0e}",
        )


class Grid:
    """The direct sum on Gauss-Legendre panels about as wide as a peak."""

    def __init__(self, x, prior, upper):
        edges = np.linspace(0, upper, math.ceil(upper * x.size**0.5 / 4) + 1)
        roots, weights = np.polynomial.legendre.leggauss(10)
        self.theta = (edges[:-1, None] + edges[1] * (1 + roots) / 2).ravel()
        logs = direct_sum(x, self.theta) + prior.logpdf(self.theta)
        logs += np.resize(np.log(weights * edges[1] / 2), logs.size)
        self.log_evidence = special.logsumexp(logs)
        self.weights = np.exp(logs - self.log_evidence)


def posterior_rows() -> Iterator[Row]:
    exponential, half_cauchy = stats.expon(scale=10), stats.halfcauchy()
    for n, truth, name, prior, upper in [
        (10, 3, "exponential", exponential, 300),
        (1000, 3, "exponential", exponential, 300),
        (10_000, 3, "exponential", exponential, 300),
        (100_000, 3, "exponential", exponential, 10),
        (100, 3, "half-Cauchy", half_cauchy, 16_384),
        (200, 3, "half-Cauchy", half_cauchy, 16_384),
        (200, 20_000, "θ = 20,000", half_cauchy, 20_064),
    ]:
        x = cosine.sample(truth, n, rng=0)
        ours, theirs = (
            partial(cosine.posterior, x, prior),
            partial(Grid, x, prior, upper),
        )
        (post, memory), start = with_memory(ours), time.perf_counter()
        grid = theirs()
        seconds = time.perf_counter() - start  # a slow grid is run only once
        gap = post.log_evidence - grid.log_evidence
        yield Row(
            f"posterior, n = {n}, {name}",
            quick(ours),
            f"grid to θ = {upper}",
            seconds if seconds > 1 else quick(theirs),
            note=f"to θ = {post.upper:.0f}, gap {abs(gap):.0e}, {memory}",
        )


def summary_rows() -> Iterator[Row]:
    """Each summary from scratch, since a grid does all its work in advance."""
    x, prior = cosine.sample(3, 200, rng=0), stats.expon(scale=100)
    points, random = np.linspace(0, 1, 200), np.random.default_rng(0)
    jobs = {
        "mean": (lambda p: p.mean(), lambda g: g.weights @ g.theta),
        "tail mass": (
            lambda p: p.mass(6, np.inf),
            lambda g: g.weights @ (g.theta > 6),
        ),
        "median": (
            lambda p: p.quantile(0.5),
            lambda g: np.interp(0.5, g.weights.cumsum() - g.weights / 2, g.theta),
        ),
        "density": (
            lambda p: p.density(3.0),
            lambda g: (
                prior.pdf(3) * np.exp(direct_sum(x, np.array([3.0])) - g.log_evidence)
            ),
        ),
        "predictive": (
            lambda p: p.predictive(points),
            lambda g: g.weights[:999] @ cosine.density(points, g.theta[:999, None]),
        ),
        "10⁴ draws": (
            lambda p: p.sample(10**4, rng=random).mean(),
            lambda g: random.choice(g.theta, 10**4, p=g.weights).mean(),
        ),
    }
    for name, (ask, ask_grid) in jobs.items():

        def ours(ask=ask):
            return ask(cosine.posterior(x, prior))

        def theirs(ask=ask_grid):
            return ask(Grid(x, prior, 3000))

        yield Row(
            f"posterior and {name}, n = 200",
            quick(ours),
            "grid to θ = 3000",
            quick(theirs),
            note=f"differ by {np.abs(theirs() / ours() - 1).max():.0e}",
        )


def rows() -> Iterator[Row]:
    for part in (
        model_rows,
        distance_rows,
        likelihood_rows,
        posterior_rows,
        summary_rows,
    ):
        yield from part()
