"""Generalised linear models in the explorer."""

import json
import threading

import numpy as np
import pytest

import lmwidgets as lmw
from lmwidgets.explorer import cache, context
from lmwidgets.wording import number
from lmwidgets.work import checkpoint

RATES = "ticks ~ humidity + habitat + offset(log(metres))"


@pytest.fixture
def ticks():
    frame = lmw.datasets.ticks()
    return frame.assign(tries=frame["ticks"] + 7, share=frame["ticks"] / (frame["ticks"] + 7))


@pytest.fixture
def separated(penguins):
    return penguins.assign(
        big=(penguins["island"] == "Biscoe") | (penguins["mass"] > 4000) & (penguins["island"] == "Dream")
    )


def reasons(driver):
    return {name: reason for name, _, reason in driver.one(label="Family")["options"]}


def titles(driver):
    return [card["title"] for card in driver.screen["root"]["cards"]]


def test_families_that_the_column_cannot_have_are_disabled(drive):
    why = reasons(drive("bill_length ~ flipper"))
    assert [name for name in why if not why[name]] == ["gaussian", "quasipoisson", "gamma"]
    assert "whole" in why["poisson"]


def test_two_labels_start_a_logistic_model_and_numbers_end_it(drive, penguins):
    driver = drive().click("Response", "sex")
    expected = lmw.glm("sex ~ flipper + species", penguins, family="binomial").coefficients(exponentiate=True)
    assert driver.fit.outcome == "sex = male"
    assert driver.table("Coefficients")[2][2] == number(expected["estimate"].iloc[2])
    assert driver.click("Event", "female").click("Link", "probit").fit.outcome == "sex = female"
    assert "Odds ratio" not in driver.one(label="Coefficients")["headings"]
    assert driver.click("Response", "mass").fit.spec.is_least_squares
    assert driver.act("undo").fit.spec.link == "probit"


def test_two_codes_need_not_be_zero_and_one(drive, penguins):
    driver = drive(data=penguins.assign(code=penguins["sex"].map({"female": 1, "male": 2})))
    assert driver.click("Response", "code").fit.outcome == "code = 2"
    assert not reasons(driver.click("Family", "gaussian"))["binomial"]


def test_a_typed_response_keeps_the_family_unless_only_binomial_can_have_it(drive):
    driver = drive().click("Formula", "sex ~ mass")
    assert driver.fit.spec.family == "binomial"
    assert "from 0 to 1" in driver.click("Formula", "mass ~ flipper").error
    assert driver.formula == "sex ~ mass"


def test_a_model_opens_in_another_family_and_can_be_given_one(drive, penguins):
    model = lmw.lm("mass ~ flipper", penguins)
    driver = drive(model, family="gamma", link="inverse")
    assert driver.one(label="Link")["value"] == "inverse"
    driver.explorer.model = lmw.lm("mass ~ species", penguins)
    assert driver.one(label="Family")["value"] == "gaussian"


def test_an_exposure_comes_and_goes_with_the_counts(drive, ticks):
    driver = drive("ticks ~ humidity + habitat", ticks).click("Family", "poisson").click("Exposure", "metres")
    assert driver.formula == RATES
    assert "Rate ratio" in driver.one(label="Coefficients")["headings"]
    assert driver.click("Family", "gaussian").formula == "ticks ~ humidity + habitat"
    assert "metres was removed" in driver.text()


def test_counts_and_shares_out_of_trials_give_one_model(drive, ticks):
    counts = drive("ticks ~ humidity", ticks, family="poisson").click("Trials", "tries")
    shares = (
        drive("share ~ humidity", ticks, family="quasibinomial").click("Trials", "tries").click("Family", "binomial")
    )
    assert counts.formula == "cbind(ticks, tries - ticks) ~ humidity"
    np.testing.assert_allclose(counts.fit.estimates, shares.fit.estimates)
    assert counts.click("Trials", "").fit.spec.family == "poisson"
    assert shares.click("Response", "slope").fit.spec.weights is None


def test_overdispersion_has_a_cure(drive, ticks):
    driver = drive(RATES, ticks, family="poisson")
    assert "Overdispersed" in driver.text()
    assert driver.click("Use negative binomial").fit.spec.family == "negative_binomial"
    assert "Overdispersed" not in driver.text()


def test_separation_is_named_on_every_tab_and_has_a_cure(drive, separated):
    driver = drive("big ~ flipper + island", separated, family="binomial")
    assert [row[1] for row in driver.table("Coefficients")][2:] == ["−∞", "−∞"]
    for tab in driver.screen["root"]["tabs"]:
        assert "fault in lmwidgets" not in json.dumps(driver.tab(tab).screen)
        assert "Separation" in driver.text()
    assert np.isfinite(driver.click("Use Firth's method").fit.estimates).all()
    assert driver.click("Firth's method").fit.separation


def test_levels_at_one_limit_have_no_difference(penguins):
    frame = penguins.assign(big=(penguins["species"] == "Gentoo") & (penguins["mass"] > 5000))
    for reference in ("Adelie", "Gentoo"):
        model = lmw.glm("big ~ species", frame, family="binomial", reference={"species": reference})
        np.testing.assert_array_equal(
            model.pairwise("species", back_transform=False)["estimate"], [np.nan, np.inf, np.inf]
        )


def test_each_family_has_its_own_checks(drive, ticks):
    assert {"Calibration", "ROC curve"} <= set(titles(drive("sex ~ mass", family="binomial").tab("Diagnostics")))
    driver = drive(RATES, ticks, family="poisson").tab("Diagnostics")
    assert titles(driver) == ["Residuals", "Rootogram", "Residuals against a column"]
    assert "Rootogram" not in titles(driver.click("Family", "quasipoisson"))


def test_no_tab_refuses_two_labels(drive):
    driver = drive("sex ~ mass + species", family="binomial")
    for tab in driver.screen["root"]["tabs"]:
        assert not driver.tab(tab).find(style="refusal"), tab


def test_marginal_effects_are_in_percentage_points(drive):
    driver = drive("sex ~ bill_depth", family="binomial").tab("Predict")
    expected = driver.explorer.model.marginal_effects()["estimate"].iloc[0]
    assert driver.table("Average marginal effects")[0][1] == number(100 * expected)


def test_a_worked_row_goes_through_the_offset_and_the_link(drive, ticks):
    driver = drive(RATES, ticks, family="poisson").tab("Coding")
    [sentence] = [node["text"] for node in driver.find(style="prose") if "X·β" in node["text"]]
    product, linear, fitted = (float(step.split()[-1].replace("−", "-")) for step in sentence.split("; "))
    assert fitted == pytest.approx(np.exp(linear), rel=1e-3)
    assert linear - product == pytest.approx(np.log(ticks["metres"][60]), rel=1e-3)


def test_a_search_follows_the_family(drive, ticks):
    driver = drive(RATES + " + slope", ticks, family="poisson").tab("Select").click("Run the search").settle()
    assert "changed the family" in driver.click("Family", "quasipoisson").settle().text()
    driver.click("Run the search").settle().click("Go to the end")
    assert (driver.formula, driver.fit.spec.family) == (RATES, "quasipoisson")


def test_the_trail_compares_only_likelihoods_of_one_kind(drive, ticks):
    driver = drive("ticks ~ habitat", ticks).click("Family", "poisson").click("Family", "negative_binomial")
    changes = [row[-1] for row in driver.tab("Select").table("Trail")]
    assert changes[1].startswith("+")
    assert changes[2] == "not comparable"


def test_a_store_keeps_the_family(drive, tmp_path):
    first = (
        drive(store=tmp_path / "work.json").click("Response", "sex").click("Event", "female").click("Link", "cloglog")
    )
    spec = first.fit.spec
    first.explorer.close()
    assert drive(store=tmp_path / "work.json").fit.spec == spec


def test_the_header_has_the_leave_one_out_error(drive):
    driver = drive().settle()
    expected = driver.explorer.model.cross_validate(folds="loo")["rmse"]
    assert driver.one(key="left out")["children"][1]["text"] == number(expected, 3)


@pytest.fixture
def finish(monkeypatch):
    """Every new fit in an explorer is slow until this is set."""
    may_finish, fit_model = threading.Event(), cache.fit_model

    def slowly(table, spec):
        while not may_finish.wait(0.002):
            checkpoint()
        return fit_model(table, spec)

    monkeypatch.setattr(cache, "fit_model", slowly)
    monkeypatch.setattr(context, "FEW_ROWS", 0)
    monkeypatch.setattr(context, "SECONDS_FOR_A_FIT", 0.01)
    yield may_finish
    may_finish.set()


def test_the_next_click_overtakes_a_slow_fit_and_keeps_its_change(drive, finish):
    driver = drive("sex ~ mass", family="binomial").click("flipper")
    assert "Fitting…" in driver.text()
    assert driver.one(label="flipper")["checked"]
    assert driver.click("species").act("set", "tab", "ANOVA").formula == "sex ~ mass"
    finish.set()
    assert driver.settle().formula == "sex ~ mass + flipper + species"
    assert driver.screen["root"]["tab"] == "ANOVA"
    assert driver.act("undo").formula == "sex ~ mass"


def test_a_slow_fit_can_be_given_up(drive, finish):
    driver = drive().click("sex").click("Undo")
    finish.set()
    assert driver.settle().formula == "mass ~ flipper + species"
    assert not driver.one(label="sex")["checked"]


def test_a_slow_fit_that_fails_keeps_the_last_model(drive, finish):
    driver = drive("sex ~ mass", family="binomial").click("Formula", "mass ~ flipper")
    finish.set()
    assert "from 0 to 1" in driver.settle().error
    assert driver.formula == "sex ~ mass"


def test_a_model_from_python_overtakes_a_slow_fit(drive, finish):
    driver = drive().click("sex")
    driver.explorer.model = driver.explorer.model.update(". ~ year")
    finish.set()
    assert driver.settle().formula == "mass ~ year"
