import numpy as np
import pandas as pd
import polars
import pytest

import lmwidgets as lmw
from lmwidgets.explorer.store import recovery
from tests.explorer.driver import Driver


@pytest.fixture
def run_cell(drive):
    """Opens an explorer before a stand-in for the browser's storage, which is `run_cell.runs`."""

    def keep(message):
        others = {run: text for run, text in run_cell.runs.items() if run not in (message["run"], *message["replaces"])}
        run_cell.runs = {message["run"]: message["text"]} | others

    def run_cell(*arguments, **options):
        if arguments or options:  # these stand for edits to the cell, which only an editor knows to be the same one
            for earlier in opened:
                earlier.explorer._keeper.finish()
        opened.append(drive(*arguments, **options))
        opened[-1].explorer.send = keep
        opened[-1].send(kind="earlier work", runs=run_cell.runs)
        return opened[-1]

    opened, run_cell.runs = [], {}
    return run_cell


def test_resume_brings_back_the_work_and_can_be_undone(run_cell):
    run_cell().click("sex").act("keep").click("year")
    driver = run_cell()
    assert driver.formula == "mass ~ flipper + species"
    assert driver.click("island").act("keep").click("Resume").formula == "mass ~ flipper + species + sex + year"
    kept = {name: model.terms[-1] for name, model in driver.explorer.models.items()}
    assert kept == {"Model 1": "sex", "Model 1 (new)": "island"}
    assert not driver.find(label="Resume")
    assert driver.click("Undo").formula == "mass ~ flipper + species + island"
    assert driver.click("Undo").click("Undo").formula == "mass ~ flipper + species + sex"


def test_resume_brings_back_a_link_an_event_and_firths_method(run_cell):
    probit = run_cell().click("Response", "sex").click("Event", "female").click("Link", "probit").act("keep")
    firth = probit.click("Link", "logit").act("firth", True)
    driver = run_cell().click("Resume")
    assert [driver.one(label=name)["value"] for name in ("Family", "Link", "Event")] == ["binomial", "logit", "female"]
    assert driver.one(label="Firth's method")["checked"]
    pd.testing.assert_frame_equal(driver.explorer.model.coefficients(), firth.explorer.model.coefficients())
    kept = driver.explorer.models["Model 1"]._fit
    assert (kept.link.name, kept.outcome, kept.spec.firth) == ("probit", "sex = female", False)
    assert driver.click("Undo").fit.spec.is_least_squares


def test_resume_brings_back_a_family_and_its_exposure(run_cell):
    cell = "ticks ~ humidity + habitat", lmw.datasets.ticks()
    first = run_cell(*cell).click("Family", "negative_binomial").click("Exposure", "metres")
    expected = first.explorer.model.coefficients()
    driver = run_cell(*cell).click("Resume")
    assert [driver.one(label=name)["value"] for name in ("Family", "Exposure")] == ["negative_binomial", "metres"]
    pd.testing.assert_frame_equal(driver.explorer.model.coefficients(), expected)


def test_work_that_was_passed_over_stays_within_reach(run_cell):
    run_cell().click("sex").act("keep")
    run_cell().tab("Coding")
    run_cell().click("year")
    driver = run_cell().click("Resume")
    assert driver.formula.endswith("year")
    driver.explorer._keeper.finish()
    assert driver.click("Resume").formula.endswith("sex")
    assert run_cell().click("Resume").explorer.models.keys() == {"Model 1"}
    assert len(run_cell.runs) <= 2


def test_only_work_that_suits_is_offered(run_cell, drive, penguins):
    run_cell().click("sex")
    assert not run_cell(data=penguins[:300]).find(label="Resume")
    assert not run_cell(predictors=["year"]).find(label="Resume")
    assert run_cell(predictors=["sex"]).click("Resume").formula.endswith("sex")
    driver = drive()
    driver.send(kind="earlier work", runs={"a": "{", "b": 3, "c": "[]"})
    assert "no earlier work" in driver.act("resume").error


def test_a_long_history_gives_way_to_the_model(run_cell, monkeypatch):
    monkeypatch.setattr(recovery, "_LARGEST_COPY", 2500)
    first = run_cell()
    for row in range(30):
        first.act("pick", row, False).act("exclude")
    driver = run_cell().click("Resume")
    assert driver.state.spec.excluded.count == 30 and 1 < len(driver.state.past) < 30


def test_storage_that_fails_is_told(run_cell):
    driver = run_cell().click("sex")
    driver.send(kind="cannot store")
    assert "store=" in driver.click("year").one(text="Not saved")["hint"]
    driver.send(kind="can store")
    assert not driver.find(text="Not saved")


def copied(source, **variables):
    """The code that the header offers for the explorer `ex` in this source, and the explorer that it opens."""
    namespace = {"lmw": lmw, **variables}
    exec(source, namespace)
    code = Driver(namespace["ex"]).settle().one(type="copy", text="Copy code")["content"]
    if "Put your frame" not in code:
        exec(code.replace("lmw.explore(", "ex = lmw.explore("), variables)
    return code, namespace["ex"], variables.get("ex")


@pytest.mark.parametrize(
    "source",
    [
        "ex = lmw.explore('mass ~ sex', birds, exclude=[1], views=['ancova'], controls=['formula'], height=400)",
        "ex = lmw.explore(birds, predictors=['sex'])",
        "ex = lmw.explore(lmw.lm('mass ~ sex + year', birds).step())",
        "ex = lmw.explore('mass ~ sex', birds, subset=birds.mass > 4000)",
        "ex = lmw.explore(lmw.explore('mass ~ sex', birds), views=['Coding'])",
        "def show(frame): return lmw.explore('mass ~ sex', frame)\nex = show(birds)",
    ],
)
def test_copied_code_runs_as_pasted(penguins, source):
    code, first, second = copied(source, other=penguins[:99], birds=penguins)
    assert "birds" in code
    pd.testing.assert_frame_equal(second.model.coefficients(), first.model.coefficients())
    assert second._channel.layout == first._channel.layout


def test_a_frame_with_no_name_is_written_as_it_was_given(penguins, tmp_path):
    def in_a_file(source):
        (path := tmp_path / f"cell{len(source)}.py").write_text(source)
        return compile(source, str(path), "exec")

    code, _, pasted = copied(in_a_file("ex = lmw.explore('mass ~ sex', birds.dropna())"), birds=penguins)
    assert "birds.dropna()" in code and pasted._fit.table.length == 333
    code, *_ = copied(in_a_file("ex = lmw.explore('mass ~ sex', birds.assign(key='secret'))"), birds=penguins)
    assert "secret" not in code and "Put your frame" in code


def test_code_that_lists_many_rows_does_not_hold_up_the_click(drive):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60_000, 2)), columns=["y", "x"])
    driver = drive("y ~ x", frame, exclude=range(2000))
    assert driver.one(text="Copy code")["off"]
    assert "*range(0, 2000)" in driver.settle().one(text="Copy code")["content"]
    assert "too long" in drive("y ~ x", frame, exclude=range(0, 60_000, 2)).settle().one(text="Copy code")["off"]


@pytest.mark.parametrize(("predictors", "columns"), [(None, 100), (["x7"], 3)])
def test_a_lazy_frame_is_collected_twice(drive, monkeypatch, predictors, columns):
    names = [f"x{at}" for at in range(100)]
    lazy = polars.LazyFrame(np.random.default_rng(0).normal(size=(200, 100)), schema=names)
    widths, run = [], lmw.data.snapshot._Lazy._run
    monkeypatch.setattr(
        lmw.data.snapshot._Lazy, "_run", lambda self, names: widths.append(len(names)) or run(self, names)
    )
    drive("x0 ~ x1", lazy, predictors=predictors).settle()
    assert widths == [2, columns]


@pytest.mark.parametrize("height", [50, "600px", True, float("nan")])
def test_a_height_is_in_pixels(drive, height):
    assert drive(height=500).screen["root"]["height"] == 500
    with pytest.raises(lmw.ModelError, match="pixels"):
        drive(height=height)
