import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from lmwidgets import ModelError
from lmwidgets.data.column import typed
from lmwidgets.data.table import Table

ZONE = "America/Los_Angeles"
NUMBERS = typed("v", pd.Series([1.0]))
DURATIONS = typed("v", pd.Series(pd.to_timedelta([1], unit="D")))
NAIVE = typed("v", pd.Series(pd.to_datetime(["2024-01-13"])))
HOURS = pd.Series(pd.date_range("2024-11-03", periods=5, freq="h", tz=ZONE))  # 01:00 comes twice
ZONED = typed("v", HOURS)


@pytest.mark.parametrize(
    ("given", "value"),
    [
        (" −2.5", -2.5),
        ("1.2e−5", 1.2e-5),
        ("12,345.5", 12345.5),
        ("12,345", 12345),
        ("1 234,5", 1234.5),
        ("1.234,5", 1234.5),
        ("0,125", 0.125),
        (Decimal("2.50"), 2.5),
        (np.int8(3), 3),
    ],
)
def test_numbers_as_people_type_them(given, value):
    assert NUMBERS.read(given) == value


@pytest.mark.parametrize("given", [1.5, "1.5", "36 hours", "1 days 12:00:00", datetime.timedelta(hours=36)])
def test_durations_count_days(given):
    assert DURATIONS.read(given) == 1.5


@pytest.mark.parametrize(
    "given",
    [
        *("2024-01-13", "2024/1/13", "13/01/2024", "1/13/2024", "13.01.2024", "13 Jan 2024", "January 13th, 2024"),
        *("2024-01-13T00:00", "20240113", datetime.date(2024, 1, 13), datetime.datetime(2024, 1, 13)),
        *(pd.Timestamp("2024-01-13"), np.datetime64("2024-01-13"), pd.Period("2024-01-13")),
    ],
)
def test_a_date_is_in_its_columns_zone(given):
    assert NAIVE.read(given) == 19735
    assert ZONED.read(given) == 19735 + 8 / 24


@pytest.mark.parametrize(
    ("column", "given", "named"),
    [
        (NUMBERS, "1,234", "comma"),
        (NUMBERS, "abc", "numbers"),
        (NUMBERS, np.nan, "finite"),
        (NUMBERS, None, "numbers"),
        (NUMBERS, np.timedelta64(1, "D"), "numbers"),
        (NUMBERS, datetime.date(2024, 1, 1), "numbers"),
        (DURATIONS, "1,5 h", "durations"),
        (NAIVE, "03/04/2024", "day or the month"),
        (NAIVE, "03/04/24", "dates"),
        (NAIVE, "2024-13-01", "dates"),
        (NAIVE, "today", "dates"),
        (NAIVE, "12:30", "dates"),
        (NAIVE, pd.NaT, "finite"),
        (NAIVE, "2024-01-13 12:00+02:00", "no time zone"),
        (ZONED, "2024-01-13 12:00 PST", "dates"),
        (ZONED, "2024-01-13 12:00 UTC+2", "dates"),
        (ZONED, "2024-11-03 01:30", "twice"),
    ],
)
def test_what_is_unreadable_names_the_column(column, given, named):
    with pytest.raises(ModelError, match=f"'v'.*{named}"):
        column.read(given)


@pytest.mark.parametrize(
    "series",
    [HOURS, HOURS.astype(object), HOURS - HOURS[0], pd.Series([-1e-7, 1e22]), pd.Series([datetime.date(1500, 3, 1)])],
)
def test_what_is_described_reads_back(series):
    column = typed("v", series)
    assert [column.read(column.describe(value)) for value in column.stored] == pytest.approx(column.stored, rel=1e-14)


@pytest.mark.parametrize("series", [HOURS, HOURS.astype("category"), HOURS + pd.Timedelta("1ms")])
def test_a_level_is_found_from_its_moment_in_any_zone(series):
    labels = typed("v", series).labels
    assert [labels.level(moment.tz_convert("Asia/Tokyo")) for moment in series] == list(labels.levels)


@pytest.mark.parametrize(
    "new",
    [
        ["2024-11-03 03:00", None],
        ["3 Nov 2024 3am", " "],
        ["2024-11-03T11:00Z", None],
        pd.to_datetime(["2024-11-03 03:00", None]),
        pd.to_datetime(["2024-11-03 11:00", None], utc=True),
        pd.Series([datetime.datetime(2024, 11, 3, 3), None], dtype=object),
    ],
)
def test_new_times_are_read_as_the_old_ones(new):
    column = Table({"v": new}, like=Table({"v": HOURS}))["v"]
    np.testing.assert_array_equal(column.take(slice(None)), [ZONED.stored[-1], np.nan])
    assert column.labels.levels == ZONED.labels.levels[-1:]


def test_new_labels_are_spelled_as_the_old_ones():
    old = Table({"flag": [True, False], "dose": pd.Categorical([0.5, 2.0]), "x": [1.0, 2.0]})
    new = Table({"flag": ["TRUE"], "dose": ["0.50"], "x": ["−3"]}, like=old)
    assert new["flag"].take(slice(None)) == 1
    assert new["dose"].levels[new["dose"].codes[0]] == "0.5"
    assert new["x"].take(slice(None)) == -3
