"""Prior times likelihood, integrated over a range by branch and bound.

Whatever has the highest upper bound is examined next, and the search ends when
every bound that is left is negligible beside the mass already found.
"""

import heapq
import math

import numpy as np

from posterior_consistency._inputs import Floats
from posterior_consistency.cosine import _bounds
from posterior_consistency.cosine._data import Data
from posterior_consistency.cosine._pieces import (
    NODES,
    TO_SERIES,
    WEIGHTS,
    Pieces,
    log_heights,
)
from posterior_consistency.cosine._prior import SLIVER, Prior, log_sum
from posterior_consistency.quadrature import Panels

_NEGLIGIBLE = 35.0  # in logs
_MAX_WORK = 4e9  # in evaluations of one observation's bound, some nanoseconds each
_INSIDE = np.array([1e-9, 0.5, 1 - 1e-9])


class Sweep:
    """The integral over the ranges added so far.

    Mass that is negligible beside ``exp(floor)`` is not looked for.
    """

    def __init__(self, data: Data, prior: Prior, floor: float = -math.inf) -> None:
        self.data, self.prior, self.floor = data, prior, floor
        self.log_total = -math.inf
        # Screened blocks wait in a heap: minus the bound, the two ends, the screen.
        self._blocks: list[tuple[float, float, float, Floats]] = []
        self._rows = [np.empty((0, 4))]
        self._work, self._cost = 0.0, data.centres.size + 100
        # By this much work the best peak has been found, and the rest can be foreseen.
        self._next_forecast = max(_MAX_WORK / 50, 500 * self._cost)
        # The likelihood's frequencies end at sum(x), and fade long before for large
        # n. One rule can follow about 32 radians of the fastest.
        band = min(data.counts @ data.centres, 4 * data.sum_of_squares**0.5)
        self._rule_width = 2.0 ** math.floor(math.log2(32 / (band + 3)))
        self._cell_width = max(self._rule_width, _bounds.SCREEN_STEP)
        if data.resolution:  # the screen is weak, so cells meet the tangent bound too
            self._cell_width = min(2 * self._cell_width, 8)

    @property
    def pieces(self) -> Pieces:
        rows = np.concatenate(self._rows)
        low, high, log_masses, means = rows[np.argsort(rows[:, 0])].T
        panels = Panels(low, high, np.zeros(low.size, np.intp))
        return Pieces(self.data, self.prior, panels, log_masses, means)

    @property
    def mode(self) -> float:
        """A theta in the heaviest piece, or 0 if there is none."""
        rows = np.concatenate(self._rows)
        return float(rows[rows[:, 2].argmax(), 3]) if rows.size else 0.0

    @property
    def _threshold(self) -> float:
        return max(self.log_total, self.floor) - _NEGLIGIBLE

    def add(self, low: float, high: float) -> float:
        """Integrate over [low, high]; return the point past which nothing matters."""
        blocks, edge, length = self._blocks, low, 256.0
        rest = self.log_bound(edge, high)  # for all that is not yet screened
        while True:
            best = -blocks[0][0] if blocks else -math.inf
            if max(best, rest) <= self._threshold:
                blocks.clear()
                return edge
            if best >= rest:
                self._search(*heapq.heappop(blocks)[1:])
                continue
            start = edge // 8 * 8  # so that the cells of all blocks have equal widths
            end = min(start + length, high)
            steps = math.ceil((end - start) / 8) * round(8 / _bounds.SCREEN_STEP)
            screen = _bounds.screen(self.data, start, steps)
            bound = screen.max() + self.prior.log_mass(edge, end)
            heapq.heappush(blocks, (-bound, edge, end, screen))
            edge, length = end, min(16 * length, 2.0**17)
            rest = self.log_bound(edge, high)

    def log_bound(self, low: float, high: float) -> float:
        """An upper bound on the log integral, which needs no look at the data."""
        return self.prior.log_mass(low, high) + _bounds.ceiling(self.data, low)

    def _search(self, low: float, high: float, screen: Floats) -> None:
        """Halve a block's best cells until each is integrated or ruled out."""
        cells, bounds = self._cells(low, high, screen)
        batch = max(4, 20_000 // self._cost)
        while (alive := np.flatnonzero(bounds > self._threshold)).size:
            batch = min(batch, alive.size)
            order = alive[np.argpartition(-bounds[alive], batch - 1)]
            chosen, waiting = cells[order[:batch]], order[batch:]
            ready = chosen.width <= self._rule_width
            halves = chosen[~ready].join(self._integrate(chosen[ready])).split(2)
            new = _bounds.on_panels(self.data, halves) + self._prior_bound(halves)
            cells, bounds = cells[waiting].join(halves), np.append(bounds[waiting], new)
            self._work += self._cost * (len(halves) + 5 * np.count_nonzero(ready))
            if self._work > self._next_forecast:
                self._require_affordable(low, int((bounds > self._threshold).sum()))
            batch = min(max(2 * batch, len(halves)), 4096, 4 + 10**7 // self._cost)

    def _require_affordable(self, low: float, alive: int) -> None:
        """Refuse as soon as the cells in play, at four bounds each, cost too much."""
        spare = (_MAX_WORK - self._work) / (4 * self._cost) - alive
        for block in self._blocks:
            if spare >= 0:
                spare -= int((self._cells(*block[1:])[1] > self._threshold).sum())
        if spare < 0:
            raise ValueError(
                f"the range of theta around {low:g} is past the limit on work: no "
                "theta there fits x, so all its many peaks compete; narrow it, as "
                "upper= does"
            )
        self._next_forecast = min(2 * self._work, _MAX_WORK)

    def _cells(self, low: float, high: float, screen: Floats) -> tuple[Panels, Floats]:
        """The block, cut at the prior's edges too, and a bound on each cell's mass."""
        start, width = low // 8 * 8, self._cell_width
        screen = screen.reshape(-1, round(width / _bounds.SCREEN_STEP)).max(axis=1)
        hopeful = screen + self.prior.log_mass(low, high) > self._threshold
        starts = start + width * np.flatnonzero(hopeful)
        edges = np.concatenate([starts, starts + width, self.prior.edges])
        cells = Panels.between(np.unique(np.clip(edges, low, high)))
        index = np.minimum((cells.low - start) // width, screen.size - 1).astype(int)
        cells, index = cells[hopeful[index]], index[hopeful[index]]
        return cells, screen[index] + self._prior_bound(cells)

    def _prior_bound(self, cells: Panels) -> Floats:
        # Between the prior's edges its density is gentle, or else monotone.
        highest = self.prior.log_density(cells.points(_INSIDE)).max(axis=1)
        # Far cells are many and weigh more in the mean, so they are harder to drop.
        margin = 1 + np.log1p((cells.high / 512) ** 2)
        return highest + margin + np.log(np.maximum(cells.width, 1e-320))

    def _integrate(self, cells: Panels) -> Panels:
        """Record the cells that one rule resolves, and return the others."""
        if not len(cells):
            return cells
        logs = log_heights(self.data, self.prior, cells)
        peak = logs.max(axis=1, initial=-1e308)
        heights = np.exp(logs - peak[:, None])
        mass = np.maximum(heights @ WEIGHTS, 1e-300)
        log_masses = peak + np.log(mass) + np.log(cells.width)
        # The rule's error is about the square of the series' last coefficients.
        tail = np.abs(heights @ TO_SERIES[:, -3:]).sum(axis=1) / mass
        share = np.exp(np.minimum(log_masses - max(self.log_total, -1e300), 0))
        done = (tail < 1e-7) | ((tail < 1e-3) & (tail * share < 1e-13))
        done |= cells.width <= 20 * SLIVER * cells.high  # the nodes' rounding shows
        means = cells.low + cells.width * (heights @ (WEIGHTS * NODES)) / mass
        rows = np.column_stack([cells.low, cells.high, log_masses, means])
        self._rows.append(rows[done & (peak > -1e308)])
        found = log_sum(self._rows[-1][:, 2])
        self.log_total = float(np.logaddexp(self.log_total, found))
        return cells[~done]
