import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lmwidgets as lmw
from lmwidgets.errors import ModelError
from lmwidgets.stats.scales import can_back_transform, predictor_scale, response_scale

RESPONSES = [
    "log(y)", "log2(y)", "log10(y + 3)", "log1p(y)", "log(y, 3)", "log(2 - y)", "log10(2 - y)", "sqrt(y)",
    "sqrt(2 - y)", "center(y)", "scale(y)", "scale(log(y))", "I(y^2)", "I(y^(1/3))", "I(-(y^(-1/2)))", "I(-(y^(-2)))",
    "I(1 / y)", "I(100 / (y - 2))", "I((y - 2)^2)", "I((y - 0.5)^3)", "I((y^0.3 - 1) / 0.3)", "logit(y)",
    "asin(sqrt(y))", "exp(y)", "I(2^y)", "log(-log(y))", "expm1(y)", "plogis(y)", "acos(y)", "atan(y)", "sinh(y)",
    "tanh(y)", "asinh(y)", "acosh(y + 1)", "atanh(y)",
]  # fmt: skip


def shares(rows=40):
    random = np.random.default_rng(0)
    x = random.uniform(1, 3, rows)
    return pd.DataFrame({"x": x, "y": x / 5 + random.uniform(0, 0.3, rows), "w": random.uniform(1, 2, rows)})


def fit_of(formula):
    return lmw.lm(formula, shares())._fit


@pytest.mark.parametrize("response", RESPONSES)
def test_a_transform_is_undone_with_its_slope(response):
    fit = fit_of(f"{response} ~ x")
    scale, linear, y = response_scale(fit, True), fit.observed(fit.sample.rows()), shares().y.to_numpy()
    assert can_back_transform(fit) and scale.label == "y"
    assert scale.inverse(linear) == approx(y) and scale.forward(y) == approx(linear)
    assert scale.slope(linear) == approx(2e-6 / (scale.forward(y + 1e-6) - scale.forward(y - 1e-6)), rel=1e-5)
    assert scale.interval(linear.min(), linear.max()) == approx((y.min(), y.max()))
    assert not response_scale(fit).is_back_transformed


@pytest.mark.parametrize(
    ("response", "beyond", "limit"),
    [("sqrt(y)", -1, 0), ("sqrt(2 - y)", -1, 2), ("I(1 / y)", -1, np.inf), ("I(-(y^(-1)))", 1, np.inf),
     ("asin(sqrt(y))", 2, 1), ("asin(sqrt(y))", -0.3, 0), ("I(y^2)", -1, 0), ("I(y^(1/3))", -1, 0)],
)  # fmt: skip
def test_a_value_beyond_a_transforms_range_does_not_fold_back(response, beyond, limit):
    scale, values = response_scale(fit_of(f"{response} ~ x"), True), np.array([float(beyond)])
    assert scale.inverse(values) == approx([limit])
    assert "beyond" in scale.notes(values)[-1]


@pytest.mark.parametrize("response", ["abs(y - 0.5)", "I((y - 0.5)^2)", "I(1 / (y - 0.5))", "I(y - w)", "round(9 * y)"])
def test_what_cannot_be_undone_is_refused(response):
    fit = fit_of(f"{response} ~ x")
    assert not can_back_transform(fit)
    with pytest.raises(ModelError, match="cannot be undone"):
        response_scale(fit, True)


@pytest.mark.parametrize(
    ("response", "centre", "noun"),
    [("log10(y)", "median", "ratio of geometric means"), ("logit(y)", "median", "odds ratio"),
     ("sqrt(y)", "median", "difference in sqrt(y)"), ("scale(y)", "mean", "difference"),
     ("y", "mean", "difference")],
)  # fmt: skip
def test_a_scale_says_what_its_values_are(response, centre, noun):
    scale = response_scale(fit_of(f"{response} ~ x"), True)
    assert (scale.centre, scale.differences.noun) == (centre, noun)


@pytest.mark.parametrize("response", ["log10(2 - y)", "sqrt(y)", "logit(y)"])
@pytest.mark.parametrize("rows", [40, 20_000])
def test_smearing_is_the_average_over_the_residuals(response, rows):
    frame = shares(rows)
    fit = lmw.lm(f"{response} ~ x", frame, weights="w")._fit
    linear, residuals = fit.linear_predictor(fit.sample.rows()), fit.residuals(fit.sample.rows())
    each = response_scale(fit, True).inverse(linear[:5, None] + residuals)
    assert response_scale(fit, "mean").inverse(linear)[:5] == approx(np.average(each, axis=1, weights=frame.w))


def test_a_predictor_has_a_scale_only_if_it_enters_through_one_bend():
    assert predictor_scale(fit_of("y ~ log10(x) * w"), "x").forward(np.array([100.0])) == approx([2])
    for right in ("x", "scale(x)", "poly(x, 2)", "x + log(x)", "log(x / w)", "I((x - 2)^2)"):
        assert predictor_scale(fit_of(f"y ~ {right}"), "x") is None
