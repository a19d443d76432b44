import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.stats import prediction

NEW = pd.DataFrame(
    {"flipper": [170, 240], "bill_length": [35, 50], "species": ["Gentoo", "Adelie"], "bill_depth": [1, 20]}, [7, 7]
)


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_intervals_equal_r(judged, interval):
    model, r = judged
    found = model.predict(NEW, interval, 0.9)
    np.testing.assert_allclose(found[["estimate", "conf_low", "conf_high"]], r[interval], 1e-8)
    assert found.index.equals(NEW.index)


def test_own_rows_give_the_fitted_values(judged):
    model, _ = judged
    pd.testing.assert_series_equal(model.predict()["estimate"], model.observations()["fitted"], check_names=False)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (NEW.assign(species="Emperor"), "Emperor"),
        (NEW.drop(columns="flipper"), "'flipper'"),
        (NEW.assign(bill_length=-1), r"log\(bill_length\)"),
        (NEW.assign(flipper=np.inf), "flipper"),
        (NEW.assign(flipper="long"), "flipper"),
        (NEW.assign(flipper=pd.Timestamp("2020-01-01")), "date"),
        (NEW.drop(columns="bill_depth"), "weight"),
        (NEW.assign(bill_depth=0), "positive weight"),
        (NEW.assign(bill_depth=np.inf), "positive weight"),
        (NEW[:0], "empty"),
        ("text", "table"),
    ],
)
def test_bad_new_data(penguins, new, message):
    model = lmw.lm("mass ~ flipper + log(bill_length) + species", penguins, weights="bill_depth")
    with pytest.raises(lmw.ModelError, match=message):
        model.predict(new, "prediction")


@pytest.mark.parametrize("column", ["flipper", "species"])
@pytest.mark.parametrize("gap", [None, np.nan])
def test_a_missing_value_gives_nan(penguins, column, gap):
    model = lmw.lm("mass ~ flipper + species", penguins)
    assert model.predict(NEW.assign(**{column: gap})).isna().all(axis=None)
    assert model.predict(NEW.assign(**{column: [gap, NEW[column].iloc[1]]}))["estimate"].isna().tolist() == [1, 0]


def test_a_dict_may_mix_lists_and_single_values(penguins):
    model = lmw.lm("mass ~ flipper + factor(year)", penguins)
    both = model.predict({"flipper": [190, 200], "year": 2008.0})
    pd.testing.assert_frame_equal(both[1:].reset_index(drop=True), model.predict({"flipper": 200, "year": 2008}))


def test_dates_count_in_days():
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=4), "y": [0.1, 0.9, 1.9, 3.1]})
    model = lmw.lm("y ~ day", frame)
    assert model.predict({"day": pd.Timestamp("2020-01-11")})["estimate"].item() == pytest.approx(10)
    with pytest.raises(lmw.ModelError, match="date"):
        model.predict({"day": 10})


def test_an_empty_cell_cannot_be_predicted(penguins):
    found = lmw.lm("mass ~ species * island", penguins).predict({"species": "Gentoo", "island": ["Biscoe", "Dream"]})
    assert found["estimate"].isna().tolist() == [False, True]


def test_no_residual_df_gives_no_interval():
    found = lmw.lm("y ~ x", pd.DataFrame({"x": [0, 1], "y": [1, 3]})).predict({"x": 2}, "prediction")
    assert found["estimate"].item() == pytest.approx(5)
    assert found[["conf_low", "conf_high"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("at", "words"), [({}, "None"), ({"left_leg": 200}, "outside"), ({"left_leg": 72, "right_leg": 84}, "combination")]
)
def test_extrapolation_is_flagged(at, words):
    fit = lmw.lm("height ~ left_leg + right_leg", lmw.datasets.legs())._fit
    assert words in str(prediction.extrapolation(fit, prediction.profile(fit, at)))


@pytest.mark.parametrize("options", [{}, {"cov": "HC1"}, {"cluster": "site"}])
def test_many_levels_give_the_errors_of_the_covariance_matrix(options):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(900, 2)), columns=["x", "y"]).assign(site=rng.integers(30, size=900))
    frame["g"] = pd.Categorical(rng.integers(40, size=900))
    model = lmw.lm("y ~ x * g", frame, **options)
    matrix = model.design_matrix().to_numpy()
    expected = np.sqrt(np.einsum("ij,jk,ik->i", matrix, model.vcov(), matrix))
    frame.loc[3, "x"], frame.loc[4, "g"], expected[3:5] = np.nan, np.nan, np.nan
    found = model.predict(frame)
    np.testing.assert_allclose(found["std_error"], expected, 1e-8)
    assert found.index[found["estimate"].isna()].tolist() == [3, 4]


def test_an_unseen_level_can_give_nan(penguins):
    model, new = lmw.lm("mass ~ species + factor(year)", penguins), {"species": ["Emperor", "Gentoo"], "year": 2008}
    with pytest.raises(lmw.ModelError, match="unseen='nan'"):
        model.predict(new)
    assert model.predict(new, unseen="nan").estimate.isna().tolist() == [True, False]


@pytest.mark.parametrize("cov", ["classical", "HC3"])
def test_new_rows_beyond_the_data_are_flagged(penguins, cov):
    model = lmw.lm("mass ~ flipper + species", penguins, cov=cov, weights="bill_depth")
    table = model.predict({"flipper": [190, 260, 175], "species": ["Adelie", "Gentoo", "Gentoo"]})
    assert table.extrapolation.tolist() == [False, True, True]
    assert "flipper is outside" in table.attrs["notes"][0] and "combination" in table.attrs["notes"][1]
    assert not model.predict(penguins).extrapolation.any()


def test_predictions_use_the_new_rows_offset(penguins):
    model = lmw.lm("log(mass) ~ sex + offset(log(flipper))", penguins)
    one, two, gap = model.predict({"sex": "male", "flipper": [1, 2, np.nan]}, back_transform=True).estimate
    assert two == pytest.approx(2 * one) and np.isnan(gap)
    assert prediction.profile(model._fit, {"sex": "male"}, True).shown(0.95).estimate[0] == pytest.approx(one)
    with pytest.raises(lmw.ModelError, match="'flipper', for the model's offset"):
        model.predict({"sex": "male"})
    with pytest.raises(lmw.ModelError, match="undefined"):
        model.predict({"sex": "male", "flipper": 0})


def test_smearing_moves_the_mean_but_not_a_new_rows_interval(penguins):
    model, new = lmw.lm("log(mass) ~ flipper", penguins), {"flipper": 200}
    median, mean = (model.predict(new, "prediction", back_transform=kind).iloc[0] for kind in (True, "mean"))
    assert mean.estimate == pytest.approx(median.estimate * np.exp(model.observations().residual).mean())
    assert (mean.conf_low, mean.conf_high) == (median.conf_low, median.conf_high)


def test_an_interval_for_a_root_stops_at_zero():
    frame = pd.DataFrame({"x": range(6), "y": [0, 2, 1, 12, 9, 30]})
    table = lmw.lm("sqrt(y) ~ x", frame).predict({"x": 1}, "prediction", back_transform=True)
    assert table.conf_low.item() == 0 < table.estimate.item() and "beyond" in table.attrs["notes"][1]
