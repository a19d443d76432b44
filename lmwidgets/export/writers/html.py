"""HTML that needs no other file. Styles are inline, so that they survive a notebook and a paste into Word."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from html import escape

from lmwidgets.export.document import Document, Heading, Paragraph, Picture, TextTable

_PAGE_STYLE = "body{max-width:48rem;margin:2rem auto;padding:0 1rem;font:1rem/1.5 Georgia,serif}"
_TABLE_STYLE = (
    "border-collapse:collapse;table-layout:auto;margin:1.2em 0;line-height:1.3;font-size:inherit;"
    "font-variant-numeric:lining-nums tabular-nums"
)


def embedded(picture: Picture) -> str:
    """An address that holds the image itself."""
    return f"data:image/png;base64,{b64encode(picture.screen_image).decode()}"


def _table(table: TextTable) -> str:
    alignments = table.alignments

    def line(cells: Sequence[str], tag: str, style: str) -> str:
        written = []
        for cell, side in zip(cells, alignments, strict=True):
            unbroken = ";white-space:nowrap" if side != "left" and tag == "td" else ""
            written.append(f'<{tag} style="text-align:{side};{style}{unbroken}">{escape(cell)}</{tag}>')
        return f'<tr style="background:none">{"".join(written)}</tr>'

    lines = [f'<table style="{_TABLE_STYLE}">']
    if table.caption:
        lines.append(
            f'<caption style="caption-side:top;text-align:left;padding:.3em 0">{escape(table.caption)}</caption>'
        )
    header = line(table.header, "th", "padding:.3em .7em;border-top:2px solid;border-bottom:1px solid")
    lines.append(f"<thead>{header}</thead>\n<tbody>")
    for at, row in enumerate(table.rows):
        style = "padding:.25em .7em .1em" if row[0] else "padding:0 .7em .1em"
        if at in table.rules:
            style += ";border-top:1px solid"
        if at == len(table.rows) - 1:
            style += ";border-bottom:2px solid"
        lines.append(line(row, "td", style))
    lines.append("</tbody>")
    if table.notes:
        # With max-width:0 the notes wrap to the table's width, and do not set it.
        style = "text-align:left;font-size:.85em;padding:.4em 0;max-width:0"
        notes = escape(" ".join(table.notes))
        lines.append(f'<tfoot><tr><td colspan="{len(table.header)}" style="{style}">{notes}</td></tr></tfoot>')
    return "\n".join([*lines, "</table>"])


def _picture(picture: Picture) -> str:
    caption = escape(picture.caption)
    image = f'<img src="{embedded(picture)}" alt="{caption}" style="width:38em;max-width:100%">'
    return f'<figure style="margin:1.2em 0">{image}<figcaption>{caption}</figcaption></figure>'


def as_html(document: Document, standalone: bool, title: str) -> str:
    parts = []
    for element in document:
        match element:
            case Heading():
                parts.append(f"<h2>{escape(element.text)}</h2>")
            case Paragraph():
                parts.append(f"<p>{escape(element.text)}</p>")
            case TextTable():
                parts.append(_table(element))
            case Picture():
                parts.append(_picture(element))
    # Without these classes, a label such as $a_b$ would be typeset.
    body = "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *parts, "</div>\n"])
    if not standalone:
        return body
    head = f'<meta charset="utf-8">\n<title>{escape(title)}</title>\n<style>{_PAGE_STYLE}</style>'
    return f'<!doctype html>\n<html lang="en">\n<head>\n{head}\n</head>\n<body>\n{body}</body>\n</html>\n'
