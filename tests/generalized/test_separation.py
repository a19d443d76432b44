import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, special, stats

import lmwidgets as lmw
from lmwidgets.stats.validation import training_errors


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize("options", [{}, {"cov": "HC0"}])
def test_the_other_coefficients_are_those_of_the_other_rows(survey, link, options):
    frame = survey.assign(hit=survey.hit.where(survey.g != "c", 1))
    model = lmw.glm("hit ~ x + g", frame, "binomial", link, **options)
    table, rest = model.coefficients().drop(columns="meaning"), model.update(subset="g != 'c'")
    assert table.iloc[:3].to_numpy() == approx(rest.coefficients().drop(columns="meaning").to_numpy(), rel=1e-6)
    assert table.estimate["g[T.c]"] == np.inf and table.loc["g[T.c]"].iloc[1:].isna().all()
    assert model.fit_stats().deviance == approx(rest.fit_stats().deviance)
    assert f"{(frame.g == 'c').sum()} rows" in " ".join(model.notes) and "g[T.c]" in " ".join(model.notes)


@pytest.mark.parametrize("family", ["poisson", "quasipoisson", "negative_binomial"])
def test_a_separated_reference_level_leaves_other_differences_finite(survey, family):
    model = lmw.glm("I(eggs * (g != 'a')) ~ x + g", survey, family)
    assert list(model.coefficients().estimate.iloc[[0, 2, 3]]) == [-np.inf, np.inf, np.inf]
    means, rest = model.means("g").estimate, model.update(reference={"g": "b"}).coefficients().estimate
    assert means["a"] == 0 and np.log(means["c"] / means["b"]) == approx(rest["g[T.c]"])
    assert "nearly" not in " ".join(model.notes)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize("origin", [0, 1e6])
def test_complete_separation(survey, link, origin):
    frame = survey.assign(y=survey.x > 0.305, x=survey.x + origin)
    model = lmw.glm("y ~ x", frame, "binomial", link)
    assert list(model.coefficients().estimate) == [-np.inf, np.inf] and model.fit_stats().deviance == 0
    assert model.anova().deviance["x"] == approx(model.fit_stats().null_deviance)
    assert model.observations().fitted.equals(frame.y.astype(float).rename("fitted"))


def test_an_idle_predictor_has_no_sign_under_complete_separation():
    frame = pd.DataFrame({"y": [0, 0, 0, 1, 1, 1], "x": [-3, -2, -1, 1, 2, 3], "z": [1, -1, 1, -1, 1, -1]})
    assert "settle the sign of Intercept and z" in " ".join(lmw.glm("y ~ x + z", frame, "binomial").notes)


def test_ties_on_the_boundary_are_not_separated():
    frame = pd.DataFrame({"y": [0, 0, 0, 1, 1, 1, 1], "x": [-2, -1, 0, 0, 0, 1, 2]})
    assert list(lmw.glm("y ~ x", frame, "binomial").coefficients().estimate) == approx([np.log(2), np.inf])


def test_an_extreme_row_is_not_separation(survey):
    frame = survey.assign(x=survey.x.where(survey.index != survey.hit.idxmax(), 1e6))
    model = lmw.glm("hit ~ x", frame, "binomial")
    without = model.update(exclude=[survey.hit.idxmax()])
    assert list(model.coefficients().std_error) == approx(list(without.coefficients().std_error)) and not model.notes


def test_a_profile_interval_has_one_finite_end():
    frame = pd.DataFrame({"y": [3, 5, 4, 0, 0, 0], "g": list("aaabbb")})
    interval = lmw.glm("y ~ g", frame, "poisson").coefficients(interval="profile").loc["g[T.b]"]
    # Given the total of 12, the ratio r has the likelihood (1 + r)^−12.
    end = optimize.brentq(lambda log_ratio: 24 * np.log1p(np.exp(log_ratio)) - stats.chi2.ppf(0.95, 1), -9, 9)
    assert [interval.conf_low, interval.conf_high] == approx([-np.inf, end], rel=1e-5)


def test_firth_adds_a_half_to_each_cell_of_a_table():
    frame = pd.DataFrame({"yes": [0, 7], "no": [9, 3], "g": ["a", "b"]})
    model = lmw.glm("cbind(yes, no) ~ g", frame, "binomial", firth=True)
    assert list(model.coefficients(exponentiate=True).estimate) == approx([0.5 / 9.5, 7.5 / 3.5 * 19])
    assert np.isfinite(model.coefficients(interval="profile")[["conf_low", "conf_high"]]).all(axis=None)


def test_a_step_has_no_marginal_effect(survey):
    model = lmw.glm("y ~ x + total + h", survey.assign(y=survey.x > 0.305), "binomial")
    effects = model.marginal_effects()
    assert effects.estimate.isna().all() and "under separation" in effects.attrs["notes"][-1]
    assert list(model.anova().deviance[["total", "h"]]) == [0, 0]


@pytest.mark.parametrize(("levels", "family"), [("a", "binomial"), ("ac", "binomial"), ("a", "poisson")])
def test_a_separated_level_has_a_limiting_effect(survey, levels, family):
    frame = survey.assign(hit=survey.hit.where(~survey.g.isin(list(levels)), 0))
    model = lmw.glm("hit ~ x + g", frame, family)
    effects = model.marginal_effects()
    assert effects.estimate["g: b − a"] == approx(model.predict(frame.assign(g="b")).estimate.mean())
    assert np.isnan(effects.std_error["g: b − a"]) and effects.std_error["x"] > 0
    assert "only a limit" in " ".join(effects.attrs["notes"]) and "no finite" not in " ".join(effects.attrs["notes"])
    assert (effects.estimate["g: c − a"] == 0) == ("c" in levels)


def test_errors_under_separation_are_their_limits():
    frame = pd.DataFrame({"x": [*range(-20, -10), *range(10, 20)], "y": [0] * 10 + [1] * 10})
    model = lmw.glm("y ~ x", frame, "binomial")
    assert list(model.cross_validate()[["rmse", "mean_deviance"]]) == [0, 0]
    assert training_errors(model._fit).rmse == 0
    frame.loc[0, "y"] = 1
    errors = lmw.glm("y ~ x", frame, "binomial").cross_validate("loo")
    assert errors.mean_deviance == np.inf and "infinite" in errors.attrs["notes"][1]


def test_firths_tests_are_penalised_likelihood_ratios(survey):
    frame = survey.assign(hit=survey.hit.where(survey.g != "c", 1))
    model = lmw.glm("hit ~ x + g", frame, "binomial", firth=True)
    columns = model.design_matrix().to_numpy()

    def penalised_deviance(free):
        linear = columns[:, : len(free)] @ free
        information = (columns.T * special.expit(linear) * special.expit(-linear)) @ columns
        return 2 * (np.logaddexp(0, linear) - frame.hit * linear).sum() - np.linalg.slogdet(information)[1]

    smaller, larger = (optimize.minimize(penalised_deviance, np.zeros(size)).fun for size in (2, 4))
    apart = lmw.glm("hit ~ scale(x)", frame.copy(), "binomial", firth=True)
    ratios = [model.anova().deviance["g"], model.drop1().deviance_change["g"], lmw.compare(apart, model).lr.iloc[1]]
    assert ratios == approx([smaller - larger] * 3, rel=1e-5)
    other_frame = lmw.glm("hit ~ z", frame.assign(z=frame.x), "binomial", firth=True)
    assert "penalty" in " ".join(lmw.compare(other_frame, model).attrs["notes"])


def test_firths_larger_model_is_tested_even_where_its_plain_deviance_is_higher():
    frame = pd.DataFrame({"yes": [0, 0, 8, 9], "no": [20, 20, 12, 11], "g": list("aabb"), "h": list("uvuv")})
    small, large = (lmw.glm(f"cbind(yes, no) ~ {each}", frame, "binomial", firth=True) for each in ("g + h", "g * h"))
    assert large.fit_stats().deviance > small.fit_stats().deviance
    assert lmw.compare(small, large).lr.iloc[1] == approx(large.anova().deviance["g:h"])
    assert large.anova().deviance["g:h"] > 0


@pytest.mark.parametrize("family", ["binomial", "poisson", "negative_binomial"])
@pytest.mark.parametrize("seed", range(12))
def test_a_sparse_table_reaches_its_cell_means(family, seed):
    """Empty, separated and ordinary cells together, so that some directions are informed by rounding alone."""
    random = np.random.default_rng(seed)
    shares = [0.6, 0.25, 0.1, 0.05]
    frame = pd.DataFrame({name: random.choice(list("pqrs"), 100, p=shares) for name in "abc"})
    frame["y"] = (random.random(100) < 0.3).astype(int) if family == "binomial" else random.poisson(0.4, 100)
    fitted = lmw.glm("y ~ a * b * c", frame, family).observations().fitted
    assert list(fitted) == approx(list(frame.groupby(["a", "b", "c"]).y.transform("mean")), abs=1e-7)


@pytest.mark.parametrize("reference", ["p", "q", "r"])
def test_a_separated_cell_does_not_hide_an_empty_one_from_marginal_effects(reference):
    cells = [("p", "old", 4, 6), ("p", "young", 5, 0), ("q", "old", 3, 7), ("q", "young", 4, 4), ("r", "old", 2, 8)]
    frame = pd.DataFrame(cells, columns=["g", "age", "yes", "no"])
    effects = lmw.glm("cbind(yes, no) ~ g * age", frame, "binomial", reference={"g": reference}).marginal_effects()
    assert np.isnan(effects.estimate["age: young − old"])
