"""Reads the options by which a user chooses what a figure shows."""

from __future__ import annotations

from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.plots.drawing import Names, listed


def column_meant(fit: Fit, given: str | None) -> str | None:
    """Any column of the frame, by its name or by a variable of the model that is made of it."""
    if not given:
        return given
    is_variable = any(given in (variable.label, variable.text) for variable in fit.formula.variables)
    return Predictors.of(fit).name(given) if is_variable else fit.table.require(given)


def terms_meant(fit: Fit, given: Names) -> list[Block] | None:
    """A column that is no term itself stands for the terms made of it alone, as x does for ns(x, df = 3)."""
    if given is None:
        return None
    blocks: list[Block] = []
    for name in listed(given):
        own = [block for block in fit.design.terms if [variable.columns for variable in block.term] == [(name,)]]
        blocks += own if own and all(block.label != name for block in own) else [fit.block(name)]
    return blocks


def coefficients_meant(fit: Fit, given: Names) -> list[int]:
    """The positions of some coefficients, named singly or by their terms; by default all but the intercept."""
    if given is None:
        return list(range(fit.design.intercept_columns, fit.design.width))
    columns: list[int] = []
    for name in listed(given):
        if name in fit.design.names:
            columns.append(fit.column(name))
        else:
            columns += [at for block in terms_meant(fit, name) or () for at in block.columns]
    return list(dict.fromkeys(columns))
