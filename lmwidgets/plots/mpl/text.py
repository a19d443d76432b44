"""The size of text, estimated from its length: measuring each label would take as long as drawing it."""

from __future__ import annotations

import re
import textwrap
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.font_manager import FontProperties

from lmwidgets.wording import clip

# Users' text must stay text, whatever dollar signs it holds.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
# In font sizes, for DejaVu Sans, which is wider than most: a typical character's width, and a line's height.
CHARACTER, LINE = 0.58, 1.25
SMALLEST = 5.5  # points; journals ask for 5 to 7 at least
POINTS_PER_INCH = 72
_UNBROKEN = re.compile(r"\([^()]{,12}\)| [<=] (?=[−\d])")
_GLUE = "\x00"  # stands for a space at which no line may end


def font_size(name: str) -> float:
    """In points, of a size such as "small", or of a key of rcParams."""
    return FontProperties(size=mpl.rcParams.get(name, name)).get_size_in_points()  # type: ignore[call-overload]


def width_of(text: str, size: float) -> float:
    return max(map(len, text.split("\n"))) * CHARACTER * size


def height_of(text: str, size: float) -> float:
    return (text.count("\n") + 1) * LINE * size if text else 0.0


def wrapped(text: str, width: float, size: float, lines: int = 3) -> str:
    """A word, "p < 0.001" or a short phrase in brackets is broken only if it is far longer than a line."""
    characters = max(int(width / (CHARACTER * size)), 12)
    text = _UNBROKEN.sub(lambda match: match[0].replace(" ", _GLUE), clip(text, lines * characters))
    is_broken = max(map(len, text.split(" "))) > 1.8 * characters
    return textwrap.fill(text, characters, break_on_hyphens=False, break_long_words=is_broken).replace(_GLUE, " ")


def fitted(text: str, width: float, size: float) -> tuple[str, float]:
    """A label and its size: in two lines if somewhat smaller type allows, or else three. Its end is never lost."""
    for lines, least in ((2, 0.75 * size), (3, SMALLEST)):
        for own in np.arange(size, max(least, min(size, SMALLEST)) - 0.01, -0.5).tolist():
            if (broken := wrapped(text, width, own, lines=80)).count("\n") < lines:
                return broken, own
    size = min(size, SMALLEST)
    [text] = abridged([text], 3 * max(int(width / (CHARACTER * size)), 12))
    return wrapped(text, width, size, lines=80), size


def abridged(labels: list[str], characters: int) -> list[str]:
    """Long labels lose their middles, but less of them if two would then read the same."""
    half = max(characters // 2, 4)
    while True:
        names = [label if len(label) <= 2 * half else f"{label[:half]}…{label[1 - half :]}" for label in labels]
        if len(set(names)) == len(set(labels)):
            return names
        half += 2
