"""How much of an unbounded range to integrate."""

import math
from typing import NoReturn

from posterior_consistency.cosine._data import Data
from posterior_consistency.cosine._prior import MAX_START, Prior
from posterior_consistency.cosine._scout import CONVINCING, MARGIN, look_ahead
from posterior_consistency.cosine._sweep import Sweep

SETTLED = math.log(1e-11)  # a share of the mass that is safe to leave out
# The prior mass left out, as a share of the integral found. Away from the truth the
# likelihood averages about 1, so this is the expected relative error. Tuned so that a
# half-Cauchy prior needs evidence of about 10, which uniform-looking data lack.
LEFT_OUT = math.log(1e-6)
_FADING = math.log(1e-8)  # the same share at the limit: a range past 2**16 then pays
_FIRST_LOOK = 2.0**14
_LARGE = 200  # from this n on, the screen rules out nearly every cell


def reach(data: Data) -> float:
    """The longest range that is affordable. Small samples rule out little of it."""
    return 2.0**23 if data.n >= _LARGE else 2.0**20


def refuse(asked: str, end: float) -> NoReturn:
    raise ValueError(
        f"{asked} may depend on theta above {end:g}, where the search ends: the "
        "prior's tail there is not negligible beside what x supports below; pass "
        "upper= to posterior to condition on theta <= upper, or use a narrower prior"
    )


def start_of_mass(data: Data, prior: Prior, low: float, high: float) -> float:
    """Skip a long first stretch of [low, high] that no likelihood could revive."""
    low = max(low, prior.low)
    level = prior.log_mass(low, high) - 3 * data.n - 100
    if prior.log_mass(low, low + _FIRST_LOOK / 2) > level:
        return low
    below, above = low, min(high, 2 * MAX_START)
    while above - below > 64:
        middle = (below + above) // 2
        if prior.log_mass(low, middle) > level:
            above = middle
        else:
            below = middle
    return below


def cover(
    data: Data,
    prior: Prior,
    low: float,
    high: float,
    asked: str,
    floor: float = -math.inf,
) -> tuple[Sweep, float]:
    """Integrate from ``low`` until the rest, up to ``high``, cannot matter; or refuse.

    Return the integral and where it ends. Beside ``exp(floor)`` less can matter.
    """
    high = min(high, prior.high)
    if low > MAX_START:
        if prior.log_mass(low, high) > floor + LEFT_OUT:
            refuse(asked, MAX_START)
        return Sweep(data, prior), low
    ends = [min(low + _FIRST_LOOK * 2**k, low + reach(data), high) for k in range(10)]
    near, last = ends[0], ends[-1]
    # With few observations, chance peaks make a longer range too dear.
    sight = min(low + (2**23 if data.n >= 80 else 2**20), high)
    useless = max(floor, prior.log_mass(sight, high))  # a smaller integral is refused
    # The first look need not be exact if the rest is expected to outweigh it.
    ahead = prior.log_mass(near, last)
    sweep = Sweep(data, prior, max(useless, ahead - 7))
    end = sweep.add(low, near)
    found = max(sweep.log_total, floor)
    if sweep.log_bound(end, high) <= found + SETTLED:
        return sweep, end
    # Where nothing fits, the likelihood is still about 2**-n.
    found = max(found, ahead - data.n * math.log(2))
    settling = ends if ahead - found > LEFT_OUT or data.n >= _LARGE else ends[:4]
    end = next((t for t in settling if sweep.log_bound(t, high) <= found + SETTLED), 0)
    if not end:
        end = near
        if found < CONVINCING:
            end, best = look_ahead(sweep, near, sight, high)
            found = max(found, best)
        longer = ends if prior.log_mass(last, high) <= found + _FADING else ends[:3]
        enough = (t for t in longer if prior.log_mass(t, high) <= found + LEFT_OUT)
        end = max(end, next(enough, near))
        # A peak at a far spike of the prior can be seen, but not reached.
        if end > sight + MARGIN or prior.log_mass(end, high) > found + LEFT_OUT:
            refuse(asked, min(end, sight))
    if sweep.log_total < sweep.floor and useless < sweep.floor:
        sweep, near = Sweep(data, prior, useless), low
    if end > near:
        end = sweep.add(near, end)
    if sweep.mode > end - MARGIN / 2:  # the end cuts through the peak
        end = sweep.add(end, min(end + MARGIN, high))
    if prior.log_mass(end, high) > max(sweep.log_total, floor) + LEFT_OUT:
        refuse(asked, end)
    return sweep, end
