"""How a script names rows: by their labels, which survive sorting, or by position where the index repeats."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Bools, Ints
from lmwidgets.data.column import label_of
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.export.literals import bracketed, python_literal, r_vector, string

BY_POSITION = "# No label tells the rows apart, so they go by position. Keep the frame in its order."
_SHORTEST_RANGE = 3
_R_INTEGERS = 2**31  # larger row names are not read as whole numbers


def has_labels(table: Table) -> bool:
    """polars and Arrow tables have no index."""
    return table.has_index and table.index.is_unique


def shorter_list(keep: Bools) -> tuple[Bools, bool]:
    """The kept rows or the others, whichever are fewer, and whether they are the ones to leave out."""
    are_left_out = bool(2 * keep.sum() > len(keep))
    return (~keep if are_left_out else keep), are_left_out


def python_labels(table: Table, rows: Bools, frame: str = "data") -> str:
    """What `exclude=` and `drop(index=)` take. Both refuse a listed label that the frame lacks."""
    labels = table.index[rows]
    if isinstance(labels, pd.DatetimeIndex) and labels.tz is None:
        return _python_list(_checked(labels).astype(str))
    return _python_list(labels) if _are_literals(labels) else f"{frame}.index[{python_mask(table, rows, frame)}]"


def python_mask(table: Table, rows: Bools, frame: str = "data") -> str:
    """True for each of these rows of the frame."""
    if not has_labels(table):
        return f"np.isin(np.arange(len({frame})), {python_positions(rows)})"
    labels = table.index[rows]
    if _are_literals(labels):
        return f"{frame}.index.isin({_python_list(labels)})"
    as_text = pd.DataFrame(index=_checked(labels)).rename(index=str).index
    return f"{frame}.rename(index=str).index.isin({_python_list(as_text)})"


def python_positions(rows: Bools) -> str:
    return _python_list(pd.Index(np.flatnonzero(rows)))


def r_positions(table: Table, rows: Bools, name: str) -> list[str]:
    """Lines that put in `name` where these rows are in `data`, with NA for a label that it lacks."""
    index = table.index
    if not has_labels(table):
        return [BY_POSITION, f"{name} <- {_r_integers(np.flatnonzero(rows) + 1)}"]
    advice = ["# Rows go by their pandas labels. Save with to_csv(), and read with row.names = 1."]
    if isinstance(index, pd.MultiIndex):
        levels = f"1:{index.nlevels}"
        advice = [
            "# Rows go by their pandas labels. Save with to_csv(), and make row names of its first columns:",
            f"# data <- data.frame(data[-({levels})], row.names = do.call(paste, data[{levels}]), check.names = FALSE)",
        ]
    if index.dtype.kind not in "iu" or index.hasnans or max(-int(index.min()), int(index.max())) >= _R_INTEGERS:
        wanted = r_vector(map(string, _r_row_names(index, rows)))
        return [*advice, f"{name} <- match({wanted}, rownames(data))"]
    wanted, present = _r_integers(index[rows].to_numpy(dtype=np.int64)), "as.integer(rownames(data))"
    if index.min() == 0 and index.max() == len(index) - 1:
        advice = ["# Rows go by their pandas labels, which count from 0. R's own row names, from 1, serve as well."]
        return [*advice, f"{name} <- match({wanted}, {present} - min({present}))"]
    return [*advice, f"{name} <- match({wanted}, {present})"]


def r_may_mistake(table: Table, rows: Bools) -> bool:
    """Whether R would find these rows in a frame that has lost its labels, where it numbers the rows itself."""
    if not has_labels(table) or table.index.dtype.kind in "iu":
        return True
    return all(label_of(label).isdigit() for label in table.index[rows])


def _r_row_names(index: pd.Index, rows: Bools) -> list[str]:
    """The labels as to_csv writes them, with the levels of a MultiIndex pasted together."""
    _checked(index[rows])
    levels = []
    for at in range(index.nlevels):
        level = index.get_level_values(at)
        # A time is written to the precision that the whole index needs.
        labels = level.astype(str)[rows] if level.dtype.kind in "mM" else level[rows]
        levels.append([label_of(label) if isinstance(label, float) else str(label) for label in labels])
    return [" ".join(parts) for parts in zip(*levels, strict=True)]


def _are_literals(labels: pd.Index) -> bool:
    return (labels.dtype.kind in "iu" and not labels.hasnans) or all(map(_is_literal, labels.tolist()))


def _is_literal(label: object) -> bool:
    if isinstance(label, tuple):
        return all(map(_is_literal, label))
    return isinstance(label, str) or type(label) in (int, bool) or (type(label) is float and math.isfinite(label))


def _python_label(label: Any) -> str:
    if not isinstance(label, tuple):
        return python_literal(label)
    parts = ", ".join(map(_python_label, label))
    return f"({parts},)" if len(label) == 1 else f"({parts})"


def _python_list(labels: pd.Index) -> str:
    if labels.dtype.kind not in "iu":
        return bracketed("[", map(_python_label, _checked(labels).tolist()), "]", fill=True)
    items = (str(run[0]) if len(run) == 1 else f"*range({run.start}, {run.stop})" for run in _runs(labels.to_numpy()))
    return bracketed("[", items, "]", fill=True)


def _r_integers(values: Ints) -> str:
    return r_vector(str(run[0]) if len(run) == 1 else f"{run[0]}:{run[-1]}" for run in _runs(values))


def _runs(values: Ints) -> list[range]:
    """Whole numbers in order, as stretches without a gap. One that is too short to gain by it is split up."""
    if not len(values):
        return []
    values = np.sort(values)
    gaps = np.flatnonzero(np.diff(values) != 1)
    firsts, lasts = _checked(values[np.append(0, gaps + 1)]).tolist(), values[np.append(gaps, -1)].tolist()
    runs: list[range] = []
    for first, last in zip(firsts, lasts, strict=True):
        run = range(first, last + 1)
        runs += [run] if len(run) >= _SHORTEST_RANGE else [range(value, value + 1) for value in run]
    return runs


def _checked(items: Any) -> Any:
    if len(items) > limits.EXPORTED_ROW_RANGES:
        raise ModelError(
            f"The code would list {len(items):,} rows or stretches of rows, above the limit of "
            f"{limits.EXPORTED_ROW_RANGES:,}. Put the choice of rows in a column, and give subset= as an expression."
        )
    return items
