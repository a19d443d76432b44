"""The prediction along each predictor in turn, with the others at their chosen values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scene import Axis, Dots, Line, Mark, Panel, Rule, Scene, band, finite_range, segments
from lmwidgets.plots.scenes.columns import number_axis
from lmwidgets.plots.scenes.response import fitted_noun, label_without_offset
from lmwidgets.plots.ticks import date_ticks
from lmwidgets.stats.effect import Effect, describe_offset, describe_value
from lmwidgets.stats.inference import Estimates
from lmwidgets.stats.prediction import Profile, rounded
from lmwidgets.stats.prediction import profile as starting_profile
from lmwidgets.stats.scales import BackTransform, Scale, response_scale
from lmwidgets.wording import percent

_MARGIN = 0.05  # of the data's range
_SLACK = 0.004  # of the axis, about a pixel: for the rounding of a pointer's place


def profiler(
    fit: Fit, profile: Profile, names: Sequence[str], level: float, back_transform: BackTransform = None
) -> Scene:
    """Only the response's axis is ever transformed: a drag along a panel gives a value in the column's units.

    It is on the profile's own scale, unless `back_transform` asks for another.
    """
    if not names:
        raise ModelError("The profiler needs a predictor.")
    scale = profile.scale if back_transform is None else response_scale(fit, back_transform)
    # The lines as they start out stay in view, which keeps the axis still while a value is dragged.
    reach = fit.once((profiler, scale, level, *names), lambda: _starting_range(fit, names, level, scale))
    panels = [_panel(fit, profile, name, scale, level) for name in names]
    for panel in panels:
        panel.y.reach += reach
    words = [f"{fitted_noun(scale)} with {percent(level)} confidence intervals", describe_offset(fit)]
    caption = ", ".join(filter(None, words)) + "."
    if Predictors.of(fit).outers:
        caption += " Of nested factors, only the levels that occur with the other settings are drawn."
    return Scene("Profiler", panels, caption=caption, same_y=True)


def _starting_range(fit: Fit, names: Sequence[str], level: float, scale: Scale) -> tuple[float, ...]:
    start = starting_profile(fit)
    return finite_range(*(_panel(fit, start, name, scale, level).y.reach for name in names))


def _heights_in_view(fitted: Floats, low: Floats, high: Floats, scale: Scale) -> tuple[float, ...]:
    """The line and its band; but undoing a transform can send a band so far that it would flatten every line."""
    ends, line = finite_range(fitted, low, high), finite_range(fitted)
    if not (scale.is_curved and line):
        return ends
    room = 2 * max(line[1] - line[0], *map(abs, line))
    return max(ends[0], line[0] - room), min(ends[1], line[1] + room)


def _along(fit: Fit, profile: Profile, name: str, scale: Scale) -> tuple[np.ndarray, Estimates]:
    """Values or levels of one predictor, and the fit at them."""
    predictors = Predictors.of(fit)
    if group := predictors.groups.get(name):
        x = predictors.setting(name, np.arange(len(group.levels)))
    else:
        x = np.union1d(Effect(fit, name).grid(48 if scale.is_curved else 16), [profile.settings[name]])
    return x, Estimates.of(fit, predictors.at(profile.settings | {name: x}))


def _panel(fit: Fit, profile: Profile, name: str, scale: Scale, level: float) -> Panel:
    predictors, value = Predictors.of(fit), profile.settings[name]
    underlay: list[Mark] = []
    if factor := predictors.factors.get(name):
        axis, shown = Axis.of_names(name, factor.levels), factor.levels[value]
    else:
        axis, shown = _number_axis(fit, name, value), describe_value(fit, name, value)
        underlay.append(Rule(float(value), vertical=True, color="alert", dashed=True))
    x, along = _along(fit, profile, name, scale)
    fitted, (low, high) = scale.inverse(along.estimate), scale.interval(*along.interval(level))
    here = scale.inverse(profile.mean.estimate)
    if np.isfinite(here[0]):
        underlay.append(Rule(float(here[0]), color="alert", dashed=True))
    if name in predictors.groups:
        marks: list[Mark] = [replace(segments(x, low, x, high, "fit"), sets_limits=False), Dots(x, fitted, "fit")]
    else:
        underlay.append(replace(band(x, low, high, "fit"), sets_limits=False))
        marks = [Line(x, fitted, "fit", 2.2)]
    marks.append(Dots([value], here, "alert", 6, hollow=True))
    response = Axis(label_without_offset(scale), reach=_heights_in_view(fitted, low, high, scale))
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
    return Axis(name, limits, ticks=date_ticks(limits, axis.zone) if axis.is_date else None)
