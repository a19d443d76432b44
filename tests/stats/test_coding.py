import numpy as np
import pytest

import lmwidgets as lmw


@pytest.mark.parametrize("coding", ["treatment", "helmert"])
def test_equations_are_the_lines_of_each_group(penguins, coding):
    table = lmw.lm("mass ~ flipper * species", penguins, contrasts={"species": coding}).equations()
    for species, group in penguins.dropna(subset="mass").groupby("species"):
        line = np.polyfit(group["flipper"], group["mass"], 1)
        assert table.loc[species, ["flipper", "Intercept"]].tolist() == pytest.approx(line)


def test_other_factors_are_averaged_with_equal_weights(penguins):
    table = lmw.lm("mass ~ species * sex", penguins).equations(by="sex")
    np.testing.assert_allclose(table["Intercept"], penguins.pivot_table("mass", "species", "sex").mean())


def test_an_empty_cell_has_no_equation(penguins):
    equations = lmw.lm("mass ~ species * island", penguins).equations()["equation"]
    assert equations["Gentoo", "Dream"] == "cannot be estimated"
    assert equations["Gentoo", "Biscoe"] == "mass = 5076"


def test_comparisons_turn_level_means_into_coefficients(penguins):
    model = lmw.lm("mass ~ species", penguins, contrasts={"species": "difference"})
    found = model.coding("species", comparisons=True) @ penguins.groupby("species")["mass"].mean()
    assert found.to_dict() == pytest.approx(model.coefficients()["estimate"].to_dict())
