"""The scale on which results are shown: the model's own, or the data's once a link or a transform is undone.

Estimates and intervals are always made on the model's scale, which is that of `fit.linear_predictor`. A `Scale` takes
them from there to the scale shown, and has the words for what they then are.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.link import IDENTITY, Link
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.terms import variable_of
from lmwidgets.stats.model_scale import in_link_units
from lmwidgets.stats.smearing import Smearing
from lmwidgets.stats.transform import Line, Power, Transform, Unwrapped, unwrap

BackTransform = bool | Literal["mean"] | None
Centre = Literal["mean", "median", "back-transformed mean"]


class Summaries(NamedTuple):
    estimate: Floats
    std_error: Floats
    conf_low: Floats
    conf_high: Floats


@dataclass(frozen=True)
class Differences:
    """What becomes of a difference on the model's scale. It is multiplied by `rate`; a ratio is the exp of that."""

    noun: str = "difference"  # or "ratio of geometric means", "rate ratio", "odds ratio"
    note: str = ""  # a sentence for beneath a table, unless they are plain differences on the scale shown
    rate: float = 1.0
    is_ratio: bool = False

    def summaries(self, estimate: Floats, std_error: Floats, low: Floats, high: Floats) -> Summaries:
        estimate, std_error = self.rate * estimate, abs(self.rate) * std_error
        low, high = (self.rate * low, self.rate * high) if self.rate > 0 else (self.rate * high, self.rate * low)
        if not self.is_ratio:
            return Summaries(estimate, std_error, low, high)
        with np.errstate(over="ignore", invalid="ignore"):
            return Summaries(np.exp(estimate), np.exp(estimate) * std_error, np.exp(low), np.exp(high))


@dataclass(frozen=True, eq=False)
class Scale:
    """The way from the model's scale to the one shown. `response_scale` makes it."""

    fit: Fit
    link: Transform  # all that is undone: the model's link, the formula's transform, both or neither
    written: Transform  # the part of that which the formula writes
    label: str  # for an axis or a heading: "cycles", or "log(cycles)" on the model's scale
    centre: Centre = "mean"  # what a fitted value is on this scale
    note: str = ""  # a sentence that says so, unless it is plainly a mean
    differences: Differences = Differences()
    smearing: Smearing | None = None
    is_geometric: bool = False  # whether its medians are also geometric means

    @property
    def is_back_transformed(self) -> bool:
        return bool(self.link.steps)

    @property
    def is_curved(self) -> bool:
        """Whether a line that is straight on the model's scale is bent on this one."""
        return bool(self.link.bends)

    @property
    def is_probability(self) -> bool:
        return self.is_back_transformed and self.fit.ratio_noun == "odds"

    def forward(self, values: Floats) -> Floats:
        """From this scale to the model's; the opposite of `of_row`."""
        return self.link.forward(values)

    def inverse(self, linear: Floats) -> Floats:
        """Fitted values on this scale. One that a transform cannot give goes to the nearest end, perhaps infinity."""
        return self.smearing.mean(linear) if self.smearing else self.link.inverse(linear)

    def slope(self, linear: Floats) -> Floats:
        """The derivative of `inverse`; NaN beyond the transform's range."""
        return self.smearing.slope(linear) if self.smearing else self.link.inverse_slope(linear)

    def of_row(self, linear: Floats) -> Floats:
        """As `inverse`, for single rows such as adjusted points, which are never smeared."""
        return self.link.inverse(linear)

    def interval(self, low: Floats, high: Floats, for_new_row: bool = False) -> tuple[Floats, Floats]:
        """An interval's ends on this scale, in order even if the transform turns the response around."""
        undo = self.of_row if for_new_row else self.inverse
        first, second = undo(low), undo(high)
        return np.minimum(first, second), np.maximum(first, second)

    def summaries(
        self, estimate: Floats, std_error: Floats, low: Floats, high: Floats, for_new_row: bool = False
    ) -> Summaries:
        """The standard error is by the delta method; the interval is the transformed one."""
        if not self.is_back_transformed:
            return Summaries(estimate, std_error, low, high)
        with np.errstate(invalid="ignore", over="ignore"):
            spread = np.abs(self.slope(estimate)) * std_error
        return Summaries(self.inverse(estimate), spread, *self.interval(low, high, for_new_row))

    def of_response(self, values: Floats) -> Floats:
        """Values of the response as the formula writes it, on this scale. A link may take some to infinity."""
        if self.is_back_transformed:
            return self.written.inverse(values)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.fit.link.forward(values)

    def observed(self, rows: Rows) -> Floats:
        return self.of_response(self.fit.observed(rows))

    def notes(self, *linear: Floats) -> list[str]:
        """`note`, and a caution if any of some values on the model's scale have no counterpart on this one."""
        notes = [self.note] if self.note else []
        if self.is_curved and any((np.isfinite(v) & np.isnan(self.link.inverse_slope(v))).any() for v in linear):
            notes.append(
                f"Where an estimate or an interval's end goes beyond what {model_label(self.fit)} can be, it is shown "
                f"at the limit of {self.label}, which may be infinite."
            )
        return notes


def response_scale(fit: Fit, back_transform: BackTransform = None) -> Scale:
    """The scale that `back_transform` asks for.

    None undoes a link, but not a transform that the formula writes. True undoes both, and False neither. "mean" is
    True with Duan's smearing, which gives means where True gives medians. A plain response has only one scale.
    """
    if isinstance(back_transform, np.bool_):
        back_transform = bool(back_transform)
    if not (isinstance(back_transform, bool | None) or (isinstance(back_transform, str) and back_transform == "mean")):
        raise ModelError(f"back_transform takes None, True, False or 'mean', not {back_transform!r}.")
    return _make_scale(fit, back_transform)


def can_back_transform(fit: Fit) -> bool:
    """Whether there is a link or a transform to undo, so that True and False give different scales."""
    return has_link(fit) or bool(_written(fit).transform.steps)


def has_link(fit: Fit) -> bool:
    return fit.link.name != IDENTITY.name


def model_label(fit: Fit) -> str:
    """What the linear predictor is: "log(cycles)", or a link around the model's outcome."""
    if fit.link.name == "inverse":
        return f"1 / mean {fit.outcome}"
    return f"{fit.link.name}({fit.mean_label})" if has_link(fit) else fit.response.label


def new_row_variance(fit: Fit, settings: Mapping[str, Any] | None = None) -> Any:
    """Of a row of average weight, in a new group, about its mean; None for a kind of model that has none.

    It is on the model's scale. With random slopes it depends on the predictors, which `settings` may fix.
    """
    try:
        within = fit.new_row_variance(fit.sample.spread(fit.spec.weights).mean if fit.spec.weights else 1.0)
    except ModelError:
        return None
    return within + fit.new_group_variance(settings or {})


def predictor_scale(fit: Fit, name: str) -> Link | None:
    """The one transform through which a numeric column enters, if that is monotone and not a straight line.

    `forward` takes the column's values to the scale on which the model is linear in it. That scale's label is
    `Predictors.of(fit).variables(name)[0].label`.
    """
    predictors = Predictors.of(fit)
    variables = predictors.variables(name)
    if name not in predictors.numbers or len(variables) != 1:
        return None
    transform, inner, _ = fit.once((unwrap, variables[0]), lambda: unwrap(variables[0].expr, fit.sample))
    return transform if inner.op == "column" and transform.bends else None


class PredictorAxis(NamedTuple):
    transform: Link
    label: str  # of the transformed column


def predictor_axis(fit: Fit, name: str) -> PredictorAxis | None:
    """The scale on which to draw a column: `predictor_scale`, or the one beneath its spline, as in ns(log(x))."""
    predictors = Predictors.of(fit)
    variables = predictors.variables(name)
    if name not in predictors.numbers or len(variables) != 1:
        return None
    expr = variables[0].expr
    base = variable_of(expr.args[0]) if expr.op == "ns" else variables[0]
    transform, inner, _ = fit.once((unwrap, base), lambda: unwrap(base.expr, fit.sample))
    return PredictorAxis(transform, base.label) if inner.op == "column" and transform.bends else None


def _written(fit: Fit) -> Unwrapped:
    return fit.once((unwrap, fit.response), lambda: unwrap(fit.response.expr, fit.sample))


def _make_scale(fit: Fit, back_transform: BackTransform) -> Scale:
    nothing = Transform()
    if back_transform and _written(fit).transform.steps:
        return _data_scale(fit, is_smeared=back_transform == "mean")
    if has_link(fit) and back_transform is not False:
        return Scale(fit, Transform(_link_step(fit)), nothing, fit.mean_label, differences=_link_differences(fit))
    if back_transform and fit.response.expr.op != "column":
        raise ModelError(
            f"{fit.response.label} cannot be undone, because one of its values can come from different data. "
            "Leave out back_transform."
        )
    note = f"Estimates are on the scale of {model_label(fit)}." if has_link(fit) else ""
    differences = Differences(f"difference{in_link_units(fit)}", note)
    return Scale(fit, nothing, nothing, model_label(fit), note=note, differences=differences)


def _link_step(fit: Fit) -> Link:
    # An interval for 1 / mean that reaches below zero has no upper end; it must not come back as a negative mean.
    return Power(-1) if fit.link.name == "inverse" else fit.link


def _link_differences(fit: Fit) -> Differences:
    if fit.link.name not in ("log", "logit"):
        return _unchanged_differences(fit)
    if fit.ratio_noun == "mean":
        noun, subject = "ratio of means", f"ratios of means of {fit.outcome}"
    else:
        noun, subject = f"{fit.ratio_noun} ratio", f"{fit.ratio_noun} ratios for {fit.event}"
    return Differences(noun, f"Estimates are {subject}, tested on the {fit.link.name} scale.", is_ratio=True)


def _unchanged_differences(fit: Fit) -> Differences:
    """They stand beside means on another scale, so their noun names their own."""
    units = in_link_units(fit) or f" in {fit.response.label}"
    note = f"Differences stay on the scale of {model_label(fit)}: they have no one size on the data's."
    return Differences(f"difference{units}", note)


def _data_scale(fit: Fit, is_smeared: bool) -> Scale:
    written, inner, _ = _written(fit)
    label, response = as_text(inner), fit.response.label
    if inner.op == "column":
        label = inner.value
    if has_link(fit):
        both = Transform(_link_step(fit), *written.steps)
        if not written.bends:
            return Scale(fit, both, written, label, differences=_link_differences(fit))
        if is_smeared:
            raise ModelError(f"Smearing needs a model with no link. Pass back_transform=True, or model {label} itself.")
        note = f"Estimates are means of {response}, solved for {label}: not means of {label}."
        return Scale(fit, both, written, label, "back-transformed mean", note, _unchanged_differences(fit))
    if not written.bends:
        return Scale(fit, written, written, label, differences=Differences(rate=written.outer_rate))
    differences = _written_differences(fit, label, is_smeared)
    if is_smeared and fit.formula.random:
        raise ModelError(
            "Smearing needs rows that all spread alike about their predictions, which known and new groups do not. "
            "Pass back_transform=True, for medians."
        )
    if is_smeared:
        note = (
            f"Estimates are means of {label}, by Duan's smearing, which takes the residuals to spread alike "
            "everywhere. Errors and intervals leave out the smearing's own uncertainty."
        )
        smearing = fit.once(Smearing, lambda: Smearing(fit, written))
        return Scale(fit, written, written, label, "mean", note, differences, smearing)
    is_geometric = written.name == "log" and _is_proportional_inside(written)
    if is_geometric:
        note = f"Estimates are geometric means of {label} (medians, if the residuals are symmetric), not its means."
    else:
        note = f"Estimates are medians of {label}, not its means, if the residuals of {response} are symmetric."
    return Scale(fit, written, written, label, "median", note, differences, is_geometric=is_geometric)


def _is_proportional_inside(written: Transform) -> bool:
    """Whether the outermost bend is applied to a positive multiple of the data, as in log(y / 1000)."""
    inside = written.steps[written.steps.index(written.bends[0]) + 1 :]
    return all(isinstance(step, Line) and step.slope > 0 and not step.shift for step in inside)


def _written_differences(fit: Fit, label: str, is_smeared: bool) -> Differences:
    written, _, bent = _written(fit)
    assert bent is not None
    is_plain = _is_proportional_inside(written)
    if written.bends[0].name == "log":
        noun = "means" if is_smeared else "geometric means"
        subject = label if is_plain else f"{as_text(bent)}, not of {label} itself"
        note = f"Estimates are ratios of {noun} of {subject}."
        return Differences(f"ratio of {noun}", note, written.outer_rate, is_ratio=True)
    if written.bends[0].name == "logit":
        note = f"Estimates are ratios of the odds p / (1 − p), where p is the median of {as_text(bent)}."
        return Differences("odds ratio", note, written.outer_rate, is_ratio=True)
    return _unchanged_differences(fit)
