"""From a transformed response to a table and a report, by clicking."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.wording import fixed, interval, number

LOGGED = "log(mass) ~ log(flipper) + species"


@pytest.fixture
def wave():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, 200)
    return pd.DataFrame({"y": np.sin(x) + rng.normal(0, 0.2, 200), "x": x, "area": rng.uniform(1, 2, 200)})


def headings(driver, label):
    return driver.one(type="table", label=label)["headings"]


def blob(driver, digest):
    return driver.explorer._channel.screen.blobs[digest].data


def test_a_prediction_is_in_the_responses_own_units(drive):
    driver = drive("log(mass) ~ flipper").tab("Predict").click("Value of flipper", "200")
    model = driver.explorer.model
    for choice, back_transform, heading in [
        ("data", True, "Predicted median mass"),
        ("mean", "mean", "Predicted mean mass"),
        ("model", False, "Predicted log(mass)"),
    ]:
        expected = model.predict(pd.DataFrame({"flipper": [200]}), back_transform=back_transform).iloc[0]
        assert headings(driver.click("Units of the prediction", choice), "Prediction")[0] == heading
        assert driver.table("Prediction")[0][:2] == [
            number(expected.iloc[0]),
            interval(*expected[["conf_low", "conf_high"]]),
        ]


def test_a_prediction_with_an_exposure_is_called_a_rate(drive):
    driver = drive("log(mass) ~ species + offset(log(flipper))").tab("Predict")
    assert headings(driver, "Prediction")[0] == "Predicted median mass per flipper"


def test_means_and_comparisons_are_in_those_units_at_first(drive):
    driver = drive(LOGGED).tab("Groups")
    expected = driver.explorer.model.means("species", back_transform=True)["estimate"]
    assert [row[3] for row in driver.table("Adjusted means")] == list(map(number, expected))
    assert headings(driver, "Pairwise comparisons")[1] == "Ratio"
    assert headings(driver.click("Units of the means", "model").settle(), "Pairwise comparisons")[1] == "Difference"


def test_a_plain_response_has_no_choice_of_units_or_scales(drive):
    driver = drive()
    assert not driver.find(label="Draw on the data's scale")
    assert not driver.tab("Predict").find(label="Units of the prediction")


def test_the_ancova_plot_changes_its_scale_and_its_range(drive):
    driver = drive(LOGGED)
    on_the_models = driver.one(key="ancova/0")
    assert on_the_models["axisLabels"][0] == "flipper (log scale)"
    on_the_datas = driver.click("Draw on the data's scale").one(key="ancova/0")
    assert on_the_datas["axisLabels"][0] == "flipper"
    assert driver.click("Draw on the model's scale").one(key="ancova/0")["plot"] == on_the_models["plot"]
    assert driver.click("Fit the axis to the lines").one(key="ancova/0")["plot"] != on_the_models["plot"]


def test_cells_of_two_factors_get_letters_and_cohens_d(drive):
    driver = drive("mass ~ species * sex").tab("Groups").click("Compare its cells with", "with sex").settle()
    model = driver.explorer.model
    assert [row[-1] for row in driver.table("Adjusted means")] == list(model.letters(["sex", "species"])["letters"])
    expected = model.pairwise(["sex", "species"])["cohens_d"]
    assert [row[-1] for row in driver.table("Pairwise comparisons")] == [fixed(d, 2) for d in expected]


def test_marginal_effects(drive):
    driver = drive("mass ~ flipper * species").tab("Predict")
    expected = driver.explorer.model.marginal_effects()["estimate"]
    assert [row[:2] for row in driver.table("Average marginal effects")] == [
        [k, number(v)] for k, v in expected.items()
    ]


def test_each_predictor_alone_has_its_r2(drive):
    assert drive().tab("Data").one(key="each alone/0")["title"] == "R² = 0.759, p < 0.001"


def test_one_click_mends_a_bent_plot(drive, wave):
    driver = drive("y ~ x", wave).click("Fit a spline in x")
    assert driver.formula == "y ~ ns(x, df=3)"
    assert driver.one(label="Transform of x")["value"] == "spline3"
    assert not driver.find(label="Fit a spline in x")
    assert driver.click("Transform of x", "spline5").formula == "y ~ ns(x, df=5)"


def test_a_spline_needs_enough_values(drive):
    driver = drive("mass ~ year")
    assert not driver.find(label="Fit a spline in year")
    assert ["spline3", "spline, 3 df", "only 3 different values"] in driver.one(label="Transform of year")["options"]


def test_a_click_on_the_errors_applies_that_curve(drive, wave):
    driver = drive("y ~ x", wave).tab("Select").click("Cross-validation", "loo").settle()
    errors = driver.table("Errors by flexibility")
    driver.act(*driver.one(key="flexibility/0")["choices"][3]["action"])
    assert driver.formula == "y ~ ns(x, df = 4)"
    assert driver.table("Errors by flexibility") == errors  # at once: they are not worked out again
    assert errors[0][4] == number(driver.explorer.model.cross_validate("loo")["rmse"])
    assert driver.click("Kind of curve", "poly").settle().click("Use degree 2").formula == "y ~ poly(x, 2)"


def test_an_offset_is_added_shown_and_removed(drive, wave):
    driver = drive("y ~ x", wave).act("set", "open errors", True).click("Add an offset", "log(area)")
    assert driver.click("x").formula == "y ~ 1 + offset(log(area))"
    assert driver.click("Response", "area").formula == "area ~ 1"
    assert driver.act("undo").click("Remove the offset log(area)").formula == "y ~ 1"


def test_kept_models_have_their_leave_one_out_errors(drive):
    driver = drive().tab("Select").click("Keep this model").click("species").click("Keep this model").settle()
    [row] = [row for row in driver.table("Comparison") if row[0] == "Leave-one-out RMSE"]
    assert row[2] == number(driver.explorer.model.cross_validate("loo")["rmse"])


def test_kept_models_make_a_regression_table_and_its_files(drive, penguins):
    driver = drive().tab("Select").click("Keep this model").click("species").click("Keep this model")
    driver.act("set", "open table", True).settle()
    models = {"Model 1": lmw.lm("mass ~ flipper + species", penguins), "Model 2": lmw.lm("mass ~ flipper", penguins)}
    assert driver.one(text="Copy LaTeX")["content"] == lmw.table(models).to_latex()
    assert driver.one(name="table.docx")["content"] is None
    file = driver.act(*driver.one(name="table.docx")["action"]).settle().one(name="table.docx")
    assert b"Model 2" in zipfile.ZipFile(io.BytesIO(blob(driver, file["content"]))).read("word/document.xml")
    assert driver.act(*file["done"]).one(name="table.docx")["content"] is None


def test_the_table_of_a_logged_response_can_give_ratios(drive):
    driver = drive(LOGGED).tab("Select").act("set", "open table", True).click("Ratios").settle()
    expected = lmw.table({"This model": driver.explorer.model}, uncertainty="se", exponentiate=True)
    assert driver.one(text="Copy Markdown")["content"] == expected.to_markdown()


def test_the_saved_report_has_its_figure(drive):
    driver = drive().tab("Report")
    file = driver.act(*driver.one(name="report.html")["action"]).settle().one(name="report.html")
    assert b"data:image/png" in blob(driver, file["content"])


def test_a_pair_keeps_the_labels_of_its_axes(drive):
    inner = drive().tab("Data").one(key="pairs/11")
    assert all(inner["axisLabels"])
    assert inner["axisLabels"][0] != inner["axisLabels"][1]
