from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lmwidgets as lmw
from lmwidgets.data.table import Table

Y = [1.0, 3, 10, 12, 30, 32, 99]


def pandas(dtype, kind=int):
    return lambda ids: pd.DataFrame({"y": Y, "id": pd.Series([at and kind(at) for at in ids], dtype=dtype)})


def polars(dtype):
    return lambda ids: pl.DataFrame({"y": Y, "id": pl.Series(ids, dtype=pl.Int128).cast(dtype)})


@pytest.fixture(
    params=[
        (10**17, pandas("Int64")),
        (2**53, pandas("int64[pyarrow]")),
        (2**63 + 5, pandas("UInt64")),
        (-(10**17), pandas(object)),
        (10**22, pandas(object)),
        (10**22, pandas(object, Decimal)),
        (10**17, lambda ids: {"y": Y, "id": ids}),
        (10**17, lambda ids: pa.table({"y": Y, "id": ids})),
        (10**22, lambda ids: pa.table({"y": Y, "id": pa.array(ids, pa.decimal128(30))})),
        (10**17, polars(pl.Int64)),
        (2**63 + 5, polars(pl.UInt64)),
        (10**22, polars(pl.Int128)),
    ]
)
def case(request):
    first, make = request.param
    return first, make([first, first, first + 1, first + 1, first + 2, first + 2, None])


def test_levels_and_predictions(case):
    first, frame = case
    model = lmw.lm("y ~ factor(id)", frame, reference={"id": first + 1})
    expected = {"Intercept": 11, f"factor(id)[T.{first}]": -9, f"factor(id)[T.{first + 2}]": 20}
    assert model.coefficients().estimate.to_dict() == pytest.approx(expected)
    for new in ([first + 2, first + 1], [str(first + 2), str(first + 1)]):
        assert list(model.predict({"id": new}).estimate) == pytest.approx([31, 11])
    assert lmw.lm(f"y ~ relevel(factor(id), {first + 1})", frame).coefficients().estimate.iloc[0] == pytest.approx(11)


@pytest.mark.parametrize(
    ("subset", "mean"),
    [
        ("id != {0}", 21),
        ("id == '{1}'", 11),
        ("{1} < id", 31),
        ("id in [{0}, {2}, 0.5]", 16.5),
        ("is.na(id) | id == {0}", 103 / 3),
    ],
)
def test_subsets(case, subset, mean):
    first, frame = case
    model = lmw.lm("y ~ 1", frame, subset=subset.format(first, first + 1, first + 2))
    assert model.coefficients().estimate.item() == pytest.approx(mean)


def test_remainders(case):
    first, frame = case
    model = lmw.lm("y ~ 1", frame, subset=f"id %% 2 == {(first + 1) % 2}")
    assert model.coefficients().estimate.item() == pytest.approx(11)


def test_identities_are_exact_and_gaps_stay_gaps(case):
    column = Table(case[1])["id"]
    assert list(pd.factorize(column.identities(slice(6)))[0]) == [0, 0, 1, 1, 2, 2]
    assert list(column.missing) == list(np.isnan(column.take(slice(None)))) == [False] * 6 + [True]
