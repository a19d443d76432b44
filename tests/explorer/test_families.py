"""Generalised linear models in the explorer."""

import json
import re
import threading
import time

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets import limits
from lmwidgets.explorer import cache, context, cost
from lmwidgets.explorer.views import preview
from lmwidgets.generalized.fit import Generalized
from lmwidgets.wording import fixed, number
from lmwidgets.work import checkpoint
from tests.explorer.driver import nodes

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


def test_a_formula_that_only_binomial_can_have_opens_as_one(drive, ticks):
    assert drive("sex ~ mass").fit.outcome == "sex = male"
    assert drive("cbind(ticks, tries - ticks) ~ humidity", data=ticks).fit.spec.family == "binomial"
    counts = drive("ticks ~ humidity", data=ticks, family="poisson")
    assert counts.click("Formula", "cbind(ticks, tries - ticks) ~ humidity").fit.spec.family == "binomial"


def test_one_of_several_labels_is_set_against_the_rest(drive):
    two_are_left = drive("mass ~ flipper", subset="species != 'Adelie'").click("Response", "species")
    assert two_are_left.fit.outcome == "species = Gentoo"
    driver = drive("mass ~ flipper").click("Response", "species")
    assert driver.fit.outcome == "species = Adelie" and "against all other" in driver.screen["root"]["notice"]
    assert driver.click("Event", "Gentoo").click("Family", "quasibinomial").fit.outcome == "species = Gentoo"


def test_trials_can_be_the_same_in_every_row(drive, ticks):
    driver = drive("ticks ~ humidity", data=ticks.assign(n=500), family="poisson")
    assert "n" in [option[0] for option in driver.one(label="Trials")["options"]]
    assert driver.click("Trials", "n").formula.startswith("cbind(ticks, n - ticks)")


@pytest.mark.parametrize(("menu", "choice"), [("Family", "gamma"), ("Link", "log")])
def test_a_link_takes_the_place_of_a_transform(drive, menu, choice):
    driver = drive("log(mass) ~ flipper").click(menu, choice)
    assert driver.formula == "mass ~ flipper" and "not log(mass)" in driver.screen["root"]["notice"]
    assert driver.act("undo").formula == "log(mass) ~ flipper"


def test_a_typed_transform_goes_too_but_not_a_sum_of_columns(drive, ticks):
    assert drive("log1p(ticks) ~ slope", data=ticks).click("Family", "poisson").formula == "ticks ~ slope"
    assert drive("I(ticks + tries) ~ slope", data=ticks).click("Family", "poisson").formula.startswith("I(ticks +")


def test_the_weights_do_not_weigh_themselves(drive, ticks):
    assert drive("slope ~ humidity", data=ticks, weights="tries").click("Response", "tries").fit.spec.weights is None


def test_firths_method_never_goes_in_silence(drive, separated):
    driver = drive("big ~ island", data=separated, family="binomial", firth=True)
    with pytest.raises(lmw.ModelError, match="firth=False"):
        driver.explorer.model.update(link="probit")
    assert "Firth's method is off" in driver.click("Link", "probit").screen["root"]["notice"]
    cured = driver.click("Use Firth's logistic regression").fit
    assert (cured.link.name, cured.spec.firth) == ("logit", True)


def test_a_quasi_search_shows_its_deviances(drive, ticks):
    driver = drive("ticks ~ humidity + slope + habitat", data=ticks, family="quasipoisson")
    start = driver.fit.deviance
    driver.tab("Select").click("Run the search").settle()
    assert driver.one(label="Path")["headings"][-1] == "deviance"
    assert driver.table("Path")[0][-1] == fixed(start, 1)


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


def test_a_separated_term_has_no_inflation_factor(drive, separated):
    driver = drive("big ~ island + flipper", data=separated, family="binomial")
    model = driver.explorer.model
    assert list(model.vif()["gvif"].isna()) == [True, False]
    assert "adj. VIF" not in driver.text() and "VIF" in driver.text()
    assert "separated" in [text.get_text() for text in model.plot.vif().axes[0].texts]
    assert not driver.tab("ANOVA").settle().error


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


@pytest.mark.parametrize(
    ("formula", "options", "advice"),
    [
        (RATES, {"family": "poisson"}, "A quasi-Poisson or negative binomial family allows for that."),
        ("cbind(ticks, tries - ticks) ~ 1", {"family": "binomial"}, "A quasi-binomial family allows for that."),
        ("share ~ slope", {"family": "binomial", "weights": "metres"}, "use the quasi-binomial family."),
        ("I(slope > 10) ~ slope", {"family": "binomial"}, "Firth's method gives finite estimates."),
    ],
)
def test_notes_advise_in_words_that_suit_the_menus_and_python(drive, ticks, formula, options, advice):
    driver = drive(formula, ticks, **options).settle()
    [note] = [note for note in driver.explorer.model.notes if advice in note]
    assert note in driver.text() and not re.search(r"\w=", note)


def subsets_of(driver):
    return driver.tab("Select").act("set", "search kind", "subsets")


def test_subsets_of_a_family_are_ranked_and_loaded(drive, ticks):
    model = lmw.glm(RATES + " + slope", ticks, family="negative_binomial")
    driver = subsets_of(drive(model).act("set", "ranking", "adj_r2"))
    assert [option[0] for option in driver.one(label="Search by")["options"]] == ["aic", "aicc", "bic"]
    assert driver.one(label="Search by")["value"] == "aicc"
    assert "the limit is 4,096 models" in driver.text()
    driver.click("Search by", "bic").click("Lock slope").click("Run the search").settle()
    expected = model.subsets("bic", keep="slope")
    assert driver.one(label="Best models")["headings"][1:] == ["BIC", "Δ", "Weight", "Pseudo-R²"]
    assert [(row[0], row[1], row[4]) for row in driver.table("Best models")] == [
        (" + ".join(row.terms), fixed(row.bic, 1), fixed(row.pseudo_r2, 3)) for row in expected.itertuples()
    ]
    loaded, by_hand = driver.act("load", "", 1).explorer.model, model.submodel(expected.iloc[1])
    assert (repr(loaded), loaded.notes) == (repr(by_hand), by_hand.notes)
    assert "offset(log(metres))" in loaded.formula and "ranked number 2" in " ".join(loaded.notes)


def test_subsets_outlast_a_change_of_kind(drive, ticks):
    driver = subsets_of(drive("ticks ~ humidity + habitat", ticks)).click("Search by", "adj_r2")
    driver.click("Run the search").settle().click("Family", "poisson").settle()
    assert "changed the family" in driver.text() and driver.one(label="Best models")["headings"][-1] == "Adj. R²"
    assert driver.click("Run the search").settle().one(label="Best models")["headings"][1] == "AICc"


def test_subsets_are_left_out_where_they_cannot_be_ranked(drive, ticks):
    quasi = drive(RATES, ticks, family="quasipoisson")
    for driver in (quasi, drive("mass ~ flipper + (1 | island)")):
        assert "All subsets" not in json.dumps(subsets_of(driver).settle().screen)
        assert "subsets" in driver.act("search", "subsets").error


def test_too_many_subsets_are_refused_with_the_limit(drive, ticks, monkeypatch):
    monkeypatch.setattr(limits, "REFITTED_SUBSETS", 4)
    driver = subsets_of(drive(RATES + " + slope", ticks, family="poisson")).click("Run the search").settle()
    assert "too many subsets" in driver.text() and "limit is 4 models" in driver.text()
    assert len(driver.click("Lock slope").click("Run the search").settle().table("Best models")) == 4


def test_a_search_of_subsets_can_be_cancelled(drive, ticks, monkeypatch):
    driver, has_begun = subsets_of(drive(RATES, ticks, family="poisson")).settle(), threading.Event()

    def endless(*_):
        has_begun.set()
        while True:
            checkpoint()

    monkeypatch.setattr(Generalized, "refit", endless)
    driver.click("Run the search").send(kind="poll", serial=driver.screen["serial"])
    assert has_begun.wait(30)
    driver.act(*driver.one(text="Searching…")["cancel"])
    assert driver.state.search is None and not driver.explorer._channel._deferred.is_busy


def test_a_search_of_subsets_is_stored(drive, ticks, tmp_path):
    options = {"family": "poisson", "store": tmp_path / "work.json"}
    first = subsets_of(drive(RATES + " + slope", ticks, **options)).click("Run the search").settle()
    table, notes = first.table("Best models"), first.act("load", "by size", 1).explorer.model.notes
    first.explorer.close()
    again = drive(RATES + " + slope", ticks, **options).settle()
    assert (again.table("Best models"), again.explorer.model.notes) == (table, notes)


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


def previews_of(driver):
    """The text of each ΔAIC and p, or None while it is awaited."""
    return [node["text"] for node in nodes(driver.screen["root"]["sidebar"], type="awaited")]


def test_slow_previews_come_one_by_one_and_hold_up_no_click(drive, ticks, monkeypatch):
    together = previews_of(drive(RATES, ticks, family="poisson").settle())
    turns, work_out = threading.Semaphore(0), preview._moves

    def in_turn(*arguments):
        while not turns.acquire(timeout=0.001):
            checkpoint()
        return work_out(*arguments)

    monkeypatch.setattr(cost, "of_refitting", lambda fit: cost.UNBOUNDED)
    monkeypatch.setattr(preview, "_moves", in_turn)
    driver = drive(RATES, ticks, family="poisson")
    for awaited in range(previews_of(driver).count(None), 0, -2):
        assert previews_of(driver).count(None) == awaited
        assert not driver.act("set", "level", "0.9").error
        turns.release()
        deadline = time.monotonic() + 30
        while previews_of(driver).count(None) == awaited:
            assert time.monotonic() < deadline
            driver.send(kind="poll", serial=driver.screen["serial"])
            time.sleep(0.002)
    assert previews_of(driver) == together and len(together) > 6


def test_more_slow_previews_than_a_fit_keeps_results_all_arrive(drive, monkeypatch):
    monkeypatch.setattr(cost, "of_refitting", lambda fit: cost.UNBOUNDED)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 55))).add_prefix("x")
    driver = drive("I(x0 > 0) ~ x1", frame, family="binomial").settle()
    assert len([text for text in previews_of(driver) if text]) == 2 * 54


def test_frequencies_are_not_offered_as_a_predictor(drive, penguins):
    table = penguins.groupby(["sex", "species", "island"], observed=True).size().reset_index(name="birds")
    driver = drive("sex ~ species", table, family="binomial")
    assert driver.find(label="birds")
    assert not driver.act("weights", "birds").find(label="birds") and driver.find(label="island")


def test_predictions_are_called_rates_and_marginal_effects_counts(drive, ticks):
    driver = drive(RATES, ticks, family="poisson")
    driver.tab("Predict")
    assert driver.one(label="Units of the prediction")["options"][0][1] == "ticks per metres"
    assert driver.one(label="Units of the effects")["options"][0][1] == "ticks"
    assert "each at its own metres" in driver.text() and "per day" not in driver.text()
    assert "at 0" in driver.one(type="figures")["caption"] and "at 0" not in driver.text()


def test_a_difference_on_the_links_scale_is_headed_so(drive):
    driver = drive("mass ~ flipper + sex", family="gamma", link="inverse")
    driver.tab("Groups")
    assert "Difference in 1 / mean" in driver.one(label="Pairwise comparisons")["headings"]
    assert "Tukey's method" not in driver.text()
