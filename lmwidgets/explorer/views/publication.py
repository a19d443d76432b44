"""A report or a regression table: on the screen, on the clipboard and in files."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import cast

from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.executor import Priority
from lmwidgets.explorer.figures import figures
from lmwidgets.explorer.settings import FILE_FORMATS
from lmwidgets.explorer.wire import Blob
from lmwidgets.export.document import Heading, Paragraph, Picture, TextTable, without_pictures
from lmwidgets.export.report import Format, Publication

_MOST_ROWS = 60


def elements(context: Context, publication: Publication, key: Hashable, label: str) -> list[ui.Node | None]:
    """`key` is all that it depends on but the fit. `label` names a table that has no caption."""
    parts: list[ui.Node | None] = []
    for element in publication.document:
        if isinstance(element, Heading | Paragraph):
            parts.append(ui.note(element.text, "strong" if isinstance(element, Heading) else "prose"))
        elif isinstance(element, TextTable):
            parts += _table(element, label)
        else:
            parts.append(_picture(context, element, key))
    return parts


def _picture(context: Context, picture: Picture, key: Hashable) -> ui.Node:
    scene = replace(picture.scene, caption=picture.caption)
    return ui.box("illustration", figures(context, (picture.reference.key, key), lambda _: scene, "large"))


def _table(table: TextTable, label: str) -> list[ui.Node | None]:
    rows = [
        ui.row(cells, style="ruled" if at in table.rules else "") for at, cells in enumerate(table.rows[:_MOST_ROWS])
    ]
    rest = len(table.rows) - _MOST_ROWS
    shown = ui.table(table.caption[:60] or label, table.header, rows, list(range(table.stubs)))
    notes = [*table.notes, f"The copies and files have {rest:,} more rows." if rest > 0 else ""]
    return [ui.note(table.caption), ui.box("published", shown), ui.note(" ".join(filter(None, notes)))]


def copies(publication: Publication) -> list[ui.Node]:
    """Without a figure, which would have to be drawn for them."""
    bare = replace(publication, document=without_pictures(publication.document))
    forms = {"Markdown": bare.to_markdown(), "HTML": bare.to_html(), "LaTeX": bare.to_latex()}
    return [ui.copy(f"Copy {name}", text) for name, text in forms.items()]


def downloads(context: Context, publication: Publication, key: Hashable, name: str) -> ui.Node | None:
    """A file is made only once it is asked for. `key` is all that it depends on but the fit."""
    if context.layout.is_saved:
        return None
    setting, content, failure = f"file {name}", None, ""
    if wanted := context.choice(setting):
        kind = cast(Format, wanted)
        try:
            content = context.later((name, key, kind), lambda: Blob(publication.to_bytes(kind)), priority=Priority.HIGH)
        except ModelError as error:
            failure = str(error)
    buttons = []
    for suffix, words in FILE_FORMATS.items():
        button = ui.download(words, f"{name}.{suffix}", ["set", setting, suffix], ["set", setting, ""])
        buttons.append(button | {"content": content, "failure": failure} if suffix == wanted else button)
    return ui.box("wrap", ui.text("Save as", "muted"), *buttons, key="downloads")
