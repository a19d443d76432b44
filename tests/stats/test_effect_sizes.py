import numpy as np
import pytest

import lmwidgets as lmw

NUMBERS = ["mass", "flipper", "bill_depth"]


def standardized(formula, frame, **options):
    return lmw.lm(formula, frame, **options).coefficients(effect_sizes=True)["standardized"]


@pytest.mark.parametrize(
    "right",
    [
        "flipper + species",
        "flipper * bill_depth",
        "flipper * species",
        "flipper + I(flipper^2)",
        "flipper + bill_depth + I(flipper * bill_depth)",
        "poly(flipper, 2, raw=TRUE) + sex",
        "0 + species + flipper",
    ],
)
def test_standardised_coefficients_are_those_of_a_refit_on_standardised_columns(penguins, right):
    frame = penguins.dropna()
    scaled = frame.assign(**{name: (frame[name] - frame[name].mean()) / frame[name].std() for name in NUMBERS})
    expected = lmw.lm(f"mass ~ {right}", scaled).coefficients()["estimate"].drop("Intercept", errors="ignore")
    np.testing.assert_allclose(standardized(f"mass ~ {right}", frame).dropna(), expected, atol=1e-9)


def test_neither_origin_nor_unit_matters_under_weights(penguins):
    moved = penguins.assign(flipper=penguins["flipper"] * 10 - 900)
    values = [
        standardized(f"mass ~ flipper * log(bill_depth) + I(flipper^2 / {divisor})", frame, weights="bill_length")
        for frame, divisor in ((penguins, 1), (moved, 100))
    ]
    np.testing.assert_allclose(*values, atol=1e-9)


def test_a_model_that_centring_would_change_keeps_its_own_columns(penguins):
    table = lmw.lm("mass ~ I(flipper^2)", penguins).coefficients(effect_sizes=True)
    assert table["standardized"].iloc[1] == pytest.approx(penguins["mass"].corr(penguins["flipper"] ** 2))
    assert "depend on the origin" in repr(table)


def test_the_figure_has_the_intervals_of_the_refit(penguins):
    frame = penguins.dropna()
    scaled = (frame[NUMBERS] - frame[NUMBERS].mean()) / frame[NUMBERS].std()
    expected = lmw.lm("mass ~ flipper * bill_depth", scaled).coefficients()[["conf_low", "conf_high"]].iloc[1:]
    figure = lmw.lm("mass ~ flipper * bill_depth", frame).plot.coefficients(standardized=True)
    np.testing.assert_allclose(figure.axes[0].lines[-1].get_xdata().reshape(-1, 3)[:, :2], expected)


def test_cell_means_coding_changes_no_share_of_variance(penguins):
    usual, cells = (lmw.lm(f"mass ~ {intercept} + species + flipper", penguins).anova() for intercept in "10")
    assert cells.loc["flipper", "eta_sq"] == pytest.approx(usual.loc["flipper", "eta_sq"])
    assert np.isnan(cells.loc["species", "eta_sq"])
    assert "tests that all of its levels are at zero" in repr(cells)
