"""LaTeX with booktabs tables, which LaTeX numbers and refers to itself."""

from __future__ import annotations

import re
from collections.abc import Callable

from lmwidgets.export.document import Document, Heading, Paragraph, Picture, Reference, TextTable
from lmwidgets.export.writers.latex_text import definitions, font_preamble, latex_text

_PACKAGES = r"\usepackage{array,booktabs,graphicx,longtable}"
_ROWS_ON_A_PAGE = 40  # a longer table cannot float
_CHARACTERS_IN_A_LINE = 90
_SHORTEST_WRAPPED = 24
_STARRED = re.compile(r"([−\d.,e]+)(\*+)")


def _figure(cell: str) -> str:
    """Stars take no room, so that estimates stay above their errors."""
    starred = _STARRED.fullmatch(cell)
    return rf"{latex_text(starred[1])}\rlap{{$^{{{starred[2]}}}$}}" if starred else latex_text(cell)


def _columns(table: TextTable) -> str:
    columns = [side[0] for side in table.alignments]
    first, *others = table.widths
    room = max(_CHARACTERS_IN_A_LINE - sum(width + 2 for width in others), _SHORTEST_WRAPPED)
    if first > room:
        columns[0] = rf">{{\raggedright\arraybackslash}}p{{{room / _CHARACTERS_IN_A_LINE:.2f}\linewidth}}"
    has_stars = any(_STARRED.fullmatch(cell) for row in table.rows for cell in row[table.stubs :])
    if has_stars:
        columns[table.stubs :] = [column + r"<{\hspace{0.8em}}" for column in columns[table.stubs :]]
    return "".join(columns)


def _rows(table: TextTable, can_break: bool) -> list[str]:
    lines = []
    for at, row in enumerate(table.rows):
        if at in table.rules:
            lines.append(r"\midrule")
        cells = [*map(latex_text, row[: table.stubs]), *map(_figure, row[table.stubs :])]
        lines.append(" & ".join(cells) + (r" \\*" if can_break and table.is_continued(at) else r" \\"))
    return lines


def _table(table: TextTable) -> str:
    key = table.reference.key if table.reference else table.key
    label = rf"\label{{{key}}}" if key else ""
    caption = rf"\caption{{{latex_text(table.title)}}}{label}" if table.title or key else ""
    head = [r"\toprule", " & ".join(map(latex_text, table.header)) + r" \\", r"\midrule"]
    notes = latex_text(" ".join(table.notes))
    if len(table.rows) > _ROWS_ON_A_PAGE:
        lines = [
            rf"\begin{{longtable}}{{{_columns(table)}}}",
            caption and rf"{caption} \\",
            *head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot",
            *_rows(table, can_break=True),
            r"\end{longtable}",
            notes and rf"\noindent{{\footnotesize {notes}\par}}",
        ]  # fmt: skip
    else:
        # The box gives the notes the table's width, and shrinks a table that is wider than the text.
        lines = [
            r"\begin{table}[htbp]", r"\centering", caption and rf"{caption}\smallskip",
            r"\ifdefined\tablebox\else\newsavebox{\tablebox}\fi",
            rf"\sbox{{\tablebox}}{{\begin{{tabular}}{{{_columns(table)}}}",
            *head, *_rows(table, can_break=False), r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdim\wd\tablebox>\linewidth\sbox{\tablebox}{\resizebox{\linewidth}{!}{\usebox{\tablebox}}}\fi",
            r"\usebox{\tablebox}",
            notes and rf"\par\smallskip\parbox{{\wd\tablebox}}{{\footnotesize\raggedright {notes}}}",
            r"\end{table}",
        ]  # fmt: skip
    return "\n".join(filter(None, lines))


def _picture(picture: Picture, file: str) -> str:
    image = rf"\includegraphics[width=0.85\linewidth,height=0.6\textheight,keepaspectratio]{{{file}}}"
    caption = rf"\caption{{{latex_text(picture.title)}}}\label{{{picture.reference.key}}}"
    return "\n".join([r"\begin{figure}[htbp]", r"\centering", image, caption, r"\end{figure}"])


def _piece(piece: str | Reference) -> str:
    return rf"{piece.kind}~\ref{{{piece.key}}}" if isinstance(piece, Reference) else latex_text(piece)


def as_latex(document: Document, standalone: bool, file_of: Callable[[Picture], str]) -> str:
    parts = []
    for element in document:
        match element:
            case Heading():
                parts.append(rf"\section*{{{latex_text(element.text)}}}")
            case Paragraph():
                parts.append("".join(map(_piece, element.pieces)))
            case TextTable():
                parts.append(_table(element))
            case Picture():
                parts.append(_picture(element, file_of(element)))
    body = "\n\n".join(parts)
    if standalone:
        preamble = [r"\documentclass{article}", *font_preamble(body), r"\usepackage[margin=2.5cm]{geometry}", _PACKAGES]
        return "\n".join([*preamble, *definitions(body), r"\begin{document}", r"\sloppy", body, r"\end{document}", ""])
    fonts = font_preamble(body) if not body.isascii() else [r"\usepackage[T1]{fontenc}"]
    needs = [f"% {line}" for line in ["The preamble needs:", *fonts, _PACKAGES]]
    return "\n".join([*needs, *definitions(body), body, ""])
