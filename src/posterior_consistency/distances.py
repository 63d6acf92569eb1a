r"""Hellinger, :math:`L^1` and Kullback-Leibler distances between two laws.

:func:`hellinger`, :func:`l1` and :func:`kl` take ``scipy.stats`` distributions: frozen
or in the newer style, mixtures, and discrete ones, for which the integrals are sums.
A discrete law and a continuous one are as far apart as two laws can be.

They aim at a relative error of 1e-8, less for a pair so close that SciPy's log
densities barely tell them apart. They refuse a pair unless its integral is resolved to
1e-6 of itself, or to 1e-12. Narrow spikes and gaps are found by holding each density
against its cdf, down to a mass of 1e-10 of the result. ``points`` adds places at which
to cut the line: a refusal says when that would help, and nothing else can reveal a
narrow spike that takes all its mass from an equally narrow dip beside it.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import Mixture

from ._core.inputs import Floats, real_array
from ._core.laws import Discrete, Distribution, is_discrete
from ._core.panels import (
    NODES,
    WEIGHTS,
    Indices,
    Panels,
    apply_rule,
    integrate,
    split_at_roots,
)

__all__ = ["hellinger", "kl", "l1"]

# Two densities at the given points, as max(f, g) and log(f / g). In this form no
# integrand subtracts nearly equal numbers.
Pair: TypeAlias = Callable[[Floats, Indices], tuple[Floats, Floats]]
Gap: TypeAlias = Callable[[Floats, Floats], Floats]
_Laws: TypeAlias = list[Distribution] | list[Discrete]

_LEVELS = np.concatenate([10.0 ** np.arange(-15, -1), np.arange(1, 17) / 32])
_DECADES = 10.0 ** np.arange(-100, 101)
_HALVINGS = np.array([[1], [0.5], [0.25]])
_SMALLEST_SPIKE = 1e-10  # as a share of the result; the docstring promises it
_RELATIVE, _ABSOLUTE = 1e-6, 1e-12  # the accuracy that the docstring promises
_SUBNORMAL = -746, -700  # between these logs, a density has too few digits
# The rest are tuned.
_MOST_SEARCHED = (
    32  # smooth panels searched at once; more would chase a cdf's own noise
)
_MOST_PANELS = 2**16  # about a second's work
_CDF_ROUNDING = 1e-14  # a smaller mass cannot be read from a cdf
_NOISE = 1e-3  # a spike, once cornered, holds more than this share of its panel
_TOO_FAR = 1e-9  # more mass than this past 1e100 could spoil the eighth digit
_END_MARGIN = 1e-11  # of an end's size: nearer to it, x keeps under five digits
_NOTHING = 1e-17  # an integrand that starts below this is lost in any sum
_LEAST_POWER = 0.1  # a power of x that no logarithmic factor mimics at an overflow
_BLURRED = 1e-8  # a smooth density's own rounding loses less mass than this
_POLE_LOG = 25.0  # about log(1e11), the most that a pole rises before its sliver
_JUMP = -20.0  # a log density that drops to -inf from here is not rounding (e^-36)
_UNDERFLOW = -100.0  # and one that drops from below here can only have underflowed
_STRAIGHT = 1e-4  # the most that rounding bends a power law, 1e-11 from its end
_STEADY = 1e-6  # a lognormal within 1e100 has an exponent that drifts by over 1e-4
_TOO_ROUGH = "too rough to integrate; list any spikes, jumps or oscillations in points"
_MAY_BE_INFINITE = (
    "so the divergence, which may be infinite, cannot be followed; truncate f, or "
    "use hellinger"
)


def hellinger(f: Any, g: Any, *, points: ArrayLike = ()) -> float:
    r"""The Hellinger distance :math:`(\int (\sqrt f - \sqrt g)^2)^{1/2}`, with no 1/2.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> from posterior_consistency.distances import hellinger
    >>> round(hellinger(norm(0, 1), norm(1, 1)), 6)
    0.484774
    """
    return min(_between(squared_root_gap, f, g, points), 2.0) ** 0.5


def l1(f: Any, g: Any, *, points: ArrayLike = ()) -> float:
    r"""The distance :math:`\int |f - g|`, which is twice the total variation.

    Examples
    --------
    >>> from scipy.stats import uniform
    >>> from posterior_consistency.distances import l1
    >>> round(l1(uniform(0, 1), uniform(0, 4)), 6)
    1.5
    """
    return min(_between(absolute_gap, f, g, points), 2.0)


def kl(f: Any, g: Any, *, points: ArrayLike = ()) -> float:
    r"""The divergence :math:`\int f \log(f / g)`, which may be infinite.

    It is infinite if f has mass where g has none, or if towards an end of the support
    the integrand settles on a power law that has no integral. It is refused if
    g's log density underflows where f still has mass, as SciPy's ``laplace`` does
    under a Student t. Tails are judged by what floats can hold of them.

    Examples
    --------
    >>> from scipy.stats import cauchy, norm
    >>> from posterior_consistency.distances import kl
    >>> round(kl(norm(0, 1), norm(1, 1)), 6), kl(cauchy(), norm())
    (0.5, inf)
    """
    return _between(entropy_gap, f, g, points)


def squared_root_gap(larger: Floats, log_ratio: Floats) -> Floats:
    """(sqrt f - sqrt g)^2."""
    return larger * np.expm1(-np.abs(log_ratio) / 2) ** 2


def absolute_gap(larger: Floats, log_ratio: Floats) -> Floats:
    """The absolute value of f - g."""
    return -larger * np.expm1(-np.abs(log_ratio))


def entropy_gap(larger: Floats, log_ratio: Floats) -> Floats:
    """f log(f / g) - f + g, which is never negative and has the same integral."""
    r = np.maximum(log_ratio, -1e3)
    drop = np.expm1(-np.abs(r))
    gap = np.where(r > 0, r + drop, np.minimum(r, 0) * (1 + drop) - drop)
    tiny = np.abs(r) < 1e-5
    r = r[tiny]
    gap[tiny] = r * r * (0.5 + r / np.where(r > 0, -6, 3))
    return larger * np.where(larger > 0, gap, 0)


def divergence(gap: Gap, pair: Pair, panels: Panels) -> tuple[Floats, Floats]:
    """Each case's integral of one of the gaps above, and an estimate of its error."""

    def difference(x: Floats, case: Indices) -> Floats:
        larger, log_ratio = pair(x, case)
        return np.copysign(absolute_gap(larger, log_ratio), log_ratio)

    if gap is absolute_gap:  # it has a kink wherever the densities cross
        panels = split_at_roots(difference, panels)
    return integrate(lambda x, case: gap(*pair(x, case)), panels)


def _between(gap: Gap, f: Any, g: Any, points: ArrayLike) -> float:
    points = real_array("points", points).ravel()
    laws: Any = [
        (Discrete if is_discrete(source) else Distribution)(name, source)
        for name, source in zip("fg", (f, g), strict=True)
    ]
    if type(laws[0]) is not type(laws[1]):
        return np.inf if gap is entropy_gap else 2.0
    with np.errstate(all="ignore"):  # the far tails overflow
        if isinstance(laws[0], Discrete):
            value, error = _sum(gap, laws)
        else:
            value, error = _integral(gap, laws, [_parts(f), _parts(g)], points)
    if not error <= _RELATIVE * value + _ABSOLUTE:
        raise ValueError(f"f and g are {_TOO_ROUGH}")
    return float(value)


def _parts(source: Any) -> list[Distribution]:
    """A mixture's components, whose own quantiles and ends show where its mass is."""
    parts = [source]
    if isinstance(source, Mixture):
        parts = [c for c, w in zip(source.components, source.weights, strict=True) if w]
    return [Distribution("a component", part) for part in parts]


def _integral(
    gap: Gap, laws: list[Distribution], parts: list[list[Distribution]], points: Floats
) -> tuple[float, float]:
    """The integral of a gap between two densities, and an estimate of its error."""
    f, g = laws
    if gap is entropy_gap and f.cdf(g.low) + f.sf(g.high) > _RELATIVE:
        return np.inf, 0
    every = parts[0] + parts[1]
    ends = np.unique([(part.low, part.high) for part in every])
    edges = np.vstack([part.quantiles(_LEVELS) for part in every])
    panels, slivers = _partition(ends, np.hstack([points, _DECADES, -_DECADES, *edges]))
    ranges = [b[:, 0] for b in np.split(edges, [2 * len(parts[0])])]
    panels, logs, missed = _refine(laws, ranges, panels)
    x, weights = panels.points(NODES), panels.width[:, None] * WEIGHTS
    masses = np.array([law.mass(*np.sort(slivers, axis=0)) for law in laws])
    unseen = np.abs(1 - (np.exp(logs) * weights).sum(axis=(1, 2)) - masses.sum(axis=1))
    for name, law, mass in zip("fg", laws, unseen, strict=True):
        if min(mass, max(law.cdf(-_DECADES[-1]), law.sf(_DECADES[-1]))) > _TOO_FAR:
            raise ValueError(f"{name} has mass past the limit of 1e100; take logs")
        if not mass <= _RELATIVE:
            raise ValueError(f"{name} has a mass other than 1, or is {_TOO_ROUGH}")

    if gap is entropy_gap:
        inside = [np.any([(x > p.low) & (x < p.high) for p in ps], 0) for ps in parts]
        if _lacks_support(laws, x, weights, logs, np.array(inside)):
            return np.inf, 0
        # Far out, f underflows before f log(f / g) does, so scale both densities up.
        values, errors = integrate(
            lambda x, _: _scaled(gap, laws, x, 1 + np.abs(x)) / (1 + np.abs(x)), panels
        )
    else:
        values, errors = divergence(gap, lambda x, _: _as_pair(*_logs(laws, x)), panels)
    value, curved = _in_slivers(gap, laws, slivers, masses)
    end, edge = slivers[:, curved]
    near = end + (edge - end) * _HALVINGS
    far = np.sign(ends[np.isinf(ends)]) * _DECADES[-1] / _HALVINGS / 4
    x, distance = np.hstack([near, far]), np.abs(np.hstack([near - end, far]))
    value = _with_ends(gap, laws, x, distance, value + values.sum())
    # Mass that rounding misplaces at a pole counts in kl with the log ratio there.
    blurred = unseen[unseen > _BLURRED].sum() * (_POLE_LOG if gap is entropy_gap else 2)
    error = errors.sum() + np.minimum(missed, unseen).sum()
    return value, error + blurred * min(value, 1) ** 0.5


def _sum(gap: Gap, laws: list[Discrete]) -> tuple[float, float]:
    """The sum of a gap over the atoms. Heavy tails are smooth, and are integrated."""
    atoms = np.union1d(laws[0].atoms, laws[1].atoms)
    nearest = max(laws, key=lambda law: law.atoms.size).nearest
    reach = 2.0 ** np.arange(51)  # floats hold every whole number a little further
    left, right = atoms[0] + 0.5 - reach, atoms[-1] - 0.5 + reach
    panels = Panels.between(np.append(left, right), np.repeat([0, 1], reach.size))
    tails = nearest(panels.points(NODES)).ravel()
    x = np.append(atoms, tails)
    weights = np.append(np.ones_like(atoms), panels.width[:, None] * WEIGHTS)
    order = np.argsort(x)
    x, weights = x[order, None], weights[order, None]
    logs = np.array([law.logpdf(x) for law in laws])
    if gap is entropy_gap:
        inside = np.array([law.may_hold(x) for law in laws])
        if _lacks_support(laws, x, weights, logs, inside):
            return np.inf, 0
    unseen = np.abs(1 - (np.exp(logs) * weights).sum(axis=(1, 2)))
    _, errors = apply_rule(lambda x, _: _scaled(gap, laws, nearest(x), 1.0), panels)
    far = nearest(np.array([left[-1], right[-1]]) / _HALVINGS / 4)
    value = _with_ends(
        gap, laws, far, np.abs(far), (weights * _scaled(gap, laws, x, 1.0)).sum()
    )
    if unseen.max() > _RELATIVE or errors.sum() > _RELATIVE * value + _ABSOLUTE:
        raise ValueError(
            "f or g has a mass other than 1, or too many atoms to sum; use continuous "
            "laws in their place"
        )
    return value, 0


def _logs(laws: _Laws, x: Floats) -> Floats:
    logs = np.array([law.logpdf(x) for law in laws])
    logs[:, (logs == np.inf).any(axis=0)] = -np.inf  # a node rounded on to a pole
    return logs


def _as_pair(log_f: Floats, log_g: Floats) -> tuple[Floats, Floats]:
    larger = np.exp(np.maximum(log_f, log_g))
    log_ratio = np.subtract(log_f, log_g, out=np.zeros_like(larger), where=larger > 0)
    return larger, log_ratio


def _scaled(gap: Gap, laws: _Laws, x: Floats, scale: ArrayLike) -> Floats:
    """The gap at x, times scale. Where g is 0 is for ``_lacks_support`` to judge."""
    log_f, log_g = _logs(laws, x)
    larger = np.exp(np.maximum(log_f, log_g) + np.log(scale))
    heights = gap(larger, np.where(larger > 0, log_f - log_g, 0))
    return np.where((log_g == -np.inf) & (heights == np.inf), 0, heights)


def _lacks_support(
    laws: _Laws, x: Floats, weights: Floats, logs: Floats, inside: Any
) -> bool:
    """Whether f has mass where g has none; a refusal if underflow hides the answer.

    The arguments are at increasing nodes, one row a panel. A density is truly 0 where
    it is not ``inside`` its support, and along a run of zeros that it jumps to.
    """
    zero, last_seen = logs == -np.inf, np.empty_like(logs)
    if not zero.any():
        return False
    for k, law in enumerate(laws):
        heights, at = logs[k][~zero[k]], x[~zero[k]]
        if isinstance(law, Distribution):  # per unit of spread, or of the way to a pole
            below = np.cumsum(np.exp(logs[k]) * weights)
            spread = np.ptp(np.interp([0.25, 0.75], below / below[-1], x.ravel()))
            heights += np.log(np.minimum(at - law.low, law.high - at).clip(0, spread))
        heights = np.pad(heights, 1, constant_values=-np.inf)
        run = np.cumsum(~zero[k]).reshape(x.shape)
        last_seen[k] = np.fmax(heights[run], heights[run + 1])
    absent = zero & (~inside | (last_seen > _JUMP))
    present = ~zero[0] | (inside[0] & ~inside[1] & (last_seen[0] < _UNDERFLOW))
    inner = slice(x.shape[1] // 3, -(x.shape[1] // 3) or None)  # the rest may be edges
    if (absent[1] & present)[:, inner].all(axis=1).any():
        return True
    # Where a density fades to 0, f |log g| must be negligible and must not be rising.
    lost = (zero & ~absent).any(axis=0).ravel()
    level = logs[0] + np.log(np.where(zero[1], 1, np.abs(logs[1])))
    beside = np.convolve(lost, [1, 1, 1], "same") > 0
    accrued = np.exp(level + np.log(weights)).ravel()[beside].sum()
    sound = (logs[0] < _SUBNORMAL[0]) | (logs[0] > _SUBNORMAL[1])
    lost = lost[sound.ravel()]
    steep = (logs[1][sound] < -1 / np.finfo(float).eps) & ~lost
    log_x = np.log(np.abs(x))[sound]
    rise = np.diff(level[sound] + log_x)
    # Nor may log |log g| be gaining on |log f|, which it would overtake unseen.
    gain = np.diff(np.log(np.abs(level / logs[0] - 1))[sound])
    rise = np.fmax(rise, gain - _LEAST_POWER * np.diff(log_x))
    rise[~(steep[1:] & steep[:-1] & np.isfinite(rise))] = 0
    rising = np.append(rise[:-1][lost[2:]], -rise[1:][lost[:-2]]) > _RELATIVE
    if rising.any() or not accrued <= _ABSOLUTE:
        name = "g" if (zero[1] & ~absent[1]).any() else "f"
        raise ValueError(
            f"{name}'s log density underflows where f still has mass, "
            + _MAY_BE_INFINITE
        )
    return False


def _partition(ends: Floats, edges: Floats) -> tuple[Panels, Floats]:
    """Panels that stop just short of each end of a support, and the slivers left.

    A sliver is a column that holds the end and then the edge of the panel beside it.
    """
    ends = np.unique(np.clip(ends, -_DECADES[-1], _DECADES[-1]))
    margin = np.maximum(_END_MARGIN * np.abs(ends), _DECADES[0])
    low = ends[:-1] + np.minimum(margin[:-1], np.diff(ends) / 4)
    high = ends[1:] - np.minimum(margin[1:], np.diff(ends) / 4)
    edges = np.concatenate([edges[~np.isnan(edges)], low, high])
    inside = np.clip(edges, low[:, None], high[:, None])
    stretch = np.repeat(np.arange(low.size), edges.size)
    slivers = np.array([np.append(ends[:-1], ends[1:]), np.append(low, high)])
    return Panels.between(inside.ravel(), stretch), slivers


def _refine(
    laws: list[Distribution], ranges: list[Floats], panels: Panels
) -> tuple[Panels, Floats, Floats]:
    """Split the panels until on each the densities add up to what the cdfs say.

    ``ranges`` holds each law's outermost quantiles, past which its cdf has nothing to
    tell and may be slow. Returns the panels in order, the log densities at their
    nodes, and for each law the most mass that one panel still misses.
    """
    kept, spare, tolerance = [], _MOST_PANELS + len(panels), 0.0
    for rounds_left in range(26, -1, -1):  # 26 quarterings use up a float's digits
        logs = _logs(laws, panels.points(NODES))
        heights = np.exp(logs) * panels.width[:, None]
        if not tolerance:  # the squared Hellinger distance is the least of the three
            least = (np.diff(np.sqrt(heights), axis=0) ** 2 @ WEIGHTS).sum()
            tolerance = _SMALLEST_SPIKE * np.fmin(least, 2) + _CDF_ROUNDING
        seen, coarse = heights @ WEIGHTS, heights[..., ::2] @ (2 * WEIGHTS[::2])
        missed = seen.copy()
        for row, law, ends in zip(missed, laws, ranges, strict=True):
            ask = ~((panels.high < ends.min()) | (panels.low > ends.max()))
            ask |= row > _CDF_ROUNDING
            sides = np.array([panels.low[ask], panels.high[ask]])
            edges = np.unique(sides)
            low, high = law.cdf(edges)[np.searchsorted(edges, sides)]
            row[ask] = np.fmax(np.abs(row[ask] - (high - low)), 0)
        rough = np.abs(seen - coarse) > _RELATIVE * seen + tolerance
        # Rounding moves each node, which tells where a density is steep.
        blur = np.ptp(heights, axis=2) * np.abs(np.spacing(panels.low)) / panels.width
        split, worst = rough.any(axis=0), np.fmax(missed - blur, 0).max(axis=0)
        split[np.argsort(np.where(split, 0, worst))[-_MOST_SEARCHED:]] = True
        split &= worst > tolerance
        missed[missed < _NOISE * seen] = 0
        spare -= 4 * int(split.sum())
        split &= spare > 0 and rounds_left > 0
        kept.append((panels[~split], logs[:, ~split], missed[:, ~split]))
        if not split.any():
            break
        panels = panels[split].split(4)
    pieces, all_logs, all_missed = zip(*kept, strict=True)
    panels = Panels.join(*pieces)
    order = np.argsort(panels.low)
    order = order[panels.width[order] > 0]
    return panels[order], np.hstack(all_logs)[:, order], np.hstack(all_missed).max(1)


def _in_slivers(
    gap: Gap, laws: list[Distribution], slivers: Floats, masses: Floats
) -> tuple[float, Any]:
    """Floats cannot follow a pole to the end of a support, so extrapolate to it.

    Each cdf is taken as a power of the distance from the end. In u, the log of the
    sliver's width over that distance, each density is then exponential. Also returns
    which slivers are left out, since log g matters there and g is no such power.
    """
    end, edge = slivers
    x = end + (edge - end) * _HALVINGS
    logs, log_distance = _logs(laws, x), np.log(np.abs(x - end))
    starts = logs[:, 0] + log_distance[0]
    slopes = 1 + np.diff(logs, axis=1) / np.diff(log_distance, axis=0)
    heavy, slope = masses > _BLURRED, slopes[:, 0]
    # Absent densities give NaN, which fmax drops.
    rates = np.fmax(np.where(heavy, np.exp(starts) / masses, slope), 1e-100)
    no_power = heavy & ~(masses * np.abs(rates - slope) < _RELATIVE)
    if no_power.any():
        name = "f" if no_power[0].any() else "g"
        raise ValueError(
            f"{name} has a scale too small for floats to resolve; shift or rescale both"
        )
    curved = ~(np.abs(slopes[1, 1] - slope[1]) < _STRAIGHT) & (gap is entropy_gap)
    matters = ~curved & ((gap(*_as_pair(*starts)) > _NOTHING) | heavy.any(axis=0))
    starts, rates = starts[:, matters], np.minimum(rates[:, matters], 1e5)

    def pair(u: Floats, case: Indices) -> tuple[Floats, Floats]:
        return _as_pair(*(starts[:, case] - rates[:, case] * u))

    reach = 4.0 ** np.arange(-5, 4 - np.log2(rates.min(initial=1)) / 2)
    edges, cases = np.append(0, reach), np.arange(matters.sum())
    panels = Panels.between(np.tile(edges, cases.size), np.repeat(cases, edges.size))
    value = float(divergence(gap, pair, panels)[0].sum())
    return value, curved & (np.abs(end) < _DECADES[-1])


def _with_ends(
    gap: Gap, laws: _Laws, x: Floats, distance: Floats, value: float
) -> float:
    """Add to ``value`` the integral of a power law through each column of x.

    A column is three points on the way to an end, and ``distance`` is from that end,
    or from 0 if the end is infinite. For a finite end the integral runs from the first
    point; for an infinite one, from the last.
    """
    heights, steps = _scaled(gap, laws, x, distance), np.diff(np.log(distance), axis=0)
    rates = -np.diff(np.log(heights), axis=0) / np.abs(steps)
    rate, drift = rates[1], np.abs(rates[1] - rates[0])
    diverges = (drift < _STEADY) & (rate < 3 * drift + 1e-12)  # or 0, up to rounding
    stops = (steps[0] > 0) & np.isfinite(np.where(x[0] > 0, laws[0].high, laws[0].low))
    if gap is entropy_gap and (diverges & ~stops).any():
        return np.inf
    start = np.where(steps[0] < 0, heights[0], heights[-1])
    start[start < _NOTHING] = 0
    rest = np.where(start > 0, start / rates[0], 0)
    error = np.where(start > 0, np.abs(rest) * 3 * drift / rate**2, 0)
    value += rest.sum()
    if (rest < 0).any() or not error.sum() <= _RELATIVE * value + _ABSOLUTE < np.inf:
        raise ValueError(
            "towards an end of the support f and g settle on no power law, "
            + _MAY_BE_INFINITE
        )
    return value
