import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets import limits

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def frame():
    rng = np.random.default_rng(3)
    x, z, y = rng.normal(size=(3, 60))
    return pd.DataFrame({"y": y + x, "x": x, "z": z, "a": np.resize(list("pqr"), 60), "b": np.resize(list("uv"), 60)})


def aliased(formula, frame):
    table = lmw.lm(formula, frame).coefficients()
    return table.index[table["estimate"].isna()].tolist()


# R: colnames(model.matrix(formula, frame))
@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("a * b", "Intercept a[T.q] a[T.r] b[T.v] a[T.q]:b[T.v] a[T.r]:b[T.v]"),
        ("b / x", "Intercept b[T.v] b[u]:x b[v]:x"),
        ("x + x:b", "Intercept x x:b[T.v]"),
        ("0 + x + b + a", "x b[u] b[v] a[T.q] a[T.r]"),
        ("b + b:a", "Intercept b[T.v] b[u]:a[T.q] b[v]:a[T.q] b[u]:a[T.r] b[v]:a[T.r]"),
        ("I(x > 0)", "Intercept I(x > 0)[T.True]"),
    ],
)
def test_columns_come_in_the_order_of_r(frame, right, names):
    assert " ".join(lmw.lm(f"y ~ {right}", frame).coefficients().index) == names


def test_a_margin_inside_another_product_does_not_count_as_spanned(frame):
    # R gives b contrasts here because x:a contains a, and its fit then depends on the coding.
    fits = [lmw.lm("y ~ x:a + a:b", frame, contrasts={"b": coding}).fit_stats() for coding in ("treatment", "sum")]
    pd.testing.assert_series_equal(*fits)
    assert fits[0]["df_resid"] == 60 - 3 - 6


def test_the_later_column_is_the_aliased_one(frame):
    frame["total"] = frame["x"] + frame["z"]
    assert aliased("y ~ x + z + total + a", frame) == ["total"]
    assert aliased("y ~ total + z + x", frame) == ["x"]


def test_more_columns_than_rows(frame):
    model = lmw.lm("y ~ x * z + I(x^2)", frame.head(3))
    assert model.coefficients()["estimate"].notna().tolist() == [True] * 3 + [False] * 2
    assert model.fit_stats()[["sigma", "f", "log_lik", "aic"]].isna().all()


@pytest.mark.parametrize(("unit", "offset"), [(1e14, 0), (1e-8, 0), (1e60, 0), (1e-60, 0), (100, 6e6), (10, 2000)])
def test_units_and_offsets_change_no_test(frame, unit, offset):
    moved = lmw.lm("y ~ x * a + I(x^2)", frame.assign(x=frame["x"] * unit + offset))
    pd.testing.assert_series_equal(moved.fit_stats(), lmw.lm(moved.formula, frame).fit_stats())


def test_single_precision_finds_rounded_sums(frame):
    single = frame.astype({"x": "float32", "z": "float32"})
    single["total"] = single["x"] + single["z"]
    assert aliased("y ~ x + z + total + I(x^2)", single) == ["total"]


def test_single_precision_does_not_alias_powers_of_far_numbers(frame):
    far = {"year": (2000 + 9 * frame["x"]).round(), "east": 5e5 + 300 * frame["x"], "north": 6e6 + 300 * frame["z"]}
    single = frame.assign(**far).astype(dict.fromkeys(far, "float32"))
    assert aliased("y ~ year + I(year^2) + I(year^3)", single) == []
    assert aliased("y ~ east * north + I(north^2)", single) == []


def test_rows_lost_are_reported_by_cause(frame):
    frame["w"] = np.where(frame.index == 9, 0, 1)
    frame.loc[[0, 1], "x"], frame.loc[2, "z"] = np.nan, np.nan
    model = lmw.lm("y ~ x", frame.set_axis(frame.index % 30), weights="w", exclude=[5])
    assert model.fit_stats()["n"] == 55
    assert model.notes == [
        "2 rows excluded: 5, 5.",
        "2 rows dropped for missing values in x.",
        "1 row dropped for zero weight in w.",
    ]


def test_transforms_learn_from_the_rows_used(frame):
    column = lmw.lm("y ~ scale(x)", frame, subset="x > 0").design_matrix()["scale(x)"]
    assert (column.mean(), column.std()) == pytest.approx((0, 1))


def test_a_bad_value_outside_the_rows_used_does_no_harm(frame):
    frame.loc[0, "z"] = np.inf
    assert lmw.lm("y ~ log(x) + z", frame, subset="x > 0", exclude=[0]).coefficients()["t"].notna().all()


@pytest.mark.parametrize(
    ("formula", "columns", "named"),
    [
        ("y ~ x", {"x": [np.inf, 1] * 30}, "'x' is infinite"),
        ("y ~ x", {"x": np.nan}, "missing"),
        ("y ~ x", {"y": 0.1}, "constant"),
        ("y ~ a", {"a": "p"}, "only the level"),
        ("y ~ a", {"a": [f"id{row}" for row in range(60)]}, "ID"),
        ("y ~ x", {"x": np.arange(60) * 1e-170}, "x are too small"),
        ("y ~ x:z:v", dict.fromkeys("xzv", np.arange(60) * 1e130), "too large"),
    ],
)
def test_unusable_values_are_named(frame, formula, columns, named):
    with pytest.raises(lmw.ModelError, match=named):
        lmw.lm(formula, frame.assign(**columns))


@pytest.mark.parametrize("right", ["factor(y)", "name", "factor(I(y %% 150)):factor(I(y %% 151))"])
def test_too_many_levels_or_cells_are_refused(right):
    rows = np.arange(11 * limits.LEVELS)
    with pytest.raises(lmw.ModelError, match="limit"):
        lmw.lm(f"y ~ {right}", pd.DataFrame({"y": rows, "name": [f"n{row}" for row in rows]}))


def test_fitted_values_of_a_long_and_wide_model_are_the_model_matrix_times_the_coefficients():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30_000, 41))).add_prefix("x")
    model = lmw.lm("x0 ~ . - x1 + poly(x1, 2)", frame)
    expected = model.design_matrix() @ model.coefficients()["estimate"]
    np.testing.assert_allclose(model.observations()["fitted"], expected, atol=1e-12)


def test_a_response_of_zeros_is_refused_even_with_no_intercept():
    with pytest.raises(lmw.ModelError, match="nothing to explain"):
        lmw.lm("y ~ 0 + x", pd.DataFrame({"x": [1, 2, 4], "y": 0}))
