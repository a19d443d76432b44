"""Words for the scale on which a model's terms add up, and for what that means on the response's own."""

from __future__ import annotations

import math
from dataclasses import dataclass

from lmwidgets.fit.fit import Fit
from lmwidgets.spec.functions import as_logarithm
from lmwidgets.spec.printer import Binding, as_text

_LESS_THE_OFFSET = " less the offset"


@dataclass(frozen=True)
class Multiplied:
    """What a coefficient multiplies, where the model's scale is a logarithm: the `noun` of the `outcome`."""

    noun: str
    outcome: str
    log_of_base: float = 1.0  # a coefficient times this is the natural logarithm of the ratio


@dataclass(frozen=True)
class ModelScale:
    name: str  # follows "change in"
    brief: str  # the same, where the outcome has just been named
    level: str  # a value on this scale, to start a sentence
    symbol: str  # the left side of the equation
    multiplied: Multiplied | None = None
    is_response: bool = False  # so a difference needs no word on its scale


def model_scale(fit: Fit) -> ModelScale:
    """A kind of model chooses its words through its `link`, `event` and `ratio_noun`."""
    return fit.once(model_scale, lambda: _without_link(fit) if fit.link.name == "identity" else _under_link(fit))


def in_link_units(fit: Fit) -> str:
    """To follow "slope" or "difference": " in log odds", or nothing if there is no link."""
    if fit.link.name == "identity":
        return ""
    units = "1 / mean" if fit.link.name == "inverse" else model_scale(fit).brief.removesuffix(_LESS_THE_OFFSET)
    return f" in {units}"


def _without_link(fit: Fit) -> ModelScale:
    label, less = fit.response.label, _LESS_THE_OFFSET if fit.formula.offsets else ""
    if fit.sample.levels(fit.response) is not None:
        name, level = f"the proportion with {label} true{less}", f"Proportion with {label} true{less}"
    else:
        name, level = label + less, f"Mean {label}{less}"
    multiplied = None
    if log := as_logarithm(fit.response.expr):
        outcome = as_text(log.operand)
        if exposure := exposure_of(fit, log.log_of_base):
            outcome = f"{as_text(log.operand, Binding.PRODUCT)} / {exposure}"
        elif fit.formula.offsets:
            outcome = _apart_from_the_offset(outcome)
        multiplied = Multiplied("geometric mean", outcome, log.log_of_base)
    return ModelScale(name, name, level, label, multiplied, is_response=not less)


def _under_link(fit: Fit) -> ModelScale:
    link, outcome, less = fit.link.name, fit.event, _LESS_THE_OFFSET if fit.formula.offsets else ""
    multiplied = None
    if link in ("log", "logit"):
        brief = f"log {fit.ratio_noun}"
        symbol = f"log(mean {outcome})" if link == "log" else f"logit {fit.mean_label}"
        if link == "log" and (exposure := exposure_of(fit)):
            outcome, less = f"{outcome} per {exposure}", ""
        multiplied = Multiplied(fit.ratio_noun, _apart_from_the_offset(outcome) if less else outcome)
    elif link == "inverse":
        brief, symbol = "reciprocal of the mean", f"1 / mean {outcome}"
    else:
        brief, symbol = link, f"{link} {fit.mean_label}"
    name = f"{brief} of {outcome}{less}"
    return ModelScale(f"the {name}", brief + less, name[0].upper() + name[1:], symbol, multiplied)


def exposure_of(fit: Fit, log_of_base: float = 1.0) -> str | None:
    """What the offset divides the outcome by, if it is a logarithm to the same base."""
    log = as_logarithm(fit.formula.offset.expr) if fit.formula.offset else None
    return as_text(log.operand, Binding.POWER) if log and math.isclose(log.log_of_base, log_of_base) else None


def _apart_from_the_offset(outcome: str) -> str:
    return f"{outcome}, apart from the offset,"
