import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

import lmwidgets as lmw
from lmwidgets.data.table import Table
from lmwidgets.generalized import diagnostics, optimum
from lmwidgets.generalized.choices import family_choices
from lmwidgets.spec.options import make_spec

RESPONSES = [
    ("hit", "binomial", "logit"),
    ("hit", "binomial", "probit"),
    ("hit", "binomial", "cloglog"),
    ("cbind(dead, total - dead)", "binomial", None),
    ("count", "poisson", None),
    ("eggs", "quasipoisson", None),
    ("eggs", "negative_binomial", None),
    ("cost", "gamma", "log"),
    ("cost", "gamma", "inverse"),
    ("level", "gaussian", "log"),
]
every_family = pytest.mark.parametrize(("response", "family", "link"), RESPONSES)


def numbers(model):
    return model.coefficients()[["estimate", "std_error"]].to_numpy()


@every_family
@pytest.mark.parametrize(("scale", "origin"), [(1e6, 1e12), (1e-9, 0), (1, 1e7)])
def test_units_and_origins_change_no_test(survey, response, family, link, scale, origin):
    plain, moved = (
        lmw.glm(f"{response} ~ x * h", frame, family, link)
        for frame in (survey, survey.assign(x=survey.x * scale + origin))
    )
    slopes = ["x", "x:h[T.up]"]
    assert list(moved.coefficients().p_value[slopes]) == approx(list(plain.coefficients().p_value[slopes]), rel=1e-4)
    assert list(moved.anova().deviance) == approx(list(plain.anova().deviance), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    ("family", "link"), [("gamma", "log"), ("gamma", "inverse"), ("gaussian", "log"), ("quasipoisson", None)]
)
@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_units_of_the_response_change_no_test(survey, family, link, unit):
    plain, scaled = (lmw.glm(f"{left} ~ x + g", survey, family, link) for left in ("cost", f"I(cost * {unit})"))
    assert list(scaled.coefficients().t.iloc[1:]) == approx(list(plain.coefficients().t.iloc[1:]), rel=1e-6)


@every_family
def test_an_aliased_column_changes_nothing_else(survey, response, family, link):
    plain, aliased = (lmw.glm(f"{response} ~ x + {more}g", survey, family, link) for more in ("", "I(3 * x - 1) + "))
    assert np.delete(numbers(aliased), 2, axis=0) == approx(numbers(plain), rel=1e-6)
    assert np.isnan(numbers(aliased)[2]).all() and "aliased" in " ".join(aliased.notes)


@every_family
def test_a_new_coding_needs_no_new_optimisation(survey, response, family, link, monkeypatch):
    options = {"reference": {"g": "c"}, "contrasts": {"h": "sum"}}
    model, afresh = (lmw.glm(f"{response} ~ x + g * h", survey, family, link, **each) for each in ({}, options))
    monkeypatch.delattr(optimum, "_optimise")
    assert numbers(model.update(**options)) == approx(numbers(afresh), rel=1e-6)


@every_family
def test_a_pickled_model_is_the_same(survey, response, family, link):
    model = lmw.glm(f"{response} ~ x + g", survey, family, link)
    copy = pickle.loads(pickle.dumps(model))
    assert repr(copy) == repr(model) and copy.observations().equals(model.observations())
    assert list(copy.anova().deviance) == approx(list(model.anova().deviance))


@pytest.mark.parametrize("levels", [4, 100])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_many_rows_start_from_a_sample_and_reach_the_same_fit(family, levels):
    random, n = np.random.default_rng(0), 20_000
    frame = pd.DataFrame({"x": random.normal(size=n), "g": random.integers(levels, size=n)})
    mean = np.exp(frame.x / 2 + frame.g % 3 / 3)
    frame["y"] = random.poisson(mean) if family == "poisson" else random.binomial(1, mean / (1 + mean))
    model = lmw.glm("y ~ x + factor(g)", frame, family)
    for each, rows in ((model, frame), (model.update(exclude=[0, 1]), frame.iloc[2:])):
        scores = each.design_matrix().T @ (rows.y - each.observations().fitted)
        assert np.abs(scores).max() < 1e-6


def test_no_intercept(survey):
    theirs = smf.glm("hit ~ 0 + x + dose", survey, family=sm.families.Binomial()).fit(tol=1e-13)
    model = lmw.glm("hit ~ 0 + x + dose", survey, "binomial")
    assert numbers(model) == approx(np.column_stack([theirs.params, theirs.bse]), rel=1e-6)
    assert model.fit_stats().null_deviance == approx(2 * 148 * np.log(2))


def test_gaussian_with_identity_is_least_squares(survey):
    assert repr(lmw.glm("level ~ x", survey, "gaussian")) == repr(lmw.lm("level ~ x", survey))
    assert repr(lmw.glm("hit ~ x", survey, "binomial", "probit").update(family="gaussian")) == repr(
        lmw.lm("hit ~ x", survey)
    )


def test_a_refit_never_keeps_the_wrong_kind(survey):
    fit = lmw.lm("hit ~ x", survey)._fit
    with pytest.raises(lmw.ModelError, match="another kind"):
        fit.refit(fit.spec.with_family("binomial"))


def test_every_spelling_of_a_binary_response_gives_one_model(survey):
    frame = survey.assign(truth=survey.hit == 1, code=survey.hit + 1, word=survey.hit.map({0: "no", 1: "yes"}))
    expected = numbers(lmw.glm("hit ~ x", frame, "binomial"))
    for left in ("truth", "word", "factor(code)", "I(code > 1)", "cbind(hit, 1 - hit)"):
        assert numbers(lmw.glm(f"{left} ~ x", frame, "binomial")) == approx(expected)
    assert numbers(lmw.glm("code ~ x", frame, "binomial", event=2)) == approx(expected)
    for options in ({"event": "no"}, {"levels": {"word": ["yes", "no"]}}):
        model = lmw.glm("word ~ x", frame, "binomial", **options)
        assert numbers(model) == approx(expected * [-1, 1]) and "word = no" in repr(model)
    assert "hit = 1" in repr(model.update("hit ~ ."))


def test_rows_with_no_trials_are_dropped(survey):
    frame = survey.assign(dead=survey.dead * survey.hit, total=survey.total * survey.hit)
    model = lmw.glm("cbind(dead, total - dead) ~ x", frame, "binomial")
    assert model.fit_stats().to_numpy() == approx(model.update(subset="hit == 1").fit_stats().to_numpy())
    assert f"{(survey.hit == 0).sum()} rows dropped for having no trials." in model.notes


@pytest.mark.parametrize(("formula", "options", "words"), [
    ("g ~ x", {"family": "binomial"}, "'g' has 3: a, b and c"),
    ("count ~ x", {"family": "binomial"}, "from 0 to 1"),
    ("share ~ x", {"family": "binomial"}, "weights="),
    ("alive ~ x", {"family": "binomial", "event": "Yes"}, "Did you mean 'yes'"),
    ("alive ~ x", {"family": "binomial", "subset": "alive == 'no'"}, "'no' in every row"),
    ("cbind(dead, dead - total) ~ x", {"family": "binomial"}, "zero or more"),
    ("cbind(area, total) ~ x", {"family": "binomial"}, "must be whole"),
    ("cbind(dead, total) ~ x", {"family": "poisson"}, "binomial family"),
    ("cbind(dead, total) ~ x", {"family": "gaussian"}, "family='binomial'"),
    ("hit ~ cbind(dead, total)", {"family": "binomial"}, "whole response"),
    ("alive ~ x", {"family": "poisson"}, "binomial family"),
    ("cost ~ x", {"family": "negative_binomial"}, "quasi-Poisson"),
    ("x ~ g", {"family": "quasipoisson"}, "zero or more"),
    ("count ~ x", {"family": "gamma"}, "positive"),
    ("count ~ offset(log(hit))", {"family": "poisson"}, "hit is 0"),
    ("count ~ x", {"family": "poison"}, "Did you mean 'poisson'"),
    ("count ~ x", {"family": sm.families.Poisson()}, "name in quotes"),
    ("count ~ x", {"family": "poisson", "link": "logit"}, "takes the link 'log'"),
    ("count ~ x", {"family": "poisson", "firth": True}, "logistic"),
    ("count ~ x", {"family": "poisson", "event": 1}, "binomial"),
    ("I(level - 9 * (g == 'a') + 3) ~ g", {"family": "gaussian", "link": "log"}, "did not converge"),
])  # fmt: skip
def test_bad_input_is_named(survey, formula, options, words):
    with pytest.raises(lmw.ModelError, match=words):
        lmw.glm(formula, survey, **options)


def test_a_saturated_model_has_tests_only_where_the_dispersion_is_known():
    frame = pd.DataFrame({"y": [4, 9], "g": ["a", "b"]})
    model = lmw.glm("y ~ g", frame, "poisson")
    assert numbers(model) == approx(np.array([[np.log(4), 1 / 2], [np.log(9 / 4), (1 / 4 + 1 / 9) ** 0.5]]))
    assert model.fit_stats().deviance == 0
    assert model.update(family="quasipoisson").coefficients().p_value.isna().all()


def test_overdispersion_is_a_caution_only_where_it_exists(survey):
    def notes(formula, family):
        return " ".join(lmw.glm(formula, survey, family).notes)

    assert "overdispersed" in notes("eggs ~ x + g + offset(log(area))", "poisson")
    assert "overdispersed" not in notes("count ~ x * h + dose + g + offset(log(area))", "poisson")
    assert "overdispersed" not in notes("eggs ~ x", "quasipoisson") + notes("hit ~ x", "binomial")


def test_least_squares_points_to_glm(survey):
    assert "binomial family (glm)" in " ".join(lmw.lm("hit ~ x", survey).notes)
    assert "Poisson or negative binomial family (glm)" in " ".join(lmw.lm("eggs ~ x + area", survey).notes)
    assert not lmw.lm("total ~ x", survey).notes and not lmw.lm("cost ~ x", survey).notes


@pytest.mark.parametrize(("response", "family", "link"), [each for each in RESPONSES if "quasi" not in each[1]])
def test_drawn_responses_have_normal_quantile_residuals(survey, response, family, link):
    frame = pd.concat([survey] * 30, ignore_index=True)
    fit = lmw.glm(f"{response} ~ x", frame, family, link)._fit
    drawn = fit.draw_responses(fit.sample.rows(), np.random.default_rng(3))
    frame = (
        frame.assign(dead=np.rint(drawn * frame.total)) if "cbind" in response else frame.assign(**{response: drawn})
    )
    residuals = lmw.glm(f"{response} ~ x", frame, family, link).observations().quantile_residual
    assert stats.kstest(residuals, "norm").statistic < 0.025


def test_calibration_roc_and_rootogram(survey):
    model = lmw.glm("hit ~ g + h", survey, "binomial")
    fitted = model.observations().fitted.round(9)
    pairs = stats.mannwhitneyu(fitted[survey.hit == 1], fitted[survey.hit == 0]).statistic
    assert model.roc().attrs["auc"] == approx(pairs / survey.hit.sum() / (1 - survey.hit).sum())
    assert list(model.calibration().observed) == approx(list(survey.hit.groupby(fitted).mean()))
    counts = lmw.glm("count ~ x", survey, "poisson")
    bars = counts.rootogram()
    assert bars.observed[0] == (survey["count"] == 0).sum() and bars.expected.sum() == approx(len(survey))
    assert bars.expected[2] == approx(stats.poisson.pmf(2, counts.observations().fitted).sum())


@pytest.mark.parametrize(("response", "possible"), [
    ("alive", {"binomial", "quasibinomial"}),
    ("count", {"gaussian", "poisson", "quasipoisson", "negative_binomial"}),
    ("cost", {"gaussian", "quasipoisson", "gamma"}),
    ("x", {"gaussian"}),
    ("cbind(dead, total - dead)", {"binomial", "quasibinomial"}),
])  # fmt: skip
def test_the_families_that_a_response_can_have(survey, response, possible):
    table = Table(survey)
    choices = family_choices(table, make_spec(table, f"{response} ~ 1", {"family": "binomial"}))
    assert {choice.name for choice in choices if choice.reason is None} == possible


def test_zero_has_its_own_bar_in_a_rootogram():
    random = np.random.default_rng(0)
    counts = random.negative_binomial(2, 0.04, 500) * (random.random(500) > 0.2)
    model = lmw.glm("y ~ 1", pd.DataFrame({"y": counts}), "negative_binomial")
    bars, theta = model.rootogram(), model.fit_stats().theta
    zeros = [0, 0, (counts == 0).sum(), 500 * (theta / (theta + counts.mean())) ** theta]
    assert list(bars.iloc[0]) == approx(zeros) and bars.high[1] > bars.low[1] == 1
    assert [bars.observed.sum(), bars.expected.sum()] == approx([500, 500])


def test_levels_are_averaged_geometrically_in_a_ratio(survey):
    means = survey.groupby("g").eggs.mean()
    table = lmw.glm("eggs ~ C(g, Sum)", survey, "poisson").coefficients(exponentiate=True)
    assert table.estimate.iloc[1] == approx(means["a"] / means.prod() ** (1 / 3))
    assert "for the geometric mean of all levels" in table.meaning.iloc[1]
    assert "the geometric mean of a and b" in lmw.lm("log(cost) ~ C(g, Helmert)", survey).coefficients().meaning.iloc[2]


@pytest.mark.parametrize("exposure", ["area", "area / 1000"])
def test_zero_exposure_is_not_cured_by_a_constant(survey, exposure):
    frame, formula = survey.assign(area=survey.area.where(survey.index > 1, 0)), f"eggs ~ x + offset(log({exposure}))"
    with pytest.raises(lmw.ModelError, match=f"exposure must be above zero.*2 of the rows.*{exposure} > 0") as error:
        lmw.glm(formula, frame, "poisson")
    assert "constant" not in str(error.value)
    assert lmw.glm(formula, frame, "poisson", subset=f"{exposure} > 0").fit_stats().n == len(frame) - 2


def test_errors_point_to_the_right_way_to_write_a_model(survey):
    with pytest.raises(lmw.ModelError, match=r"write offset\(log\(area\)\)"):
        lmw.glm("eggs ~ x + offset(area)", survey.assign(area=1e4 * survey.area), "poisson")
    with pytest.raises(lmw.ModelError, match="goes in the formula"):
        lmw.glm("eggs ~ x", survey, "poisson", offset="log(area)")
    with pytest.raises(lmw.ModelError, match=r"two labels, use .*binomial family \(glm\)"):
        lmw.lm("h ~ x", survey)
    with pytest.raises(lmw.ModelError, match="against the rest"):
        lmw.lm("g ~ x", survey)


@pytest.mark.parametrize("family", ["poisson", "gamma", "negative_binomial"])
def test_a_level_with_one_row_has_leverage_one_wherever_the_iterations_stop(family):
    for seed in range(20):
        random = np.random.default_rng(seed)
        x, g = random.normal(size=200), ["lone", *random.choice(["a", "b"], 199)]
        frame = pd.DataFrame({"x": x, "g": g, "y": 1 + random.poisson(random.gamma(3, np.exp(1 + x / 2) / 3))})
        model = lmw.glm("y ~ x + g", frame, family, cov="HC3")
        assert model.observations().leverage.iloc[0] == 1
        assert list(model.coefficients().std_error.isna()) == [False, False, False, True]


@pytest.mark.parametrize("terms", ["x + g", "g"])
def test_pooling_many_rows_keeps_the_calibration_and_the_area_under_the_curve(terms, monkeypatch):
    random, rows = np.random.default_rng(0), 60_000
    frame = pd.DataFrame({"x": random.normal(size=rows), "g": random.integers(3, size=rows).astype(str)})
    frame["y"] = random.logistic(size=rows) < frame.x + (frame.g == "1")
    model = lmw.glm(f"y ~ {terms.replace('g', 'factor(g)')}", frame, "binomial")
    exact, area = model.calibration(), model.roc().attrs["auc"]
    monkeypatch.setattr(diagnostics, "_SORTED_ROWS", 0)
    pooled = diagnostics.roc(model._fit, may_pool=True)
    assert len(pooled) < 10_000 and pooled.attrs["auc"] == approx(area, abs=1e-5)
    assert model.calibration().n.sum() == rows
    assert model.calibration().to_numpy() == approx(exact.to_numpy(), rel=0.01)
