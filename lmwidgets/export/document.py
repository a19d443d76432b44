"""A document in no particular format. All of its text is plain text, which whoever draws it must escape."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class TextTable:
    """The first column names the rows. The others hold figures, and are set to the right."""

    caption: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


Element = Heading | Paragraph | TextTable
Document = tuple[Element, ...]
