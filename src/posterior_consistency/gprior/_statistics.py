"""What the posterior of g needs from the data, checked once for every caller."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from posterior_consistency._inputs import Floats, real_array, real_scalar
from posterior_consistency.gprior._priors import Prior

MAX_ROWS = 1e12
MAX_CASES = 10**7
MAX_RATIO = 1e150


class Statistics(NamedTuple):
    """Arrays of one shape, an entry for each regression."""

    n: Floats
    p: Floats
    dof: Floats  # N = n + a, less one for an intercept
    r2: Floats  # T / (S + b + T)
    w: Floats  # the paper's W = 1 - r2, kept apart since either may be tiny


def statistics(
    n: ArrayLike,
    p: ArrayLike,
    explained: ArrayLike,
    residual: ArrayLike,
    prior: Prior,
    a: float,
    b: float,
    intercept: bool,
) -> Statistics:
    """Check the arguments of ``evidence`` and refuse an improper posterior."""
    arrays = [
        _whole("n", n),
        _whole("p", p),
        real_array("explained", explained, 0),
        real_array("residual", residual, 0),
    ]
    try:
        cases = np.broadcast(*arrays).size
    except ValueError:
        shapes = ", ".join(str(array.shape) for array in arrays)
        message = f"n, p, explained and residual do not broadcast: shapes {shapes}"
        raise ValueError(message) from None
    if cases > MAX_CASES:
        raise ValueError(
            f"n, p, explained and residual make {cases:,} cases, "
            f"past the limit of {MAX_CASES:,}"
        )
    n, p, explained, residual = np.broadcast_arrays(*arrays)
    dof = degrees_of_freedom(n, p, prior, a, intercept)
    b = real_scalar("b", b, 0)

    unit = np.maximum(np.maximum(explained, residual), b)
    if not unit.all():
        raise ValueError(
            "explained, residual and b are all 0: the posterior of σ² is improper"
        )
    signal, noise = explained / unit, residual / unit + b / unit
    if prior._learns_g and (noise < 1 / MAX_RATIO).any():
        raise ValueError(
            f"residual + b is 0, or under {1 / MAX_RATIO:g} of explained: an exact fit "
            "sends g to infinity. Use FixedG, or b > 0"
        )
    return Statistics(n, p, dof, signal / (signal + noise), noise / (signal + noise))


def degrees_of_freedom(
    n: Floats, p: Floats, prior: Prior, a: float, intercept: bool
) -> Floats:
    """Return N, after the checks that need the model's size but not its data."""
    if not isinstance(prior, Prior):
        raise TypeError(
            "prior must be FixedG(g), EmpiricalBayes(), HyperG(c) or ZellnerSiow(), "
            f"not {prior!r:.80}"
        )
    if not isinstance(intercept, bool | np.bool_):
        raise TypeError(f"intercept must be True or False, not {intercept!r:.60}")
    rows = n - intercept
    if (crowded := p >= rows).any():
        raise ValueError(
            f"n = {n[crowded][0]:.0f} rows are too few for p = {p[crowded][0]:.0f}: "
            f"n must be at least p + {1 + intercept} to leave a residual"
        )
    dof = rows + real_scalar("a", a, -2, MAX_ROWS)
    if (dof < 1).any():
        raise ValueError(
            f"a = {a:g} with n = {n.min():.0f} makes the posterior of σ² improper, "
            f"or nearly so: n + a must be at least {1 + intercept}"
        )
    if (density := prior._density(n, p)) and not density.has_posterior(p):
        raise ValueError(
            f"prior has c = {density.c:g}, and p = {p.min():.0f}: the posterior of g "
            f"is improper unless p + c > {2 * density.kappa:g}"
        )
    return dof


def _whole(name: str, value: ArrayLike) -> Floats:
    array = real_array(name, value, 1, MAX_ROWS)
    if (fractional := array != np.floor(array)).any():
        raise ValueError(f"{name} must be a whole number, not {array[fractional][0]}")
    return array
