"""A factor's coding, and what its coefficients estimate, as heat maps."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lmwidgets.fit.design import Factor
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.scene import Axis, Density, Mark, Panel, Scene, Text
from lmwidgets.stats.coding import coding_comparisons, coding_matrix
from lmwidgets.wording import short

MOST_LABELLED = 10
# Of 255. Numbers are written on the cells of a small map, which must stay pale enough to read them.
_OPACITY_UNDER_TEXT = 130


def coding(factor: Factor, fit: Fit | None = None) -> Scene:
    tables = {
        f"Coding of {factor.name}": coding_matrix(factor),
        "What each coefficient estimates": coding_comparisons(factor, fit),
    }
    panels = [_heat_map(title, table, factor.variable.label) for title, table in tables.items()]
    return Scene("Coding", panels, [("positive", 0), ("negative", 1)], columns=2)


def without_prefix(names: pd.Index, prefix: str) -> list[str]:
    """'species[T.Gentoo]' as '[T.Gentoo]'."""
    return [name.removeprefix(prefix) if name[len(prefix) :].startswith(("[", ".", "^")) else name for name in names]


def _heat_map(title: str, table: pd.DataFrame, prefix: str) -> Panel:
    values = table.to_numpy()
    strength = np.sqrt(np.abs(values) / np.abs(values).max())
    is_labelled = len(table) <= MOST_LABELLED
    opacity = (strength * (_OPACITY_UNDER_TEXT if is_labelled else 255)).astype(np.uint8)
    marks: list[Mark] = [Density(opacity[::-1].ravel(), (values < 0).astype(np.uint8)[::-1].ravel(), values.shape[1])]
    if is_labelled:
        down, across = np.indices(values.shape).reshape(2, -1)
        marks.append(Text(across, down, [short(value, 2) for value in values.ravel().round(12)]))
    x = Axis.of_names("", without_prefix(table.columns, prefix))
    return Panel(title, x, Axis.of_names("", without_prefix(table.index, prefix), downwards=True), marks, shape=1)
