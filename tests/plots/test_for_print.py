"""What a figure must still say, and how it must still look, at the size of a journal's column."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn.objects as so

import lmwidgets as lmw
from tests.plots.test_figures import assert_tidy, simulated, words_of


@pytest.fixture(autouse=True)
def closed():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_a_level_with_no_row_in_the_model_has_no_line():
    frame = simulated()
    frame.loc[frame["g"] == "site 01", "z"] = np.nan
    figure = plt.figure()
    fitted = lmw.plots.ModelFit(lmw.lm("y ~ x + z + g", frame), "x")
    so.Plot(frame, x="x", y="y", color="g").add(so.Line(), fitted).on(figure).plot()
    assert sum(len(line.get_xdata()) > 0 for line in figure.axes[0].lines) == 2


COLUMN = (3.3, 2.8)


@pytest.fixture(scope="module")
def model():
    frame = simulated(210, 7)
    return lmw.lm("log(y) ~ x + g + h", frame.assign(y=5000 * frame["y"]).rename(index="row number {}".format))


def names_on(side):
    return [" ".join(label.get_text().split()) for label in side.get_ticklabels()]


def test_coefficients_are_named_as_in_tables(model):
    labels = {"g": "Site", "site 01": "Upland"}
    for draw in (model.plot.coefficients, model.plot.slopes_alone, model.plot.added_variable):
        words = words_of(draw(labels=labels))
        assert "Site: Upland vs site 00" in words and "[T." not in words
    assert "for x are at h = u" in words_of(model.update(". ~ x * h").plot.coefficients(figsize=COLUMN))


def test_a_mistyped_label_is_refused(model):
    with pytest.raises(lmw.ModelError, match="Did you mean 'day'"):
        model.plot.ancova(labels={"dayy": "Day"})
    assert "Left over" in words_of(model.plot.diagnostics(labels={"residual": "Left over", "day": "Day"}))


def test_labels_reach_the_caption(model):
    assert "geometric means of Yield" in model.plot.means(back_transform=True, labels={"y": "Yield"}).caption


def test_small_figures_keep_a_key(model):
    means = model.plot.means(back_transform=True, figsize=COLUMN)
    assert_tidy(means)
    assert "Adjusted geometric means; hollow marks are raw" in words_of(means) and "100,000" in words_of(means)
    boxes = model.plot.boxes(figsize=COLUMN)
    assert_tidy(boxes)
    assert "Letters compare the adjusted means" in words_of(boxes)


def test_every_ratio_is_named_on_a_log_axis(model):
    figure = model.plot.pairwise(back_transform=True, figsize=COLUMN)
    assert_tidy(figure)
    [ax] = figure.axes
    assert len(names_on(ax.yaxis)) == 21
    np.testing.assert_allclose(np.exp(ax.get_xticks()), list(map(float, names_on(ax.xaxis))))


def test_a_long_label_keeps_its_end(model):
    figure, (left, right) = plt.subplots(1, 2, figsize=(7, 3))
    labels = {"y": "Infant deaths per 1000 live births"}
    model.plot.ancova(ax=left, labels=labels)
    model.plot.means(ax=right, labels=labels)
    assert_tidy(figure)
    assert " ".join(left.get_ylabel().split()) == f"{labels['y']}, adjusted (log scale)"
    assert left.get_position().height > 0.45


@pytest.mark.parametrize("name", ["added_variable", "diagnostics", "partial_residuals", "alone"])
def test_many_small_panels(model, name):
    if name == "partial_residuals":
        model = model.update(". ~ . + g:h")
    figure = getattr(model.plot, name)(figsize=COLUMN)
    assert_tidy(figure)
    for ax in figure.axes:
        assert ax.get_position().height * COLUMN[1] > 0.35
        names = [text.get_window_extent() for text in ax.texts if text.get_visible() and "row" in text.get_text()]
        assert all(ax.bbox.padded(2).contains(*box.min) and ax.bbox.padded(2).contains(*box.max) for box in names)


def test_too_many_panels_for_the_size(model):
    with pytest.raises(lmw.ModelError, match="a width alone"):
        model.update(". ~ x * g + g * h").plot.added_variable(figsize=COLUMN)
    assert not plt.get_fignums()


@pytest.mark.parametrize(("df", "is_right"), [(12, True), (3, False)])
def test_the_smoother_disputes_a_spline_only_if_it_is_wrong(df, is_right):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 14, 800)
    model = lmw.lm(f"y ~ ns(x, {df})", pd.DataFrame({"x": x, "y": np.sin(x) + 0.2 * rng.normal(size=800)}))
    curve, smooth = (line.get_xydata() for line in model.plot.partial_residuals().axes[0].lines)
    gap = np.abs(smooth[:, 1] - np.interp(smooth[:, 0], *curve.T)).max()
    assert gap < 0.08 if is_right else gap > 0.4


def test_dates_are_ticked_in_their_own_zone():
    moments = pd.date_range("2024-03-01 06:00", periods=40, freq="20min", tz="Asia/Kolkata")
    model = lmw.lm("y ~ moment", simulated(40).assign(moment=moments))
    for ax in (model.plot.ancova().axes[0], model.plot.profiler().axes[0]):
        shown = pd.to_datetime(ax.get_xticks(), unit="D", utc=True).round("s").tz_convert("Asia/Kolkata")
        assert names_on(ax.xaxis) == list(shown.strftime("%d %b %H:00"))


def test_profile_intervals():
    model = lmw.glm("I(y > 20) ~ x", simulated(40), family="binomial")
    ends = model.coefficients(interval="profile").loc["x", ["conf_low", "conf_high"]].to_numpy(float)
    ax = model.plot.coefficients(interval="profile").axes[0]
    np.testing.assert_allclose(ax.lines[-1].get_xdata()[:2], ends)
    assert "profile" in ax.get_xlabel()


def test_a_column_s_name_does_not_make_medians_geometric(penguins):
    model = lmw.lm("sqrt(geometric_size) ~ species", penguins.rename(columns={"mass": "geometric_size"}))
    assert "Adjusted medians" in model.plot.means(back_transform=True).caption
