"""Guards that turn a caller's argument into a clean value or a named error."""

import math
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.Generator | None

# Among objects, NumPy would turn each of these into a float without complaint.
_NOT_REAL = (type(None), str, bytes, np.datetime64, np.timedelta64, np.complexfloating)


def entries(value: Any) -> int:
    """How many entries ``value`` would have as an array, found without reading it."""
    size = 1
    for _ in range(64):  # NumPy's most dimensions
        if isinstance(value, range):  # its len() can overflow
            return size * max(-((value.start - value.stop) // value.step), 0)
        if not isinstance(value, list | tuple):
            break
        size, value = size * len(value), value[0] if value else None
    return size * math.prod(getattr(value, "shape", ()))


def within_limit(what: str, size: float, limit: float) -> None:
    """Refuse a job before any of it is done."""
    if size > limit:
        raise ValueError(f"{what} is {int(size):,}, past the limit of {int(limit):,}")


def require_type(name: str, value: Any, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be {wanted}, not {value!r:.60}")


def real_array(
    name: str,
    value: Any,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    infinite: bool = False,
    most: float = math.inf,
) -> Floats:
    """Return ``value`` as float64, in [low, high], finite unless ``infinite``.

    More than ``most`` entries are refused unread. The result may share memory with
    ``value``: do not write to it.
    """
    within_limit(f"the size of {name}", entries(value), most)
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries; drop or fill them")
    try:
        raw = np.asarray(value)
        kinds = set(map(type, raw.flat)) if raw.dtype == object else ()
        if raw.dtype.kind not in "biufO" or any(
            issubclass(k, _NOT_REAL) for k in kinds
        ):
            raise TypeError
        array = raw.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"{name} must hold real numbers, not {value!r:.60}") from None
    valid = (array >= low) & (array <= high)
    if not infinite:
        valid &= np.isfinite(array)
    if not valid.all():
        index = np.unravel_index(np.argmin(valid), array.shape)
        place = f"{name}[{', '.join(map(str, index))}]" if index else name
        entry = array[index]
        if np.isnan(entry):
            raise ValueError(f"{place} is NaN")
        if np.isinf(entry) and not infinite:
            raise ValueError(f"{place} is infinite")
        raise ValueError(f"{place} is {entry}, outside [{low:g}, {high:g}]")
    return array


def whole_array(
    name: str, value: Any, low: float, high: float, most: float = math.inf
) -> Floats:
    """Return ``value`` as floats that are whole numbers in [low, high]."""
    array = real_array(name, value, low, high, most=most)
    if (broken := array[array != np.floor(array)]).size:
        raise ValueError(f"{name} must hold whole numbers, not {broken[0]}")
    return array


def unit_sample(x: Any, least: int = 0, most: float = math.inf) -> Floats:
    """Return observations in [0, 1] as a vector; a row or a column will do."""
    x = real_array("x", x, 0, 1, most=most)
    if sum(length != 1 for length in x.shape) > 1:
        raise ValueError(f"x must be one sample, a vector, not of shape {x.shape}")
    count("the length of x", x.size, least)
    return x.ravel()


def joint_size(limit: float, **arrays: Floats) -> int:
    """The size of the arrays once broadcast; refuse by name those that do not."""
    try:
        size = np.broadcast(*arrays.values()).size
    except ValueError:
        shapes = " and ".join(f"{name} {a.shape}" for name, a in arrays.items())
        raise ValueError(f"the shapes of {shapes} do not broadcast") from None
    within_limit(f"the joint size of {' and '.join(arrays)}", size, limit)
    return size


def real_scalar(
    name: str,
    value: Any,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    infinite: bool = False,
) -> float:
    """Return ``value`` as one float in [low, high]."""
    if (size := entries(value)) > 1:
        raise TypeError(f"{name} must be one number, not {size:,} of them")
    array = real_array(name, value, low, high, infinite=infinite)
    if array.ndim:
        raise TypeError(f"{name} must be one number, not of shape {array.shape}")
    return float(array)


def positive_scalar(name: str, value: Any, high: float = math.inf) -> float:
    """Return ``value`` as one float in (0, high]."""
    number = real_scalar(name, value, high=high)
    if number <= 0:
        raise ValueError(f"{name} must be positive, not {number:g}")
    return number


def count(name: str, value: Any, low: int = 0, high: float = math.inf) -> int:
    """Return ``value`` as a whole number in [low, high]; 1e6 is accepted."""
    number = real_scalar(name, value)
    if number != int(number):
        raise ValueError(f"{name} must be a whole number, not {number}")
    whole = int(value if isinstance(value, Integral) else number)  # exact past 2**53
    if whole < low:
        raise ValueError(f"{name} must be at least {low}, not {whole}")
    within_limit(name, whole, high)
    return whole


def generator(rng: Seed) -> np.random.Generator:
    """Return the Generator that the ``rng`` argument stands for."""
    if (size := entries(rng)) > 1000:  # NumPy takes a short list as a seed
        raise TypeError(f"rng must be a seed or a Generator, not {size:,} numbers")
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        message = f"rng must be a whole number >= 0 or a Generator, not {rng!r:.60}"
        raise type(error)(message) from None


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Lock an array that the library owns, so that a result cannot be altered."""
    array.setflags(write=False)
    return array
