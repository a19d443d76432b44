import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.stats.meaning import estimands

RNG = np.random.default_rng(5)
FRAME = pd.DataFrame(
    {name: RNG.normal(2, 1, 80) for name in "yxz"} | {"a": RNG.choice(list("pqr"), 80), "b": RNG.choice(list("uv"), 80)}
)
SUM = {"contrasts": {"b": "sum"}}
MEAN_X = FRAME["x"].mean()


# Each claim is a weighted sum of predictions; columns that it does not set are at an arbitrary value.
@pytest.mark.parametrize(
    ("right", "options", "name", "words", "claim"),
    [
        ("x + a", {}, "a[T.q]", "q − p, at equal x", [(1, {"a": "q"}), (-1, {"a": "p"})]),
        ("x * a", {}, "a[T.q]", "q − p, at x = 0", [(1, {"a": "q", "x": 0}), (-1, {"a": "p", "x": 0})]),
        (
            "scale(x) * a",
            {},
            "a[T.q]",
            "q − p, at mean x",
            [(1, {"a": "q", "x": MEAN_X}), (-1, {"a": "p", "x": MEAN_X})],
        ),
        (
            "x * a",
            {"reference": {"a": "q"}},
            "x",
            "Change in y per unit of x, at a = q",
            [(1, {"a": "q", "x": 4}), (-1, {"a": "q", "x": 3})],
        ),
        (
            "a * b",
            SUM,
            "a[T.q]",
            "q − p, averaged over b",
            [(sign / 2, {"a": a, "b": b}) for sign, a in [(1, "q"), (-1, "p")] for b in "uv"],
        ),
        (
            "a * b",
            {},
            "a[T.q]:b[T.v]",
            "Difference of differences: (q − p) × (v − u)",
            [(1 if cell in ("qv", "pu") else -1, {"a": cell[0], "b": cell[1]}) for cell in ("qv", "pu", "qu", "pv")],
        ),
        (
            "x * z * b",
            {},
            "x",
            "Change in y per unit of x, at z = 0 and b = u",
            [(1, {"x": 1, "z": 0, "b": "u"}), (-1, {"x": 0, "z": 0, "b": "u"})],
        ),
        ("a / b", {}, "a[q]:b[T.v]", "v − u in a = q", [(1, {"a": "q", "b": "v"}), (-1, {"a": "q", "b": "u"})]),
        ("0 + a + x", {}, "a[q]", "Mean y in a = q, at x = 0", [(1, {"a": "q", "x": 0})]),
        ("x + b", SUM, "Intercept", "Mean y, at x = 0, averaged over b", [(0.5, {"x": 0, "b": b}) for b in "uv"]),
    ],
)
def test_the_words_are_true(right, options, name, words, claim):
    model = lmw.lm(f"y ~ {right}", FRAME, **options)
    grid = pd.DataFrame([{"x": 7, "z": 5, "a": "r", "b": "v"} | point for _, point in claim])
    value = model.predict(grid)["estimate"] @ [weight for weight, _ in claim]
    assert model.coefficients().loc[name, ["meaning", "estimate"]].tolist() == [words, pytest.approx(value)]


def test_aliasing_qualifies_the_columns_that_it_touches():
    meaning = lmw.lm("y ~ x + z + I(2 * x)", FRAME).coefficients()["meaning"]
    assert meaning.str.contains("(?i)aliased").tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("formula", "name", "words"),
    [
        ("y ~ x + z + I(x*z)", "x", "Change in y per unit of x, at z = 0"),
        ("y ~ x + z + I(x*z)", "I(x*z)", "Change in the slope of x per unit of z"),
        ("y ~ x + z + I(x*z) + b", "b[T.v]", "v − u, at equal x and z"),
        ("y ~ x + z + center(x):center(z)", "x", "Change in y per unit of x, at mean z"),
        ("y ~ x * b + I(x^2)", "b[T.v]", "v − u, at x = 0"),
        ("y ~ x + I(x^2)", "x", "Slope of x where it is 0"),
        ("y ~ x + exp(x)", "Intercept", "Constant of the equation; read it together with x and exp(x)"),
        ("y ~ x + I(x / z)", "x", "The x part of the fit in x and z"),
        ("y ~ x + I(x > 2)", "x", "Slope of x between the steps of I(x > 2)"),
        ("y ~ x + I(x > 2)", "I(x > 2)[T.True]", "Step (True − False) of the line in x where I(x > 2) turns"),
        ("y ~ z * poly(x, 2)", "z:poly(x, 2)[1]", "Change in the linear part of the curve in x per unit of z"),
        ("y ~ a:b", "Intercept", "Mean y in a = r, b = v"),
        ("y ~ a:b + x", "a[p]:b[u]", "Mean y in a = p, b = u, minus that in a = r, b = v, at equal x"),
        ("I(y > 2) ~ x", "x", "Change in the proportion with I(y > 2) true per unit of x"),
        ("y ~ day * b", "b[T.v]", "v − u, at day = 1970-01-01"),
        ("y ~ center(day)", "center(day)", "Change in y per day of day"),
    ],
)
def test_the_words_for_odd_models(formula, name, words):
    frame = FRAME.assign(day=pd.date_range("2024-01-01", periods=len(FRAME)))
    assert lmw.lm(formula, frame).coefficients().loc[name, "meaning"] == words


def test_a_planned_contrast_says_where_it_applies():
    model = lmw.lm("y ~ x * a", FRAME, contrasts={"a": {"ends": {"r": 1, "p": -1}}})
    assert model.coefficients().loc["a[ends]", "meaning"] == "r − p, at x = 0"


def estimand(right, name, **options):
    fit = lmw.lm(f"y ~ {right}", FRAME, **options)._fit
    return estimands(fit)[fit.column(name)]


def test_the_same_comparison_has_the_same_estimand():
    assert estimand("a", "a[T.q]") == estimand("x + b + a", "a[T.q]")
    assert estimand("a", "a[T.q]") == estimand("a", "a[Simp.q]", contrasts={"a": "simple"})
    assert estimand("a", "a[T.q]") == estimand("a", "a[T.q]", levels={"a": list("prq")})
    assert estimand("x * a", "x") == estimand("a / x", "a[p]:x")
    assert estimand("x * z", "x:z") == estimand("x + z + I(x*z)", "I(x*z)")


def test_another_comparison_has_another_estimand():
    plain = estimand("a", "a[T.q]")
    assert plain != estimand("a", "a[T.q]", reference={"a": "r"})
    assert plain != estimand("a", "a[T.q]", merge={"a": {"p": ["p", "r"]}})
    assert plain != estimand("a * x", "a[T.q]")
    assert estimand("a * b", "a[T.q]") != estimand("a * b", "a[T.q]", **SUM)
    assert estimand("x", "x") != estimand("x + I(x^2)", "x")
    assert estimand("x", "Intercept") != estimand("x + z", "Intercept")
