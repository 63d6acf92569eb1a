"""The chance of leaving a box, as that for uncorrelated slopes plus a correction.

Let the slopes' correlation matrix be t R + (1 - t) I, and move t from 0 to 1. By
Plackett's identity, the chance of leaving changes at a rate that is a sum over the
edges where two slopes' faces meet. Each term is plus or minus the density at the edge,
times the chance that the other slopes are then inside. Only that sum is simulated, so
the noise is in proportion to the correction: small, unless many slopes move together.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainccinv, gammaincinv, ndtr, softmax

from ..._core.inputs import Floats
from ..._core.panels import Indices, chunks
from .box import (
    CELLS,
    GROUP,
    LEAST_UNIT,
    Box,
    flush_tiny,
    normal_cdf,
    pick,
    white_noise,
)

_SHARED = 16  # normal vectors in a group; terms of opposite sign share one, and cancel
_CHUNK = 2**15


class _Edges(NamedTuple):
    node: Indices
    slopes: Indices  # two rows, like the next two
    turns: Indices  # 1 for a slope's upper face, -1 for its lower
    distances: Floats
    rho: Floats  # the correlation of the moves towards the two faces


class Plackett:
    """Draws edges in proportion to a bound on their terms, and weighs them."""

    def __init__(self, box: Box, random: np.random.Generator) -> None:
        self.box, self.random = box, random
        correlation = box.root @ box.root.T
        pairs = np.array(np.triu_indices(box.p, 1))
        self.pairs = pairs.take(np.abs(correlation[*pairs]).argsort(), axis=1)
        self.rho = correlation[*self.pairs].clip(-1, 1)
        # This much of each slope's variance is its own, and is integrated exactly.
        self.own = 0.99 * np.linalg.eigvalsh(correlation)[0] - 1e-10
        common = np.linalg.cholesky(correlation - self.own * np.eye(box.p))
        self.common = flush_tiny(common).astype(np.float32)
        self.correlation = flush_tiny(correlation).astype(np.float32)
        self.bounds = box.distances.clip(-1e25, 1e25).astype(np.float32)

        # Sorting the edges by sign and correlation gives each group a fair spread.
        self.shape = 2, len(box.distances), 2, self.rho.size
        size = math.prod(self.shape)
        indices = (np.arange(k, min(k + _CHUNK, size)) for k in range(0, size, _CHUNK))
        self.cumulative = np.concatenate([self._bound(chunk) for chunk in indices])
        total = np.cumsum(self.cumulative, out=self.cumulative)[-1]
        uncorrelated = _uncorrelated(box)
        unit = total + LEAST_UNIT * uncorrelated
        self.log_unit = math.log(unit)
        self.start, self.total = uncorrelated / unit, total / unit

    def scores(self, groups: int) -> Floats:
        """Group means, whose expectation is the probability over exp(log_unit)."""
        dof, random, size = self.box.dof, self.random, groups * GROUP
        edges = self._edges(pick(self.cumulative, groups, random))
        grid = np.arange(groups * _SHARED).reshape(groups, _SHARED)
        # A shifted grid on [0, 1], folded so that a linear trend adds no noise.
        place = np.abs(2 * ((grid / _SHARED + random.random((groups, 1))) % 1) - 1)
        shared = np.tile(grid, GROUP // _SHARED).ravel()
        # A uniform angle absorbs the density's factor 1 / sqrt(1 - r²).
        r = np.sin(place.ravel()[shared] * np.arcsin(edges.rho))
        square = _square(edges, r)
        weights = ((dof + _least_square(edges)) / (dof + square)) ** (dof / 2)
        weights *= -np.sign(edges.rho)

        t = np.minimum(r / np.where(edges.rho == 0, 1, edges.rho), 1 - 1e-9)
        chi_square = np.maximum(random.chisquare(dof, groups * _SHARED), 1e-30)
        stretch = np.sqrt((dof + square) / chi_square[shared])
        common, own = stretch * np.sqrt(t), stretch * np.sqrt(1 - t + t * self.own)
        normals = white_noise(groups * _SHARED, self.box.p, random) @ self.common.T
        # Move the two slopes to the edge; the others follow by regression.
        miss = edges.distances - edges.turns * common * normals[shared, edges.slopes]
        miss -= own * random.standard_normal((2, size))
        pulls = edges.turns * t * (miss - r * miss[::-1]) / np.maximum(1 - r * r, 1e-7)
        factors = (CELLS / own * np.vstack([np.ones(size), common, pulls]))[..., None]
        factors = factors.astype(np.float32)
        for part in chunks(size, self.box.p, _CHUNK):
            weights[part] *= self._others_inside(
                edges.node[part],
                edges.slopes[:, part],
                normals.take(shared[part], axis=0),
                factors[:, part],
            )
        return self.start + self.total * weights.reshape(groups, -1).mean(axis=1)

    def _others_inside(
        self,
        node: Indices,
        pinned: Indices,
        centres: NDArray[Any],
        factors: NDArray[Any],
    ) -> NDArray[Any]:
        """Given their common part, the slopes are independent. Lengths are in cells."""
        p, (scale, common, *pulls) = self.box.p, factors
        centres *= common
        for slope, pull in zip(pinned, pulls, strict=True):
            centres += pull * self.correlation.take(slope, axis=0)
        bounds = self.bounds[node if len(self.bounds) > 1 else [0]]
        inside = normal_cdf(scale * bounds[:, :p] - centres)
        inside -= normal_cdf(-scale * bounds[:, p:] - centres)
        inside[np.arange(len(inside)), pinned] = 1
        return np.exp(np.log(np.maximum(inside, 1e-30)) @ np.ones(p, np.float32))

    def _edges(self, index: Indices) -> _Edges:
        opposed, node, side, pair = np.unravel_index(index, self.shape)
        slopes, rho = self.pairs.take(pair, axis=1), self.rho[pair]
        sides = np.array([side, side ^ opposed ^ (rho < 0)])
        distances = self.box.distances.take((2 * node + sides) * self.box.p + slopes)
        return _Edges(
            node, slopes, 1 - 2 * sides, distances, (1 - 2 * opposed) * abs(rho)
        )

    def _bound(self, index: Indices) -> Floats:
        """The most that each edge can add to the probability, or take from it."""
        dof, edges = self.box.dof, self._edges(index)
        log_height = -dof / 2 * np.log1p(_least_square(edges) / dof)
        height = np.exp(self.box.log_weights[edges.node] + log_height)
        return height * np.arcsin(np.abs(edges.rho)) / (2 * math.pi)


def _square(edges: _Edges, r: Floats) -> Floats:
    """The squared Mahalanobis distance to each edge, were its correlation r."""
    a, b = edges.distances
    return a * a + (b - r * a) ** 2 / np.maximum(1 - r * r, 1e-16)


def _least_square(edges: _Edges) -> Floats:
    """Its least value as r goes from 0 to the edge's correlation."""
    a, b = edges.distances
    best = a * b / np.maximum(np.maximum(a * a, b * b), 1e-300)
    return _square(edges, best.clip(edges.rho.clip(max=0), edges.rho.clip(min=0)))


def _uncorrelated(box: Box) -> float:
    """The probability if R = I, by the trapezoid rule in the log of the precision."""
    shape = box.dof / 2
    low, high = (math.log(f(shape, 1e-18) / shape) for f in (gammaincinv, gammainccinv))
    x = np.arange(low, high, 1 / math.hypot(16, 1.5 * math.sqrt(shape)))
    weights, total = softmax(shape * (x - np.expm1(x))), 0.0
    for log_weight, distances in zip(box.log_weights, box.distances, strict=True):
        tails = ndtr(-np.exp(x / 2)[:, None] * distances)
        each = np.minimum(tails[:, : box.p] + tails[:, box.p :], 1 - 1e-16)
        total -= math.exp(log_weight) * weights @ np.expm1(np.log1p(-each).sum(axis=1))
    return total
