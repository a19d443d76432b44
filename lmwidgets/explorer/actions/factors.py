"""Actions on a factor's reference, coding and levels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.actions.registry import action, changed
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.state import State, TypedContrast
from lmwidgets.explorer.subject import with_subject
from lmwidgets.fit.design import Factor
from lmwidgets.spec.coding import CODINGS, Planned
from lmwidgets.spec.options import make_spec
from lmwidgets.spec.spec import FactorSettings
from lmwidgets.stats.coding import coded_factor
from lmwidgets.wording import clip

ORDERS = {"natural": "natural order", "mean": "mean response", "median": "median response", "count": "count"}

Draft = Sequence[TypedContrast]


def _with_option(context: Context, option: str, factor: Factor, value: Any) -> State:
    return changed(context, make_spec(context.table, None, {option: {factor.name: value}}, context.spec))


@action
def reference(context: Context, name: str, level: str) -> State:
    factor = coded_factor(context.fit, name)
    if factor.coding.reference == factor.levels.index(one_of("level", level, factor.levels)):
        return context.state
    return with_subject(context, changed(context, context.spec.with_settings(factor.name, reference=level)), name)


@action
def coding(context: Context, name: str, choice: str) -> State:
    factor = coded_factor(context.fit, name)
    if choice == factor.coding.name:
        return context.state
    spec = context.spec.with_settings(factor.name, coding=one_of("coding", choice, CODINGS))
    return with_subject(context, changed(context, spec), name)


@action
def move_level(context: Context, name: str, level: str, step: int) -> State:
    factor = coded_factor(context.fit, name)
    levels = list(factor.levels)
    at = levels.index(one_of("level", level, levels))
    levels.insert(min(max(at + step, 0), len(levels)), levels.pop(at))
    return changed(context, context.spec.with_settings(factor.name, order=tuple(levels)))


@action
def sort_levels(context: Context, name: str, by: str) -> State:
    fit, factor = context.fit, coded_factor(context.fit, name)
    if not by:
        return context.state
    if one_of("order", by, ORDERS) == "natural":
        return changed(context, context.spec.with_settings(factor.name, order=()))
    if by == "count":
        keys = -factor.counts
    else:
        keys = pd.Series(fit.sample.gather(fit.observed)).groupby(fit.sample.gather(factor.of)).agg(by).to_numpy()
    order = tuple(factor.levels[at] for at in np.argsort(keys, kind="stable"))
    return changed(context, context.spec.with_settings(factor.name, order=order))


@action
def merge(context: Context, name: str, level: str, other: str) -> State:
    factor = coded_factor(context.fit, name)
    if other in ("", level):
        return context.state
    merged = dict(factor.settings.merged)
    pair = [one_of("level", each, factor.levels) for each in (level, other)]
    members = [member for each in pair for member in merged.pop(each, (each,))]
    label = clip(" + ".join(members), 60)
    while label in merged or label in factor.source.labels:
        label += "′"
    return _with_option(context, "merge", factor, merged | {label: members})


@action
def split(context: Context, name: str, level: str) -> State:
    factor = coded_factor(context.fit, name)
    merged = dict(factor.settings.merged)
    members = merged.pop(one_of("merged level", level, merged))
    # Merging forgets the members' places, and which of them was the reference, but the history has both.
    earlier = (snapshot.model.spec.settings(factor.name) for snapshot in reversed(context.state.past))
    before = next((settings for settings in earlier if level not in dict(settings.merged)), FactorSettings())
    ranked = [each for each in dict.fromkeys([*before.order, *factor.source.labels, *members]) if each in members]
    order = factor.settings.order
    if order == tuple(dict.fromkeys(level if each in members else each for each in before.order)):
        order = before.order
    order = tuple(part for each in order for part in (ranked if each == level else [each]))
    reference = factor.settings.reference
    if reference == level:
        reference = before.reference if before.reference in members else ranked[0]
    spec = context.spec.with_settings(factor.name, merged=tuple(merged.items()), order=order, reference=reference)
    return changed(context, spec)


def draft_of(context: Context, factor: Factor) -> Draft:
    """What has been typed; at first, the planned contrasts in use, or one empty row."""
    if factor.name in context.state.drafts:
        return context.state.drafts[factor.name]
    choice = factor.settings.coding
    if not isinstance(choice, Planned):
        return [TypedContrast("contrast 1", {})]
    return [
        TypedContrast(name, {level: _as_typed(weight) for level, weight in weights})
        for name, weights in choice.comparisons
    ]


def _as_typed(weight: float) -> str:
    fraction = Fraction(weight).limit_denominator(100)
    return str(fraction) if float(fraction) == weight else repr(weight)


def read_weights(factor: Factor, draft: Draft) -> np.ndarray:
    """A weight may be typed as 0.5, 0,5 or 1/2."""

    def read(text: str) -> float:
        top, slash, bottom = text.replace("−", "-").replace(",", ".").partition("/")
        try:
            weight = float(top) / float(bottom) if slash else float(top.strip() or 0)
        except (ValueError, ZeroDivisionError):
            weight = np.nan
        if not abs(weight) < 1e100:
            raise ModelError(f"'{clip(text, 20)}' is not a weight. Type a number, or a fraction such as -1/3.")
        return weight

    weights = [[read(contrast.weights.get(level, "")) for level in factor.levels] for contrast in draft]
    return np.array(weights).reshape(len(draft), len(factor.levels))


def _with_draft(context: Context, factor: Factor, draft: Draft) -> State:
    return replace(context.state, drafts={**context.state.drafts, factor.name: tuple(draft)})


@action
def edit_contrast(context: Context, name: str, row: int, level: str, text: str) -> State:
    """An empty `level` edits the contrast's name."""
    factor = coded_factor(context.fit, name)
    draft = list(draft_of(context, factor))
    if not 0 <= row < len(draft):
        raise ModelError("That contrast is gone.")
    if level:
        weights = {**draft[row].weights, one_of("level", level, factor.levels): text[:40]}
        draft[row] = replace(draft[row], weights=weights)
    else:
        draft[row] = replace(draft[row], name=text[:60])
    return _with_draft(context, factor, draft)


@action
def add_contrast(context: Context, name: str) -> State:
    factor = coded_factor(context.fit, name)
    draft = draft_of(context, factor)
    longer = [*draft, TypedContrast(f"contrast {len(draft) + 1}", {})]
    return _with_draft(context, factor, longer[: len(factor.levels) - 1])


@action
def remove_contrast(context: Context, name: str, row: int) -> State:
    factor = coded_factor(context.fit, name)
    return _with_draft(context, factor, [each for at, each in enumerate(draft_of(context, factor)) if at != row])


@action
def apply_contrasts(context: Context, name: str) -> State:
    factor = coded_factor(context.fit, name)
    draft = draft_of(context, factor)
    titles = [contrast.name.strip() for contrast in draft]
    if not titles or not all(titles) or len(set(titles)) < len(titles):
        raise ModelError("Each contrast needs a name of its own.")
    comparisons = tuple(
        (title, tuple((level, weight) for level, weight in zip(factor.levels, weights, strict=True) if weight))
        for title, weights in zip(titles, read_weights(factor, draft).tolist(), strict=True)
    )
    spec = context.spec.with_settings(factor.name, coding=Planned(comparisons))
    return changed(context, spec, drafts=context.state.drafts)
