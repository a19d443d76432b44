import re
import sys
from dataclasses import replace

import numpy as np
import pytest

import lmwidgets as lmw
from lmwidgets.explorer.views import TABS
from tests.explorer.saved_page import SavedPage, unpacked


def archive(path):
    return unpacked(path.read_text(encoding="utf-8"))


@pytest.fixture
def saved(tmp_path):
    def save(explorer, **options):
        return SavedPage(explorer.to_html(tmp_path / "page.html", **options).read_text(encoding="utf-8")).check()

    return save


def test_the_page_keeps_to_its_budget(drive, tmp_path):
    driver = drive()
    before = driver.state
    path = driver.explorer.to_html(tmp_path / "page.html", max_mb=0.25)
    assert 200_000 < path.stat().st_size <= 250_000
    assert driver.state is before
    with pytest.raises(lmw.ModelError, match="max_mb"):
        driver.explorer.to_html(path, max_mb=0.01)


def test_the_page_holds_no_column_that_it_does_not_offer(drive, penguins, tmp_path):
    frame = penguins.assign(patient=["Secret A", "Secret B"] * 172)
    stored = archive(drive(data=frame, predictors=["sex"]).explorer.to_html(tmp_path / "page.html", max_states=40))
    assert b"female" in stored
    assert not re.search(rb"patient|Secret|island|Biscoe|bill_depth", stored)


def test_without_predictor_controls_only_the_model_is_in_the_page(drive, tmp_path):
    explorer = drive(views=["ancova", "pairs"], controls=["reference"]).explorer
    assert not re.search(rb"island|bill_depth|female", archive(explorer.to_html(tmp_path / "page.html")))


def test_the_page_holds_nothing_of_other_widgets_or_other_rows(drive, penguins, tmp_path):
    frame = penguins.set_axis(penguins["island"] + " bird " + penguins.index.astype(str))
    whole = drive(data=frame, subset="year < 2008 and bill_length < 46").click("bill_depth").click("Undo")
    small = drive(whole.explorer, views=["ancova", "pairs"], controls=["options"], predictors=["island"])
    stored = archive(small.explorer.to_html(tmp_path / "page.html", max_states=20, labels=True))
    assert b"Torgersen bird 0" in stored
    assert not re.search(rb"bill_depth|bird 100", stored)


@pytest.fixture
def patients(penguins):
    ward = ["Secret A", "Secret A", "Secret B", "Secret B"] * 86
    frame = penguins.assign(salary=penguins["year"].mask(penguins.index % 50 == 7), ward=ward)
    return frame.rename(index="Patient {}".format)


def test_by_default_the_page_holds_the_visited_columns_and_no_labels(drive, patients, tmp_path, capsys):
    options = {"exclude": ["Patient 5"], "complete": ["salary"], "reference": {"ward": "Secret B"}}
    driver = drive(data=patients, **options).click("sex").click("Undo").act("set", "pairs by", "ward")
    path = driver.explorer.to_html(tmp_path / "page.html", max_states=60)
    assert path == tmp_path / "page.html"
    stored = archive(path)
    assert all(part in stored for part in (b"female", b"Design matrix", b"lmw.explore"))
    assert driver.table("Coefficients")[1][1].encode() in stored
    assert not re.search(rb"Patient|salary|\bward\b|Secret|island|bill_depth", stored)
    assert "columns species, flipper, mass, sex, and no row labels" in capsys.readouterr().out


@pytest.mark.parametrize(
    "search",
    [
        lambda model: model.step(criterion="p", p_enter=1e-5, p_remove=1e-4),
        lambda model: model.submodel(["flipper", "species"]),
        lambda model: (
            model.screen_vif(1.2).update("mass ~ flipper").step(scope="~ . + species + ward", criterion="bic")
        ),
    ],
)
def test_the_page_tells_of_a_search_without_the_columns_that_it_rejected(drive, patients, tmp_path, search):
    searched = search(lmw.lm("mass ~ flipper + species + ward + salary", patients))
    assert not re.search("ward|salary", searched.formula)
    stored = archive(drive(searched).tab("Report").explorer.to_html(tmp_path / "page.html", max_states=12))
    assert b"optimistic" in stored and b"lmw.explore" in stored
    assert not re.search(rb"salary|\bward\b", stored)


def test_labels_go_in_on_request(drive, patients, tmp_path, capsys):
    stored = archive(drive(data=patients).explorer.to_html(tmp_path / "page.html", labels=True, max_states=3))
    assert b"Patient 17" in stored and b"salary" not in stored
    assert "and the row labels" in capsys.readouterr().out


@pytest.mark.parametrize("most", [1, 2, 7, 25])
def test_every_click_has_its_way_back_wherever_the_page_runs_out(drive, saved, most):
    page = saved(drive("mass ~ flipper * species", predictors=["sex"]).explorer, max_states=most)
    assert len(page.screens) == most


def test_separate_slopes_go_back_to_parallel_lines(drive, saved):
    page = saved(drive().explorer, max_states=25)
    for mode in ("separate", "means"):
        assert page.click("Lines", mode).formula != "mass ~ flipper + species"
        assert page.click("Lines", "parallel").at == 0


def test_every_visited_state_is_in_the_page_however_small(drive, saved):
    clicks = [
        ("sex",),
        ("Transform of flipper", "center"),
        ("Coding of species", "helmert"),
        ("t and limits",),
        ("Response", "bill_depth"),
    ]
    driver = drive()
    for click in clicks:
        driver.click(*click)
    driver.tab("ANOVA").act("set", "anova", "3").act("formula", "year ~ island")
    driver.act("pick", 3, False).act("exclude")
    driver.explorer._channel.session.move_to(driver.state.with_setting("tab", "Model"))
    page = saved(driver.explorer, max_states=1)
    assert list(page.visited)[-2:] == ["year ~ island", "year ~ island (1 excluded)"]
    page.at = page.visited["mass ~ flipper + species"]
    for click in clicks:
        page.click(*click)
    page.act("set", "tab", "ANOVA").act("set", "anova", "3")
    assert page.formula == "bill_depth ~ center(flipper) + species + sex"


def test_models_come_before_tabs_and_menus(drive, saved):
    page = saved(drive(predictors=["sex", "bill_length", "bill_depth"]).explorer, max_states=100)
    assert len(set(page.models)) > 50
    assert sum(screen["tab"] == "Demos" for screen in page.screens) < 35
    assert {screen["tab"] for screen in page.screens} == set(page.screens[0]["tabs"])


def test_the_advice_of_box_cox_is_within_reach(saved):
    views = ["coefficients", "partial_residuals", "residuals", "box_cox"]
    controls = ["formula", "stats", "history", "response", "transform", "rows"]
    page = saved(
        lmw.explore("volume ~ girth + height", lmw.datasets.trees(), views=views, controls=controls), max_states=100
    )
    page.click("Transform of girth", "log").click("Transform of height", "log").act("set", "tab", "Diagnostics")
    assert page.click("Use the log").formula == "log(volume) ~ log(girth) + log(height)"


def test_a_search_runs_in_a_page(saved):
    full = lmw.lm("biomass ~ .", lmw.datasets.ecology())
    page = saved(lmw.explore(full, views=["search"], controls=["formula"]), max_states=30)
    assert page.click("Run the search").click("Go to the end").formula == full.step().formula


@pytest.mark.parametrize("view", [view for views in TABS.values() for view in views])
def test_no_view_alone_saves_an_empty_page(drive, saved, view):
    saved(drive(views=[view]).explorer, max_states=2)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("mass ~ flipper + species + offset(log(bill_length))", {"cluster": "island"}),
        ("count ~ flipper + species + offset(log(bill_length))", {"family": "poisson"}),
        ("sex ~ flipper + species", {"family": "binomial"}),
        ("mass ~ flipper + species + (1 | island)", {}),
    ],
)
def test_no_view_of_any_kind_of_model_holds_other_columns_or_labels(drive, saved, patients, formula, options):
    random = np.random.default_rng(0)
    frame = patients.assign(count=random.poisson(4, len(patients)), salary=987_654 + random.random(len(patients)))
    secret_frame = frame  # the name that Copy code would give
    driver = drive(lmw.explore(formula, secret_frame, exclude=["Patient 5"], **options))
    driver.explorer.selection = ["Patient 7"]
    driver.explorer.keep("hidden", driver.explorer.model.update(". ~ . + salary"))
    driver.explorer.keep("shown")
    for key, value in {"pairs by": "ward", "against": "salary", "by": "ward", "open table": True}.items():
        driver.act("set", key, value)
    driver.act("set", "file report", "md").act("set", "scope", "all").act("search", "step")
    tabs = driver.screen["root"]["tabs"]
    for tab in tabs:
        driver.act("set", "tab", tab)
    driver.explorer._channel.session.move_to(replace(driver.state, resumable=driver.state))
    page = saved(driver.explorer, max_states=1)
    assert {screen["tab"] for screen in page.screens} == set(tabs)
    assert not re.search(rb"Patient|salary|\bward\b|Secret|secret_frame|bill_depth|987,?65\d\b|Resume", page.bytes)

    # The page is the same byte for byte where the other columns and the labels are others, so it tells nothing of them.
    others = frame.assign(salary=frame["salary"].to_numpy()[::-1], bill_depth=1.0).rename(index=str.upper)
    twins = [lmw.explore(formula, data, exclude=[data.index[5]], **options) for data in (frame, others)]
    first, second = (saved(twin, max_states=len(tabs)).bytes for twin in twins)
    assert first == second


def test_a_page_that_cannot_be_written_says_why_at_once(drive, tmp_path):
    explorer = drive().explorer
    with pytest.raises(lmw.ModelError, match="no folder"):
        explorer.to_html(tmp_path / "missing" / "page.html")
    with pytest.raises(lmw.ModelError, match="max_states"):
        explorer.to_html(tmp_path / "page.html", max_states=0)


def test_progress_shows_in_a_terminal_but_not_in_a_log(drive, saved, capsys, monkeypatch):
    saved(drive().explorer, max_states=2)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    saved(drive().explorer, max_states=2)
    assert re.fullmatch(r"(\rWriting the page: \d+%)+\r +\r", capsys.readouterr().err)
