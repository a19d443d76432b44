"""The model's columns, looked at before the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats, divide
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.terms import Variable, plain
from lmwidgets.stats.noted import noted
from lmwidgets.stats.shape import Shape, shape


def numeric_variables(fit: Fit, others: Sequence[str] = ()) -> list[Variable]:
    """The response; each numeric predictor, as its transform if it has just one; then the `others`."""
    predictors, variables = Predictors.of(fit), [fit.response]
    for name in predictors.numbers:
        [first, *rest] = predictors.variables(name)
        is_simple = not rest and not first.is_basis and first not in fit.design.factors
        variables.append(first if is_simple and len(first.columns) == 1 else plain(name))
    return list(dict.fromkeys([*variables, *(plain(name) for name in others if name not in fit.formula.columns)]))


def values_in(fit: Fit, variable: Variable, rows: Rows) -> Floats:
    """A response of two labels counts as 0 and 1, and one of trials as a share."""
    return fit.observed(rows) if variable == fit.response else rows.values(variable)


def without_gaps(values: Floats) -> Floats:
    return values if np.isfinite(values.sum()) else values[np.isfinite(values)]


@dataclass(frozen=True)
class Description:
    column: str
    missing: int  # in the whole frame
    before: Shape
    transform: str
    after: Shape


def description(fit: Fit, variable: Variable, is_factor: bool = False) -> Description:
    def shape_of(each: Variable) -> Shape:
        key = ("shape", fit.inclusion.rows, each, fit.spec.event)
        return fit.table.cached(key, lambda: shape(without_gaps(fit.sample.gather(partial(values_in, fit, each)))))

    raw = plain(variable.columns[0]) if len(variable.columns) == 1 else variable
    gaps = int(
        np.logical_or.reduce([mask for name in raw.columns if (mask := fit.table[name].missing) is not None]).sum()
    )
    changed = (variable.label, shape_of(variable)) if raw != variable else ("", Shape())
    return Description(raw.label, gaps, Shape() if is_factor else shape_of(raw), *changed)


def descriptions(fit: Fit) -> list[Description]:
    numbers = [description(fit, variable) for variable in numeric_variables(fit)]
    return numbers + [description(fit, plain(name), is_factor=True) for name in Predictors.of(fit).factors]


def describe(fit: Fit) -> pd.DataFrame:
    columns = descriptions(fit)
    rows = [
        (d.missing, d.before.skewness, d.before.p_value, d.transform, d.after.skewness, d.after.p_value)
        for d in columns
    ]
    names = ["missing", "skewness", "normality_p", "transform", "skewness_after", "normality_p_after"]
    note = "A factor, a constant and a column of fewer than three values have no shape; 'after' needs a transform."
    return noted(pd.DataFrame(rows, index=[each.column for each in columns], columns=names), [note])


def correlations(fit: Fit, variables: Sequence[Variable]) -> Floats:
    """Pearson's, unweighted. A column from outside the model may have gaps: each pair uses the rows that have both."""
    probe = fit.sample.rows(fit.sample.probe)
    known = [without_gaps(values_in(fit, variable, probe)) for variable in variables]
    centres = np.array([[values.mean() if len(values) else 0.0] for values in known])
    counts, sums, squares, products = np.zeros((4, len(variables), len(variables)))
    for rows in fit.sample.chunks(4096):
        values = np.array([values_in(fit, variable, rows) for variable in variables]) - centres
        present = np.isfinite(values)
        values[~present] = 0
        both = present.T.astype(float)
        counts, sums, squares = counts + both.T @ both, sums + values @ both, squares + values**2 @ both
        products += values @ values.T
    spreads = np.sqrt(np.maximum(counts * squares - sums**2, 0))
    return divide(counts * products - sums * sums.T, spreads * spreads.T).clip(-1, 1)
