"""Prior times likelihood, integrated over a range by branch and bound.

Whatever has the highest upper bound is examined next, and the search ends when
every bound that is left is negligible beside the mass already found.
"""

import heapq
import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from ..._core.inputs import Floats
from ..._core.logs import log_sum
from ..._core.panels import Indices, Panels, chunks
from .._likelihood import require_affordable
from .._model import normaliser
from .bounds import FOURIER_STEP, by_crests, by_fourier, by_tangent
from .data import Data
from .prior import SLIVER, Prior

_roots, _weights = legendre.leggauss(32)
NODES, WEIGHTS = (1 + _roots) / 2, _weights / 2
# Heights at the nodes, times this, are the coefficients of their Legendre series.
TO_SERIES = legendre.legvander(_roots, 31) * WEIGHTS[:, None] * np.arange(1, 64, 2)
_NEGLIGIBLE = 35.0  # in logs: a million cells this light add under 1e-9
# A rule's error is about the square of its series' last coefficients. A light cell may
# be merely _ROUGH, if they times its share of the mass are _HARMLESS. All are tuned.
_RESOLVED, _ROUGH, _HARMLESS = 1e-7, 1e-3, 1e-13
_MAX_WORK = 4e9  # in evaluations of one observation's bound, some nanoseconds each
_WIDEST = 8  # cell; blocks start at its multiples, so that their cells are equal
_NEAR = 512  # tuned: further out, a cell must be lighter by theta² to be dropped
_INSIDE = np.array([1e-9, 0.5, 1 - 1e-9])


def log_heights(data: Data, prior: Prior, panels: Panels) -> Floats:
    """Log of prior times likelihood at each panel's nodes."""
    return data.on_panels(panels, NODES) + prior.log_density(panels.points(NODES))


@dataclass(frozen=True)
class Pieces:
    """Panels in order, with the log integral and the mean of theta on each.

    There may be a million, so the heights at the nodes are computed again on demand.
    """

    data: Data
    prior: Prior
    panels: Panels
    log_masses: Floats
    means: Floats

    def invert(self, piece: Indices, share: Floats) -> Floats:
        """The theta that has this share of its piece's mass below it."""
        used, which = np.unique(piece, return_inverse=True)
        panels = self.panels[used]
        logs = log_heights(self.data, self.prior, panels)
        series = (np.exp(logs - logs.max(axis=1, keepdims=True)) @ TO_SERIES).T
        series /= 2 * series[0]
        pdf, cdf = series[:, which].T, legendre.legint(series, lbnd=-1)[:, which].T
        low, high, t = -np.ones(piece.size), np.ones(piece.size), 2 * share - 1
        todo = np.arange(piece.size)
        for _ in range(60):  # Newton's steps, kept inside a bracket
            basis = legendre.legvander(t[todo], NODES.size)
            excess = np.einsum("ij,ij->i", basis, cdf[todo]) - share[todo]
            slope = np.einsum("ij,ij->i", basis[:, :-1], pdf[todo])
            moving = np.abs(excess) > 1e-13
            todo, excess, slope = todo[moving], excess[moving], slope[moving]
            if not todo.size:
                break
            low[todo] = np.where(excess < 0, t[todo], low[todo])
            high[todo] = np.where(excess > 0, t[todo], high[todo])
            step = t[todo] - excess / np.maximum(slope, 1e-100)
            inside = (low[todo] < step) & (step < high[todo])
            t[todo] = np.where(inside, step, (low[todo] + high[todo]) / 2)
        return panels.low[which] + panels.width[which] * (1 + t) / 2

    def mix_densities(self, x: Floats, log_evidence: float) -> Floats:
        """The integral of f_theta(x) over the pieces, against the posterior."""
        panels = self.panels[self.log_masses > log_evidence - _NEGLIGIBLE]
        require_affordable("x", x.size, len(panels) + NODES.size)
        total = np.zeros(x.size)
        for width in np.unique(panels.width):
            alike = panels[panels.width == width]
            for rows in chunks(len(alike), NODES.size):
                part = alike[rows]
                logs = log_heights(self.data, self.prior, part) + np.log(width)
                weights = np.exp(logs - log_evidence) * WEIGHTS
                weights /= normaliser(part.points(NODES))
                for columns in chunks(x.size, len(part) + NODES.size):
                    # By the angle-sum formula, a panel's nodes share its one wave.
                    inner = np.outer(width * NODES, x[columns])
                    outer = np.outer(part.low, x[columns])
                    waves = np.cos(outer) * (weights @ np.cos(inner))
                    waves -= np.sin(outer) * (weights @ np.sin(inner))
                    total[columns] += weights.sum() + waves.sum(axis=0)
        return np.maximum(total, 0)


class Integral:
    """The integral over the ranges added so far.

    Mass that is negligible beside ``exp(floor)`` is not looked for.
    """

    def __init__(self, data: Data, prior: Prior, floor: float = -math.inf) -> None:
        self.data, self.prior, self.floor = data, prior, floor
        self.log_total = -math.inf
        # Blocks wait in a heap: minus their bound, their ends, and Fourier's bounds.
        self._blocks: list[tuple[float, float, float, Floats]] = []
        self._rows = [np.empty((0, 4))]
        self._work, self._cost = 0.0, data.centres.size + 100
        # By this much work the best peak has been found, and the rest can be foreseen.
        self._next_forecast = max(_MAX_WORK / 50, 500 * self._cost)
        # The likelihood's frequencies end at sum(x), and fade long before for large
        # n. One rule can follow about 32 radians of the fastest.
        band = min(data.counts @ data.centres, 4 * data.sum_of_squares**0.5)
        self._rule_width = 2.0 ** math.floor(math.log2(32 / (band + 3)))
        self._cell_width = max(self._rule_width, FOURIER_STEP)
        if data.resolution:  # Fourier's bound is weak, so the tangent's must help
            self._cell_width = min(2 * self._cell_width, _WIDEST)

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
        rest = self.log_bound(edge, high)  # for all that is in no block yet
        while True:
            best = -blocks[0][0] if blocks else -math.inf
            if max(best, rest) <= self._threshold:
                blocks.clear()
                return edge
            if best >= rest:
                self._search(*heapq.heappop(blocks)[1:])
                continue
            start = edge // _WIDEST * _WIDEST
            end = min(start + length, high)
            steps = math.ceil((end - start) / _WIDEST) * round(_WIDEST / FOURIER_STEP)
            highest = by_fourier(self.data, start, steps)
            bound = highest.max() + self.prior.log_mass(edge, end)
            heapq.heappush(blocks, (-bound, edge, end, highest))
            # A block's transform and its pass over the data should cost about the same.
            longest = max(2.0**17, self._cost / 2 // _WIDEST * _WIDEST)
            edge, length = end, min(16 * length, longest)
            rest = self.log_bound(edge, high)

    def log_bound(self, low: float, high: float) -> float:
        """An upper bound on the log integral, which needs no look at the data."""
        return self.prior.log_mass(low, high) + by_crests(self.data, low)

    def _search(self, low: float, high: float, highest: Floats) -> None:
        """Halve a block's best cells until each is integrated or ruled out."""
        cells, bounds = self._cells(low, high, highest)
        batch = max(4, 20_000 // self._cost)
        while (alive := np.flatnonzero(bounds > self._threshold)).size:
            batch = min(batch, alive.size)
            order = alive[np.argpartition(-bounds[alive], batch - 1)]
            chosen, waiting = cells[order[:batch]], order[batch:]
            ready = chosen.width <= self._rule_width
            halves = chosen[~ready].join(self._integrate(chosen[ready])).split(2)
            new = by_tangent(self.data, halves) + self._prior_bound(halves)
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

    def _cells(self, low: float, high: float, highest: Floats) -> tuple[Panels, Floats]:
        """The block, cut at the prior's edges too, and a bound on each cell's mass."""
        start, width = low // _WIDEST * _WIDEST, self._cell_width
        highest = highest.reshape(-1, round(width / FOURIER_STEP)).max(axis=1)
        hopeful = highest + self.prior.log_mass(low, high) > self._threshold
        starts = start + width * np.flatnonzero(hopeful)
        edges = np.concatenate([starts, starts + width, self.prior.edges])
        cells = Panels.between(np.unique(np.clip(edges, low, high)))
        index = np.minimum((cells.low - start) // width, highest.size - 1).astype(int)
        cells, index = cells[hopeful[index]], index[hopeful[index]]
        return cells, highest[index] + self._prior_bound(cells)

    def _prior_bound(self, cells: Panels) -> Floats:
        # Between the prior's edges its density is gentle, or else monotone.
        peak = self.prior.log_density(cells.points(_INSIDE)).max(axis=1)
        # Far cells are many and weigh more in the mean, so they are harder to drop.
        margin = 1 + np.log1p((cells.high / _NEAR) ** 2)
        return peak + margin + np.log(np.maximum(cells.width, 1e-320))

    def _integrate(self, cells: Panels) -> Panels:
        """Record the cells that one rule resolves, and return the others."""
        if not len(cells):
            return cells
        logs = log_heights(self.data, self.prior, cells)
        peak = logs.max(axis=1, initial=-1e308)
        heights = np.exp(logs - peak[:, None])
        mass = np.maximum(heights @ WEIGHTS, 1e-300)
        log_masses = peak + np.log(mass) + np.log(cells.width)
        tail = np.abs(heights @ TO_SERIES[:, -3:]).sum(axis=1) / mass
        share = np.exp(np.minimum(log_masses - max(self.log_total, -1e300), 0))
        done = (tail < _RESOLVED) | ((tail < _ROUGH) & (tail * share < _HARMLESS))
        done |= cells.width <= 20 * SLIVER * cells.high  # the nodes' rounding shows
        means = cells.low + cells.width * (heights @ (WEIGHTS * NODES)) / mass
        rows = np.column_stack([cells.low, cells.high, log_masses, means])
        self._rows.append(rows[done & (peak > -1e308)])
        found = log_sum(self._rows[-1][:, 2])
        self.log_total = float(np.logaddexp(self.log_total, found))
        return cells[~done]
