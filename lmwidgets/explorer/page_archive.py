"""The screens of a saved page as one compressed stream. frontend/src/link/saved.ts reads it."""

from __future__ import annotations

import zlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from lmwidgets.explorer import ui
from lmwidgets.explorer.wire import Blob, dumps, join, pack_tree
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.clouds import MOST_DOTS
from lmwidgets.plots.resolve import thinned

_ENDING = 100  # bytes, which is more than it takes to end the stream


class Archive:
    """A series of records, so that it can stop after any. A part or a plot that screens share is stored once."""

    def __init__(self, room: float) -> None:
        self._room = room
        self._stream, self._written = zlib.compressobj(6), bytearray()
        self._parts: dict[str, int] = {}
        self._new_parts: list[str] = []
        self._digests: set[str] = set()
        self._new_blobs: dict[str, Blob] = {}
        self._labelled: set[Hashable] = set()

    @property
    def share_used(self) -> float:
        return len(self._written) / self._room

    def part(self, node: ui.Node | None) -> int:
        """The number under which the next record stores this part of a screen, unless an earlier one has."""
        text, blobs = pack_tree(node)
        if text not in self._parts:
            self._parts[text] = len(self._parts)
            self._new_parts.append(text)
            self._new_blobs |= {digest: blob for digest, blob in blobs.items() if digest not in self._digests}
        return self._parts[text]

    def new_labels(self, fit: Fit) -> dict[int, str]:
        """For pointing at dots: the labels of rows that are drawn. A density's rows go by position."""
        if fit.n > MOST_DOTS or fit.inclusion.rows in self._labelled:
            return {}
        self._labelled.add(fit.inclusion.rows)
        drawn = np.concatenate([fit.sample.rows().positions, thinned(fit.inclusion.excluded.positions())])
        return dict(zip(drawn.tolist(), map(str, fit.table.index[drawn]), strict=True))

    def write(self, record: dict[str, Any], share: float = 1.0) -> bool:
        """Add a record with its new parts, unless that would fill more than `share` of the room."""
        parts, blobs = self._new_parts, self._new_blobs
        self._new_parts, self._new_blobs = [], {}
        head = dumps(record | {"blobs": [(digest, len(blob.data)) for digest, blob in blobs.items()]})
        data = join(f'{head[:-1]},"parts":[{",".join(parts)}]}}', (blob.data for blob in blobs.values()))
        left = share * self._room - len(self._written) - _ENDING
        if len(data) + _ENDING > left:
            trial = self._stream.copy()
            if len(trial.compress(data)) + len(trial.flush()) > left:
                for text in parts:
                    del self._parts[text]
                return False
        self._written += self._stream.compress(data) + self._stream.flush(zlib.Z_SYNC_FLUSH)
        self._digests |= blobs.keys()
        return True

    def finish(self) -> bytes:
        return bytes(self._written + self._stream.flush())
