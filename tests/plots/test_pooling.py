"""The groups' lines in the ANCOVA plot."""

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.foreign import fit_of
from lmwidgets.plots.resolve import resolve
from lmwidgets.plots.scene import Area, Line
from lmwidgets.plots.scenes.ancova import default_roles
from lmwidgets.plots.scenes.pooling import ancova_plot

SEEDLINGS = lmw.datasets.seedlings()
SLOPES = "height ~ week + (week | plant)"


def scene_of(formula, pooling="partial", data=SEEDLINGS, roles=(), **options):
    fit = fit_of(lmw.lmer(formula, data))
    return ancova_plot(fit, default_roles(fit, *roles), pooling=pooling, **options).scene()


def thin_lines(scene):
    """Each as its x and y."""
    lines = []
    for mark in scene.panels[0].marks:
        if isinstance(mark, Line) and mark.width < 1:
            pieces = np.split(np.array([mark.x, mark.y]), np.flatnonzero(np.isnan(mark.x)), axis=1)
            lines += [piece[:, ~np.isnan(piece[0])] for piece in pieces]
    return lines


def slopes(scene):
    return [(y[-1] - y[0]) / (x[-1] - x[0]) for x, y in thin_lines(scene)]


def test_random_intercepts_give_parallel_lines_over_each_groups_range():
    scene = scene_of("height ~ week + (1 | plant)")
    assert slopes(scene) == pytest.approx([1.8524] * 24, abs=1e-4)
    assert [x[-1] for x, _ in thin_lines(scene)] == SEEDLINGS.groupby("plant")["week"].max().tolist()


def test_each_pooling_has_its_own_slopes_and_all_have_the_same_axes():
    scenes = {pooling: scene_of(SLOPES, pooling) for pooling in ("complete", "partial", "none")}
    own = [np.polyfit(rows["week"], rows["height"], 1)[0] for _, rows in SEEDLINGS.groupby("plant")]
    model = lmw.lmer(SLOPES, SEEDLINGS)
    shrunk = model.coefficients()["estimate"]["week"] + model.random_effects()["week"]
    assert slopes(scenes["none"]) == pytest.approx(own)
    assert slopes(scenes["partial"]) == pytest.approx(shrunk.tolist())
    assert slopes(scenes["complete"]) == pytest.approx([np.polyfit(SEEDLINGS["week"], SEEDLINGS["height"], 1)[0]] * 24)
    panels = [resolve(scene, 96).panels[0] for scene in scenes.values()]
    assert len({(panel.x.limits, panel.y.limits) for panel in panels}) == 1


@pytest.mark.parametrize(
    "formula",
    [
        "height ~ week + fertiliser + (week | plant) + (1 | bench)",
        "height ~ week + light + (week + light || plant)",
        "height ~ week + (week | plant) + (1 | observer)",
        "height ~ week + observer + (observer | plant)",
    ],
)
def test_points_lie_a_residual_away_from_their_groups_line(formula):
    rng = np.random.default_rng(0)
    light, observer, plant = rng.normal(size=138), rng.integers(2, size=138), pd.factorize(SEEDLINGS["plant"])[0]
    height = SEEDLINGS["height"] + (light + 2 * observer) * rng.normal(1, 1, 24)[plant]
    data = SEEDLINGS.assign(light=light, observer=np.array(["u", "v"])[observer], height=height)
    scene = scene_of(formula, data=data, roles=("week", ""))
    cloud, lines = scene.panels[0].cloud, thin_lines(scene)
    x, y = cloud.at(rows := cloud.fit.sample.rows())
    heights = [np.interp(across, *lines[own]) for across, own in zip(x, plant, strict=True)]
    np.testing.assert_allclose(y - heights, cloud.fit.residuals(rows), atol=1e-8)


def test_a_group_too_small_for_a_line_of_its_own_is_counted():
    data = SEEDLINGS[(SEEDLINGS["plant"] != "P01") | (SEEDLINGS["week"] == 0)]
    assert "too few rows in 1 group" in scene_of(SLOPES, "none", data).caption


def test_thousands_of_groups_are_sampled():
    rng, group = np.random.default_rng(0), np.arange(9000) // 3
    data = pd.DataFrame({"g": group, "x": rng.normal(size=9000), "y": rng.normal(size=3000)[group] + rng.random(9000)})
    scene = scene_of("y ~ x + (1 | g)", data=data)
    assert len(thin_lines(scene)) == 100 and "a random 100 of 3,000 groups" in scene.caption


def test_the_prediction_band_is_for_a_new_group():
    band = [mark for mark in scene_of(SLOPES, interval="prediction").panels[0].underlay if isinstance(mark, Area)][1]
    new = lmw.lmer(SLOPES, SEEDLINGS).predict({"week": 7}, interval="prediction", random=False).iloc[0]
    assert band.y[band.x == 7] == pytest.approx([new["conf_low"], new["conf_high"]], rel=0.01)


def test_pooling_needs_a_mixed_model_and_a_known_kind():
    with pytest.raises(lmw.ModelError, match="random term"):
        lmw.lm("height ~ week", SEEDLINGS).plot.ancova(pooling="none")
    with pytest.raises(lmw.ModelError, match="partial"):
        lmw.lmer(SLOPES, SEEDLINGS).plot.ancova(pooling="some")
