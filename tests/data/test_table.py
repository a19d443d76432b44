import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lmwidgets as lmw
from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.data.usability import usability

FORMULA = "mass ~ flipper + species + sex + long + day"


@pytest.fixture
def mixed(penguins):
    return penguins.assign(
        species=pd.Categorical(penguins["species"], ["Gentoo", "Adelie", "Chinstrap"], ordered=True),
        long=(penguins["bill_length"] > 45).astype("boolean").mask(penguins.index == 7),
        day=pd.Timestamp("2020-01-01", tz="Europe/Oslo") + pd.to_timedelta(penguins.index % 17, unit="D"),
    )


def as_polars(frame):
    return pl.from_pandas(frame).cast({"species": pl.Enum(list(frame["species"].cat.categories))})


@pytest.mark.parametrize(
    "convert",
    [
        as_polars,
        lambda frame: as_polars(frame).lazy(),
        lambda frame: as_polars(frame).cast({"sex": pl.Categorical, "flipper": pl.Int128}),
        lambda frame: as_polars(frame).to_arrow(),
        pa.Table.from_pandas,
        pa.RecordBatch.from_pandas,
        lambda frame: frame.convert_dtypes(),
        lambda frame: pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype),
        dict,
    ],
)
def test_every_kind_of_table_gives_the_same_model(mixed, convert):
    subset = "day >= '2020-01-03'"
    expected = lmw.lm(FORMULA, mixed, subset=subset).coefficients()
    pd.testing.assert_frame_equal(lmw.lm(FORMULA, convert(mixed), subset=subset).coefficients(), expected)


def test_polars_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import lmwidgets as lmw, polars as pl\n"
        "frame = pl.DataFrame({'y': [1, 3, 6, 8, 0], 'g': ['a', 'a', 'b', 'b', None]})\n"
        "print(*lmw.lm('y ~ g', frame).coefficients().estimate.round(6))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["2.0", "5.0"]


def test_a_model_keeps_a_snapshot(penguins):
    model, expected = lmw.lm("mass ~ 1", penguins), lmw.lm("mass ~ flipper", penguins).fit_stats()
    penguins.loc[:, "flipper"] = 0.0
    assert model.update(". ~ flipper").fit_stats().equals(expected)


@pytest.mark.parametrize("header", [7, "a b", "in", ".", "np.pi", "a\n`b\\", " padded ", ("a", "b"), datetime.date.min])
def test_any_header_survives_the_formula(penguins, header):
    frame = penguins[["mass", "flipper"]].set_axis(pd.Index(["y", header], tupleize_cols=False), axis=1)
    model = lmw.lm("y ~ .", frame)
    again = lmw.lm(f"y ~ I(1 * {model.terms[0]})", frame)
    assert again.fit_stats()["r2"] == pytest.approx(lmw.lm("mass ~ flipper", penguins).fit_stats()["r2"])


@pytest.mark.parametrize(
    ("data", "named"),
    [
        ("file.csv", "read_csv"),
        (pd.DataFrame({"y": [], "x": []}), "empty"),
        ({"y": [1, 2], "x": [1]}, "one length"),
        (pd.DataFrame([[1, 2, 3]], columns=["y", "x", "x"]), "More than one"),
        (pa.table([[1], [2], [3]], names=["y", "x", "x"]), "share a name"),
        (pd.DataFrame({"y": [1], "x": [2]}).set_index("x"), "reset_index"),
        (pd.DataFrame({"y": [1], "X": [2]}), "Did you mean 'X'"),
    ],
)
def test_unusable_data_is_named(data, named):
    with pytest.raises(lmw.ModelError, match=named):
        lmw.lm("y ~ x", data)


def test_columns_that_cannot_serve_say_why():
    rows = np.arange(60)
    columns = {"id": rows, "x": rows, "name": [f"n{row}" for row in rows], "one": 1, "gap": np.nan, "far": np.inf}
    table = Table(pd.DataFrame(columns))
    reasons = [usability(table, name).reason for name in columns]
    assert reasons == ["ID", "", "ID or free text", "constant", "empty", "infinite values"]


def test_row_sets_are_equal_whatever_their_length():
    first, second = RowSet.from_positions([1, 20]), RowSet.from_positions([1, 3])
    assert first - RowSet.from_positions([20]) == RowSet.from_mask(np.arange(99) == 1)
    assert (first | second).positions().tolist() == [1, 3, 20]
    assert not second - second
