import numpy as np
import pytest

import lmwidgets as lmw


def test_a_slope_alone_has_an_intercept_and_cell_means_become_differences(penguins):
    usual, cells = (lmw.lm(f"mass ~ {intercept} + species + flipper", penguins).slopes_alone() for intercept in "10")
    assert list(cells.index) == list(usual.index)
    np.testing.assert_allclose(cells, usual, rtol=1e-7)


@pytest.mark.parametrize("right", ["flipper * bill_depth", "flipper + bill_depth + I(flipper * bill_depth)"])
def test_a_slope_in_a_product_is_taken_at_the_mean_of_its_partner(penguins, right):
    table = lmw.lm(f"mass ~ {right}", penguins).slopes_alone()
    centred = lmw.lm("mass ~ center(flipper) * center(bill_depth)", penguins).coefficients()
    assert list(table.index) == ["flipper", "bill_depth"]
    np.testing.assert_allclose(table[["in_model", "in_model_std_error"]], centred.iloc[1:3, :2], rtol=1e-6)


def test_a_factor_in_an_interaction_is_compared_at_the_covariates_mean(penguins):
    table = lmw.lm("mass ~ flipper * sex", penguins).slopes_alone()
    centred = lmw.lm("mass ~ center(flipper) * sex", penguins).coefficients()
    assert table.loc["sex[T.male]", "in_model"] == pytest.approx(centred.loc["sex[T.male]", "estimate"])


def test_a_curve_alone_is_the_whole_curve(penguins):
    table = lmw.lm("mass ~ flipper + I(flipper^2)", penguins).slopes_alone()
    assert list(table.index) == ["flipper"]
    assert table["alone"].item() == pytest.approx(table["in_model"].item())
