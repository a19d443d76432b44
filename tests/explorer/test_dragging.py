"""What if, least squares by hand and "adjusted for", as the browser drives them."""

import pickle

import pytest

import lmwidgets as lmw
from benchmarks.common import simulated
from tests.explorer.test_nodes import INTERFACE_OF, check

STUDENTS = lmw.datasets.study_hours()
VIEWS = ["what_if", "by_hand", "adjusted_for"]


def numbers(driver, label, column):
    return [float(row[column].replace("−", "-").replace(",", "")) for row in driver.table(label)]


def test_a_dragged_point_changes_the_screen_and_nothing_else(drive, tmp_path):
    data = STUDENTS.copy()
    driver = drive("score ~ hours", data, views=["what_if"])
    explorer, model = driver.explorer, driver.explorer.model
    explorer.save(tmp_path / "before.json")
    driver.act("choose_point", 3).act("drag_point", 3, 22.0, 95.0)
    edited = data.copy()
    edited.loc[3, ["hours", "score"]] = 22.0, 95.0
    truth = lmw.lm("score ~ hours", edited)
    assert numbers(driver, "What-if coefficients", 2) == pytest.approx(truth.coefficients()["estimate"], rel=1e-3)
    row = truth.observations().loc[3]
    assert numbers(driver, "What-if row", 2) == pytest.approx([22, 95, row["leverage"], row["cooks_d"]], rel=5e-3)
    assert "your data and model are unchanged" in driver.text()

    explorer.save(tmp_path / "after.json")
    assert (tmp_path / "after.json").read_bytes() == (tmp_path / "before.json").read_bytes()
    assert explorer.model is model
    assert data.equals(STUDENTS)
    assert not driver.state.has_work
    assert pickle.loads(pickle.dumps(driver.state)) == driver.state
    assert driver.click("Put it back").table("What-if coefficients")[1][2] == ""


def test_the_axes_hold_still_and_the_point_outlasts_a_new_predictor(drive):
    driver = drive("score ~ hours", STUDENTS, views=["what_if"])
    backdrop = driver.one(key="what-if/0")["plot"]
    assert driver.act("drag_point", 3, 22.0, 95.0).one(key="what-if/0")["plot"] == backdrop
    assert numbers(driver.click("course"), "What-if row", 2)[:2] == [22, 95]
    assert driver.click("Formula", "hours ~ score").table("What-if coefficients")[1][2] == ""


def test_a_row_that_is_left_out_cannot_be_moved(drive):
    driver = drive(lmw.lm("score ~ hours", STUDENTS, exclude=[3]), views=["what_if"])
    for position in (3, -1, 120):
        assert "not in the model" in driver.act("drag_point", position, 5.0, 5.0).error


def test_a_line_by_hand_settles_and_the_total_splits(drive):
    driver, model = drive("score ~ hours", STUDENTS, views=["by_hand"]), lmw.lm("score ~ hours", STUDENTS)
    explained, residual = model.anova()["sum_sq"]
    assert float(driver.table("Your line")[0][1].replace(",", "")) == pytest.approx(explained + residual, abs=1)
    left, right = driver.one(key="squares/0")["grips"]["handles"]
    driver.act("drag_line", 0, 0.0, 80.0).act("drag_line", 1, 0.0, 50.0)
    line = 80 - 30 * (STUDENTS["hours"] - left["x"]) / (right["x"] - left["x"])
    assert numbers(driver, "Your line", 1)[0] == pytest.approx(((STUDENTS["score"] - line) ** 2).sum(), abs=1)
    driver.click("Squares", "least")
    assert numbers(driver, "Your line", 1) == pytest.approx([residual, -1.562, 85.61], rel=1e-3)
    driver.click("Squares", "split")
    assert numbers(driver, "Sums of squares", 1) == pytest.approx([explained + residual, explained, residual], abs=1)
    assert "no longer has" in driver.act("drag_line", 2, 0.0, 1.0).error


def test_the_slope_turns_from_alone_into_the_coefficient(drive):
    driver = drive("score ~ hours + course", STUDENTS, views=["adjusted_for"])
    assert [row[1] for row in driver.table("Slopes by step")] == ["−1.562", "", ""]
    assert driver.click("Next step").click("Next step").table("Slopes by step")[2][1] == "1.863"
    assert driver.click("Next step").one(type="figures")["figures"][0]["title"] == "Added variable: slope 1.863"


MODELS = {
    "mean": lambda data: lmw.lm("mass ~ 1", data),
    "cells": lambda data: lmw.lm("mass ~ species * island", data),
    "curves": lambda data: lmw.lm(
        "log(mass) ~ ns(flipper, df = 3) * sex + log(bill_length)", data, weights="bill_depth"
    ),
    "logs": lambda data: lmw.lm("sqrt(mass) ~ 0 + log(flipper) + bill_depth + offset(bill_length)", data),
    "moderator": lambda data: lmw.lm("mass ~ flipper * bill_depth", data, cluster="island"),
    "events": lambda data: lmw.glm("sex ~ mass + species", data, family="binomial"),
    "counts": lambda data: lmw.glm("mass ~ species + offset(log(flipper))", data, family="negative_binomial"),
    "mixed": lambda data: lmw.lmer("mass ~ flipper + sex + (1 | species)", data),
    "large": lambda _: lmw.lm("y ~ x1 + x2 + g", simulated(20_000)),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("view", VIEWS)
def test_every_kind_of_model_is_served_or_told_why_not(drive, penguins, view, name):
    driver = drive(MODELS[name](penguins), views=[view]).settle()
    if view == "by_hand" and name in ("events", "counts", "mixed"):
        assert not driver.find(type="figures")
        return
    if (view, name) == ("adjusted_for", "mean"):
        assert "Add a predictor" in driver.text()
        return
    if view == "what_if":
        [handle] = driver.act("choose_point", 0).one(key="what-if/0")["grips"]["handles"]
        assert driver.table("What-if row")[-1][1] == driver.table("What-if row")[-1][2]
        actions = [["drag_point", 0, handle["x"] * 1.01, handle["y"] * 0.3]]
    elif view == "by_hand":
        actions = [["drag_line", 0, 0, 1], *(["set", "squares", step] for step in ("least", "total", "split"))]
    else:
        actions = [["set", "adjusting", step] for step in ("y", "x", "added")]
    for action in actions:
        before = driver.find(type="figures")
        assert driver.act(*action).settle().find(type="figures") != before
        assert not driver.error
        assert not [node for node in driver.find(style="refusal") if node in driver.screen["root"]["cards"]]
        assert "no fit" not in driver.text()
        check(driver.find(type="figures")[0], INTERFACE_OF["figures"])
