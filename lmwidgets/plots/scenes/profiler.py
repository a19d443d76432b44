"""The prediction along each predictor in turn, with the others at their chosen values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.scene import Axis, Dots, Line, Mark, Panel, Rule, Scene, band, segments
from lmwidgets.plots.scenes.columns import number_axis
from lmwidgets.stats.effect import Effect, describe_value
from lmwidgets.stats.inference import Estimates
from lmwidgets.stats.prediction import Profile
from lmwidgets.wording import percent


def profiler(fit: Fit, found: Profile, names: Sequence[str], level: float) -> Scene:
    if not names:
        raise ModelError("The profiler needs a predictor.")
    predictors, panels = Predictors.of(fit), []
    # The response's own range keeps the axis still while a value is dragged.
    observed = fit.observed(fit.sample.rows(fit.sample.probe))
    reach = (float(observed.min()), float(observed.max()))
    for name in names:
        factor, value = predictors.factors.get(name), found.settings[name]
        if factor:
            x, axis, shown = np.arange(len(factor.levels)), Axis.of_names(name, factor.levels), factor.levels[value]
        else:
            x = np.union1d(Effect(fit, name).grid(16), [value])
            axis, shown = number_axis(fit, name), describe_value(fit, name, value)
        along = Estimates.of(fit, predictors.at(found.settings | {name: x}))
        low, high = along.interval(level)
        underlay: list[Mark] = [Rule(float(value), vertical=True, color="alert", dashed=True)] * (not factor)
        underlay += [
            Rule(float(height), color="alert", dashed=True) for height in found.mean.estimate if height == height
        ]
        if factor:
            marks: list[Mark] = [segments(x, low, x, high, "fit"), Dots(x, along.estimate, "fit")]
        else:
            underlay.append(band(x, low, high, "fit"))
            marks = [Line(x, along.estimate, "fit", 2.2)]
        marks.append(Dots([value], found.mean.estimate, "alert", 6, hollow=True))
        panels.append(Panel(f"{name} = {shown}", axis, Axis(fit.response.label, reach=reach), marks, None, underlay))
    return Scene("Profiler", panels, caption=f"Fitted means with {percent(level)} confidence intervals.", same_y=True)
