import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import lmwidgets as lmw


def test_profile_equals_r(judged):
    model, r = judged
    if r["formula"].startswith("mass ~ 0 + flipper"):
        with pytest.raises(lmw.ModelError, match="needs an intercept"):
            model.box_cox()
        return
    table = model.box_cox()
    np.testing.assert_allclose(table["log_lik"].loc[[-2, -1.2, -0.4, 0.4, 1.2, 2]], r["log_lik"], 1e-3, 2e-3)
    assert [table.attrs[key] for key in ("best", "conf_low", "conf_high")] == pytest.approx(r["powers"], abs=1.1e-3)


@pytest.mark.parametrize(
    ("power", "slope", "noise"),
    [(0, 1, 1e-4), (0, 25, 0.3), (0, 60, 0.01), (0.5, 900, 0.01), (0.3337, 50, 1e-3), (1, 9, 1e-7), (-1, -0.9, 1e-3)],
)
def test_sharp_peaks_and_wide_ranges(power, slope, noise):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.1, 1, 300)
    y = special.inv_boxcox(slope * x + noise * rng.normal(size=300), power)

    def log_lik(at):
        values = special.boxcox(y / np.exp(np.log(y).mean()), at)
        return -150 * np.log(np.sum((values - np.polyval(np.polyfit(x, values, 1), x)) ** 2))

    table = lmw.lm("y ~ x", pd.DataFrame({"x": x, "y": y})).box_cox()
    shift = optimize.minimize_scalar(lambda at: -log_lik(power + at), (-0.02, 0, 0.02), tol=1e-12).x
    top = log_lik(power + shift)
    assert log_lik(table.attrs["best"]) == pytest.approx(top, abs=0.02)
    for end in ("conf_low", "conf_high"):
        assert log_lik(table.attrs[end]) - top == pytest.approx(-1.92, abs=0.05)
    some = table["log_lik"].iloc[::37]
    np.testing.assert_allclose(some, [log_lik(at) - top for at in some.index], 5e-3, 0.02)


def test_a_transformed_response_is_profiled_as_its_column():
    trees = lmw.datasets.trees().drop(17)
    raw, logged = (lmw.lm(f"{y} ~ log(girth) + log(height)", trees).box_cox() for y in ("volume", "log(volume)"))
    pd.testing.assert_frame_equal(raw, logged)
    assert raw.attrs["suggestion"] == 0


def test_a_power_that_fits_perfectly():
    x = np.arange(1.0, 21)
    found = lmw.lm("y ~ x", pd.DataFrame({"x": x, "y": x**2})).box_cox().attrs
    assert [found[key] for key in ("best", "conf_low", "conf_high", "suggestion")] == pytest.approx([0.5] * 4, abs=1e-6)


@pytest.mark.parametrize(
    ("y", "level", "message"),
    [
        ([0, 2, 1, 7], 0.95, "positive"),
        ([1, 2, 3, 4], 0.95, "perfect"),
        ([1, 5], 0.95, "no residuals"),
        ([1, 5, 2, 9], 95, "level"),
    ],
)
def test_refusals(y, level, message):
    with pytest.raises(lmw.ModelError, match=message):
        lmw.lm("y ~ x", pd.DataFrame({"y": y, "x": range(len(y))})).box_cox(level)
