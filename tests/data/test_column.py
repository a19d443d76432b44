import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import lmwidgets as lmw
from lmwidgets.data.column import Labels, Numbers, typed


def values(series):
    column = typed("v", pd.Series(series))
    assert isinstance(column, Numbers)
    return column.take(slice(None)).tolist()


def labels(series):
    column = typed("v", pd.Series(series))
    assert isinstance(column, Labels)
    return column.levels, column.codes.tolist()


@pytest.mark.parametrize("dtype", ["float16", "Int8", "UInt64", "Float32", "int64[pyarrow]", "double[pyarrow]", object])
def test_numbers_of_any_dtype_keep_their_gaps(dtype):
    np.testing.assert_array_equal(values(pd.Series([1, None, 3], dtype=dtype)), [1, np.nan, 3])


@pytest.mark.parametrize("gap", [None, pd.NA, pd.NaT, np.nan])
@pytest.mark.parametrize("kind", [float, Decimal])
def test_objects_that_are_numbers(kind, gap):
    np.testing.assert_array_equal(values(pd.Series([kind(1), gap, kind(3)], dtype=object)), [1, np.nan, 3])


def test_big_endian_numbers_can_be_a_factor():
    assert typed("v", pd.Series(np.array([10, 2, 10], ">f8"))).labels.levels == ("2", "10")


@pytest.mark.parametrize("dtype", [object, "string", "string[pyarrow]"])
def test_text_sorts_without_regard_to_case_and_loses_its_padding(dtype):
    cells = pd.Series(["b ", "Aa", "\ufeffb", " ", None, "C\xa0", "aa"], dtype=dtype)
    assert labels(cells) == (("Aa", "aa", "b", "C"), [2, 0, 2, -1, -1, 3, 1])


def test_composed_and_decomposed_accents_are_one_label():
    assert labels(["\xe9", "e\u0301"]) == (("\xe9",), [0, 0])


def test_categoricals_keep_their_order():
    categorical = pd.Categorical(["low", "high"], ["low", "mid", "high"])
    arrow = pd.arrays.ArrowExtensionArray(pa.array(categorical))
    assert labels(categorical) == labels(arrow) == (("low", "mid", "high"), [0, 2])


def test_intervals_sort_by_value():
    assert labels(pd.arrays.IntervalArray.from_tuples([(10, 15), (5, 10)]))[0] == ("(5, 10]", "(10, 15]")


@pytest.mark.parametrize("dtype", [object, "boolean", "bool[pyarrow]"])
def test_booleans_are_factors(dtype):
    assert labels(pd.Series([True, None, False], dtype=dtype)) == (("False", "True"), [1, -1, 0])


@pytest.mark.parametrize(
    "dates",
    [
        pd.to_datetime(["1970-01-03", None]),
        pd.to_datetime(["1970-01-03 01:00", None]).tz_localize("Europe/Paris"),
        pd.PeriodIndex(["1970-01-03", None], freq="D"),
        pd.to_timedelta([48, None], unit="h"),
        [datetime.date(1970, 1, 3), None],
        pd.array([datetime.date(1970, 1, 3), None], dtype="date32[pyarrow]"),
    ],
)
def test_dates_count_in_days(dates):
    np.testing.assert_array_equal(values(dates), [2, np.nan])


def test_dates_from_centuries_ago():
    day = datetime.date(1500, 3, 1)
    assert values([day]) == [(day - datetime.date(1970, 1, 1)).days]
    assert typed("v", pd.Series([day])).labels.levels == ("1500-03-01",)


def test_dates_are_written_and_compared_in_their_own_zone():
    days = pd.date_range("2024-03-01", periods=3, tz="Asia/Tokyo").repeat(2)
    frame = pd.DataFrame({"y": [1, 2, 4, 3, 7, 5], "day": days})
    model = lmw.lm("y ~ factor(day)", frame, subset="day >= '2024-03-02'", reference={"day": days[-1]})
    assert model.coefficients()["estimate"].to_dict() == pytest.approx(
        {"Intercept": 6, "factor(day)[T.2024-03-02]": -2.5}
    )


@pytest.mark.parametrize(("cells", "named"), [([[1], [2]], "lists"), ([1j, 2j], "complex"), ([10**400, 1], "Rescale")])
def test_other_objects_are_refused(cells, named):
    with pytest.raises(lmw.ModelError, match=named):
        typed("v", pd.Series(cells, dtype=object))
