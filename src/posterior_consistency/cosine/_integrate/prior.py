"""A prior, cut into panels on which its density is smooth."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rv_histogram

from ..._core.inputs import Floats, Mask
from ..._core.laws import Distribution
from ..._core.logs import log_sum
from ..._core.panels import CHEBYSHEV, NODES, TO_CHEBYSHEV, WEIGHTS, Panels

MAX_START = 1e9  # further out, rounding of theta * x spoils the likelihood
FAR = 2.0**332  # about 1e100; beyond it the tail is extrapolated
SLIVER = 1e-10  # on a panel this narrow, relative to theta, the density counts as flat
_NEAR_ZERO = 2.0**-890
_MAX_PANELS = 50_000  # tuned: about a second's work
_MAX_LIGHT = 100  # tuned: hidden spikes that may share less than _UNACCOUNTED
_UNACCOUNTED = 1e-8  # prior mass that may go missing: the accuracy of the results
_CDF_ROUNDING = 1e-14  # tuned: some tens of roundings of a number near 1
_UNDERFLOW = -650  # below this log density, SciPy may be underflowing
_LEVELS = np.array([1e-12, 1e-6, 0.01, 0.5])  # quantiles that frame a narrow law
_LIGHT = -50  # tuned: a panel of less log mass needs no care far from the likelihood
_HEAVY_TAIL = -600  # with a lower log density at FAR, a tail cannot move a mean
_NOISE_FACTOR = 20  # tuned: a spike exceeds a cdf's typical error by more
_RULE_ERROR = 1e-11  # tuned: the relative error of a smooth panel's mass
_STEEP = 30  # in logs: the most that the density may fall across one panel
# A smooth log density has Chebyshev coefficients that end below 1e-10. Where there is
# next to no mass SciPy's own error may be large, so we allow up to 1e-4, as long as
# that times the mass is lost in rounding.
_SMOOTH, _ROUGHEST, _LOST = np.log([1e-10, 1e-4, 1e-16])


class Prior:
    """The density and masses of a prior in logs, far past where its cdf underflows."""

    def __init__(self, source: Any) -> None:
        self.law = law = Distribution("prior", source)
        if law.low < 0 and law.cdf(0) > 0:
            raise ValueError(
                f"prior has mass {law.cdf(0):.3g} below 0, where theta cannot lie"
            )
        if law.low > MAX_START:
            raise ValueError("prior has its mass past the limit of theta = 1e9")
        self.low, self.high = max(law.low, 0), law.high
        self._fit_tail()
        # No cdf shows a light enough component, so each is asked where it lies.
        marks = [_landmarks(part) for part in getattr(source, "components", [])]
        edges = np.concatenate([[0], 2.0 ** np.arange(333), *marks])
        with warnings.catch_warnings(action="ignore"):  # SciPy may integrate for a cdf
            panels = self._refine(self._between(edges))
            self._adopt(panels)
            if self._missing > _UNACCOUNTED:
                edges = np.append(edges, _landmarks(source))
                panels = self._refine(self._between(edges))
                self._adopt(panels)
            if isinstance(getattr(source, "dist", source), rv_histogram):
                panels = self._find_bins(panels, source.entropy())
            elif self._cdf_shows_more():
                most = _MAX_PANELS if self._missing > _UNACCOUNTED else _MAX_LIGHT
                self._adopt(self._match_cdf(panels, most))
            if self._missing > _UNACCOUNTED:  # the cdf may be the one at fault
                self._adopt(panels)
        if self._missing > _UNACCOUNTED:
            raise ValueError(
                "prior has a density that does not integrate to 1 (to within 1e-8), "
                "a spike that its cdf does not show, too many jumps, or a scale past "
                "the limit of theta = 1e9"
            )

    def log_density(self, theta: Floats) -> Floats:
        """The log density, with each pole spread evenly over its sliver."""
        values = self.law.logpdf(theta)
        if self._slivers.size:
            low, high, level = self._slivers
            index = np.maximum(np.searchsorted(low, theta, "right") - 1, 0)
            inside = (theta >= low[index]) & (theta <= high[index])
            values = np.where(inside, level[index], values)
        return np.where(values < np.inf, values, -np.inf)

    def log_mass(self, low: float, high: float, *, power: int = 0) -> float:
        """Log of the integral of theta**power against the prior over [low, high]."""
        far = self._log_tail(math.log(max(low, FAR)), high, power)
        low, high = max(low, self.low), min(high, self.edges[-1])
        if low >= high:
            return far
        first, last = np.searchsorted(self.edges, [low, high])
        edges = np.concatenate([[low], self.edges[first:last], [high]])
        if power:
            parts = self._log_masses(Panels.between(edges), power)
        else:  # only the panels at the two ends are cut short
            whole = self._panel_masses[first : max(last - 1, first)]
            ends = Panels.between(edges[:2])
            if edges.size > 2:
                ends = ends.join(Panels.between(edges[-2:]))
            parts = np.append(whole, self._log_masses(ends))
        return float(np.logaddexp(log_sum(parts), far))

    def _log_masses(self, panels: Panels, power: int = 0) -> Floats:
        theta = _inside(panels, NODES)
        logs = self.log_density(theta) + np.log(WEIGHTS)
        if power:
            logs += power * np.log(np.maximum(theta, 1e-300))
        return log_sum(logs, 1) + np.log(panels.width)

    def _between(self, edges: Floats) -> Panels:
        return Panels.between(np.clip(edges, self.low, min(self.high, FAR)))

    def _refine(self, panels: Panels) -> Panels:
        """Split panels until each is smooth or a sliver."""
        done = panels[:0]
        while len(panels) and len(done) + len(panels) < _MAX_PANELS:
            rough = self._is_rough(panels) & ~_is_sliver(panels)
            done, panels = done.join(panels[~rough]), panels[rough]
            at_zero = panels.low == 0
            towards_zero = panels.high[at_zero, None] * 2.0 ** -np.arange(129)
            graded = Panels.between(np.append(0, towards_zero))
            panels = self._split(panels[~at_zero]).join(graded)
        return done.join(panels)

    def _split(self, panels: Panels) -> Panels:
        """Cut each panel at its largest jump, to the last bit, or else in eight."""
        # At an end of the support it is most often a zero or a pole that is rough.
        rows = np.flatnonzero((panels.low > self.low) & (panels.high < self.high))
        low, high = _inside(panels[rows], CHEBYSHEV[[0, -1]]).T
        size = np.zeros(rows.size)
        while (high > np.nextafter(low, np.inf)).any():
            theta = np.linspace(low, high, 17, axis=1)
            steps = np.abs(np.diff(np.clip(self.law.logpdf(theta), -1e300, 1e300)))
            at, largest = steps.argmax(axis=1), steps.max(axis=1)
            # On a closer look a jump keeps its size, and a slope does not.
            k = np.flatnonzero(largest > size / 2)
            rows, size = rows[k], largest[k]
            low, high = theta[k, at[k]], theta[k, at[k] + 1]
        # Where the density underflows, or has a pole, it only seems to jump.
        highest = np.maximum(self.law.logpdf(low), self.law.logpdf(high))
        real = (highest > _UNDERFLOW) & (highest < np.inf)
        cut, jumps = panels[rows[real]], high[real]
        rest = panels[np.delete(np.arange(len(panels)), rows[real])].split(8)
        return rest.join(replace(cut, high=jumps), replace(cut, low=jumps))

    def _find_bins(self, panels: Panels, entropy: float) -> Panels:
        """A histogram's spike and gap can cancel in the cdf, but not in the entropy."""
        while len(panels) < _MAX_PANELS:
            panels = self._match_cdf(panels, _MAX_PANELS)
            self._adopt(panels)
            logs = self.log_density((self.edges[:-1] + self.edges[1:]) / 2)
            error = entropy + np.exp(self._panel_masses) @ np.maximum(logs, -1e3)
            if abs(error) < _UNACCOUNTED:
                return panels
            panels = self._refine(panels.split(8))
        raise ValueError("prior has bins too many or too narrow to find; widen them")

    def _cdf_shows_more(self) -> bool:
        """Whether mass is missing that the cdf has, and a slow quadrature would not."""
        if self._missing < 10 * _CDF_ROUNDING:
            return False
        end = self.low + (min(self.high, MAX_START) - self.low) * (1 - 1e-6)
        total = self.law.cdf(end) + math.exp(self.log_mass(end, math.inf))
        return bool(abs(total - 1) < self._missing / 2)

    def _match_cdf(self, panels: Panels, most: int) -> Panels:
        """Split panels until each has the mass that the cdf gives it.

        A spike or a gap between the nodes shows in no other way. If more than ``most``
        panels disagree, it is the density's own error.
        """
        self._slivers, noise = np.empty((3, 0)), _CDF_ROUNDING
        far = panels.low > MAX_START
        done, panels = panels[far], panels[~far]
        while len(panels) and len(done) + len(panels) < _MAX_PANELS:
            known = self.law.mass(panels.low, panels.high)
            excess = known - np.exp(self._log_masses(panels))
            # Errors in the cdf itself are common, and of both signs.
            under, over = np.quantile(excess, [0.25, 0.75])
            noise = max(noise, _NOISE_FACTOR * min(-under, over))
            rounding = (
                _RULE_ERROR + _CDF_ROUNDING * panels.high / panels.width
            )  # of theta
            wrong = (abs(excess) > noise + rounding * known) & ~_is_sliver(panels)
            if wrong.sum() > most:
                break
            done = done.join(panels[~wrong])
            panels = self._refine(panels[wrong].split(8))
        return done.join(panels)

    def _is_rough(self, panels: Panels) -> Mask:
        logs = self.law.logpdf(_inside(panels, CHEBYSHEV))
        log_mass = logs.max(axis=1) + np.log(panels.width)  # at most
        matters = logs.max(axis=1) > _UNDERFLOW
        # No likelihood is computed far out.
        matters &= (log_mass > _LIGHT) | (
            (panels.low > 0) & (panels.high < 2 * MAX_START)
        )
        finite = np.abs(logs).max(axis=1) < 1e100
        logs = np.where(finite[:, None], logs, 0)
        spread = np.ptp(logs, axis=1)
        noise = 1e-12 * spread * panels.high / panels.width
        noise += np.exp(np.clip(_LOST - log_mass, _SMOOTH, _ROUGHEST))
        wiggle = np.abs(logs @ TO_CHEBYSHEV[-2:].T).max(axis=1)
        steep = (spread > _STEEP) & (log_mass > _LIGHT)
        return matters & (~finite | steep | (wiggle > noise))

    def _adopt(self, panels: Panels) -> None:
        """Use these panels, and note how far their total mass is from 1."""
        panels = panels[np.argsort(panels.low)]
        self.edges = panels.edges
        slivers = panels[_is_sliver(panels)]
        self._slivers = np.empty((3, 0))
        if len(slivers):
            mass = self.law.mass(slivers.low, slivers.high)
            heavy = mass > 100 * _CDF_ROUNDING
            # Whatever a quadrature misses, its cdf puts at the end; a pole there rises.
            first, last = self.law.logpdf(_inside(slivers, CHEBYSHEV[[0, -1]])).T
            fits = (last > first + 1) | (np.log(mass / slivers.width) < first + 1)
            heavy &= (slivers.high < self.high) | fits
            level = np.log(mass[heavy] / slivers.width[heavy])
            self._slivers = np.array([slivers.low[heavy], slivers.high[heavy], level])
        self._panel_masses = self._log_masses(panels)
        self._missing = abs(math.expm1(min(self.log_mass(0, math.inf), 700)))

    def _fit_tail(self) -> None:
        """Fit c - alpha t - s log t to the log density of t = log theta, far out."""
        t = math.log(FAR) * np.array([0.25, 0.5, 1])
        logs = self.law.logpdf(np.exp(t)) + t
        self._tail = None
        if self.high > FAR and logs.min() > _HEAVY_TAIL:
            self._tail = np.linalg.solve(np.array([t**0, -t, -np.log(t)]).T, logs)

    def _log_tail(self, start: float, high: float, power: int) -> float:
        """That fit, integrated from t = start to log(high)."""
        if self._tail is None or high <= FAR or math.log(high) <= start:
            return -math.inf
        c, alpha, s = self._tail
        rate = alpha - power if abs(alpha - power) > 1e-9 else 0

        def beyond(t: float) -> float:
            # Exact for a power of theta, and for a power of log theta.
            decay = rate + (s - (rate == 0)) / t
            if rate < 0 or decay < 1e-9:
                return math.inf
            return c - rate * t - s * math.log(t) - math.log(decay)

        whole = beyond(start)
        if high == math.inf or whole == math.inf:
            return whole
        return whole + math.log(
            max(-math.expm1(beyond(math.log(high)) - whole), 1e-300)
        )


def _landmarks(source: Any) -> Floats:
    """The ends of a distribution, and some quantiles."""
    law = Distribution("prior", source)
    marks = np.append([law.low, law.high], law.quantiles(_LEVELS))
    return marks[np.isfinite(marks)]


def _inside(panels: Panels, fractions: Floats) -> Floats:
    """Points kept a few bits inside, so that a jump at an edge does not count."""
    inset = np.minimum(1e-15 * panels.high, panels.width / 2)[:, None]
    low, high = panels.low[:, None] + inset, panels.high[:, None] - inset
    return np.clip(panels.points(fractions), low, high)


def _is_sliver(panels: Panels) -> Mask:
    return (panels.width <= SLIVER * panels.high) | (panels.high <= _NEAR_ZERO)
