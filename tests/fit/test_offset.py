import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw

RNG = np.random.default_rng(4)
FRAME = pd.DataFrame({name: RNG.uniform(1, 5, 60) for name in "xzwv"} | {"g": RNG.choice(list("abc"), 60)})
FRAME["y"] = FRAME["x"] + FRAME["z"] + RNG.normal(size=60) + 5
FRAME["net"], FRAME["gappy"] = FRAME["y"] - FRAME["z"], FRAME["z"].where(FRAME.index > 4)


@pytest.mark.parametrize(
    ("edit", "text"),
    [
        (". ~ . - x", "y ~ 1 + offset(log(z))"),
        (". ~ . * g", "y ~ x + g + x:g + offset(log(z))"),
        (". ~ . - offset(np.log(z))", "y ~ x"),
        (". ~ . + offset(2 * w) + offset(log(z))", "y ~ x + offset(log(z)) + offset(2 * w)"),
        ("log(.) ~ . - 1", "log(y) ~ 0 + x + offset(log(z))"),
        (". ~ w", "y ~ w"),
    ],
)
def test_edits_keep_the_offset_until_it_is_removed(edit, text):
    assert lmw.lm("y ~ offset(log(z)) + x", FRAME).update(edit).formula == text


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x * offset(z)", "cannot be in an interaction"),
        ("offset(y) ~ x", "must stand alone on the right"),
        ("y ~ I(2 * offset(z))", "must stand alone on the right"),
        ("y ~ offset(g)", "holds labels"),
        ("y ~ offset(poly(z, 2))", "one column of numbers"),
        ("y ~ offset()", "takes one column"),
        ("y ~ offset(3)", "names no column"),
        ("y ~ x + offset(y)", "is the response"),
        ("y ~ x + offset(log(z - 2))", "undefined or infinite"),
    ],
)
def test_bad_offsets_are_refused(formula, message):
    with pytest.raises(lmw.ModelError, match=message):
        lmw.lm(formula, FRAME)


def test_a_column_may_be_called_offset():
    assert "offset" in lmw.lm("y ~ offset", FRAME.rename(columns={"x": "offset"})).coefficients().index


def test_offsets_add_up_and_their_gaps_lose_rows():
    both, one = lmw.lm("y ~ x + offset(gappy) + offset(w)", FRAME), lmw.lm("I(net - w) ~ x", FRAME[5:])
    np.testing.assert_allclose(both.fit_stats(), one.fit_stats())


@pytest.mark.parametrize("options", [{}, {"weights": "v", "cov": "HC3"}])
@pytest.mark.parametrize(
    "table",
    [
        lambda model: model.coefficients(effect_sizes=True),
        lambda model: model.anova(),
        lambda model: model.vif(),
        lambda model: model.drop1(),
        lambda model: model.add1(["I(w^2)"]),
        lambda model: model.step().coefficients(),
        lambda model: model.subsets(),
        lambda model: model.partition({"one": ["w"], "other": ["x", "g"]}),
        lambda model: model.slopes_alone(),
        lambda model: model.added_variable("w"),
        lambda model: model.partial_residuals("w"),
        lambda model: model.partial_residuals("x:g"),
        lambda model: model.checks(),
        lambda model: model.equations(),
    ],
)
def test_tables_are_those_of_the_response_less_the_offset(table, options):
    offset, net = (table(lmw.lm(f"{left} x * g + w", FRAME, **options)) for left in ("y ~ offset(z) +", "net ~"))
    pd.testing.assert_frame_equal(offset.select_dtypes("number"), net.select_dtypes("number"))


def test_fitted_values_and_equations_have_the_offset():
    offset, net = lmw.lm("y ~ x + offset(z)", FRAME), lmw.lm("net ~ x", FRAME)
    np.testing.assert_allclose(offset.observations()["fitted"], net.observations()["fitted"] + FRAME["z"])
    assert offset.equations()["equation"].item().endswith("·x + offset(z)")
    with pytest.raises(lmw.ModelError, match="offset"):
        offset.box_cox()


@pytest.mark.parametrize("cov", ["classical", "HC3"])
def test_an_offset_that_fixes_a_slope_is_nested(cov):
    fixed, free = (lmw.lm(formula, FRAME, cov=cov, weights="v") for formula in ("y ~ x + offset(z)", "y ~ x + z"))
    slope = free.coefficients().loc["z"]
    assert lmw.compare(fixed, free)["f"].iloc[1] == pytest.approx(((slope["estimate"] - 1) / slope["std_error"]) ** 2)


def test_other_offsets_are_ranked_but_not_tested():
    table = lmw.compare(lmw.lm("y ~ x", FRAME), lmw.lm("y ~ x + w + offset(z)", FRAME))
    assert table["aic"].notna().all() and table["p_value"].isna().all()
    assert any("neither is nested" in note for note in table.attrs["notes"])
