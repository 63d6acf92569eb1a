from fractions import Fraction

import numpy as np
import pytest

from posterior_consistency._core.inputs import (
    count,
    entries,
    generator,
    positive_scalar,
    real_array,
    real_scalar,
)


def test_every_kind_of_real_number_becomes_float64():
    for value in ([1, 0], [True, False], np.float32([1, 0]), [Fraction(1), 0]):
        array = real_array("x", value)
        assert array.dtype == np.float64 and array.tolist() == [1.0, 0.0]
    assert count("n", 1e6) == 1_000_000
    assert count("n", 2**53 + 1) == 2**53 + 1


@pytest.mark.parametrize(
    "call, error, message",
    [
        (
            lambda: real_array("x", [[0, 1], [np.nan, 0]]),
            ValueError,
            r"x\[1, 0\] is NaN",
        ),
        (lambda: real_array("x", [0, np.inf]), ValueError, r"x\[1\] is infinite"),
        (lambda: real_array("x", 2, 0, 1), ValueError, r"x is 2.0, outside \[0, 1\]"),
        (lambda: real_array("x", np.ma.masked_equal([1, 2], 2)), ValueError, "masked"),
        (lambda: real_array("x", ["1"]), TypeError, "x must hold real numbers"),
        (lambda: real_array("x", [1j]), TypeError, "x must hold real numbers"),
        (lambda: real_array("x", [1, None]), TypeError, "x must hold real numbers"),
        (lambda: real_array("x", [0.5, np.datetime64(1, "ns")]), TypeError, "real"),
        (lambda: real_array("x", [0.5, np.timedelta64(1, "ns")]), TypeError, "real"),
        (lambda: real_array("x", [Fraction(1), np.complex64(1j)]), TypeError, "real"),
        (lambda: real_array("x", [[1], [1, 2]]), TypeError, "x must hold real numbers"),
        (lambda: real_scalar("g", [1, 2]), TypeError, "g must be one number"),
        (lambda: real_scalar("g", range(10**30)), TypeError, "g must be one number"),
        (lambda: count("n", [range(10**12)]), TypeError, "n must be one number"),
        (lambda: generator(range(10**12)), TypeError, "rng must be"),
        (lambda: real_scalar("g", np.inf), ValueError, "g is infinite"),
        (lambda: real_scalar("g", 2.0, 0, 1), ValueError, "g is 2.0, outside"),
        (lambda: positive_scalar("g", 0), ValueError, "g must be positive"),
        (lambda: count("n", 2.5), ValueError, "n must be a whole number"),
        (lambda: count("n", 11, high=10), ValueError, "past the limit of 10"),
        (lambda: generator(-1), ValueError, "rng must be"),
        (lambda: generator("seed"), TypeError, "rng must be"),
    ],
)
def test_refusals_name_the_argument_and_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    "value", [1, [], range(9, 0, -2), range(3, 0), [range(3)] * 2, [np.eye(2)]]
)
def test_entries_agrees_with_numpy(value):
    assert entries(value) == np.size(value)
