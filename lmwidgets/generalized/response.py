"""A model's response as numbers, and what one pass over the rows shows of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lmwidgets.arrays import Floats
from lmwidgets.data.column import Labels
from lmwidgets.data.rowset import RowSet
from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.design import Factor
from lmwidgets.fit.inclusion import Inclusion
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.memo import memoized_property
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Variable, variable_of
from lmwidgets.spec.tree import Expr
from lmwidgets.wording import clip, count, listing, short

T = TypeVar("T")


class Extent(NamedTuple):
    low: float
    high: float
    mean: float  # under the prior weights
    weight: float
    is_whole: bool

    @property
    def is_binary(self) -> bool:
        return self.is_whole and self.low >= 0 and self.high <= 1


@dataclass(frozen=True, eq=False)
class Response:
    """Labels count as 1 where they are the `event`, and as 0 elsewhere. cbind(yes, no) counts as the share of yes."""

    sample: Sample
    variable: Variable
    factor: Factor | None = None
    event: str | None = None

    @staticmethod
    def of_numbers(sample: Sample, variable: Variable) -> Response:
        expr = variable.expr
        column = sample.table[expr.value] if expr.op == "column" else None
        if isinstance(column, Labels) and column.problem:
            raise ModelError(column.problem)
        if expr.op == "factor" or variable.is_basis or (isinstance(column, Labels) and not column.is_boolean):
            raise ModelError(
                f"This family needs one column of numbers as its response, but '{variable.label}' is not. "
                "For two labels, use the binomial family."
            )
        sample.levels(variable)  # refuses values that are infinite or undefined
        return Response(sample, variable)

    @staticmethod
    def of_events(sample: Sample, spec: Spec) -> Response:
        variable = spec.formula.response
        if has_trials(variable) and spec.event is not None:
            raise ModelError(f"In {variable.label} the event is the first count, so event= does not apply.")
        if sample.levels(variable) is None and spec.event is None:
            return Response.of_numbers(sample, variable)
        labelled = variable if sample.levels(variable) else variable_of(Expr("factor", (variable.expr,)))
        levels = sample.levels(labelled)
        assert levels is not None
        factor = Factor.arrange(labelled, levels, spec.settings(variable.name))
        if len(factor.levels) == 1:
            raise one_outcome(variable, f"'{clip(factor.levels[0], 40)}'")
        if spec.event is not None and spec.event not in factor.levels:
            raise unknown("event", spec.event, factor.levels, f" in the rows used of '{variable.label}'")
        if spec.event is None and len(factor.levels) > 2:
            raise ModelError(
                f"A binomial response has two outcomes, but '{variable.label}' has {len(factor.levels):,}: "
                f"{listing(clip(level, 30) for level in factor.levels)}. "
                "Name one as the event (event=) to set it against the rest, or merge levels."
            )
        return Response(sample, variable, factor, factor.levels[1] if spec.event is None else spec.event)

    @property
    def label(self) -> str:
        return self.variable.label

    @property
    def key(self) -> Hashable:
        return self.sample.key, self.variable, self.event, self.factor and self.factor.settings.merged

    def values(self, rows: Rows) -> Floats:
        if self.factor is None:
            return rows.values(self.variable)
        factor = self.factor
        return rows.once((self, "values"), lambda: self._outcomes.take(rows.codes(factor.variable)))

    @memoized_property
    def _outcomes(self) -> Floats:
        """For each of the column's levels, and then for a gap."""
        assert self.factor
        return np.array([*(level == self.event for level in self.factor.levels), np.nan])[self.factor.level_of]

    def trials(self, rows: Rows) -> Floats | None:
        """Of cbind(yes, no)."""
        return _trials(self.variable, rows) if has_trials(self.variable) else None

    def weights(self, rows: Rows) -> Floats | None:
        """The prior weights: the trials, times any column of weights."""
        trials = self.trials(rows)
        if trials is None or rows.weights is None:
            return rows.weights if trials is None else trials
        return trials * rows.weights

    @property
    def is_weighted(self) -> bool:
        return self.sample.weights is not None or has_trials(self.variable)

    def cached(self, name: Hashable, make: Callable[[], T]) -> T:
        """A result that every model of this response shares."""
        return self.sample.table.cached(("response", self.key, name), make)

    def total(self, of: Callable[[Floats], Any]) -> float:
        """A function of the values, summed under the prior weights."""
        return sum(weighted_sum(of(self.values(rows)), self.weights(rows)) for rows in self.sample.chunks())

    @memoized_property
    def extent(self) -> Extent:
        return self.cached("extent", self._extent)

    def _extent(self) -> Extent:
        low, high, total, weight, is_whole = math.inf, -math.inf, 0.0, 0.0, True
        for rows in self.sample.chunks():
            values, weights = self.values(rows), self.weights(rows)
            low, high = min(low, float(values.min())), max(high, float(values.max()))
            total += weighted_sum(values, weights)
            weight += rows.count if weights is None else float(weights.sum())
            is_whole = is_whole and bool((values == np.rint(values)).all())
        return Extent(low, high, total / weight, weight, is_whole or self.cached("whole", self._is_nearly_whole))

    def _is_nearly_whole(self) -> bool:
        return not any(is_fraction(self.values(rows)).any() for rows in self.sample.chunks())

    def refuse(self, is_bad: Callable[[Rows], Any], needs: str, advice: str = "", part: Expr | None = None) -> None:
        """Raise an error that names the first bad row, if there is one. `part` is the side of cbind() that is bad."""
        bad = self.sample.gather(is_bad)
        if bad.any():
            row = self.sample.rows(np.array([bad.argmax()]))
            value = (self.values(row) if part is None else row.evaluate(part))[0]
            name = self.label if part is None else variable_of(part).key
            raise ModelError(
                f"{needs}, but '{clip(name, 80)}' is not in {count(int(bad.sum()), 'row')}: it is {short(value, 8)} in "
                f"row {self.sample.table.index[row.positions[0]]}. {advice}".strip()
            )


def weighted_sum(values: Floats, weights: Floats | None) -> float:
    return float(values.sum() if weights is None else np.einsum("i,i", values, weights))


def is_fraction(values: Floats) -> Any:
    """Not a whole number, by more than a product such as density × area is off. R's densities allow as much."""
    return np.abs(values - np.rint(values)) > 1e-7 * np.abs(values)


def has_trials(variable: Variable) -> bool:
    return variable.expr.op == "cbind"


def _trials(variable: Variable, rows: Rows) -> Floats:
    yes, no = variable.expr.args
    return rows.once((variable, "trials"), lambda: rows.evaluate(yes) + rows.evaluate(no))


def with_trials_only(sample: Sample, variable: Variable, inclusion: Inclusion) -> Inclusion:
    """Without the rows in which cbind(yes, no) is 0 and 0. Like those of zero weight, they say nothing."""

    def rows_left() -> RowSet:
        is_empty = sample.gather(
            lambda rows: (_trials(variable, rows) == 0) & (rows.evaluate(variable.expr.args[0]) == 0)
        )
        return RowSet.from_positions(sample.rows().positions[~is_empty])

    left = sample.table.cached(("rows with trials", sample.key, variable), rows_left, lambda rows: len(rows.bits))
    if not left:
        raise ModelError(f"{variable.label} has no trial in any row.")
    return inclusion if left.count == sample.n else replace(inclusion, rows=left)


def one_outcome(variable: Variable, outcome: str) -> ModelError:
    return ModelError(f"The response '{variable.label}' is {outcome} in every row used: there is nothing to explain.")
