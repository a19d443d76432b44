import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lmwidgets as lmw
from lmwidgets.data.table import Table

RNG = np.random.default_rng(0)
COLUMNS = {name: RNG.normal(size=30) for name in ("y", "x", "z", "*")} | {"g": list("abc") * 10}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
@pytest.mark.parametrize("clone", [lambda table: pickle.loads(pickle.dumps(table)), copy.deepcopy])
def test_a_table_is_copied_without_its_cache(make, clone):
    table = Table(make(COLUMNS))
    table.remember("key", lambda: "cannot be pickled")
    assert table["g"].levels == ("a", "b", "c")
    again = clone(table)
    assert again.has_data_of(table) and again.recall("key") is None


def test_a_lazy_frame_is_run_once_for_the_columns_in_use():
    runs = []

    def watched(name):
        return pl.col(name).map_batches(lambda column: runs.append(name) or column, return_dtype=pl.Float64)

    model = lmw.lm("y ~ x + g", pl.LazyFrame(COLUMNS).with_columns(watched("x"), watched("z")))
    assert model.coefficients().equals(lmw.lm("y ~ x + g", COLUMNS).coefficients())
    assert runs == ["x"]


def test_later_columns_line_up_though_the_rows_come_in_another_order():
    shuffled = pl.LazyFrame(COLUMNS).map_batches(
        lambda frame: frame[RNG.permutation(len(frame))], projection_pushdown=False
    )
    larger = lmw.lm("y ~ g", shuffled).update(". ~ . + x").update(". ~ . + `*`")
    pd.testing.assert_frame_equal(larger.coefficients(), lmw.lm("y ~ g + x + `*`", COLUMNS).coefficients())


def test_a_changed_file_is_not_mixed_with_the_old_one(tmp_path):
    path = tmp_path / "data.csv"
    pl.DataFrame(COLUMNS).write_csv(path)
    model = lmw.lm("y ~ x", pl.scan_csv(path))
    pl.DataFrame(COLUMNS).with_columns(pl.col("y") + 1).write_csv(path)
    with pytest.raises(lmw.ModelError, match="no longer gives the rows"):
        model.update(". ~ . + z")
    assert model.update(". ~ 1").coefficients().estimate.item() == pytest.approx(COLUMNS["y"].mean())


def test_an_empty_lazy_frame_is_refused():
    with pytest.raises(lmw.ModelError, match="empty"):
        lmw.lm("y ~ x", pl.LazyFrame(COLUMNS).head(0))
