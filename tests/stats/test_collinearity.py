import numpy as np
import pytest

import lmwidgets as lmw
from lmwidgets.stats.collinearity import vif


def test_gvif_equals_car(penguins):
    # R: car::vif(lm(mass ~ flipper + species, na.omit(penguins), weights = bill_depth))
    table = vif(lmw.lm("mass ~ flipper + species", penguins.dropna(), weights="bill_depth")._fit)
    assert table["gvif"].tolist() == pytest.approx([4.2363532, 4.2363532])
    assert table["gvif_per_df"].tolist() == pytest.approx([4.2363532, 4.2363532**0.5])


def test_inflation_from_an_interaction_is_structural(penguins):
    # R: car::vif(lm(mass ~ flipper * sex, na.omit(penguins)))
    table = vif(lmw.lm("mass ~ flipper * sex", penguins)._fit)
    assert table["gvif"].tolist() == pytest.approx([2.5448015, 226.02388, 236.72598])
    assert table["structural"].tolist() == [False, True, True]


def test_exact_dependence_is_infinite_for_just_the_terms_in_it(penguins):
    table = vif(lmw.lm("mass ~ flipper + year + I(flipper / 10)", penguins)._fit)
    assert np.isinf(table["gvif"]).tolist() == [True, False, True]
