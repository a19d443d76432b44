"""The ANOVA tab: the three types, and collinearity."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.explorer.settings import ANOVA_TYPES
from lmwidgets.plots.scenes import intervals
from lmwidgets.spec.terms import term_text
from lmwidgets.stats.anova import QUESTIONS, Anova, analyse
from lmwidgets.stats.collinearity import is_structural, term_inflation
from lmwidgets.wording import fixed, number

_ON_A_PAGE = 30


@dataclass(frozen=True)
class _Column:
    heading: str
    show: Callable[[float], str]


_COLUMNS = {
    "df": _Column("df", lambda df: f"{df:,.0f}"),
    "sum_sq": _Column("Sum of squares", number),
    "mean_sq": _Column("Mean square", number),
    "f": _Column("F", number),
    "df_resid": _Column("Error df", wording.degrees),  # only where each test has its own
    "p_value": _Column("p", wording.p_value),
    "partial_eta_sq": _Column("Partial η²", partial(fixed, decimals=3)),
    "omega_sq": _Column("ω²", partial(fixed, decimals=3)),
    "partial_omega_sq": _Column("Partial ω²", partial(fixed, decimals=3)),
}
_SIDE_BY_SIDE = {"sum_sq": _Column("SS", number)} | {key: _COLUMNS[key] for key in ("f", "df_resid", "p_value")}


def anova(context: Context) -> ui.Node:
    fit, blocks, choice = context.fit, context.fit.design.terms, context.choice("anova")
    switch = context.menu("anova", "Type of ANOVA") | {"type": "switch"}
    shown, pager = context.page("terms", range(len(blocks)), _ON_A_PAGE)
    controls = [switch if context.offers("options") else None, pager]
    analyses, remarks = {}, []
    for kind in ANOVA_TYPES if choice == "all" else [choice]:
        remarks.append(ui.note(f"{ANOVA_TYPES[kind]}: {QUESTIONS[int(kind)]}"))
        try:
            analyses[kind] = context.later(("anova", kind), partial(analyse, fit, kind), cost.of_testing_terms(fit))
        except ModelError as error:
            remarks.append(ui.note(str(error), "refusal"))
    ready = {kind: analysis for kind, analysis in analyses.items() if analysis}
    if len(ready) < len(analyses):
        return ui.card("ANOVA", ui.working("Working out the sums of squares…"), controls=controls)

    texts = _side_by_side(ready) if choice == "all" else _texts(ready[choice], _COLUMNS) if ready else {}
    rows = []
    for at in shown:
        cells = [column[at] for column in texts.values()]
        rows.append(ui.row([blocks[at].label, _movers(context, at), *cells], blocks[at].label))
    residuals = ["" if column[-1] == wording.MISSING else column[-1] for column in texts.values()]
    rows.append(ui.row(["Residuals", "", *residuals], style="total"))
    table = ui.table("ANOVA", ["Term", "Order", *texts], rows, words=(0, 1)) if ready else None
    notes = dict.fromkeys(note for analysis in ready.values() for note in analysis.notes)
    return ui.card("ANOVA", table, *remarks, ui.notes(notes), controls=controls)


def _texts(analysis: Anova, columns: Mapping[str, _Column]) -> dict[str, list[str]]:
    """Under each heading, a cell for each term and one for the residuals."""
    return {
        column.heading: [column.show(value) for value in analysis.columns[key].tolist()]
        for key, column in columns.items()
        if key in analysis.columns
    }


def _side_by_side(analyses: Mapping[str, Anova]) -> dict[str, list[str]]:
    """The types share a column of df, unless aliasing gives them different ones."""
    df = {"df": _COLUMNS["df"]}
    each_df = [_texts(analysis, df) for analysis in analyses.values()]
    is_shared = all(own == each_df[0] for own in each_df)
    texts = dict(each_df[0]) if each_df and is_shared else {}
    for kind, analysis in analyses.items():
        own = _texts(analysis, _SIDE_BY_SIDE if is_shared else df | _SIDE_BY_SIDE)
        texts |= {f"{ANOVA_TYPES[kind]} {heading}": cells for heading, cells in own.items()}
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
