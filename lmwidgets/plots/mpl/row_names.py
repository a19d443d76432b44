"""Keeps the names of extreme rows inside their panel, and off each other. Lengths are in points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from lmwidgets.plots.mpl.text import width_of
from lmwidgets.plots.tally import Limits

_GAP = 3  # between a point and its name
_LEAST_HEIGHT = 7  # font sizes; in a lower panel, names would cover the points


def place_row_names(names: Sequence[Annotation], x: Limits, y: Limits, width: float, height: float) -> None:
    """A name goes to the other side of its point if it must, and is hidden if neither side has room."""
    taken: list[Bbox] = []
    for name in names:
        size = float(name.get_fontsize())
        across, up = width * (name.xy[0] - x[0]) / (x[1] - x[0]), height * (name.xy[1] - y[0]) / (y[1] - y[0])
        middle, length = min(max(up, 0.7 * size), height - 0.7 * size), width_of(name.get_text(), size)
        starts: dict[Literal["left", "right"], float] = {"left": across + _GAP, "right": across - _GAP - length}
        name.set_visible(False)
        if height < _LEAST_HEIGHT * size:
            continue
        for align in sorted(starts, key=lambda align: align != name.get_horizontalalignment()):
            box = Bbox.from_bounds(starts[align], middle - size / 2, length, size)
            if box.x0 >= 0 and box.x1 <= width and not box.count_overlaps(taken):
                name.set(visible=True, horizontalalignment=align)
                name.xyann = (_GAP if align == "left" else -_GAP, middle - up)
                taken.append(box)
                break
