import numpy as np
import pytest

import lmwidgets as lmw


def test_partial_residuals_equal_r(penguins):
    # R: residuals(lm(mass ~ flipper + species, na.omit(penguins)), "partial")[1:3, ]
    model = lmw.lm("mass ~ flipper + species", penguins.dropna())
    assert model.partial_residuals("flipper")["y"].tolist()[:3] == pytest.approx([-397.31899, -347.31899, -897.31899])
    assert model.partial_residuals("species")["y"].tolist()[:3] == pytest.approx([353.7249, 200.69408, -714.76141])
    assert model.partial_residuals("species")["x"].tolist() == penguins.dropna()["species"].tolist()


def test_in_an_interaction_each_group_has_its_own_slope(penguins):
    model = lmw.lm("mass ~ flipper * species + bill_depth", penguins)
    groups = model.partial_residuals("flipper").groupby("group")
    slopes = [np.polyfit(group["x"], group["y"], 1)[0] for _, group in groups]
    assert slopes == pytest.approx(model.equations()["flipper"].tolist())


def test_added_variables_are_weighted_residuals_left_unscaled(penguins):
    frame = penguins.dropna()
    points = lmw.lm("mass ~ flipper + year", frame, weights="bill_depth").added_variable("flipper")
    for axis, name in {"x": "flipper", "y": "mass"}.items():
        line = np.polynomial.Polynomial.fit(frame["year"], frame[name], 1, w=np.sqrt(frame["bill_depth"]))
        np.testing.assert_allclose(points[axis], frame[name] - line(frame["year"]), atol=1e-6)


def test_an_aliased_column_has_no_added_variable(penguins):
    with pytest.raises(lmw.ModelError, match="aliased"):
        lmw.lm("mass ~ flipper + I(2 * flipper)", penguins).added_variable("I(2 * flipper)")
