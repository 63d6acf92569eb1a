"""The search outwards from the truth, and what counts as trouble along it."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import label
from scipy.optimize import brentq, minimize_scalar
from scipy.optimize.elementwise import find_minimum
from scipy.special import ndtr

from ..._core.inputs import Floats
from ..._core.laws import Distribution
from ..._core.results import progress
from ._members import Comparison, Family, TooRough

# The reach of the search, as the docstring of `diagnose` states it.
_PER_DECADE, _DECADES_OUT, _DECADES_TO_AN_END = 4, 4, 6
_FIRST_GAP = 1e-4  # tuned: the first step leaves a cdf gap below this
_PRIOR_LEVELS = (np.arange(32) + 0.5) / 32
_BESIDE = 1e-9  # tuned: a narrower gap in the prior is taken for a single zero
_DIPS = 8  # tuned: the nearest few of a periodic family stand for the rest
_DIP, _SCAN_DIP = 0.95, 0.9999  # tuned: a minimum is this far below its neighbours
# The scan for narrow aliases. These are tuned, to cost a fraction of the rest.
_BULK_LEVELS = ndtr(np.linspace(-6, 6, 49))  # all of the prior but 2e-9
_CUTS, _SCALAR_CUTS = 128, 8  # of each step, with and without a model that broadcasts
_MOST_MINIMA, _MOST_SCALAR_MINIMA = 256, 8
_RETURN = 1e-3  # of the largest misfit so far; a lower one earns a full comparison
# The rules for a flag, as `diagnose` states them. Each is a ratio, and is tuned.
_RETURNED, _CLOSE, _MISMATCH = 1e-4, 0.1, 1e-3
_RIPPLE = 0.02  # of the squared Hellinger distance: a cdf gap that a fast wave leaves
_NOISE = 1e-7  # of a computed weak distance
_IDENTICAL = 1e-14  # the rounding of a cdf

_Kind = Literal["oscillation", "alias"]
_Gap = Literal["closed", "closing", "near miss"]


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
        near = centre + _BESIDE * (abs(centre) or spread) * np.array([-1, 0, 1])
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
            if (point.weak < _FIRST_GAP) if point else resolved:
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
            and b.separation < _DIP * max(a.separation, c.separation)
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
        dips = 1 + np.flatnonzero(
            (b < a) & (b <= c) & (b < _SCAN_DIP * np.maximum(a, c))
        )
        most = _MOST_MINIMA if at_once else _MOST_SCALAR_MINIMA
        dips = np.sort(dips[np.argsort(values[dips])[:most]])
        if not len(dips):
            return theta[dips]
        bracket = np.sort([theta[dips - 1], theta[dips], theta[dips + 1]], axis=0)
        least = find_minimum(misfit, bracket, tolerances={"xrtol": 1e-13}, maxiter=40)
        share = least.f_x / np.maximum.accumulate(values)[dips]
        # Ties go by distance.
        order = np.argsort(np.maximum(share, 1e-12), kind="stable")
        return least.x[order][share[order] < _RETURN][:_DIPS]


def _may_lead_to_alias(point: Comparison) -> bool:
    """Not a match already, and not a mere ripple of a fast oscillation."""
    return point.weak > max(_NOISE, _RIPPLE * point.hellinger**2)


def _steps(first: float, last: float) -> Floats:
    decades = math.log10(last) - math.log10(first)
    return np.geomspace(first, last, min(round(_PER_DECADE * decades) + 1, 200))


@dataclass(frozen=True)
class Flag:
    """The parameter at which the cdfs come closest, in one troubled stretch.

    Attributes
    ----------
    kind : str
        ``"oscillation"`` if the densities stay apart there, and ``"alias"`` if they
        come close too, so that the parameter is not identified.
    gap : str
        What becomes of the gap between the cdfs. It is ``"closed"`` if it is below
        1e-6, and ``"closing"`` if it is still falling where the search ends. Otherwise
        the flag is a ``"near miss"``: no threat to consistency if the gap gets no
        smaller, though it takes some ``weak**-2`` observations for a cdf to show it.
    theta, weak, hellinger, oscillations
        As in :class:`Report`.
    """

    kind: _Kind
    gap: _Gap
    theta: float
    weak: float
    hellinger: float
    oscillations: int

    def __str__(self) -> str:
        lines = [f"{self.kind.capitalize()} at θ = {self.theta:.5g}"]
        if self.gap == "closed":
            lines.append("cdf gap below 1e-06")
        elif self.gap == "closing":
            lines.append(f"cdf gap {self.weak:.1g}, and still closing")
        else:
            lines.append(f"a near miss: cdf gap {self.weak:.1g} at its least")
            lines.append(f"(hidden in the cdf until n ≈ {self.weak**-2:.0e})")
        if self.kind == "oscillation":
            counted = f"{self.oscillations:,} oscillations"
            lines.append(f"Hellinger {self.hellinger:.2g}, {counted}")
        return "\n  ".join(lines)


def came_back(weak: Floats, share: float) -> NDArray[np.bool_]:
    """Where, on the way out, the weak distance is below a share of its peak so far."""
    return weak + _NOISE < share * np.maximum.accumulate(weak)


def find_flags(side: list[Comparison]) -> list[Flag]:
    """The flags among comparisons that run outwards from the truth."""
    if not side:
        return []
    weak, hellinger, counts = np.array([point[1:4] for point in side]).T
    peak = np.maximum.accumulate(weak)
    apart = hellinger > _CLOSE * np.maximum.accumulate(hellinger)

    # d_h² ≤ 4 × oscillations × weak, so this takes hundreds of oscillations.
    mismatched = weak + _NOISE < _MISMATCH * hellinger**2
    close = came_back(weak, _CLOSE) | mismatched
    troubled = mismatched | (close & (weak < _RETURNED * peak + _NOISE))
    # The looser bar keeps a stretch whole where it hovers round the strict one.
    near = close | (weak < 10 * _MISMATCH * hellinger**2)
    closing = np.zeros_like(close)
    for end, order in ((-1, slice(None)), (0, slice(None, None, -1))):
        if len(side) > 3 and near[order][-3:].all():
            closing[end] = _still_falling(weak[order], counts[order], apart[end])
    troubled |= closing & close

    flags = []
    # A stretch on which the law does not move at all, and then starts abruptly.
    still = np.count_nonzero(peak <= _IDENTICAL)
    if still and (still == len(side) or weak[still] > 10 * _NOISE):
        flags.append(Flag("alias", "closed", *side[still - 1][:4]))
    stretches = label(near)[0]
    for stretch in np.unique(stretches[troubled]):
        inside = stretches == stretch
        best = np.where(inside & close, np.maximum(weak, _NOISE), np.inf).argmin()
        gap: _Gap = "closing" if closing[inside].any() else "near miss"
        if weak[best] < 10 * _NOISE:
            gap = "closed"
        kind: _Kind = "oscillation" if apart[best] else "alias"
        flags.append(Flag(kind, gap, *side[best][:4]))
    return flags


def _still_falling(weak: Floats, counts: Floats, apart: bool) -> bool:
    """Whether the weak distance was three times its last value only a little earlier.

    That is within two decades of θ or, since a family may speed up its oscillations
    at any rate, within one decade of their number.
    """
    earlier = np.flatnonzero(weak >= 3 * weak[-1])
    if not len(earlier):
        return False
    if apart:
        return bool(2 * counts[earlier[-1]] <= counts[-1] <= 10 * counts[earlier[-1]])
    return bool(len(weak) - 1 - earlier[-1] <= 2 * _PER_DECADE)
