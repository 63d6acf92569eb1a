"""The log likelihood, fast wherever the values of theta form a lattice."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .._core.inputs import Floats, real_array, unit_sample, within_limit
from .._core.panels import chunks
from ._model import MAX_THETA, half_wave, normaliser

_GROUP = 3  # observations in one matrix product, whose rank is 2**_GROUP
_RUN = 21  # groups multiplied together before one logarithm is taken
_SLACK, _SPREAD = 16, 5  # in logs, of a run's product; tuned so that few are redone
_COLUMNS = 256  # of the lattice into which an even grid is folded
_TILE = 2**19  # numbers worked on at a time


def log_likelihood(x: ArrayLike, theta: ArrayLike) -> Floats:
    r"""The log likelihood :math:`\sum_i \log f_\theta(x_i)` at each ``theta``.

    An evenly spaced ``theta``, as from ``np.linspace``, is recognised and runs tens
    of times faster. Memory does not grow with the product of the two sizes.

    Parameters
    ----------
    x
        Observations in [0, 1], taken as exact.
    theta
        A number or an array, from 0 to 1e12. Its size times that of ``x`` may be
        1e11 if it is evenly spaced, and 1e9 if not.

    Examples
    --------
    >>> from posterior_consistency import cosine
    >>> cosine.log_likelihood([0.1, 0.2, 0.9], [0, 3, 7]).round(4)
    array([ 0.    , -1.2097,  1.149 ])
    """
    x = unit_sample(x)
    theta = real_array("theta", theta, 0, MAX_THETA)
    flat = theta.ravel()
    step = _even_step(flat)
    require_affordable("theta", flat.size, x.size, 1e9 if step is None else 1e11)
    if step is None:
        values = log_cosines(x, flat) + x.size * np.log(2 / normaliser(flat))
    else:
        rising = slice(None, None, 1 if step >= 0 else -1)
        columns = min(math.isqrt(flat.size), _COLUMNS)
        offsets = abs(step) * np.arange(columns, dtype=np.float64)
        lattice = on_lattice(x, flat[rising][::columns], offsets)
        values = lattice.ravel()[: flat.size][rising]
    return values.reshape(theta.shape)[()]


def require_affordable(name: str, size: int, terms: int, limit: float = 1e9) -> None:
    """Refuse at once to sum more terms than the limit."""
    within_limit(f"the size of {name} times {terms:,} terms", size * terms, limit)


def log_cosines(x: Floats, theta: Floats) -> Floats:
    """The sum over x of log cos^2(theta x / 2), term by term."""
    total = np.empty(theta.size)
    for rows in chunks(theta.size, x.size):
        total[rows] = np.log(half_wave(theta[rows, None] * x)).sum(axis=1)
    return total


def on_lattice(x: Floats, starts: Floats, offsets: Floats) -> Floats:
    """The log likelihood at every start (a row) plus every offset (a column).

    By the angle-sum formula cos((a + b) x / 2) is a matrix of rank two in a, b >= 0.
    A product over a few observations still has low rank, so one matrix product
    replaces their cosines, and one logarithm serves many such products.
    """
    total = _log_crests(x.size, starts, offsets)
    if x.size:
        runs = _runs(x)
        width = runs.shape[2] * max(total.size, 2**_GROUP * offsets.size)
        for some in chunks(runs.shape[1], width, _TILE):
            _add_log_cosines(total, runs[:, some], starts, offsets)
    return total


def _log_crests(n: int, starts: Floats, offsets: Floats) -> Floats:
    """n log(2 / Z) on the lattice, where sin(theta) and theta have rank two."""
    starts = np.maximum(starts, 1e-100)
    # Z / 2 is (sin theta + theta) / (2 theta).
    left = np.column_stack([np.sin(starts), np.cos(starts), starts, starts**0])
    right = np.array([np.cos(offsets), np.sin(offsets), offsets**0, offsets])
    logs = np.empty((starts.size, offsets.size))
    for rows in chunks(starts.size, offsets.size, 2**14):
        half_z = np.matmul(left[rows] / 2, right, out=logs[rows])
        half_z /= left[rows, 2:] @ right[2:]
        np.log(half_z, out=half_z)
        half_z *= -n
    return logs


def _runs(x: Floats) -> Floats:
    """The sample, indexed by (member of a group, run, group in the run).

    Neighbours vanish together, and their product would drown in rounding error, so
    each group and each run draws on all parts of the sample. Zeros pad it: cos 0 = 1.
    """
    count = math.ceil(x.size / (_GROUP * _RUN))
    padded = np.append(np.sort(x), np.zeros(-x.size % (_GROUP * count)))
    return padded.reshape(_GROUP, -1, count).swapaxes(1, 2)


def _add_log_cosines(
    total: Floats, runs: Floats, starts: Floats, offsets: Floats
) -> None:
    _, count, length = runs.shape
    size = _GROUP * length
    # A run's squared product is typically 4**-size. One far smaller has lost digits
    # to cancellation, and is done again term by term.
    suspect = 4.0**-size * math.exp(-_SLACK - _SPREAD * math.sqrt(size))
    right = _factors(runs, -offsets)
    height = min(starts.size, max(1, _TILE // (count * length * offsets.size)))
    scratch = np.empty((count, length, height, offsets.size))
    for band in chunks(starts.size, count * length * 2**_GROUP, 2**16):
        left = _factors(runs, starts[band]).swapaxes(2, 3)
        for rows in chunks(left.shape[2], 1, height):
            part = total[band][rows]
            groups = np.matmul(left[:, :, rows], right, out=scratch[:, :, : len(part)])
            logs = np.multiply.reduce(groups, axis=1)
            logs *= logs
            if logs.min() < suspect:
                for run, squares in enumerate(logs):
                    i, j = np.divmod(np.flatnonzero(squares < suspect), offsets.size)
                    theta = starts[band][rows][i] + offsets[j]
                    part[i, j] += log_cosines(runs[:, run].ravel(), theta)
                    squares[i, j] = 1
            np.log(logs, out=logs)
            part += logs[0] if count == 1 else logs.sum(axis=0)


def _factors(runs: Floats, theta: Floats) -> Floats:
    """Every product of a cosine or a sine of theta x / 2 for each x in a group."""
    tangent = np.tan(runs[..., None, None] * (theta / 4))  # one call gives both
    scale = 2 / (1 + tangent * tangent)
    waves = np.concatenate([scale - 1, scale * tangent], axis=3)
    products = waves[0]
    for wave in waves[1:]:
        products = products[:, :, :, None] * wave[:, :, None]
        products = products.reshape(*runs.shape[1:], -1, theta.size)
    return products


def _even_step(theta: Floats) -> float | None:
    """The spacing of a grid that is even but for rounding, and worth exploiting."""
    if theta.size < 64:
        return None
    step = (theta[-1] - theta[0]) / (theta.size - 1)
    tolerance = 1e-15 * max(theta[0], theta[-1])
    ramp = step * np.arange(min(theta.size, 2**14))
    for rows in chunks(theta.size, 1, ramp.size):
        part = theta[rows]
        rest, first = part - ramp[: part.size], theta[0] + step * rows.start
        if max(rest.max() - first, first - rest.min()) > tolerance:
            return None
    return float(step)
