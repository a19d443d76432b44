"""Tables that show what a reader must know about them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.arrays import Floats
from lmwidgets.wording import listing, plain_text

# The type that pandas gives text. Told it, pandas builds a small table in much less time.
TEXT = pd.Index([""]).dtype


class NotedFrame(pd.DataFrame):
    """A DataFrame that shows ``attrs["notes"]`` beneath it. So do its rounded, sorted and sliced forms."""

    @property
    def _constructor(self) -> type[NotedFrame]:
        return NotedFrame

    @property
    def notes(self) -> list[str]:
        return list(self.attrs.get("notes", ()))

    def __repr__(self) -> str:
        return plain_text("\n".join([super().__repr__(), *self.notes]))

    def to_string(self, *arguments: Any, **options: Any) -> Any:
        text = super().to_string(*arguments, **options)
        return text and plain_text(text)

    def _repr_html_(self) -> str | None:
        if (table := super()._repr_html_()) is None:
            return None
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        # Without these classes, a label such as $a_b$ would be typeset.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'


class NotedSeries(pd.Series):
    """A Series that shows ``attrs["notes"]`` beneath it."""

    def __repr__(self) -> str:
        return plain_text("\n".join([super().__repr__(), *self.attrs.get("notes", ())]))


def noted(table: pd.DataFrame, notes: Iterable[str] = (), **attrs: Any) -> NotedFrame:
    result = NotedFrame(table, copy=False)
    result.attrs = {"notes": list(notes), **attrs}
    return result


def numbers_and_words(
    rows: Sequence[str], numbers: Mapping[str, Floats], heading: str, words: Sequence[str]
) -> NotedFrame:
    """Columns of numbers and then one of words. From a dict, pandas takes as long for this as a refit does."""
    text = pd.Index([*rows, *words, *numbers, heading], TEXT)
    table = NotedFrame(np.array(list(numbers.values())).T, text[: len(rows)], copy=False)
    table.insert(len(numbers), len(numbers), text.array[len(rows) : 2 * len(rows)])
    table.columns = text[2 * len(rows) :]
    return table


def untested(reasons: Iterable[tuple[str, str]]) -> list[str]:
    """From the name of each row of a table and why it has no test, if it has none: one note for each reason."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons:
        if reason:
            names.setdefault(reason, []).append(name)
    return [f"No test of {listing(own, last='or')}. {reason}" for reason, own in names.items()]
