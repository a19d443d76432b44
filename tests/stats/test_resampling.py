"""Model.bootstrap and Model.simulate, against plain refits to the same rows."""

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets import ModelError, limits
from lmwidgets.stats.resampling.resampler import resampler_of
from lmwidgets.work import CancellationToken, Cancelled, current_token


@pytest.fixture(scope="module")
def frame():
    random, n = np.random.default_rng(1), 120
    x, school = random.normal(size=n), np.arange(n) // 6
    trials = random.integers(3, 9, n)
    yes = random.binomial(trials, 1 / (1 + np.exp(-x)))
    return pd.DataFrame(
        {
            "x": x,
            "z": random.uniform(1, 3, n),
            "g": np.resize(list("abc"), n),
            "school": school,
            "pair": np.arange(n) // 2,
            "item": np.arange(n) % 6,
            "y": 2 * x + random.normal(size=20)[school] * (2 + x) + random.normal(size=n),
            "count": random.negative_binomial(3, 3 / (3 + np.exp(1 + x / 2))),
            "amount": random.gamma(4, np.exp(x / 3)),
            "won": np.where(x + random.logistic(size=n) > 0, "yes", "no"),
            "yes": yes,
            "no": trials - yes,
        }
    )


MODELS = {
    "plain": lambda data: lmw.lm("y ~ x * g", data),
    "weights and offset": lambda data: lmw.lm("y ~ x + offset(z)", data, weights="z"),
    "wide": lambda data: lmw.lm("y ~ (x + z + amount) * factor(item)", data),
    "robust": lambda data: lmw.lm("y ~ x + g", data, cov="HC3"),
    "clustered": lambda data: lmw.lm("y ~ x + g", data, cluster="school"),
    "logistic": lambda data: lmw.glm("won ~ x + g", data, "binomial"),
    "firth": lambda data: lmw.glm("won ~ x", data, "binomial", firth=True),
    "trials": lambda data: lmw.glm("cbind(yes, no) ~ x", data, "binomial", link="probit"),
    "rates": lambda data: lmw.glm("count ~ x + offset(log(z))", data, "quasipoisson"),
    "negative binomial": lambda data: lmw.glm("count ~ x", data, "negative_binomial"),
    "gamma": lambda data: lmw.glm("amount ~ x", data, "gamma"),
    "random slopes": lambda data: lmw.lmer("y ~ x + g + (x | school)", data),
    "nested": lambda data: lmw.lmer("y ~ x + (1 | school) + (1 | pair)", data),
}


@pytest.mark.parametrize("kind", MODELS)
def test_a_resample_has_the_estimates_and_errors_of_a_fit_to_its_rows(frame, kind):
    model = MODELS[kind](frame)
    resampler, random = resampler_of(model._fit), np.random.default_rng(3)
    for estimates in model.bootstrap(2, seed=3).attrs["draws"].to_numpy():
        chosen = resampler.units.draw(resampler.units.count, random)
        rows = frame.iloc[chosen.rows.positions].reset_index(drop=True)
        if chosen.copies is not None:
            rows = rows.assign(school=chosen.copies, pair=chosen.copies * 100 + rows["pair"])
        expected = MODELS[kind](rows).coefficients()
        np.testing.assert_allclose(estimates, expected["estimate"], rtol=1e-4, atol=1e-5)
        errors = resampler.estimate(resampler.observed(chosen)).std_errors
        np.testing.assert_allclose(errors, expected["std_error"], rtol=1e-3)


def test_the_table_sums_up_its_seeded_draws(frame):
    model = lmw.lm("y ~ x", frame)
    table = model.bootstrap(300, seed=2, level=0.8)
    draws = table.attrs["draws"]
    np.testing.assert_allclose(table["std_error"], draws.std())
    np.testing.assert_allclose(table[["conf_low", "conf_high"]].T, draws.quantile([0.1, 0.9]))
    assert table.equals(model.bootstrap(300, seed=2, level=0.8))
    assert not table.equals(model.bootstrap(300, seed=3, level=0.8))
    assert len(pd.concat([table, model.bootstrap(10)])) == 4


def test_centres_that_were_learned_stay_the_same_in_every_resample(frame):
    learned = lmw.lm("y ~ scale(x)", frame).bootstrap(20)
    by_hand = lmw.lm("y ~ x", frame.assign(x=(frame["x"] - frame["x"].mean()) / frame["x"].std())).bootstrap(20)
    np.testing.assert_allclose(learned, by_hand)


@pytest.mark.parametrize("family", ["gaussian", "gamma"])
def test_a_lost_level_is_counted_and_costs_only_its_own_coefficient(frame, family):
    rare = frame.assign(g=["rare", *frame["g"][1:]])
    table = lmw.glm("amount ~ x + g", rare, family).bootstrap(100)
    lost = table.attrs["draws"].isna().sum()
    assert 20 < lost["g[T.rare]"] < 55
    assert lost.drop("g[T.rare]").eq(0).all()
    assert f"{lost['g[T.rare]']} resamples lost a level" in table.attrs["notes"][1]


def test_separated_resamples_make_an_interval_endless(frame):
    few = frame.assign(treated=frame.index < 6, won=["no", *["yes"] * 5, *frame["won"][6:]])
    table = lmw.glm("won ~ treated", few, "binomial").bootstrap(60)
    assert table["conf_high"].iloc[1] == np.inf
    assert np.isfinite(table["conf_high"].iloc[0])
    assert "had separation" in " ".join(table.attrs["notes"])


def test_resamples_that_cannot_be_fitted_are_counted():
    two = pd.DataFrame({"y": [1.0, 1, 1, 1, 1, 1, 5, 7, 6], "school": np.arange(9) // 3})
    table = lmw.lmer("y ~ 1 + (1 | school)", two).bootstrap(30)
    failed = int(table.attrs["draws"]["Intercept"].isna().sum())
    assert failed > 1
    assert f"Left out: {failed} resamples" in " ".join(table.attrs["notes"])


def test_crossed_groups_are_drawn_from_the_model(frame):
    model = lmw.lmer("y ~ x + (1 | school) + (1 | item)", frame)
    table = model.bootstrap(40)
    assert "drawn from the fitted model" in table.attrs["notes"][0]
    np.testing.assert_allclose(table["std_error"], model.coefficients()["std_error"], rtol=0.35)


def test_simulated_responses_follow_the_weights_and_keep_the_labels(frame):
    model = lmw.lm("y ~ x", frame.set_axis(frame.index + 500), weights="z", subset="g != 'a'")
    draws, used = model.simulate(2000), frame[frame["g"] != "a"]
    assert list(draws.index) == list(used.index + 500)
    np.testing.assert_allclose(draws.std(axis=1), model.fit_stats()["sigma"] / np.sqrt(used["z"]), rtol=0.08)


def test_a_mixed_model_draws_new_groups(frame):
    model = lmw.lmer("y ~ x + (1 | school)", frame)
    correlations = np.corrcoef(model.simulate(3000).iloc[[0, 1, 6]])
    assert correlations[0, 1] == pytest.approx(model.fit_stats()["icc"], abs=0.04)
    assert correlations[0, 2] == pytest.approx(0, abs=0.06)


def test_a_family_draws_its_own_responses(frame):
    assert set(np.unique(MODELS["logistic"](frame).simulate(5))) == {0, 1}
    successes = MODELS["trials"](frame).simulate(5).mul(frame["yes"] + frame["no"], axis=0)
    np.testing.assert_allclose(successes, successes.round())
    with pytest.raises(ModelError, match="no distribution"):
        MODELS["rates"](frame).simulate()


@pytest.mark.parametrize("options", [{"draws": 0}, {"draws": 2.5}, {"draws": limits.DRAWS + 1}, {"seed": -1}])
@pytest.mark.parametrize("method", ["bootstrap", "simulate"])
def test_bad_options_are_refused(frame, method, options):
    with pytest.raises(ModelError, match=r"draws|seed"):
        getattr(lmw.lm("y ~ x", frame), method)(**options)


def test_a_run_reports_progress_and_can_be_stopped(frame):
    model, token = lmw.lm("y ~ x", frame), CancellationToken()
    reset = current_token.set(token)
    try:
        model.bootstrap(100)
        assert token.progress == 0.99
        token.cancelled = True
        with pytest.raises(Cancelled):
            model.bootstrap(100)
    finally:
        current_token.reset(reset)
