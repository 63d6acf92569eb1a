"""Posteriors of θ for many simulated samples at once, on an adaptive grid."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..._core.inputs import Floats, read_only
from ..._core.laws import Distribution
from ..._core.logs import log_sum
from ..._core.results import Tabular, progress
from ._members import Member
from ._search import Search

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEVEL = 0.9
_CELL_ERROR = 0.015  # tuned: the worst case of one cell, which leaves a radius 1% out
_CARRIED_MASS = 1e-8  # tuned: the next sample size does not inherit a lighter cell
_LEAST_MASS = 1e-10  # a smaller difference of cdfs keeps under six digits
_PILOT = 20, 1000  # replicates, and their size
_MAX_NODES = 40_000
# Tuned on the cosine model. At n = 10 a grid finds every peak of a likelihood; a grid
# begun at n = 25 to 100 can step over one; by n = 300 the far peaks hold no mass.
_BROAD_PEAKS, _NO_FAR_PEAKS = 10, 300
_PRIOR_LEVELS = (np.arange(64) + 0.5) / 64


@dataclass(frozen=True, eq=False, repr=False)
class Concentration(Tabular):
    """How tightly simulated posteriors gather round the truth.

    Attributes
    ----------
    sizes : ndarray
        The sample sizes n.
    radius : ndarray
        The distance from the true θ within which 90% of the posterior lies: one row
        a replicate, one column a size. Consistency drives it to 0. It is good to about
        1%.
    covered, prior_outside
        The range of θ integrated over, and the prior mass that this leaves out.
    """

    sizes: NDArray[np.int64]
    radius: Floats
    covered: tuple[float, float]
    prior_outside: float

    def _table(self) -> tuple[str, list[list[str]]]:
        quartiles = np.quantile(self.radius, [0.25, 0.5, 0.75], axis=0).T
        rows = [["n", "median", "quartiles"]]
        for n, row in zip(self.sizes, quartiles, strict=True):
            low, median, high = (float(f"{radius:.2g}") for radius in row)
            rows.append([f"{n}", f"{median:g}", f"{low:g} to {high:g}"])
        return (
            f"Radius of 90% of the posterior, {len(self.radius)} replicates\n"
            f"Covers θ from {self.covered[0]:.3g} to {self.covered[1]:.3g}; "
            f"prior mass outside: {self.prior_outside:.1g}"
        ), rows

    def plot(self) -> "Figure":
        """Draw each replicate's radius against n, with the median. Needs Matplotlib."""
        from ... import plots

        fig, ax = plots.figure()
        lines = ax.loglog(self.sizes, self.radius.T, color=plots.SKY, linewidth=0.7)
        lines[0].set_label("one replicate")
        median = np.median(self.radius, axis=0)
        ax.plot(self.sizes, median, "o-", color=plots.BLACK, label="median")
        ax.set(xlabel="sample size n", ylabel="radius of 90% of the posterior")
        plots.legend(fig)
        return fig


def simulate(
    search: Search,
    seeds: Floats,
    sizes: NDArray[np.int64],
    replicates: int,
    rng: np.random.Generator,
    oscillates: bool,
) -> Concentration:
    """Follow some growing samples, starting from the nodes ``seeds``."""
    prior, truth = search.prior, search.family.truth
    x = _draw(truth, rng.random((replicates, sizes[-1])))
    # One rough likelihood may hide its peaks between the nodes. Twenty rarely all do,
    # so a small simulation is joined by pilot samples that serve to shape the grid.
    rows, length = max(_PILOT[0] - replicates, 0), min(_PILOT[1], sizes[-1])
    pilot = np.vstack([x[:, :length], _draw(truth, rng.random((rows, length)))])

    seeds = np.concatenate([seeds, [truth.theta], prior.ppf(_PRIOR_LEVELS)])
    seeds = seeds[np.isfinite(seeds) & (seeds >= prior.low) & (seeds <= prior.high)]
    member = lru_cache(1000)(search.family.member)  # SciPy is slow to freeze a law
    carried, radius = seeds, np.empty((replicates, len(sizes)))
    # Small samples need the most nodes and large ones cost the most at each, so a size
    # inherits only the nodes that mattered to the one before.
    stages = list(enumerate(sizes.tolist()))
    if oscillates and _BROAD_PEAKS < sizes[0] < _NO_FAR_PEAKS:
        stages.insert(0, (0, _BROAD_PEAKS))  # its radii are overwritten
    for column, n in stages:
        samples = (pilot if n <= length else x)[:, :n]
        theta, masses = _resolve(member, prior, samples, np.union1d(seeds, carried))
        offsets = theta - truth.theta
        radius[:, column] = [_radius(offsets, row) for row in masses.T[:replicates]]
        held = masses.max(axis=1) > _CARRIED_MASS
        carried = np.append(theta[:-1][held], theta[1:][held])

    outside = float(prior.cdf(theta[0]) + prior.sf(theta[-1]))
    covered = float(theta[0]), float(theta[-1])
    return Concentration(read_only(sizes), read_only(radius), covered, outside)


def _draw(truth: Member, uniforms: Floats) -> Floats:
    x = truth.ppf(uniforms)
    # A rare draw rounds on to a pole at an end of the support; move it just inside.
    stuck = ~np.isfinite(truth.logpdf(x))
    x[stuck] = np.nextafter(x[stuck], truth.ppf(np.array([0.5])))
    if stuck.sum() > 0.01 * x.size or not np.isfinite(truth.logpdf(x)).all():
        raise ValueError(f"draws from {truth.name} round on to a pole or a zero")
    return x


def _resolve(
    member: Callable[[float], Member], prior: Distribution, x: Floats, theta: Floats
) -> tuple[Floats, Floats]:
    """Nodes that resolve the posterior of each row of x, and the masses between."""
    n = x.shape[1]

    def log_likelihoods(thetas: Floats) -> Floats:
        rows = np.full((len(thetas), len(x)), -np.inf)
        for i in progress(range(len(thetas)), f"n = {n}"):
            with suppress(ArithmeticError, ValueError):  # undefined at this θ
                rows[i] = member(thetas[i]).logpdf(x).sum(axis=1)
        return np.where(rows < np.inf, rows, -np.inf)

    logs = log_likelihoods(theta)
    while True:
        masses, errors = _cells(theta, logs, prior)
        middle = theta[:-1] / 2 + theta[1:] / 2
        divisible = (middle > theta[:-1]) & (middle < theta[1:])
        split = np.flatnonzero((errors > _CELL_ERROR) & divisible)
        if not len(split):
            return theta, masses
        if len(theta) + len(split) > _MAX_NODES:
            raise ValueError(
                f"at n = {n} the likelihood has more peaks than {_MAX_NODES:,} values "
                f"of θ can follow; start sizes past {max(n, _NO_FAR_PEAKS)}, or narrow "
                "the prior"
            )
        theta = np.insert(theta, split + 1, middle[split])
        logs = np.insert(logs, split + 1, log_likelihoods(middle[split]), axis=0)


def _cells(theta: Floats, logs: Floats, prior: Distribution) -> tuple[Floats, Floats]:
    """Each posterior's mass between nodes, and the worst that a cell may be out by."""
    width, mass = np.diff(theta), prior.mass(theta[:-1], theta[1:])
    by_density = prior.logpdf(theta[:-1] + width / 2) + np.log(width)
    # Differences of the cdf cancel in a tiny cell, and underflow far in a tail.
    by_density = np.fmin(by_density, np.log(_LEAST_MASS))
    log_prior = np.where(mass > _LEAST_MASS, np.log(mass), by_density)[:, None]
    left, right = logs[:-1], logs[1:]
    log_masses = log_prior + np.logaddexp(left, right) - np.log(2)
    log_total = log_sum(log_masses)

    # A peak inside a cell can rise as steeply as the cells on both sides of it.
    slope = np.abs(right - left) / width[:, None]
    slope = np.pad(slope, [(1, 1), (0, 0)], constant_values=np.inf)
    rise = np.fmin(slope[:-2], slope[2:]) * width[:, None]
    ceiling = np.maximum(left, right) + np.where(np.isfinite(rise), rise, 0)
    share = log_prior - log_total
    highest = np.exp(np.minimum(ceiling + share, 50))
    errors = highest - np.exp(np.minimum(left, right) + share)
    return np.exp(log_masses - log_total), errors.max(axis=1)


def _radius(offsets: Floats, masses: Floats) -> float:
    cdf, radii = np.append(0, masses.cumsum()), np.sort(np.abs(offsets))
    within = np.interp(radii, offsets, cdf) - np.interp(-radii, offsets, cdf)
    return float(np.interp(_LEVEL, within, radii))
