"""Test a one-parameter family of densities for trouble with consistency.

:func:`diagnose` looks for parameters far from the truth whose cdfs come close to the
true one. Its :class:`Report` can then simulate how fast the posterior concentrates.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import indent
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._core.inputs import (
    Floats,
    Seed,
    count,
    generator,
    read_only,
    real_scalar,
    require_type,
    whole_array,
)
from ..._core.laws import Distribution, support_ends
from ._concentration import Concentration, simulate
from ._members import Family, extremes_expected
from ._search import Flag, Search, came_back, find_flags

__all__ = ["Concentration", "Flag", "Report", "diagnose"]
if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FLAGS_SHOWN = 4
_DIP = 0.25  # of the peak; a clear report mentions anything lower
_MANY_OSCILLATIONS = 20  # tuned: past this, expect a likelihood with many peaks
_REACHED = 1e-3  # ten times the cdf gap that the first step aims below


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    r"""What :func:`diagnose` found.

    Attributes
    ----------
    flags : tuple of Flag
        The troubled places, nearest to the truth first.
    theta : ndarray
        The parameters compared with ``theta_star``, in increasing order.
    weak : ndarray
        The cdf gap :math:`\sup_x |F_\theta(x) - F_{\theta_\star}(x)|`, or Kolmogorov's
        distance. As the true cdf is continuous it tends to 0 exactly when the
        Lévy-Prokhorov distance does, and it does not depend on the units of x.
    hellinger : ndarray
        The Hellinger distance, with no 1/2. Both distances are good to about 2%.
    oscillations : ndarray
        The number of intervals on which :math:`f_\theta > f_{\theta_\star}`, leaving
        out tails of mass 1e-6.
    unresolved : ndarray
        Parameters at which the model was undefined or could not be integrated.
    """

    theta_star: float
    flags: tuple[Flag, ...]
    theta: Floats
    weak: Floats
    hellinger: Floats
    oscillations: NDArray[np.int64]
    unresolved: Floats
    _search: Search

    @property
    def flagged(self) -> bool:
        """Whether anything was found. If not, the range searched is clear."""
        return bool(self.flags)

    @property
    def searched(self) -> tuple[float, float]:
        """The range of θ that the verdict covers."""
        ends = self.theta[0], self.theta[-1], self.theta_star
        return float(min(ends)), float(max(ends))

    def __repr__(self) -> str:
        verdict = "Flagged" if self.flagged else "Clear"
        lines = [f"{verdict} at θ* = {self.theta_star:.6g}"]
        lines += [indent(str(flag), "  ") for flag in self.flags[:_FLAGS_SHOWN]]
        if len(self.flags) > _FLAGS_SHOWN:
            lines.append(f"  and {len(self.flags) - _FLAGS_SHOWN} more")
        left, right = np.split(
            self.weak, [np.searchsorted(self.theta, self.theta_star)]
        )
        back = np.append(came_back(left[::-1], _DIP)[::-1], came_back(right, _DIP))
        if back.any() and not self.flagged:
            best = np.where(back, self.weak, np.inf).argmin()
            lines.append(f"  but the cdf gap comes back to {self.weak[best]:.1g}")
            lines.append(f"  at θ = {self.theta[best]:.3g}, which may slow learning")
        low, high = self.searched
        lines.append(f"Searched θ from {low:.3g} to {high:.3g}.")
        if gaps := np.count_nonzero((self.unresolved > low) & (self.unresolved < high)):
            lines.append(f"Values of θ in that range left unresolved: {gaps}.")
        return "\n".join([*lines, "This is a diagnostic, not a proof."])

    def plot(self) -> "Figure":
        """Draw the two distances and the oscillations along θ. Needs Matplotlib."""
        from ... import plots

        fig, (top, bottom) = plots.figure(2, 1, 4.4, sharex=True, height_ratios=[2, 1])
        offset = self.theta - self.theta_star
        floor = max(min(self.weak.min(), 1e-3), 1e-5)  # a log axis cannot show 0
        hellinger, weak = np.maximum([self.hellinger, self.weak], floor)
        top.plot(offset, hellinger, color=plots.ORANGE, label="Hellinger")
        top.plot(offset, weak, "--", color=plots.BLUE, label="cdf gap")
        if self.flags:
            marked = np.isin(self.theta, [flag.theta for flag in self.flags])
            style = {"color": plots.VERMILION, "markersize": 8, "clip_on": False}
            top.plot(offset[marked], weak[marked], "v", label="flag", **style)
        top.set(ylim=(floor / 2, 2), yscale="log", ylabel="distance from the truth")
        bottom.plot(offset, np.maximum(self.oscillations, 1), color=plots.GREEN)
        bottom.set(ylim=(0.7, max(20, 2 * self.oscillations.max())), yscale="log")
        bottom.set(xlabel="θ − θ*", ylabel="oscillations")
        bottom.yaxis.set_major_formatter("{x:,.0f}")

        # Linear until the family has moved appreciably, and logarithmic beyond.
        moved = np.abs(offset[self.weak >= self.weak.max() / 10]).min()
        powers = np.arange(math.ceil(math.log10(moved)), np.log10(abs(offset).max()))
        if len(powers) > 1:
            stride = math.ceil(len(powers) / 3)
            ticks = 10 ** powers[::stride]
            bottom.set_xscale("symlog", linthresh=ticks[0], linscale=0.7 * stride)
            bottom.set_xticks(np.concatenate([-ticks, [0], ticks]))
        bottom.set_xlim(min(offset[0], 0), max(offset[-1], 0))
        plots.legend(fig, columns=3)
        return fig

    def concentration(
        self,
        sizes: ArrayLike = (10, 30, 100, 300, 1000),
        replicates: int = 20,
        rng: Seed = None,
    ) -> Concentration:
        """Simulate data from the truth, and see how the posterior closes in on it.

        Parameters
        ----------
        sizes
            Up to 20 increasing sample sizes. Each replicate is one sample that grows.
        replicates
            Their number: at most 200, and at most 1e6 divided by the largest size. A
            likelihood so rough that it needs over 40,000 values of θ is refused.

        Examples
        --------
        >>> import numpy as np
        >>> from scipy.stats import norm
        >>> from posterior_consistency.diagnostics.family import diagnose
        >>> report = diagnose(lambda theta: norm(theta), 0, norm(0, 10))
        >>> radius = report.concentration([100, 10_000], replicates=5, rng=0).radius
        >>> print(np.median(radius, axis=0).round(2))
        [0.29 0.02]
        """
        n = whole_array("sizes", sizes, 1, 1e6)
        if n.ndim != 1 or not 0 < len(n) <= 20 or any(n[1:] <= n[:-1]):
            raise ValueError("sizes must be a list of 1 to 20 increasing whole numbers")
        replicates = count("replicates", replicates, 1, min(200, 1e6 // n[-1]))
        sizes, rng = n.astype(np.int64), generator(rng)
        waves = bool(self.oscillations.max() > _MANY_OSCILLATIONS)
        with extremes_expected():
            return simulate(self._search, self.theta, sizes, replicates, rng, waves)


def diagnose(
    model: Callable[[float], Any],
    theta_star: float,
    prior: Any,
    *,
    support: tuple[float, float] = (-math.inf, math.inf),
) -> Report:
    """Search a family for parameters whose cdfs imitate the true one.

    If there are none, and the truth is in the prior's Kullback-Leibler support, the
    posterior is consistent. The search steps outwards through the prior's *support*,
    however little mass is there. It comes within a millionth of the way to a finite
    end; towards an infinite one it goes 10,000 times the largest of 1, the true value
    and the prior's interquartile range. It stops sooner at some 20,000 oscillations,
    or some hundreds of jumps.

    Between the steps it scans for narrow aliases, at a spacing of 0.6% of the distance
    from the truth, or 1/500 of a normal prior's standard deviation if that is less. A
    model that cannot broadcast an array of θ is scanned at 1/32 of that deviation, over
    all of the prior but 2e-9.

    A place is flagged if the weak distance there

    - has come back to 1e-4 of its peak on the way out, or has never left 0;
    - is below a tenth of that peak and still falling where the search ends; or
    - is below 1e-3 of the squared Hellinger distance.

    Each :class:`Flag` says how close the cdfs come, and whether they are still closing.
    A clear report mentions a return to below a quarter of the peak.

    Parameters
    ----------
    model
        Maps θ to a continuous ``scipy.stats`` distribution, or to a normalised density
        that accepts an array of x.
    theta_star
        The true θ. It is refused unless the prior has mass around it.
    prior
        A continuous ``scipy.stats`` distribution for θ. The model should be valid on
        all of its support.
    support
        For a density whose formula holds only on an interval, that interval.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> from posterior_consistency.diagnostics.family import diagnose
    >>> diagnose(lambda theta: norm(theta**2), 2, norm(0, 3))
    Flagged at θ* = 2
      Alias at θ = -2
        cdf gap below 1e-06
    Searched θ from -4.35e+04 to 4.35e+04.
    This is a diagnostic, not a proof.
    """
    require_type("model", model, Callable, "a function of θ")
    law = Distribution("prior", prior)
    theta_star = real_scalar("theta_star", theta_star, law.low, law.high)
    ends = support_ends(support)

    with extremes_expected():
        search = Search(Family(model, theta_star, ends), law)
        search.require_mass_at_truth()
        sides = [search.side(law.low), search.side(law.high)]
        search.require_coverage(sides[0] + sides[1])
    flags = [flag for side in sides for flag in find_flags(side)]
    if not flags and (gap := min(p.weak for side in sides for p in side)) > _REACHED:
        raise ValueError(
            f"prior has no mass near the true law: no other θ brings the cdf within "
            f"{gap:.1g} of it. Make the model continuous at theta_star"
        )
    flags.sort(key=lambda flag: abs(flag.theta - theta_star))
    table = read_only(np.unique([row[:4] for side in sides for row in side], axis=0))
    return Report(
        theta_star,
        tuple(flags),
        theta=table[:, 0],
        weak=table[:, 1],
        hellinger=table[:, 2],
        oscillations=read_only(table[:, 3].astype(np.int64)),
        unresolved=read_only(np.sort([*search.failures])),
        _search=search,
    )
