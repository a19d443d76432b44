"""Which columns can serve in a model, and why the others cannot."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.data.column import Labels, Numbers
from lmwidgets.data.misread import UNNAMED
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError

CONSTANT = "constant"
_ID_NAME = re.compile(r"(?i:(?:.*[ _.])?(?:id|index|row|rowid|rownames|key))|.*[a-z]I[dD]")


@dataclass(frozen=True)
class Usability:
    is_factor: bool = False
    levels: int = 0  # for numbers, 0 means too many to treat as a factor
    reason: str = ""  # a few words; empty if the column can serve
    detail: str = ""


def usability(table: Table, name: str) -> Usability:
    if name not in table.verdicts:
        table.verdicts[name] = _judge(table, name)
    return table.verdicts[name]


def identifies_rows(levels: int, rows: int) -> bool:
    return levels > 20 and levels > 0.9 * rows


def _judge(table: Table, name: str) -> Usability:
    try:
        table.series(name)
        try:
            table.refuse_free_text(name)
        except ModelError as error:
            return Usability(True, reason="ID or free text", detail=str(error))
        column = table[name]
    except ModelError as error:
        return Usability(reason="cannot be used", detail=str(error))
    present = table.length - (0 if column.missing is None else int(np.count_nonzero(column.missing)))
    if not present:
        return Usability(reason="empty", detail="Every value is missing.")
    return _judge_labels(column, present) if isinstance(column, Labels) else _judge_numbers(column, present)


def _judge_labels(column: Labels, present: int) -> Usability:
    levels = int(np.count_nonzero(pd.unique(column.codes) >= 0))
    if column.problem:
        return Usability(True, levels, "misread as text", column.problem)
    if levels == 1:
        return Usability(True, levels, CONSTANT, "It has one value.")
    if levels > limits.LEVELS or levels == present or identifies_rows(levels, present):
        return Usability(True, levels, "ID or free text", f"It has {levels:,} different values in {present:,} rows.")
    return Usability(True, levels)


def _judge_numbers(column: Numbers, present: int) -> Usability:
    if not column.is_bounded:
        return Usability(reason="infinite values", detail="Replace them, or set them to missing.")
    if np.fmin.reduce(column.stored) == np.fmax.reduce(column.stored):
        return Usability(reason=CONSTANT, detail="It has one value.")
    probe = column.take(slice(None, None, max(1, len(column.stored) // 5000)))
    probe = probe[~np.isnan(probe)]
    distinct = len(pd.unique(probe))
    named_as_id = _ID_NAME.fullmatch(column.name) or UNNAMED.fullmatch(column.name)
    if named_as_id and distinct == len(probe) and np.all(probe == np.round(probe)):
        return Usability(reason="ID", detail="It numbers the rows.")
    few = distinct <= 500 and distinct < present and not identifies_rows(distinct, len(probe))
    return Usability(levels=distinct if few else 0)
