import numpy as np
import pytest
import statsmodels.formula.api as smf

import lmwidgets as lmw


def test_weighted_estimates_equal_r(penguins):
    # R: summary(lm(mass ~ flipper + species, na.omit(penguins), weights = bill_depth))
    model = lmw.lm("mass ~ flipper + species", penguins.dropna(), weights="bill_depth")
    assert model.coefficients()["estimate"].tolist() == pytest.approx([-3825.6382, 39.684085, -208.21323, 308.82])
    assert np.sqrt(np.diag(model.vcov())) == pytest.approx([583.34389, 3.0623956, 55.823614, 96.021098])


def test_orthogonal_polynomials_equal_r(penguins):
    # R: coef(lm(mass ~ poly(flipper, 3), na.omit(penguins)))
    table = lmw.lm("mass ~ poly(flipper, 3)", penguins.dropna()).coefficients()
    assert table["estimate"].tolist() == pytest.approx([4207.0571, 12808.111, 1854.4669, -1107.08])


def test_names_tests_and_intervals_equal_statsmodels(penguins):
    table, result = (
        lmw.lm("mass ~ sex * flipper", penguins).coefficients(0.9),
        smf.ols("mass ~ sex * flipper", penguins).fit(),
    )
    assert list(table.index) == list(result.params.index)
    np.testing.assert_allclose(table[["conf_low", "conf_high"]], result.conf_int(0.1))
    np.testing.assert_allclose(table["p_value"], result.pvalues)


def test_effect_sizes(penguins):
    model = lmw.lm("mass ~ flipper + bill_depth", penguins.dropna())
    table, points = model.coefficients(effect_sizes=True), model.added_variable("bill_depth")
    # R: coef(lm(scale(mass) ~ scale(flipper) + scale(bill_depth), na.omit(penguins)))
    assert table["standardized"].tolist()[1:] == pytest.approx([0.90106745, 0.048613631])
    assert table.loc["bill_depth", "partial_r"] == pytest.approx(points["x"].corr(points["y"]))
    assert table.loc["bill_depth", "semipartial_r"] == pytest.approx(points["x"].corr(penguins["mass"]))
