"""The ANOVA tab: the three types, and collinearity."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.explorer.settings import ANOVA_TYPES
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.term_tests import Anova
from lmwidgets.plots.scenes import intervals
from lmwidgets.spec.terms import term_text
from lmwidgets.stats.anova import analyse
from lmwidgets.stats.collinearity import is_structural, term_inflation
from lmwidgets.wording import number

_ON_A_PAGE = 30
_QUESTIONS = {
    1: "What does each term add to the ones above it? The order matters.",
    2: "What does each term add to all the others, leaving out the interactions that contain it?",
    3: "What does each term add to all the others, with factors averaged over and interacting numbers at zero?",
}
_SHORT_HEADINGS = {"Sum of squares": "SS"}


def anova(context: Context) -> ui.Node:
    fit, blocks, choice = context.fit, context.fit.design.terms, context.choice("anova")
    switch = context.menu("anova", "Type of ANOVA") | {"type": "switch"}
    shown, pager = context.page("terms", range(len(blocks)), _ON_A_PAGE)
    controls = [switch if context.offers("options") else None, pager]
    analyses, remarks = {}, []
    for kind in ANOVA_TYPES if choice == "all" else [choice]:
        remarks.append(ui.note(f"{ANOVA_TYPES[kind]}: {_QUESTIONS[int(kind)]}"))
        try:
            analyses[kind] = context.later(("anova", kind), partial(analyse, fit, kind), cost.of_testing_terms(fit))
        except ModelError as error:
            remarks.append(ui.note(str(error), "refusal"))
    ready = {kind: analysis for kind, analysis in analyses.items() if analysis}
    if len(ready) < len(analyses):
        return ui.card("ANOVA", ui.working("Testing the terms…"), controls=controls)

    texts = {}
    if ready:
        texts = _side_by_side(fit, ready) if choice == "all" else _texts(fit, ready[choice], ready[choice].columns)
    rows = []
    for at in shown:
        cells = [column[at] for column in texts.values()]
        rows.append(ui.row([blocks[at].label, _movers(context, at), *cells], blocks[at].label))
    if any(analysis.has_residuals for analysis in ready.values()):
        residuals = ["" if column[-1] == wording.MISSING else column[-1] for column in texts.values()]
        rows.append(ui.row(["Residuals", "", *residuals], style="total"))
    table = ui.table("ANOVA", ["Term", "Order", *texts], rows, words=(0, 1)) if ready else None
    notes = dict.fromkeys(note for analysis in ready.values() for note in analysis.notes)
    title = "Analysis of deviance" if any("deviance" in each.columns for each in ready.values()) else "ANOVA"
    return ui.card(title, table, *remarks, ui.notes(notes), controls=controls)


def _texts(fit: Fit, analysis: Anova, names: Iterable[str]) -> dict[str, list[str]]:
    """Under each heading, a cell for each row."""
    measures = {name: fit.MEASURES[name] for name in names}
    return {
        measure.label: list(map(measure.show, analysis.columns[name].tolist())) for name, measure in measures.items()
    }


def _side_by_side(fit: Fit, analyses: Mapping[str, Anova]) -> dict[str, list[str]]:
    """Each type's columns up to its p-value. They share a column of df, unless aliasing gives them different ones."""
    each_df = [_texts(fit, analysis, ["df"]) for analysis in analyses.values()]
    is_shared = all(own == each_df[0] for own in each_df)
    texts = dict(each_df[0]) if is_shared else {}
    for kind, analysis in analyses.items():
        names = analysis.essential[: analysis.essential.index("p_value") + 1]
        own = _texts(fit, analysis, (name for name in names if name != "df" or not is_shared))
        texts |= {f"{ANOVA_TYPES[kind]} {_SHORT_HEADINGS.get(label, label)}": cells for label, cells in own.items()}
    return texts


def _movers(context: Context, at: int) -> ui.Cell:
    """A term moves among those of its own degree."""
    terms = context.spec.formula.terms
    if not context.offers("options"):
        return str(at + 1)
    buttons = []
    for step, arrow, way in ((-1, "↑", "up"), (1, "↓", "down")):
        can_move = 0 <= at + step < len(terms) and len(terms[at + step]) == len(terms[at])
        label = f"Move {context.fit.design.terms[at].label} {way}"
        buttons.append(
            ui.button(arrow, ["move_term", term_text(terms[at]), step], label, "icon", "" if can_move else "no room")
        )
    return ui.box("movers", *buttons)


def collinearity(context: Context) -> ui.Node:
    fit = context.fit
    plot = still(context, ("vif",), lambda: intervals.vif(fit, most=_ON_A_PAGE))
    (gvif, adjusted), structural = term_inflation(fit), is_structural(fit)
    shown, pager = context.page("inflation factors", range(len(gvif)), _ON_A_PAGE)
    rows = [
        [
            fit.design.terms[at].label,
            number(gvif[at], 3),
            str(len(fit.design.terms[at].columns)),
            number(adjusted[at], 3),
        ]
        for at in shown
    ]
    names = [block.label for block, is_so in zip(fit.design.terms, structural, strict=True) if is_so]
    remark = (
        f"For {wording.listing(names)}, the high value comes only from an interaction or a power. Centring, or "
        "sum coding for a factor, lowers it, and the fit stays the same."
    )
    table = ui.table("Variance inflation", ["Term", "GVIF", "Columns", "GVIF^(1/df)"], rows)
    return ui.card(
        "Collinearity", ui.box("split", plot, table), ui.note(remark if names else None, "notice"), controls=[pager]
    )
