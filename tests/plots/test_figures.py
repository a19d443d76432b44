import inspect
import io
import pickle
from itertools import combinations, pairwise

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns
import statsmodels.formula.api as smf
from matplotlib.text import Text

import lmwidgets as lmw

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

ARGUMENTS = {
    "residuals": ["day"],
    "slopes": ["x", "g"],
    "johnson_neyman": ["x", "z"],
    "add1": ["day"],
    "flexibility": ["x"],
    "partition": [{"numbers": ["x", "z", "x:z"], "groups": ["g", "h"]}],
}
ONLY_IN_TABLES = {
    "coefficients": ["effect_sizes"],
    "coding": ["comparisons"],
    "partition": ["permutations", "seed"],
}
SEVERAL_IN_A_FIGURE = {"coefficient": "coefficients", "term": "terms"}
OF_FAMILIES = ("calibration", "roc", "rootogram")
PLOTS = [
    name for name in lmw.plots.__all__ if name not in ("compare", "path", "random_effects", "random_qq", *OF_FAMILIES)
]


@pytest.fixture(autouse=True)
def _no_screen():
    plt.switch_backend("agg")
    plt.close("all")
    with mpl.rc_context():
        yield
    plt.close("all")


def simulated(rows=120, levels=3):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "z", "y"])
    frame["y"] += 20 + frame["x"] * (1 + frame["z"])
    frame["g"] = [f"site {at % levels:02}" for at in range(rows)]
    frame["h"] = rng.choice(["u", "v"], rows)
    return frame.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"))


@pytest.fixture(scope="module")
def model():
    return lmw.lm("y ~ x * z + g + h", simulated())


def words_of(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def assert_tidy(figure):
    """Nothing is cut off, and neither tick labels nor panels, legend and caption run into each other."""
    figure.draw_without_rendering()
    texts = [text for text in figure.texts if text.get_text()]
    parts = [part.get_tightbbox() for part in (*figure.axes, *figure.legends, *texts)]
    page = figure.bbox.padded(1)
    assert all(page.contains(*box.min) and page.contains(*box.max) for box in parts)
    assert not any(one.padded(-1).overlaps(other) for one, other in combinations(parts, 2))
    for side in (side for ax in figure.axes for side in (ax.xaxis, ax.yaxis)):
        low, high = sorted(side.get_view_interval())
        labels = [tick.label1 for tick in side.get_major_ticks() if low <= tick.get_loc() <= high]
        labels = [label for label in labels if label.get_visible()]
        boxes = [label.get_window_extent().padded(-1) for label in labels if label.get_rotation() % 90 == 0]
        assert not any(one.overlaps(other) for one, other in pairwise(boxes))


@pytest.mark.parametrize("name", PLOTS)
def test_every_figure_is_tidy(model, name):
    assert_tidy(getattr(model.plot, name)(*ARGUMENTS.get(name, ())))


@pytest.mark.parametrize("name", PLOTS)
def test_every_figure_is_tidy_in_a_journals_column(model, name):
    figure = getattr(model.plot, name)(*ARGUMENTS.get(name, ()))
    figure.set_size_inches(3.3, 3)
    assert_tidy(figure)
    area = sum(ax.get_position().width * ax.get_position().height for ax in figure.axes)
    assert area > (0.4 if len(figure.axes) == 1 else 0.2)


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_two_panels_across_a_page(model, layout):
    figure, (left, right) = plt.subplots(1, 2, figsize=(12, 6), layout=layout)
    model.plot.ancova("x", "g", ax=left)
    model.plot.means("g", "h", ax=right)
    left.set_title("A", loc="left")
    assert "Points are adjusted" in words_of(figure)
    figure.set_size_inches(7, 3)
    assert_tidy(figure)
    assert "Points are adjusted" not in words_of(figure)
    assert "Points are adjusted" in figure.caption and "Hollow marks" in figure.caption
    for ax in (left, right):
        assert ax.get_position().height > 0.5
        assert not ax.get_legend().get_window_extent().overlaps(ax.bbox)
    for letter in (text for text in right.texts if text.get_weight() == "bold"):
        assert right.bbox.contains(*letter.get_window_extent().max)


def test_what_the_user_sets_afterwards_stays(model):
    figure, ax = plt.subplots()
    model.plot.ancova("x", "g", ax=ax)
    ax.set(xlabel="Mine", xticks=[-1, 1], ylim=(0, 50))
    ax.get_legend().remove()
    figure.subplots_adjust(left=0.4)
    figure.set_size_inches(3.3, 2.5)
    figure.draw_without_rendering()
    assert (ax.get_xlabel(), list(ax.get_xticks()), ax.get_ylim(), ax.get_legend()) == ("Mine", [-1, 1], (0, 50), None)
    assert ax.get_position().x0 == pytest.approx(0.4)


def test_the_users_figure_stays_theirs_to_arrange(model):
    figure, axes = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
    model.plot.ancova("x", "g", ax=axes[0])
    model.plot.boxes(ax=axes[1])
    figure.colorbar(axes[0].collections[0])
    figure.tight_layout()
    assert_tidy(figure)
    assert not axes[1].get_yticklabels()
    heights = np.concatenate([ax.collections[0].get_offsets()[:, 1] for ax in axes])
    assert axes[0].get_ylim()[0] < heights.min() < heights.max() < axes[0].get_ylim()[1]
    figure = plt.figure(figsize=(7, 3), layout="constrained")
    for part in figure.subfigures(1, 2):
        model.plot.means(ax=part.subplots())
    assert_tidy(figure)
    figure.axes[0].clear()
    figure.draw_without_rendering()
    assert not figure.axes[0].get_ylabel()


def test_captions(model):
    silent, asked = model.plot.ancova(caption=False), model.plot.ancova(caption=True, figsize=3.3)
    assert "Fitted means" not in words_of(silent)
    assert silent.caption.startswith("Fitted means")
    assert "Fitted means" in words_of(asked)
    assert_tidy(asked)
    assert asked.get_figwidth() == 3.3
    own = model.plot.ancova(caption="Figure 1. $5 each", figsize=(3.3, 3))
    assert own.caption == "Figure 1. $5 each" and own.caption in words_of(own)


def test_a_small_figure_keeps_its_caution(model):
    figure = model.plot.profiler({"x": 50}, figsize=(3.3, 3))
    assert_tidy(figure)
    assert "Extrapolation" in words_of(figure) and "Fitted means" not in words_of(figure)


def test_labels_replace_whole_names_only(model):
    labels = {"y": "Yield", "x": "Rain", "z": "Sun", "g": "Site", "site 01": "Upland", "a": "never a word"}
    figure = model.plot.ancova("x", "g", labels=labels)
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("Rain", "Yield, adjusted")
    assert figure.legends[0].get_title().get_text() == "Site"
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["site 00", "Upland", "site 02"]
    assert "at Sun = " in figure.caption
    assert "share a letter" in model.plot.means("g", labels=labels).caption


@pytest.mark.parametrize("name", ["ancova", "alone", "added_variable", "partial_residuals", "boxes", "means"])
def test_points_can_be_left_out(model, name):
    def most_dots(points):
        axes = getattr(model.plot, name)(points=points).axes
        return max((len(each.get_offsets()) for ax in axes for each in ax.collections), default=0)

    assert most_dots(True) == 120 and most_dots(False) < 10


@pytest.mark.parametrize("name", ["coefficients", "slopes_alone", "vif", "marginal_effects"])
def test_a_choice_of_terms(model, name):
    [ax] = getattr(model.plot, name)(terms=["x", "h"]).axes
    assert [label.get_text()[0] for label in ax.get_yticklabels()] == ["x", "h"]


def test_the_panels_of_a_pairs_plot_nearly_touch(model):
    figure = model.plot.pairs()
    figure.draw_without_rendering()
    assert sum(ax.get_position().width * ax.get_position().height for ax in figure.axes) > 0.65


def test_a_figure_can_be_pickled(model):
    copy = pickle.loads(pickle.dumps(model.plot.ancova(scale="data")))
    copy.set_size_inches(3.3, 3)
    assert_tidy(copy)


@pytest.mark.parametrize("name", [name for name in PLOTS if callable(getattr(lmw.Model, name, None))])
def test_a_figure_takes_the_options_of_the_models_method(name):
    theirs = list(inspect.signature(getattr(lmw.Model, name)).parameters.values())[1:]
    ours = inspect.signature(getattr(lmw.plots, name)).parameters
    for position, option in enumerate(theirs, 1):
        if option.name not in ONLY_IN_TABLES.get(name, ()):
            own = ours[SEVERAL_IN_A_FIGURE.get(option.name, option.name)]
            assert option.default in (option.empty, own.default), option.name
            if option.kind is option.POSITIONAL_OR_KEYWORD:
                assert list(ours)[position] == own.name and own.kind is option.kind


def test_models_are_given_as_to_the_tables(model):
    small = model.update("y ~ x")
    assert [label.get_text() for label in small.plot.add1(model).axes[0].get_yticklabels()] == ["+ z", "+ g", "+ h"]
    for given, named in [((small, model), {}), (([small, model],), {}), (({"a": small},), {"b": model})]:
        names = [label.get_text() for label in lmw.plots.compare(*given, **named).axes[0].get_yticklabels()]
        assert names == list(lmw.compare(*given, **named).index)
    assert lmw.plots.compare([small, model], "bic").axes[0].get_xlabel().startswith("BIC")


def test_guesses_get_our_way(model):
    with pytest.raises(lmw.ModelError, match=r"model\.plot\.diagnostics\(\)"):
        model.plot()
    with pytest.raises(AttributeError, match=r"plots\.compare"):
        model.plot.compare()


def test_a_model_without_predictors():
    plot = lmw.lm("y ~ 1", simulated()).plot
    assert_tidy(plot.ancova())
    for draw in (plot.term_weights, plot.vif, plot.means, plot.drop1):
        with pytest.raises(lmw.ModelError):
            draw()


def test_searches_and_comparisons(model):
    chosen = model.step()
    assert "start" in words_of(chosen.plot.path())
    figure = lmw.plots.compare({"full": model, "chosen": chosen})
    assert_tidy(figure)
    assert "chosen" in words_of(figure)


@pytest.mark.parametrize("name", ["ancova", "means", "boxes", "interaction", "coding", "coefficients"])
def test_fifty_levels(name):
    figure = getattr(lmw.lm("y ~ x + g + h", simulated(400, 50)).plot, name)()
    assert_tidy(figure)
    words = words_of(figure)
    assert "One label in" in words if name == "coding" else all(f"site {at:02}" in words for at in range(1, 50))


@pytest.mark.parametrize("name", ["ancova", "diagnostics", "coding", "vif"])
def test_large_type(model, name):
    sns.set_theme("poster")
    assert_tidy(getattr(model.plot, name)())


def test_long_names_stay_apart():
    frame = simulated().assign(g=lambda frame: "a rather long description of the sampling " + frame["g"])
    plot = lmw.lm("y ~ x * g", frame).plot
    for figure in (plot.coefficients(), plot.pairwise(), plot.means(), plot.ancova()):
        assert_tidy(figure)
        for labels in (figure.axes[0].get_xticklabels(), figure.axes[0].get_yticklabels()):
            assert len({label.get_text() for label in labels}) == len(labels)


def test_the_palette_is_the_themes_unless_it_is_too_short(model):
    def colors():
        return [mpl.colors.to_hex(line.get_color()) for line in model.plot.ancova("x", "g").legends[0].get_lines()]

    sns.set_palette(["#111111", "#222222", "#333333"])
    assert colors() == ["#111111", "#222222", "#333333"]
    sns.set_palette(["#111111"])
    assert len(set(colors())) == 3


def test_draws_on_the_given_axes(model):
    figure, axes = plt.subplots(2, 3)
    assert model.plot.diagnostics(ax=axes[:, :2]) is model.plot.ancova(ax=axes[0, 2]) is figure
    assert [ax.has_data() for ax in axes.flat] == [True] * 5 + [False]
    assert plt.get_fignums() == [figure.number]
    assert "Points are adjusted" in figure.caption


def test_a_statsmodels_result_gives_its_own_line():
    result = smf.ols("y ~ x", simulated()).fit()
    [line] = lmw.plots.ancova(result).axes[0].lines
    np.testing.assert_allclose(line.get_ydata(), result.predict(pd.DataFrame({"x": line.get_xdata()})))


def test_captions_explain_the_marks():
    figure = lmw.lm("y ~ x + g * h", simulated(), exclude=[3]).plot.ancova(coefficient="x")
    assert_tidy(figure)
    assert len(figure.axes) == 2
    assert words_of(figure).count("A rise of") == words_of(figure).count("Hollow marks are excluded") == 1


@pytest.mark.parametrize("name", ["ancova", "partial_residuals", "means", "coding", "pairs", "profiler", "pairwise"])
def test_users_text_stays_text(name):
    levels = ["_x", r"$\nope^$", "<b>"]
    frame = simulated().assign(g=levels * 40).rename(columns={"x": "$a_b$", "y": "50%", "g": "_$g^$"})
    figure = getattr(lmw.lm("`50%` ~ `$a_b$` * `_$g^$`", frame).plot, name)()
    figure.draw_without_rendering()
    assert all(level in words_of(figure) for level in levels)
    assert not any(text.get_parse_math() for text in figure.findobj(Text) if "$" in text.get_text())


@pytest.mark.parametrize("rows", [9_000, 200_000])
def test_pdfs_of_large_data_stay_small(rows):
    plot = lmw.lm("y ~ x + g", simulated(rows)).plot
    for figure in (plot.ancova(), plot.diagnostics()):
        assert_tidy(figure)
        figure.savefig(file := io.BytesIO(), format="pdf")
        assert file.tell() < 500_000


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ancova", {"x": "nope"}),
        ("ancova", {"ax": "left"}),
        ("ancova", {"at": 3}),
        ("ancova", {"at": {"x": 1}}),
        ("ancova", {"values": ["a"]}),
        ("ancova", {"values": []}),
        ("ancova", {"by": "g", "values": [1]}),
        ("ancova", {"coefficient": "nope"}),
        ("ancova", {"level": 95}),
        ("ancova", {"scale": "log"}),
        ("ancova", {"follow": "nope"}),
        ("ancova", {"interval": "nope"}),
        ("ancova", {"caption": 3}),
        ("ancova", {"labels": ["x"]}),
        ("ancova", {"figsize": (3, 0)}),
        ("ancova", {"figsize": "big"}),
        ("alone", {"terms": "nope"}),
        ("coefficients", {"exponentiate": True}),
        ("flexibility", {"predictor": "g"}),
        ("added_variable", {"coefficients": []}),
        ("added_variable", {"coefficients": 3}),
        ("partial_residuals", {"terms": "nope"}),
        ("coefficients", {"level": "high"}),
        ("diagnostics", {"which": "nope"}),
        ("diagnostics", {"level": 2}),
        ("diagnostics", {"ax": []}),
        ("residuals", {"column": "nope"}),
        ("profiler", {"at": {"g": "nope"}}),
        ("pairs", {"columns": ["g"]}),
        ("pairs", {"by": "x"}),
        ("coding", {"factor": "x"}),
        ("means", {"adjust": "nope"}),
        ("interaction", {"factor": "g", "by": "g"}),
        ("slopes", {"covariate": "g"}),
        ("path", {}),
        ("subsets", {"best": 0}),
        ("partition", {"groups": ["x", "z"]}),
    ],
)
def test_bad_arguments_leave_no_figure(model, name, options):
    with pytest.raises(lmw.ModelError):
        getattr(lmw.plots, name)(model, **options)
    assert not plt.get_fignums()
