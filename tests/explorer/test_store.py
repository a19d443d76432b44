import dataclasses
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pytest

import lmwidgets as lmw
from lmwidgets.explorer.state import State
from lmwidgets.explorer.store.models import PLAIN_OPTIONS
from lmwidgets.explorer.store.writer import VERSION
from lmwidgets.spec.spec import Spec

# Closing an explorer warns again of work that is not saved.
pytestmark = pytest.mark.filterwarnings("ignore:The last change is not saved")

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.json"


def written(driver):
    """Wait for the thread, without doing its work for it."""
    for thread in threading.enumerate():
        if thread.name == "lmwidgets" and not thread.daemon:
            thread.join()
    return driver


def work(state):
    return dataclasses.replace(state, notice="")


def test_every_field_is_stored_or_left_out_on_purpose():
    """A new field needs a place in the format. An option that the Spec holds under its own name has one already."""
    special = {"formula", "factors", "subset", "mask", "excluded", "search"}
    assert {field.name for field in dataclasses.fields(Spec)} == special | set(PLAIN_OPTIONS)
    stored = {"model", "previous", "past", "future", "trail", "kept", "drafts", "forms", "order", "settings"}
    passing = {"notice", "resumable", "unsaved", "point", "line"}
    assert {field.name for field in dataclasses.fields(State)} == stored | {"selection", "search"} | passing


def test_every_version_has_a_fixture():
    assert {path.stem for path in STORED.glob("*.json")} == {f"version-{n}" for n in range(1, VERSION + 1)}


def birds():
    """The frame of the fixtures. Neither it nor they may ever change."""
    return pd.concat([lmw.datasets.penguins()] * 4, ignore_index=True).rename(index="bird {}".format)


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_version_1_opens_whole(drive, path, order):
    shutil.copy(STORED / "version-1.json", path)
    frame = birds()
    driver = drive("mass ~ 1", frame[order], store=path)
    explorer, formula = driver.explorer, "mass ~ flipper + species + sex"

    def assert_same(model, *arguments, **options):
        expected = lmw.lm(arguments[0], frame, **options)
        assert model.formula == expected.formula
        pd.testing.assert_frame_equal(model.coefficients(), expected.coefficients(), rtol=1e-6)

    assert_same(explorer.model, formula, reference={"species": "Gentoo"}, exclude=["bird 5", "bird 9"], cov="HC3")
    assert sorted(explorer.selection) == ["bird 1", "bird 2"]
    assert list(explorer.models) == ["planned", "matrix", "merged", "masked", "searched"]
    kept, planned = explorer.models, {"G - A": {"Gentoo": 1, "Adelie": -1}}
    assert_same(kept["planned"], "log(mass) ~ species", contrasts={"species": planned}, weights="flipper")
    assert_same(kept["matrix"], "mass ~ species", contrasts={"species": [[1, 0], [0, 2], [-1, -2]]}, cluster="year")
    merged = {"merge": {"island": {"small": ["Dream", "Torgersen"]}}, "levels": {"island": ["small", "Biscoe"]}}
    assert_same(kept["merged"], "mass ~ island", **merged, subset="year > 2007", complete=["sex"])
    assert_same(kept["masked"], "mass ~ poly(flipper, 2)", subset=np.arange(len(frame)) >= 100)
    assert 'step(criterion="bic"' in kept["searched"].code("lmwidgets")
    state = driver.state
    assert (state.settings["level"], state.settings["tab"], state.search.kind) == ("0.9", "Coding", "vif")
    assert state.drafts["species"][0].weights["Adelie"] == "1/"
    assert [visit.n for visit in state.trail] == [1368, 1368, 1332, 1332, 1331, 1331, 1331]
    assert path.read_bytes() == (STORED / "version-1.json").read_bytes()
    assert driver.click("Redo").formula == formula + " + year"
    assert driver.click("bill_depth").formula.count("log(bill_depth)") == 1
    while driver.state.past:
        driver.click("Undo")
    assert driver.formula == "mass ~ flipper + species"


def test_clicks_are_written_and_opened(drive, path):
    driver = drive(store=path).click("sex").act("pick", 4, False).act("exclude").click("year").click("Undo")
    driver.act("keep").act("set", "level", "0.99").act("search", "step").tab("Select").act("load", "", 0)
    assert not written(driver).error
    assert work(drive("mass ~ 1", store=path).state) == work(driver.state)
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("seed", [0, 2])
def test_any_use_is_opened_as_it_was(drive, path, seed):
    driver, random = drive(), np.random.default_rng(seed)
    for _ in range(4):
        driver.tab(str(random.choice(["Model", "Coding", "Select"])))
        for _ in range(12):
            actions = driver.actions()
            driver.act(*actions[random.integers(len(actions))])
        driver.explorer.save(path)
        assert work(drive(store=path).state) == work(driver.state)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("sex ~ mass", {"family": "binomial", "event": "female", "firth": True}),
        ("sex ~ ns(mass, df=3)", {"family": "binomial", "link": "probit"}),
        ("mass ~ species + offset(log(flipper))", {"family": "quasipoisson"}),
        ("mass ~ C(species, Sum) + relevel(island, 'Dream')", {}),
    ],
)
def test_other_kinds_of_model(drive, path, formula, options):
    first = drive(formula, store=path, **options)
    assert work(drive("mass ~ 1", store=path).state) == first.state


LABELS = {
    "integers": lambda n: np.arange(n) * 3 - 7,
    "text": lambda n: [f'é "{at}' for at in range(n)],
    "floats": lambda n: np.arange(n) / 7,
    "times": lambda n: pd.date_range("2024-10-26", periods=n, freq="h", tz="Europe/Paris"),
    "nested": lambda n: pd.MultiIndex.from_arrays([np.arange(n) // 2, ["a", "b"] * (n // 2)]),
    "mixed": lambda n: [1, "1", *range(2, n)],
}


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("rows", [3, 1100])
def test_rows_survive_sorting(drive, path, kind, rows):
    frame = birds()
    labels = LABELS[kind](len(frame))
    frame.index = pd.Index(labels, dtype=object) if isinstance(labels, list) else labels
    first = drive(data=frame, exclude=frame.index[:rows], store=path).explorer
    first.selection = frame.index[1 : rows + 1]
    second = drive("mass ~ 1", frame.sort_values("mass").assign(extra=1), store=path).explorer
    pd.testing.assert_frame_equal(second.model.coefficients(), first.model.coefficients())
    assert set(second.selection) == set(first.selection)


def test_the_same_values_in_another_form_are_the_same_data(drive, path, penguins):
    penguins = penguins.assign(flipper=penguins["flipper"] / 7)
    drive(data=penguins, store=path).explorer.selection = [3]
    penguins.to_csv(path.with_suffix(".csv"), index=False)
    for frame in (pd.read_csv(path.with_suffix(".csv")), polars.from_pandas(penguins).lazy()):
        assert list(drive(data=frame, store=path).explorer.selection) == [3]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda frame: frame.drop(columns="species"), "no column 'species'"),
        (lambda frame: frame[:300], "344 rows, where this frame has 300"),
        (lambda frame: frame.assign(mass=frame["mass"] + (frame.index == 7)), "values of 'mass' differ"),
        (lambda frame: frame.sort_values("mass", ignore_index=True), "numbers its rows differently"),
    ],
)
def test_other_data_are_refused(drive, path, penguins, change, named):
    drive(exclude=[4], store=path)
    before = path.read_bytes()
    with pytest.raises(lmw.ModelError, match=named):
        drive("mass ~ 1", change(penguins), store=path)
    with pytest.raises(lmw.ModelError, match=named):
        drive("mass ~ 1", change(penguins)).explorer.save(path)
    assert path.read_bytes() == before


def test_corrected_data_can_be_used_as_the_message_says(drive, path, penguins):
    drive(exclude=[4], store=path)
    lines = path.read_text().splitlines()
    path.write_text("\n".join(line for line in lines if not line.strip().startswith('"data"')))
    with pytest.raises(lmw.ModelError, match="does not have: 4"):
        drive(data=penguins[5:], store=path)
    assert drive("mass ~ 1", penguins[:300], store=path).fit.n == 297


def edited(**changes):
    return lambda text: json.dumps(json.loads(text) | changes)


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "a,b\n1,2\n", "not an explorer's file"),
        (lambda text: '{"cells": []}', "not a file that an explorer wrote"),
        (edited(version=VERSION + 1), "newer"),
        (edited(model="gone"), "'gone' is missing"),
        (edited(undo=[3]), "damaged"),
        (lambda text: text.replace('"formula"', '"prior": 1, "formula"'), "option 'prior'"),
        (lambda text: text.replace("~ flipper", "~ __import__('os').remove('work.json')"), "no function"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(drive, path, spoil, named):
    drive().explorer.save(path)
    path.write_text(spoiled := spoil(path.read_text()))
    with pytest.raises(lmw.ModelError, match=named):
        drive(store=path)
    with pytest.raises(lmw.ModelError, match=named):
        drive().explorer.save(path)
    assert path.read_text() == spoiled


def places_in(value):
    for key in value if isinstance(value, dict) else range(min(len(value), 2)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


def test_a_wrong_value_anywhere_gives_a_model_error_or_does_no_harm(path):
    document, frame = json.loads((STORED / "version-1.json").read_text()), birds()
    for at, (holder, key) in enumerate(list(places_in(document))):
        right, holder[key] = holder[key], [None, -1, "x", [[]], {"x": {}}][at % 5]
        path.write_text(json.dumps(document))
        holder[key] = right
        try:
            lmw.explore("mass ~ 1", frame, store=path, views=["coefficients"], controls=[]).close()
        except lmw.ModelError as error:
            assert path.name in str(error)


def test_a_file_cannot_put_code_into_an_export(drive, path, penguins):
    drive(lmw.lm("mass ~ flipper + year", penguins).step()).explorer.save(path)
    text = path.read_text()
    for honest in ('"step"', '"direction"'):
        path.write_text(text.replace(honest, '"print(1)"'))
        with pytest.raises(lmw.ModelError):
            drive(store=path)


def test_a_setting_that_is_no_longer_declared_is_skipped(drive, path):
    drive().explorer.save(path)
    path.write_text(edited(settings={"gone": 1, "anova": "17", "level": "0.9"})(path.read_text()))
    assert drive(store=path).state.settings == {"level": "0.9"}


def test_running_the_cell_again_hands_the_file_over(drive, path):
    first = drive(store=path).click("sex")
    second = drive(store=path)
    assert second.formula == "mass ~ flipper + species + sex"
    assert "newer explorer" in written(first.click("year")).one(text="Not saved")["hint"]
    written(second.click("island"))
    assert drive(store=path).formula == "mass ~ flipper + species + sex + island"


def test_a_file_that_someone_else_changed_is_not_overwritten(drive, path):
    driver = drive(store=path)
    path.write_text("mine")
    assert "has changed that file" in written(driver.click("sex")).text()
    with pytest.warns(UserWarning, match="not saved"):
        driver.explorer.keep("a")
    assert path.read_text() == "mine"


def test_a_failed_write_is_told_and_the_next_makes_up_for_it(drive, path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    driver, before = drive(store=path), path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in written(driver.click("sex")).text()
    assert path.read_bytes() == before and os.listdir(path.parent) == [path.name]
    assert not written(driver.click("year")).find(text="Not saved")
    assert drive(store=path).formula == driver.formula


def test_a_model_on_other_data_does_not_replace_the_work(drive, path):
    driver = drive(store=path).click("sex")
    with pytest.warns(UserWarning, match="other data"):
        written(driver).explorer.model = lmw.lm("height ~ left_leg", lmw.datasets.legs())
    assert drive(store=path).formula == "mass ~ flipper + species + sex"


@pytest.mark.parametrize("name", ["absent/work.json", ".", 3])
def test_a_bad_path_is_refused_at_once(drive, tmp_path, name):
    with pytest.raises(lmw.ModelError):
        drive(store=tmp_path / name if isinstance(name, str) else name)


def test_it_is_written_where_there_are_no_threads(drive, path, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    drive(store=path).click("sex")
    assert "species + sex" in path.read_text()


def test_the_last_click_is_written_before_python_exits(path):
    script = f"""import lmwidgets as lmw
explorer = lmw.explore("mass ~ flipper", lmw.datasets.penguins(), store={str(path)!r})
explorer._receive(None, {{"kind": "act", "numbers": [1], "actions": [["predictor", "sex", True]]}}, [])"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert "flipper + sex" in path.read_text()
