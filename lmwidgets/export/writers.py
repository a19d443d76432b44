"""Writes a document as Markdown, HTML or LaTeX, in which all of its text stays text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from html import escape

from lmwidgets.export.document import Document, Heading, Paragraph, TextTable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_MARKDOWN = re.compile(
    r"[`*\[\]|#^@]|~(?! )|(?<! )~|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=>]|(?<=^\d)[.)](?= )"
)
# MathJax reads the rendered page, where a backslash escape is gone. It does not look across elements.
_MARKDOWN_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", "$": "<span>&#36;</span>", "\\": "<span>&#92;</span>"})
_LATEX = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "~": r"$\sim$", "^": r"\textasciicircum{}", "<": r"\textless{}", ">": r"\textgreater{}",
    "|": r"\textbar{}", '"': r"\textquotedbl{}", "'": r"\textquotesingle{}", "`": r"\textasciigrave{}",
    "[": "{[}", "]": "{]}", "*": "{*}", "−": "$-$", "–": "--", "×": r"$\times$", "·": r"$\cdot$", "²": "$^2$",
    "³": "$^3$", "′": "$'$", "…": r"\ldots{}", "≤": r"$\leq$", "≥": r"$\geq$", "±": r"$\pm$", "≠": r"$\neq$",
    "λ": r"$\lambda$", "Λ": r"$\Lambda$",
}  # fmt: skip
for _letter in "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΥΦΨΩ":
    _name = unicodedata.name(_letter).split()[-1]
    _LATEX[_letter] = f"$\\{_name.lower() if _letter.islower() else _name.title()}$"
_LATEX |= {digit: f"$_{at}$" for at, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")}
_LATEX_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2.5cm]{geometry}
\usepackage{array,longtable}
\begin{document}
\sloppy
"""
_LONG_LABEL = 30


def _markdown_text(text: str) -> str:
    pieces = re.split(r"([&<$\\])", _CONTROL.sub(" ", text))
    return "".join(
        piece.translate(_MARKDOWN_ENTITIES) if at % 2 else _MARKDOWN.sub(r"\\\g<0>", piece)
        for at, piece in enumerate(pieces)
    )


def markdown_table(table: TextTable) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = line([":--", *["--:"] * (len(table.header) - 1)])
    header, *rows = (line(map(_markdown_text, row)) for row in (table.header, *table.rows))
    return "\n".join([_markdown_text(table.caption), "", header, rule, *rows])


def as_markdown(document: Document) -> str:
    parts = []
    for element in document:
        match element:
            case Heading(text):
                parts.append(f"## {_markdown_text(text)}")
            case Paragraph(text):
                parts.append(_markdown_text(text))
            case TextTable():
                parts.append(markdown_table(element))
    return "\n\n".join(parts) + "\n"


def html_table(table: TextTable) -> str:
    def line(cells: Iterable[str], tag: str) -> str:
        aligned = (
            f'<{tag} style="text-align:{"right" if at else "left"}">{escape(cell)}</{tag}>'
            for at, cell in enumerate(cells)
        )
        return f"<tr>{''.join(aligned)}</tr>"

    caption = f'<caption style="caption-side:top;text-align:left">{escape(table.caption)}</caption>'
    rows = "\n".join(line(row, "td") for row in table.rows)
    return f"<table>\n{caption}\n<thead>{line(table.header, 'th')}</thead>\n<tbody>\n{rows}\n</tbody>\n</table>"


def as_html(document: Document, standalone: bool = False) -> str:
    parts = []
    for element in document:
        match element:
            case Heading(text):
                parts.append(f"<h2>{escape(text)}</h2>")
            case Paragraph(text):
                parts.append(f"<p>{escape(text)}</p>")
            case TextTable():
                parts.append(html_table(element))
    # Without these classes, a label such as $a_b$ would be typeset.
    body = "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>\n"])
    if not standalone:
        return body
    style = (
        "body{max-width:48rem;margin:2rem auto;padding:0 1rem;font:1rem/1.5 Georgia,serif}"
        "table{border-collapse:collapse;margin:1.5rem 0;width:100%}td,th{padding:.2rem .5rem}"
        "thead,tbody{border-block:1px solid}"
    )
    head = f'<meta charset="utf-8">\n<title>Linear model</title>\n<style>{style}</style>'
    return f'<!doctype html>\n<html lang="en">\n<head>\n{head}\n</head>\n<body>\n{body}</body>\n</html>\n'


def _latex_text(text: str) -> str:
    escaped = (
        _LATEX.get(character, character) + ("{}" if character in "-," and following == character else "")
        for character, following in zip(_CONTROL.sub(" ", text), f"{text[1:]} ", strict=False)
    )
    return "".join(escaped)


def latex_table(table: TextTable) -> str:
    is_wide = any(len(row[0]) > _LONG_LABEL for row in table.rows)
    first = r">{\raggedright\arraybackslash}p{0.3\linewidth}" if is_wide else "l"
    header, *rows = (" & ".join(map(_latex_text, row)) + r" \\" for row in (table.header, *table.rows))
    if is_wide:
        rows = [row.replace(":", r":\allowbreak{}") for row in rows]
    # LaTeX numbers its own tables.
    caption = _latex_text(re.sub(r"^Table \d+\. ", "", table.caption))
    top = [r"\hline", header, r"\hline"]
    opening = [rf"\begin{{longtable}}{{{first}{'r' * (len(table.header) - 1)}}}", rf"\caption{{{caption}}} \\"]
    return "\n".join([*opening, *top, r"\endfirsthead", *top, r"\endhead", *rows, r"\hline", r"\end{longtable}"])


def as_latex(document: Document, standalone: bool = False) -> str:
    parts = []
    for element in document:
        match element:
            case Heading(text):
                parts.append(rf"\section*{{{_latex_text(text)}}}")
            case Paragraph(text):
                parts.append(_latex_text(text))
            case TextTable():
                parts.append(latex_table(element))
    body = "\n\n".join(parts) + "\n"
    if standalone:
        return f"{_LATEX_PREAMBLE}\n{body}\n\\end{{document}}\n"
    return "% Needs \\usepackage[T1]{fontenc} and \\usepackage{array,longtable}.\n" + body
