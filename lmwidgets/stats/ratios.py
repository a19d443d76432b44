"""A coefficient on a log scale in everyday words: as a percentage or a ratio, and per doubling of a predictor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.fit.design import Factor
from lmwidgets.spec.functions import as_logarithm
from lmwidgets.spec.printer import as_text
from lmwidgets.spec.terms import Variable
from lmwidgets.stats.model_scale import ModelScale, Multiplied
from lmwidgets.wording import listing, short

_LARGEST_LOG = 700  # the exponential of much more is beyond a double
_PLURAL_NOUNS = ("odds",)


class Step(NamedTuple):
    """One comparison within a coefficient: along a number, or from `lower` to `upper`."""

    size: float  # the multiple of the coefficient that it brings
    preposition: str
    upper: str  # a level, or "unit of x"
    lower: str | None = None

    def words(self, conjunction: str) -> str:
        """To follow a comparative: "for b than for a"."""
        other = "" if self.lower is None else f" {conjunction} {self.preposition} {self.lower}"
        return f"{self.preposition} {self.upper}{other}"

    @property
    def qualifier(self) -> str:
        """To say which ratio is meant: "for b against a"."""
        other = "" if self.lower is None else f" against {self.lower}"
        return f"{self.preposition} {self.upper}{other}"


def doubling(variable: Variable) -> Step | None:
    """The step of a logarithm when its operand doubles."""
    log = as_logarithm(variable.expr)
    return Step(math.log(2) / log.log_of_base, "per", f"doubling of {as_text(log.operand)}") if log else None


def between_levels(scale: ModelScale, factor: Factor, contrast: int) -> Step | None:
    """None unless the contrast compares two plain averages of levels."""
    coding, levels = factor.coding, factor.levels
    average = "the geometric mean" if scale.multiplied else "the average"  # as an average of logarithms becomes
    if coding.name == "treatment":  # without its weights, which for hundreds of levels would take long to read
        reference = coding.reference or 0
        level = contrast if contrast < reference else contrast + 1
        return Step(1.0, "for", levels[level], levels[reference])
    weights = coding.comparisons[contrast]
    if coding.name == "sum":
        return Step(1.0, "for", levels[weights.argmax()], f"{average} of all levels")
    added, subtracted = _average_of(weights, levels, average), _average_of(-weights, levels, average)
    if added is None or subtracted is None:
        return None
    return Step(1 / weights[weights > 0].sum(), "for", added, subtracted)


def _average_of(weights: Floats, levels: Sequence[str], average: str) -> str | None:
    """The levels that have positive weights, if those are equal."""
    members = np.flatnonzero(weights > 0)
    if len(members) == 1:
        return levels[members[0]]
    if np.ptp(weights[members]) > 1e-9 * weights.max():
        return None
    return f"{average} of {listing([levels[at] for at in members.tolist()], 3)}"


def in_everyday_words(scale: ModelScale, estimate: float, steps: Sequence[Step]) -> str | None:
    """None where it would be no easier to read than the coefficient, as for an interaction of three."""
    if len(steps) > 2:
        return None
    change = estimate * math.prod(step.size for step in steps)
    if scale.multiplied:
        return _as_ratio(scale.multiplied, change * scale.multiplied.log_of_base, steps)
    subject = scale.level if len(steps) == 1 else f"The change in {scale.name} {steps[0].qualifier}"
    return f"{subject} is {short(abs(change), 3)} {_direction(change)} {steps[-1].words('than')}"


def _as_ratio(multiplied: Multiplied, log_ratio: float, steps: Sequence[Step]) -> str | None:
    if not abs(log_ratio) < _LARGEST_LOG:
        return None
    if len(steps) == 2:
        subject = f"The {multiplied.noun} ratio of {multiplied.outcome} {steps[0].qualifier} is"
    else:
        subject = f"The {multiplied.noun} of {multiplied.outcome} {'are' if multiplied.noun in _PLURAL_NOUNS else 'is'}"
    if not steps:
        return f"{subject} {short(math.exp(log_ratio), 3)}"
    # Past a half or a double, "96% lower" and "350% higher" are harder to take in than the ratio.
    if abs(log_ratio) < math.log(2):
        percentage = short(abs(100 * math.expm1(log_ratio)), 2)
        return f"{subject} {percentage}% {_direction(log_ratio)} {steps[-1].words('than')}"
    return f"{subject} {short(math.exp(log_ratio), 2)} times as high {steps[-1].words('as')}"


def _direction(change: float) -> str:
    return "lower" if change < 0 else "higher"
