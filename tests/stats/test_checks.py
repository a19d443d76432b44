import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lmwidgets as lmw

ORDER = ["Shapiro-Wilk", "Breusch-Pagan", "Bartlett, by species", "Durbin-Watson", "Levene, by species"]


def test_checks_equal_r(judged):
    model, r = judged
    table = model.checks().loc[[*ORDER, "Bonferroni outlier", "Skewness"]]
    np.testing.assert_allclose(table["statistic"], r["statistic"], 1e-6)
    np.testing.assert_allclose(table["p_value"], np.array(r["p_value"], float), 1e-5)


def test_many_rows_get_jarque_bera_and_a_caution():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(40_000, 2)), columns=["x", "y"], index=np.arange(40_000) + 7)
    frame.loc[39_000, "y"] = 7
    model = lmw.lm("y ~ x", frame)
    table, expected = model.checks(), stats.jarque_bera(model.observations()["residual"])
    assert table.loc["Jarque-Bera", ["statistic", "p_value"]].tolist() == pytest.approx(list(expected))
    assert table.loc["Bonferroni outlier", "reading"].startswith("Row 39000 ")
    assert "too small to matter" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("y", "message"), [([1, 2, 3, 4], "perfect"), ([1, 5], "no residuals"), ([1, 5, 2], "one residual degree")]
)
def test_too_little_to_examine(y, message):
    with pytest.raises(lmw.ModelError, match=message):
        lmw.lm("y ~ x", pd.DataFrame({"y": y, "x": range(len(y))})).checks()


def test_aliased_columns_change_nothing(penguins):
    found, expected = (lmw.lm(f"mass ~ flipper{more}", penguins).checks() for more in (" + I(2 * flipper)", ""))
    pd.testing.assert_frame_equal(found, expected)


def test_a_row_with_leverage_one_is_left_out_of_the_tests_of_shape_and_spread(penguins):
    penguins.loc[5, "species"] = "Emperor"
    found, expected = (lmw.lm("mass ~ flipper + species", penguins, exclude=rows).checks() for rows in ([], [5]))
    pd.testing.assert_frame_equal(found.drop("Durbin-Watson"), expected.drop("Durbin-Watson"))


def test_spread_is_not_tested_where_the_design_fixes_the_answer():
    """In pairs, both residuals have one size: Breusch-Pagan's statistic would be n, whatever the data."""
    frame = pd.DataFrame({"y": np.random.default_rng(0).normal(size=12), "g": list("aabbccddeeff")})
    table = lmw.lm("y ~ g", frame).checks()
    assert table.loc[["Levene, by g", "Breusch-Pagan"], "p_value"].isna().all()


def test_a_group_without_spread():
    table = lmw.lm("y ~ g", pd.DataFrame({"y": [1, 1, 1, 2, 5, 3], "g": list("aaabbb")})).checks()
    assert np.isnan(table.loc["Bartlett, by g", "p_value"])
    assert "The SD is 0 in a" in table.loc["Levene, by g", "reading"]


def test_levene_needs_an_error_term():
    frame = pd.DataFrame({"y": [0.1, 0.3, 0.1, 0.3, 1.2, 1.9, 1.2, 1.9], "g": list("aaaabbbb")})
    assert np.isnan(lmw.lm("y ~ g", frame).checks().loc["Levene, by g", "p_value"])


def test_no_predictors(penguins):
    assert np.isnan(lmw.lm("mass ~ 1", penguins).checks().loc["Breusch-Pagan", "p_value"])


@pytest.mark.parametrize("seed", range(8))
def test_durbin_watson_is_not_tested_where_the_design_fixes_it(seed):
    """Only three pairs of neighbours have residuals, equal and opposite within each pair."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(63, 2)), columns=["x", "y"]).assign(g=np.sort([*range(60), 10, 30, 50]))
    assert np.isnan(lmw.lm("y ~ factor(g) + x", frame).checks().loc["Durbin-Watson", "p_value"])


def test_lone_levels_are_found_beside_times_that_span_only_seconds():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": rng.normal(size=90), "g": [*range(30), *[30, 31, 32] * 20], "t": rng.uniform(0, 60, 90)})
    dated = frame.assign(t=pd.Timestamp("2024-05-01") + pd.to_timedelta(frame["t"], "s"))
    found, expected = (lmw.lm("y ~ factor(g) + t", each).checks() for each in (dated, frame))
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4)


def test_a_model_whose_only_column_is_zero_can_be_checked():
    table = lmw.lm("y ~ 0 + x", pd.DataFrame({"y": [1, 3, 2, 5, 9], "x": 0})).checks()
    assert table.loc["Durbin-Watson", "statistic"] == pytest.approx(30 / 120)


def test_breusch_pagan_counts_every_column_under_very_unequal_weights():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": rng.normal(size=60), "g": list("abc") * 20, "w": [1, 1e6, 1e12] * 20})
    assert lmw.lm("y ~ g", frame, weights="w").checks().loc["Breusch-Pagan", "df"] == 2
