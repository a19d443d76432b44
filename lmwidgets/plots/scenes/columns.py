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
    return Axis(name, is_date=getattr(fit.table[name], "unit", "") == "date")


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
        if len(column.levels) > limits.LEVELS:
            raise ModelError(f"'{name}' has too many different values to draw.")
        natural = np.arange(len(column.levels))
        source = Levels(column.levels, natural, natural, None)
        self._arranged = Factor.arrange(plain(name), source, fit.spec.settings(name))
        self.labels, colors = list(self._arranged.levels), self._arranged.colors
        if column.missing is not None:
            self.labels, colors = [*self.labels, "missing"], np.append(colors, len(natural))
        self.colors = palette_positions(colors)

    def of(self, rows: Rows) -> np.ndarray:
        if self.factor:
            return self.factor.of(rows)
        return (self._arranged.level_of % len(self.labels)).take(self._column.codes[rows.index])

    def axis(self) -> Axis:
        return Axis.of_names(self.name, self.labels)


def is_categorical(fit: Fit, name: str) -> bool:
    return name in Predictors.of(fit).factors or isinstance(fit.table[name], Labels)


def legend_of(labels: Iterable[str], colors: Iterable[int]) -> list[tuple[str, Color]]:
    return [(label, int(color)) for label, color in zip(labels, colors, strict=True)]
