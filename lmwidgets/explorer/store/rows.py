"""How a document names rows: by label, which survives sorting, or by position where no label tells them apart.

A set of rows is {"labels": [...]} or {"positions": [...]}. A large one is {"packed": ..., "among": ...}: one bit for
each row, in the order of the rows' keys, compressed by zlib and in base64, with the digest of those keys.
"""

from __future__ import annotations

import base64
import zlib
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.arrays import Ints
from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.explorer.store import hashing
from lmwidgets.explorer.store.hashing import Hashes
from lmwidgets.explorer.store.values import DamagedError, as_json, expect
from lmwidgets.memo import memoized_property
from lmwidgets.wording import listing

_MOST_LISTED = 1_000  # nobody reads a longer list, and each step of the history may have one
_LABELS_AT_A_TIME = 5_000  # a few milliseconds' work, after which a click can have the interpreter


class RowNames:
    def __init__(self, table: Table) -> None:
        self._table = table

    @memoized_property
    def _label_keys(self) -> Hashes | None:
        index = self._table.index
        if not self._table.has_index:
            return None
        if _holds_integers(index):
            keys = index.to_numpy().astype(np.uint64)
        else:
            starts = range(0, len(index), _LABELS_AT_A_TIME)
            keys = np.concatenate([_keys_of(_labels(index[start : start + _LABELS_AT_A_TIME])) for start in starts])
        return keys if np.diff(np.sort(keys)).all() else None

    @property
    def keys(self) -> Hashes:
        """A number for each row: its position, its label if that is a whole number, or else a hash of its label."""
        return np.arange(self._table.length, dtype=np.uint64) if self._label_keys is None else self._label_keys

    @memoized_property
    def _order(self) -> Ints:
        return np.argsort(self.keys, kind="stable")

    @memoized_property
    def digest(self) -> str:
        return hashing.digest(self.keys)

    def write(self, rows: RowSet) -> dict[str, Any]:
        if rows.count > _MOST_LISTED:
            bits = np.packbits(rows.mask(self._table.length)[self._order]).tobytes()
            return {"count": rows.count, "among": self.digest, "packed": base64.b64encode(zlib.compress(bits)).decode()}
        if self._label_keys is None:
            return {"positions": rows.positions().tolist()}
        return {"labels": _labels(self._table.index[rows.positions()])}

    def read(self, stored: dict[str, Any]) -> RowSet:
        if "packed" in stored:
            return self._unpacked(stored)
        # Where a frame has no labels its positions serve as such, so work can pass between pandas and polars.
        names = expect(list, stored["labels"] if "labels" in stored else stored["positions"])
        keys, ordered = _keys_of(names), self.keys[self._order]
        places = np.searchsorted(ordered, keys).clip(max=len(ordered) - 1)
        if absent := [str(names[at]) for at in np.flatnonzero(ordered[places] != keys)]:
            raise ModelError(f"It names rows that the frame does not have: {listing(absent)}.")
        return RowSet.from_positions(self._order[places])

    def _unpacked(self, stored: dict[str, Any]) -> RowSet:
        if stored["among"] != self.digest:
            raise ModelError("It names rows among other row labels than the frame has.")
        length = self._table.length
        size = (length + 7) // 8
        try:
            bits = zlib.decompressobj().decompress(base64.b64decode(expect(str, stored["packed"])), size + 1)
        except (zlib.error, ValueError):
            bits = b""
        if len(bits) != size:
            raise DamagedError("a set of rows cannot be unpacked")
        mask = np.empty(length, dtype=bool)
        mask[self._order] = np.unpackbits(np.frombuffer(bits, np.uint8), count=length)
        return RowSet.from_mask(mask)


def _holds_integers(index: pd.Index) -> bool:
    return index.dtype.kind in "iu" and not index.hasnans


def _labels(index: pd.Index) -> list[Any]:
    """Each as a whole number or as text, or for a MultiIndex as a list of those. A time with a zone is in UTC."""
    if isinstance(index, pd.MultiIndex):
        levels = [_labels(index.get_level_values(level)) for level in range(index.nlevels)]
        return [list(parts) for parts in zip(*levels, strict=True)]
    if isinstance(index, pd.DatetimeIndex):
        times = index if index.tz is None else index.tz_convert(None)
        return list(np.datetime_as_string(times.to_numpy(), unit="auto").tolist())
    return [label if type(label) is int else str(label) for label in index.tolist()]


def _keys_of(labels: list[Any]) -> Hashes:
    keys = hashing.of_texts([label if isinstance(label, str) else as_json(label) for label in labels])
    for at, label in enumerate(labels):
        if type(label) is int:
            keys[at] = label % 2**64
    return keys
