"""What if, least squares by hand and "adjusted for", each held to a plain refit or to sums over the rows."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets import moving
from lmwidgets.errors import ModelError
from lmwidgets.fit.sample import Sample
from lmwidgets.foreign import fit_of
from lmwidgets.least_squares.by_hand import TrialLine
from lmwidgets.plots.scene import Boxes
from lmwidgets.plots.scenes.adjusted_for import AdjustedFor, slopes_to_show
from lmwidgets.plots.scenes.by_hand import ByHand, Split
from lmwidgets.plots.scenes.what_if import WhatIf
from lmwidgets.stats.what_if import Move, refitted

ROW = 7


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(3)
    x, g = random.uniform(1, 9, 90), np.tile(["a", "b", "c"], 30)
    z, site = x + random.normal(size=90), np.repeat(list("pqrstuvwx"), 10)
    y = 9 + x - z / 2 + (g == "b") + np.repeat(random.normal(size=9), 10) + random.normal(size=90)
    won = random.binomial(6, x / 10)
    columns = {"x": x, "z": z, "g": g, "site": site, "y": y, "w": random.uniform(0.5, 3, 90), "won": won}
    columns |= {"lost": 6 - won, "count": random.poisson(x), "alive": np.where(random.random(90) < x / 10, "yes", "no")}
    return pd.DataFrame(columns)


LEAST_SQUARES = [
    ("y ~ x", {}),
    ("y ~ x * g + z", {"weights": "w", "exclude": [2, 3]}),
    ("y ~ x + I(x^2) + g + offset(z)", {"cov": "HC3"}),
    ("log(y) ~ log(x) + z", {}),
    ("y ~ 0 + x + z", {}),
]
MOVES = [
    *((lmw.lm, formula, options, {"y": 20.0}) for formula, options in LEAST_SQUARES),
    (lmw.glm, "alive ~ x + g", {"family": "binomial"}, {"alive": "no"}),
    (lmw.glm, "cbind(won, lost) ~ x + z", {"family": "binomial"}, {"won": 1, "lost": 5}),
    (lmw.glm, "count ~ x + g + offset(log(w))", {"family": "poisson", "exclude": [0]}, {"count": 30}),
    (lmw.glm, "y ~ x + z", {"family": "gamma", "link": "log"}, {"y": 20.0}),
    (lmw.lmer, "y ~ x + g + (1 | site)", {}, {"y": 20.0}),
]


@pytest.mark.parametrize(("fitter", "formula", "options", "changes"), MOVES)
def test_a_dragged_point_gives_the_fit_to_the_edited_frame(data, fitter, formula, options, changes):
    edited = data.copy()
    for name, value in (changes | {"x": 9.5}).items():
        edited.loc[ROW, name] = value
    fit, truth = fit_of(fitter(formula, data, **options)), fitter(formula, edited, **options)
    response = fit_of(truth).observed(fit_of(truth).sample.rows_at(np.array([ROW])))[0]
    plot = WhatIf(fit, "x", "g" if " g" in formula else None)
    move = plot.move_to(ROW, *plot.place_of(Move(ROW, response, "x", 9.5)))
    assert (move.response, move.value) == pytest.approx((response, 9.5))
    result, row = moving.consequences(fit, move), truth.observations().loc[ROW]
    assert result.estimates == pytest.approx(fit_of(truth).estimates, rel=1e-5)
    assert (result.leverage, result.cooks_d) == pytest.approx((row["leverage"], row["cooks_d"]), rel=1e-4)
    assert fit.estimates == pytest.approx(fit_of(fitter(formula, data, **options)).estimates)


def test_a_spline_keeps_its_knots_and_the_update_equals_the_refit(data):
    fit, move = fit_of(lmw.lm("y ~ ns(x, df = 4) + poly(z, 2)", data, subset="x < 8.9")), Move(ROW, 3.0, "x", 10.0)
    quick, slow = moving.consequences(fit, move), refitted(fit, move)
    assert quick.estimates == pytest.approx(slow.estimates)
    assert quick[2:] == pytest.approx(slow[2:])


def test_dragging_in_least_squares_reads_no_other_row(data, monkeypatch):
    fit = fit_of(lmw.lm("y ~ x * g + z", data))
    plot = WhatIf(fit, "x", "g")
    monkeypatch.setattr(Sample, "rows", lambda *_: pytest.fail("the rows were read"))
    move = plot.move_to(ROW, 3.0, 20.0)
    assert plot.marks(move, moving.consequences(fit, move))


def test_a_point_snaps_to_a_possible_outcome(data):
    def landing(formula, family, height):
        return WhatIf(fit_of(lmw.glm(formula, data, family=family)), "x", None).move_to(ROW, 4, height).response

    assert [landing("alive ~ x", "binomial", height) for height in (-1, 0.4, 0.6, 2)] == [0, 0, 1, 1]
    assert [landing("count ~ x", "poisson", height) for height in (-3, 4.4)] == [0, 4]
    assert landing("cbind(won, lost) ~ x", "binomial", 0.3) == pytest.approx(2 / 6)
    assert landing("y ~ x", "gamma", -5) > 0


def test_a_move_that_leaves_a_slope_unknown_says_so():
    fit = fit_of(lmw.lm("y ~ x * g", pd.DataFrame({"x": [1, 2, 3, 4, 5], "y": [1, 3, 2, 5, 4], "g": list("aaabb")})))
    with pytest.raises(ModelError, match="could not determine"):
        moving.consequences(fit, Move(4, 4.0, "x", 4.0))


@pytest.mark.parametrize(("formula", "options"), [*LEAST_SQUARES, ("y ~ 1", {}), ("y ~ g", {}), ("y ~ 0 + g", {})])
def test_the_sums_are_those_of_the_squares_that_are_drawn(data, formula, options):
    fit = fit_of(lmw.lm(formula, data, **options))
    plot, split = ByHand(fit, next(iter(slopes_to_show(fit)), None)), Split(fit)
    mean_weight = data["w"].drop([2, 3]).mean() if fit.spec.weights else 1

    def area(marks):
        return mean_weight * sum(((mark.top - mark.bottom) ** 2).sum() for mark in marks if isinstance(mark, Boxes))

    line = plot.lines.through(plot.handles, np.array([4.0, 15.0]))
    assert plot.lines.heights(line, plot.handles)[0] == pytest.approx(4)
    assert plot.lines.sum_of_squares(line) == pytest.approx(area(plot.marks(line)))
    assert area(plot.marks(plot.lines.best)) == pytest.approx(fit.rss)
    for part, total in split.sums.items():
        assert area(split.marks(part)) == pytest.approx(total, abs=1e-9)
    assert split.sums["model"] / split.sums["total"] == pytest.approx(fit.measures()["r2"], abs=1e-12)


def test_with_one_predictor_the_points_are_the_data(data):
    lines = ByHand(fit := fit_of(lmw.lm("y ~ x", data)), 1).lines
    assert lines.y(fit.sample.rows()) == pytest.approx(data["y"])
    assert lines.intercept(lines.best) == pytest.approx(fit.estimates[0])
    assert lines.sum_of_squares(TrialLine(data["y"].mean(), 0)) == pytest.approx(fit.total_squares)


@pytest.mark.parametrize(("fitter", "formula", "options", "_"), MOVES)
def test_each_step_has_the_line_through_its_points(data, fitter, formula, options, _):
    fit = fit_of(fitter(formula, data, **options))
    plot, rows = AdjustedFor(fit, column := slopes_to_show(fit)[0]), fit.sample.rows()
    weights = np.ones(fit.n) if fit.working_weights(rows) is None else fit.working_weights(rows)
    for step in ("alone", "y"):
        line = np.polyfit(*plot.scene((step,)).panels[0].cloud.at(rows), 1, w=np.sqrt(weights))
        assert (plot.stage(step).slope, plot.stage(step).intercept) == pytest.approx(line)
    x, y = plot.scene(("x",)).panels[0].cloud.at(rows)
    assert (
        plot.stage("x").slope == fit.estimates[column] == pytest.approx((weights * x) @ y / ((weights * x) @ x), 1e-5)
    )


def test_the_first_step_is_the_slope_alone(data):
    plot = AdjustedFor(fit_of(lmw.lm("y ~ x + z + g", data)), 2)
    assert plot.stage("alone").slope == pytest.approx(fit_of(lmw.lm("y ~ z", data)).estimates[1])
    assert plot.others() == "x and g"


@pytest.mark.parametrize(
    "formula", ["y ~ 1", "y ~ g", "y ~ g * site", "y ~ sqrt(x) + g", "y ~ bs(x, df = 5)", "y ~ x + I(2*x)"]
)
def test_any_model_can_be_drawn(data, formula):
    plot = lmw.lm(formula, data).plot
    assert "What if row 7" in plot.what_if(ROW, response=30).caption
    assert plot.by_hand().axes[0].get_title().startswith("Your line")
    assert len(plot.sums_of_squares().axes) == 3


def test_by_default_the_row_with_most_leverage_goes_to_the_far_end(data):
    model = lmw.lm("y ~ x", data)
    row = model.observations()["leverage"].idxmax()
    furthest = data["y"][(data["y"] - data["y"][row]).abs().idxmax()]
    assert model.plot.what_if().caption == model.plot.what_if(row, response=furthest).caption


def test_squares_are_square_on_paper(data):
    figure = lmw.lm("y ~ x", data).plot.by_hand(slope=2)
    figure.canvas.draw()
    axes = figure.axes[0]
    squares = next(each for each in axes.collections if len(each.get_paths()) == len(data))
    width, height = np.ptp(axes.transData.transform(squares.get_paths()[0].vertices), axis=0)
    assert width == pytest.approx(height, rel=0.01)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda m: m.plot.what_if(2, response=1), "not in the model"),
        (lambda m: m.plot.what_if(ROW, response=0.5), "cannot be 0.5"),
        (lambda m: m.plot.what_if(ROW, response="yes"), "finite number"),
        (lambda m: m.plot.what_if(ROW, value=3, x="g"), "numeric predictor"),
        (lambda m: m.plot.by_hand(), "only for least squares"),
        (lambda m: m.plot.adjusted_for("Intercept"), "no slope"),
    ],
)
def test_what_cannot_be_drawn_says_why(data, draw, message):
    with pytest.raises(ModelError, match=message):
        draw(lmw.glm("alive ~ x + g", data, family="binomial", exclude=[2]))
