"""The sentences on accuracy and memory that go with a time."""

import math
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MOST_DIGITS = 15  # about all that a float holds


def digits(found: ArrayLike, exact: ArrayLike, scale: ArrayLike | None = None) -> int:
    """The largest k with every error at most 10⁻ᵏ of its scale, by default its size."""
    found, exact = np.asarray(found, float), np.asarray(exact, float)
    error = np.max(np.abs(found - exact) / (np.abs(exact) if scale is None else scale))
    if not error < 1:  # NaN too
        return 0
    return math.floor(-math.log10(max(error, 10.0**-MOST_DIGITS)))


def agree(ours: ArrayLike, theirs: ArrayLike, scale: ArrayLike | None = None) -> str:
    count = digits(theirs, ours, scale)
    return f"The answers agree to {count} digit{'s' * (count != 1)}."


def agree_as_logs(ours: ArrayLike, theirs: ArrayLike) -> str:
    """For logarithms, whose error near 0 is best judged absolutely."""
    return agree(ours, theirs, np.maximum(np.abs(ours), 1))


def correct(
    exact: ArrayLike, ours: ArrayLike, theirs: ArrayLike, scale: ArrayLike | None = None
) -> str:
    counts = [digits(found, exact, scale) for found in (ours, theirs)]
    return "Correct digits: library {}, baseline {}.".format(*counts)


def memory(call: Callable[[], Any]) -> str:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"The library's working memory is {math.ceil(peak / 1e6):,} MB."
