"""Recompute the results in reference.json, without the library. It takes a minute.

Usage: python -m tests.cosine.make_reference

The inputs are read from the file and written back as they are: the pairs (a, b), the
samples x, and the priors. Any points of [0, 1] would serve as a sample.
"""

import json
import math
from itertools import pairwise
from pathlib import Path

import mpmath
import numpy as np
from scipy import stats

FILE = Path(__file__).with_name("reference.json")
CONVENTIONS = (
    "Results are written by make_reference.py, from each theta and x as a float. "
    "Distances: [a, b, hellinger, l1, kl(a, b), kl(b, a)]. Posteriors: [prior, scale, "
    "log evidence, mean, mass further than 0.5 from theta_star], good to 1e-11."
)
mp = mpmath.mp.clone()
mp.dps = 60


def amplitude(theta):
    """The density is (amplitude cos(θx / 2))²."""
    return mp.sqrt(2 / (1 + mp.sinc(theta)))


def pieces(a, b):
    """The intervals of [0, 1] between the zeros of both densities."""
    zeros = (k * mp.pi / t for t in (a, b) for k in range(1, int(t / mp.pi) + 1, 2))
    return list(pairwise(sorted({mp.zero, mp.one, *zeros})))


def hellinger(a, b):
    """In closed form: the product of the cosines keeps its sign on each piece."""

    def primitive(x):
        return x * (mp.sinc((a - b) * x / 2) + mp.sinc((a + b) * x / 2)) / 2

    overlap = mp.fsum(abs(primitive(y) - primitive(x)) for x, y in pieces(a, b))
    return mp.sqrt(2 - 2 * amplitude(a) * amplitude(b) * overlap)


def l1(a, b):
    """The variation of the difference of the cdfs, between the densities' crossings."""
    A, B = amplitude(a), amplitude(b)
    grid, crossings = mp.linspace(0, 1, 100 + 2 * int(max(a, b))), [0, 1]
    for sign in 1, -1:

        def factor(x, sign=sign):
            return A * mp.cos(a * x / 2) + sign * B * mp.cos(b * x / 2)

        crossings += [
            mp.findroot(factor, (x, y), solver="anderson")
            for (x, left), (y, right) in pairwise((x, factor(x)) for x in grid)
            if left * right < 0
        ]
    gaps = [
        x * (A**2 * (1 + mp.sinc(a * x)) - B**2 * (1 + mp.sinc(b * x))) / 2
        for x in sorted(crossings)
    ]
    return mp.fsum(abs(after - before) for before, after in pairwise(gaps))


def kl(a, b):
    """By tanh-sinh quadrature, which copes with the logarithm at a piece's ends."""
    A, B = amplitude(a), amplitude(b)

    def integrand(x):
        f, g = (A * mp.cos(a * x / 2)) ** 2, (B * mp.cos(b * x / 2)) ** 2
        return f * mp.log(f / g)

    # The integral is about the squared Hellinger distance; the rest cancels.
    spans, cancelled = pieces(a, b), -2 * int(mp.log10(hellinger(a, b)))
    with mp.workdps(22 + cancelled):
        return mp.fsum(mp.quad(integrand, span) for span in spans)


def distances(a, b):
    a, b = mp.mpf(a), mp.mpf(b)
    return [float(d) for d in (a, b, hellinger(a, b), l1(a, b), kl(a, b), kl(b, a))]


def posterior(x, truth, prior, width):
    """By a 16-point Gauss rule on panels of this width, which must divide 0.5."""
    # The likelihood is below 3ⁿ, so what lies past the end is below 1e-20.
    end = prior.isf(1e-20 / 3.0 ** len(x))
    roots, weights = np.polynomial.legendre.leggauss(16)
    theta = width * (np.arange(math.ceil(end / width))[:, None] + (1 + roots) / 2)
    masses = prior.pdf(theta) * weights * width / 2
    normaliser = 1 + np.sin(theta) / theta
    for point in x:
        masses *= 2 * np.cos(theta * point / 2) ** 2 / normaliser
    total, far = masses.sum(), masses[np.abs(theta - truth) > 0.5].sum()
    return math.log(total), (masses * theta).sum() / total, far / total


def posterior_row(sample, family, scale):
    case = sample["x"], sample["theta_star"], getattr(stats, family)(scale=scale)
    coarse, fine = posterior(*case, width=0.5), posterior(*case, width=0.25)
    np.testing.assert_allclose(coarse, fine, rtol=1e-12)
    return [family, scale, *(float(f"{value:.14g}") for value in fine)]


def layout(value, indent=""):
    """JSON with each innermost list on one line."""
    inner = indent + " "
    if isinstance(value, dict):
        ends, items = "{}", [f'"{k}": {layout(v, inner)}' for k, v in value.items()]
    elif isinstance(value, list) and isinstance(value[0], list | dict):
        ends, items = "[]", [layout(item, inner) for item in value]
    else:
        return json.dumps(value)
    body = ",\n".join(inner + item for item in items)
    return f"{ends[0]}\n{body}\n{indent}{ends[1]}"


if __name__ == "__main__":
    reference = json.loads(FILE.read_text()) | {"conventions": CONVENTIONS}
    for sample in reference["samples"]:
        rows = sample["posteriors"]
        sample["posteriors"] = [posterior_row(sample, *row[:2]) for row in rows]
    reference["distances"] = [distances(*row[:2]) for row in reference["distances"]]
    FILE.write_text(layout(reference) + "\n")
