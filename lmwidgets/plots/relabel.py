"""Puts the user's own words in the place of names in a scene."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from lmwidgets.data.column import label_of
from lmwidgets.errors import ModelError
from lmwidgets.plots.scene import Axis, Scene


def relabelled(scene: Scene, labels: Mapping[Any, str]) -> Scene:
    """A name is replaced wherever it stands whole, the longest first. One that the scene lacks is passed over."""
    if not isinstance(labels, Mapping) or not all(isinstance(text, str) for text in labels.values()):
        raise ModelError('labels= takes a dict from names to the text to show, as in {"mass": "Body mass (g)"}.')
    texts = {label_of(name): text for name, text in labels.items() if label_of(name)}
    if not texts:
        return scene
    names = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    whole = rf"(?<!\w)(?<!\d[.,])(?:{names})(?![\w%]|[.,]\d)"  # "1" is no part of 0.1, 1,000 or 1%
    reword = partial(re.compile(whole).sub, lambda match: texts[match[0]])
    # A caption is prose, in which a level named "a" is also a word. Only a setting such as "age = 40" is surely a name.
    reword_prose = partial(re.compile(f"{whole}(?= = )").sub, lambda match: texts[match[0]])
    panels = [
        replace(panel, title=reword(panel.title), x=_axis(panel.x, reword), y=_axis(panel.y, reword))
        for panel in scene.panels
    ]
    return replace(
        scene,
        panels=panels,
        legend=[(reword(label), color) for label, color in scene.legend],
        legend_title=reword(scene.legend_title),
        caption=reword_prose(scene.caption),
        caution=reword_prose(scene.caution),
    )


def _axis(axis: Axis, reword: Callable[[str], str]) -> Axis:
    ticks = axis.ticks and [(at, reword(label)) for at, label in axis.ticks]
    return replace(axis, label=reword(axis.label), ticks=ticks)
