"""Each predictor's effect when it is the only one, beside its effect in the model.

The two must answer one question, or a change of sign between them would mean nothing. Where a coefficient holds only at
zero or at a reference level, the effect in the model is therefore taken in the middle of the data.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from lmwidgets.fit.design import Block, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.terms import Term, Variable
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.stats.groups.grid import Grid
from lmwidgets.stats.groups.slopes import slopes
from lmwidgets.stats.inference import Estimates, check_level
from lmwidgets.stats.noted import noted
from lmwidgets.wording import listing
from lmwidgets.work import checkpoint

_MEASURES = {"estimate": "", "std_error": "_std_error", "conf_low": "_conf_low", "conf_high": "_conf_high"}


def slopes_alone(fit: Fit, level: float = 0.95) -> pd.DataFrame:
    level, tables, averaged = check_level(level), [], []
    for blocks in _main_effects(fit):
        checkpoint()
        alone, variable = fit_alone(fit, [block.term for block in blocks]), blocks[0].term[0]
        if _needs_no_conditions(fit, blocks):
            pair = [_coefficients(alone, alone.design.terms[0], level), _coefficients(fit, blocks[0], level)]
        elif len(variable.columns) == 1 and (variable.column is not None or variable not in fit.design.factors):
            pair = [_in_the_middle(each, blocks, level) for each in (alone, fit)]
            averaged.append(variable.columns[0])
        else:
            continue  # an expression such as I(x * z) or I(x > 0) is part of the effects of its columns
        tables.append(pd.concat(pair, axis=1, keys=["alone", "in_model"]))
    order = [(side, measure) for measure in _MEASURES for side in ("alone", "in_model")]
    table = pd.concat(tables)[order] if tables else pd.DataFrame(np.zeros((0, len(order))))
    table.columns = [side + _MEASURES[measure] for side, measure in order]
    notes = ["Both use the same rows."]
    if fit.formula.offsets:
        notes.append("Both have the offset.")
    if fit.formula.random:
        notes.append("Both have the groupings. Alone, a predictor has no random slope but its own.")
    if averaged:
        notes.append(
            f"The effects of {listing(averaged)} are not coefficients: they are taken with numbers at their means and "
            "factors averaged over the rows."
        )
    if table.isna().any(axis=None):
        notes.append("A blank is an effect that aliasing or an empty cell leaves open, or one that has no error.")
    return noted(table, notes)


def _main_effects(fit: Fit) -> list[list[Block]]:
    """Terms that are made of the same columns, as x and I(x^2) are, go together."""
    by_columns: dict[tuple[str, ...], list[Block]] = {}
    for block in fit.design.terms:
        if len(block.term) == 1:
            by_columns.setdefault(block.term[0].columns, []).append(block)
    return list(by_columns.values())


def fit_alone(fit: Fit, terms: Iterable[Term]) -> Fit:
    """A model of just these terms, on the same rows."""
    formula = fit.formula.reduced_to(tuple(terms))
    return fit.refit(replace(fit.spec, formula=formula, search=None).on_rows_complete_in(fit.formula.columns))


def _needs_no_conditions(fit: Fit, blocks: list[Block]) -> bool:
    [part], columns = blocks[0].parts, set(blocks[0].term[0].columns)
    others = (variable for term in fit.formula.terms if term != blocks[0].term for variable in term)
    return not (part.every_level or _is_raw_curve(part.variable) or any(columns & set(v.columns) for v in others))


def _is_raw_curve(variable: Variable) -> bool:
    """Whether it is a basis that is not placed by the data, so that its coefficients hold only at zero."""
    return variable.function is not None and variable.is_basis and not variable.function.learns(variable.expr)


def _coefficients(fit: Fit, block: Block, level: float) -> pd.DataFrame:
    columns = coefficient_estimates(fit).columns(level)
    return pd.DataFrame({name: columns[name][block.span] for name in _MEASURES}, fit.design.names[block.span])


def _in_the_middle(fit: Fit, blocks: list[Block], level: float) -> pd.DataFrame:
    [variable] = blocks[0].term
    name = variable.columns[0]
    if factor := fit.design.factors.get(variable):
        comparisons = factor.coding.comparisons @ Grid(fit, [name], "proportional").rows()
        return Estimates.of(fit, comparisons).table(Part(variable, factor).names, level)[list(_MEASURES)]
    result = slopes(fit, name if blocks[1:] else variable.label, weights="proportional", level=level)
    return pd.DataFrame({measure: np.ravel(getattr(result, measure)) for measure in _MEASURES}, [result.covariate])
