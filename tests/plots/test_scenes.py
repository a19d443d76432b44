"""What the plots show, checked on their marks."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.nonparametric.smoothers_lowess import lowess

import lmwidgets as lmw
from lmwidgets.plots.resolve import resolve
from lmwidgets.plots.scene import Area, Boxes, Density, Dots, Line, Text
from lmwidgets.plots.scenes import diagnostics, partial
from lmwidgets.plots.scenes.ancova import Ancova, default_roles


def ancova(model, adjust=True, **roles):
    return resolve(Ancova(model._fit, default_roles(model._fit, **roles), adjust).scene(), 100)


def marks(panel, kind):
    return [mark for mark in (*panel.underlay, *panel.marks) if isinstance(mark, kind)]


def lines(panel):
    return [mark for mark in panel.marks if isinstance(mark, Line)]


def slopes(panel):
    return [np.diff(line.y)[0] / np.diff(line.x)[0] for line in lines(panel)]


def test_lines_are_flat_then_parallel_then_separate(penguins):
    model = lmw.lm("mass ~ species", penguins)
    assert slopes(ancova(model, x="flipper").panels[0]) == pytest.approx([0, 0, 0])
    model = model.update(". ~ . + flipper")
    assert slopes(ancova(model).panels[0]) == pytest.approx([model.coefficients().loc["flipper", "estimate"]] * 3)
    model = model.update(". ~ . + flipper:species")
    assert slopes(ancova(model).panels[0]) == pytest.approx(model.slopes("flipper", "species")["estimate"].tolist())


def test_curves_and_bands_are_the_predictions(penguins):
    model = lmw.lm("mass ~ poly(flipper, 2) * species + log(bill_depth)", penguins, cov="HC3")
    scene = ancova(model)
    line, band = lines(scene.panels[0])[2], marks(scene.panels[0], Area)[2]
    expected = model.predict({"flipper": line.x, "species": "Gentoo", "bill_depth": penguins["bill_depth"].mean()})
    np.testing.assert_allclose(line.y, expected["estimate"])
    np.testing.assert_allclose(band.y, np.concatenate([expected["conf_low"], expected["conf_high"][::-1]]))
    assert "bill_depth = 17.15" in scene.caption


def test_adjusted_points_keep_their_residuals(penguins):
    model = lmw.lm("mass ~ flipper * species + sex * bill_depth", penguins)
    panel, used = ancova(model).panels[0], penguins.dropna()
    [dots] = marks(panel, Dots)
    for line in lines(panel):
        own = dots.color == line.color
        np.testing.assert_allclose(
            dots.y[own] - np.interp(dots.x[own], line.x, line.y), model.observations()["residual"][own]
        )
    np.testing.assert_array_equal(marks(ancova(model, adjust=False).panels[0], Dots)[0].y, used["mass"])


def test_colours_stay_with_their_levels(penguins):
    model = lmw.lm("mass ~ flipper + species", penguins)
    changed = model.update(subset="species != 'Adelie'", levels={"species": ["Gentoo", "Chinstrap"]})
    assert dict(ancova(changed).legend).items() < dict(ancova(model).legend).items()


@pytest.mark.parametrize(
    "right",
    ["1", "flipper + bill_depth", "species * sex", "flipper * bill_depth", "0 + species", "flipper * species * sex"],
)
def test_every_model_shows_every_row_once_and_a_fit(penguins, right):
    model = lmw.lm(f"mass ~ {right}", penguins)
    panels = ancova(model).panels
    assert sorted(row for panel in panels for row in marks(panel, Dots)[0].rows) == list(model.observations().index)
    assert all(np.isfinite(lines(panel)[0].y).any() for panel in panels)


def test_excluded_rows_stay_as_hollow_marks():
    model = lmw.lm("volume ~ girth", lmw.datasets.trees(), exclude=[17, 40])
    [hollow] = [dots for dots in marks(ancova(model).panels[0], Dots) if dots.hollow]
    assert hollow.rows.tolist() == [17, 40]


def test_the_most_extreme_points_are_named(penguins):
    model = lmw.lm("mass ~ flipper + bill_depth", penguins.rename(index="p{}".format))
    [panel] = resolve(partial.added_variable(model._fit, [1]), 100).panels
    named = {text for mark in marks(panel, Text) for text in mark.texts}
    assert {
        model.added_variable("flipper")["x"].abs().idxmax(),
        model.observations()["residual"].abs().idxmax(),
    } <= named


@pytest.mark.parametrize("spread", [0.3, 1.0, 1.5])
def test_the_smoother_is_lowess_however_skewed_x_is(spread):
    rng = np.random.default_rng(0)
    logs = rng.normal(0, spread, 1500)
    model = lmw.lm("y ~ x", pd.DataFrame({"x": np.exp(logs), "y": logs + rng.normal(0, 0.1, 1500)}))
    [curve] = lines(resolve(partial.partial_residuals(model._fit, model._fit.design.terms), 100).panels[0])
    points = model.partial_residuals("x")
    x = points["x"].quantile([0.05, 0.25, 0.5, 0.75, 0.95]).to_numpy()
    expected = lowess(points["y"], points["x"], it=0, xvals=x)
    np.testing.assert_allclose(np.interp(x, curve.x, curve.y), expected, atol=0.06 * spread)


@pytest.mark.parametrize(("rows", "tolerance"), [(11, 1e-6), (300, 1e-6), (90_000, 0.02)])
def test_boxes_are_the_quartiles(rows, tolerance):
    frame = pd.DataFrame(
        {"y": np.random.default_rng(0).gamma(2, size=rows), "g": np.array(list("abc"))[np.arange(rows) % 3]}
    )
    model = lmw.lm("y ~ g", frame)
    [boxes] = marks(resolve(diagnostics.residuals_against(model._fit, "g"), 100).panels[0], Boxes)
    expected = model.observations()["residual"].groupby(frame["g"]).quantile([0.25, 0.75]).unstack()
    np.testing.assert_allclose(np.column_stack([boxes.bottom, boxes.top]), expected, atol=tolerance)


def test_a_density_hides_no_outlier():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=150_000), "y": rng.normal(size=150_000)})
    frame.loc[[5, 70_000, 149_999], "y"] = [40, -25, 12]
    [panel] = ancova(lmw.lm("y ~ x", frame)).panels
    [density] = marks(panel, Density)
    assert {5, 70_000, 149_999} <= set(marks(panel, Dots)[0].rows)
    shape = (len(density.opacity) // density.columns, density.columns)
    occupied = np.histogram2d(frame["y"], frame["x"], shape, [panel.y.limits, panel.x.limits])[0] > 0
    np.testing.assert_array_equal(density.opacity.reshape(shape) > 0, occupied)


def test_a_predictor_in_an_interaction_is_drawn_by_group(penguins):
    model = lmw.lm("mass ~ flipper * species + sex", penguins)
    scene = partial.partial_residuals(model._fit, partial.component_subjects(model._fit))
    assert [panel.title for panel in scene.panels] == ["flipper, by species", "species, by flipper", "sex"]
    assert slopes(scene.panels[0]) == pytest.approx(model.slopes("flipper", "species")["estimate"].tolist())


def test_the_qq_plot_pairs_each_residual_with_its_quantile(penguins):
    from scipy.stats import norm

    model = lmw.lm("mass ~ flipper + bill_length", penguins)
    [dots] = marks(resolve(diagnostics.diagnostics(model._fit, ["qq"]), 100).panels[0], Dots)
    residuals = model.observations()["std_residual"]
    np.testing.assert_allclose(dots.y, residuals, atol=1e-6)
    np.testing.assert_allclose(dots.x, norm.ppf((residuals.rank() - 0.5) / 342), atol=1e-2)
