"""The Demos tab, and its views of sampling."""

import pytest

from lmwidgets import limits


def titles(driver):
    return [figure["title"] for figure in driver.one(type="figures")["figures"]]


def test_the_tab_shows_one_demonstration_and_one_alone_has_no_switch(drive):
    driver = drive(views=["ellipse", "lineup"])
    assert [card["title"] for card in driver.find(type="card")] == ["Two coefficients together"]
    driver.click("Demonstration", "lineup").settle()
    assert [card["title"] for card in driver.find(type="card")] == ["Is this pattern real?"]
    assert not drive(views=["lineup"]).find(label="Demonstration")


def test_a_refusal_keeps_the_switch(drive):
    driver = drive("mass ~ 1", views=["ellipse", "sample_again"])
    driver.click("Demonstration", "ellipse")
    assert "needs two coefficients" in driver.text()
    driver.click("Demonstration", "sample_again").click("Draw one sample").settle()
    assert len(titles(driver)) == 2


def test_samples_add_up_and_follow_the_settings(drive):
    driver = drive(views=["sample_again"]).click("Draw one sample").click("Draw 100 more").settle()
    first = titles(driver)
    assert first[0] == "101 fits"
    assert titles(driver.click("Sample size", "4").settle()) != first
    assert titles(driver.click("Sample size", "1").settle()) == first
    driver.click("How to sample", "shuffle").click("Coefficient to follow", "species[T.Gentoo]").settle()
    assert "shuffles species" in driver.one(type="figures")["caption"]
    assert titles(driver.click("Start again"))[0] == "The model"


def test_a_long_run_can_be_stopped_and_is_limited(drive):
    driver = drive("mass ~ flipper + (1 | island)", views=["sample_again"]).click("Draw 1,000 more")
    driver.click("Stop").settle()
    assert driver.state.settings["samples"] < 1000
    assert "limit" in driver.act("sample_more", limits.DRAWS + 1).error


@pytest.mark.parametrize(
    ("formula", "options", "methods"),
    [
        ("mass ~ flipper", {"family": "quasipoisson"}, ["bootstrap", "shuffle"]),
        ("mass ~ flipper + (1 | island) + (1 | species)", {}, ["model", "shuffle"]),
        ("mass ~ 1", {}, ["model", "bootstrap"]),
    ],
)
def test_only_the_methods_that_suit_a_model_are_offered(drive, formula, options, methods):
    driver = drive(formula, views=["sample_again"], **options).click("Draw one sample").settle()
    assert [value for value, _ in driver.one(label="How to sample")["options"]] == methods
    assert " of 1 cover" in titles(driver)[-1]


def test_a_line_up_is_hidden_again_for_another_model(drive):
    driver = drive(views=["lineup"]).settle()
    hidden = [str(number) for number in range(1, 13)]
    assert titles(driver) == hidden
    assert sum("the data" in title for title in titles(driver.click("Pick plot 3"))) == 1
    assert titles(driver.click("bill_depth").settle()) == hidden
    assert titles(driver.click("Reveal the real plot")) != hidden
    assert titles(driver.click("New line-up").settle()) == hidden
