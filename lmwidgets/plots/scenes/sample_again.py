"""Many samples at once: their fitted lines, one coefficient's histogram, and its intervals."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.scene import Axis, Boxes, Dots, Line, Mark, Panel, Rule, Scene, finite_range, remark, segments
from lmwidgets.plots.scenes.columns import number_axis
from lmwidgets.plots.scenes.response import about_unadjusted_points, label_without_offset
from lmwidgets.stats.effect import Effect
from lmwidgets.stats.meaning import meanings
from lmwidgets.stats.resampling.repeated import Outcomes, Repetition, predictor_of
from lmwidgets.stats.resampling.samples import Resample
from lmwidgets.stats.scales import has_link, response_scale
from lmwidgets.wording import count, number, percent

_MOST_LINES, _MOST_INTERVALS, _MOST_DOTS = 200, 50, 500
_LAYERS = 20  # the lines of one mark do not darken where they cross, so they are dealt among this many
_REACH = 4.5  # standard errors to each side, which hold the estimates and most of their intervals
_LEAST_CURVE = 30  # samples; the curve starts at this height, so that the first bars have something to build towards
_MOST_BINS = 120


class _Spread(NamedTuple):
    """Of the theoretical curve."""

    error: float
    words: str


def sample_again(run: Repetition, draws: int, column: int, level: float) -> Scene:
    """Of the first `draws` samples, which must have been fitted."""
    fit, outcomes = run.fit, run.outcomes(column, draws, level)
    spread = _spread(run, column, outcomes)
    axis = Axis(f"coefficient of {fit.design.names[column]}", _limits(run, column, outcomes, spread))
    panels = [_histogram(run, column, outcomes, spread, axis), _intervals(run, column, outcomes, level, axis)]
    scene = Scene("Sample again", panels, caption=_how(run, column))
    if any(len(term) > 1 for term in run.fit.formula.terms):  # the lines may then show another slope or gap
        scene.add_to_caption(f"The estimates are of: {meanings(run.fit)[column]}.")
    if spread:
        scene.add_to_caption(f"The curve is normal, with {spread.words}.")
    if name := predictor_of(fit, column):
        effect = Effect(fit, name)
        panels.insert(0, _lines(run, draws, effect))
        dots = "the last sample" if draws else "the data"
        if has_link(fit) and effect.can_adjust:
            dots += f", {about_unadjusted_points(fit)},"
        adjusted = f", {effect.held_in_words()}" if effect.can_adjust else ""
        scene.add_to_caption(f"On the left, the dots are {dots} and the dashes the model{adjusted}.")
    scene.columns = len(panels)
    scene.add_to_caption(*_cautions(run, draws, outcomes, axis), is_caution=True)
    return scene


def _how(run: Repetition, column: int) -> str:
    units, plan, truth = run.units.describe(run.size), run.plan, number(run.truth(column))
    if plan.method == "bootstrap":
        return (
            f"Each sample is {units} drawn from the data with replacement. The data stand in for the population, and "
            f"their estimate, {truth}, for the truth. Each interval is that sample's ordinary one."
        )
    if plan.method == "shuffle":
        rows = f"{units} drawn from the data" if run.is_resized else "the rows"
        return (
            f"Each sample shuffles {plan.shuffled} among {rows}, which makes the truth 0. The solid upright line is "
            f"the data's own estimate, {number(run.fit.estimates[column])}."
        )
    rows = f"{units} drawn from the data" if run.is_resized else "the same rows"
    return f"Each sample has new responses for {rows}, as if the model were true, so the truth is {truth}."


def _cautions(run: Repetition, draws: int, outcomes: Outcomes, axis: Axis) -> list[str]:
    assert axis.limits
    cautions = []
    if run.plan.method == "model":
        cautions += run.resampler.cautions_on_draws()
    if outcomes.left_out:
        cautions.append(
            f"{outcomes.left_out:,} of the {count(draws, 'sample')} gave no interval and are not counted, as when a "
            "level is lost or a fit does not converge."
        )
    if beyond := int(((outcomes.estimates < axis.limits[0]) | (outcomes.estimates > axis.limits[1])).sum()):
        cautions.append(f"Beyond the axis: {count(beyond, 'estimate')}.")
    return cautions


def _spread(run: Repetition, column: int, outcomes: Outcomes) -> _Spread | None:
    error = run.expected_error(column)
    if error is None:
        typical = float(np.median(outcomes.std_errors)) if len(outcomes.std_errors) else 0.0
        return _Spread(typical, f"the samples' median standard error, {number(typical, 3)}") if typical else None
    kind = "classical standard error" if run.fit.is_robust and run.plan.method == "model" else "standard error"
    scaled = f" × √({run.units.count:,}/{run.size:,})" if run.is_resized else ""
    return _Spread(error, f"the model's {kind}{scaled}, {number(error, 3)}") if error > 0 else None


def _limits(run: Repetition, column: int, outcomes: Outcomes, spread: _Spread | None) -> tuple[float, float]:
    """They do not close in for a larger sample, so that the histogram is seen to narrow."""
    fit, truth = run.fit, run.truth(column)
    own = fit.covariance.scale * float(np.linalg.norm(fit.r_inverse[column]))
    if spread and run.plan.method == "shuffle":
        own = spread.error
    half = _REACH * max(own, spread.error if spread else 0.0)
    if len(outcomes.estimates):
        farthest = float(np.quantile(np.abs(outcomes.estimates - truth), 0.99, method="higher"))
        half *= 1.5 ** math.ceil(math.log(max(farthest / half, 1), 1.5))
    estimate = float(fit.estimates[column])
    room = (half + abs(estimate - truth)) / 12
    return min(truth - half, estimate - room), max(truth + half, estimate + room)


def _histogram(run: Repetition, column: int, outcomes: Outcomes, spread: _Spread | None, axis: Axis) -> Panel:
    assert axis.limits
    (low, high), truth, estimates = axis.limits, run.truth(column), outcomes.estimates
    width = max(spread.error / 3 if spread else 0.0, (high - low) / _MOST_BINS)
    edges = truth + width * np.arange(math.floor((low - truth) / width), math.ceil((high - truth) / width) + 1)
    counts = np.histogram(estimates, edges)[0]
    marks: list[Mark] = [Boxes(edges[:-1], edges[1:], np.zeros(len(counts)), counts, "fit", 0.45)]
    tallest = max(float(counts.max()), 1.0)
    if spread:
        standard = np.linspace(-_REACH, _REACH, 91)
        area = max(len(estimates), _LEAST_CURVE) * width
        curve = area * np.exp(-(standard**2) / 2) / (spread.error * math.sqrt(2 * math.pi))
        marks.append(Line(truth + spread.error * standard, curve, "ink", 1.6))
        tallest = max(tallest, 1.2 * float(curve.max()))
    marks.append(Rule(truth, vertical=True, color="ink", dashed=True))
    title = f"Estimates: SD {number(estimates.std(ddof=1), 3)}" if len(estimates) > 1 else "Estimates"
    if run.plan.method == "shuffle":
        real = float(run.fit.estimates[column])
        marks.append(Rule(real, vertical=True, color="alert", width=2))
        as_far = int((np.abs(estimates) >= abs(real) * (1 - 1e-9)).sum())
        title = f"{as_far:,} of {len(estimates):,} as extreme" if len(estimates) else title
    return Panel(title, axis, Axis("samples", (0, 1.05 * tallest)), marks, shape=1.1)


def _intervals(run: Repetition, column: int, outcomes: Outcomes, level: float, axis: Axis) -> Panel:
    total, covered = len(outcomes.covers), int(outcomes.covers.sum())
    last = slice(-_MOST_INTERVALS, None)
    estimates, covers = outcomes.estimates[last], outcomes.covers[last]
    low, high = outcomes.low[last], outcomes.high[last]
    heights = np.arange(1.0, len(covers) + 1)
    marks: list[Mark] = [Rule(run.truth(column), vertical=True, color="ink", dashed=True)]
    marks.append(segments(low[covers], heights[covers], high[covers], heights[covers], "fit", 1.2))
    marks.append(segments(low[~covers], heights[~covers], high[~covers], heights[~covers], "alert", 2.4))
    marks += [Dots(estimates[covers], heights[covers], "fit", 1.6), Dots(estimates[~covers], heights[~covers], "alert")]
    title = f"{covered:,} of {total:,} cover: {covered / total:.1%}" if total else "Intervals"
    label = f"{percent(level)} intervals" + (f", the last {_MOST_INTERVALS}" if total > _MOST_INTERVALS else "")
    y = Axis(label, (0, _MOST_INTERVALS + 1), ticks=[])
    return Panel(title, axis, y, marks if total else [remark("no samples yet")], shape=1.1)


def _lines(run: Repetition, draws: int, effect: Effect) -> Panel:
    fit, name = run.fit, str(effect.x)
    factor = effect.predictors.factors.get(name)
    x = np.arange(len(factor.levels)) if factor else effect.grid(24)
    design = effect.design_rows(x)

    def heights(coefficients: Floats) -> Floats:
        """Of one fit, or of each in a stack. A line breaks where it needs a coefficient that its sample lacks."""
        is_lacking = ~np.isfinite(coefficients)
        with np.errstate(all="ignore"):
            values = fit.link.inverse(np.where(is_lacking, 0.0, coefficients) @ design.T)
        return np.where(np.isfinite(values) & ~(is_lacking @ (design.T != 0)), values, np.nan)

    stack = [run.coefficients(at) for at in range(max(draws - _MOST_LINES, 0), draws - 1)]
    earlier = heights(np.reshape(stack, (-1, fit.design.width)))
    underlay: list[Mark] = []
    for layer in range(min(_LAYERS, len(earlier))):
        lines = earlier[layer::_LAYERS]
        y = np.column_stack([lines, np.full(len(lines), np.nan)]).ravel()
        alpha = 0.35 if len(earlier) < _LAYERS else 0.12
        underlay.append(Line(np.tile(np.append(x, np.nan), len(lines)), y, "fit", 1, alpha, sets_limits=False))
    data = fit.once((_dots, name), lambda: _dots(run, effect, run.resampler.observed(run.units.own), fit.coefficients))
    dots = _dots(run, effect, run.sample(draws - 1), run.coefficients(draws - 1)) if draws else data
    marks: list[Mark] = [*underlay, Line(x, heights(fit.coefficients), "ink", 1.8, dashed=True)]
    if draws:
        marks.append(Line(x, heights(run.coefficients(draws - 1)), "fit", 2.2, sets_limits=False))
    # Room for the samples' dots, which keeps the axis still from one to the next.
    low, high = finite_range(data.y) or (0.0, 0.0)
    room = 0.0 if fit.link.name != "identity" else (high - low) / 6
    if has_link(fit):
        label = label_without_offset(response_scale(fit))
    else:
        label = f"{fit.outcome}, adjusted" if effect.can_adjust else fit.outcome
    y_axis = Axis(label, reach=(low - room, high + room))
    x_axis = Axis.of_names(name, factor.levels) if factor else replace(number_axis(fit, name), reach=finite_range(x))
    title = f"The last {_MOST_LINES} fits" if draws > _MOST_LINES else count(draws, "fit") if draws else "The model"
    return Panel(title, x_axis, y_axis, marks, None, [dots], shape=1.1)


def _dots(run: Repetition, effect: Effect, sample: Resample, coefficients: Floats) -> Dots:
    """Some of a sample's rows, moved by its own fit to where the other predictors are held.

    After a link only the offset is taken out, as in the ANCOVA plot: an outcome of 0 or 1 cannot be moved.
    """
    fit, name, source = run.fit, str(effect.x), sample.predictors
    random = np.random.default_rng(0)
    some = np.sort(random.choice(source.count, min(source.count, _MOST_DOTS), replace=False))
    rows = Rows(fit.sample, source.source, source.positions[some])
    factor = effect.predictors.factors.get(name)
    x = factor.of(rows) if factor else rows.numbers(name)
    y = sample.response[some]
    if effect.can_adjust:
        shift = -fit.offset(fit.sample.rows_at(sample.chosen.rows.positions[some]))
        if not has_link(fit):
            finite = np.where(np.isfinite(coefficients), coefficients, fit.coefficients)
            shift += (effect.design_rows(x) - fit.design.matrix(rows).T) @ finite
        with np.errstate(all="ignore"):
            moved = fit.link.inverse(fit.link.forward(y) + shift)
        y = np.where(np.isfinite(moved), moved, y)
    return Dots(x + random.uniform(-0.2, 0.2, len(x)) if factor else x, y, "point", 2.0, 0.45)
