"""The members of a user's family, and how far each lies from the truth."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.integrate import IntegrationWarning
from scipy.stats import rv_continuous

from ... import oscillations
from ..._core.inputs import Floats
from ..._core.laws import Distribution, evaluate
from ..._core.panels import CHEBYSHEV, TO_CHEBYSHEV, Panels
from ...distances import squared_root_gap

_TAILS = np.array([1e-10, 1e-8, 1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2])
_LEVELS = np.concatenate([_TAILS, [0.5], 1 - _TAILS])
_OCTAVES = 4.0 ** np.arange(-20, 31)
_POWERS_OF_4 = np.concatenate([-_OCTAVES, [0], _OCTAVES])
_OCTILES = np.arange(1, 8) / 8
# True cdf levels, in golden-ratio steps so that no wave has a node at all of them.
_PROBES = np.arange(1, 13) * (math.sqrt(5) - 1) / 2 % 1
_UNDERFLOW = 745.0  # minus the log of the least double
_MASS_ERROR = 1e-5  # tuned: a hundredth of the least cdf gap that a step may leave
_TAIL_MASS = 1e-6  # tuned: the panels do not follow oscillations in lighter tails
# A cdf needs the integral up to every node, so each panel is interpolated.
_FRACTIONS = np.clip(CHEBYSHEV, 1e-9, 1 - 1e-9)
_ANTIDERIVATIVES = chebyshev.chebint(TO_CHEBYSHEV, lbnd=-1) / 2
_TO_RUNNING = chebyshev.chebval(2 * CHEBYSHEV - 1, _ANTIDERIVATIVES)
_PANEL_ERROR = 1e-8  # tuned: the errors of many panels then stay under a gap of 1e-7
_MAX_PANELS = 30_000  # some 20,000 oscillations


@contextmanager
def extremes_expected() -> Iterator[None]:
    """Silence a model that is pushed to extreme x and θ; its total mass is checked."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.simplefilter("ignore", IntegrationWarning)
        yield


def _has_quantiles(source: Any) -> bool:
    """Whether a law has its own formula for quantiles.

    SciPy documents ``_ppf`` as the method that a subclass overrides. Without it, a
    quadrature is nested in a root search, which is slow and fails on oscillations.
    """
    classes = type(getattr(source, "dist", source)).__mro__
    own = takewhile(lambda kind: kind is not rv_continuous, classes)
    return rv_continuous not in classes or any("_ppf" in vars(kind) for kind in own)


class Member:
    """The law ``model(theta)``: a SciPy distribution, or a density on ``support``."""

    def __init__(
        self, model: Callable[[float], Any], theta: float, support: tuple[float, float]
    ) -> None:
        self.theta, self.name = theta, f"model({theta:.6g})"
        self.low, self.high = support
        try:
            self._source = source = model(np.float64(theta))
        except TypeError as error:
            raise TypeError(f"model must be a function of θ alone: {error}") from error
        self._law = None
        if hasattr(source, "support") or not callable(source):
            self._law = Distribution(self.name, source)
            if self._law.low < self.low or self._law.high > self.high:
                raise ValueError(f"{self.name} has mass outside support; truncate it")
            self.low, self.high = self._law.low, self._law.high
        self.has_cdf = self._law is not None and _has_quantiles(source)

    def pdf(self, x: Floats) -> Floats:
        if self._law:
            return np.exp(self._law.logpdf(x))
        inside = (x >= self.low) & (x <= self.high)
        values = np.zeros(x.shape)
        values[inside] = evaluate(self.name, self._source, x[inside])
        if (values < -1e-12).any():
            place = x[values < -1e-12][0]
            raise ValueError(f"{self.name} is negative at {place:.6g}; is support set?")
        # Far out, a formula may give inf * 0. The test of total mass catches the rest.
        return np.fmax(values, 0)

    def logpdf(self, x: Floats) -> Floats:
        return self._law.logpdf(x) if self._law else np.log(self.pdf(x))

    def cdf(self, x: Floats) -> Floats:
        assert self._law
        return self._law.cdf(x)

    def ppf(self, q: Floats) -> Floats:
        if self._law and self.has_cdf:
            return self._law.ppf(q)
        coarse = _mesh([self], np.empty(0)).panels.split(8)
        mesh = resolve([self], coarse.edges)
        cdf = np.maximum.accumulate(mesh.cdfs()[0])
        return np.interp(q * cdf[-1], cdf, mesh.x.ravel())

    def landmarks(self) -> Floats:
        """Edges between which the mass is unlikely to hide."""
        guesses = (
            self.ppf(_LEVELS)
            if self.has_cdf
            else [_POWERS_OF_4, self.theta + _POWERS_OF_4]
        )
        edges = np.append(np.clip(guesses, self.low, self.high), [self.low, self.high])
        return np.where(np.abs(edges) < 1e-280, 0, edges)[np.abs(edges) < 1e300]


@dataclass(frozen=True)
class Mesh:
    """Densities on common panels. Arrays run over density, panel and node.

    What the nodes cannot follow (a pole, or an infinite tail) is a *lump*: a panel with
    zero ``heights``, whose mass in ``lumps`` comes from the cdf if there is one.
    """

    panels: Panels
    heights: Floats
    lumps: Floats

    @property
    def x(self) -> Floats:
        return self.panels.points(_FRACTIONS)

    def integral(self, integrand: Callable[[Floats], Floats]) -> float:
        """Integrate a function of the densities' values that scales as they do."""
        smooth = integrand(self.heights) @ _TO_RUNNING[:, -1] @ self.panels.width
        return float(smooth + integrand(self.lumps).sum())

    def cdfs(self) -> Floats:
        """Each density's cdf at all the nodes, in increasing order."""
        running = self.heights @ _TO_RUNNING * self.panels.width[:, None]
        running += self.lumps[:, 1:-1, None] * _FRACTIONS
        masses = running[..., -1]
        before = self.lumps[:, :1] + masses.cumsum(axis=1) - masses
        return (running + before[..., None]).reshape(len(running), -1)


class Comparison(NamedTuple):
    """One member beside the truth."""

    theta: float
    weak: float
    hellinger: float
    oscillations: int
    # How far each octile has moved. Unlike the distances it keeps growing when the laws
    # no longer overlap, so it shows the way to a narrow dip.
    shift: Floats

    @property
    def separation(self) -> float:
        return float(self.shift @ self.shift)


class Family:
    """A model with its true member."""

    def __init__(
        self,
        model: Callable[[float], Any],
        theta_star: float,
        support: tuple[float, float],
    ) -> None:
        self._model, self._support = model, support
        self.truth = self.member(theta_star)
        mesh = _mesh([self.truth], np.empty(0))
        cdf = mesh.cdfs()[0].reshape(len(mesh.panels), -1)
        held = mesh.panels[(cdf[:, -1] > 1e-12) & (cdf[:, 0] < cdf[-1, -1] - 1e-12)]
        self._edges = held.edges
        self._probes = np.interp(_PROBES, np.maximum.accumulate(cdf.flat), mesh.x.flat)
        self._true_signature = self._signature(model(np.float64(theta_star)))

    def member(self, theta: float) -> Member:
        return Member(self._model, theta, self._support)

    def misfit(self, theta: Floats, at_once: bool) -> Floats:
        """A distance from the truth that needs no integral, and is 0 at an alias.

        With ``at_once``, the model is given all the θ in one column.
        """
        values = np.full((len(theta), len(self._true_signature)), np.nan)
        if at_once:
            values[:] = self._signature(self._model(theta[:, None]))  # type: ignore[arg-type]
        for i in () if at_once else range(len(theta)):
            with suppress(ArithmeticError, ValueError):  # undefined at this θ
                values[i] = self._signature(self._model(theta[i]))
        gaps = np.where(
            values == self._true_signature, 0, values - self._true_signature
        )
        # Where a density vanishes, count the gap that would make it underflow.
        gaps = np.nan_to_num(gaps, nan=_UNDERFLOW, posinf=_UNDERFLOW, neginf=_UNDERFLOW)
        return np.log1p(gaps.clip(-1e100, 1e100) ** 2).mean(axis=1)

    def _signature(self, source: Any) -> Floats:
        """The log density at the probes, and the ends of the support if it has any."""
        if not hasattr(source, "support"):
            return np.log(source(self._probes) + 0 * self._probes)
        logs = source.logpdf(self._probes)
        ends = [np.broadcast_to(end, logs[..., :1].shape) for end in source.support()]
        return np.concatenate([logs, *(ends / np.ptp(self._probes))], axis=-1)

    def compare(self, theta: float) -> Comparison:
        mesh = _mesh([self.member(theta), self.truth], self._edges)
        F, G = mesh.cdfs()

        f, g = mesh.heights.reshape(2, -1)
        seen = (np.abs(F + G - 1) < 1 - _TAIL_MASS) & (f + g > 0)
        f, g = np.pad(f[seen], 1), np.pad(g[seen], 1)
        count = oscillations.count(lambda _: f, lambda _: g, np.arange(len(f)))

        x = mesh.x.ravel()
        own, true = (np.interp(_OCTILES, np.maximum.accumulate(c), x) for c in (F, G))
        shift = np.clip((own - true) / (np.ptp(true) + 1e-300), -1e50, 1e50)
        weak = min(float(np.abs(F - G).max()), 1)
        hellinger = math.sqrt(min(mesh.integral(_squared_gap), 2))
        return Comparison(theta, weak, hellinger, count, shift)


def _squared_gap(pair: Floats) -> Floats:
    larger = pair.max(axis=0)
    return squared_root_gap(larger, np.log(np.fmax(pair.min(axis=0) / larger, 0)))


def _mesh(members: list[Member], known: Floats) -> Mesh:
    """Resolve the members, looking harder if some of the first's mass is missing."""
    first = members[0]
    edges = first.landmarks()
    if not len(edges) or np.ptp(np.append(known, edges)) == 0:
        raise ValueError(f"{first.name} is too narrow or too wide for floating point")
    for attempt in range(3):
        mesh = resolve(members, np.append(known, edges))
        mass = mesh.integral(lambda values: values[0])
        if first.has_cdf or mass > 1 - _MASS_ERROR:
            break
        if 0 < mass < 0.01:  # a node has touched the flank of a narrow peak
            peak = mesh.x.flat[mesh.heights[0].argmax()]
            edges = np.append(
                edges, np.clip(peak + _POWERS_OF_4, first.low, first.high)
            )
        elif attempt == 0:
            edges = Panels.between(edges).split(64).edges
        else:
            break
    if abs(mass - 1) <= _MASS_ERROR:
        return mesh
    raise ValueError(
        f"{first.name} integrates to {mass:.6g}, not 1 (NaN counts as 0); normalise "
        "it, set support to fit it, or give it as a scipy.stats distribution"
    )


class TooRough(ValueError):
    """A density has more detail than the panels allowed can follow."""


def resolve(densities: list[Member], edges: Floats) -> Mesh:
    """Cut the panels between the edges until a polynomial fits each density on each."""
    panels = Panels.between(edges)
    spare = _MAX_PANELS
    last_round = 8 if all(density.has_cdf for density in densities) else 100
    parts, values, stuck = [], [], []
    for rounds in range(last_round + 1):
        x = panels.points(_FRACTIONS)
        heights = np.array([density.pdf(x) for density in densities])
        ripple = np.abs(heights @ TO_CHEBYSHEV[-3:].T).sum(axis=2).max(axis=0)
        rough = ~(ripple * panels.width <= _PANEL_ERROR)  # NaN at a pole is rough too
        divisible = panels.width > 1e-13 * np.abs(panels.low) + 1e-280
        again = rough & divisible & (rounds < last_round)
        parts.append(panels[~again])
        values.append(heights[:, ~again])
        stuck.append(rough[~again])
        remaining = np.count_nonzero(again)
        if not remaining:
            break
        # A few rough panels mean jumps or poles, which big steps reach sooner.
        panels = panels[again].split(32 if remaining <= 8 else 4)
        panels = panels[panels.width > 0]
        spare -= len(panels)
        if spare < 0:
            raise TooRough(
                "model gives a density that cannot be integrated. Set support if its "
                "formula holds only on an interval; otherwise it oscillates too often"
            )

    panels = parts[0].join(*parts[1:])
    order = np.argsort(panels.low)
    panels, heights = panels[order], np.concatenate(values, axis=1)[:, order]
    lumped = np.concatenate([[True], np.concatenate(stuck)[order], [True]])
    low = np.concatenate([[-np.inf], panels.low, panels.high[-1:]])
    high = np.append(low[1:], np.inf)
    ends = np.array([low[lumped], high[lumped]])
    lumps = np.zeros((len(densities), len(low)))
    for row, density in enumerate(densities):
        if density.has_cdf:
            lumps[row, lumped] = np.ptp(density.cdf(ends), axis=0)
    heights[:, lumped[1:-1]] = 0
    return Mesh(panels, heights, lumps)
