"""Columns of the frame as axes and colours, whether or not they are in the model."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from lmwidgets import limits
from lmwidgets.data.column import Labels
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Levels, Rows
from lmwidgets.plots.scene import Axis, Color, palette_positions
from lmwidgets.spec.terms import Variable, plain


def number_axis(fit: Fit, name: str) -> Axis:
    column = fit.table[name]
    return Axis(name, is_date=getattr(column, "unit", "") == "date", zone=getattr(column, "zone", None))


def variable_axis(fit: Fit, variable: Variable) -> Axis:
    return Axis(variable.label) if variable.column is None else number_axis(fit, variable.column)


class Categories:
    """A factor of the model; or a text column outside it, whose gaps are then a last category."""

    def __init__(self, fit: Fit, name: str) -> None:
        self.name = name
        self.factor = Predictors.of(fit).factors.get(name)
        if self.factor:
            self.labels, self.colors = list(self.factor.levels), palette_positions(self.factor.colors)
            return
        fit.table.refuse_free_text(name)
        self._column = column = fit.table[name].labels
        counts = fit.table.cached(("counts", fit.inclusion.rows, name), lambda: _counts(fit, column))
        natural = np.flatnonzero(counts[1:])
        if len(natural) > limits.LEVELS:
            raise ModelError(f"'{name}' has too many different values to draw.")
        source = Levels(tuple(column.levels[at] for at in natural), counts[1:][natural], natural, None)
        arranged = Factor.arrange(plain(name), source, fit.spec.settings(name))
        self.labels, colors = list(arranged.levels), arranged.colors
        if counts[0]:
            self.labels, colors = [*self.labels, "missing"], np.append(colors, len(column.levels))
        self.colors = palette_positions(colors)
        self._level_of = np.full(len(counts), -1)
        self._level_of[natural], self._level_of[-1] = arranged.level_of[:-1], len(self.labels) - 1 if counts[0] else -1

    def of(self, rows: Rows) -> np.ndarray:
        if self.factor:
            return self.factor.of(rows)
        return self._level_of.take(self._column.codes[rows.index])

    def axis(self) -> Axis:
        return Axis.of_names(self.name, self.labels)


def _counts(fit: Fit, column: Labels) -> np.ndarray:
    """Among the rows used: the gaps, and then each level."""
    size = len(column.levels) + 1
    return sum(
        (np.bincount(column.codes[rows.index] + np.intp(1), minlength=size) for rows in fit.sample.chunks()),
        np.zeros(size, np.intp),
    )


def is_categorical(fit: Fit, name: str) -> bool:
    return name in Predictors.of(fit).factors or isinstance(fit.table[name], Labels)


def legend_of(labels: Iterable[str], colors: Iterable[int]) -> list[tuple[str, Color]]:
    return [(label, int(color)) for label, color in zip(labels, colors, strict=True)]
