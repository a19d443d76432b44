"""A frequency table gives what its cases give in long form."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lmwidgets as lmw
from lmwidgets.plots.scene import Dots
from lmwidgets.plots.scenes import diagnostics, lineup
from lmwidgets.stats.resampling.repeated import Plan, Repetition

KINDS = {
    "labels": ("said ~ g + dose", "binomial"),
    "zero and one": ("hit ~ g + dose", "binomial"),
    "counts": ("eggs ~ g + dose", "poisson"),
    "cbind": ("cbind(dead, 3 - dead) ~ g + dose", "binomial"),
}


def table_and_cases(kind, **options):
    random = np.random.default_rng(1)
    people = pd.DataFrame({"g": random.choice(list("abc"), 900), "dose": random.integers(4, size=900)})
    chance = 1 / (1 + np.exp(2 - 0.5 * people.dose - (people.g == "b")))
    people = people.assign(hit=random.binomial(1, chance), eggs=random.poisson(4 * chance))
    people = people.assign(dead=random.binomial(3, chance), said=people.hit.map({0: "no", 1: "yes"}))
    people["site"] = people.g + people.dose.astype(str)
    formula, family = KINDS[kind]
    response = next(name for name in ("said", "hit", "eggs", "dead") if name in formula)
    table = people.groupby(["site", "g", "dose", response]).size().reset_index(name="freq")
    long = table.loc[table.index.repeat(table.freq)].reset_index(drop=True)
    return lmw.glm(formula, table, family, weights="freq", **options), lmw.glm(formula, long, family, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_residual_plots_show_the_cases(kind):
    table, long = table_and_cases(kind)
    scene = diagnostics.diagnostics(table._fit, list(diagnostics.PANELS))
    for panel in scene.panels[:2]:
        [dots] = [mark for mark in panel.marks if isinstance(mark, Dots)]
        assert dots.y == approx(long.observations().quantile_residual.to_numpy(), abs=1e-6)
    assert "900 cases" in scene.caption and table.observations().quantile_residual.abs().max() < 4.5
    leverage, _ = scene.panels[3].cloud.at(table._fit.sample.rows())
    assert np.repeat(leverage, table._fit.cases.frequencies) == approx(long.observations().leverage, rel=1e-5)
    for column in ("g", "dose"):
        assert len(diagnostics.residuals_against(table._fit, column).panels[0].marks[0].y) == 900


@pytest.mark.parametrize("kind", KINDS)
def test_folds_are_of_cases(kind):
    table, long = table_and_cases(kind)
    assert list(table.cross_validate()) == approx(list(long.cross_validate()), rel=0.06)
    assert table.cross_validate().n == 900 and "cases" in table.cross_validate().attrs["notes"][0]


def test_one_case_is_left_out_at_a_time():
    table = pd.DataFrame({"y": [0, 1, 0, 1, 0, 1], "x": [1, 1, 2, 2, 3, 3], "freq": [6, 2, 4, 3, 1, 5]})
    long = lmw.glm("y ~ x", table.loc[table.index.repeat(table.freq)], "binomial")
    model = lmw.glm("y ~ x", table, "binomial", weights="freq")
    assert list(model.cross_validate("loo")) == approx(list(long.cross_validate("loo")), rel=1e-6)
    with pytest.raises(lmw.ModelError, match="21 cases"):
        model.cross_validate(22)


@pytest.mark.parametrize("kind", KINDS)
def test_the_bootstrap_draws_cases(kind):
    table, _ = table_and_cases(kind)
    resampled = table.bootstrap(400)
    assert list(resampled.std_error) == approx(list(table.coefficients().std_error), rel=0.15)
    assert "900 cases" in resampled.attrs["notes"][0]


def test_clusters_stay_whole():
    table, long = table_and_cases("labels", cluster="site")
    assert list(table.cross_validate(4)) == approx(list(long.cross_validate(4)), rel=1e-6)
    assert list(table.bootstrap(30).std_error) == approx(list(long.bootstrap(30).std_error), rel=1e-5)
    assert len(lineup.line_up(table._fit, 2, 0).panels[0].residuals) == 900


@pytest.mark.parametrize("plan", [Plan("model"), Plan("bootstrap", 300), Plan("shuffle", shuffled="dose")])
def test_sampling_again_is_that_of_the_long_form(plan):
    runs = [Repetition(model._fit, plan) for model in table_and_cases("labels")]
    for run in runs:
        run.extend(3)
    assert runs[0].coefficients(2) == approx(runs[1].coefficients(2), rel=1e-5)


def test_simulation_keeps_the_rows():
    table, _ = table_and_cases("labels")
    draws, fitted = table.simulate(2000), table.observations().fitted
    spread = np.sqrt(fitted * (1 - fitted) / table._fit.cases.frequencies)
    assert list(draws.std(axis=1)) == approx(list(spread), rel=0.1)


def test_calibration_and_sentences():
    table, long = table_and_cases("labels")
    assert table.calibration().to_numpy() == approx(long.calibration().to_numpy())
    assert "stand for 900 cases" in table.report().to_markdown() and not table.notes
    for changed in (table.update(cov="HC0"), table.update(family="quasibinomial")):
        assert "900 independent cases" in " ".join(changed.notes)
    assert not table_and_cases("counts")[0].notes  # though Pearson's dispersion of its rows is far above 1


def test_a_census_is_never_put_in_long_form():
    table = pd.DataFrame({"y": [0, 1, 0, 1], "g": list("aabb"), "freq": [3e9, 1e9, 2e9, 2e9]})
    model = lmw.glm("y ~ g", table, "binomial", weights="freq")
    assert list(model.bootstrap(300).std_error) == approx(list(model.coefficients().std_error), rel=0.15)
    assert model.cross_validate().rmse == approx(np.sqrt((3 / 16 + 1 / 4) / 2), rel=1e-4)
    assert "a random 5,000" in diagnostics.diagnostics(model._fit, ["qq"]).caption
    with pytest.raises(lmw.ModelError, match="above the limit"):
        lineup.line_up(model._fit, 2, 0)


def test_a_fractional_weight_is_no_number_of_trials(survey):
    model = lmw.glm("hit ~ x", survey.assign(w=40.5), "binomial", weights="w")
    plain = model.update(weights=None).observations().quantile_residual
    assert list(model.observations().quantile_residual) == approx(list(plain), abs=1e-6)


@pytest.fixture
def counted():
    random = np.random.default_rng(0)
    long = pd.DataFrame({"a": random.choice(["p", "q"], 900), "b": random.choice(["r", "s"], 900, p=[0.9, 0.1])})
    long["y"] = random.poisson(random.gamma(1, 1 + 2 * (long.b == "s") + (long.a == "q")))
    return long, long.value_counts().rename("f").reset_index()


def test_proportional_means_count_cases(counted):
    long, table = counted
    by_case, by_row = lmw.glm("y ~ a + b", long, "poisson"), lmw.glm("y ~ a + b", table, "poisson", weights="f")
    expected = by_case.means("a", weights="proportional").estimate
    assert list(by_row.means("a", weights="proportional").estimate) == pytest.approx(list(expected))


def test_an_overdispersed_table_has_one_dispersion_and_a_cure_that_counts_cases(counted):
    model = lmw.glm("y ~ a + b", counted[1], "poisson", weights="f")
    assert "A negative binomial family allows" in " ".join(model.notes)
    assert "Dispersion" not in repr(model)
    assert "counts 900 independent cases" in " ".join(model.update(family="quasipoisson").notes)
