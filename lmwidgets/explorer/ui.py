"""The screen as data. The browser draws these nodes and sends back the actions that they carry.

An action is a list: a name and its arguments. A control that has a value adds it at the end.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

Node = dict[str, Any]
Action = Sequence[Any]
Cell = str | Node
Children = Node | None

# A value, or a value and its text, or those and the reason why it cannot be chosen.
Option = str | tuple[str, str] | tuple[str, str, str]

# What a card is to the layouts that put several on one screen.
Role = Literal["coefficients", "wide coefficients", "ancova", "panels", "search"]

# Steps that people take several of in quick succession. Any other button acts once on a double click.
REPEATABLE = frozenset({"undo", "redo", "set", "load", "add_contrast", "move_level", "move_term"})


def box(style: str, *children: Children, key: str | None = None) -> Node:
    return {"type": "box", "style": style, "children": [child for child in children if child], "key": key}


def text(words: str, style: str = "", hint: str = "") -> Node:
    return {"type": "text", "text": words, "style": style, "hint": hint}


def note(words: str | None, style: str = "note") -> Node | None:
    return {"type": "paragraph", "text": words, "style": style} if words else None


def notes(lines: Iterable[str], style: str = "note") -> Node | None:
    paragraphs = [note(line, style) for line in lines]
    return box("notes", *paragraphs) if paragraphs else None


def awaited(words: str | None, style: str = "", hint: str = "") -> Node:
    """Text that arrives just after the rest. While it is None, the last text stays, faded."""
    return {"type": "awaited", "text": words, "style": style, "hint": hint}


def card(
    title: str, *children: Children, controls: Iterable[Children] = (), width: str = "full", role: Role | None = None
) -> Node:
    fields = {"type": "card", "title": title, "controls": list(filter(None, controls)), "role": role}
    return box(width, *children, key=title) | fields


def about(node: Node, names: Sequence[str]) -> Node:
    """A control, a row or a figure that the small panels follow, or that follows them. See subject.py."""
    return node | {"about": names}


def checkbox(label: str, checked: bool, action: Action, shown: str | None = None, off: str = "") -> Node:
    """`off` is the reason why it is disabled."""
    return {
        "type": "checkbox",
        "label": label,
        "text": shown or label,
        "checked": checked,
        "action": action,
        "off": off,
    }


def select(label: str, options: Iterable[Option], value: str, action: Action, shown: str = "") -> Node:
    listed = [(option, option) if isinstance(option, str) else option for option in options]
    return {"type": "select", "label": label, "text": shown, "options": listed, "value": value, "action": action}


def switch(label: str, options: Mapping[str, str], value: str, action: Action) -> Node:
    """A few choices side by side."""
    return select(label, options.items(), value, action) | {"type": "switch"}


def button(words: str, action: Action, label: str = "", style: str = "", off: str = "") -> Node:
    fields = {"text": words, "label": label or words, "action": action, "style": style, "off": off}
    return {"type": "button", "repeatable": action[0] in REPEATABLE, **fields}


def textbox(label: str, value: str, action: Action, placeholder: str = "", style: str = "", live: bool = False) -> Node:
    """Applied on Enter; or, if `live`, as it is typed."""
    fields = {"label": label, "value": value, "action": action, "placeholder": placeholder, "style": style}
    return {"type": "textbox", "text": "", "live": live, **fields}


def disclosure(title: str, is_open: bool, action: Action, *children: Children) -> Node:
    return box("", *children, key=title) | {"type": "disclosure", "title": title, "open": is_open, "action": action}


def code(label: str, source: str) -> Node:
    return {"type": "code", "label": label, "text": source}


def copy(words: str, content: str) -> Node:
    return {"type": "copy", "text": words, "content": content}


def download(words: str, name: str, action: Action, done: Action) -> Node:
    """`action` asks for the file. The browser sends `done` once a screen has brought its `content`, or a `failure`."""
    fields = {"text": words, "name": name, "action": action, "done": done}
    return {"type": "download", "content": None, "failure": "", **fields}


def working(words: str, cancel: Action | None = None) -> Node:
    return {"type": "working", "text": words, "cancel": cancel}


def titled(title: str, subtitle: str) -> Node:
    return {"type": "titled", "text": title, "subtitle": subtitle}


def shaded(words: str, strength: float) -> Node:
    """A cell of a heat map. `strength` runs from -1 to 1."""
    return {"type": "shaded", "text": words, "strength": round(strength, 2)}


def interval(places: Sequence[float], ghost: float | None, words: str) -> Node:
    """An estimate between its limits, with zero in the middle of a scale from -1 to 1."""
    return {"type": "interval", "places": places, "ghost": ghost, "label": words}


def row(cells: Sequence[Cell], key: str = "", style: str = "", tag: str | None = None) -> Node:
    """Pointing at a row with a `tag` shows the overlay of that name on the plots."""
    return {"cells": cells, "key": key, "style": style, "tag": tag}


def table(
    label: str, headings: Sequence[str], rows: Iterable[Node | Sequence[Any]], words: Sequence[int] = (0,)
) -> Node:
    """Columns are numbers, aligned right, except those at the positions in `words`."""
    listed = [each if isinstance(each, dict) else row(each) for each in rows]
    return {"type": "table", "label": label, "headings": headings, "rows": listed, "words": words}
