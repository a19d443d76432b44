"""Means, comparisons, predictions and marginal effects after a link."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lmwidgets as lmw
from lmwidgets.stats.prediction import profile
from lmwidgets.stats.scales import response_scale


@pytest.mark.parametrize(
    ("formula", "family", "means", "pairs"),
    [
        ("sex ~ species + bill_depth", "binomial", "probabilities", "odds_ratios"),
        ("flipper ~ species + sex + offset(log(mass))", "poisson", "rates", "rate_ratios"),
    ],
)
def test_a_link_is_undone_by_default(birds, agrees_with_r, formula, family, means, pairs):
    model = lmw.glm(formula, birds, family=family)
    agrees_with_r(model.means("species"), means, 1e-5)
    table = model.pairwise("species")
    agrees_with_r(table, pairs, 1e-4, 1e-9)
    assert "z" in table and "t" not in table and "cohens_d" not in table
    assert pairs.replace("_", " ") in " ".join(table.attrs["notes"])
    assert list(np.exp(model.pairwise("species", back_transform=False).estimate)) == approx(list(table.estimate))


def test_raw_means_are_on_the_scale_shown(birds):
    model = lmw.glm("flipper ~ species + offset(log(mass))", birds, family="poisson")
    for back_transform in (None, False):
        means = model.means("species", back_transform=back_transform)
        assert list(means.raw_mean) == approx(list(means.estimate))


def test_counts_of_trials_weigh_as_their_rows_would():
    counted = pd.DataFrame({"g": list("aabb"), "x": [1, 2, 3, 5], "yes": [1, 20, 2, 9], "no": [3, 10, 2, 1]})
    each = pd.concat(
        counted.loc[counted.index.repeat(counted[name])].assign(y=y) for y, name in enumerate(["no", "yes"])
    )
    short, long = lmw.glm("cbind(yes, no) ~ g + x", counted, "binomial"), lmw.glm("y ~ g + x", each, "binomial")
    np.testing.assert_allclose(short.marginal_effects(), long.marginal_effects(), rtol=1e-5)
    assert list(short.means("g").raw_mean) == approx(list(long.means("g").raw_mean))


def test_a_level_with_no_counts_is_at_its_limit_with_no_error():
    model = lmw.glm("y ~ g", pd.DataFrame({"y": [0, 0, 0, 3, 5, 4, 7, 9, 8], "g": list("aaabbbccc")}), "poisson")
    assert list(model.pairwise("g").estimate) == approx([np.inf, np.inf, 2])
    predicted = model.predict({"g": ["a", "b"]}, back_transform=False)
    assert list(predicted.estimate) == approx([-np.inf, np.log(4)]) and np.isnan(predicted.std_error[0])
    effects = model.marginal_effects()
    assert list(effects.estimate) == approx([4, 8]) and effects.std_error.isna().all()


def test_a_kind_with_no_interval_for_a_new_row(birds):
    model = lmw.glm("sex ~ mass", birds, family="binomial")
    assert profile(model._fit).new_row_interval(0.95) is None
    assert response_scale(model._fit).label == "P(sex = male)"
    with pytest.raises(lmw.ModelError, match="none for a new row"):
        model.predict(birds, "prediction")


def test_an_interval_under_the_inverse_link_has_no_negative_end():
    model = lmw.glm("y ~ x", pd.DataFrame({"x": range(5), "y": [1, 4, 1, 9, 6]}), "gamma", link="inverse")
    predicted = model.predict({"x": 4}).iloc[0]
    assert 0 < predicted.conf_low < predicted.estimate < predicted.conf_high == np.inf


def test_classical_tests_refuse_a_link_or_an_offset(birds):
    for model in (lmw.glm("flipper ~ sex", birds, "poisson"), lmw.lm("mass ~ sex + offset(flipper)", birds)):
        with pytest.raises(lmw.ModelError, match="classical tests"):
            model.group_tests()
