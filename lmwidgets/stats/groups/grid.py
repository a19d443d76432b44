"""The reference grid: which predictors vary, where the others are held, and how factors are averaged."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Floats, divide
from lmwidgets.data.column import label_of, typed
from lmwidgets.errors import ModelError, one_of, unknown
from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.memo import memoized_property
from lmwidgets.spec.terms import columns_in
from lmwidgets.stats.effect import Grouping, describe_value
from lmwidgets.wording import clip, listing

WEIGHTS = ("equal", "proportional")

By = str | Sequence[str] | None
At = Mapping[str, Any] | None


def names_in(by: By) -> list[str]:
    return [] if by is None else list(by) if isinstance(by, list | tuple) else [str(by)]


def level_position(factor: Factor, given: object) -> int:
    label = label_of(given)
    for spelling in (label, label.removesuffix(".0")):
        if spelling in factor.levels:
            return factor.levels.index(spelling)
    raise unknown("level", label, factor.levels, f" in '{factor.name}'")


class Grid:
    """Every combination of the `varied` predictors, the last changing fastest."""

    def __init__(self, fit: Fit, varied: Sequence[str], weights: str = "equal", at: At = None) -> None:
        self.fit, self.weights = fit, one_of("weighting", weights, WEIGHTS)
        self.predictors = predictors = Predictors.of(fit)
        self.names = tuple(predictors.name(name) for name in varied)
        if len(set(self.names)) < len(self.names):
            raise ModelError(f"A predictor cannot be compared within itself: {listing(self.names)}. Change by=.")
        if at is not None and not isinstance(at, Mapping):
            raise ModelError("at= takes a dict keyed by column name, as in at={'age': 40}.")
        chosen = {predictors.name(name): value for name, value in (at or {}).items()}
        for name in self.names:
            if name in chosen and name in predictors.factors:
                raise ModelError(f"Every level of '{name}' is shown, so at= cannot set it. Leave it out of at=.")
        self.groupings = [
            Grouping(fit, name, self._numbers(name, chosen.pop(name)) if name in chosen else None)  # type: ignore[arg-type]
            for name in self.names
        ]
        self.shape = tuple(map(len, self.groupings))
        self.size = math.prod(self.shape)
        most = min(limits.CELLS_IN_A_TERM, limits.MATRIX_ELEMENTS // (10 * fit.design.width))
        if self.size > most:
            raise ModelError(
                f"{listing(self.names)} make {self.size:,} combinations, above the limit of {most:,} for this model. "
                "Leave out by=, or merge levels."
            )
        self.held = {name: predictors.spread(name).mean for name in predictors.numbers if name not in self.names}
        self.fixed: dict[str, int] = {}
        for name, value in chosen.items():
            if np.size(value) != 1:
                raise ModelError(f"at= takes one value for '{name}'. To see several, also pass by='{name}'.")
            if name in predictors.factors:
                self.fixed[name] = level_position(predictors.factors[name], value[0] if np.ndim(value) else value)
            else:
                self.held[name] = float(self._numbers(name, value)[0])
        self.averaged = [name for name in predictors.factors if name not in (*self.names, *self.fixed)]

    def _numbers(self, name: str, given: Any) -> Floats:
        try:
            items = list(given) if np.ndim(given) else [given]
            if getattr(self.fit.table[name], "unit", "") == "date":
                items = [pd.Timestamp(item) if isinstance(item, str) else item for item in items]
            values = typed(name, pd.Series(items)).take(slice(None))
        except (AssertionError, TypeError, ValueError):
            values = np.empty(0)
        if not len(values) or not (np.abs(values) < limits.LARGEST_VALUE).all():
            raise ModelError(f"at= needs finite numbers for '{name}', not {clip(repr(given), 60)}.")
        return values

    @property
    def labels(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(grouping.labels) for grouping in self.groupings)

    @memoized_property
    def settings(self) -> dict[str, Any]:
        """The value or level of every predictor that is not averaged."""
        cells = np.indices(self.shape).reshape(len(self.shape), self.size)
        varied = {g.name: g.settings[cell] for g, cell in zip(self.groupings, cells, strict=True)}
        return self.held | self.fixed | varied

    def rows(self, changes: At = None) -> Floats:
        """A row of the model matrix for each combination."""
        settings = self.settings | dict(changes or {})
        if self.weights == "equal":
            return self.predictors.at(settings)
        settings |= {name: self._shares((name,)) for name in self.averaged}
        rows = self.predictors.at(settings)
        # A term with several averaged factors needs their joint frequencies, not the product of their own.
        for block in self.fit.design.terms:
            names = [name for name in columns_in([block.term]) if name in self.averaged]
            if len(names) > 1:
                names.sort(key=lambda name: len(self.predictors.factors[name].levels))
                shares = self._shares(tuple(names))
                rows[:, block.span] = sum(
                    share * self.predictors.at(settings | dict(zip(names, (*cell, shares[cell] / share), strict=True)))
                    for cell in np.ndindex(shares.shape[:-1])
                    if (share := shares[cell].sum())
                )[:, block.span]  # type: ignore[index]
        return rows

    def _shares(self, names: tuple[str, ...]) -> Floats:
        totals = self._tally(names)[0]
        if not totals.any():
            raise ModelError("No row has the levels in at=, so there are no proportions. Use weights='equal'.")
        return totals / totals.sum()

    def observed(self) -> tuple[Floats, Floats]:
        """The number of rows and their mean response in each combination of the factors."""
        counts, weights, sums = self._tally(tuple(g.name for g in self.groupings if g.factor))
        shape = [len(g) if g.factor else 1 for g in self.groupings]
        return (
            np.broadcast_to(counts.reshape(shape), self.shape),
            np.broadcast_to(divide(sums, weights).reshape(shape), self.shape),
        )

    def _tally(self, names: tuple[str, ...]) -> Floats:
        """Rows, weight and weighted response in each cell, among the rows that have the fixed levels."""
        fit, factors = self.fit, self.predictors.factors
        shape = [len(factors[name].levels) for name in names]

        def count() -> Floats:
            size = math.prod(shape)
            totals = np.zeros((3, size + 1))
            for rows in fit.sample.chunks():
                cells = np.zeros(rows.count, dtype=np.intp)
                for name, levels in zip(names, shape, strict=True):
                    cells = cells * levels + factors[name].of(rows)
                for name, level in self.fixed.items():
                    cells[factors[name].of(rows) != level] = size
                weights, response = rows.weights, fit.observed(rows)
                counts = np.bincount(cells, minlength=size + 1)
                totals[0] += counts
                totals[1] += counts if weights is None else np.bincount(cells, weights, size + 1)
                totals[2] += np.bincount(cells, response if weights is None else response * weights, size + 1)
            return totals[:, :-1].reshape(3, *shape)

        return fit.once(("tally", names, tuple(self.fixed.items())), count)

    def in_words(self, without: str | None = None) -> str:
        """'at age = 52, averaged over sex with equal weights'."""
        values = [f"{name} = {describe_value(self.fit, name, x)}" for name, x in self.held.items() if name != without]
        values += [f"{name} = {self.predictors.factors[name].levels[level]}" for name, level in self.fixed.items()]
        phrases = [f"at {listing(values)}"] if values else []
        if self.averaged:
            phrases.append(f"averaged over {listing(self.averaged)} with {self.weights} weights")
        return ", ".join(phrases)

    def interaction_notes(self, subject: str, what: str) -> tuple[str, ...]:
        """A caution if what is shown for `subject` would be different at other values of something not shown."""
        hidden = [name for name in self.predictors.partners(subject) if name not in (*self.names, *self.fixed)]
        averaged = [name for name in hidden if name in self.averaged]
        notes = []
        if averaged:
            notes.append(
                f"{subject} interacts with {listing(averaged)}, so these {what} average over an interaction and may "
                f"describe no single group. Look at them by {averaged[0]}."
            )
        at_mean = [name for name in hidden if self.held.get(name) is not None and self._is_at_mean(name)]
        if at_mean:
            notes.append(
                f"{subject} interacts with {listing(at_mean)}, so these {what} hold only at the mean of "
                f"{listing(at_mean)}. Look at them by {at_mean[0]}."
            )
        return tuple(notes)

    def _is_at_mean(self, name: str) -> bool:
        return self.held[name] == self.predictors.spread(name).mean
