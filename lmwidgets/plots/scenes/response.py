"""The response's axis: where fitted values and rows go on it, and what they are called there."""

from __future__ import annotations

from functools import singledispatch
from typing import Literal, NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import one_of
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.link import Link
from lmwidgets.fit.sample import Rows
from lmwidgets.plots.scene import Axis
from lmwidgets.stats.model_scale import exposure_of, model_scale
from lmwidgets.stats.scales import Scale, can_back_transform, has_link, model_label, response_scale

AxisScale = Literal["model", "data"]

_SCALE_NAMES = {"sqrt": "square-root", "log": "log", "logit": "logit", "probit": "probit", "cloglog": "cloglog"}


def default_scale(fit: Fit) -> AxisScale:
    """A link takes a count of zero, or an outcome of 0 or 1, to infinity."""
    return "data" if has_link(fit) else "model"


@singledispatch
def is_binary(fit: Fit) -> bool:
    """Whether the model takes each row for an event or none. A kind of model that can, registers."""
    return False


def transformed_axis(name: str, transform: Link, written: str) -> Axis:
    """Positions are values of `written`, and the ticks give those of `name`."""
    kind = _SCALE_NAMES.get(transform.name)
    return Axis(f"{name} ({kind} scale)" if kind else f"{name} (scale of {written})", transform=transform)


class MeanNouns(NamedTuple):
    fitted: str
    observed: str


def mean_nouns(fit: Fit) -> MeanNouns:
    """What means of the response are called."""
    nouns = {"odds": MeanNouns("probabilities", "proportions"), "rate": MeanNouns("rates", "rates")}
    return nouns.get(fit.ratio_noun, MeanNouns("means", "means"))


def fitted_noun(scale: Scale) -> str:
    """What the lines are, to begin a caption."""
    if scale.smearing:
        return "Fitted means, by smearing,"
    if has_link(scale.fit) and not scale.is_back_transformed:
        return f"Fitted {model_scale(scale.fit).brief}"
    if scale.centre == "mean":
        return f"Fitted {mean_nouns(scale.fit).fitted}"
    if scale.centre == "median":
        return f"Fitted medians (means of {model_label(scale.fit)})"
    return f"Fitted means of {scale.fit.response.label}, solved for {scale.label},"


def without_offset(scale: Scale, rows: Rows) -> Floats:
    """The rows as they would be with an offset of zero, where the lines are: a count becomes a rate."""
    fit = scale.fit
    if not fit.formula.offset or is_binary(fit):
        return scale.observed(rows)
    if fit.link.name == "log" and scale.is_back_transformed:  # a response that has no logarithm can still be divided
        return scale.of_response(fit.observed(rows) * np.exp(-fit.offset(rows)))
    return scale.of_row(response_scale(fit, False).observed(rows) - fit.offset(rows))


def label_without_offset(scale: Scale) -> str:
    offset = scale.fit.formula.offset
    if has_link(scale.fit) and not scale.is_back_transformed:
        return model_scale(scale.fit).name.removeprefix("the ")
    if not offset:
        return scale.label
    is_natural_log = scale.link.name == "log" and len(scale.link.steps) == 1
    if is_natural_log and (exposure := exposure_of(scale.fit)):
        return f"{scale.label} per {exposure}"
    return f"{scale.label}, at offset 0"


def about_unadjusted_points(fit: Fit) -> str:
    """Of those that `without_offset` gives."""
    is_moved = fit.formula.offset and not is_binary(fit)
    return "adjusted for the offset alone" if is_moved else "as observed"


class ResponseAxis:
    """A transformed response has ticks in the data's units on either scale, spaced on the model's as it sees them."""

    def __init__(self, fit: Fit, scale: AxisScale) -> None:
        self.is_on_data_scale = one_of("scale", scale, ("model", "data")) == "data"
        self._in_units = response_scale(fit, can_back_transform(fit))
        self.scale = self._in_units if self.is_on_data_scale else response_scale(fit, False)
        # On a link's scale the ticks are the link's own, so that a coefficient can be read off them.
        if not self.is_on_data_scale and (has_link(fit) or not self._in_units.is_curved):
            self._in_units = self.scale
        self.fitted_noun = fitted_noun(self._in_units)

    def axis(self, is_adjusted: bool) -> Axis:
        name = label_without_offset(self._in_units)
        if is_adjusted:
            name += ", adjusted"
        if self._in_units is self.scale:
            return Axis(name)
        return transformed_axis(name, self._in_units.link, self.scale.label)
