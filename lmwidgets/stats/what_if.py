"""What a fit would be if one row were elsewhere. Splines, polynomials and scalings keep what they learned."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.data.column import Numbers
from lmwidgets.data.edited import EditedTable
from lmwidgets.data.rowset import RowSet
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.inclusion import included_rows
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.spec.terms import Variable, plain
from lmwidgets.stats.influence import cooks_from, standardized


@dataclass(frozen=True)
class Move:
    """A row with another response, on the scale of `Fit.observed`, and perhaps another `value` in one `column`."""

    position: int
    response: float
    column: str | None = None
    value: float = 0.0

    def row(self, fit: Fit) -> Rows:
        """With its new predictor. Its response is still the old one."""
        row = row_at(fit, self.position)
        if self.column is None:
            return row
        if fit.formula.random:  # groups are looked up in a table
            return Rows(fit.sample, EditedTable(fit.table, self.predictors(fit)), row.index)
        return row.holding({self.column: self.value})

    def predictors(self, fit: Fit) -> list[Numbers]:
        """A copy of the column that is changed, if any is."""
        real = None if self.column is None else fit.table[self.column]
        if not isinstance(real, Numbers):
            return []
        values = real.take(slice(None)).copy()
        values[self.position] = self.value
        return [real.with_values(values)]


class Consequences(NamedTuple):
    coefficients: Floats  # as `Fit.coefficients`
    estimates: Floats  # as `Fit.estimates`
    leverage: float  # this and the next are the row's own
    cooks_d: float


def row_at(fit: Fit, position: int) -> Rows:
    return fit.sample.rows_at(np.array([position]))


def is_used(fit: Fit, position: int) -> bool:
    rows = fit.inclusion.rows
    return 0 <= position < fit.table.length and (rows is None or bool(rows.has(np.array([position]))[0]))


def most_leveraged(fit: Fit) -> int:
    return int(fit.sample.rows().positions[np.nanargmax(fit.sample.gather(fit.leverage))])


def furthest_response(fit: Fit, position: int) -> float:
    """Of those in the sample, from the row's own."""
    responses = fit.sample.gather(fit.observed)
    return float(responses[np.abs(responses - fit.observed(row_at(fit, position))).argmax()])


def can_move_along(fit: Fit, name: str | None) -> bool:
    """Whether a row can take any other value of a column, and the model still be the same one.

    With aliased columns it would not: one moved value could tell them apart.
    """
    is_tied = name in fit.response.columns or name in (fit.spec.weights, fit.spec.cluster)
    return name in Predictors.of(fit).covariates and not is_tied and fit.rank == fit.design.width


def as_fitted(fit: Fit, position: int) -> Consequences:
    row = row_at(fit, position)
    leverage = fit.leverage(row)
    cooks = cooks_from(fit, leverage, standardized(fit, row))
    return Consequences(fit.coefficients, fit.estimates, float(leverage[0]), float(cooks[0]))


def spread_over_table(fit: Fit, name: str, values: Floats) -> Numbers:
    """A value for each row of the sample, as a column with no gaps."""
    column = np.zeros(fit.table.length)
    column[fit.sample.rows().index] = values
    return Numbers(name, column)


def moved_response(fit: Fit, move: Move) -> Numbers:
    column = spread_over_table(fit, f"{fit.response.label}, moved", fit.sample.gather(fit.observed))
    column.stored[move.position] = move.response
    return column


def refitted(fit: Fit, move: Move) -> Consequences:
    column = moved_response(fit, move)
    return refitted_to(fit, move, plain(column.name), [column])


def refitted_to(fit: Fit, move: Move, response: Variable, columns: Sequence[Numbers]) -> Consequences:
    """`response` is made of `columns`, which have the move in them. The rows stay, whatever a subset would now say."""
    table = EditedTable(fit.table, [*columns, *move.predictors(fit)])
    rows = fit.inclusion.rows or RowSet.from_mask(np.ones(table.length, dtype=bool))
    formula = replace(fit.formula, response=response)
    spec = replace(fit.spec.classical(), formula=formula, subset=None, mask=rows, cluster=None, event=None, search=None)
    Sample.of(table, included_rows(table, spec).rows, spec.weights).learned.update(fit.sample.learned)
    return as_fitted(fit.refit(spec, table), move.position)
