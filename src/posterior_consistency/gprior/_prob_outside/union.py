"""The chance of leaving a box, by counting the faces that a draw passes.

The box has 2p faces. Given g, the chance of passing one face is a t tail, so the
expected number of faces passed is known. We pick a value of g and a face in proportion
to that chance, draw the slopes given that they pass it, and count the faces that they
pass in all. The probability is the expected number times the mean of 1 / count, which
lies between 1 / p and 1 however rare the event.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from ..._core.inputs import Floats, Mask
from ..._core.panels import Indices
from .box import GROUP, Box, draw_beyond, flush_tiny, log_tail, pick, white_noise

# Correlated normal vectors are the costly part, so a group of draws shares this many,
# each draw taking its own unit combination.
_SHARED = 20


class UnionSampler:
    """Draws standardised slopes, and counts the faces that they pass."""

    def __init__(self, box: Box, random: np.random.Generator) -> None:
        self.dof, self.distances, log_weights, root = box
        self.p, self.random = box.p, random
        log_chances = log_weights[:, None] + log_tail(self.dof, self.distances)
        self.log_expected_count = float(logsumexp(log_chances))
        self.nodes = np.cumsum(softmax(log_weights))
        shares = softmax(log_chances.ravel())
        self.faces = np.cumsum(shares)
        # Single precision is twice as fast, and resolves all but remote faces.
        near = self.distances.ravel()[shares > 1e-9].max() < 100
        self.dtype: np.dtype[Any] = np.dtype("float32" if near else "float64")
        limit = np.finfo(self.dtype).max
        bounds = np.clip(self.distances, -limit, limit).astype(self.dtype)
        self.upper, self.lower = bounds[:, : self.p].copy(), -bounds[:, self.p :]
        self.root = flush_tiny(root).astype(self.dtype)
        self.correlation = self.root @ self.root.T
        mixer = random.standard_normal((GROUP, _SHARED))
        mixer /= np.linalg.norm(mixer, axis=1, keepdims=True)
        self.mixer = mixer.astype(self.dtype)

    def hits(self, groups: int) -> Floats:
        """Group means of whether an unconditioned draw passes any face."""
        size = groups * GROUP
        node = pick(self.nodes, groups, self.random)
        chi_square = np.maximum(self.random.chisquare(self.dof, size), 1e-30)
        stretch = np.sqrt(self.dof / chi_square).astype(self.dtype)
        scores = np.empty(size)
        for part, slopes in self._normals(groups):
            slopes *= stretch[part, None]
            scores[part] = self._passed(slopes, node[part]).any(axis=1)
        return scores.reshape(groups, -1).mean(axis=1)

    def reciprocal_counts(self, groups: int) -> Floats:
        """Group means of 1 / count, for draws made to pass one face."""
        size = groups * GROUP
        chosen = pick(self.faces, groups, self.random)
        node, face = np.divmod(chosen, 2 * self.p)
        pinned = draw_beyond(self.dof, self.distances.ravel()[chosen], self.random)
        # Given one coordinate, the others are t with one more degree of freedom.
        chi_square = self.random.chisquare(self.dof + 1, size)
        stretch = np.sqrt((self.dof + pinned**2) / chi_square).astype(self.dtype)
        pinned = np.where(face < self.p, pinned, -pinned).astype(self.dtype)
        coordinate, scores = face % self.p, np.empty(size)
        for part, slopes in self._normals(groups):
            own = np.arange(len(slopes)), coordinate[part]
            slopes *= stretch[part, None]
            pull = self.correlation.take(coordinate[part], axis=0)
            pull *= (pinned[part] - slopes[own])[:, None]
            slopes += pull
            passed = self._passed(slopes, node[part])
            passed[own] = True  # whatever rounding says
            scores[part] = passed.view(np.uint8).sum(axis=1, dtype=np.uint16)
        return (1 / scores).reshape(groups, -1).mean(axis=1)

    def _normals(self, groups: int) -> Iterator[tuple[slice, NDArray[Any]]]:
        """Yield slices of the draws and their normal vectors, a cacheful at a time."""
        white = white_noise(groups * _SHARED, self.p, self.random)
        for j in range(0, self.p, 128):  # by strips, to skip the root's zero half
            white[:, j : j + 128] = white[:, j:] @ self.root[j : j + 128, j:].T
        shared = white.reshape(groups, _SHARED, self.p)
        block = max(1, 2**16 // (GROUP * self.p))
        for start in range(0, groups, block):
            normals = (self.mixer @ shared[start : start + block]).reshape(-1, self.p)
            yield slice(start * GROUP, (start + block) * GROUP), normals

    def _passed(self, slopes: NDArray[Any], node: Indices) -> Mask:
        rows = node if len(self.upper) > 1 else 0
        return (slopes > self.upper[rows]) | (slopes < self.lower[rows])
