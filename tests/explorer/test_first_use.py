"""What someone meets who opens a frame and clicks."""

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.stats.prediction import extrapolation, profile
from tests.explorer.driver import Driver, nodes


def wide(columns):
    values = np.random.default_rng(0).normal(size=(40, columns + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{at}" for at in range(columns))])


def test_a_few_dozen_predictors_are_not_paged(drive):
    driver = drive("y ~ x0", wide(48))
    assert driver.find(label="x47")
    assert not driver.find(label="Next predictors")


def test_a_ticked_predictor_is_on_every_page(drive):
    driver = drive("y ~ x0", wide(100)).click("Next predictors").click("x40", True)
    assert driver.one(type="checkbox", label="x0")["checked"]
    assert driver.click("Previous predictors").one(type="checkbox", label="x40")["checked"]


@pytest.mark.parametrize("scale", ["log(flipper)", "sqrt(flipper)"])
def test_a_spline_keeps_the_predictors_scale(drive, scale):
    driver = drive(f"mass ~ {scale}").click("Fit a spline in flipper")
    assert driver.formula == f"mass ~ ns({scale}, df=3)"
    assert driver.one(label="Transform of flipper")["value"] == "spline3"
    assert driver.click("Transform of flipper", "spline4").formula == f"mass ~ ns({scale}, df=4)"
    assert driver.click("Transform of flipper", "none").formula == "mass ~ flipper"


def test_a_typed_dot_leaves_out_the_weights_and_the_clusters(drive):
    frame = wide(2).assign(w=np.linspace(1, 2, 40), site=np.arange(40) // 4)
    driver = drive("y ~ x0", frame, weights="w", cluster="site").click("Formula", "y ~ .")
    assert driver.formula == lmw.lm("y ~ .", frame, weights="w", cluster="site").formula == "y ~ x0 + x1"


def test_labels_that_look_like_numbers_can_be_added_as_groups(drive):
    frame = wide(1).assign(cylinders=["4", "6", "8"] * 13 + ["rotary"])
    assert drive("y ~ x0", frame).click("Add cylinders as a factor").formula == "y ~ x0 + factor(cylinders)"


def test_the_small_plots_keep_their_place_before_any_predictor(drive):
    assert len(drive("mass ~ 1").find(role="panels")) == 2


def test_a_search_that_makes_no_move_says_so(drive):
    driver = drive().tab("Select").click("Run the search").settle()
    assert "No step to take" in driver.text()
    assert not driver.find(label="Next step")


def test_correlations_are_named(drive):
    titles = [figure["title"] for figure in drive().tab("Data").one(type="figures", size="matrix")["figures"]]
    assert titles[:2] == ["mass", "flipper"]
    assert all(titles[:5])


def test_the_reports_code_runs_on_the_users_frame(penguins):
    notebook = {"lmw": lmw, "birds": penguins}
    explorer = eval("lmw.explore('mass ~ flipper + sex', birds, reference={'sex': 'male'})", notebook)
    driver = Driver(explorer).tab("Report")
    assert "birds" in driver.one(label="lmwidgets code")["text"]
    exec(driver.one(label="python code")["text"], notebook)
    assert "data" not in notebook
    assert notebook["fit"].params["flipper"] == pytest.approx(explorer.model.coefficients()["estimate"]["flipper"])
    explorer.close()


def test_a_missing_prediction_names_its_one_cause(drive):
    fit = drive("mass ~ log(flipper) + species * island").fit
    undefined = extrapolation(fit, profile(fit, {"flipper": -5}))
    assert undefined == "There is no prediction: log(flipper) is undefined at flipper = −5."
    assert "Gentoo × Dream" in extrapolation(fit, profile(fit, {"species": "Gentoo", "island": "Dream"}))


def test_a_search_names_the_columns_that_cost_it_rows(drive):
    frame = wide(3)
    frame.loc[:9, "x2"] = np.nan
    driver = drive("y ~ x0", frame).tab("Select").click("Search among", "all").click("Run the search").settle()
    assert "only 30 of the model's 40 rows, because of gaps in x2 (10)" in driver.text()


def test_box_plots_follow_the_units_menu(drive):
    driver = drive("log(mass) ~ species").tab("Groups")

    def label():
        [plot] = nodes(driver.one(type="card", title="Box plots"), type="figures")
        return plot["figures"][0]["label"]

    assert "log(mass)" not in label()
    driver.click("Units of the means", "model").settle()
    assert "log(mass)" in label()


def test_coefficients_from_other_rows_than_the_comparison_say_so(drive):
    driver = drive().tab("Select").click("Keep this model").click("sex").click("Keep this model").settle()
    assert ["Coefficients ± SE (own rows)", "n = 342", "n = 333"] in driver.table("Comparison")


def test_a_caption_begins_with_its_caution(drive):
    driver = drive("mass ~ flipper + species * island")
    [plot] = nodes(driver.one(role="ancova"), type="figures")
    assert plot["caption"].startswith("Nothing is drawn")


def test_a_spline_of_a_log_is_drawn_on_a_log_axis(penguins):
    model = lmw.lm("mass ~ ns(log(flipper), df=3)", penguins)
    assert model.plot.ancova().axes[0].get_xlabel() == "flipper (log scale)"
