"""A table for a console, and what the other formats share with it."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace

from lmwidgets.export.document import TextTable
from lmwidgets.wording import plain_text

# Line breaks would end a cell, and XML allows none of the others.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_NARROWEST_NOTES = 60


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def with_cells(table: TextTable, convert: Callable[[str], str]) -> TextTable:
    rows = tuple(tuple(map(convert, row)) for row in table.rows)
    return replace(table, header=tuple(map(convert, table.header)), rows=rows)


def padded(cells: Sequence[str], widths: Sequence[int], alignments: Sequence[str]) -> list[str]:
    pad = {"left": str.ljust, "right": str.rjust, "center": str.center}
    return [pad[side](cell, width) for cell, width, side in zip(cells, widths, alignments, strict=True)]


def plain_table(table: TextTable) -> str:
    table = with_cells(table, lambda cell: plain_text(one_line(cell)))
    widths, alignments = table.widths, table.alignments
    header, *rows = ("   ".join(padded(row, widths, alignments)) for row in (table.header, *table.rows))
    width = len(header)
    lines = [plain_text(one_line(table.caption))] if table.caption else []
    lines += ["=" * width, header]
    for at, row in enumerate(rows):
        lines += ["-" * width, row] if at == 0 or at in table.rules else [row]
    notes = textwrap.wrap(plain_text(one_line(" ".join(table.notes))), max(width, _NARROWEST_NOTES))
    return "\n".join(line.rstrip() for line in [*lines, "=" * width, *notes])
