import matplotlib.pyplot as plt
import numpy as np
import pytest

import lmwidgets as lmw


def test_shapes_equal_r(penguins):
    table = lmw.lm("log(mass) ~ flipper + sex", penguins).describe()
    # R: with(na.omit(penguins), c(skewness(mass), shapiro.test(mass)$p.value)), then the same of log(mass)
    expected = [0.4701162, 3.567711e-08, 0.174379, 1.960569e-05]
    names = ["skewness", "normality_p", "skewness_after", "normality_p_after"]
    assert table.loc["mass", names].tolist() == pytest.approx(expected, rel=1e-5)
    assert table["missing"].to_dict() == {"mass": 2, "flipper": 2, "sex": 11}


def test_correlations_use_the_models_rows_and_transforms(penguins):
    found = lmw.lm("mass ~ log(flipper) + poly(bill_depth, 2) + sex", penguins).correlations()
    birds = penguins.dropna()
    np.testing.assert_allclose(found, np.corrcoef([birds["mass"], np.log(birds["flipper"]), birds["bill_depth"]]))


def test_a_constant_column_has_no_shape_or_correlation(penguins):
    model = lmw.lm("mass ~ flipper + same", penguins.assign(same=0.1))
    assert model.correlations()["same"].isna().all()
    assert np.isnan(model.describe().loc["same", "skewness"])


def test_slopes_alone_equal_r_on_the_same_rows(penguins):
    model = lmw.lm("mass ~ bill_depth + sex", penguins, weights="flipper")
    table = model.slopes_alone()
    # R: coef(summary(lm(mass ~ bill_depth, na.omit(penguins), weights = flipper)))[2, 1:2]
    assert table.loc["bill_depth", ["alone", "alone_std_error"]].tolist() == pytest.approx([-197.8858, 19.78975])
    np.testing.assert_allclose(table["in_model"], model.coefficients()["estimate"][1:])


def test_no_predictors(penguins):
    model = lmw.lm("mass ~ 1", penguins)
    assert model.slopes_alone().empty
    assert list(model.describe().index) == list(model.correlations().index) == ["mass"]


def test_a_response_of_two_labels_counts_as_zero_and_one(penguins):
    birds = penguins.dropna()
    labelled = lmw.glm("sex ~ mass", birds, "binomial")
    coded = lmw.glm("sex ~ mass", birds.assign(sex=(birds["sex"] == "male") * 1), "binomial")
    assert labelled.describe().equals(coded.describe())
    assert labelled.correlations().equals(coded.correlations())
    assert len(labelled.plot.pairs().axes) == 4
    plt.close("all")
