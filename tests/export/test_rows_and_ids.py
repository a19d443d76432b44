"""Exported code names the same rows in a sorted frame, and keeps long IDs apart."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lmwidgets as lmw
from lmwidgets.export.reopen import explore_call
from tests.export.cases import ROWS, make_frame
from tests.export.running import R_READER, check_python, check_r, reopened, run_r

FRAME = make_frame()[["y", "x", "z", "g", "many"]]
AT = np.arange(ROWS)
DAYS = pd.date_range("2024-01-01", periods=ROWS)
INDEXES = {
    "default": pd.RangeIndex(ROWS),
    "shuffled": pd.Index(AT * 7 % ROWS),
    "integers": pd.Index(99_990 + AT),
    "negative": pd.Index(AT - 5),
    "text": pd.Index([f'it\'s "{at}"' for at in AT]),
    "floats": pd.Index(AT / 4),
    "days": DAYS,
    "hours": pd.date_range("2024-01-01", periods=ROWS, freq="h"),
    "zoned": pd.date_range("2024-03-01", periods=ROWS, tz="Europe/Oslo"),
    "dates": pd.Index([datetime.date(2024, 1, 1) + datetime.timedelta(int(at)) for at in AT]),
    "months": pd.period_range("2020-01", periods=ROWS, freq="M"),
    "pairs": pd.MultiIndex.from_product([list("abc"), range(ROWS // 3)]),
    "panel": pd.MultiIndex.from_product([list("abc"), DAYS[: ROWS // 3]]),
}
CHOICES = {
    "excluded": {"exclude_positions": [0, 7, 8, 9, 10, 50]},
    "few": {"subset": AT % 3 == 0, "exclude_positions": [3]},
    "most": {"subset": AT % 9 > 0},
    "both": {"subset": "scale(z) < 1", "exclude_positions": [1, 2]},
}
LABELLED = "read.csv(file, check.names = FALSE, row.names = 1)"
each_index = pytest.mark.parametrize("index", INDEXES)


def models_on(index):
    data = FRAME.set_axis(INDEXES[index])
    return data, [lmw.lm("y ~ x + g", data, **choice) for choice in CHOICES.values()]


@each_index
def test_python_and_the_explorer_find_the_rows_in_a_sorted_frame(index):
    data, models = models_on(index)
    by_x = data.sort_values("x")
    for model in models:
        used, scope = set(model.observations().index), {"data": by_x}
        exec(model.code("python"), scope)
        assert set(scope["fit"].resid.index) == used
        again = eval(model.code("lmwidgets"), {"lmw": lmw, "data": by_x}).model
        assert set(again.observations().index) == used


def test_r_finds_the_rows_in_a_sorted_frame(rscript, tmp_path):
    runs = []
    for index in INDEXES:
        data, models = models_on(index)
        data.sort_values("x").to_csv(tmp_path / f"{index}.csv")
        for model in models:
            recipe = [line[2:] for line in model.code("r").splitlines() if line.startswith("# data <-")]
            runs.append((model, tmp_path / f"{index}.csv", f"data <- {R_READER}; {recipe[0]}" if recipe else LABELLED))
    FRAME.to_csv(tmp_path / "bare.csv", index=False)
    sorted_in_r = f"data <- {R_READER}; data[order(data$x), ]"
    runs += [(model, tmp_path / "bare.csv", sorted_in_r) for model in models_on("default")[1]]
    for (model, *_), answer in zip(runs, run_r(runs, tmp_path), strict=True):
        check_r(model, answer)


def test_r_stops_where_the_labels_were_lost(rscript, tmp_path):
    FRAME.sort_values("x").to_csv(tmp_path / "bare.csv", index=False)
    indexes = [INDEXES["default"], INDEXES["text"], pd.Index(AT + 2), pd.Index(AT // 2)]
    models = [lmw.lm("y ~ x", FRAME.set_axis(index), exclude_positions=[7]) for index in indexes]
    for answer in run_r([(model, tmp_path / "bare.csv", R_READER) for model in models], tmp_path):
        assert answer.startswith("error") and "labels" in answer


@pytest.mark.parametrize("data", [FRAME.set_axis(AT // 2), pl.from_pandas(FRAME)], ids=["repeated", "polars"])
def test_rows_without_labels_go_by_position(data):
    model = lmw.lm("y ~ x", data, **CHOICES["few"])
    assert "by position" in model.code("lmwidgets")
    assert reopened(model, data)._fit.spec == model._fit.spec


def test_the_explore_call_takes_the_frames_name_and_the_widgets_options():
    fit = lmw.lm("y ~ x", FRAME, subset=AT > 0, exclude=[4])._fit
    assert "".join(explore_call(fit, "birds", views=["ancova"], presentation=True).split()) == (
        'lmw.explore("y~x",birds,subset=~birds.index.isin([0]),exclude=[4],views=["ancova"],presentation=True)'
    )


def long_id_models():
    codes = pd.Series(AT % 6)
    columns = [
        10**17 + codes,
        2 * 10**15 + codes,
        (10**17 + codes).astype("Int64").mask(AT == 4),
        (10**17 + codes).astype(str).astype("category"),
        codes.map(dict(enumerate(["1.1", "1.10", "7", "07", "2", "3"]))).astype("category"),
    ]
    for ids in columns:
        data = FRAME.assign(id=ids)
        first = ids[0] if pd.api.types.is_integer_dtype(ids) else repr(ids[0])
        yield data, lmw.lm("y ~ x + factor(id)", data, reference={"id": ids[2]})
        yield data, lmw.lm("y ~ x", data, cluster="id")
        yield data, lmw.lm("y ~ x", data, subset=f"id != {first}")
        yield data, lmw.lm("y ~ x + factor(id)", data, subset=f"id not in [{first}]")


def test_python_keeps_long_ids_apart():
    for data, model in long_id_models():
        check_python(model, data)
        assert reopened(model, data)._fit.spec == model._fit.spec


def test_r_keeps_long_ids_apart_or_says_why_not(rscript, tmp_path):
    runs = []
    for at, (data, model) in enumerate(long_id_models()):
        data.to_csv(tmp_path / f"{at}.csv", index=False)
        as_told = 'read.csv(file, colClasses = c(id = "character"))' if "colClasses" in model.code("r") else R_READER
        runs += [(model, tmp_path / f"{at}.csv", reader) for reader in (as_told, R_READER)]
    for (model, _, reader), answer in zip(runs, run_r(runs, tmp_path), strict=True):
        if reader == R_READER and "colClasses" in model.code("r"):
            assert "values of id would merge" in answer
        else:
            check_r(model, answer)


@pytest.mark.parametrize("language", ["python", "r"])
def test_a_long_id_that_is_also_a_number_is_refused(language):
    model = lmw.lm("y ~ I(id / 1e17 * x)", FRAME.assign(id=10**17 + AT % 6), cluster="id")
    with pytest.raises(lmw.ModelError, match="both as an ID and as a number"):
        model.code(language)
