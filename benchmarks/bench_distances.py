"""Distances between laws, and oscillations."""

import math
from functools import partial
from itertools import product

import numpy as np
from scipy import integrate, optimize, special, stats
from scipy.optimize import elementwise

from benchmarks.by_hand import cosine as by_hand
from benchmarks.harness import Race, cases
from benchmarks.notes import agree, correct
from posterior_consistency import cosine, distances, oscillations, weak

TITLE = "Distances and oscillations"

NAMES = {
    "hellinger": "Hellinger distance",
    "l1": "L¹ distance",
    "kl": "Kullback-Leibler divergence",
}
QUAD = "SciPy's `quad`, told where the densities vanish"
# The three distances, as tests/cosine/make_reference.py computes them.
KNOWN = {
    (3, 20): (0.6159612773986813, 0.810564059956144, 1.0016471236115547),
    (10_000, 10_000.5): (0.13827490075690044, 0.1583258248487888, 0.04115756604739374),
}
WAVES = 5


def cosines(name, a, b):
    exact = dict(zip(NAMES, KNOWN[a, b], strict=True))[name]
    return Race(
        f"{NAMES[name]} of the cosine densities with θ = {a:,} and {b:,}",
        partial(getattr(cosine, name), a, b),
        QUAD,
        partial(by_hand.distance, name, a, b),
        partial(correct, exact),
    )


def pairs(name):
    thetas = np.linspace(0.05, 50, 500)
    return Race(
        f"{NAMES[name]}s of 500 pairs of cosine densities",
        partial(getattr(cosine, name), 3.0, thetas),
        QUAD,
        lambda: [by_hand.distance(name, 3.0, b) for b in thetas.tolist()],
        agree,
    )


def normals(name):
    f, g = stats.norm(), stats.norm(1)
    gap, exact = {
        "hellinger": (lambda u, v: (u**0.5 - v**0.5) ** 2, 2 - 2 * math.exp(-1 / 8)),
        "l1": (lambda u, v: np.abs(u - v), 2 * math.erf(8**-0.5)),
        "kl": (special.rel_entr, 0.5),
    }[name]
    power = 0.5 if name == "hellinger" else 1

    def theirs():
        ends = [f.ppf(1e-16)], [g.isf(1e-16)]
        found = integrate.cubature(lambda x: gap(f.pdf(x), g.pdf(x)), *ends, rtol=1e-9)
        return found.estimate**power

    return Race(
        f"{NAMES[name]} of two SciPy normal distributions",
        partial(getattr(distances, name), f, g),
        "SciPy's `cubature`, which takes arrays",
        theirs,
        partial(correct, exact**power),
    )


def wave_cdf(x):
    return x - np.sin(2 * np.pi * WAVES * x) / (2 * np.pi * WAVES)


def uniform_cdf(x):
    return np.clip(x, 0, 1)


def prokhorov_by_transport(cells):
    """Strassen's theorem. On the line, it is best to fill the leftmost room first."""
    edges = np.linspace(0, 1, cells + 1)
    masses = np.diff(wave_cdf(edges)).tolist()

    def excess(delta):
        firsts = uniform_cdf(edges[:-1] - delta).tolist()
        lasts = uniform_cdf(edges[1:] + delta).tolist()
        filled = stranded = 0.0
        for mass, first, last in zip(masses, firsts, lasts, strict=True):
            filled = (filled if filled > first else first) + mass
            if filled > last:
                stranded, filled = stranded + filled - last, last
        return stranded - delta

    return optimize.brentq(excess, 0, 1)


def levy_by_grid(cells):
    x = np.linspace(0, 1, cells + 1)
    F = wave_cdf(x)

    def excess(delta):
        ahead, behind = uniform_cdf(x + delta), uniform_cdf(x - delta)
        return max((F - ahead).max(), (behind - F).max()) - delta

    return optimize.brentq(excess, 0, 1)


def weak_race(name, ours, baseline, theirs, exact, cells):
    return Race(
        f"{name} distance of a wavy law from the uniform, on {cells:,} cells",
        lambda: ours(wave_cdf, uniform_cdf, (0, 1), cells=cells).lower,
        baseline,
        partial(theirs, cells),
        lambda a, b: f"{correct(exact, a, b)} Only the library gives an upper bound.",
    )


def prokhorov(cells):
    exact = 1 / (np.pi * (2 * WAVES + 1))
    sides = weak.levy_prokhorov, "Greedy transport in Python", prokhorov_by_transport
    return weak_race("Lévy-Prokhorov", *sides, exact, cells)


def levy(cells):
    sides = weak.levy, "SciPy's root finder, on a grid", levy_by_grid
    return weak_race("Lévy", *sides, 1 / (4 * np.pi * WAVES), cells)


def wavy(waves):
    """A density, and a grid with 20 points to each of its waves."""
    grid = np.linspace(0, 1, 20 * waves + 2)
    return (lambda x: 1 - np.cos(2 * np.pi * waves * x)), grid


def locate(waves):
    f, x = wavy(waves)

    def theirs():
        i = np.flatnonzero(np.diff(f(x) > 1))
        if waves > 100:  # then one call on arrays beats a loop
            return elementwise.find_root(lambda u: f(u) - 1, (x[i], x[i + 1])).x
        return [optimize.brentq(lambda u: f(u) - 1, *x[j : j + 2]) for j in i]

    return Race(
        f"Locate the {waves:,} intervals where a density exceeds another",
        lambda: oscillations.intervals(f, np.ones_like, x).ravel(),
        "SciPy's root finders, at each change of sign",
        theirs,
        partial(correct, (np.arange(2 * waves) + 0.5) / (2 * waves), scale=1),
    )


def count(waves):
    f, x = wavy(waves)
    return Race(
        f"Count the {waves:,} intervals where a density exceeds another",
        partial(oscillations.count, f, np.ones_like, x),
        "Changes of sign in NumPy",
        lambda: np.count_nonzero(np.diff(f(x) > np.ones_like(x))) // 2,
        "The library counts {:,}, and the baseline {:,}.".format,
    )


JOBS = [
    *cases(cosines, *((name, *pair) for pair, name in product(KNOWN, NAMES))),
    *cases(pairs, *NAMES),
    *cases(normals, *NAMES),
    *cases(prokhorov, 256, 4096),
    *cases(levy, 4096),
    *cases(locate, 5, 5000),
    *cases(count, 5000),
]
