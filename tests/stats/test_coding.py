import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.stats.coding import coded_factor, coding_comparisons, model_equation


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


@pytest.mark.parametrize(
    ("right", "has_row"), [("species * flipper", True), ("0 + sex + species", False), ("flipper:species", False)]
)
def test_the_intercept_has_a_row_only_if_the_coding_sets_it(penguins, right, has_row):
    fit = lmw.lm(f"mass ~ {right}", penguins)._fit
    assert ("Intercept" in coding_comparisons(coded_factor(fit, "species"), fit).index) == has_row


def test_equations_survive_awkward_column_names():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3)), columns=["a-b", "Intercept", "equation"])
    frame["y"] = frame @ [2, 3, 4] + 1
    model = lmw.lm("y ~ `a-b` + Intercept + equation", frame)
    assert model.equations().loc["all", "equation"] == "y = 1 + 2·(a-b) + 3·Intercept + 4·equation"
    assert model_equation(model._fit).startswith("y = 1 + 2·(a-b) + 3·Intercept")


def test_equations_say_what_they_average(penguins):
    assert "levels of species" in repr(lmw.lm("mass ~ species * sex", penguins).equations(by="sex"))
