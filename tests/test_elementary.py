"""The vectorisable logarithm and exponential, compiled and not, against the C library's."""

import math
import sys

import numpy as np
import pytest

from streamseg import elementary
from streamseg.kernels import entry_to

ELEVEN_DIGITS = 1e-11


@pytest.fixture(scope="module", params=[entry_to, lambda function: function], ids=["compiled", "uncompiled"])
def functions(request):
    return request.param(elementary.log), request.param(elementary.exp)


def with_neighbours(values):
    return np.concatenate([np.nextafter(values, -np.inf), values, np.nextafter(values, np.inf)])


def worst_error(function, reference, values):
    """Relative to the true value, which must not be 0."""
    return np.max([abs(function(value) / reference(value) - 1) for value in values.tolist()])


def test_log_of_every_size_of_normal_number(functions):
    log, powers, near = functions[0], 2.0 ** np.arange(-1021, 1024), np.geomspace(1e-15, 0.5, 200)
    # The series is at its worst where the exponent steps, at the root of 2 times a power of 2.
    values = np.concatenate(
        [
            with_neighbours(powers * math.sqrt(2)),
            powers * np.random.default_rng(0).uniform(1, 2, len(powers)),
            np.linspace(0.5, 2, 2_001),
            1 + near,
            1 - near,
            [sys.float_info.min, sys.float_info.max],
        ]
    )
    assert worst_error(log, math.log, values[values != 1]) < ELEVEN_DIGITS
    assert log(1.0) == 0


def test_exp_from_minus_700_to_700(functions):
    exp, small = functions[1], np.geomspace(1e-300, 1, 200)
    # The series is at its worst halfway between two multiples of log(2).
    halfway = with_neighbours((np.arange(-1010, 1010) + 0.5) * math.log(2))
    values = np.concatenate([halfway, np.linspace(-700, 700, 2_001)[1:], small, -small, [-699.999]])
    assert worst_error(exp, math.exp, values) < ELEVEN_DIGITS
    assert exp(0.0) == 1


@pytest.mark.parametrize("value", [-700.001, -745.2, -1_500.0, -1e6, -1e300, -math.inf])
def test_exp_is_zero_below_minus_700(functions, value):
    assert functions[1](value) == 0
