"""What follows from a fit, against the textbook's formulas with the whole covariance matrix written out."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lmwidgets as lmw
from lmwidgets.mixed import elimination
from lmwidgets.plots.scenes.mixed import caterpillar, caterpillar_rows
from lmwidgets.stats.prediction import profile
from tests.mixed.cases import make_model


class Dense:
    def __init__(self, name, frame):
        self.model = make_model(name)
        fit = self.model._fit
        rows = fit.sample.rows()
        self.x, self.y = self.model.design_matrix().to_numpy(), frame["height"].to_numpy()
        self.weights = np.ones(len(frame)) if rows.weights is None else rows.weights
        self.groups = sum(
            each.written(rows).T @ fit.covariance_of(each) @ each.written(rows) * np.equal(*np.ix_(*[each.codes] * 2))
            for each in fit.groupings
        )
        self.noise = fit.sigma**2 / self.weights
        self.v = self.groups + np.diag(self.noise)

    def estimates(self, keep):
        x, inverse = self.x[keep], np.linalg.inv(self.v[np.ix_(keep, keep)])
        return np.linalg.solve(x.T @ inverse @ x, x.T @ inverse @ self.y[keep])


@pytest.fixture(params=["weighted", "crossed"])
def dense(request, monkeypatch, frame):
    monkeypatch.setattr(elimination, "_DENSE_UP_TO", 0)
    return Dense(request.param, frame)


def test_errors_in_known_groups_are_hendersons(dense, frame):
    shares = dense.groups @ np.linalg.inv(dense.v)
    left = dense.x - shares @ dense.x
    variance = np.diag(dense.groups - shares @ dense.groups + left @ dense.model.vcov().to_numpy() @ left.T)
    assert_allclose(dense.model.predict(frame)["std_error"] ** 2, variance)
    assert_allclose(dense.model.predict(frame, "prediction")["std_error"] ** 2, variance + dense.noise)
    assert_allclose(dense.model.observations()["leverage"], variance / dense.noise)


def test_a_row_of_a_new_group_varies_with_the_groups_too(dense, frame):
    mean = dense.model.predict(frame, random=False)
    assert_allclose(mean["std_error"] ** 2, np.diag(dense.x @ dense.model.vcov().to_numpy() @ dense.x.T))
    row = dense.model.predict(frame, "prediction", random=False)
    assert_allclose(row["std_error"] ** 2, mean["std_error"] ** 2 + np.diag(dense.v))


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_a_new_group_is_predicted_as_the_population(frame, interval):
    model = make_model("slopes")
    new = model.predict(frame.assign(plant="new"), interval)
    population = model.predict(frame.drop(columns="plant"), interval, random=False)
    pd.testing.assert_frame_equal(new, population, rtol=1e-4)
    assert "138 rows, a group is new" in new.attrs["notes"][0]
    with pytest.raises(lmw.ModelError, match="pass random=False"):
        model.predict(frame.drop(columns="plant"))


def test_a_balanced_prediction_interval_has_the_classical_degrees_of_freedom(frame):
    balanced = frame[frame["week"] < 2]
    means = balanced.groupby("plant")["height"]
    parts = np.array([means.mean().var() * (1 + 1 / 24), means.var().mean() / 2])
    row = lmw.lmer("height ~ (1 | plant)", balanced).predict(balanced[:1], "prediction", random=False).iloc[0]
    assert row["std_error"] ** 2 == pytest.approx(parts.sum(), rel=1e-5)
    assert row["df"] == pytest.approx(parts.sum() ** 2 / (parts**2 / [23, 24]).sum(), rel=1e-3)


def test_a_gap_in_a_random_slope_gives_no_prediction(frame):
    model = lmw.lmer("leaf ~ 1 + (side | plant)", frame)
    predicted = model.predict({"plant": ["P01"] * 3, "side": ["north", None, "east"]})
    assert predicted["estimate"].isna().tolist() == [False, True, True]


def test_the_profiler_gives_a_new_row_the_spread_at_its_setting(frame):
    for name, at in (("slopes", {"week": 7}), ("factor slope", {"side": "south"})):
        model, at = make_model(name), at | {"fertiliser": "none"}
        expected = model.predict(at, "prediction", random=False)["std_error"]
        assert_allclose(profile(model._fit, at).new_row.std_error, expected)


def test_added_variables_are_decorrelated(dense):
    points = dense.model.added_variable("fertiliser[T.none]")
    squares = dense.weights @ points["x"] ** 2
    table = dense.model.coefficients().loc["fertiliser[T.none]"]
    assert dense.weights @ (points["x"] * points["y"]) / squares == pytest.approx(table["estimate"], rel=1e-4)
    assert dense.model.fit_stats()["sigma"] / squares**0.5 == pytest.approx(table["std_error"], rel=1e-4)


def test_dfbetas_point_where_leaving_the_row_out_moves_the_estimates(dense):
    everything = np.arange(len(dense.y))
    moved = dense.estimates(everything) - dense.estimates(np.delete(everything, 30))
    row = dense.model.observations(dfbetas=True).iloc[30]
    expected = moved / dense.model.coefficients()["std_error"] * row["student_residual"] / row["std_residual"]
    assert_allclose(row.filter(like="dfbetas"), expected, rtol=1e-6)


@pytest.mark.parametrize("name", ["intercepts", "slopes"])
def test_partial_residuals_are_centred_and_leave_out_the_groups(frame, name):
    model = make_model(name)
    component = model.partial_residuals("week")["y"] - model.observations()["residual"]
    assert component.mean() == pytest.approx(0, abs=1e-8)
    assert component.groupby([frame["week"], frame["fertiliser"]]).std().max() < 1e-8


def test_cohens_d_is_over_the_whole_spread():
    model = make_model("nested")
    pair = model.pairwise("fertiliser").iloc[0]
    assert pair["cohens_d"] == pytest.approx(pair["estimate"] / model.variance_components()["variance"].sum() ** 0.5)


def test_smearing_is_refused():
    with pytest.raises(lmw.ModelError, match="for medians"):
        make_model("offset").predict(back_transform="mean")


def test_a_variance_is_tested_on_its_boundary(frame):
    randoms = ["", "+ (1 | plant)", "+ (week || plant)", "+ (week | plant)"]
    models = [lmw.lm("height ~ week", frame).update(f". ~ . {random}") for random in randoms]
    table = lmw.compare(*models).iloc[1:]
    assert table["df"].tolist() == [1, 1, 1]
    assert_allclose(table["lr"], 2 * np.diff([model.fit_stats()["log_lik"] for model in models]))
    assert_allclose(table["p_value"], stats.chi2.sf(table["lr"], 1) * [0.5, 0.5, 1])
    assert_allclose(lmw.compare(*models[::-1])["p_value"].iloc[1:], table["p_value"][::-1])


@pytest.mark.parametrize(
    ("small", "large", "df"),
    [
        ("week + (1 | bench)", "week + light + (1 | plant)", np.nan),
        ("week + (week | plant)", "week * fertiliser + (1 | plant)", np.nan),
        ("week + light", "week + (week | plant)", np.nan),
        ("week + (1 | plant)", "poly(week, 2) + (1 | bench/plant)", 2),
        ("week + (1 | plant)", "week + (0 + side | plant)", 2),
    ],
)
def test_nesting_is_read_from_both_parts(frame, small, large, df):
    models = [(lmw.lmer if "|" in right else lmw.lm)(f"height ~ {right}", frame) for right in (small, large)]
    assert_allclose(lmw.compare(*models)["df"].iloc[1], df)


def test_fixed_terms_are_chosen_by_maximum_likelihood(frame):
    model = lmw.lmer("height ~ week + light + (week | plant)", frame)
    smaller = model.update(". ~ . - light", reml=False)
    change = smaller.fit_stats()["aic"] - model.fit_stats()["aic"]
    assert model.drop1().loc["light", "delta_aic"] == pytest.approx(change, abs=1e-6)
    chosen = model.step(criterion="bic")
    assert chosen.formula == smaller.formula
    assert np.isfinite(chosen.fit_stats()["reml_criterion"])


def test_cross_validation_holds_out_the_outermost_groups(frame):
    model = make_model("nested")
    errors = [
        own["height"] - lmw.lmer(model.formula, frame.drop(own.index)).predict(own, random=False)["estimate"]
        for _, own in frame.groupby("bench")
    ]
    result = model.cross_validate()
    assert result["rmse"] == pytest.approx((pd.concat(errors) ** 2).mean() ** 0.5, rel=1e-5)
    assert "one group of bench at a time" in result.attrs["notes"][0]


def test_the_summary_and_the_table_have_the_variance_components(frame):
    model = make_model("slopes")
    spread = f"{model.variance_components().loc[('plant', 'week'), 'std_dev']:.4g}"
    table = lmw.table([lmw.lm("height ~ week", frame), model]).to_markdown()
    for text in (repr(model), model._repr_html_(), table):
        assert all(part in text for part in ("Groups (plant)", "SD of week (plant)", spread, "Residual SD"))


def test_a_caterpillars_groups_know_their_rows(frame):
    model = make_model("slopes")
    fit, tallest = model._fit, model.random_effects()["Intercept"].idxmax()
    rows = caterpillar_rows(fit, fit.groupings[0], 22.5, 23.5)
    assert rows.tolist() == frame.index[frame["plant"] == tallest].tolist()
    panel = caterpillar(fit, fit.groupings[0], selected=rows[:1]).panels[0]
    assert (panel.y.ticks[-1][1], panel.marks[-1].y.tolist()) == (tallest, [23])


@pytest.mark.parametrize("figure", ["random_effects", "random_qq"])
def test_figures_of_random_effects(frame, figure):
    plt.switch_backend("agg")
    assert [ax.get_title() for ax in getattr(make_model("slopes").plot, figure)().axes] == ["Intercept", "week"]
    assert "variance is zero" in getattr(make_model("singular").plot, figure)().axes[0].texts[0].get_text()
    with pytest.raises(lmw.ModelError, match="needs a model with a random term"):
        getattr(lmw.lm("height ~ week", frame).plot, figure)()
    plt.close("all")


def test_the_classical_tests_do_not_ignore_the_groups(frame):
    with pytest.raises(lmw.ModelError, match="ignore the random terms"):
        lmw.lmer("height ~ fertiliser + (1 | plant)", frame).group_tests()


def test_training_error_is_for_new_groups_as_the_held_out_error_is(frame):
    model = make_model("nested")
    errors = frame["height"] - model.predict(random=False)["estimate"]
    assert model.flexibility("week", most=2)["training_rmse"].iloc[0] == pytest.approx((errors**2).mean() ** 0.5)


def test_a_new_offset_or_random_term_is_an_edit_of_a_search(frame):
    chosen = make_model("intercepts").step()
    search = chosen._fit.spec.search
    assert search.gave(chosen._fit.formula)
    for addition in ("offset(light)", "(1 | bench)"):
        assert not search.gave(chosen.update(f". ~ . + {addition}")._fit.formula)


def test_type_two_says_where_lmertest_differs():
    model = lmw.lmer("height ~ week * fertiliser + (1 | plant)", lmw.datasets.seedlings())
    assert "lmerTest" in " ".join(model.anova(2).attrs["notes"])
    assert "lmerTest" not in " ".join(model.anova(3).attrs["notes"])
