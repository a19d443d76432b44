"""Beneath every tab: the notes, and the selected rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lmwidgets.arrays import Ints
from lmwidgets.data.column import Numbers
from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.fit.fit import Fit
from lmwidgets.stats import notes as model_notes
from lmwidgets.wording import MISSING, clip, count, short

_COLUMNS = 10
# More would cover the Model tab's plots on a laptop.
_SELECTED_COLUMNS = 7
_ROWS = 3


def toolbar(context: Context) -> ui.Node | None:
    """How many rows are in use, and what can be done with the selected ones. It is always there, so nothing jumps."""
    if not context.offers("rows"):
        return None
    fit, spec, selected = context.fit, context.spec, context.state.selection
    used = f"All {fit.n:,} rows" if fit.n == fit.table.length else f"{fit.n:,} of {fit.table.length:,} rows"
    excluded = f", {spec.excluded.count:,} excluded" if spec.excluded else ""
    parts = [ui.text(f"{used} used{excluded}", "muted")]
    if selected:
        fresh = (selected - spec.excluded).count
        if fresh:
            parts.append(ui.button(f"Exclude {count(fresh, 'row')}", ["exclude"], style="primary"))
        if fresh < selected.count:
            parts.append(ui.button(f"Bring back {count(selected.count - fresh, 'row')}", ["restore", True]))
        parts.append(ui.button("Clear selection", ["deselect"]))
    elif spec.excluded:
        parts.append(ui.button("Bring back", ["restore", False], "Bring back the excluded rows"))
    elif context.clouds:
        parts.append(ui.text("· Click a point, or drag across several, to select rows", "muted"))
    if spec.mask is not None or any(
        name in spec.complete and name not in spec.formula.columns for name, _ in fit.inclusion.gaps
    ):
        parts.append(ui.button("Use all rows that this model can", ["release_rows"]))
    return ui.box("toolbar", *parts)


def notes(context: Context) -> ui.Node | None:
    lines = context.now("notes", lambda: _gravest_first(context.fit))
    return ui.box("footnotes", *map(ui.note, lines)) if lines else None


def _gravest_first(fit: Fit) -> list[str]:
    """The bar has room for about one. It counts the rows in use beside them, so the notes on rows come last."""
    lines = model_notes.notes(fit)
    if len(lines) < 2:
        return lines
    ranks = dict.fromkeys(model_notes.cautions(fit), -1) | dict.fromkeys(model_notes.row_notes(fit), 1)
    return sorted(lines, key=lambda line: ranks.get(line, 0))


def shown_columns(context: Context) -> list[str]:
    """The model's columns, then others while there is room."""
    names = dict.fromkeys([*context.spec.formula.columns, *context.offered[:_COLUMNS]])
    return list(names)[:_COLUMNS]


def row_cells(context: Context, names: Sequence[str], positions: Ints) -> list[list[str]]:
    """Each row's label and values, as text."""
    table = context.table
    columns = [[str(label) for label in table.index[positions]]]
    for name in names:
        try:
            series = table.series(name).iloc[positions]
        except ModelError:
            columns.append([MISSING] * len(positions))
            continue
        column = table[name] if series.dtype.kind in "fM" else None
        if isinstance(column, Numbers):
            show = column.describe if column.unit == "date" else lambda value: short(value, 6)
            columns.append([MISSING if np.isnan(value) else show(value) for value in column.take(positions).tolist()])
        else:
            columns.append(
                [MISSING if gap else clip(str(value), 40) for value, gap in zip(series, series.isna(), strict=True)]
            )
    return [list(cells) for cells in zip(*columns, strict=True)]


def selection(context: Context) -> ui.Node | None:
    selected = context.state.selection
    if not selected or context.layout.is_saved:
        return None
    places, pager = context.page("selected rows", range(selected.count), _ROWS)
    names = shown_columns(context)[:_SELECTED_COLUMNS]
    cells = row_cells(context, names, selected.positions()[places[0] : places[-1] + 1])
    return ui.card(
        f"{count(selected.count, 'row')} selected", ui.table("Selected rows", ["row", *names], cells), controls=[pager]
    )
