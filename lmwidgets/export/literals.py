"""Values as source text. Whatever a user named reaches a script only through these."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable

WIDTH = 100
_FILLED_WIDTH = WIDTH - 12  # leaves room for the indents of nested brackets
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def string(text: str) -> str:
    """A string on one line, which Python and R read alike."""
    return '"' + "".join(_ESCAPES.get(c) or (c if c.isprintable() else f"\\U{ord(c):08x}") for c in text) + '"'


def comment(text: str) -> list[str]:
    """Lines that both languages skip, whatever the text holds."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(printable, WIDTH, initial_indent="# ", subsequent_indent="# ")


def number(value: float) -> str:
    if type(value) is int:  # a long ID keeps every digit
        return str(value)
    return repr(float(value) + 0.0).removesuffix(".0")  # adding zero turns −0 into 0


def bracketed(opening: str, items: Iterable[str], closing: str, fill: bool = False) -> str:
    """Items on one line if they fit; otherwise a line for each, or with `fill` as many as a line takes."""
    items = list(items)
    line = opening + ", ".join(items) + closing
    if len(line) <= WIDTH and "\n" not in line:
        return line
    lines: list[str] = []
    for item in items:
        if fill and lines and len(lines[-1]) + len(item) < _FILLED_WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    body = ",\n".join(lines).replace("\n", "\n    ")
    return f"{opening}\n    {body}\n{closing}"


def r_vector(items: Iterable[str]) -> str:
    return bracketed("c(", items, ")", fill=True)


def python_literal(value: object) -> str:
    if isinstance(value, str):
        return string(value)
    if isinstance(value, dict):
        return bracketed("{", (f"{python_literal(key)}: {python_literal(item)}" for key, item in value.items()), "}")
    if isinstance(value, list | tuple):
        is_flat = not any(isinstance(item, list | tuple) for item in value)
        return bracketed("[", map(python_literal, value), "]", fill=is_flat)
    return number(value) if isinstance(value, float) else repr(value)
