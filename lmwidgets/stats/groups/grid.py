"""The reference grid: which predictors vary, where the others are held, and how factors are averaged."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, Ints
from lmwidgets.errors import ModelError, one_of
from lmwidgets.fit.averaging import Averaging
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.memo import memoized_property
from lmwidgets.stats.effect import averaged_groups, describe_averaged, describe_held, describe_offset
from lmwidgets.stats.groups.axes import Axis, level_position, make_axes
from lmwidgets.stats.values import describe_values, read_number
from lmwidgets.wording import listing

WEIGHTS = ("equal", "proportional")

Weights = Literal["equal", "proportional"]
Factors = str | Sequence[str]
By = str | Sequence[str] | None
At = Mapping[str, Any] | None


def names_in(by: By) -> list[str]:
    if by is None:
        return []
    return list(by) if isinstance(by, list | tuple | pd.Index | np.ndarray) else [str(by)]


class Grid:
    """Every combination of the `varied` predictors, the last changing fastest.

    `covariate` is held at a value like any number, even if it has only two: its slope is about to be taken.
    Comparisons are among the cells of the last `compared` predictors, within each combination of the others.
    """

    def __init__(
        self,
        fit: Fit,
        varied: Sequence[str],
        weights: str = "equal",
        at: At = None,
        covariate: str | None = None,
        compared: int = 1,
    ) -> None:
        self.fit, self.weights, self.compared = fit, one_of("weighting", weights, WEIGHTS), compared
        self.predictors = predictors = Predictors.of(fit)
        self.names = tuple(predictors.name(name) for name in varied)
        if len(set(self.names)) < len(self.names):
            raise ModelError(f"A predictor cannot be compared within itself: {listing(self.names)}. Change by=.")
        if at is not None and not isinstance(at, Mapping):
            raise ModelError("at= takes a dict keyed by column name, as in at={'age': 40}.")
        chosen = {predictors.name_to_set(name): value for name, value in (at or {}).items()}
        values = {name: self._values(name, chosen.pop(name)) for name in self.names if name in chosen}
        numbers = [name for name in predictors.numbers if name in predictors.covariates or name == covariate]
        self.held = {name: predictors.centre(name) for name in numbers if name not in self.names}
        self.fixed: dict[str, int] = {}
        for name, value in chosen.items():
            self._hold(name, value, is_number=name == covariate)
        self.axes: list[Axis] = make_axes(fit, self.names, values, {*self.fixed, *self.held})
        self.shape = tuple(len(axis.labels) for axis in self.axes)
        self.size = math.prod(self.shape)
        most = min(limits.CELLS_IN_A_TERM, limits.MATRIX_ELEMENTS // (10 * fit.design.width))
        if self.size > most:
            raise ModelError(
                f"{listing(self.names)} make {self.size:,} combinations, above the limit of {most:,} for this model. "
                "Leave out by=, or merge levels."
            )
        self.averaged = averaged_groups(predictors, self.settings)
        self._averaging = predictors.equal_weights
        if self.weights == "proportional":
            self._averaging = fit.once(
                (Averaging, *self.fixed.items()),
                lambda: Averaging(
                    fit.sample, predictors.groups, predictors.outers, True, self.fixed, counts_cases=bool(fit.cases)
                ),
            )
        if not self.exists.any():
            raise ModelError("The levels in at= do not occur together: one of the factors is nested in another.")

    def _values(self, name: str, given: Any) -> Floats:
        if name in self.predictors.factors:
            raise ModelError(f"Every level of '{name}' is shown, so at= cannot set it. Leave it out of at=.")
        if not np.size(given):
            raise ModelError(f"at= needs at least one value for '{name}'.")
        return np.array([read_number(self.fit, name, item) for item in (given if np.ndim(given) else [given])])

    def _hold(self, name: str, given: Any, is_number: bool) -> None:
        if np.size(given) != 1:
            raise ModelError(f"at= takes one value for '{name}'. To see several, also pass by='{name}'.")
        given = next(iter(given)) if np.ndim(given) else given
        if name in self.predictors.factors:
            self.fixed[name] = level_position(self.fit, self.predictors.factors[name], given)
            return
        value, two = read_number(self.fit, name, given), self.predictors.two_valued.get(name)
        if two and not is_number and (level := two.position(value)) is not None:
            self.fixed[name] = level
        else:
            self.held[name] = value

    @property
    def labels(self) -> tuple[tuple[str, ...], ...]:
        return tuple(axis.labels for axis in self.axes)

    @property
    def family_names(self) -> tuple[str, ...]:
        """`names`, with those that are compared as one: "wool:tension"."""
        return (*self.names[: -self.compared], ":".join(self.names[-self.compared :]))

    @property
    def family_labels(self) -> tuple[tuple[str, ...], ...]:
        cells = tuple(map(":".join, product(*self.labels[-self.compared :])))
        return (*self.labels[: -self.compared], cells)

    def cell_of(self, rows: Rows) -> Ints:
        """The combination that each of the model's rows is at, or nearest to."""
        cells: Ints = np.zeros(rows.count, dtype=np.intp)
        for axis in self.axes:
            cells = cells * len(axis.labels) + axis.position_of(rows)
        return cells

    @memoized_property
    def settings(self) -> dict[str, Any]:
        """The value or level of every predictor that is not averaged."""
        settings: dict[str, Any] = dict(self.held)
        settings |= {name: self.predictors.setting(name, level) for name, level in self.fixed.items()}
        for axis, positions in zip(self.axes, np.indices(self.shape).reshape(len(self.shape), self.size), strict=True):
            settings |= {name: values[positions] for name, values in axis.settings.items()}
        return settings

    @memoized_property
    def exists(self) -> Bools:
        """False for a nested level beside an outer level that it does not lie in. Such cells are not shown."""
        exists = self._averaging.exists(self.predictors.levels_in(self.settings))
        return np.broadcast_to(exists, self.size).reshape(self.shape)

    def rows(self, changes: At = None) -> Floats:
        """A row of the model matrix for each combination."""
        return self.predictors.at(self.settings | dict(changes or {}), self._averaging)

    def rows_at(self, cells: Ints, changes: Mapping[str, Any]) -> Floats:
        """A row for each of `cells`, which may repeat, with a value for each in `changes`."""
        settings = {name: value[cells] if np.ndim(value) else value for name, value in self.settings.items()}
        return self.predictors.at(settings | dict(changes), self._averaging)

    @memoized_property
    def own_rows(self) -> Floats:
        """`rows` with no changes, which the means and their comparisons share."""
        return self.rows()

    def in_words(self, without: str | None = None) -> str:
        """'at age = 52.37 (its mean), averaged over sex with equal weights'."""
        values = [describe_held(self.fit, name, value) for name, value in self.held.items() if name != without]
        values += [f"{name} = {self.predictors.groups[name].levels[level]}" for name, level in self.fixed.items()]
        phrases = [f"at {listing(values)}"] if values else []
        if self.averaged:
            averaged = describe_averaged(self.predictors, self.averaged, self.settings)
            phrases.append(f"averaged over {averaged} with {self.weights} weights")
        if offset := describe_offset(self.fit):
            phrases.append(offset)
        return ", ".join(phrases)

    @property
    def notes(self) -> list[str]:
        return [axis.note for axis in self.axes if axis.note] + list(self._extrapolations())

    def _extrapolations(self) -> Iterator[str]:
        for name in self.predictors.numbers:
            if name in self.settings:
                values, spread = np.atleast_1d(self.settings[name]), self.predictors.spread(name)
                if values.min() < spread.low or values.max() > spread.high:
                    low, high = describe_values(self.fit, name, [spread.low, spread.high])
                    yield f"This is extrapolation: in the data, {name} goes only from {low} to {high}."

    def cautions(self, what: str) -> tuple[str, ...]:
        """`interaction_notes` for each of the predictors that are compared."""
        return tuple(note for name in self.names[-self.compared :] for note in self.interaction_notes(name, what))

    def interaction_notes(self, subject: str, what: str) -> tuple[str, ...]:
        """A caution if what is shown for `subject` would be different at other values of something not shown."""
        partners, outers = self.predictors.partners(subject), self.predictors.outers
        averaged = [name for name in partners if name in self.averaged and subject not in outers.get(name, ())]
        notes = []
        if averaged:
            notes.append(
                f"{subject} interacts with {listing(averaged)}, so these {what} average over an interaction and may "
                f"describe no single group. Look at them by {averaged[0]}."
            )
        at_mean = [name for name in partners if name in self.held and self._is_at_mean(name)]
        if at_mean:
            notes.append(
                f"{subject} interacts with {listing(at_mean)}, so these {what} hold only at the mean of "
                f"{listing(at_mean)}. Look at them by {at_mean[0]}."
            )
        return tuple(notes)

    def _is_at_mean(self, name: str) -> bool:
        return self.held[name] == self.predictors.spread(name).mean
