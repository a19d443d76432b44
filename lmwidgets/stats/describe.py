"""The model's columns, looked at before the model."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats, divide
from lmwidgets.fit.design import Block
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.spec.terms import Variable, plain
from lmwidgets.stats.coefficients import coefficient_estimates
from lmwidgets.stats.shape import Shape, shape


def numeric_variables(fit: Fit) -> list[Variable]:
    """The response, then one variable for each numeric predictor: its transform if it has just one, or itself."""
    predictors, found = Predictors.of(fit), [fit.response]
    for name in predictors.numbers:
        [first, *others] = predictors.variables(name)
        is_simple = not others and first.expr.op != "poly" and first not in fit.design.factors
        found.append(first if is_simple and len(first.columns) == 1 else plain(name))
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Description:
    column: str
    missing: int  # in the whole frame
    before: Shape
    transform: str
    after: Shape


def descriptions(fit: Fit) -> list[Description]:
    def shape_of(variable: Variable) -> Shape:
        key = ("shape", fit.inclusion.rows, variable)
        return fit.table.cached(key, lambda: shape(fit.sample.gather(lambda rows: rows.values(variable))))

    def gaps(*names: str) -> int:
        masks = [mask for name in names if (mask := fit.table[name].missing) is not None]
        return int(np.logical_or.reduce(masks).sum())

    found = []
    for variable in numeric_variables(fit):
        raw = plain(variable.columns[0]) if len(variable.columns) == 1 else variable
        changed = (variable.label, shape_of(variable)) if raw != variable else ("", Shape())
        found.append(Description(raw.label, gaps(*raw.columns), shape_of(raw), *changed))
    return found + [Description(name, gaps(name), Shape(), "", Shape()) for name in Predictors.of(fit).factors]


def describe(fit: Fit) -> pd.DataFrame:
    found = descriptions(fit)
    rows = [
        (d.missing, d.before.skewness, d.before.p_value, d.transform, d.after.skewness, d.after.p_value) for d in found
    ]
    names = ["missing", "skewness", "normality_p", "transform", "skewness_after", "normality_p_after"]
    return pd.DataFrame(rows, index=[each.column for each in found], columns=names)


def correlations(fit: Fit, variables: list[Variable]) -> Floats:
    """Pearson's, unweighted, on the rows used."""
    first = fit.sample.rows(slice(1000))
    centres = np.array([first.values(variable).mean() for variable in variables])[:, None]
    sums, products = np.zeros(len(variables)), np.zeros((len(variables), len(variables)))
    for rows in fit.sample.chunks(4096):
        values = np.array([rows.values(variable) for variable in variables]) - centres
        sums, products = sums + values.sum(axis=1), products + values @ values.T
    products -= np.outer(sums, sums) / fit.n
    sizes = np.sqrt(np.maximum(products.diagonal(), 0))
    return divide(products, np.outer(sizes, sizes))


def slopes_alone(fit: Fit, level: float) -> list[tuple[Block, dict[str, Floats]]]:
    """For each main effect, its coefficients when it is the only term, on the same rows."""
    spec = replace(fit.spec, search=None).on_rows_complete_in(fit.formula.columns)
    found = []
    for block in fit.design.terms:
        if len(block.term) == 1:
            intercept = fit.formula.intercept or (block.parts[0].factor is not None and not block.parts[0].every_level)
            own = fit.refit(replace(spec, formula=replace(fit.formula, terms=(block.term,), intercept=intercept)))
            columns = coefficient_estimates(own).columns(level)
            found.append((block, {name: values[int(intercept) :] for name, values in columns.items()}))
    return found


def slopes_alone_table(fit: Fit, level: float = 0.95) -> pd.DataFrame:
    found, together = slopes_alone(fit, level), coefficient_estimates(fit).columns(level)
    columns = [column for block, _ in found for column in block.columns]
    table = {}
    for name in ("estimate", "std_error", "conf_low", "conf_high"):
        suffix = "" if name == "estimate" else f"_{name}"
        table[f"alone{suffix}"] = np.concatenate([[], *(alone[name] for _, alone in found)])
        table[f"in_model{suffix}"] = together[name][columns]
    return pd.DataFrame(table, index=[fit.design.names[column] for column in columns])
