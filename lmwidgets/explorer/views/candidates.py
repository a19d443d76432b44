"""Models that have been visited, and those that were kept, side by side."""

from __future__ import annotations

import math
from collections.abc import Sequence

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.state import Visit
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.spec import Spec
from lmwidgets.stats.fit_stats import CRITERIA
from lmwidgets.stats.selection import compare as comparing
from lmwidgets.wording import clip, fixed, number, signed

_ON_A_PAGE = 12
_COEFFICIENTS_ON_A_PAGE = 20


def _particulars(spec: Spec) -> str:
    """What tells apart models that have the same formula."""
    parts = [
        f"subset {clip(as_text(spec.subset), 40)}" if spec.subset else "",
        f"weights {spec.weights}" if spec.weights else "",
    ]
    parts += [f"{spec.excluded.count:,} excluded" if spec.excluded else "", "" if spec.cov == "classical" else spec.cov]
    for name, settings in spec.factors:
        coding = settings.coding if isinstance(settings.coding, str) else "custom"
        words = [coding * (coding != "treatment"), f"reference {settings.reference}" * bool(settings.reference)]
        words += ["reordered" * bool(settings.order), "merged" * bool(settings.merged)]
        parts.append(f"{name}: {', '.join(filter(None, words))}" * (name in spec.formula.columns))
    return "; ".join(filter(None, [*parts, spec.search.method if spec.search else ""]))


def trail(context: Context) -> ui.Node:
    visits, current = context.state.trail, Visit.of(context.fit)
    shown, pager = context.page("visited models", range(len(visits) - 1, -1, -1), _ON_A_PAGE)
    rows = []
    for at in shown:
        visit = visits[at]
        change = signed(visit.aic - current.aic) if visit.basis == current.basis else "not comparable"
        link = ui.button(clip(visit.spec.formula.text, 140), ["visit", at], style="link")
        cells: list[ui.Cell] = [
            str(at + 1),
            link,
            _particulars(visit.spec),
            f"{visit.n:,}",
            fixed(visit.aic, 1),
            change,
        ]
        rows.append(ui.row(cells, str(at), "current" * (visit == current)))
    table = ui.table("Trail", ["Visit", "Model", "Settings", "n", "AIC", "From this one"], rows, words=(0, 1, 2))
    return ui.card("Trail", table, controls=[ui.text("Click a model to return to it.", "muted"), pager])


def compare(context: Context) -> ui.Node:
    kept, title = context.state.kept, "Kept models"
    is_kept = any(fit.table is context.table and fit.spec == context.spec for fit in kept.values())
    keep = ui.button("Keep this model", ["keep"], style="primary", off="it is kept already" if is_kept else "")
    if not kept:
        return ui.card(title, ui.note("Keep two or more models to compare them side by side."), controls=[keep])
    lines = [
        ui.row(
            [
                ui.textbox(f"Name of {name}", name, ["rename", name], style="cell"),
                ui.button(clip(fit.formula.text, 140), ["recall", name], style="link"),
                _particulars(fit.spec),
                ui.button("×", ["forget", name], f"Forget {name}", "icon"),
            ],
            str(at),
        )
        for at, (name, fit) in enumerate(kept.items())
    ]
    listing = ui.table(title, ["Name", "Model", "Settings", "Forget"], lines, words=(0, 1, 2))
    # Only models of one response, with the same weights, can be ranked, so each such family gets its own table.
    families: dict[object, dict[str, Fit]] = {}
    for name, fit in kept.items():
        families.setdefault((fit.response, fit.spec.weights), {})[name] = fit
    parts = [part for family in families.values() for part in _comparison(context, family, len(families) > 1)]
    apart = (
        "Models with different responses or weights are not ranked together: their likelihoods are not on one scale."
    )
    return ui.card(title, listing, ui.note(apart, "notice") if len(families) > 1 else None, *parts, controls=[keep])


def _comparison(context: Context, fits: dict[str, Fit], has_others: bool) -> list[ui.Node | None]:
    first = next(iter(fits.values()))
    if len(fits) == 1 and not has_others:
        return []
    is_quick = all(fit.has_rows_of(first) and fit.design.width < 100 and not fit.is_robust for fit in fits.values())
    try:
        found = context.later(("compare", *fits.items()), lambda: comparing.compare(fits), is_quick, first)
    except ModelError as error:
        return [ui.note(str(error), "refusal")]
    if found is None:
        return [ui.working("Comparing…")]
    label = (
        f"Comparison for {first.response.label}" + f", weighted by {first.spec.weights}" * bool(first.spec.weights)
        if has_others
        else "Comparison"
    )
    columns, pager = context.page(
        f"coefficients of the {label.lower()}", range(len(found.coefficients)), _COEFFICIENTS_ON_A_PAGE
    )
    table = ui.table(label, [label, *found.names], [*_measures(found), *_estimates(found, columns)])
    return [table, pager, ui.notes(found.notes)]


def _measures(found: comparing.Comparison) -> list[ui.Node]:
    columns = found.columns
    rows = [["n", *(f"{n:,.0f}" for n in columns["n"])]]
    rows += [
        [label, *(fixed(value, 3) for value in columns[key])]
        for key, label in (("r2", "R²"), ("adj_r2", "Adjusted R²"))
    ]
    for key, label in CRITERIA.items() if not found.unranked else ():
        rows.append([label, *(fixed(value, 1) for value in columns[key])])
        pairs = zip(columns[f"delta_{key}"], columns[f"weight_{key}"], strict=True)
        rows.append([f"Δ{label} (weight)", *(f"{fixed(delta, 1)} ({fixed(weight, 2)})" for delta, weight in pairs)])
    for label, symbol, keys in (("F test", "F", ("f", "p_value")), ("Likelihood ratio", "χ²", ("lr", "lr_p_value"))):
        cells = [""]
        for test in found.tests[1:]:
            statistic, p_value = (getattr(test, key) for key in keys)
            result = f"{symbol} = {number(statistic, 3)}, {wording.p_clause(p_value)}"
            cells.append("no test" if math.isnan(p_value) else result)
        rows.append([f"{label}, against the one before", *cells])
    return [ui.row(cells) for cells in rows]


def _estimates(found: comparing.Comparison, columns: Sequence[int]) -> list[ui.Node]:
    rows = [ui.row(["Coefficients ± SE", *[""] * len(found.names)], style="total")]
    for at in columns:
        pairs = zip(found.estimates[at], found.std_errors[at], strict=True)
        cells = [
            "" if math.isnan(estimate) else f"{number(estimate)} ± {number(error, 2)}" for estimate, error in pairs
        ]
        rows.append(ui.row([found.coefficients[at], *cells]))
    return rows
