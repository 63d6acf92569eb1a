"""The members of a user's family, and how far each lies from the truth."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
from scipy.integrate import IntegrationWarning
from scipy.stats import rv_continuous

from posterior_consistency import oscillations
from posterior_consistency._distribution import Distribution
from posterior_consistency._functions import evaluate
from posterior_consistency._inputs import Floats
from posterior_consistency.diagnostics.family._mesh import Mesh, resolve
from posterior_consistency.distances import squared_root_gap
from posterior_consistency.quadrature import Panels

_TAILS = np.array([1e-10, 1e-8, 1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2])
_LEVELS = np.concatenate([_TAILS, [0.5], 1 - _TAILS])
_OCTAVES = 4.0 ** np.arange(-20, 31)
_LADDER = np.concatenate([-_OCTAVES, [0], _OCTAVES])
_OCTILES = np.arange(1, 8) / 8
# True cdf levels, in golden-ratio steps so that no wave has a node at all of them.
_PROBES = np.arange(1, 13) * (math.sqrt(5) - 1) / 2 % 1
_UNDERFLOW = 745.0  # minus the log of the least double
_MASS_ERROR = 1e-5


@contextmanager
def extremes_expected() -> Iterator[None]:
    """Silence a model that is pushed to extreme x and θ; its total mass is checked."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.simplefilter("ignore", IntegrationWarning)
        yield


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
        # SciPy's fallback for a missing quantile function nests a quadrature in a root
        # search, which is slow and fails on oscillations.
        kind = type(getattr(source, "dist", source))
        fallback = getattr(kind, "_ppf", None) is rv_continuous._ppf  # not overridden
        self.has_cdf = self._law is not None and not fallback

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
        mesh = resolve([self], np.append(coarse.low, coarse.high[-1]))
        cdf = np.maximum.accumulate(mesh.cdfs()[0])
        return np.interp(q * cdf[-1], cdf, mesh.x.ravel())

    def landmarks(self) -> Floats:
        """Edges between which the mass is unlikely to hide."""
        guesses = self.ppf(_LEVELS) if self.has_cdf else [_LADDER, self.theta + _LADDER]
        edges = np.append(np.clip(guesses, self.low, self.high), [self.low, self.high])
        return np.where(np.abs(edges) < 1e-280, 0, edges)[np.abs(edges) < 1e300]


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
        self._edges = np.append(held.low, held.high[-1:])
        self._probes = np.interp(_PROBES, np.maximum.accumulate(cdf.flat), mesh.x.flat)
        self._true_marks = self._marks(model(np.float64(theta_star)))

    def member(self, theta: float) -> Member:
        return Member(self._model, theta, self._support)

    def misfit(self, theta: Floats, at_once: bool) -> Floats:
        """A distance from the truth that needs no integral, and is 0 at an alias.

        With ``at_once``, the model is given all the θ in one column.
        """
        marks = np.full((len(theta), len(self._true_marks)), np.nan)
        if at_once:
            marks[:] = self._marks(self._model(theta[:, None]))  # type: ignore[arg-type]
        for i in () if at_once else range(len(theta)):
            with suppress(ArithmeticError, ValueError):  # undefined at this θ
                marks[i] = self._marks(self._model(theta[i]))
        gaps = np.where(marks == self._true_marks, 0, marks - self._true_marks)
        # Where a density vanishes, count the gap that would make it underflow.
        gaps = np.nan_to_num(gaps, nan=_UNDERFLOW, posinf=_UNDERFLOW, neginf=_UNDERFLOW)
        return np.log1p(gaps.clip(-1e100, 1e100) ** 2).mean(axis=1)

    def _marks(self, source: Any) -> Floats:
        """The log density at the probes, and the ends of the support if it has any."""
        if not hasattr(source, "support"):
            return np.log(source(self._probes) + 0 * self._probes)
        logs = source.logpdf(self._probes)
        ends = [np.broadcast_to(end, logs[..., :1].shape) for end in source.support()]
        return np.concatenate([logs, *(ends / np.ptp(self._probes))], axis=-1)

    def compare(self, theta: float) -> Comparison:
        mesh = _mesh([self.member(theta), self.truth], self._edges)
        F, G = mesh.cdfs()

        # The panels do not follow oscillations in tails that hold next to no mass.
        f, g = mesh.heights.reshape(2, -1)
        seen = (np.abs(F + G - 1) < 1 - 1e-6) & (f + g > 0)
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
            edges = np.append(edges, np.clip(peak + _LADDER, first.low, first.high))
        elif attempt == 0:
            edges = np.append(Panels.between(edges).split(64).low, edges.max())
        else:
            break
    if abs(mass - 1) <= _MASS_ERROR:
        return mesh
    raise ValueError(
        f"{first.name} integrates to {mass:.6g}, not 1 (NaN counts as 0); normalise "
        "it, set support to fit it, or give it as a scipy.stats distribution"
    )
