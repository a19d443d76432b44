import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.spec.expression import as_text, parse_expression
from lmwidgets.spec.functions import function_of, spline

FROM_R = json.loads(Path(__file__).with_name("splines.json").read_text())
X, NEW = np.array(FROM_R.pop("x")), np.array(FROM_R.pop("new"))
RNG = np.random.default_rng(2)
FRAME = pd.DataFrame({"x": RNG.uniform(0, 10, 120), "z": RNG.normal(size=120), "g": RNG.choice(list("ab"), 120)})
FRAME["y"] = np.sin(FRAME["x"]) + FRAME["z"] + RNG.normal(size=120) / 3
FRAME["few"], FRAME["zeros"] = np.arange(120) % 3, (FRAME["x"] - 6).clip(lower=0)


@pytest.mark.parametrize("call", FROM_R)
def test_the_basis_is_rs_inside_and_outside_the_data(call):
    expr = parse_expression(call)
    function = function_of(expr)
    columns = function.evaluate(expr, [np.append(NEW, np.nan)], function.learn(expr, X, call))
    np.testing.assert_allclose(columns[:, :-1].ravel(), FROM_R[call], atol=1e-10)
    assert np.isnan(columns[:, -1]).all()
    assert parse_expression(as_text(expr)) == expr


def test_the_menus_spline_is_the_one_that_is_typed():
    assert spline("body mass", 4) == parse_expression("ns(`body mass`, df = 4)")


def test_knots_come_from_the_rows_used_and_stay_for_new_rows():
    kept = FRAME[FRAME["x"] < 7]
    model, expected = lmw.lm("y ~ ns(x, 4)", FRAME, subset="x < 7"), lmw.lm("y ~ ns(x, 4)", kept)
    np.testing.assert_allclose(model.coefficients()["estimate"], expected.coefficients()["estimate"])
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(copy.predict(kept[:3])["estimate"], model.observations()["fitted"][:3])


@pytest.mark.parametrize("call", ["ns({}, 4)", "bs({}, 5)"])
@pytest.mark.parametrize("units", ["x + 1e7", "x * 1e12", "x / 1e12"])
def test_the_units_do_not_matter(call, units):
    plain, moved = (lmw.lm(f"y ~ {call.format(operand)}", FRAME) for operand in ("x", units))
    np.testing.assert_allclose(moved.coefficients()["estimate"], plain.coefficients()["estimate"], rtol=1e-6)


def test_a_spline_is_one_term():
    model = lmw.lm("y ~ ns(x, 4) * g + z", FRAME)
    for table in (model.anova(), model.vif()):
        assert table.loc["ns(x, 4)", "df"] == 4
    assert model.drop1().loc["ns(x, 4):g", "df"] == 4
    np.testing.assert_allclose(lmw.lm("y ~ bs(x, 5) + z", FRAME).partial_residuals("bs(x, 5)")["x"], FRAME["x"])
    assert lmw.compare(lmw.lm("y ~ x", FRAME), lmw.lm("y ~ ns(x, 4)", FRAME))["df"].iloc[1] == 3


def test_a_level_beside_a_spline_is_compared_at_the_lowest_value():
    model = lmw.lm("y ~ ns(x, 3) * g", FRAME)
    a, b = model.predict(pd.DataFrame({"x": FRAME["x"].min(), "g": ["a", "b"]}))["estimate"]
    row = model.coefficients().loc["g[T.b]"]
    assert (row["meaning"], row["estimate"]) == ("b − a, at the lowest x", pytest.approx(b - a))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ ns(few, 3)", "at least 4 different values"),
        ("y ~ ns(zeros, 3)", "So many rows have the value 0 that two knots"),
        ("y ~ ns(x, knots=c(5, 11))", "must lie between the least and greatest .* unlike 11"),
        ("y ~ bs(x, knots=c(2, 2))", "must all differ"),
        ("y ~ bs(x, df=2)", "df must be a whole number from 3"),
        ("y ~ ns(x, df=2.5)", "df must be a whole number"),
        ("y ~ ns(x, df=5000)", "to 100"),
        ("y ~ ns(x, df=4, knots=5)", "Give either df or knots"),
        ("y ~ ns(x, knots=c('a'))", "takes numbers"),
        ("y ~ ns(x, 2, Boundary.knots=3)", "a lower and an upper"),
        ("y ~ ns(x, 2, Boundary.knots=c(20, 30))", "No row has a value between"),
        ("y ~ bs(x, intercept=TRUE)", "leaves the intercept"),
        ("y ~ ns(g, 2)", "holds labels"),
        ("y ~ log(ns(x, 2))", "cannot stand inside"),
        ("ns(y, 2) ~ x", "one column of numbers"),
        ("y ~ s(x)", r"use ns\(\) or bs\(\)"),
    ],
)
def test_bad_splines_are_refused(formula, message):
    with pytest.raises(lmw.ModelError, match=message):
        lmw.lm(formula, FRAME)
