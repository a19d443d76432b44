import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw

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
