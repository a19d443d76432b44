import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.stats.groups.ties import with_ties

WHOLE = np.array([72, 48, 40, 54, 87, 97, 33, 66, 71, 47, 37, 54, 88, 96, 31, 64, 72, 47, 40, 53, 87, 96, 33, 64])
BASE = np.random.default_rng(0).uniform(100, 900, len(WHOLE))


@pytest.mark.parametrize("paired", [None, "id"])
@pytest.mark.parametrize("subset", [None, "g != 'c'"])
@pytest.mark.parametrize(
    "y",
    [WHOLE / 10, WHOLE * 2.54e-9, WHOLE / 10 + 1e6, (WHOLE / 10).astype("float32"), (BASE + (WHOLE - 54) / 10) - BASE],
)
def test_rank_tests_ignore_units_and_rounding(y, subset, paired):
    frame = pd.DataFrame({"id": list(range(8)) * 3, "g": np.repeat(list("abc"), 8)})
    exact, noisy = (lmw.group_tests("y ~ g", frame.assign(y=v), subset=subset, paired=paired) for v in (WHOLE, y))
    ranks = 1 if paired else 2
    assert noisy.p_value.iloc[ranks] == pytest.approx(exact.p_value.iloc[ranks], rel=1e-12)


@pytest.mark.parametrize("values", [np.geomspace(1e-40, 1, 30), 1.7e9 + np.arange(30) / 1e3, [1, 2, 3, 4, 1e15]])
def test_values_that_differ_stay_apart(values):
    values = np.array(values, dtype=float)
    np.testing.assert_array_equal(with_ties(values), values)
