import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets import limits
from lmwidgets.fit import averaging
from lmwidgets.fit.predictors import Predictors


def test_numbers_are_held_at_their_mean_before_any_transform_and_levels_count_equally(penguins):
    frame = penguins.dropna()
    predictors = Predictors.of(lmw.lm("mass ~ log(flipper) + species", frame, weights="bill_depth")._fit)
    held = np.log(frame["flipper"].mean())
    np.testing.assert_allclose(predictors.at({}), [[1, held, 1 / 3, 1 / 3]])
    np.testing.assert_allclose(predictors.at({"species": np.array([0, 2])}), [[1, held, 0, 0], [1, held, 0, 1]])


def test_a_factor_inside_an_expression_is_averaged_too(penguins):
    predictors = Predictors.of(lmw.lm("mass ~ I(flipper * (species == 'Gentoo'))", penguins)._fit)
    np.testing.assert_allclose(predictors.at({"flipper": 210}), [[1, 70]])


def test_the_wrong_kind_of_predictor_is_named(penguins):
    predictors = Predictors.of(lmw.lm("mass ~ year + sex", penguins)._fit)
    with pytest.raises(lmw.ModelError, match=r"factor\(year\)"):
        predictors.factor("year")
    with pytest.raises(lmw.ModelError, match="is a factor"):
        predictors.number("sex")


def test_combinations_are_counted_before_they_are_joined(monkeypatch):
    tables = [pd.DataFrame({"a": range(30)}), pd.DataFrame({"b": range(20)})]
    monkeypatch.setattr(limits, "MATRIX_ELEMENTS", 100 * 600)
    assert len(averaging._joined(list(tables))) == 600
    monkeypatch.setattr(limits, "MATRIX_ELEMENTS", 100 * 599)
    with pytest.raises(lmw.ModelError, match="a and b have too many combinations"):
        averaging._joined(list(tables))
