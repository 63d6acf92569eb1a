"""The diagnostic for a parametric family."""

from functools import partial

import numpy as np
from scipy import integrate, special, stats

from benchmarks.by_hand import cosine as by_hand
from benchmarks.harness import Race, cases
from posterior_consistency.diagnostics import family

TITLE = "Your own parametric family"

PRIOR = stats.expon(scale=10)
THETAS = np.geomspace(0.01, 1e5, 100)  # about as far as the library searches


def cosine_family(theta):
    return partial(by_hand.density, theta=theta)


def cosine_hellinger(theta):
    """From the uniform density, in closed form."""
    arches = np.round(theta / (2 * np.pi))
    area = (2 * arches + np.sin(theta / 2 - np.pi * arches)) / (theta / 2)
    return np.sqrt(2 - 2 * area * np.sqrt(2 / by_hand.normaliser(theta)))


def normal_hellinger(theta):
    return np.sqrt(-2 * np.expm1(-(theta**2) / 8))


def normal_grid(theta):
    near = np.linspace(-7, 7, 100)
    x = np.union1d(near, near + theta)
    return x, stats.norm.pdf(x, theta), stats.norm.pdf(x)


def cosine_grid(theta):
    x = np.linspace(0, 1, 200 + int(2 * theta))  # a dozen points to each wave
    return x, by_hand.density(x, theta), np.ones_like(x)


def curves_by_hand(grid):
    """The Hellinger distance and the largest gap between the cdfs, at each θ."""
    curves = []
    for x, f, truth in map(grid, THETAS):
        hellinger = np.trapezoid((np.sqrt(f) - np.sqrt(truth)) ** 2, x) ** 0.5
        gap = np.abs(integrate.cumulative_trapezoid(f - truth, x)).max()
        curves.append((hellinger, gap))
    return np.transpose(curves)


def largest_errors(what, ours, theirs):
    """Each side is a pair of its answers and the exact ones."""
    a, b = (np.abs(found / exact - 1).max() for found, exact in (ours, theirs))
    return f"Largest relative error of {what}: library {a:.2%}, baseline {b:.2%}."


def diagnose(name):
    model, support, grid, exact = {
        "normal": (stats.norm, (-np.inf, np.inf), normal_grid, normal_hellinger),
        "cosine": (cosine_family, (0, 1), cosine_grid, cosine_hellinger),
    }[name]

    def note(report, curves):
        far = report.theta >= THETAS[0]  # nearer, the closed form cancels
        ours = report.hellinger[far], exact(report.theta[far])
        errors = largest_errors("a distance", ours, (curves[0], exact(THETAS)))
        return f"{errors} Only the library scans between its steps and gives a verdict."

    return Race(
        f"Search the {name} family for laws that imitate the truth",
        partial(family.diagnose, model, 0, PRIOR, support=support),
        f"Two distances by the trapezoid rule, at {len(THETAS)} values of θ",
        partial(curves_by_hand, grid),
        note,
    )


def concentration(n):
    prior, replicates = stats.norm(0, 10), 10
    report = family.diagnose(stats.norm, 0, prior)

    def samples():
        """The same that the library draws, by inversion from the same seed."""
        return special.ndtri(np.random.default_rng(0).random((replicates, n)))

    def theirs():
        x, radii = samples(), np.linspace(0, 7 / n**0.5, 31)
        middles = (radii[1:] + radii[:-1]) / 2
        theta = np.concatenate([middles, -middles])
        logs = np.array([stats.norm.logpdf(x, t).sum(axis=1) for t in theta])
        masses = special.softmax(logs.T + prior.logpdf(theta), axis=1)
        within = masses.reshape(replicates, 2, -1).sum(axis=1).cumsum(axis=1)
        return np.array([np.interp(0.9, row, radii[1:]) for row in within])

    def note(a, b):
        root = (n + 1 / prior.var()) ** 0.5
        exact = stats.foldnorm.ppf(0.9, np.abs(samples().sum(axis=1)) / root) / root
        errors = largest_errors("a radius", (a, exact), (b, exact))
        return f"{errors} Only the library looks for mass far from the truth."

    return Race(
        f"Radius of 90% of the posterior, for {replicates} normal samples of {n:,}",
        lambda: report.concentration([n], replicates, rng=0).radius[:, 0],
        "A grid of 60 values of θ around the truth",
        theirs,
        note,
    )


JOBS = [*cases(diagnose, "normal", "cosine"), *cases(concentration, 100, 10_000)]
