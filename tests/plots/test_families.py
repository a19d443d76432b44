"""Pictures of generalised linear models."""

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.plots.scene import Boxes, Dots, Line
from lmwidgets.plots.scenes import diagnostics, generalized, working
from lmwidgets.plots.scenes.ancova import Ancova, Roles


def marks_of(panel, kind):
    return [mark for mark in panel.marks if isinstance(mark, kind)]


@pytest.fixture(scope="module")
def confounded():
    rng = np.random.default_rng(1)
    x = rng.normal(size=40_000)
    z = x + rng.normal(size=len(x))
    frame = pd.DataFrame({"x": x, "z": z, "dose": rng.integers(4, size=len(x))})
    return frame.assign(y=rng.random(len(x)) < 1 / (1 + np.exp(2 - 1.5 * z)))


def test_bins_are_plain_proportions_when_nothing_is_held(confounded):
    fit = lmw.glm("y ~ dose", confounded, family="binomial")._fit
    [dots] = marks_of(Ancova(fit, Roles("dose", None, None)).scene().panels[0], Dots)
    np.testing.assert_allclose(dots.y, confounded.groupby("dose")["y"].mean())


def test_bins_follow_the_line_and_not_a_confounder(confounded):
    fit = lmw.glm("y ~ x + z", confounded, family="binomial")._fit
    [dots] = marks_of(Ancova(fit, Roles("x", None, None), scale="model").scene().panels[0], Dots)
    assert len(dots.y) == 10
    np.testing.assert_allclose(dots.y, -2, atol=0.35)


def test_partial_plots_summarise_with_the_working_weights(confounded):
    fit = lmw.glm("y ~ x + z", confounded, family="binomial")._fit
    [panel] = working.added_variable(fit, [2]).panels
    [dots] = marks_of(panel, Dots)
    np.testing.assert_allclose(dots.y, fit.coefficients[2] * dots.x, atol=0.15)
    assert np.abs(fit.residuals(fit.sample.rows())).max() > 10 * np.ptp(panel.cloud.window)
    [curve] = marks_of(working.partial_residuals(fit, [fit.block("z")]).panels[0], Line)
    assert np.polyfit(curve.x, curve.y, 1)[0] == pytest.approx(1.5, abs=0.1)


def test_diagnostics_use_quantile_residuals(penguins):
    model = lmw.glm("sex ~ mass", penguins, family="binomial")
    for panel in diagnostics.diagnostics(model._fit, ["fitted", "qq"]).panels:
        np.testing.assert_allclose(
            panel.cloud.at(model._fit.sample.rows())[1], model.observations()["quantile_residual"]
        )


def test_a_long_roc_curve_keeps_its_area(confounded):
    model = lmw.glm("y ~ z", confounded, family="binomial")
    [curve] = marks_of(generalized.roc(model._fit).panels[0], Line)
    assert len(curve.x) <= 600
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(model.roc().attrs["auc"], abs=1e-3)


def test_a_rootogram_hangs_what_was_seen_from_what_was_expected():
    model = lmw.glm("ticks ~ habitat", lmw.datasets.ticks(), family="poisson")
    [bars] = marks_of(generalized.rootogram(model._fit).panels[0], Boxes)
    np.testing.assert_allclose(bars.top**2, model.rootogram()["expected"])
    np.testing.assert_allclose((bars.top - bars.bottom) ** 2, model.rootogram()["observed"], atol=1e-9)


@pytest.mark.parametrize("name", ["calibration", "roc", "rootogram"])
def test_other_families_are_refused(name, penguins):
    with pytest.raises(lmw.ModelError, match=r"no probability|chance of each count"):
        getattr(lmw.glm("mass ~ flipper", penguins, family="gamma").plot, name)()
