"""Least squares to nearly full precision, however ill-conditioned the design.

A well-conditioned problem is solved by Cholesky. Any other is first solved roughly by
QR; the columns are then made nearly orthonormal, in extended precision, and solved
again.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack, qr

from posterior_consistency._inputs import Floats
from posterior_consistency.gprior._data import MAX_MAGNITUDE

_EPS = np.finfo(float).eps
_DEPENDENT = 1e-12  # a column reproduced by others to this relative error


class LeastSquares(NamedTuple):
    coef: Floats
    root: Floats  # upper triangular, with root @ root.T the inverse of X'X
    explained: float  # T, measured from the prior mean
    residual: float  # S


class Solution(NamedTuple):
    fit: LeastSquares
    means: Floats  # of the columns of X, then of y; zeros without an intercept
    remainders: Floats  # what rounding took from the means of X


def least_squares(
    X: Floats, y: Floats, prior_mean: Floats, intercept: bool, names: tuple[str, ...]
) -> Solution:
    """Regress y on X, refusing dependent columns by name."""
    n, p = X.shape
    table, response, means, remainders = X, y, np.zeros(p + 1), np.zeros(p)
    if intercept:
        table, means[:p], remainders = _centre(X)
        response, means[p], _ = _centre(y)
    squares = np.einsum("ij,ij->j", table, table)
    norms = np.sqrt(np.append(squares, _matvec(response, response)))
    # How much of each column could be the rounding of its entries.
    rounding = 4 * _EPS * np.sqrt(n) * np.abs(means)
    _refuse_flat_columns(X, y, norms, rounding, names)
    fit = _by_cholesky(table, response, prior_mean, norms, rounding)
    if fit is None:
        stacked = np.empty((n, p + 1), order="F")
        stacked[:, :p], stacked[:, p] = table, response
        del table
        coef, root, exact = _by_qr(stacked, norms, rounding, names, intercept)
        del stacked
        fit = _refine(X, y, means, norms, intercept, coef, root, prior_mean)
        fit = fit._replace(residual=0.0) if exact else fit
    return Solution(fit, means, remainders)


def _matvec(matrix: Floats, vector: Floats) -> Floats:
    """``matrix @ vector``, by SciPy's BLAS.

    NumPy has a copy of its own, whose idle threads would slow the next factorisation.
    """
    if matrix.ndim == 1:
        return blas.ddot(matrix, vector)
    if matrix.flags.f_contiguous:
        return blas.dgemv(1.0, matrix, vector)
    return blas.dgemv(1.0, matrix.T, vector, trans=True)


def _centre(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Two passes: under a large offset, the first leaves its own rounding behind."""
    ones = np.ones(len(values))
    mean = _matvec(values.T, ones) / len(values)
    centred = values - mean
    correction = _matvec(centred.T, ones) / len(values)
    centred -= correction
    rounded = mean + correction
    return centred, rounded, (mean - rounded) + correction


def _refuse_flat_columns(
    X: Floats, y: Floats, norms: Floats, rounding: Floats, names: tuple[str, ...]
) -> None:
    for j in np.flatnonzero(norms <= np.maximum(rounding, 1 / MAX_MAGNITUDE)):
        is_response = j == len(names)
        label = "y" if is_response else f"X column {names[j]!r}"
        size = np.abs(y if is_response else X[:, j]).max()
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


def _by_cholesky(
    X: Floats, y: Floats, prior_mean: Floats, norms: Floats, rounding: Floats
) -> LeastSquares | None:
    """The normal equations, or None if they might lose more than five digits."""
    scales = norms[:-1]
    gram = blas.dsyrk(1.0, X, trans=1) if X.flags.f_contiguous else blas.dsyrk(1.0, X.T)
    gram /= scales
    gram /= scales[:, None]
    factor, failed = lapack.dpotrf(gram, overwrite_a=True, clean=False)
    floor = max(1e-5, 100 * np.sum((rounding[:-1] / scales) ** 2))
    if failed or lapack.dpocon(factor, 1.0)[0] < floor:
        return None
    coef, errors = np.zeros(len(scales)), y
    for _ in range(2):  # the second pass removes the error of the first
        coef += lapack.dpotrs(factor, _matvec(X.T, errors) / scales)[0] / scales
        errors = y - _matvec(X, coef)
    residual = float(_matvec(errors, errors))
    # A near-exact fit leaves errors that the subtraction above cannot resolve.
    blur = np.abs(coef) @ (1e-5 * scales + rounding[:-1]) + rounding[-1]
    if residual <= blur**2:
        return None
    signal = _matvec(factor, scales * (coef - prior_mean))
    root = lapack.dtrtri(factor, overwrite_c=True)[0]
    root /= scales[:, None]
    return LeastSquares(coef, root, float(signal @ signal), residual)


def _by_qr(
    stacked: Floats,
    norms: Floats,
    rounding: Floats,
    names: tuple[str, ...],
    intercept: bool,
) -> tuple[Floats, Floats, bool]:
    """Rough coefficients and root from [X, y], and whether the fit is exact."""
    p = len(names)
    stacked /= norms
    factor = qr(stacked, mode="raw", overwrite_a=True, check_finite=False)[1]
    diagonal = np.diag(factor)
    np.fill_diagonal(factor, np.where(np.abs(diagonal) < _EPS, _EPS, diagonal))
    # Column j of the inverse combines columns 0 to j into a unit vector. If noise in
    # those columns could make such a vector, then column j depends on the others.
    inverse = lapack.dtrtri(factor.T, lower=True, overwrite_c=True)[0].T
    with np.errstate(over="ignore", invalid="ignore"):  # only past a dependent column
        dependent = ~((_DEPENDENT + rounding / norms) @ np.abs(inverse) < 1)
    if dependent[:p].any():
        shares = np.abs(inverse[:, np.argmax(dependent)])
        culprits = [
            repr(names[k]) for k in np.flatnonzero(shares > 1e-5 * shares.max())
        ]
        raise ValueError(
            f"X columns {', '.join(culprits):.300} are linearly dependent"
            f"{' (counting the intercept)' if intercept else ''}: drop one of them"
        )
    inverse /= norms[:, None]
    return -inverse[:p, p] / inverse[p, p], inverse[:p, :p], bool(dependent[p])


def _refine(
    X: Floats,
    y: Floats,
    means: Floats,
    norms: Floats,
    intercept: bool,
    coef: Floats,
    root: Floats,
    prior_mean: Floats,
) -> LeastSquares:
    """Solve again on the columns X @ root, y - X @ coef and y - X @ prior_mean."""
    n, p = X.shape
    units = np.exp2(np.round(np.log2(norms)))  # scaling by these is exact
    change = np.zeros((p + 2, p + 2), order="F")  # square, to be upper triangular
    change[:p, :p], change[:p, p], change[:p, p + 1] = root, -coef, -prior_mean
    change[p, p:] = 1
    change[:-1] *= units[:, None]
    # Products of two heads are exact, and so are their sums. What is left is smaller
    # by 2^-bits, and so is its rounding error.
    bits = (51 - p.bit_length()) // 2
    change_head = _head(change, bits, axis=0)
    change -= change_head
    gram, sums = np.zeros((p + 2, p + 2), order="F"), np.zeros(p + 2)
    block = max(256, 2**16 // p)
    for start in range(0, n, block):
        raw = np.column_stack([X[start : start + block], y[start : start + block]])
        rows = raw - means
        lost = (raw - (rows - (rows - raw))) - (means + (rows - raw))  # Knuth's two-sum
        rows /= units
        head = _head(rows, bits, axis=1)
        tail = rows - head + lost / units
        columns = _times(tail, change_head) + _times(rows, change)
        columns += _times(head, change_head)
        gram = blas.dsyrk(1.0, columns.T, beta=1.0, c=gram, overwrite_c=True)
        sums += columns.sum(axis=0)
    del change, change_head
    if intercept:
        gram = blas.dsyr(-1 / n, sums, a=gram, overwrite_a=True)
    factor = lapack.dpotrf(gram[:p, :p])[0]
    leftover, signal = lapack.dtrtrs(factor, gram[:p, p:], trans=1)[0].T
    root = blas.dtrsm(1.0, factor, root, side=1)
    residual = max(gram[p, p] - leftover @ leftover, 0.0)
    return LeastSquares(
        coef + root @ leftover, root, float(signal @ signal), float(residual)
    )


def _times(rows: Floats, triangle: Floats) -> Floats:
    """``rows @ triangle[:-1]``, in half the work of a full product."""
    padded = np.pad(rows, ((0, 0), (0, 1))).T
    return blas.dtrmm(1.0, triangle, padded, trans_a=True, overwrite_b=True).T


def _head(values: Floats, bits: int, axis: int) -> Floats:
    """Round to ``bits`` binary digits below the largest entry along ``axis``."""
    exponent = np.frexp(np.abs(values).max(axis=axis, keepdims=True))[1]
    shifter = np.ldexp(1.5, exponent + 52 - bits)
    return (values + shifter) - shifter
