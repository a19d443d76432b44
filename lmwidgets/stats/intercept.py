"""A model that has no intercept in its formula may still have one in a factor, as `0 + g` does."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

from lmwidgets.fit.fit import Fit

F = TypeVar("F", bound=Fit)


def _carriers(fit: Fit) -> list[int]:
    return [at for at, block in enumerate(fit.design.terms) if all(part.every_level for part in block.parts)]


def carrier_of_intercept(fit: Fit) -> int:
    """The position of the first term whose columns sum to the constant."""
    return _carriers(fit)[0]


def with_intercept(fit: F) -> F:
    """The same fit with its intercept written out; or `fit` itself, if it has one already or none hidden."""
    if fit.formula.intercept or not _carriers(fit):
        return fit
    spec = replace(fit.spec, formula=replace(fit.formula, intercept=True), cov="classical")
    return fit.once(with_intercept, lambda: fit.refit(spec))
