import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

import lmwidgets as lmw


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
