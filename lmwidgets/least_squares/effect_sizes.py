"""Standardised coefficients, and partial and semi-partial correlations."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lmwidgets.arrays import Bools, Floats, divide, row_norms
from lmwidgets.least_squares.fit import LeastSquares
from lmwidgets.spec.expression import Expr, constant
from lmwidgets.spec.functions import function_of, learns
from lmwidgets.spec.terms import Variable, variable_of
from lmwidgets.stats.intercept import with_intercept
from lmwidgets.stats.noted import noted


@dataclass(frozen=True)
class Standardized:
    """The standardised coefficients are those of `fit` less `shift`, times `scale`."""

    fit: LeastSquares
    shift: Floats
    scale: Floats
    note: str = ""

    def of(self, values: Floats) -> Floats:
        """From estimates of `fit`, or the ends of their intervals."""
        return (values - self.shift) * self.scale


def effect_sizes(fit: LeastSquares) -> dict[str, Floats]:
    """All use the weights, and none the `cov`. An intercept has none, and nor do cell means have correlations."""
    standard, centred = standardized(fit), with_intercept(fit)
    # The signed root of what each column adds to all the others.
    added = divide(fit.estimates, row_norms(fit.r_inverse))
    added[_means(fit)] = np.nan
    return {
        "standardized": standard.of(standard.fit.estimates),
        "partial_r": divide(added, np.sqrt(added**2 + fit.rss)),
        "semipartial_r": divide(added, math.sqrt(centred.total_squares)),
    }


def with_effect_sizes(fit: LeastSquares, coefficients: pd.DataFrame) -> pd.DataFrame:
    """The coefficient table, with the effect sizes before the meanings."""
    table = coefficients.drop(columns="meaning").assign(**effect_sizes(fit), meaning=coefficients["meaning"])
    response = "the response less the offset" if fit.formula.offsets else "the response"
    notes = [
        f"Standardised coefficients are in SDs of {response}, per SD of a number. An intercept has no effect size."
    ]
    if standardized(fit).note:
        notes.append(standardized(fit).note)
    elif any(variable.is_basis and learns(variable.expr) for variable in fit.formula.variables):
        notes.append("The columns of a spline or an orthogonal polynomial keep their own scale.")
    if standardized(fit).fit is not fit:
        notes.append(
            "Like the estimate and its test, a correlation is that of the column as it stands: for a part of a product "
            "or a power, where the other parts are zero. A standardised coefficient is where they are at their means."
        )
    return noted(table, [*coefficients.attrs["notes"], *notes])


def standardized(fit: LeastSquares) -> Standardized:
    """As if the response and the numbers had been standardised before any product or power was taken."""
    return fit.once(standardized, lambda: _standardized(fit))


def _standardized(fit: LeastSquares) -> Standardized:
    numbers = [variable for variable in fit.formula.variables if variable not in fit.design.factors]
    is_additive = all(len(term) == 1 or set(term).isdisjoint(numbers) for term in fit.formula.terms)
    if fit.formula.intercept and is_additive and not any(_multiplies(variable.expr) for variable in numbers):
        return _column_by_column(fit)
    new = {variable: variable_of(_from_standard_parts(fit, variable.expr)) for variable in numbers}
    terms = tuple(tuple(new.get(variable, variable) for variable in term) for term in fit.formula.terms)
    refit = fit.refit(replace(fit.spec, formula=replace(fit.formula, terms=terms)))
    total = fit.total_squares
    is_same_model = (
        refit.design.width == fit.design.width and abs(refit.rss - fit.rss) <= 1e-6 * fit.rss + 1e-14 * total
    )
    if not is_same_model or not (fit.formula.intercept or _means(fit).any()):
        note = (
            "Centring would change this model, which lacks a lower term or the intercept. So each numeric column of "
            "the model matrix is standardised as a whole, and the values depend on the origin."
        )
        return replace(_column_by_column(fit), note=note)
    mean, sd = _moments(fit, fit.regressand)
    scale = np.full(fit.design.width, 1 / sd)
    scale[: fit.design.intercept_columns] = np.nan
    return Standardized(refit, mean * _means(fit), scale)


def _means(fit: LeastSquares) -> Bools:
    """Marks the coefficients that are means and not effects: the intercept, or the cell means in its place."""
    is_mean = np.zeros(fit.design.width, dtype=bool)
    for block in fit.design.blocks:
        if all(part.every_level for part in block.parts):
            is_mean[block.span] = True
            break
    return is_mean


def _column_by_column(fit: LeastSquares) -> Standardized:
    """Each numeric column of the model matrix on the scale of its own SD. With no intercept, SDs are about zero."""
    total_weight = fit.n * (fit.sample.spread(fit.spec.weights).mean if fit.spec.weights else 1)
    sizes = np.linalg.norm(fit.solution.r[fit.design.intercept_columns :], axis=0)
    for block in fit.design.terms:
        if all(part.factor for part in block.parts):
            sizes[block.span] = math.sqrt(total_weight * (fit.n - 1) / fit.n)  # as for a column with an SD of 1
    sizes[: fit.design.intercept_columns] = np.nan
    return Standardized(fit, np.zeros(fit.design.width), divide(sizes, math.sqrt(fit.total_squares)))


def _without_constants(expr: Expr) -> Expr:
    if expr.op in ("*", "/") and not expr.args[1].columns():
        return _without_constants(expr.args[0])
    if expr.op == "*" and not expr.args[0].columns():
        return _without_constants(expr.args[1])
    return expr


def _multiplies(expr: Expr) -> bool:
    core = _without_constants(expr)
    is_power = core.op == "^" and core.args[1].op == "number" and core.args[1].value in range(2, 21)
    function = function_of(core)
    return is_power or core.op == "*" or (function is not None and function.is_basis)


def _from_standard_parts(fit: LeastSquares, expr: Expr) -> Expr:
    """x·z² from the standardised x and z. Anything else, such as log(x), is standardised as a whole."""
    if not _multiplies(expr):
        mean, sd = _moments(fit, variable_of(expr))
        return Expr("/", (Expr("-", (expr, constant(mean))), constant(sd or 1)))
    core = _without_constants(expr)
    if (function := function_of(core)) and function.learns(core):
        return core  # a basis that is placed by the data is the same in any units
    return replace(core, args=tuple(_from_standard_parts(fit, arg) if arg.columns() else arg for arg in core.args))


def _moments(fit: LeastSquares, variable: Variable) -> tuple[float, float]:
    """The mean and SD, under the weights."""
    values, weights = fit.sample.gather(lambda rows: rows.values(variable)), fit.sample.rows().weights
    mean = float(np.average(values, weights=weights))
    return mean, math.sqrt(np.average((values - mean) ** 2, weights=weights) * fit.n / max(fit.n - 1, 1))
