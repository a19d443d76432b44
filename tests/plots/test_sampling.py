"""Sample again, the confidence ellipse and the line-up: their statistics and their still figures."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import lmwidgets as lmw
from lmwidgets import ModelError
from lmwidgets.plots.scenes import lineup as lineup_scenes
from lmwidgets.stats.joint_region import joint_region, most_correlated
from lmwidgets.stats.resampling.repeated import Plan, Repetition
from tests.stats import test_resampling
from tests.stats.test_resampling import MODELS

frame = test_resampling.frame


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def outcomes(model, draws, name="x", **plan):
    run = Repetition(model._fit, Plan(**plan))
    run.extend(draws)
    return run.outcomes(model._fit.column(name), draws, 0.95)


@pytest.mark.parametrize(
    ("kind", "draws", "plan"),
    [
        ("plain", 3000, {}),
        ("plain", 2000, {"size": 24}),
        ("robust", 1000, {"method": "shuffle", "shuffled": "x"}),
        ("weights and offset", 2000, {}),
        ("trials", 1000, {}),
        ("gamma", 1000, {}),
        ("random slopes", 150, {}),
    ],
)
def test_simulated_95_percent_intervals_cover_95_percent(frame, kind, draws, plan):
    covers = outcomes(MODELS[kind](frame), draws, **plan).covers
    assert len(covers) > 0.9 * draws
    assert covers.mean() == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / draws))


def test_refits_to_simulated_columns_cover_too(penguins):
    rows = penguins.dropna().head(12)
    model = lmw.lm("mass ~ flipper", rows)
    truth, covers = model.coefficients().loc["flipper", "estimate"], []
    for mass in model.simulate(400).to_numpy().T:
        refit = lmw.lm("mass ~ flipper", rows.assign(mass=mass)).coefficients().loc["flipper"]
        covers.append(refit["conf_low"] <= truth <= refit["conf_high"])
    assert np.mean(covers) == pytest.approx(0.95, abs=0.03)


def test_four_times_the_rows_halve_the_spread(penguins):
    model = lmw.lm("mass ~ flipper", penguins)
    error = model.coefficients().loc["flipper", "std_error"]
    assert outcomes(model, 600, "flipper", size=4 * 342).estimates.std() == pytest.approx(error / 2, rel=0.08)


def test_a_run_that_is_taken_up_again_has_the_same_samples(penguins):
    model = lmw.lm("mass ~ flipper", penguins)
    run = Repetition(model._fit, Plan("bootstrap"))
    assert run.extend(10, seconds=-1) == 1
    run.extend(10)
    whole = outcomes(model, 10, "flipper", method="bootstrap")
    np.testing.assert_array_equal(run.outcomes(1, 10, 0.95).estimates, whole.estimates)


@pytest.mark.parametrize(
    "terms", ["flipper + flipper:bill_depth", "0 + flipper", "flipper + I(flipper * year)", "0 + species + flipper"]
)
def test_shuffling_is_refused_where_the_truth_would_not_be_zero(penguins, terms):
    model = lmw.lm(f"mass ~ {terms}", penguins)
    with pytest.raises(ModelError, match="would not make its true coefficients zero"):
        model.plot.sample_again(method="shuffle", draws=2)


def test_samples_that_lose_the_level_are_counted_in_the_caption(penguins):
    model = lmw.lm("mass ~ species", penguins)
    lost = outcomes(model, 50, "species[T.Chinstrap]", size=6).left_out
    assert lost > 5
    assert f"{lost} of the 50 samples gave no interval" in model.plot.sample_again(draws=50, size=6).caption


@pytest.mark.parametrize("kind", MODELS)
def test_every_kind_of_model_has_the_figures(frame, kind):
    model = MODELS[kind](frame)
    assert "truth 0" in model.plot.sample_again(method="shuffle", draws=3, size=60).caption
    assert model.plot.ellipse().axes[0].get_title().startswith("Estimates correlate")
    if kind != "rates":
        assert len(model.plot.lineup(panels=2).axes) == 2


@pytest.mark.parametrize("kind", ["plain", "robust", "clustered", "logistic", "random slopes"])
def test_the_ellipse_is_where_the_joint_test_has_p_of_5_percent(frame, kind):
    fit = MODELS[kind](frame)._fit
    for point in joint_region(fit, 1, 2, 0.95).outline.T[::25]:
        assert fit.joint_test(np.eye(fit.design.width)[1:3], point).p_value == pytest.approx(0.05)


def test_two_legs_are_each_unclear_and_together_certain():
    model = lmw.lm("height ~ arm_span + left_leg + right_leg", lmw.datasets.legs())
    assert most_correlated(model._fit) == (2, 3)
    assert "either could be 0, but not both" in model.plot.ellipse().caption
    with pytest.raises(ModelError, match="two different"):
        model.plot.ellipse("left_leg", "left_leg")


def test_the_line_up_holds_the_real_residuals_anywhere_and_does_not_mark_them(penguins):
    model = lmw.lm("mass ~ flipper", penguins)
    plots = lineup_scenes.line_up(model._fit, 6, 0)
    is_real = [np.allclose(plot.residuals, model.observations()["residual"]) for plot in plots.panels]
    assert np.flatnonzero(is_real).tolist() == [plots.real]
    panels = lineup_scenes.lineup(plots).panels
    assert [panel.title for panel in panels] == list("123456")
    assert len({repr((panel.x, panel.y, [mark.color for mark in panel.marks])) for panel in panels}) == 1
    assert {lineup_scenes.line_up(model._fit, 3, seed).real for seed in range(12)} == {0, 1, 2}
