"""Under a link, what is drawn is on the scale that its words name."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.plots.resolve import resolve
from lmwidgets.plots.scene import Dots, Line, Text
from lmwidgets.plots.scenes import groups, working
from lmwidgets.plots.scenes.adjusted_for import STEPS, AdjustedFor
from lmwidgets.plots.scenes.ancova import Ancova, Roles

RATES = "n ~ x + g + offset(log(hours))"
SHARES = "cbind(dead, tried - dead) ~ x + g"


@pytest.fixture(autouse=True)
def _no_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def simulated(rows):
    rng = np.random.default_rng(5)
    x, g, tried = rng.normal(size=rows), rng.choice(["a", "b"], rows), rng.integers(1, 60, rows)
    hours, chance = np.where(g == "a", 100.0, 1.0) * rng.uniform(1, 3, rows), 1 / (1 + np.exp(-2 * x))
    frame = pd.DataFrame({"x": x, "g": g, "hours": hours, "tried": tried, "size": np.exp(2 * x)})
    frame["n"], frame["won"] = rng.poisson(hours * np.exp(0.3 * x + (g == "b"))), rng.random(rows) < chance
    frame["dead"] = rng.binomial(tried, chance)
    return frame.assign(share=frame["dead"] / tried)


@pytest.fixture(scope="module")
def frame():
    return simulated(400)


def marks_of(panel, kind):
    return [mark for mark in panel.marks if isinstance(mark, kind)]


@pytest.mark.parametrize(
    ("formula", "family", "label", "heights"),
    [
        (RATES, "poisson", "n per hours", "n / hours"),
        ("n ~ g + offset(log(hours / 10))", "poisson", "n per (hours / 10)", "10 * n / hours"),
        (SHARES, "binomial", "proportion of dead", "share"),
        ("n ~ g + offset(hours)", "gaussian", "n, at offset 0", "n - hours"),
    ],
)
def test_boxes_are_of_what_their_letters_compare(frame, formula, family, label, heights):
    fit = lmw.glm(formula, frame, family)._fit
    [panel] = groups.boxes(fit, "g", None).panels
    np.testing.assert_allclose(panel.cloud.at(fit.sample.rows())[1], frame.eval(heights))
    assert panel.y.label == label


@pytest.mark.parametrize(("formula", "family", "column"), [(RATES, "poisson", "hours"), (SHARES, "binomial", "tried")])
def test_a_point_grows_with_its_trials_or_exposure(frame, formula, family, column):
    scene = resolve(Ancova(lmw.glm(formula, frame, family)._fit, Roles("x", "g")).scene(), 100)
    radii = pd.concat(pd.Series(dots.radius, dots.rows) for dots in marks_of(scene.panels[0], Dots))
    ordered = radii[frame[column].sort_values().index]
    assert len(radii) == len(frame) and ordered.is_monotonic_increasing and ordered.iloc[-1] > 2 * ordered.iloc[0]
    assert "Point size shows" in scene.caption


def test_a_density_of_rates_gets_pooled_dots():
    frame = simulated(12_000)
    scene = Ancova(lmw.glm("n ~ g + offset(log(hours))", frame, "poisson")._fit, Roles("g")).scene()
    [dots], totals = marks_of(scene.panels[0], Dots), frame.groupby("g").sum()
    np.testing.assert_allclose(dots.y, totals["n"] / totals["hours"])
    assert "Large dots are rates" in scene.caption


def test_a_logged_predictor_has_a_log_axis_unless_plain_axes_are_asked_for(frame):
    model = lmw.glm("won ~ log(size)", frame, "binomial")
    [panel] = Ancova(model._fit, Roles("size")).scene().panels
    [line] = marks_of(panel, Line)
    assert (panel.x.label, panel.y.label) == ("size (log scale)", "P(won = True)")
    np.testing.assert_allclose(line.y, model.predict({"size": np.exp(line.x)})["estimate"])
    assert len(line.x) >= 80
    assert model.plot.ancova(scale="data").axes[0].get_xlabel() == "size"


def test_large_dots_have_a_key_and_counts_keep_off_the_points():
    fit = lmw.glm("won ~ x + g", simulated(4000), "binomial")._fit
    for scene in (working.added_variable(fit, [2]), working.partial_residuals(fit, [fit.block("g")])):
        [panel] = resolve(scene, 100).panels
        texts = {mark.texts[0].split()[-1]: mark for mark in marks_of(panel, Text)}
        assert texts.keys() == {"means", "above", "below"} and "Large dots" in scene.caption
        assert texts["above"].align == texts["below"].align == "center"  # between the two levels
    [means] = marks_of(scene.panels[0], Dots)
    assert np.diff(means.y)[0] == pytest.approx(fit.coefficients[2], abs=1e-6)


def test_huge_working_residuals_do_not_flatten_the_adjusted_lines():
    fit = lmw.glm("won ~ x + g", simulated(4000), "binomial")._fit
    plot = AdjustedFor(fit, 1)
    spans = [np.ptp(panel.y.limits) for panel in resolve(plot.scene(STEPS), 100).panels]
    assert max(spans) < np.ptp(plot.adjustment.y(fit.sample.rows())) / 2
    assert "plain scatter" not in plot.words("alone")


def test_samples_of_outcomes_are_not_called_adjusted(frame):
    figure = lmw.glm("won ~ x + g", frame, "binomial").plot.sample_again("x", draws=3)
    assert figure.axes[0].get_ylabel() == "P(won = True)" and "as observed" in figure.caption


def test_axes_name_their_scale(frame):
    model = lmw.glm("won ~ x * g", frame, "binomial")
    assert model.plot.coefficients().axes[0].get_xlabel().startswith("estimate in log odds")
    probit = lmw.glm("won ~ x + g", frame, "binomial", "probit")
    assert probit.plot.pairwise("g").axes[0].get_xlabel() == "difference in probit, with 95% interval"
    [ax] = model.plot.marginal_effects().axes
    assert "percentage points" in ax.get_xlabel()
    np.testing.assert_allclose(ax.collections[0].get_offsets()[:, 0], 100 * model.marginal_effects()["estimate"])


@pytest.mark.parametrize(
    ("formula", "weights", "axis", "event"),
    [
        (SHARES, None, "proportion of dead", "an event in dead"),
        ("share ~ x", "tried", "share", "an event in share"),
        ("(n > 20) ~ x", None, "P(n > 20)", "(n > 20)"),
    ],
)
def test_a_proportion_is_not_called_an_event(frame, formula, weights, axis, event):
    model = lmw.glm(formula, frame, "binomial", weights=weights)
    figure = model.plot.ancova()
    assert figure.axes[0].get_ylabel() == axis and figure.caption.startswith("Fitted probabilities")
    assert model.coefficients()["meaning"]["x"].startswith(f"The odds of {event} are")
