"""Three upper bounds on the log likelihood, each tighter and dearer than the last.

They hold over whole intervals of theta, so that no peak can hide between nodes.
"""

import math

import numpy as np
from numpy.polynomial import chebyshev
from scipy import fft

from ..._core.inputs import Floats
from ..._core.panels import Panels, chunks
from .._model import normaliser, sinc
from .data import Data

FOURIER_STEP = 0.5  # tuned: a shorter step gains less on curvature than it costs
_FEWEST = 20  # tuned: observations below which the majorant is too loose to help
_ALIASING = 1e-3  # over twice 7**-4, the weight of the nearest alias
_SINGLE_ERROR = 2e-6  # of a cosine in single precision, with a margin of five


def _majorant() -> Floats:
    """The quintic tangent to log(1 + y) at three Chebyshev points.

    It lies above the logarithm, whose sixth derivative is negative.
    """
    y = chebyshev.chebpts1(3)
    slopes = chebyshev.chebval(y, chebyshev.chebder(np.eye(6))).T
    conditions = np.vstack([chebyshev.chebvander(y, 5), slopes])
    return np.linalg.solve(conditions, np.append(np.log1p(y), 1 / (1 + y)))


_MAJORANT = _majorant()
_HARMONICS = np.arange(1, 6)
_WAVES = np.cos(np.linspace(0, np.pi, 512)[:, None] * _HARMONICS)


def by_crests(data: Data, low: float) -> float:
    """A bound for all theta >= low: every observation on a crest."""
    crests = np.log1p(2 / np.maximum(2, low * data.widths)) @ data.width_counts
    return float(crests) - data.n * math.log1p(-1 / max(low, 4.5))


def by_fourier(data: Data, start: float, steps: int) -> Floats:
    """A bound on each of many steps of length FOURIER_STEP, by one Fourier transform.

    The majorant turns log(1 + cos u) into five harmonics of u. Their sum over the
    data is a smooth function of theta, so its curvature bounds it between nodes.
    """
    theta = start + FOURIER_STEP * np.arange(steps + 1)
    phase = theta[-1] * data.widths[-1] / 2
    if phase >= np.pi or data.n < _FEWEST:  # the bound would rule nothing out
        return np.full(steps, by_crests(data, start))
    # For rounded data, use the strongest damping in the range and pay for the rest.
    s = float(sinc(phase))
    y = chebyshev.chebpts1(6)
    heights = chebyshev.chebval(s * y, _MAJORANT)
    series = np.linalg.solve(chebyshev.chebvander(y, 5), heights).astype(np.float64)
    constant, harmonics = series[0] + math.log(2 / (1 + s)), series[1:]
    frequencies = np.outer(_HARMONICS, data.centres).ravel()
    amplitudes = np.outer(harmonics, data.counts).ravel()
    logs = _cosine_sums(frequencies, amplitudes, theta)
    logs += _ALIASING * np.abs(amplitudes).sum()
    logs += data.n * (constant - np.log(normaliser(theta)))
    bend = 1.01 * (_WAVES @ (harmonics * _HARMONICS**2)).max() * data.sum_of_squares
    bend = bend + data.n * _normaliser_bend(theta[:-1])
    return np.maximum(logs[:-1], logs[1:]) + bend * FOURIER_STEP**2 / 8


def _cosine_sums(frequencies: Floats, amplitudes: Floats, theta: Floats) -> Floats:
    """Sums of amplitude * cos(frequency * theta), to 1e-3 of the total amplitude.

    The terms are spread on a fourfold grid by cubic B-splines, whose transform is
    then divided out. The nearest alias is left with weight 7**-4.
    """
    middle = theta.size // 2
    size = fft.next_fast_len(4 * theta.size)
    grid = np.zeros(size, complex)
    for rows in chunks(frequencies.size):
        position = frequencies[rows] * (FOURIER_STEP * size / (2 * np.pi))
        index = position.astype(np.intp)
        t = position - index
        u = 1 - t
        splines = u * u * u, 4 - 3 * t * t * (1 + u), 4 - 3 * u * u * (1 + t), t * t * t
        terms = amplitudes[rows] / 6 * np.exp(-1j * theta[middle] * frequencies[rows])
        for shift, spline in enumerate(splines, -1):
            np.add.at(grid, index + shift, terms * spline)
    k = np.arange(theta.size) - middle
    return fft.fft(grid, overwrite_x=True).real[k] / (np.sinc(k / size) ** 2) ** 2


def by_tangent(data: Data, panels: Panels) -> Floats:
    """A bound on each panel, from the tangent at its middle.

    Taylor's formula gives 1 + cos(u + t x) <= top - t x sin u for |t| <= radius, and
    the logarithm is concave. Single precision suffices, with a margin for its error.
    """
    radius = panels.width / 2
    middle = panels.low + radius
    x, counts = data.centres.astype(np.float32), data.counts.astype(np.float32)
    logs, slope = np.empty((2, len(panels)))
    for rows in chunks(len(panels), x.size):
        turns = middle[rows, None] / (2 * np.pi) * data.centres
        u = (turns - np.rint(turns)).astype(np.float32) * np.float32(2 * np.pi)
        cos, sin = np.cos(u), np.sin(u)
        margin = np.full((u.shape[0], 1), _SINGLE_ERROR, np.float32)
        if data.resolution:
            s = data.damping(middle[rows]).astype(np.float32)
            cos, sin = s * cos, s * sin
            margin += radius[rows, None] * data.resolution / 4  # the drift of s
        reach = radius[rows, None].astype(np.float32) * x
        top = cos + np.clip(reach - cos, 0, 1) * (reach * reach / 2) + (1 + margin)
        logs[rows] = np.log(top) @ counts
        slope[rows] = (sin / top) @ (counts * x)
    z = normaliser(middle)
    slope += data.n * (np.cos(middle) + 1 - z) / (middle * z)
    rest = _normaliser_bend(panels.low) * radius**2 / 2 - np.log(z) + 1e-5
    return logs + np.abs(slope) * radius + data.n * rest


def _normaliser_bend(low: Floats) -> Floats:
    """A bound on |(log Z)''| for theta >= low."""
    return 6 / np.maximum(low, 7)
