"""A sample, exact or rounded, and its likelihood."""

import numpy as np

from ..._core.inputs import Floats
from ..._core.panels import Panels, chunks
from .._likelihood import log_cosines, on_lattice
from .._model import half_wave, normaliser, sinc

_MOST_DECIMALS = 8  # with more, the first false peak is past the limit of 1e9 on theta
_SINGLE_PRECISION = 1e-7  # the relative rounding of data stored so
_BY_CHANCE = 1e-12  # tuned: exact data are taken for rounded ones less often than this
_LEAST_EXCESS = 0.1  # tuned: what the mean of cos(theta x) may owe to a misfit


class Data:
    """Observations as the centres and widths of the intervals that they stand for.

    The mean of 1 + cos(theta x) over such an interval is 1 + s cos(theta centre),
    with the damping s = sinc(theta width / 2). Exact data have width 0.
    """

    def __init__(self, x: Floats, resolution: float) -> None:
        self.n, self.resolution = x.size, resolution
        self.centres, self.counts = np.sort(x), np.ones(x.size)
        self.widths, self._kinds = np.zeros(1), np.zeros(x.size, np.intp)
        if resolution:
            values, counts = np.unique(x, return_counts=True)
            below = np.minimum(resolution / 2, values)
            above = np.minimum(resolution / 2, 1 - values)
            self.centres = values + (above - below) / 2
            self.counts = counts.astype(np.float64)
            self.widths, self._kinds = np.unique(below + above, return_inverse=True)
        self.width_counts = np.bincount(self._kinds, self.counts, 1)
        self.sum_of_squares = float(self.counts @ self.centres**2)

    def damping(self, theta: Floats) -> Floats:
        """The factor s of rounded data: a row for each theta, a column a centre."""
        return sinc(theta[:, None] / 2 * self.widths).take(self._kinds, axis=1)

    def log_likelihood(self, theta: Floats) -> Floats:
        flat = theta.ravel()
        total = np.zeros(flat.size)
        moved = np.flatnonzero(flat > 1e-9)  # below this, f_theta rounds to 1
        for rows in chunks(moved.size, self.centres.size):
            part = flat[moved[rows]]
            if self.resolution:
                s = self.damping(part)
                halves = s * half_wave(part[:, None] * self.centres) + (1 - s) / 2
                logs = np.log(halves) @ self.counts
            else:
                logs = log_cosines(self.centres, part)
            total[moved[rows]] = logs + self.n * np.log(2 / normaliser(part))
        return total.reshape(theta.shape)

    def on_panels(self, panels: Panels, fractions: Floats) -> Floats:
        """The log likelihood at ``panels.points(fractions)``."""
        logs = np.empty((len(panels), fractions.size))
        direct = np.ones(len(panels), bool)
        if not self.resolution:
            widths, counts = np.unique(panels.width, return_counts=True)
            for width in widths[counts > 3]:
                alike = panels.width == width
                starts = panels.low[alike]
                logs[alike] = on_lattice(self.centres, starts, width * fractions)
                direct &= ~alike
        logs[direct] = self.log_likelihood(panels[direct].points(fractions))
        return logs


def detect_resolution(x: Floats) -> float:
    """The last decimal place of data that have at most eight, or else 0."""
    for decimals in range(1, _MOST_DECIMALS + 1):
        # Allow for storage in single precision, unless chance could explain the fit.
        chance = min(2 * _SINGLE_PRECISION * 10**decimals, 1) ** x.size
        tolerance = _SINGLE_PRECISION * x if chance < _BY_CHANCE else 0
        if x.size and (np.abs(x - x.round(decimals)) <= tolerance + 1e-15).all():
            return 10.0**-decimals
    return 0.0


def require_no_alias(data: Data, theta: float) -> None:
    """Refuse data that line up with the crests of f_theta better than draws can.

    Under the model cos(theta x) has mean about 1/2, once the data span several
    crests. The chance of the excess below is then under exp(-40).
    """
    if data.n == 0 or theta * data.centres.std() < 2 * np.pi:
        return
    excess = data.counts @ np.cos(theta * data.centres) / data.n - 0.5
    if excess > max(_LEAST_EXCESS, (20 / data.n) ** 0.5):
        raise ValueError(
            f"x looks rounded to multiples of about {2 * np.pi / theta:.3g}, so the "
            f"likelihood has a false peak at theta = {theta:.5g}; pass the rounding "
            "step as resolution, or resolution=0 if the data are exact"
        )
