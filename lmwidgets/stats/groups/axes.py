"""The axes of a reference grid: a factor's levels, a nested factor's cells, or some values of a number."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.column import Labels, label_of
from lmwidgets.errors import unknown
from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.predictors import Predictors
from lmwidgets.fit.sample import Rows
from lmwidgets.fit.two_values import TwoValues
from lmwidgets.stats.effect import Grouping, few_values
from lmwidgets.stats.values import read_number
from lmwidgets.wording import listing


@dataclass(frozen=True, eq=False)
class Axis:
    name: str
    labels: tuple[str, ...]
    settings: dict[str, Any]  # of the predictors that it sets, at each position
    position_of: Callable[[Rows], Ints]  # the position that each row is at or nearest to, or -1
    factor: Factor | None = None  # if the positions are its levels
    is_numeric: bool = False
    note: str = ""


def level_position(fit: Fit, factor: Factor, given: object) -> int:
    """The level that a user means. 0 and 1 do for False and True, and the other way round."""
    label = label_of(given)
    if label in factor.levels:
        return factor.levels.index(label)
    column = None if factor.variable.column is None else fit.table[factor.variable.column]
    if isinstance(factor, TwoValues):
        position = factor.position(read_number(fit, factor.name, given))
        spelling = label if position is None else factor.levels[position]
    elif isinstance(column, Labels) and column.is_boolean and label in ("0", "1"):
        spelling = str(label == "1")
    else:
        spelling = column.labels.spelling(given) if column else label.removesuffix(".0")
    if spelling not in factor.levels:
        raise unknown("level", label, factor.levels, f" in '{factor.name}'")
    return factor.levels.index(spelling)


def make_axes(fit: Fit, names: Sequence[str], values: Mapping[str, Floats], held: set[str]) -> list[Axis]:
    """An axis for each of `names`. `values` are those that the user chose for numbers."""
    predictors, is_set, axes = Predictors.of(fit), {*names, *held}, {}
    for name in sorted(names, key=lambda name: len(predictors.outers.get(name, ()))):
        grouping = Grouping(fit, name, values.get(name))
        if not grouping.factor:
            axes[name] = _of_values(fit, grouping, is_chosen=name in values)
        elif outers := _outers_that_tell_apart(predictors, name, is_set):
            axes[name] = _of_cells(predictors, name, outers)
            is_set.update(outers)
        else:
            axes[name] = Axis(name, grouping.factor.levels, {name: grouping.settings}, grouping.of, grouping.factor)
    return [axes[name] for name in names]


def _of_values(fit: Fit, grouping: Grouping, is_chosen: bool) -> Axis:
    name, note = grouping.name, ""
    if not is_chosen and few_values(fit, name) is None:
        note = f"{name} is at its mean and one SD to either side, within its range. The labels round these values."
    return Axis(name, tuple(grouping.labels), {name: grouping.settings}, grouping.of, is_numeric=True, note=note)


def _outers_that_tell_apart(predictors: Predictors, inner: str, is_set: set[str]) -> tuple[str, ...]:
    """Where a label is used again in another outer level, as plot 1 is in each block, it names something else there."""
    outers, counts = predictors.outers.get(inner, ()), predictors.equal_weights.counts
    known = [outer for outer in outers if outer in is_set]
    if len(known) == len(outers) or len(counts((*outers, inner))) == len(counts((*known, inner))):
        return ()
    return tuple(outer for outer in outers if outer not in is_set)


def _of_cells(predictors: Predictors, inner: str, outers: tuple[str, ...]) -> Axis:
    names = (*outers, inner)
    cells, factors = predictors.equal_weights.counts(names).index, [predictors.groups[name] for name in names]
    labels = []
    for cell in cells:
        *outer_labels, inner_label = (factor.levels[level] for factor, level in zip(factors, cell, strict=True))
        labels.append(f"{inner_label} in {':'.join(outer_labels)}")
    settings = {name: predictors.setting(name, cells.get_level_values(name).to_numpy()) for name in names}

    def position_of(rows: Rows) -> Ints:
        return cells.get_indexer(pd.MultiIndex.from_arrays([factor.of(rows) for factor in factors]))

    note = f"{inner} is nested in {listing(outers)}, so a label counts as another level in each."
    return Axis(inner, tuple(labels), settings, position_of, note=note)
