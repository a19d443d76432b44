"""A document in no particular format. All of its text is plain text, which whoever draws it must escape."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from lmwidgets.memo import memoized_property
from lmwidgets.plots.drawing import figure
from lmwidgets.plots.scene import Scene

_PRINT_DPI = 300  # what journals ask of colour figures
_SCREEN_DPI = 130


@dataclass(frozen=True)
class Reference:
    """To a numbered table or figure. LaTeX does its own numbering, by `key`."""

    kind: Literal["Table", "Figure"]
    number: int
    key: str

    def __str__(self) -> str:
        return f"{self.kind} {self.number}"


Sentence = str | tuple[str | Reference, ...]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    pieces: tuple[str | Reference, ...]

    @property
    def text(self) -> str:
        return "".join(map(str, self.pieces))


@dataclass(frozen=True)
class TextTable:
    """The first `stubs` columns name the rows, and the others hold figures. A row with no name continues the last."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...] = ()
    reference: Reference | None = None
    stubs: int = 1
    alignment: Literal["right", "center"] = "right"  # of the figures
    rules: tuple[int, ...] = ()  # the rows that have a line above them
    key: str = ""  # a LaTeX label for a table that has no number of its own

    @property
    def caption(self) -> str:
        return f"{self.reference}. {self.title}" if self.reference else self.title

    @property
    def alignments(self) -> list[str]:
        return ["left" if at < self.stubs else self.alignment for at in range(len(self.header))]

    @property
    def widths(self) -> list[int]:
        """Of each column, in characters."""
        return [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]

    def is_continued(self, row: int) -> bool:
        """Whether a page should not end after this row."""
        return row + 1 < len(self.rows) and not self.rows[row + 1][0]


@dataclass(frozen=True, eq=False)
class Picture:
    """A figure, which is not drawn until a format asks for its image."""

    title: str
    make_scene: Callable[[], Scene]  # a scene holds closures, with which a report could not be pickled
    reference: Reference

    @property
    def caption(self) -> str:
        return f"{self.reference}. {self.title}"

    @property
    def scene(self) -> Scene:
        return self.make_scene()

    def image(self, kind: Literal["png", "pdf"]) -> bytes:
        return self._draw(kind, _PRINT_DPI)

    @memoized_property
    def screen_image(self) -> bytes:
        """A smaller PNG. A notebook asks for it once in each format."""
        return self._draw("png", _SCREEN_DPI)

    def _draw(self, kind: str, dpi: int) -> bytes:
        from matplotlib import pyplot

        file, drawn = io.BytesIO(), figure(replace(self.scene, caption=""), None)
        pyplot.close(drawn)  # or a notebook would show it a second time
        drawn.savefig(file, format=kind, dpi=dpi, facecolor="white")
        return file.getvalue()


Element = Heading | Paragraph | TextTable | Picture
Document = tuple[Element, ...]


def paragraph(sentences: Iterable[Sentence]) -> list[Paragraph]:
    """One paragraph, or none if there is nothing to say."""
    pieces: list[str | Reference] = []
    for sentence in sentences:
        if pieces:
            pieces.append(" ")
        pieces += [sentence] if isinstance(sentence, str) else sentence
    return [Paragraph(tuple(pieces))] if pieces else []


def without_pictures(document: Document) -> Document:
    """For text that has no file beside it. The paragraphs that point to a picture go with it."""
    gone = {element.reference for element in document if isinstance(element, Picture)}
    return tuple(
        element
        for element in document
        if not isinstance(element, Picture) and not (isinstance(element, Paragraph) and gone & set(element.pieces))
    )
