import numpy as np
import pytest

from lmwidgets.data.table import Table
from lmwidgets.fit.sample import Sample

RNG = np.random.default_rng(0)
AGES, ANSWERS, NORMAL = np.arange(18, 90), np.tile([1, 2, 3, 4, 5], 9), RNG.normal(size=60)


def code_in(values, dtype=float):
    return Sample(Table({"v": np.array(values, dtype=dtype)}), None, None).missing_code("v")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*NORMAL, -999, -999], (-999, 2)),
        ([*NORMAL, -999, -99, 9999], (-999, 1)),
        ([*AGES, 999, 998, 999], (999, 2)),
        ([*ANSWERS, 99], (99, 1)),
        ([*ANSWERS, -9], (-9, 1)),
        ([*AGES, -9, -9, -9], (-9, 3)),
        ([*AGES * 1000, -999], (-999, 1)),
    ],
)
def test_codes_are_found(values, expected):
    assert code_in(values) == expected


def test_a_code_in_single_precision():
    assert code_in([*NORMAL, -99.9], np.float32) == (-99.9, 1)


@pytest.mark.parametrize(
    "values",
    [
        [*AGES, 99],
        range(1000),
        range(-99, 100),
        [*range(-3, 30), -9],
        [*range(30), -9],
        [95, 96] * 5 + [99],
        [0, 99] * 9,
        [49, 149, 199, 999] * 5,
        [*NORMAL, 1234],
    ],
)
def test_measurements_are_left_alone(values):
    assert code_in(values) is None
