import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.plots.scenes.profiler import profiler
from lmwidgets.stats import prediction
from lmwidgets.stats.values import describe_value, describe_values, read_number, rounded

NOISE = np.random.default_rng(0).normal(size=60)
COLUMNS = {
    "years": np.repeat([2007, 2007, 2008, 2008, 2009, 2007], 10),
    "fractions": NOISE / 3,
    "far from zero": 1e6 + NOISE / 100,
    "large": (NOISE * 1e5).round(),
    "tiny": NOISE * 1e-9,
    "single precision": (NOISE + 5).astype("float32"),
    "days": pd.date_range("2024-01-01", periods=60, freq="D"),
    "days in a zone": pd.date_range("2024-03-01", periods=60, freq="D", tz="America/Los_Angeles"),
    "hours": pd.date_range("2024-01-01", periods=60, freq="7h", tz="Asia/Kolkata"),
    "durations": pd.to_timedelta(np.arange(60) * 7, "h"),
}


def fit_on(x):
    return lmw.lm("y ~ x", pd.DataFrame({"x": x, "y": NOISE[::-1]}))._fit


@pytest.mark.parametrize("kind", COLUMNS)
def test_the_profiler_uses_the_value_that_it_shows(kind):
    fit = fit_on(COLUMNS[kind])
    spread = fit.sample.spread("x")
    dragged = [rounded(fit, "x", value) for value in np.linspace(spread.low, spread.high, 23)]
    for value in [prediction.profile(fit).settings["x"], *dragged]:
        assert read_number(fit, "x", describe_value(fit, "x", value)) == value


def test_whole_columns_get_whole_values():
    assert prediction.profile(fit_on(COLUMNS["years"])).settings["x"] == 2008
    fit = fit_on(COLUMNS["days in a zone"])
    assert describe_value(fit, "x", prediction.profile(fit).settings["x"]) in ("2024-03-30", "2024-03-31")


def test_a_value_does_not_read_as_another():
    fit = fit_on(COLUMNS["years"])
    assert describe_values(fit, "x", [2007.6, 2008, 2008.00000312345]) == ["2007.6", "2008", "2008.000003"]
    assert len(set(describe_values(fit, "x", [2007.612345678, 2007.612345679]))) == 2
    fit = fit_on(COLUMNS["days"])
    assert describe_value(fit, "x", read_number(fit, "x", "2024-01-05 13:30")).startswith("2024-01-05 13:30")


@pytest.mark.parametrize("kind", ["years", "fractions", "days"])
def test_the_profilers_axis_stays_still_under_a_drag_at_its_edge(kind):
    fit = fit_on(COLUMNS[kind])

    def limits(value):
        profile = prediction.profile(fit, {"x": describe_value(fit, "x", value)})
        return profiler(fit, profile, ["x"], 0.95).panels[0].x.limits

    low, high = limits(fit.sample.spread("x").low)
    assert limits(rounded(fit, "x", high)) == limits(rounded(fit, "x", low)) == (low, high)
    typed = rounded(fit, "x", high + 3 * (high - low))
    wider = limits(typed)
    assert wider[1] >= typed and limits(rounded(fit, "x", wider[1])) == wider
