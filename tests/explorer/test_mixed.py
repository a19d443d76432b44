"""Groupings and random slopes, by clicking."""

import base64
import json
import random
import re
import zlib

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.data.table import Table
from lmwidgets.explorer.short_formula import short_formula
from lmwidgets.fitting import fit_model
from tests.explorer.test_random_use import awkward, random_action
from tests.explorer.test_recovery import run_cell  # noqa: F401

SEEDLINGS = lmw.datasets.seedlings()
SLOPES = "height ~ week + (week | plant)"


@pytest.fixture
def grow(drive):
    return lambda formula=SLOPES, data=SEEDLINGS, **options: drive(formula, data, **options).settle()


@pytest.fixture
def plots():
    """Six blocks, each with plots numbered 1 to 3."""
    rng = np.random.default_rng(1)
    block, plot = np.divmod(np.arange(72) // 4, 3)
    y = rng.normal(0, 3, 6)[block] + rng.normal(0, 2, 18)[3 * block + plot] + rng.normal(size=72)
    return pd.DataFrame({"y": y, "x": rng.normal(size=72), "block": np.array(list("ABCDEF"))[block], "plot": plot + 1})


def test_a_least_squares_model_has_one_closed_line(grow):
    section = grow("height ~ week").one(title="Random effects")
    assert not section["open"] and not section["children"]


def test_a_factor_moves_to_the_groupings_and_back(grow):
    driver = grow("height ~ week * plant").act("set", "open random", True).click("Group by plant")
    assert driver.formula == "height ~ week + (1 | plant)"
    assert "week:plant went with it" in driver.text()
    assert driver.click("Random slope of week in plant").formula == SLOPES
    assert driver.click("Correlated effects in plant").formula == "height ~ week + (week || plant)"
    assert driver.click("plant").formula == "height ~ week + plant"
    assert driver.act("undo").click("Group by plant").formula == "height ~ week"
    assert "r2" in driver.fit.measures()


def test_only_predictors_that_vary_within_groups_are_offered_slopes(grow):
    driver = grow("height ~ week + fertiliser + (1 | plant) + (1 | bench)")
    assert not driver.find(label="Random slope of fertiliser in plant")
    assert driver.find(label="Random slope of fertiliser in bench")
    assert "24 groups, nested in bench" in driver.text()


@pytest.mark.parametrize("labels", [lambda n: n, lambda n: n + 2**60, lambda n: [f"S{each}" for each in n]])
def test_an_id_with_too_many_levels_for_a_factor_can_group(drive, labels):
    rng, subject = np.random.default_rng(0), np.arange(12_000) // 2
    frame = pd.DataFrame({"y": rng.normal(size=6000)[subject] + rng.normal(size=12_000), "id": labels(subject)})
    driver = drive("y ~ 1", frame.assign(row=[f"r{at}" for at in range(12_000)])).act("set", "open random", True)
    assert driver.find(text="group by it") or not driver.one(label="id")["off"]
    assert not driver.find(label="Group by row")
    assert driver.click("Group by id").settle().fit.groupings[0].count == 6000


def test_labels_that_recur_need_a_choice(drive, plots):
    driver = drive("y ~ x + (1 | block)", plots).click("Group by plot")
    assert "taken as crossed" in driver.screen["root"]["notice"]
    assert driver.click("Labels of plot", "block").formula == "y ~ x + (1 | block) + (1 | block:plot)"
    assert "18 groups, nested in block" in driver.text()
    assert driver.click("Labels of plot", "").formula == "y ~ x + (1 | block) + (1 | plot)"


def test_a_split_plot_keeps_its_fixed_factor(drive, plots):
    driver = drive("y ~ factor(plot) + (1 | block)", plots).click("Subgroups of block", "plot")
    assert driver.formula == "y ~ factor(plot) + (1 | block) + (1 | block:plot)"
    assert not driver.find(label="Random slope of plot in block")
    assert driver.tab("ANOVA").table("ANOVA")[0][3] in ("10", "10.0")


def test_random_slopes_follow_their_predictor(grow):
    driver = grow(data=SEEDLINGS.assign(week=SEEDLINGS["week"] + 1))
    previewed = next(node["text"] for node in driver.find(type="awaited") if "Dropping" in node["hint"])
    before = driver.fit.measures()["aic"]
    assert driver.click("week").formula == "height ~ 1 + (1 | plant)"
    assert float(previewed) == pytest.approx(driver.fit.measures()["aic"] - before, abs=0.51)
    assert driver.act("undo").act("transform", "week", "log").formula == "height ~ log(week) + (log(week) | plant)"
    assert driver.act("response", "week").formula == "week ~ 1 + (1 | plant)"


def test_robust_errors_give_way_and_are_then_off(grow):
    driver = grow("height ~ week", cluster="plant").act("grouping", "plant", True)
    assert "no longer robust" in driver.text()
    driver.act("set", "open errors", True)
    assert driver.one(label="Standard errors")["off"] and driver.one(label="Cluster errors by")["off"]


def test_another_family_cannot_be_grouped(drive):
    frame = SEEDLINGS.assign(height=SEEDLINGS["height"].round())
    driver = drive("height ~ week", frame, family="poisson").act("set", "open random", True)
    assert "Gaussian" in driver.one(label="Group by plant")["off"]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("height ~ week + (fertiliser | plant)", "never varies"),
        ("height ~ week + (1 | plnt)", "plant"),
        ("height ~ week + 1 | plant", "brackets"),
        ("height ~ plant + (1 | plant)", "fixed term"),
    ],
)
def test_bad_random_terms_keep_the_last_model(grow, formula, cause):
    driver = grow().act("formula", formula)
    assert cause in driver.error and driver.formula == SLOPES


def test_a_singular_fit_has_one_click_to_the_simpler_model(grow):
    driver = grow("height ~ week * fertiliser + (week | plant) + (week | bench)")
    assert "singular fit" in driver.text()
    driver.act(*driver.find(label="Drop the slope of week (bench)")[0]["action"])
    assert driver.formula.endswith("(week | plant) + (1 | bench)")
    assert "ingular" not in driver.text()


def test_groups_that_do_not_differ_can_be_dropped(drive):
    frame = pd.DataFrame({"y": np.tile([1.0, 2.0, 4.0], 6), "g": np.repeat(list("abcdef"), 3)})
    driver = drive("y ~ (1 | g)", frame).settle()
    assert driver.act(*driver.find(label="Drop g (g)")[0]["action"]).formula == "y ~ 1"


def test_the_variance_components_are_the_models(grow):
    driver = grow()
    assert [row[:4] for row in driver.table("Variance components")] == [
        ["plant", "Intercept", "14.03", "3.746"],
        ["plant", "week", "0.5722", "0.7565"],
        ["Residual", "", "3.091", "1.758"],
    ]
    assert [row[1] for row in driver.table("Shares of the variance")] == ["0.874", "0.410", "0.926"]


def test_the_caterpillar_selects_whole_groups(grow):
    driver = grow()
    selected = lambda: set(SEEDLINGS["plant"].iloc[driver.state.selection.positions()])  # noqa: E731
    driver.brush("caterpillar/0", -99, 99, 21.5, 23.5)
    assert selected() == {"P02", "P03"} and driver.state.selection.count == 8
    driver.act(*driver.one(key="caterpillar/1")["pick"], 0, False)
    assert selected() == {"P01"} and driver.state.selection.count == 8


def test_the_prediction_for_a_known_group_is_the_models(grow):
    driver = grow("height ~ week * fertiliser + (week | plant) + (1 | bench)").tab("Predict")
    driver.act("hold_typed", "week", "6").click("Group of plant to predict for", "P22").settle()
    row = SEEDLINGS[SEEDLINGS["plant"] == "P22"].head(1).assign(week=6)
    expected = driver.explorer.model.predict(row)["estimate"].iloc[0]
    assert float(driver.table("Prediction for a group")[0][1]) == pytest.approx(expected, abs=0.006)


def test_kept_models_are_cross_validated_on_the_same_groups(grow):
    driver = grow("height ~ week").act("keep").act("grouping", "plant", True).act("keep").tab("Select")
    errors = next(row[1:] for row in driver.table("Comparison") if "RMSE" in row[0])
    by_plant = lmw.lm("height ~ week", SEEDLINGS, cluster="plant").cross_validate()["rmse"]
    assert float(errors[0]) == pytest.approx(by_plant, abs=1e-3)


def test_a_predictor_alone_has_no_other_predictors_random_slope():
    alone = lmw.lmer("height ~ week + fertiliser + (week | plant)", SEEDLINGS).slopes_alone()["alone"]
    expected = lmw.lmer("height ~ fertiliser + (1 | plant)", SEEDLINGS).coefficients()["estimate"].iloc[1]
    assert alone.iloc[1] == pytest.approx(expected)


def test_a_worked_row_adds_its_groups_effects(grow):
    driver = grow().tab("Coding")
    assert f"that is {driver.explorer.model.predict(SEEDLINGS)['estimate'].iloc[1]:.5g}" in driver.text()


def test_a_store_brings_back_random_terms_and_their_history(grow, tmp_path):
    first = grow("height ~ week", store=tmp_path / "work.json")
    first.act("grouping", "plant", True).act("random_slope", "plant", "week", True).act("set", "pooling", "none")
    first.explorer.close()
    second = grow("height ~ week", store=tmp_path / "work.json")
    assert (second.formula, second.one(type="switch", label="Pooling")["value"]) == (SLOPES, "none")
    assert second.act("undo").formula == "height ~ week + (1 | plant)"


def test_resume_brings_back_random_terms(run_cell):  # noqa: F811
    run_cell("height ~ week", SEEDLINGS).act("grouping", "plant", True).act("random_slope", "plant", "week", True)
    assert run_cell("height ~ week", SEEDLINGS).click("Resume").formula == SLOPES


def test_a_saved_page_has_the_kinds_of_pooling(grow, tmp_path):
    driver = grow(views=["ancova", "random_effects"], controls=["options"])
    driver.explorer.to_html(tmp_path / "page.html", max_states=24)
    assert b'["set","pooling","none"]' in archive_of(tmp_path / "page.html")


def archive_of(path):
    encoded = re.search(r'octet-stream">([^<]*)', path.read_text(encoding="utf-8"))[1]
    return zlib.decompress(base64.b64decode(encoded)).replace(b"\\", b"")


def test_every_tab_shows_without_a_refusal(grow):
    driver = grow("height ~ week * fertiliser + (week | plant)")
    for tab in driver.screen["root"]["tabs"]:
        assert not [node["text"] for node in driver.tab(tab).find(style="refusal") if "interacts" not in node["text"]]


FORMULAS = [
    "y ~ x + (1 | site)", "y ~ x * g + (x | site)", "y ~ x + z + (x + z || site) + (1 | h)", "y ~ (1 | site / g)",
    "log(y) ~ log(x) + g + (log(x) | site)", "y ~ g + (g | site)", "y ~ z + (0 + x | site)", "y ~ when + (1 | dose)",
    "y ~ x * z + (z | site) + (1 | kind)", "y ~ poly(x, 2) + flag + (flag | site) + offset(z)", "y ~ x + (1 | id)",
]  # fmt: skip
OF_GROUPS = {"grouping", "random_slope", "correlate", "nest", "subgroups", "simplify", "make_fixed"}


def random_grouped_action(driver, rng):
    roll = rng.random()
    own = [
        action for action in driver.actions() if action[0] in OF_GROUPS or action[1:2] in (["pooling"], ["x"], ["by"])
    ]
    if roll < 0.1 or (roll < 0.5 and not driver.fit.formula.random):
        return ["formula", rng.choice(FORMULAS)]
    if roll < 0.2:
        return ["set", "tab", rng.choice(["Model", "Model", "Predict", "Diagnostics"])]
    if roll < 0.5 and own:
        kind = rng.choice(sorted({action[0] for action in own}))
        return rng.choice([action for action in own if action[0] == kind])
    return random_action(driver, rng)


def wander(driver, frame, rng, steps):
    for _ in range(steps):
        before, action = driver.state, random_grouped_action(driver, rng)
        driver.act(*action).settle()
        assert "fault in lmwidgets" not in json.dumps(driver.screen), (action, driver.formula)
        if driver.error:
            assert driver.state.model == before.model
        fit = driver.fit
        fresh = fit_model(Table(frame), fit.spec)
        assert driver.one(label="Formula")["value"] == short_formula(fresh)
        assert fit.measures()["aic"] == pytest.approx(fresh.measures()["aic"], abs=1e-3, nan_ok=True), driver.formula
        if fit.spec != before.spec and action[0] not in ("undo", "redo") and rng.random() < 0.2:
            assert driver.act("undo").fit.spec == before.spec
            assert driver.act("redo").settle().fit.spec == fit.spec


def awkward_groups(rows, seed):
    frame, rng = awkward(rows, seed), np.random.default_rng(seed)
    site = rng.integers(7, size=rows)
    return frame.assign(site=[f"<i>{at}" for at in site], y=frame["y"] * np.exp(rng.normal(0, 0.4, 7))[site])


@pytest.mark.parametrize(("rows", "seed"), [(30, 1), (90, 2)])
def test_random_clicks_on_random_terms_never_break_it(drive, rows, seed):
    frame = awkward_groups(rows, seed)
    wander(drive("y ~ x + g + (1 | site)", frame), frame, random.Random(seed), 25)
