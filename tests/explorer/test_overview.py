"""What the kernel does for the one-screen layout."""

import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.explorer import ui
from lmwidgets.explorer.actions.registry import ACTIONS
from lmwidgets.explorer.short_formula import short_formula
from tests.explorer.driver import nodes

LONG = "mass ~ flipper + bill_depth + bill_length + species + sex"


def panels(driver, title):
    [group] = nodes(driver.one(type="card", title=title), type="figures")
    return [figure["subject"] for figure in group["figures"]]


def test_only_the_panels_around_the_last_click_are_drawn(drive):
    driver = drive(LONG)
    assert panels(driver, "Added variable") == ["flipper", "bill_depth", "bill_length"]
    driver.click("year")
    assert panels(driver, "Added variable") == ["species[T.Gentoo]", "sex[T.male]", "year"]
    assert panels(driver, "Component + residual") == ["species", "sex", "year"]
    driver.click("Previous component plots")
    assert panels(driver, "Component + residual")[0] == "flipper"
    driver.act("follow", "species[T.Chinstrap]")
    assert "species[T.Chinstrap]" in panels(driver, "Added variable")
    assert "species" in panels(driver, "Component + residual")


def test_alone_the_small_panels_all_show(drive):
    assert len(panels(drive(LONG, views=["added_variable"]), "Added variable")) == 6


def test_the_coefficients_turn_to_the_page_of_a_new_term(drive, penguins):
    driver = drive("mass ~ nest", penguins.assign(nest=[f"n{at % 30}" for at in range(len(penguins))]))
    assert driver.click("flipper").table("Coefficients")[-1][0] == "flipper"


def test_height_reaches_the_screen(drive):
    assert drive(height=700).screen["root"]["height"] == 700


def test_repeatable_actions_exist():
    assert set(ACTIONS) >= ui.REPEATABLE


def test_a_caution_comes_before_the_note_on_rows(drive, penguins):
    first, *_, last = drive("mass ~ I(1 / flipper)", penguins).screen["root"]["notes"]["children"]
    assert "opposite sign" in first["text"]
    assert "dropped for missing values" in last["text"]


def test_a_coefficient_without_a_test_has_its_reason_beside_it(drive, penguins):
    data = penguins.assign(kind=["lone", *["usual"] * (len(penguins) - 1)])
    driver = drive("mass ~ flipper + kind", data, cov="HC3")
    [reason] = nodes(driver.one(type="card", title="Coefficients"), type="paragraph")
    assert "kind[T.usual]" in reason["text"]


@pytest.mark.parametrize("name", ["year", "flipper", "bill_depth", "male", "day", "species"])
def test_an_arrow_key_always_moves_the_profiler(drive, penguins, name):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(penguins.index % 5, unit="D")
    data = penguins.assign(male=(penguins["sex"] == "male").astype(int), day=days)
    driver = drive(lmw.lm(f"mass ~ {name}", data)).tab("Predict")

    def drag():
        return next(node["drag"] for node in driver.find() if "drag" in node)

    driver.act("hold", name, drag()["low"])
    start = drag()["value"]
    driver.act("hold", name, start + drag()["step"])
    assert start < drag()["value"] <= drag()["high"]


@pytest.mark.parametrize(
    "formula",
    [
        "mass ~ flipper * species * sex",
        "mass ~ flipper * species + bill_depth + offset(year)",
        "mass ~ 0 + bill_depth + flipper * species + bill_depth:sex",
        "mass ~ flipper + bill_depth + species + flipper:species",  # a product would change the order
        "mass ~ flipper + sex + flipper:sex",  # it is short enough
    ],
)
def test_a_long_formula_is_shortened_only_to_the_same_model(drive, formula):
    assert short_formula(drive(formula).fit) == formula
