"""How often one density oscillates around another.

Bariletto, Flores and Walker count the disjoint open intervals that make up the set
on which f > g. Here the densities are compared at given points. The count can then
only fall short: it is exact once each interval, and each gap between two, holds one
of the points. A gap at which f merely touches g is therefore easy to miss.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core.inputs import Floats, Mask, real_array
from ._core.laws import Distribution, evaluate, is_discrete, is_law

__all__ = ["count", "intervals"]

_TIE = 1e-12  # tuned: thousands of roundings, as a long formula may gather


def count(f: Any, g: Any, x: ArrayLike) -> int:
    """Count the intervals on which f > g.

    Parameters
    ----------
    f, g
        Continuous ``scipy.stats`` distributions, or densities that accept an array.
        Values that agree to twelve digits, or that both underflow, count as equal.
    x
        At least two increasing points at which to compare them.

    Examples
    --------
    >>> import numpy as np
    >>> from posterior_consistency import oscillations
    >>> x = np.linspace(0, 1, 1000)
    >>> oscillations.count(lambda x: 1 + np.sin(10 * np.pi * x), np.ones_like, x)
    5
    """
    return len(_runs(_above(_density("f", f), _density("g", g), _points(x))))


def intervals(f: Any, g: Any, x: ArrayLike) -> Floats:
    """Locate the intervals on which f > g: one row (start, stop) for each.

    The arguments are those of :func:`count`. Ends between two points of ``x`` are
    found by bisection; an interval that runs past the range of ``x`` is cut there.

    Examples
    --------
    >>> import numpy as np
    >>> from posterior_consistency import oscillations
    >>> x = np.linspace(0, 1, 100)
    >>> f = lambda x: 1 + np.cos(2 * np.pi * x)
    >>> oscillations.intervals(f, np.ones_like, x).round(6)
    array([[0.  , 0.25],
           [0.75, 1.  ]])
    """
    f, g, x = _density("f", f), _density("g", g), _points(x)
    runs = _runs(_above(f, g, x))
    inside = x[runs].ravel()
    outside = x[np.clip(runs + [-1, 1], 0, len(x) - 1)].ravel()
    for _ in range(np.finfo(float).nmant if len(runs) else 0):
        middle = (inside + outside) / 2
        above = _above(f, g, middle)
        inside[above], outside[~above] = middle[above], middle[~above]
    return outside.reshape(-1, 2)


def _density(name: str, source: Any) -> Any:
    if not is_law(source):
        return source
    if is_discrete(source):
        raise ValueError(
            f"{name} is discrete, so it has no intervals; to count runs of atoms, "
            f"pass {name}.pmf, and the atoms as x"
        )
    law = Distribution(name, source)
    return lambda x: np.exp(law.logpdf(x))


def _points(x: ArrayLike) -> Floats:
    x = real_array("x", x, -1e300, 1e300)
    if x.ndim != 1 or len(x) < 2 or (x[1:] <= x[:-1]).any():
        raise ValueError("x must be two or more points in increasing order")
    return x


def _above(f: Any, g: Any, x: Floats) -> Mask:
    floor = np.finfo(float).tiny
    return _values("f", f, x) * (1 - _TIE) > _values("g", g, x) + floor


def _values(name: str, density: Any, x: Floats) -> Floats:
    return real_array(f"{name}(x)", evaluate(name, density, x), 0, infinite=True)


def _runs(above: Mask) -> NDArray[np.intp]:
    """The first and last index of each run of True."""
    changes = np.flatnonzero(np.diff(above, prepend=False, append=False))
    return np.column_stack([changes[::2], changes[1::2] - 1])
