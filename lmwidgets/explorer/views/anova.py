"""The ANOVA tab: the three types, and collinearity."""

from __future__ import annotations

from functools import partial

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.explorer.settings import ANOVA_TYPES
from lmwidgets.plots.scenes import intervals
from lmwidgets.spec.terms import term_text
from lmwidgets.stats.anova import QUESTIONS, anova_columns
from lmwidgets.stats.collinearity import is_structural, term_inflation
from lmwidgets.wording import fixed, number

_ON_A_PAGE = 30


def anova(context: Context) -> ui.Node:
    fit, blocks = context.fit, context.fit.design.terms
    choice = context.choice("anova")
    switch = context.menu("anova", "Type of ANOVA") | {"type": "switch"}
    kinds = list(ANOVA_TYPES) if choice == "all" else [choice]
    shown, pager = context.page("terms", range(len(blocks)), _ON_A_PAGE)
    controls = [switch if context.offers("options") else None, pager]
    tables, remarks = {}, []
    for kind in kinds:
        remarks.append(ui.note(f"{ANOVA_TYPES[kind]}: {QUESTIONS[int(kind)]}"))
        try:
            tables[kind] = context.later(("anova", kind), partial(anova_columns, fit, kind), cost.of_testing_terms(fit))
        except ModelError as error:
            remarks.append(ui.note(str(error), "refusal"))
    ready = {kind: table for kind, table in tables.items() if table}
    if len(ready) < len(tables):
        return ui.card("ANOVA", ui.working("Working out the sums of squares…"), controls=controls)

    columns = [
        ("df", "df", lambda df: f"{df:,}"),
        ("sum_sq", "Sum of squares", number),
        ("mean_sq", "Mean square", number),
    ]
    columns += [("f", "F", number), ("p_value", "p", wording.p_value)]
    columns += [
        (key, name, lambda value: fixed(value, 3))
        for key, name in (("partial_eta_sq", "Partial η²"), ("omega_sq", "ω²"), ("partial_omega_sq", "Partial ω²"))
    ]
    if choice == "all":
        columns = [("sum_sq", "SS", number), ("f", "F", number), ("p_value", "p", wording.p_value)]
    headings = [f"{ANOVA_TYPES[kind]} {name}" if choice == "all" else name for kind in ready for _, name, _ in columns]

    def cells(at: int) -> list[str]:
        texts = [show(table[key][at]) for table in ready.values() for key, _, show in columns]
        return [text if at >= 0 or text != wording.MISSING else "" for text in texts]

    rows = [ui.row([blocks[at].label, _movers(context, at), *cells(at)], blocks[at].label) for at in shown]
    rows.append(ui.row(["Residuals", "", *cells(-1)], style="total"))
    table = ui.table("ANOVA", ["Term", "Order", *headings], rows, words=(0, 1)) if ready else None
    robust = (
        ui.note(f"F and p use the {fit.spec.cov} covariance; the sums of squares do not.") if fit.is_robust else None
    )
    return ui.card("ANOVA", table, *remarks, robust, controls=controls)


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
