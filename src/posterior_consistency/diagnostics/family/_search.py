"""Where to look: outwards from the truth, as far as the prior's support goes."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.optimize.elementwise import find_minimum
from scipy.special import ndtr

from posterior_consistency._core.results import progress
from posterior_consistency._distribution import Distribution
from posterior_consistency._inputs import Floats
from posterior_consistency.diagnostics.family._members import Comparison, Family
from posterior_consistency.diagnostics.family._mesh import TooRough

PER_DECADE = 4
_DECADES_OUT = 4
_DECADES_TO_AN_END = 6
_PRIOR_LEVELS = (np.arange(32) + 0.5) / 32
_DIPS = 8
# The scan for narrow aliases. These are tuned, to cost a fraction of the rest.
_BULK_LEVELS = ndtr(np.linspace(-6, 6, 49))  # all of the prior but 2e-9
_CUTS, _SCALAR_CUTS = 128, 8  # of each step, with and without a model that broadcasts
_MOST_MINIMA, _MOST_SCALAR_MINIMA = 256, 8
_RETURN = 1e-3  # of the largest misfit so far; a lower one earns a full comparison


@dataclass
class Search:
    """Compares members with the truth, and keeps those it could not resolve."""

    family: Family
    prior: Distribution
    failures: dict[float, Exception] = field(default_factory=dict)

    def side(self, end: float) -> list[Comparison]:
        """Comparisons between the truth and one end of the support, nearest first."""
        centre = self.family.truth.theta
        if abs(end - centre) <= 1e-12 * abs(centre):
            return []
        found: list[Comparison] = []
        rough = 0
        for theta in progress(self._grid(end), "θ"):
            if point := self._compare(theta):
                found.append(point)
                rough = 0
            elif found and isinstance(self.failures[theta], TooRough):
                rough += 1
                if rough == 2:
                    break
        for refine in (self._crossings, self._dips, self._scan):
            points = {point.theta: point for point in found + refine(found)}
            found = [points[theta] for theta in sorted(points, reverse=end < centre)]
        return found

    def require_mass_at_truth(self) -> None:
        """Refuse a truth in a gap of the prior. Its density may vanish at one point."""
        centre = self.family.truth.theta
        spread = np.fmin(np.ptp(self.prior.ppf([0.25, 0.75])), 1)
        near = centre + 1e-9 * (abs(centre) or spread) * np.array([-1, 0, 1])
        if np.isneginf(self.prior.logpdf(near)).all():
            raise ValueError(
                f"prior has no mass around theta_star = {centre:.6g}, so the posterior "
                "cannot find it: use a prior whose density is positive there"
            )

    def require_coverage(self, found: list[Comparison]) -> None:
        """Refuse a model that fails on much of the prior, other than by roughness."""
        faults = [
            theta
            for theta in self.prior.ppf(_PRIOR_LEVELS)
            if not isinstance(self.failures.get(theta), TooRough | None)
        ]
        if not found and not self.failures:
            raise ValueError("prior is too narrow for floating point to tell θ apart")
        if len(faults) > len(_PRIOR_LEVELS) / 4 or not found:
            theta = faults[len(faults) // 2] if faults else next(iter(self.failures))
            raise ValueError(
                f"model fails on much of the prior. At θ = {theta:.6g}: "
                f"{self.failures[theta]}"
            )

    def _compare(self, theta: float) -> Comparison | None:
        try:
            return self.family.compare(theta)
        except (ArithmeticError, ValueError) as error:
            self.failures[theta] = error
            return None

    def _grid(self, end: float) -> Floats:
        """Geometric steps from the truth and up to a finite end, and some quantiles."""
        centre = self.family.truth.theta
        sign, length = math.copysign(1, end - centre), abs(end - centre)
        quantiles = self.prior.ppf(_PRIOR_LEVELS)
        scale = max(quantiles[24] - quantiles[7], 1e-3 * abs(centre)) or 1.0
        first = self._first_step(sign * min(scale, length / 2))
        last = min(length / 2, 10**_DECADES_OUT * max(scale, abs(centre), 1))
        # The mirror image is the commonest alias, and may sit in a very narrow dip.
        parts = [centre + sign * _steps(first, last), quantiles, np.array([-centre])]
        if math.isfinite(end):
            near_end = _steps(length / 10**_DECADES_TO_AN_END, length / 2)[:-1]
            parts.append(end - sign * near_end)
        outward = np.unique(sign * np.concatenate(parts))
        return sign * outward[(outward > sign * centre) & (outward < sign * end)]

    def _first_step(self, scale: float) -> float:
        """Shrink a step until the family barely notices it."""
        centre, resolved = self.family.truth.theta, False
        for step in scale / 10.0 ** np.arange(2, 16):
            point = self._compare(centre + step)
            if (point.weak < 1e-4) if point else resolved:
                break
            resolved = resolved or bool(point)
        return abs(step)

    def _crossings(self, found: list[Comparison]) -> list[Comparison]:
        """Where the octiles pass from one side of the true ones to the other."""
        pairs = [
            (a, b)
            for a, b in pairwise(found)
            if a.shift @ b.shift < 0 and _may_lead_to_alias(a) and _may_lead_to_alias(b)
        ]
        return [self._crossing(*pair) for pair in pairs[:_DIPS]]

    def _crossing(self, a: Comparison, b: Comparison) -> Comparison:
        seen = {0.0: a, 1.0: b}

        def alignment(u: float) -> float:
            if u not in seen:
                seen[u] = self._compare(a.theta + (b.theta - a.theta) * u) or b
            return float(seen[u].shift @ a.shift)

        return seen[brentq(alignment, 0, 1, maxiter=40, disp=False)]

    def _dips(self, found: list[Comparison]) -> list[Comparison]:
        """The bottoms of the nearest dips, which may touch the truth between steps."""
        triples = [
            (a, b, c)
            for a, b, c in zip(found, found[1:], found[2:], strict=False)
            if b.separation < min(a.separation, c.separation)
            and b.separation < 0.95 * max(a.separation, c.separation)
            and _may_lead_to_alias(b)
        ]
        return [self._bottom(*triple) for triple in triples[:_DIPS]]

    def _bottom(self, a: Comparison, b: Comparison, c: Comparison) -> Comparison:
        width = c.theta - a.theta
        seen = {(point.theta - b.theta) / width: point for point in (a, b, c)}
        bracket = tuple(seen)

        def separation(u: float) -> float:
            if u not in seen:
                seen[u] = self._compare(b.theta + width * u) or a
            return seen[u].separation

        best = minimize_scalar(separation, bracket, tol=1e-8, options={"maxiter": 40})
        return seen[best.x]

    def _scan(self, found: list[Comparison]) -> list[Comparison]:
        """Aliases that leave no trace at the steps, sought by misfit on a fine grid."""
        if len(found) < 3:
            return []
        steps = np.array([point.theta for point in found])
        some = steps[:: len(steps) // 3]
        best = None
        with suppress(Exception):  # the model is only promised to take one θ at a time
            together, apart = (self.family.misfit(some, way) for way in (True, False))
            if np.allclose(together, apart, rtol=1e-6, atol=0):
                best = self._least_misfits(steps, at_once=True)
        if best is None:
            best = self._least_misfits(steps, at_once=False)
        return [point for point in map(self._compare, best) if point]

    def _least_misfits(self, steps: Floats, at_once: bool) -> Floats:
        misfit = partial(self.family.misfit, at_once=at_once)
        knots = np.append(self.prior.ppf(_BULK_LEVELS), steps if at_once else [])
        knots = np.unique(knots[~np.isnan(knots)].clip(steps.min(), steps.max()))
        cuts = _CUTS if at_once else _SCALAR_CUTS
        theta = np.linspace(knots[:-1], knots[1:], cuts, endpoint=False).T.ravel()
        theta = np.append(theta, knots[-1:])[:: 1 if steps[0] < steps[1] else -1]

        values = misfit(theta)
        a, b, c = values[:-2], values[1:-1], values[2:]
        # A shallower minimum is rounding noise, or is broad enough for the steps.
        dips = 1 + np.flatnonzero((b < a) & (b <= c) & (b < 0.9999 * np.maximum(a, c)))
        most = _MOST_MINIMA if at_once else _MOST_SCALAR_MINIMA
        dips = np.sort(dips[np.argsort(values[dips])[:most]])
        if not len(dips):
            return theta[dips]
        bracket = np.sort([theta[dips - 1], theta[dips], theta[dips + 1]], axis=0)
        least = find_minimum(misfit, bracket, tolerances={"xrtol": 1e-13}, maxiter=40)
        share = least.f_x / np.maximum.accumulate(values)[dips]
        order = np.argsort(
            np.maximum(share, 1e-12), kind="stable"
        )  # ties go by distance
        return least.x[order][share[order] < _RETURN][:_DIPS]


def _may_lead_to_alias(point: Comparison) -> bool:
    """Not a match already, and not a mere ripple of a fast oscillation."""
    return point.weak > max(1e-7, point.hellinger**2 / 50)


def _steps(first: float, last: float) -> Floats:
    decades = math.log10(last) - math.log10(first)
    return np.geomspace(first, last, min(round(PER_DECADE * decades) + 1, 200))
