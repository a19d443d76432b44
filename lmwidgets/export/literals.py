"""Values as source text. Whatever a user named reaches a script only through these."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Bools
from lmwidgets.errors import ModelError

WIDTH = 100
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def string(text: str) -> str:
    """A string on one line, which Python and R read alike."""
    return '"' + "".join(_ESCAPES.get(c) or (c if c.isprintable() else f"\\U{ord(c):08x}") for c in text) + '"'


def number(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def bracketed(opening: str, items: Iterable[str], closing: str, fill: bool = False) -> str:
    """Items on one line if they fit; otherwise a line for each, or with `fill` as many as a line takes."""
    items = list(items)
    line = opening + ", ".join(items) + closing
    if len(line) <= WIDTH and "\n" not in line:
        return line
    rows: list[str] = []
    for item in items:
        if fill and rows and len(rows[-1]) + len(item) < WIDTH - 12:
            rows[-1] += f", {item}"
        else:
            rows.append(item)
    return opening + ("\n" + ",\n".join(rows)).replace("\n", "\n    ") + "\n" + closing


def ranges(mask: Bools) -> list[tuple[int, int]]:
    """The start and stop of each stretch of chosen rows. A stretch of two is given as single rows."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    if len(edges) > limits.EXPORTED_ROW_RANGES:
        raise ModelError(
            f"The code would list {len(edges):,} stretches of rows, above the limit of {limits.EXPORTED_ROW_RANGES:,}. "
            "Put the choice of rows in a column, and give subset= as an expression."
        )
    found: list[tuple[int, int]] = []
    for start, stop in edges.tolist():
        found += [(start, start + 1), (start + 1, stop)] if stop - start == 2 else [(start, stop)]
    return found


def python_positions(mask: Bools, brackets: str = "[]") -> str:
    items = (str(start) if stop == start + 1 else f"*range({start}, {stop})" for start, stop in ranges(mask))
    return bracketed(brackets[0], items, brackets[1], fill=True)


def python_literal(value: object) -> str:
    if isinstance(value, str):
        return string(value)
    if isinstance(value, dict):
        return bracketed("{", (f"{python_literal(key)}: {python_literal(item)}" for key, item in value.items()), "}")
    if isinstance(value, list | tuple):
        is_flat = not any(isinstance(item, list | tuple) for item in value)
        return bracketed("[", map(python_literal, value), "]", fill=is_flat)
    return number(value) if isinstance(value, float) else repr(value)
