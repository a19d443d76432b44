"""Transforms, links, offsets and splines in the plots, checked against the model's own predictions."""

from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn.objects as so

import lmwidgets as lmw
from lmwidgets.plots.resolve import resolve
from lmwidgets.plots.scene import Area, Dots, Line, Text
from lmwidgets.plots.scenes import groups
from lmwidgets.plots.scenes.alone import each_alone
from lmwidgets.plots.scenes.ancova import Ancova, default_roles
from lmwidgets.plots.scenes.overlay import coefficient_overlay
from lmwidgets.plots.scenes.profiler import profiler
from lmwidgets.stats.groups.letters import lettered_means
from lmwidgets.stats.groups.means import factor_grid
from lmwidgets.stats.prediction import profile

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The copy keyword")


@pytest.fixture(autouse=True)
def _no_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    x, z, area = np.exp(rng.normal(2, 1, 150)), rng.normal(size=150), rng.uniform(1, 9, 150)
    g = np.resize(["a", "b", "c"], 150)
    linear = 0.6 * np.log(x) + 0.5 * (g == "b") + 0.2 * z
    columns = {"y": np.exp(linear + rng.normal(0, 0.3, 150)), "n": rng.poisson(np.exp(linear - 2) * area)}
    columns["won"] = (rng.logistic(size=150) < 2 * linear - 3).astype(int)
    return pd.DataFrame({"x": x, "z": z, "area": area, "g": g, "h": rng.choice(["u", "v"], 150), **columns})


def plot_of(model, **options):
    return Ancova(model._fit, default_roles(model._fit, "x", "g"), **options)


def panel_of(model, **options):
    return resolve(plot_of(model, **options).scene(), 100).panels[0]


def only(kind, marks):
    return [mark for mark in marks if isinstance(mark, kind)]


@pytest.mark.parametrize(
    ("transform", "forward"),
    [("log10({})", np.log10), ("sqrt({})", np.sqrt), ("I(1 / {})", np.reciprocal), ("log1p({})", np.log1p)],
)
def test_lines_are_straight_and_parallel_with_round_ticks_in_the_datas_units(frame, transform, forward):
    panel = panel_of(lmw.lm(f"{transform.format('y')} ~ {transform.format('x')} + g", frame))
    slopes = np.concatenate([np.diff(line.y) / np.diff(line.x) for line in only(Line, panel.marks)])
    np.testing.assert_allclose(slopes, slopes[0])
    np.testing.assert_allclose(only(Dots, panel.marks)[0].x, forward(frame.x))
    for axis in (panel.x, panel.y):
        places, labels = zip(*axis.ticks, strict=True)
        np.testing.assert_allclose(forward(np.array(labels, dtype=float)), places)
        assert len(places) >= 3 and all(len(label.replace(".", "").strip("0")) <= 2 for label in labels)
        assert min(b - a for a, b in pairwise(places)) > 0.05 * (axis.limits[1] - axis.limits[0])


@pytest.mark.parametrize("formula", ["log(y) ~ log(x) + g", "sqrt(y) ~ ns(x, df=3) + g"])
def test_the_datas_scale_has_the_back_transformed_predictions(frame, formula):
    model = lmw.lm(formula, frame)
    panel = panel_of(model, scale="data", interval="prediction")
    line = only(Line, panel.marks)[1]
    for band, interval in zip(only(Area, panel.underlay)[2:4], ("confidence", "prediction"), strict=True):
        expected = model.predict({"x": line.x, "g": "b"}, interval, back_transform=True)
        np.testing.assert_allclose(line.y, expected.estimate)
        np.testing.assert_allclose(band.y, np.concatenate([expected.conf_low, expected.conf_high[::-1]]))
    np.testing.assert_allclose(only(Dots, panel.marks)[0].y, frame.y)
    assert plot_of(model).scene().caption.startswith("Fitted medians")


def test_after_a_link_the_points_stay_outcomes(frame):
    model = lmw.glm("won ~ x + z + g", frame, "binomial")
    panel = panel_of(model, adjust=True)
    np.testing.assert_array_equal(only(Dots, panel.marks)[0].y, frame.won)
    line = only(Line, panel.marks)[0]
    np.testing.assert_allclose(line.y, model.predict({"x": line.x, "z": frame.z.mean(), "g": "a"}).estimate)
    panel = panel_of(model, scale="model")
    line = only(Line, panel.marks)[0]
    np.testing.assert_allclose(np.diff(line.y) / np.diff(line.x), model.coefficients().estimate["x"])
    counts = {text for mark in only(Text, panel.marks) for text in mark.texts}
    assert counts == {f"{frame.won.sum()} above", f"{150 - frame.won.sum()} below"}


def test_an_offset_makes_rates_of_points_and_lines(frame):
    for model, rates in [
        (lmw.glm("n ~ log(x) + g + offset(log(area))", frame, "poisson"), frame.n / frame.area),
        (lmw.lm("log(y) ~ log(x) + g + offset(log(area))", frame), frame.y / frame.area),
    ]:
        panel = panel_of(model, scale="data", adjust=False)
        line = only(Line, panel.marks)[0]
        for dots in only(Dots, panel.marks):
            np.testing.assert_allclose(dots.y, rates.iloc[dots.rows])
        assert sum(len(dots.y) for dots in only(Dots, panel.marks)) == len(frame)
        expected = model.predict({"x": line.x, "g": "a", "area": 1}, back_transform=True)
        np.testing.assert_allclose(line.y, expected.estimate)
        assert panel.y.label.endswith("per area")


def test_the_axis_can_follow_the_lines(frame):
    model = lmw.lm(
        "y ~ x + g", pd.concat([frame] * 20, ignore_index=True).assign(y=lambda f: f.y.mask(f.index == 7, 900))
    )
    assert panel_of(model).y.limits[1] > 900
    panel = panel_of(model, follow="lines")
    [dots] = only(Dots, panel.marks)
    assert dots.y.max() < panel.y.limits[1] < 60 and len(dots.y) == 3000
    assert "1 above" in [text for mark in only(Text, panel.marks) for text in mark.texts]
    fit = model._fit
    assert resolve(profiler(fit, profile(fit), ["x", "g"], 0.95), 100).panels[0].y.limits[1] < 60


def test_a_coefficient_is_drawn_on_its_line_or_not_at_all(frame):
    model = lmw.lm("log(y) ~ log(x) + g", frame)
    plot = plot_of(model)
    *_, run, arrow = only(Line, coefficient_overlay(plot, model._fit.column("log(x)")))
    assert np.diff(arrow.y) / np.diff(run.x) == pytest.approx(model.coefficients().estimate["log(x)"])
    _, words = coefficient_overlay(plot_of(model, scale="data"), 1)
    assert "only on the model's scale" in words.texts[0]


def test_each_predictor_alone_has_its_own_fit(frame):
    model = lmw.lm("log(y) ~ log(x) * g + z", frame.assign(z=frame.z.mask(frame.index < 10)))
    scene = resolve(each_alone(model._fit, ["x", "g", "z"]), 100)
    for panel, term in zip(scene.panels, ["log(x)", "g", "z"], strict=True):
        alone = lmw.lm(f"log(y) ~ {term}", frame[10:])
        assert panel.title.startswith(f"R² = {alone.fit_stats()['r2']:.3f}")
    assert scene.panels[2].title.endswith(f"{alone.coefficients().p_value['z']:.3f}")


@pytest.mark.parametrize(("factor", "by", "families"), [("g", "h", 2), ("h", "g", 3), (["g", "h"], None, 1)])
def test_families_share_no_letters(frame, factor, by, families):
    fit = lmw.lm("z ~ g * h", frame)._fit
    means, letters = lettered_means(factor_grid(fit, factor, by, "equal", None), "tukey", None, 0.95)
    written = only(Text, groups.means(fit, means, letters, 0.95).panels[0].marks)
    assert len({text for mark in written for text in mark.texts}) == families  # no two means differ


def lines_in(plot):
    figure = plt.figure()
    plot.on(figure).plot()
    return [ax.lines for ax in figure.axes]


def test_seaborn_draws_the_models_lines_by_colour_and_facet(frame):
    model = lmw.lm("log(y) ~ log(x) + g + h + z", frame)
    plot = so.Plot(frame, x="x", y="y", color="g").facet("h").add(so.Line(), lmw.plots.ModelFit(model, "x"))
    for each in (plot, plot.scale(x="log", y="log")):
        x, y = lines_in(each)[list(frame.h.unique()).index("v")][1].get_data()
        own = frame.x[(frame.g == "b") & (frame.h == "v")]
        assert (x.min(), x.max()) == pytest.approx((own.min(), own.max()))
        expected = model.predict({"x": x, "g": "b", "h": "v", "z": frame.z.mean()}, back_transform=True)
        np.testing.assert_allclose(y, expected.estimate)


def test_seaborn_along_a_factor_and_a_date(frame):
    frame = frame.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(150), "D"))
    model = lmw.lm("y ~ g + day", frame)
    [[line]] = lines_in(so.Plot(frame, x="g", y="y").add(so.Line(), lmw.plots.ModelFit(model, "g")))
    np.testing.assert_allclose(line.get_ydata(), model.means("g").estimate)
    [[line, *_]] = lines_in(so.Plot(frame, x="day", y="y", color="g").add(so.Line(), lmw.plots.ModelFit(model, "day")))
    assert line.get_ydata()[0] == pytest.approx(model.predict(frame[:1]).estimate.item())


def test_seaborn_gives_merged_levels_one_line(frame):
    fitted = lmw.plots.ModelFit(lmw.lm("y ~ z + g", frame, merge={"g": {"ac": ["a", "c"]}}), "z")
    [lines] = lines_in(so.Plot(frame, x="z", y="y", color="g").add(so.Line(), fitted))
    a, b, c = (np.interp(0, *line.get_data()) for line in lines)
    assert a == pytest.approx(c) and a != pytest.approx(b)


def test_separation_is_said_and_not_drawn(frame):
    model = lmw.glm("n ~ g + z", frame.assign(n=frame.n.mask(frame.g == "c", 0)), "poisson")
    assert "has no finite estimate" in [text.get_text() for text in model.plot.coefficients().axes[0].texts]
    for figure in (model.plot.ancova(), model.plot.ancova(scale="model"), model.plot.means(), model.plot.profiler()):
        assert np.abs(figure.axes[0].get_ylim()).max() < 100


def test_seaborn_tells_apart_columns_with_the_same_levels(frame):
    frame = frame.assign(other=frame.h[::-1].to_numpy())
    fitted = lmw.plots.ModelFit(lmw.lm("y ~ z + h", frame), "z")

    def heights(color):
        [lines] = lines_in(so.Plot(frame, x="z", y="y", color=color).add(so.Line(), fitted))
        return {round(np.interp(0, *line.get_data()), 9) for line in lines}

    assert len(heights("h")) == 2 and len(heights("other")) == 1
