"""The chance of staying in a box, one slope after another, with control variates.

Each slope is drawn inside its faces given those before it, and the draw is weighted by
the product of the chances of doing so (Genz's method). The log of that weight is nearly
a polynomial in the conditional means. We evaluate the polynomial on independent draws
made from the same uniforms, where its moments are known, and regress it out. This pays
when the box is left more often than not, and many digits are wanted.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import eval_genlaguerre, logsumexp, ndtr, ndtri, softmax

from ..._core.inputs import Floats
from .box import CELLS, GROUP, LEAST_UNIT, Box, flush_tiny, normal_cdf, pick

_LEVELS = 2**16  # of a uniform number
_MAX_SLOPES = 2000  # several p by p matrices are held
_LEAST_DOF, _LEAST_SD = 30, 0.1  # tuned; the sd is a slope's, given those before it
_PILOT = 16  # groups that fit the regression, and are then set aside
_BLOCK, _STRIP = 32, 16  # groups and slopes at a time, to stay in the cache


@cache
def _quantiles() -> NDArray[np.float32]:
    return ndtri((np.arange(_LEVELS) + 0.5) / _LEVELS).astype(np.float32)


class Genz:
    """Scores whose expectation is the chance of leaving, over exp(log_unit)."""

    @staticmethod
    def suits(box: Box) -> bool:
        """A slope that the others fix, or a wide-ranging scale, fits no polynomial."""
        smooth = box.dof >= _LEAST_DOF and np.abs(np.diag(box.root)).min() > _LEAST_SD
        return bool(smooth and box.p <= _MAX_SLOPES)

    def __init__(self, box: Box, random: np.random.Generator) -> None:
        self.dof, self.random, p = box.dof, random, box.p
        shares = softmax(box.log_weights)
        self.nodes = np.cumsum(shares)
        # The root is triangular: reversed, each slope depends on those before it.
        root = box.root[::-1, ::-1]
        own = np.abs(np.diag(root))
        self.pull = flush_tiny(
            np.tril(root, -1) * np.sign(np.diag(root)) / own[:, None]
        )
        faces = box.distances.T.reshape(2, p, -1)[:, ::-1] / own[:, None]
        self.faces = (CELLS * faces.clip(-1e20, 1e20)).astype(np.float32)
        self.faces[1] *= -1
        self._set_controls(*(faces @ shares).clip(0.5, 8))
        self.pull = self.pull.astype(np.float32)
        steps = np.arange(0, _LEVELS, _LEVELS // GROUP, dtype=np.uint16)
        self.hypercube = random.permuted(np.tile(steps, (p, 1)), axis=1)

        inside, controls = self._draw(_PILOT)
        scales = controls.std(axis=0) + 1e-30
        centred = (controls - controls.mean(axis=0)) / scales
        # With few slopes some controls differ only by rounding, not to be fitted.
        self.coefficients = np.linalg.lstsq(centred, inside, rcond=1e-3)[0] / scales
        self.unit = np.ptp(inside - controls @ self.coefficients) + LEAST_UNIT
        self.log_unit = math.log(self.unit) + float(logsumexp(box.log_weights))

    def scores(self, groups: int) -> Floats:
        means = []
        for start in range(0, groups, _BLOCK):
            inside, controls = self._draw(min(_BLOCK, groups - start))
            means.append(
                (inside - controls @ self.coefficients).reshape(-1, GROUP).mean(axis=1)
            )
        return (1 - np.concatenate(means)) / self.unit

    def _set_controls(self, upper: Floats, lower: Floats) -> None:
        """The polynomial's coefficients and moments, for a typical size of the box."""
        up, down = np.exp(-(upper**2) / 2), np.exp(-(lower**2) / 2)
        linear, square = up - down, upper * up + lower * down
        fourth = (upper**3 - 3 * upper) * up + (lower**3 - 3 * lower) * down
        self.powers = np.array([linear, square, fourth], np.float32)
        # The independent draws are normal, cut where the faces that matter stand.
        cut = ndtr(-(upper @ up + lower @ down) / (up + down).sum())
        levels = (np.arange(_LEVELS) + 0.5) * (1 - 2 * cut) + cut * _LEVELS
        half = _quantiles()[levels[: _LEVELS // 2].astype(np.intp)]
        self.table = np.concatenate([half, -half[::-1]])
        squares = np.square(half, dtype=float)
        variance = squares.mean()
        excess = np.square(squares).mean() - 3 * variance**2
        parts = self.pull**2
        spreads = variance * parts.sum(axis=1)
        fourths = 3 * spreads**2 + excess * np.square(parts).sum(axis=1)
        self.means = np.array([0, square @ spreads, fourth @ fourths])
        form = self.pull.T @ (square[:, None] * self.pull)
        self.variance = 2 * variance**2 * np.sum(form**2) + excess * np.sum(
            np.diag(form) ** 2
        )

    def _draw(self, groups: int) -> tuple[Floats, Floats]:
        """Each draw's weight, and its controls, which have mean zero."""
        size, p = groups * GROUP, len(self.pull)
        chi_square = self.random.chisquare(self.dof, size)
        shrink = np.sqrt(chi_square / self.dof).astype(np.float32)
        node = pick(self.nodes, groups, self.random) if self.nodes.size > 1 else [0]
        # A Latin hypercube, shifted anew for each group; the sum wraps round.
        shifts = self.random.integers(_LEVELS, size=(p, groups, 1), dtype=np.uint16)
        levels = (shifts + self.hypercube[:, None]).reshape(p, size)
        inside = self._weights(levels, shrink, node)

        means = self.pull @ self.table.take(levels, mode="wrap")
        linear = self.powers[0] @ means
        square = self.powers[1] @ np.square(means, out=means)
        fourth = self.powers[2] @ np.square(means, out=means)
        terms = np.array([linear, square, fourth]) - self.means[:, None]
        terms = np.vstack([terms, terms[1] ** 2 - self.variance])
        # Laguerre polynomials have mean zero under the law of the scale.
        orders = np.arange(1, 6)[:, None]
        scale = eval_genlaguerre(orders, self.dof / 2 - 1, chi_square / 2)
        return inside, np.vstack(
            [scale, terms, terms * scale[0], terms[1] * scale[1]]
        ).T

    def _weights(self, levels: NDArray[Any], shrink: NDArray[Any], node: Any) -> Floats:
        draws = np.empty(levels.shape, np.float32)
        weights, pull = np.ones(shrink.size), CELLS * self.pull
        for start in range(0, len(pull), _STRIP):
            means = pull[start : start + _STRIP, :start] @ draws[:start]
            for i, mean in enumerate(means, start):
                mean += pull[i, start:i] @ draws[start:i]
                top, bottom = normal_cdf(self.faces[:, i, node] * shrink - mean)
                top -= bottom
                weights *= top
                top *= levels[i] + np.float32(0.5)
                top += _LEVELS * bottom
                _quantiles().take(top.astype(np.intp), mode="clip", out=draws[i])
        return weights
