"""The state is plain data, rendering leaves it alone, and no action loses what an earlier one did."""

import copy
import dataclasses
import json

import pytest

import lmwidgets as lmw
from lmwidgets.explorer.views import TABS, View


def as_json(state):
    return json.dumps(dataclasses.asdict(state), default=bytes.hex, allow_nan=False)


def test_the_state_is_plain_data_that_rendering_leaves_alone(drive):
    driver = drive().act("keep").click("sex").act("pick", 3, False).act("pick", 9, True).act("exclude")
    driver.act("edit_contrast", "species", 0, "Gentoo", "1").act("hold", "flipper", 200).act("search", "subsets")
    driver.act("set", "search kind", "subsets")
    state, text = driver.state, as_json(driver.state)
    for tab in TABS:
        driver.tab(tab)
    assert as_json(state) == text
    shown = driver.tab("Select").screen["root"]
    driver.explorer._channel.session.move_to(copy.deepcopy(driver.state))
    assert driver.settle().screen["root"] == shown


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [("levle", "0.9", "level"), ("level", "0.5", "0.95"), ("details", "yes", "details"), ("page terms", 1.5, "page")],
)
def test_a_setting_that_is_not_declared_is_refused(drive, key, value, named):
    driver = drive().act("set", key, value)
    assert named in driver.error and not driver.state.settings


def test_a_tab_that_the_fit_cannot_serve_is_left_out(drive, monkeypatch):
    view = TABS["Predict"]["profiler"]
    monkeypatch.setitem(TABS, "Predict", {"profiler": View(view.title, view.render, (lambda fit: fit.n == 342,))})
    driver = drive().tab("Predict")
    assert driver.screen["root"]["tab"] == "Predict"
    root = driver.click("sex").screen["root"]
    assert "Predict" not in root["tabs"] and root["tab"] == "Model"


def test_kept_models_and_a_search_outlast_many_other_models(drive):
    driver = drive().act("keep").tab("Select").click("Run the search").settle()
    kept = driver.fit
    for power in range(2, 25):
        driver.act("formula", f"mass ~ I(bill_depth^{power})")
    assert driver.explorer.models["Model 1"]._fit is kept
    assert driver.table("Path")


def test_another_search_with_the_same_terms_brings_its_own_path(drive):
    data = lmw.datasets.ecology()
    first = lmw.lm("biomass ~ .", data).step()
    second = lmw.lm(first.formula, data).step()
    driver = drive(first)
    driver.explorer.model = second
    assert len(driver.explorer.model.path) == 1 < len(first.path)
    assert driver.click("Undo").explorer.model.path.equals(first.path)


def weights_in_editor(driver):
    return [driver.one(label=f"Weight of {level} in contrast 1")["value"] for level in ("Adelie", "Chinstrap")]


def test_undo_keeps_the_contrast_editor_in_step(drive):
    driver = drive("mass ~ species").tab("Coding")
    for first, second in (("1", "-1"), ("-2", "2")):
        driver.click("Weight of Adelie in contrast 1", first).click("Weight of Chinstrap in contrast 1", second)
        driver.click("Use these contrasts")
    assert weights_in_editor(driver.click("Undo")) == ["1", "-1"]
    assert weights_in_editor(driver.click("Redo")) == ["-2", "2"]
    assert weights_in_editor(driver.act("visit", 1)) == ["1", "-1"]


@pytest.mark.parametrize("reference", [None, "Chinstrap", "Adelie"])
@pytest.mark.parametrize("order", [None, ["Gentoo", "Adelie", "Chinstrap"]])
def test_split_undoes_a_merge(drive, order, reference):
    driver = drive(levels={"species": order}, reference={"species": reference})
    before = driver.table("Coefficients")
    driver.act("merge", "species", "Chinstrap", "Gentoo").click("sex").click("sex")
    assert driver.act("split", "species", "Chinstrap + Gentoo").table("Coefficients") == before


def test_split_puts_the_members_where_the_merged_level_was(drive):
    options = {"merge": {"species": {"both": ["Gentoo", "Chinstrap"]}}, "levels": {"species": ["both", "Adelie"]}}
    driver = drive(**options).tab("Coding").click("Split both")
    assert [row[0] for row in driver.table("Levels of species")] == ["Chinstrap", "Gentoo", "Adelie"]


def test_an_older_search_result_keeps_later_choices_and_is_marked(drive, penguins):
    driver = drive("mass ~ flipper + species + island").tab("Select").click("Run the search").settle()
    assert "Out of date" not in driver.click("Reference level of species", "Gentoo").click("Go to the end").text()
    driver.act("pick", 0, False).act("exclude").act("cov", "HC3").click("Go to step 0")
    expected = lmw.lm(driver.formula, penguins, exclude=[0], cov="HC3", reference={"species": "Gentoo"})
    assert driver.explorer.model.coefficients().equals(expected.coefficients())
    assert "changed the rows and standard errors since" in driver.text()
    driver.click("Go to the end").click("Run the search").settle()
    assert "Out of date" not in driver.text() and "Run from mass ~ flipper + species + island" in driver.text()


def test_rows_with_no_level_leave_with_a_level_and_have_their_own_box(drive):
    driver = drive().act("set", "open rows", True)
    assert driver.click("Rows with sex = male").fit.n == 165
    assert not driver.one(label="Rows with sex missing")["checked"]
    assert driver.click("Subset", driver.one(label="Subset")["value"]).fit.n == 165
    assert driver.click("Rows with sex missing").fit.n == 174
    assert driver.click("Rows with sex missing").click("Rows with sex = male").fit.n == 342
    assert driver.click("Rows with sex missing").fit.n == 333


def test_a_narrow_interval_shows_its_width(drive, penguins):
    driver = drive("mass ~ species", penguins.assign(mass=201.6 + penguins["mass"] / 1e6)).click("t and limits")
    headings, cells = driver.one(type="table", label="Coefficients")["headings"], driver.table("Coefficients")[0]
    low, high = cells[headings.index("Lower")], cells[headings.index("Upper")]
    assert low != high and driver.click("t and limits").find(type="interval")[0]["label"] == f"{low} to {high}"
    for tab, label, column in (("Groups", "Adjusted means", 5), ("Predict", "Prediction", 1)):
        low, high = driver.tab(tab).table(label)[0][column].split(" to ")
        assert low != high
