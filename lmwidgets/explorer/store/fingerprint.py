"""Tells whether a frame is the one that a document was made on, from digests of the columns that it uses."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.explorer.store import hashing
from lmwidgets.explorer.store.rows import RowNames
from lmwidgets.explorer.store.values import expect
from lmwidgets.memo import memoized_property
from lmwidgets.wording import count, listing

_WAY_OUT = 'If the data were corrected on purpose, delete the line that starts with "data" from the file.'


class Fingerprint:
    def __init__(self, table: Table) -> None:
        self.table, self.rows = table, RowNames(table)
        self._columns: dict[str, dict[str, str]] = {}

    @memoized_property
    def order(self) -> str:
        """A digest of the order in which the rows come."""
        return hashing.digest(hashing.mixed(self.rows.keys) ^ np.arange(self.table.length, dtype=np.uint64))

    def _column(self, name: str) -> dict[str, str]:
        """Digests of its values, and of which row has which."""
        if name not in self._columns:
            cells = hashing.of_cells(self.table[name])
            by_row = hashing.mixed(self.rows.keys) ^ cells
            self._columns[name] = {"values": hashing.digest(cells), "by_row": hashing.digest(by_row)}
        return self._columns[name]

    def write(self, columns: Iterable[str]) -> dict[str, Any]:
        digests = {name: self._column(name) for name in sorted(columns)}
        return {"rows": self.table.length, "order": self.order, "columns": digests}

    def check(self, stored: dict[str, Any], names_rows: bool) -> None:
        """Further columns and another order of rows do no harm; nor do other labels, unless it `names_rows`."""
        columns, length = expect(dict, stored["columns"]), expect(int, stored["rows"])
        if absent := [name for name in columns if name not in self.table.position_of]:
            raise ModelError(f"It was made on other data: this frame has no column {_quoted(absent)}.")
        if length != self.table.length:
            raise ModelError(
                f"It was made on other data: {count(length, 'row')}, where this frame has {self.table.length:,}. "
                + _WAY_OUT
            )
        for name in columns:
            self.table.require(name)  # so that a lazy frame collects them together
        if changed := self._differing(columns, "values"):
            raise ModelError(f"It was made on other data: the values of {_quoted(changed)} differ. {_WAY_OUT}")
        if names_rows and self._differing(columns, "by_row"):
            raise ModelError(
                "It names rows, and this frame labels or numbers its rows differently. "
                "Give the frame the index that it had, or if that did not tell the rows apart, the order."
            )

    def is_exactly(self, stored: dict[str, Any]) -> bool:
        return stored["order"] == self.order and not self._differing(stored["columns"], "by_row")

    def _differing(self, columns: dict[str, Any], digest: str) -> list[str]:
        return [name for name, stored in columns.items() if expect(dict, stored)[digest] != self._column(name)[digest]]


def _quoted(names: list[str]) -> str:
    return listing(f"'{name}'" for name in names)
