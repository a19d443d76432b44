"""The t tests, one-way ANOVA and their kin, for a model with one factor."""

from __future__ import annotations

import math

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.stats.groups.classical import classical_tests, sole_factor
from lmwidgets.stats.inference import ALTERNATIVES
from lmwidgets.wording import number, short


def classical(context: Context) -> ui.Node | None:
    fit, level, factor, title = context.fit, context.level, sole_factor(context.fit), "The classical tests"
    is_two_sample = factor is not None and len(factor.levels) == 2
    sides = ALTERNATIVES if is_two_sample else ALTERNATIVES[:1]
    alternative, side_menu = context.pick("alternative", "Alternative", sides, shown="alternative")
    ids = {name: name for name in context.offered[:100] if name not in fit.formula.columns}
    paired, pair_menu = context.pick("paired", "Paired by", {"": "nothing"} | ids, "", "paired by")
    controls = [side_menu, pair_menu]
    try:
        results = context.later(
            ("classical", alternative, paired, level), lambda: classical_tests(fit, alternative, paired or None, level)
        )
    except ModelError as error:
        return ui.card(title, ui.note(str(error), "refusal"), controls=controls)
    if results is None:
        return ui.card(title, ui.working("Testing…"), controls=controls)
    rows = [
        [
            test.name,
            f"{test.comparison} = {number(test.estimate)}" if test.comparison else "",
            f"{test.symbol} = {number(test.statistic)}",
            ", ".join(short(df) for df in (test.df, test.df_denominator) if not math.isnan(df)),
            wording.p_value(test.p_value),
            test.alternative,
        ]
        for test in results.tests
    ]
    table = ui.table(
        "Classical tests", ["Test", "Estimate", "Statistic", "df", "p", "A small p says"], rows, words=(0, 1, 5)
    )
    same = None
    if not paired and not fit.is_robust:
        same = "The first row is this linear model's own test."
        if is_two_sample:
            same += " As in R, it takes the first level minus the second."
    return ui.card(title, table, ui.note(same), ui.notes(results.notes), controls=controls)
