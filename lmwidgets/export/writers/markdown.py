"""Markdown with pipe tables, as GitHub, Jupyter and pandoc read it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from lmwidgets.export.document import Document, Heading, Paragraph, Picture, TextTable
from lmwidgets.export.writers.plain import one_line, padded, with_cells

_SPECIAL = re.compile(
    r"[`*\[\]|#^@]|\{(?=\{)|~(?! )|(?<! )~|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|(?<=-)-|^[-+=>:]"
)
_LIST_MARKER = re.compile(r"^(\(?\w{1,4})([.)] )")  # pandoc also takes (1), a. and iv) for lists
# MathJax reads the rendered page, where a backslash escape is gone. It does not look across elements.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", "$": "<span>&#36;</span>", "\\": "<span>&#92;</span>"})
_SHORTEST_RULE = 3
_PANDOC_COLUMNS, _WRAPPED_NAMES = 72, 24


def _text(text: str) -> str:
    pieces = re.split(r"([&$\\]|<(?! |0\.\d+$))", one_line(text).strip())  # "p < 0.05" opens no tag
    return "".join(
        piece.translate(_ENTITIES) if at % 2 else _SPECIAL.sub(r"\\\g<0>", piece) for at, piece in enumerate(pieces)
    )


def _paragraph(text: str) -> str:
    return _LIST_MARKER.sub(r"\1\\\2", _text(text))


def _table(table: TextTable) -> list[str]:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    first, *others = table.widths
    table = with_cells(table, _text)
    widths, alignments = [max(width, _SHORTEST_RULE) for width in table.widths], table.alignments
    header, *rows = (line(padded(row, widths, alignments)) for row in (table.header, *table.rows))
    if len(header) > _PANDOC_COLUMNS:
        # pandoc then shares the page by the lengths of the rules. Names may wrap, but figures should not.
        widths = [min(first, _WRAPPED_NAMES), *(width + 1 for width in others)]
    ends = {"left": ":-", "right": "-:", "center": "::"}
    rule = "|".join(ends[side][0] + "-" * width + ends[side][1] for side, width in zip(alignments, widths, strict=True))
    return [_paragraph(table.caption), "\n".join([header, f"|{rule}|", *rows]), _paragraph(" ".join(table.notes))]


def as_markdown(document: Document, address_of: Callable[[Picture], str]) -> str:
    parts = []
    for element in document:
        match element:
            case Heading():
                parts.append(f"## {_text(element.text)}")
            case Paragraph():
                parts.append(_paragraph(element.text))
            case TextTable():
                parts += _table(element)
            case Picture():
                parts += [f"![]({address_of(element)})", _paragraph(element.caption)]
    return "\n\n".join(filter(None, parts)) + "\n"
