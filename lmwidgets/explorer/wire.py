"""The bytes that go to the browser: a length, a JSON text, and then binary data that the text points into."""

from __future__ import annotations

import hashlib
import json
import struct
from collections.abc import Iterable
from typing import Any

import numpy as np

from lmwidgets.plots.scene import Axis, Density, Dots, Mark, Panel, Text

_STEPS = 65535


class Blob:
    """Packed marks, known by their content so that nothing unchanged is drawn or stored twice."""

    __slots__ = ("data", "digest")

    def __init__(self, data: bytes) -> None:
        self.data, self.digest = data, hashlib.sha1(data, usedforsecurity=False).hexdigest()[:16]


def dumps(value: object, default: Any = None) -> str:
    return json.dumps(value, default=default, separators=(",", ":"), allow_nan=False, check_circular=False)


def join(text: str, pieces: Iterable[bytes]) -> bytes:
    head = text.encode()
    return b"".join([struct.pack("<I", len(head)), head, *pieces])


class _Packer:
    def __init__(self) -> None:
        self.pieces: list[bytes] = []
        self.size = 0

    def array(self, values: Any, dtype: str) -> list[Any]:
        data = np.asarray(values).astype(dtype, copy=False).tobytes()
        self.pieces.append(data)
        self.size += len(data)
        return [dtype, self.size - len(data), len(data)]

    def mark(self, mark: Mark, panel: Panel | None) -> dict[str, Any]:
        fields = {"kind": type(mark).__name__, **vars(mark)}
        if isinstance(mark, Dots) and mark.rows is not None and panel:
            # Sixteen bits place a row far more finely than a screen can.
            for name, values, axis in (("x", mark.x, panel.x), ("y", mark.y, panel.y)):
                low, high = axis.limits or (0, 1)
                fields[name] = self.array((values - low) * (_STEPS / (high - low)), "u2")
            is_in_order = np.array_equal(mark.rows, np.arange(len(mark.rows)))
            fields["rows"] = "all" if is_in_order else self.array(mark.rows, "u4")
        else:
            for name in ("x", "y", "left", "right", "bottom", "top"):
                if name in fields:
                    fields[name] = self.array(fields[name], "f8")
        if isinstance(mark.color, np.ndarray):
            fields["color"] = self.array(mark.color, "u1")
        if isinstance(fields.get("alpha"), np.ndarray):
            fields["alpha"] = self.array(fields["alpha"], "f8")
        if isinstance(mark, Density):
            fields["opacity"] = self.array(mark.opacity, "u1")
        if isinstance(mark, Text):
            fields["texts"] = list(mark.texts)
        return fields

    def blob(self, value: object) -> Blob:
        return Blob(join(dumps(value, default=float), self.pieces))


def _axis(axis: Axis) -> dict[str, Any]:
    fields = {"label": axis.label, "limits": axis.limits, "ticks": axis.ticks, "hidden": axis.hidden}
    return fields | {"continuous": axis.is_date or axis.transform is not None}


def pack_panel(panel: Panel) -> Blob:
    packer = _Packer()
    layers = {"underlay": panel.underlay, "marks": panel.marks}
    marks = {name: [packer.mark(mark, panel) for mark in layer] for name, layer in layers.items()}
    return packer.blob({"x": _axis(panel.x), "y": _axis(panel.y), **marks})


def pack_highlights(panel: Panel | None, marks: list[Mark]) -> Blob:
    packer = _Packer()
    return packer.blob({"marks": [packer.mark(mark, panel) for mark in marks]})


def pack_overlays(overlays: dict[str, list[Mark]]) -> Blob:
    packer = _Packer()
    return packer.blob({tag: [packer.mark(mark, None) for mark in marks] for tag, marks in overlays.items()})


def pack_tree(root: object) -> tuple[str, dict[str, Blob]]:
    """The tree as JSON with each blob replaced by its digest, and those blobs."""
    blobs: dict[str, Blob] = {}

    def refer(value: Any) -> Any:
        if not isinstance(value, Blob):
            return value.item()
        blobs[value.digest] = value
        return value.digest

    return dumps(root, refer), blobs
