"""Puts the user's own words in the place of names in a scene."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from lmwidgets.data.column import label_of
from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.fit import Fit
from lmwidgets.plots.scene import Axis, Scene
from lmwidgets.stats.claims import mixed_with
from lmwidgets.stats.names import MIXED, Names, names_to_label

_TYPO = 0.8  # how alike two names must be, by difflib's ratio
# Where a caption's word is the name of a column.
_BEFORE_A_COLUMN = "|".join(rf"(?<=\b{word} )" for word in ("of", "over", "each", "per", "shows")) + r"|(?<=\w\()"


def _texts(labels: Mapping[Any, str]) -> dict[str, str]:
    if not isinstance(labels, Mapping) or not all(isinstance(text, str) for text in labels.values()):
        raise ModelError('labels= takes a dict from names to the text to show, as in {"mass": "Body mass (g)"}.')
    return {label_of(name): text for name, text in labels.items() if label_of(name)}


def refuse_typos(fit: Fit, labels: Mapping[Any, str]) -> None:
    """Any words of a figure can be replaced, and one dict may serve many, so only a near miss is a mistake."""
    known = dict.fromkeys(names_to_label(fit))
    for name in _texts(labels).keys() - known.keys():
        near = get_close_matches(name, known, n=1, cutoff=_TYPO)
        if near and not name.startswith((f"{near[0]},", f"{near[0]} ")) and not _is_a_level(fit, name):
            raise unknown("column, term or coefficient", name, known, " to label")


def _is_a_level(fit: Fit, name: str) -> bool:
    if any(name in factor.levels for factor in fit.design.factors.values()):
        return True
    texts = (fit.table.series(column) for column in fit.table.position_of)
    return any(series.dtype.kind == "O" and series.isin([name]).any() for series in texts)


def with_coefficient_names(fit: Fit, labels: Mapping[Any, str] | None, mark: str = MIXED) -> dict[str, str]:
    """Adds those of a regression table, such as "g: b vs a" for g[T.b]. `mark` is for what absorbs an aliased one."""
    given = {} if labels is None else _texts(labels)
    names, mixed = Names(fit, given, levels=given), mixed_with(fit)
    texts = {
        name: names.coefficient(at).label + (mark if at in mixed else "") for at, name in enumerate(fit.design.names)
    }
    return given | {name: text for name, text in texts.items() if text != name}


def coefficient_caveats(fit: Fit, columns: Sequence[int]) -> list[str]:
    return list(Names(fit, {}).caveats(columns))


def relabelled(scene: Scene, labels: Mapping[Any, str]) -> Scene:
    """A name is replaced wherever it stands whole, the longest first. One that the scene lacks is passed over."""
    texts = _texts(labels)
    if not texts:
        return scene
    names = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    whole = rf"(?<!\w)(?<!\d[.,])(?:{names})(?![\w%]|[.,]\d)"  # "1" is no part of 0.1, 1,000 or 1%
    reword = partial(re.compile(whole).sub, lambda match: texts[match[0]])
    # A caption is prose, in which a level named "a" is also a word. Only a setting such as "age = 40" is surely a name,
    # or a column that titles an axis or the legend, in a phrase such as "means of mass".
    titles = "\n".join([scene.legend_title, *(axis.label for panel in scene.panels for axis in (panel.x, panel.y))])
    columns = "|".join(map(re.escape, sorted(set(re.findall(whole, titles)), key=len, reverse=True)))
    in_prose = rf"{whole}(?= = )|(?:{_BEFORE_A_COLUMN})(?:{columns})(?!\w)" if columns else f"{whole}(?= = )"
    reword_prose = partial(re.compile(in_prose).sub, lambda match: texts[match[0]])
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
