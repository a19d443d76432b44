"""The prediction along each predictor in turn, with the others at their chosen values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.resolve import date_ticks
from lmwidgets.plots.scene import Axis, Dots, Line, Mark, Panel, Rule, Scene, band, segments
from lmwidgets.plots.scenes.columns import number_axis
from lmwidgets.stats.effect import Effect, describe_value
from lmwidgets.stats.inference import Estimates
from lmwidgets.stats.prediction import Profile, rounded
from lmwidgets.wording import percent

_MARGIN = 0.05  # of the data's range
_SLACK = 0.004  # of the axis, about a pixel: for the rounding of a pointer's place


def profiler(fit: Fit, profile: Profile, names: Sequence[str], level: float) -> Scene:
    if not names:
        raise ModelError("The profiler needs a predictor.")
    # The response's own range keeps the axis still while a value is dragged.
    observed = fit.observed(fit.sample.rows(fit.sample.probe))
    reach = (float(observed.min()), float(observed.max()))
    panels = [_panel(fit, profile, name, Axis(fit.response.label, reach=reach), level) for name in names]
    caption = f"Fitted means with {percent(level)} confidence intervals."
    if Predictors.of(fit).outers:
        caption += " Of nested factors, only the levels that occur with the other settings are drawn."
    return Scene("Profiler", panels, caption=caption, same_y=True)


def _panel(fit: Fit, profile: Profile, name: str, response: Axis, level: float) -> Panel:
    predictors, value = Predictors.of(fit), profile.settings[name]
    underlay: list[Mark] = []
    x: np.ndarray
    if factor := predictors.factors.get(name):
        x, axis, shown = np.arange(len(factor.levels)), Axis.of_names(name, factor.levels), factor.levels[value]
    else:
        axis, shown = _number_axis(fit, name, value), describe_value(fit, name, value)
        two = predictors.two_valued.get(name)
        x = two.values if two else np.union1d(Effect(fit, name).grid(16), [value])
        underlay.append(Rule(float(value), vertical=True, color="alert", dashed=True))
    along = Estimates.of(fit, predictors.at(profile.settings | {name: x}))
    low, high = along.interval(level)
    if not np.isnan(height := float(profile.mean.estimate[0])):
        underlay.append(Rule(height, color="alert", dashed=True))
    if name in predictors.groups:
        marks: list[Mark] = [segments(x, low, x, high, "fit"), Dots(x, along.estimate, "fit")]
    else:
        underlay.append(band(x, low, high, "fit"))
        marks = [Line(x, along.estimate, "fit", 2.2)]
    marks.append(Dots([value], profile.mean.estimate, "alert", 6, hollow=True))
    return Panel(f"{name} = {shown}", axis, response, marks, None, underlay)


def _number_axis(fit: Fit, name: str, value: float) -> Axis:
    """Limits that a drag cannot move, because no value within them changes them.

    They come from the data's range. To take in a value beyond them, that side's margin is doubled until it does.
    """
    predictors = Predictors.of(fit)
    spread, two, axis = predictors.spread(name), predictors.two_valued.get(name), number_axis(fit, name)
    width = spread.high - spread.low or abs(spread.high) or 1.0

    def limit(end: float, outwards: int) -> float:
        margin = width * (0.5 if two else _MARGIN)
        while True:
            edge = end + outwards * margin
            # A drag to the very edge is rounded, which may take it further out.
            reach = max(outwards * edge, outwards * rounded(fit, name, edge))
            if outwards * value <= reach + _SLACK * (width + margin):
                return outwards * reach
            margin *= 2

    limits = (limit(spread.low, -1), limit(spread.high, 1))
    if two:
        return Axis(name, limits, ticks=list(zip(two.values.tolist(), two.levels, strict=True)))
    return Axis(name, limits, ticks=date_ticks(limits) if axis.is_date else None)
