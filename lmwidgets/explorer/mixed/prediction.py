"""The profiler's prediction, for one group that the model knows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lmwidgets.data.column import Numbers
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.mixed.columns import varies_within
from lmwidgets.explorer.mixed.views import shown_grouping
from lmwidgets.explorer.views.profiler import chosen_values
from lmwidgets.explorer.views.units import units
from lmwidgets.fit.predictors import Predictors
from lmwidgets.mixed.fit import Mixed
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.plots.scenes.pooling import enclosing
from lmwidgets.stats.prediction import predict, profile
from lmwidgets.wording import clip, interval, listing, number, percent

_TITLE = "For a known group"
_MOST_LISTED = 200  # groups in a menu; among more, the label is typed


def group_prediction(context: Context) -> ui.Node:
    fit, grouping, grouping_menu = shown_grouping(context, "Grouping to predict for")
    label, chooser = _chosen_group(context, grouping)
    controls = [grouping_menu, chooser]
    if label not in grouping.labels:
        refusal = f"'{clip(label, 40)}' is not a group of {grouping.name} in the rows used."
        return ui.card(_TITLE, ui.note(refusal, "refusal"), controls=controls)
    level, chosen, back_transform = context.level, chosen_values(context), units(context, "")[0]
    profiled = profile(fit, chosen, back_transform)

    def compute() -> list[str]:
        row = _row_in_group(fit, grouping, grouping.labels.index(label), profiled.settings)
        mean, new = (
            predict(fit, row, interval=kind, level=level, back_transform=back_transform).iloc[0]
            for kind in ("confidence", "prediction")
        )
        return [
            label,
            number(mean["estimate"]),
            *(interval(each["conf_low"], each["conf_high"]) for each in (mean, new)),
        ]

    try:
        key = ("group prediction", grouping.name, label, tuple(chosen.items()), level, back_transform)
        cells = context.later(key, compute, cost.of_solving_groups(fit) + cost.of_reading_rows(fit))
    except ModelError as error:
        return ui.card(_TITLE, ui.note(str(error), "refusal"), controls=controls)
    if cells is None:
        return ui.card(_TITLE, ui.working("Predicting…"), controls=controls)
    scale = profiled.scale
    headings = [
        grouping.name,
        f"Predicted {f'{scale.centre} ' if scale.is_curved else ''}{scale.label}",
        f"{percent(level)} interval for its {scale.centre}",
        f"{percent(level)} interval for a new row in it",
    ]
    table = ui.table("Prediction for a group", headings, [cells], words=list(range(len(cells))))
    return ui.card(_TITLE, table, ui.note(_setting_in_words(fit, grouping)), controls=controls)


def _chosen_group(context: Context, grouping: Grouping) -> tuple[str, ui.Node | None]:
    key, label = f"known {grouping.name}", f"Group of {grouping.name} to predict for"
    if grouping.count <= _MOST_LISTED:
        return context.pick(key, label, grouping.labels, grouping.labels[0], grouping.name)
    typed = context.words(key).strip() or grouping.labels[0]
    return typed, None if context.layout.is_saved else ui.textbox(label, typed, ["set", key], style="cell long")


def _constant_within(fit: Mixed, grouping: Grouping) -> list[str]:
    return [name for name in Predictors.of(fit).names if not varies_within(fit, grouping, name)]


def _open_columns(fit: Mixed, grouping: Grouping) -> set[str]:
    """Those of other groupings, which neither this group nor the profiler settles."""
    settled = {name for each in (grouping, *enclosing(fit, grouping)) for name in each.columns}
    return {name for each in fit.groupings for name in each.columns} - settled - set(Predictors.of(fit).names)


def _row_in_group(fit: Mixed, grouping: Grouping, level: int, settings: Mapping[str, Any]) -> pd.DataFrame:
    """The group's first row, with the profiler's values for whatever varies within groups."""
    table, predictors, rows = fit.table, Predictors.of(fit), fit.sample.rows()
    row = table.frame(list(fit.formula.columns), grouping.positions_of(np.array([level]))[:1])
    for name in set(predictors.names) - set(_constant_within(fit, grouping)):
        column = table[name]
        if factor := predictors.factors.get(name):
            row[name] = table.series(name).array[rows.positions[factor.of(rows) == settings[name]][:1]]
        elif isinstance(column, Numbers) and column.unit != "number":
            # A date or a duration is a number of days, and stays one of its kind by a step from the row's own.
            days = settings[name] - column.take(grouping.positions_of(np.array([level]))[:1])[0]
            row[name] += pd.Timedelta(days=days)
        else:
            row[name] = float(settings[name])
    for name in _open_columns(fit, grouping):
        row[name] = None
    if fit.spec.weights:
        row[fit.spec.weights] = fit.sample.spread(fit.spec.weights).mean
    return row


def _setting_in_words(fit: Mixed, grouping: Grouping) -> str:
    predictors = Predictors.of(fit)
    sentences = ["It is at the profiler's values, with this group's predicted effects."]
    if own := _constant_within(fit, grouping):
        sentences.append(f"The group keeps its own {listing(own)}.")
    grouped = {name for each in fit.groupings for name in each.columns}
    if others := [
        name for name in fit.formula.columns if name not in {*predictors.names, *grouped, *fit.response.columns}
    ]:
        sentences.append(f"Its first row gives {listing(others)}.")
    if new := [each.name for each in fit.groupings if _open_columns(fit, grouping).intersection(each.columns)]:
        sentences.append(f"The effects of {listing(new)} count as zero.")
    if fit.spec.weights:
        sentences.append("A new row is one of average weight.")
    return " ".join(sentences)
