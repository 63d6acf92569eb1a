"""Least squares to nearly full precision, however ill-conditioned the design.

The normal equations are solved by Cholesky, which is accurate while no column is close
to the span of those before it. Any that is, y included, is replaced by what is left of
it after that rough regression, computed in extended precision. Then we solve again.
"""

from collections.abc import Iterator
from typing import NamedTuple, NoReturn

import numpy as np
from scipy.linalg import blas, lapack  # NumPy's own BLAS would compete for the cores

from .._core.inputs import Floats
from .._core.panels import Indices, chunks
from ._design import MAX_MAGNITUDE

_EPS = np.finfo(float).eps
_DEPENDENT = 1e-12  # a column reproduced by others to this relative error
# A step may multiply rounding errors by this, and still keeps twelve digits. The normal
# equations multiply them by a column's variance inflation factor.
_MOST_GROWTH = 1e4
_ORTHOGONAL = 1.01  # tuned: replacing y cannot help once X explains under 1% of it
_CULPRIT = 1e-5  # tuned: a column with a smaller share in a dependence is not named
_SMALL_PIVOT = 0.1  # tuned: once these columns are replaced, two rounds mostly do
_SHIFTS = [0, *np.geomspace(1e-14, 1e-4, 6)]  # the least that lets Cholesky finish
_STRIP = 256  # columns multiplied at a time, to skip the zero half of a triangle


class LeastSquares(NamedTuple):
    coef: Floats
    root: Floats  # upper triangular, with root @ root.T the inverse of X'X
    explained: float  # T, measured from the prior mean
    residual: float  # S
    means: Floats  # of the columns of X, then of y; zeros without an intercept
    remainders: Floats  # what rounding took from the means of X


def least_squares(
    X: Floats, y: Floats, prior_mean: Floats, intercept: bool, names: tuple[str, ...]
) -> LeastSquares:
    """Regress y on X, refusing dependent columns by name."""
    p, table = len(names), _Products(X, y, intercept, names)
    gram, noise = table.gram, table.noise
    # The columns ``new`` of X stand replaced by X @ change. After those of X come two
    # more: y - X coef, which gives S, and y - X prior_mean, which gives T.
    new, change = np.empty(0, np.intp), np.empty((p, 0))
    coef, scales = np.zeros(p), table.norms
    gram[:, -1] = blas.dsymv(1.0, gram, np.append(-prior_mean, [1, 0]))
    while True:
        pivots, root = _inverse_factor(gram[:p, :p], scales[:p])
        inflation = np.einsum("ij,ij->j", root, root)
        root /= scales[:p, None]
        leftover, signal = blas.dgemm(1.0, root, gram[:p, p:], trans_a=True).T
        rows, root[new] = root[new], 0
        root = blas.dgemm(1.0, change, rows, 1.0, root, overwrite_c=True)
        coef += blas.dgemv(1.0, root, leftover)
        residual = gram[p, p] - leftover @ leftover
        exact_below = (noise[:p] @ np.abs(coef) + noise[p]) ** 2
        resolved = gram[p, p] < residual * max(
            _MOST_GROWTH / inflation.max(), _ORTHOGONAL
        )
        if not inflation.max() <= _MOST_GROWTH:
            # One nearly dependent column makes every later inflation large, so at
            # first only the pivots are asked.
            poor = pivots < _SMALL_PIVOT
            if new.size or not poor.any():
                poor |= ~(inflation < _SMALL_PIVOT**-2)
            new = np.union1d(new, np.flatnonzero(poor))
        elif resolved or gram[p, p] <= exact_below:
            break
        change = root[:, new]
        del root, rows
        table.replace(new, change, coef, prior_mean)
        scales = np.sqrt(np.diag(gram)[:-1].clip(min=0))
        table.refuse_dependent(change, scales[new])
    table.refuse_dependent(root, 1.0)
    sums = float(signal @ signal), float(residual) if residual > exact_below else 0.0
    return LeastSquares(coef, root, *sums, table.means, table.remainders[:p])


def _inverse_factor(gram: Floats, scales: Floats) -> tuple[Floats, Floats]:
    """The diagonal and the inverse of the correlations' upper Cholesky factor."""
    for shift in _SHIFTS:
        scaled = gram / scales
        scaled /= scales[:, None]
        np.fill_diagonal(scaled, 1 + shift)
        factor, failed = lapack.dpotrf(scaled, overwrite_a=True)
        if not failed:
            break
    return factor.diagonal().copy(), lapack.dtrtri(factor, overwrite_c=True)[0]


class _Products:
    """The upper Gram matrix of X, y and a spare column, all about their means."""

    def __init__(self, X: Floats, y: Floats, intercept: bool, names: tuple[str, ...]):
        self.X, self.y, self.intercept, self.names = X, y, intercept, names
        n, p = X.shape
        rough = np.append(np.einsum("ij->j", X), y.sum()) * (intercept / n)
        gram, sums = np.zeros((p + 2, p + 2), order="F"), np.zeros(p + 2)
        for block in self._blocks():
            block[:, :-1] -= rough
            gram = blas.dsyrk(1.0, block, 1.0, gram, trans=True, overwrite_c=True)
            sums += block.sum(axis=0) * intercept
        # Under a large offset, the rough means leave their own rounding behind.
        self.gram = blas.dsyr(-1 / n, sums, a=gram, overwrite_a=True)
        self.means = rough + sums[:-1] / n
        self.remainders = (rough - self.means) + sums[:-1] / n
        self.norms = np.sqrt(np.diag(self.gram)[:-1].clip(min=0))
        # How much of each column could be the rounding of its entries.
        rounding = 4 * _EPS * np.sqrt(n) * np.abs(self.means)
        self.noise = _DEPENDENT * self.norms + rounding
        for j in np.flatnonzero(self.norms <= np.maximum(rounding, 1 / MAX_MAGNITUDE)):
            self._refuse_flat(int(j))

    def replace(self, new: Indices, change: Floats, *slopes: Floats) -> None:
        """Put X @ change in the columns ``new``, and y - X @ slopes in the last two.

        Each number is split into its leading bits, the head, and the rest. Products of
        heads are exact, and so are their sums. What is left is smaller by 2^-bits, and
        so is its rounding error.
        """
        p = len(self.names)
        new, bits = np.append(new, [p, p + 1]), (51 - p.bit_length()) // 2
        units = np.exp2(np.round(np.log2(self.norms)))  # scaling by these is exact
        both = np.block([[change, -np.transpose(slopes)], [0 * new[2:], 1, 1]])
        strips = []
        for strip in chunks(new.size, 1, _STRIP):
            top = new[strip][-1] + 1
            part = np.multiply(both[:top, strip], units[:top, None], order="F")
            # Each column of X @ change has length 1, so errors grow by this much.
            growth = np.linalg.norm(part, axis=0).max()
            plain = growth < _MOST_GROWTH and top <= p
            leading = None if plain else _head(part, bits, axis=0)
            strips.append((new[strip], leading, part if plain else part - leading))
        cross, sums = np.zeros((p + 2, new.size), order="F"), np.zeros(p + 2)
        for block in self._blocks():
            raw = block[:, :-1]
            whole = raw - self.means
            # Knuth's two-sum gives the error of that subtraction.
            lost = (raw - (whole - (whole - raw))) - (self.means + (whole - raw))
            raw[:] = whole
            whole /= units
            head = _head(whole, bits, axis=1)
            tail = whole - head + lost / units
            for columns, leading, rest in strips:
                product = blas.dgemm(1.0, whole[:, : len(rest)], rest)
                for left in () if leading is None else (tail, head):
                    product += blas.dgemm(1.0, left[:, : len(rest)], leading)
                block[:, columns] = product
            cross = blas.dgemm(
                1.0, block, block[:, new], 1.0, cross, trans_a=True, overwrite_c=True
            )
            sums += block.sum(axis=0) * self.intercept
        cross -= np.outer(sums, sums[new] / len(self.y))
        self.gram[new], self.gram[:, new] = cross.T, cross

    def refuse_dependent(self, combinations: Floats, lengths: Floats | float) -> None:
        """Refuse if noise alone could give a combination of X's columns its length."""
        weights = np.abs(combinations)
        dependent = ~(np.einsum("i,ij", self.noise[:-1], weights) < lengths)
        if dependent.any():
            shares = weights[:, dependent.argmax()] * self.norms[:-1]
            culprits = np.flatnonzero(shares > _CULPRIT * shares.max())
            listed = ", ".join(repr(self.names[k]) for k in culprits)
            raise ValueError(
                f"X columns {listed:.300} are linearly dependent"
                f"{' (counting the intercept)' * self.intercept}: drop one of them"
            )

    def _blocks(self) -> Iterator[Floats]:
        """Copies of a few rows at a time, to stay in the cache."""
        n, p = self.X.shape
        for rows in chunks(n, 1, max(_STRIP, 2**15 // p)):
            block = np.zeros((len(self.y[rows]), p + 2), order="F")
            block[:, :p], block[:, p] = self.X[rows], self.y[rows]
            yield block

    def _refuse_flat(self, j: int) -> NoReturn:
        is_response = j == len(self.names)
        label = "y" if is_response else f"X column {self.names[j]!r}"
        size = np.abs(self.y if is_response else self.X[:, j]).max()
        if 0 < size < 1 / (MAX_MAGNITUDE * _EPS):
            limit = 1 / MAX_MAGNITUDE
            raise ValueError(f"{label} varies by less than {limit:g}: rescale it")
        if is_response:
            raise ValueError("y is constant, so there is nothing to explain")
        if size == 0:
            raise ValueError(f"{label} is all zeros: drop it")
        raise ValueError(
            f"{label} is constant, and the intercept is already there: "
            "drop the column, which leaves the model the same"
        )


def _head(values: Floats, bits: int, axis: int) -> Floats:
    """Round to ``bits`` binary digits below the largest entry along ``axis``."""
    exponent = np.frexp(np.abs(values).max(axis=axis, keepdims=True))[1]
    shifter = np.ldexp(1.5, exponent + 52 - bits)
    return (values + shifter) - shifter
