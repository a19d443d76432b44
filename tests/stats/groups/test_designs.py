"""Two-valued numbers, nested factors and clusters, against the answers that designs.R writes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.plots.scenes.ancova import Ancova, Roles, default_roles
from lmwidgets.stats import prediction
from lmwidgets.stats.effect import Effect, Grouping
from lmwidgets.stats.groups.distributions import tukey

pytestmark = pytest.mark.filterwarnings("ignore:.*interacts with")

STORED = json.loads(Path(__file__).with_name("designs.json").read_text())
DATA = pd.DataFrame(STORED["data"])
PROPORTIONAL = {"weights": "proportional"}
TRANSFORMED = "y ~ g * log(dose) + I(smoker * dose) + I(x * smoker)"
CLUSTERED = "y ~ g * x + x * z + smoker"


def assert_as_in_r(table, name, rtol=1e-7):
    for column, values in STORED["answers"][name].items():
        np.testing.assert_allclose(table[column], np.array(values, dtype=float), rtol, err_msg=column)


@pytest.mark.parametrize(
    ("name", "formula", "factor", "options"),
    [
        ("zero_one", "y ~ g * smoker + x", "g", {}),
        ("zero_one_compared", "y ~ g * smoker + x", "smoker", {"by": "g"}),
        ("zero_one_proportional", "y ~ g * smoker * dose + x", "g", PROPORTIONAL),
        ("transformed", TRANSFORMED, "g", {}),
        ("transformed_proportional", TRANSFORMED, "g", PROPORTIONAL),
        ("stated", "y ~ region / site + x", "region", {}),
        ("unstated", "y ~ region + site + x", "region", {}),
        ("crossed_with_nested", "y ~ g * (region / site)", "g", {}),
        ("inner", "y ~ region / site + x", "site", {}),
        ("inner_within", "y ~ region / site + x", "site", {"by": "region"}),
        ("relabelled", "y ~ region / number + x", "region", {}),
        ("relabelled_inner", "y ~ region / number + x", "number", {}),
        ("three_levels", "y ~ region + site + plot + g", "region", {}),
        ("three_levels_middle", "y ~ region / site / plot + g", "site", {}),
        ("three_levels_crossed", "y ~ region / site / plot + g", "g", {}),
        ("in_zero_one", "y ~ coast + site + g", "coast", {}),
        ("in_two_outers", "y ~ coast * region + site + g", "g", {}),
        ("nested_proportional", "y ~ region / site + x", "region", PROPORTIONAL),
        ("nested_proportional_crossed", "y ~ g * (region / site) + smoker", "g", PROPORTIONAL),
    ],
)
def test_means(name, formula, factor, options):
    assert_as_in_r(lmw.lm(formula, DATA).means(factor, **options), name)


def test_slopes_and_pairs():
    assert_as_in_r(lmw.lm("y ~ x * g * smoker", DATA).slopes("x", "g"), "zero_one_slopes")
    assert_as_in_r(lmw.lm("y ~ x * (region / site)", DATA).slopes("x", "region"), "nested_slopes")
    assert_as_in_r(lmw.lm("y ~ region / site + x", DATA).pairwise("site"), "nested_pairs", 1e-3)


@pytest.mark.parametrize(
    "ask",
    [
        lambda model: model.letters("g"),
        lambda model: model.means("g", by="smoker"),
        lambda model: model.means("g", at={"smoker": 1}, weights="proportional"),
        lambda model: model.means("g", at={"smoker": False}),
        lambda model: model.pairwise("smoker", "dunnett", control=True),
        lambda model: model.slope_differences("x", "smoker"),
        lambda model: model.johnson_neyman("x", "z"),
    ],
)
def test_zero_and_one_give_the_answer_of_false_and_true(ask):
    numbers, flags = (
        ask(lmw.lm("y ~ (g + x) * smoker + x * z", frame)).select_dtypes("number")
        for frame in (DATA, DATA.astype({"smoker": bool}))
    )
    np.testing.assert_allclose(numbers, flags, 1e-9)


def test_a_two_valued_number_is_still_a_number_where_one_is_asked_for():
    model = lmw.lm("y ~ g + smoker * x", DATA)
    share = DATA.smoker.mean()
    np.testing.assert_allclose(
        model.means("g", at={"smoker": share}).estimate, model.means("g", weights="proportional").estimate
    )
    assert model.slopes("smoker").estimate.item() == pytest.approx(model.pairwise("smoker").estimate.item())
    with pytest.raises(lmw.ModelError, match="only two values"):
        model.johnson_neyman("x", "smoker")


def test_the_classical_tests_take_zero_and_one():
    numbers, flags = (lmw.group_tests("y ~ smoker", d, cov="HC3") for d in (DATA, DATA.astype({"smoker": bool})))
    np.testing.assert_allclose(numbers.select_dtypes("number"), flags.select_dtypes("number"))


def test_a_sum_of_many_items_is_averaged_without_listing_their_combinations():
    items = pd.DataFrame(np.random.default_rng(0).integers(2, size=(len(DATA), 40))).add_prefix("q")
    model = lmw.lm(f"y ~ g + I({' + '.join(items)})", DATA.join(items))
    by_total = lmw.lm("y ~ g + total", DATA.assign(total=items.sum(axis=1)))
    np.testing.assert_allclose(model.means("g").estimate, by_total.means("g", at={"total": 20}).estimate)


def test_counts_and_raw_means_respect_a_numeric_by():
    frame = DATA.assign(x=DATA.x.round())
    model = lmw.lm("y ~ g * x", frame)
    exact = model.means("g", by="x", at={"x": [4, 6]})
    np.testing.assert_allclose(exact.raw_mean, frame[frame.x.isin([4, 6])].groupby(["x", "g"]).y.mean())
    nearest = model.means("g", by="x")
    assert nearest.n.sum() == len(frame) and "nearest" in " ".join(nearest.attrs["notes"])


def test_nested_levels_are_shown_only_where_they_exist():
    model = lmw.lm("y ~ region / site", DATA)
    assert list(model.letters("site", by="region").index) == list(DATA.groupby(["region", "site"]).groups)
    assert list(model.means("site", at={"region": "N"}).index) == ["a", "b"]
    assert model.pairwise("site", by="region").p_value.notna().tolist() == [True] * 4
    assert list(lmw.lm("y ~ region / number", DATA).means("number").index)[1:3] == ["ii in N", "i in S"]
    with pytest.raises(lmw.ModelError, match="nested"):
        model.pairwise("region", by="site")


def test_an_empty_cell_of_crossed_outer_factors_is_not_averaged_away():
    model = lmw.lm("y ~ region * coast + plot", DATA[DATA.site != "b"])
    assert model.means("region").estimate.isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("formula", "by"),
    [("y ~ x * g + smoker", "g"), (TRANSFORMED + " + x", "g"), ("y ~ log(x) * (region / site)", "region")],
)
def test_the_ancova_plot_agrees_with_the_means(formula, by):
    model = lmw.lm(formula, DATA)
    fit, lines = model._fit, Grouping(model._fit, by)
    effect, rows = Effect(fit, "x", lines), fit.sample.rows()
    heights = effect.design_rows(5.0, np.arange(len(lines))) @ fit.coefficients
    np.testing.assert_allclose(heights, model.means(by, at={"x": 5}).estimate)
    own_lines = effect.design_rows(DATA.x.to_numpy(), lines.of(rows)) @ fit.coefficients
    np.testing.assert_allclose(effect.adjusted(rows) - own_lines, fit.residuals(rows), atol=1e-9)
    assert "Nothing is drawn" not in Ancova(fit, Roles("x", by)).scene().caption


def test_a_two_valued_number_colours_the_ancova_plot():
    assert default_roles(lmw.lm("y ~ smoker + x", DATA)._fit) == Roles("x", "smoker")


def test_the_profiler_starts_at_levels_that_occur_together():
    fit = lmw.lm("y ~ region / site + smoker", DATA)._fit
    for at in ({}, {"region": "N"}, {"site": "a"}):
        profile = prediction.profile(fit, at)
        assert np.isfinite(profile.mean.estimate).all() and profile.settings["smoker"] == 0
    assert "nested" in prediction.extrapolation(fit, prediction.profile(fit, {"region": "S", "site": "a"}))


def test_clustered_estimates_have_their_own_degrees_of_freedom():
    model = lmw.lm(CLUSTERED, DATA, cluster="plot")
    assert_as_in_r(model.means("g"), "cr2_means")
    assert_as_in_r(model.pairwise("g"), "cr2_tukey", 1e-4)
    assert_as_in_r(model.pairwise("g", "holm"), "cr2_holm")
    assert_as_in_r(model.slopes("x", "g"), "cr2_slopes")
    assert_as_in_r(model.slope_differences("x", "g", "bonferroni"), "cr2_slope_differences")
    assert_as_in_r(model.predict(DATA[:4], "confidence"), "cr2_predictions")
    assert_as_in_r(lmw.group_tests("y ~ g", DATA, cluster="plot").iloc[[1]], "cr2_one_way")
    assert "df" not in lmw.lm(CLUSTERED, DATA).means("g")


def test_a_clustered_johnson_neyman_bound_is_where_the_slopes_own_test_turns():
    model = lmw.lm(CLUSTERED, DATA, cluster="plot")
    bounds = model.johnson_neyman("x", "z").attrs["bounds"]
    assert bounds
    np.testing.assert_allclose(model.slopes("x", "z", at={"z": bounds}).p_value, 0.05, 1e-6)


def test_a_difference_may_have_an_error_where_its_means_have_none():
    model = lmw.lm("y ~ g + plot", DATA, cluster="plot")
    means, predictions = model.means("g"), model.predict(DATA[:3], "confidence")
    for table in (means, predictions, model.pairwise("plot")):
        assert table.estimate.notna().all() and table[["std_error", "df", "conf_low"]].isna().all(axis=None)
        assert "single cluster" in repr(table)
    np.testing.assert_allclose(model.pairwise("g", "none").p_value[:2], model.coefficients().p_value.iloc[1:3])


def test_only_the_pairs_with_a_lone_row_lose_their_robust_error():
    model = lmw.lm("y ~ g", DATA.assign(g=["lone", *DATA.g[1:]]), cov="HC3")
    assert model.pairwise("g").p_value.isna().tolist() == [True] * 3 + [False] * 3
    assert "single row" in repr(model.letters("g"))


def test_many_different_degrees_of_freedom_are_interpolated_closely():
    rng, largest = np.random.default_rng(0), tukey(20)
    t, df = rng.uniform(0, 12, 40), np.geomspace(1, 5000, 40)
    one_by_one = [largest.p_value(t[[at]], df[at]).item() for at in range(40)]
    np.testing.assert_allclose(largest.p_value(t, df), one_by_one, 1e-4)
    np.testing.assert_allclose(largest.critical(df, 0.95)[::8], [largest.critical(d, 0.95) for d in df[::8]], 1e-6)


def test_proportional_weights_through_several_levels_of_nesting_give_the_raw_means():
    means = lmw.lm("y ~ region / site / plot", DATA).means("region", weights="proportional")
    np.testing.assert_allclose(means.estimate, DATA.groupby("region").y.mean())


def test_proportional_weights_adjust_outer_levels_for_a_crossed_factor():
    shifted = DATA.assign(y=DATA.y + 100 * (DATA.g == "v"))
    before, after = (lmw.lm("y ~ region / site + g", d).pairwise("region", **PROPORTIONAL) for d in (DATA, shifted))
    assert after.estimate.item() == pytest.approx(before.estimate.item())


@pytest.mark.parametrize("cov", ["CR2", "HC1"])
def test_clustered_predictions_pass_over_rows_with_a_gap(cov):
    model = lmw.lm("y ~ g + x", DATA, cluster="plot", cov=cov)
    table = model.predict({"g": ["u", "v", "u"], "x": [1, np.nan, 1]})
    assert table.df.isna().tolist() == [False, True, False] and table.df[0] == table.df[2]
    assert model.predict({"g": "u", "x": np.nan}).isna().all(axis=None)
