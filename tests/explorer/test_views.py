"""What the views say is true of the model on screen."""

import numpy as np
import pandas as pd
import pytest

from lmwidgets.wording import degrees, number


def column(driver, label, heading):
    at = driver.one(type="table", label=label)["headings"].index(heading)
    return [cells[at] for cells in driver.table(label)]


@pytest.mark.parametrize("action", [["reference", "species", "Chinstrap"], ["coding", "species", "helmert"]])
def test_no_ghost_comes_from_another_comparison(drive, action):
    assert [each["ghost"] for each in drive().act(*action).find(type="interval")] == [None] * 4


def test_clustered_tests_show_their_own_df(drive, penguins):
    driver = drive(data=penguins.assign(nest=penguins.index % 12), cluster="nest").settle()
    model = driver.explorer.model
    assert column(driver, "Coefficients", "df") == [degrees(df) for df in model.coefficients()["df"]]
    separate = model.update(". ~ . + flipper:species").anova()["df_resid"]
    assert f"Equal slopes: F(2, {degrees(separate['flipper:species'])})" in driver.text()
    assert column(driver.tab("ANOVA"), "ANOVA", "Error df") == [*map(degrees, model.anova()["df_resid"][:-1]), ""]
    assert [value for value, _ in driver.one(label="Standard errors")["options"]] == ["CR2", "HC0", "HC1"]


def test_an_estimate_with_no_error_has_its_reason_on_screen(drive):
    driver = drive("mass ~ species", cluster="species").settle()
    assert column(driver, "Coefficients", "SE") == ["–"] * 3
    assert "single cluster" in driver.text()
    assert "No test of species" in driver.tab("ANOVA").text()


def test_a_planned_contrast_shows_where_it_holds(drive):
    planned = {"species": {"big": {"Gentoo": 1, "Adelie": -0.5, "Chinstrap": -0.5}}}
    driver = drive("mass ~ flipper * species", contrasts=planned).tab("Coding")
    rows = driver.one(type="table", label="Estimates of the contrasts")["rows"]
    assert "flipper = 0" in rows[0]["cells"][0]["subtitle"]


def powered(power):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 4, 300)
    straight = 1 + x + rng.normal(0, 0.05, len(x))
    return pd.DataFrame({"x": x, "y": straight ** (1 / power) if power else np.exp(straight)})


def box_cox_buttons(driver):
    return driver.tab("Diagnostics").one(type="card", title="Box-Cox")["controls"]


@pytest.mark.parametrize(("power", "response"), [(0, "log10(y)"), (-1, "I(1 / y)"), (0.5, "I(y^0.5)"), (2, "I(y^2)")])
def test_box_cox_does_not_offer_what_is_applied(drive, power, response):
    assert not box_cox_buttons(drive(f"{response} ~ x", powered(power)))
    driver = drive("y ~ x", powered(power))
    slope = driver.explorer.model.coefficients().loc["x", "estimate"]
    [button] = box_cox_buttons(driver)
    assert not box_cox_buttons(driver.act(*button["action"]))
    assert "on that scale already" in driver.text()
    assert driver.explorer.model.coefficients().loc["x", "estimate"] * slope > 0


def test_the_profiler_uses_the_value_that_it_shows(drive):
    driver = drive("mass ~ flipper + year + species").tab("Predict")
    start = driver.table("Prediction")
    driver.act("hold", "year", 2007.6).click("Value of flipper", "250,5").click("Value of species", "Gentoo")
    assert [driver.one(label=f"Value of {name}")["value"] for name in ("year", "flipper")] == ["2008", "250.5"]
    expected = driver.explorer.model.predict({"flipper": 250.5, "year": 2008, "species": "Gentoo"})["estimate"]
    assert driver.table("Prediction")[0][0] == number(expected.iloc[0])
    assert "flipper" in driver.click("Value of flipper", "long").error
    assert driver.act("hold", "flipper", 900).one(label="Value of flipper")["value"] == "231"
    assert driver.click("Reset the profiler").table("Prediction") == start


@pytest.mark.filterwarnings("ignore:species interacts")
def test_groups_can_be_looked_at_as_the_cautions_advise(drive):
    driver = drive("mass ~ species * flipper * sex").tab("Groups")
    assert "Choose flipper in the “within”" in driver.text() and "Choose sex in the “within”" in driver.text()
    model = driver.explorer.model
    means = column(driver.click("Compare within", "flipper").settle(), "Adjusted means", "Adjusted")
    assert means == [number(value) for value in model.means("species", by="flipper")["estimate"]]
    slopes = column(driver.click("Compare within", "sex").settle(), "Slopes", "Slope")
    assert slopes == [number(value) for value in model.slopes("flipper", by=["sex", "species"])["estimate"]]
    assert len(driver.click("Compare slopes within", "").settle().table("Slopes")) == 3


def test_groups_show_two_valued_numbers_their_own_df_and_only_cells_that_exist(drive, penguins):
    frame = penguins.assign(late=(penguins["year"] > 2008).astype(int), nest=penguins.index % 12)
    driver = drive("mass ~ late", frame, cluster="nest").tab("Groups")
    assert column(driver, "Adjusted means", "df") == [degrees(df) for df in driver.explorer.model.means("late")["df"]]
    nested = drive("mass ~ species / colony", penguins.assign(colony=penguins["species"] + penguins["island"]))
    nested.tab("Groups").click("Factor to compare", "colony").click("Compare within", "species").settle()
    assert len(nested.table("Adjusted means")) == 5


def test_a_moderators_values_are_read_as_typed_or_refused(drive):
    driver = drive("mass ~ flipper * bill_depth").click("Values of bill_depth", "14,5; 18")
    first, second = (entry["text"] for entry in driver.find(type="figures")[0]["legend"])
    assert "14.5" in first and "18" in second
    assert "not 'deep'" in driver.click("Values of bill_depth", "deep").text()


def test_a_two_valued_number_is_a_group_in_the_ancova_plot(drive, penguins):
    driver = drive("mass ~ flipper * late", penguins.assign(late=(penguins["year"] > 2008).astype(int))).settle()
    assert driver.one(label="Factor of the ANCOVA plot")["value"] == "late"
    assert not driver.find(label="Values of late") and not driver.find(title="Johnson-Neyman region")


def test_a_coding_that_does_not_suit_is_disabled(drive):
    reasons = {value: reason for value, _, reason in drive().one(label="Coding of species")["options"]}
    assert reasons["poly_values"] and not reasons["poly"]
