import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.plots.scene import Dots, Line, Text
from lmwidgets.plots.scenes.ancova import Ancova, default_roles
from lmwidgets.plots.scenes.geometry import coefficient_marks
from lmwidgets.stats.geometry import geometry

LEVELS = list("abcd")
CODINGS = {name: name for name in ("treatment", "simple", "sum", "helmert", "helmert_forward", "difference", "poly")}
CODINGS["matrix"] = np.random.default_rng(1).normal(size=(4, 3))
CODINGS["planned"] = {"first": {"a": 3, "b": -1, "c": -1, "d": -1}, "second": {"b": 0.5, "c": 0.5, "d": -1}}
FORMULAS = [
    "1",
    "x",
    "g",
    "0 + g",
    "x + g",
    "0 + g + x",
    "x * g",
    "g / x",
    "0 + g + g:x",
    "g + h",
    "g * h",
    "0 + g:h",
    "x * g + z + h",
    "x * g * h",
    "x * z + g",
    "log(z) * g",
    "sqrt(z) * g",
    "log(z + 2) * g",
    "scale(log(z)) * g",
    "scale(x) * g + center(z)",
    "I(x - 1) * g",
]


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    columns = {"x": rng.uniform(-2, 5, 160), "z": rng.uniform(0.2, 9, 160), "y": rng.normal(size=160)}
    return pd.DataFrame(columns | {"g": rng.choice(LEVELS, 160), "h": rng.choice(["u", "v"], 160)})


def marks_of(model, column, **roles):
    return coefficient_marks(Ancova(model._fit, default_roles(model._fit, **roles)), column)


def words_of(marks):
    return " ".join(text for mark in marks if isinstance(mark, Text) for text in mark.texts)


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("formula", FORMULAS)
def test_what_is_drawn_equals_the_estimate(frame, formula, coding):
    for reference in LEVELS if coding in ("treatment", "simple", "sum") else LEVELS[:1]:
        model = lmw.lm(f"y ~ {formula}", frame, contrasts={"g": CODINGS[coding]}, reference={"g": reference})
        fit = model._fit
        plot = Ancova(fit, default_roles(fit))
        for column, estimate in enumerate(fit.estimates):
            found = geometry(fit, column, None if plot.categories else plot.roles.x, plot.effect.held)
            assert found, fit.design.names[column]
            panels = range(len(plot.facets) if plot.facets else 1)
            marks = max((coefficient_marks(plot, column, facet) for facet in panels), key=len)
            arrows = [mark.y[1] - mark.y[0] for mark in marks if isinstance(mark, Line) and mark.arrow]
            heights = [mark.y[0] for mark in marks if isinstance(mark, Dots)]
            if "off the axis" not in words_of(marks):
                assert arrows + heights == pytest.approx([estimate * found.run])


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x * g"])
def test_the_lines_are_averages_of_the_fitted_lines(frame, formula, coding):
    model = lmw.lm(formula, frame, contrasts={"g": CODINGS[coding]}, reference={"g": "c"})
    for column in np.flatnonzero(model.coefficients().index.str.contains("g")):
        found, marks = geometry(model._fit, column, "x"), marks_of(model, column)
        upper, lower, arrow = (mark for mark in marks if isinstance(mark, Line))
        fitted = np.array([model.predict({"x": upper.x, "g": level})["estimate"] for level in LEVELS])
        np.testing.assert_allclose(upper.y, found.sides[0].setting @ fitted)
        shift = lower.y - found.sides[1].setting @ fitted
        np.testing.assert_allclose(shift, shift[0] if "moved" in words_of(marks) else 0, atol=1e-10)
        start, end = (np.interp(arrow.x[0], line.x, line.y) for line in (lower, upper))
        assert arrow.y == pytest.approx([start, start + found.multiple * (end - start)])


def test_a_sum_coded_level_is_measured_from_the_mean_line(frame):
    assert "mean of all levels" in words_of(marks_of(lmw.lm("y ~ x + g", frame, contrasts={"g": "sum"}), 2))


def test_says_where_other_predictors_are_held_if_not_where_the_plot_holds_them(frame):
    assert "z = 0" in words_of(marks_of(lmw.lm("y ~ x + z", frame), 0))
    assert "at h = u" in words_of(marks_of(lmw.lm("y ~ g * h", frame), 1))


@pytest.mark.parametrize(
    ("formula", "column", "words"),
    [
        ("y ~ x + I(2 * x)", 1, "which aliased"),
        ("y ~ z", 0, "off the axis"),
        ("y ~ x + I(2 * x)", 2, "aliased"),
        ("y ~ poly(x, 2)", 1, "not one height"),
    ],
)
def test_says_why_there_is_no_arrow(frame, formula, column, words):
    marks = marks_of(lmw.lm(formula, frame.assign(z=frame["z"] + 50)), column)
    assert words in words_of(marks)
    assert not any(isinstance(mark, Line) and mark.arrow for mark in marks)


def test_a_slope_beside_a_product_is_drawn_where_the_other_number_is_zero(frame):
    assert "at z = 0" in words_of(marks_of(lmw.lm("y ~ x + z + I(x * z)", frame), 1, x="x"))
