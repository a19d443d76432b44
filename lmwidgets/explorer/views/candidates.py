"""Models that have been visited, and those that were kept, side by side."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.generalized.choices import family_particulars, likelihood_kind
from lmwidgets.explorer.least_squares import is_least_squares
from lmwidgets.explorer.state import ModelKey, Visit
from lmwidgets.explorer.views import regression_table
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.measures import CRITERIA
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.spec import FactorSettings, Spec
from lmwidgets.stats.selection import compare as comparing
from lmwidgets.stats.validation import Folds, errors_in_folds_of, held_out_errors
from lmwidgets.wording import clip, fixed, number, signed

_ON_A_PAGE = 12
_FOLDS = 10
_COEFFICIENTS_ON_A_PAGE = 20


def particulars(spec: Spec) -> str:
    """What tells apart models that have the same formula."""
    parts = family_particulars(spec)
    if spec.subset:
        parts.append(f"subset {clip(as_text(spec.subset), 40)}")
    if spec.weights:
        parts.append(f"weights {spec.weights}")
    if spec.excluded:
        parts.append(f"{spec.excluded.count:,} excluded")
    if spec.cov != "classical":
        parts.append(f"{spec.cov} by {spec.cluster}" if spec.cluster else spec.cov)
    parts += [f"{name}: {_factor_particulars(own)}" for name, own in spec.factors if name in spec.formula.columns]
    if spec.search:
        parts.append(spec.search.method)
    return "; ".join(parts)


def _factor_particulars(settings: FactorSettings) -> str:
    words = []
    if settings.coding != "treatment":
        words.append(settings.coding if isinstance(settings.coding, str) else "custom")
    if settings.reference:
        words.append(f"reference {settings.reference}")
    if settings.order:
        words.append("reordered")
    if settings.merged:
        words.append("merged")
    return ", ".join(words)


def _aic(visit: Visit) -> float:
    return math.nan if visit.aic is None else visit.aic


def trail(context: Context) -> ui.Node:
    visits, current = context.state.trail, context.cache.visit(context.state.model)
    shown, pager = context.page("visited models", range(len(visits) - 1, -1, -1), _ON_A_PAGE)
    rows = []
    for at in shown:
        visit = visits[at]
        is_alike = likelihood_kind(visit.model.spec) == likelihood_kind(context.spec) and visit.has_likelihood_like(
            current
        )
        change = signed(_aic(visit) - _aic(current)) if is_alike else "not comparable"
        link = ui.button(clip(visit.model.spec.formula.text, 140), ["visit", at], style="link")
        cells: list[ui.Cell] = [
            str(at + 1),
            link,
            particulars(visit.model.spec),
            f"{visit.n:,}",
            fixed(_aic(visit), 1),
            change,
        ]
        rows.append(ui.row(cells, str(at), "current" if visit == current else ""))
    table = ui.table("Trail", ["Visit", "Model", "Settings", "n", "AIC", "From this one"], rows, words=(0, 1, 2))
    return ui.card("Trail", table, controls=[ui.text("Click a model to return to it.", "muted"), pager])


def compare(context: Context) -> list[ui.Node | None]:
    """The table comes first while it is open, so that the click that opens it shows it."""
    return [regression_table.regression_table(context), _kept_models(context)]


def _kept_models(context: Context) -> ui.Node:
    kept, title = context.state.kept, "Kept models"
    is_kept = context.state.model in kept.values()
    keep = ui.button("Keep this model", ["keep"], style="primary", off="it is kept already" if is_kept else "")
    controls = [regression_table.opener(context), keep]
    if not kept:
        return ui.card(title, ui.note("Keep two or more models to compare them side by side."), controls=controls)
    lines = [
        ui.row(
            [
                ui.textbox(f"Name of {name}", name, ["rename", name], style="cell"),
                ui.button(clip(model.formula_text, 140), ["recall", name], style="link"),
                particulars(model.spec),
                ui.button("×", ["forget", name], f"Forget {name}", "icon"),
            ],
            str(at),
        )
        for at, (name, model) in enumerate(kept.items())
    ]
    listing = ui.table(title, ["Name", "Model", "Settings", "Forget"], lines, words=(0, 1, 2))
    # Only models of one response, with the same weights, can be ranked, so each such family gets its own table.
    families: dict[object, dict[str, ModelKey]] = {}
    for name, model in kept.items():
        families.setdefault((model.spec.formula.response, model.spec.weights), {})[name] = model
    parts = [part for family in families.values() for part in _comparison(context, family, len(families) > 1)]
    apart = (
        "Models with different responses or weights are not ranked together: their likelihoods are not on one scale."
    )
    return ui.card(title, listing, ui.note(apart, "notice") if len(families) > 1 else None, *parts, controls=controls)


def _comparison(context: Context, models: dict[str, ModelKey], has_others: bool) -> list[ui.Node | None]:
    fits = {name: context.cache.fit(model) for name, model in models.items()}
    first = next(iter(fits.values()))
    if len(fits) == 1 and not has_others:
        return []
    # Models on different rows are fitted again on those that they share.
    share_rows = all(fit.has_rows_of(first) for fit in fits.values())
    comparing_cost = max(map(cost.of_testing_terms, fits.values())) if share_rows else cost.UNBOUNDED
    key, store = ("compare", *models.items()), context.cache.entry(next(iter(models.values()))).results
    try:
        comparison = context.later(key, lambda: comparing.compare(fits), comparing_cost, store=store)
    except ModelError as error:
        return [ui.note(str(error), "refusal")]
    if comparison is None:
        return [ui.working("Comparing…")]
    label = "Comparison"
    if has_others:
        label += f" for {first.response.label}" + (f", weighted by {first.spec.weights}" if first.spec.weights else "")
    columns, pager = context.page(
        f"coefficients of the {label.lower()}", range(len(comparison.coefficients)), _COEFFICIENTS_ON_A_PAGE
    )
    validated = context.later((*key, "left out"), lambda: _leave_one_out(comparison), store=store)
    errors, remarks = validated or _Validated(["…"] * len(fits), [])
    rows = [*_measures(comparison, errors), *_estimates(comparison, columns, list(fits.values()))]
    return [ui.table(label, [label, *comparison.names], rows), pager, ui.notes([*comparison.notes, *remarks])]


class _Validated(NamedTuple):
    errors: list[str]
    remarks: list[str]


def _folds(comparison: comparing.Comparison) -> Folds:
    """Only least squares can leave out each row without a refit."""
    return "loo" if all(map(is_least_squares, comparison.fits)) else _FOLDS


def _validation_name(comparison: comparing.Comparison) -> str:
    if any(fit.formula.random for fit in comparison.fits):
        return "cross-validated"  # there may be fewer groups than folds
    return "leave-one-out" if _folds(comparison) == "loo" else f"{_FOLDS}-fold"


def _leave_one_out(comparison: comparing.Comparison) -> _Validated:
    cells, remarks, kind = [], [], _validation_name(comparison)
    # Rows of known groups are easier to predict than new groups, so every model gets the coarsest model's folds.
    grouped = [(fit, units) for fit in comparison.fits if fit.formula.random and (units := fit.independent_units())]
    coarsest, groups = min(grouped, key=lambda pair: pair[1].codes.max(), default=(None, None))
    if groups:
        remarks.append(f"Every model's RMSE is for new groups: whole groups of {groups.name} are left out.")
    for name, fit in zip(comparison.names, comparison.fits, strict=True):
        try:
            errors = errors_in_folds_of(fit, coarsest, _FOLDS) if coarsest else held_out_errors(fit, _folds(comparison))
        except ModelError as error:
            cells.append(wording.MISSING)
            remarks.append(f"{name} has no {kind} error. {error}")
            continue
        cells.append(number(errors.rmse))
        if fit.spec.cluster and not groups:
            remarks.append(f"For {name}, a whole cluster of {fit.spec.cluster} is left out at a time.")
        if errors.skipped:
            skipped = wording.count(errors.skipped, "row")
            remarks.append(f"The {kind} error of {name} omits {skipped} that the others cannot predict.")
    return _Validated(cells, remarks)


def _measures(comparison: comparing.Comparison, left_out_errors: Sequence[str]) -> list[ui.Node]:
    columns = comparison.columns
    measures = comparison.fits[0].MEASURES
    shown = [name for name in comparison.fits[0].HEADLINE if name in columns and name not in CRITERIA]
    rows = [[measures[name].label, *map(measures[name].show, columns[name])] for name in shown]
    rows.append([f"{_validation_name(comparison).capitalize()} RMSE", *left_out_errors])
    for key, label in CRITERIA.items() if not comparison.unranked else ():
        rows.append([label, *(fixed(value, 1) for value in columns[key])])
        pairs = zip(columns[f"delta_{key}"], columns[f"weight_{key}"], strict=True)
        rows.append([f"Δ{label} (weight)", *(f"{fixed(delta, 1)} ({fixed(weight, 2)})" for delta, weight in pairs)])
    for label, symbol, keys in (("F test", "F", ("f", "p_value")), ("Likelihood ratio", "χ²", ("lr", "lr_p_value"))):
        cells = [""]
        for test in comparison.tests[1:]:
            statistic, p_value = (getattr(test, key) for key in keys)
            result = f"{symbol} = {number(statistic, 3)}, {wording.p_clause(p_value)}"
            cells.append("no test" if math.isnan(statistic + p_value) else result)
        if all(map(is_least_squares, comparison.fits)) or set(cells) - {"", "no test"}:
            rows.append([f"{label}, against the one before", *cells])
    return [ui.row(cells) for cells in rows]


def _estimates(comparison: comparing.Comparison, columns: Sequence[int], fits: Sequence[Fit]) -> list[ui.Node]:
    """These are of `fits` as they were kept, and the measures above them are of the rows that all share."""
    heading = ["Coefficients ± SE", *[""] * len(fits)]
    if any(fit.n != comparison.rows for fit in fits):
        heading = ["Coefficients ± SE (own rows)", *(f"n = {fit.n:,}" for fit in fits)]
    rows = [ui.row(heading, style="total")]
    for at in columns:
        pairs = zip(comparison.estimates[at], comparison.std_errors[at], strict=True)
        cells = [
            "" if math.isnan(estimate) else f"{number(estimate)} ± {number(error, 2)}" for estimate, error in pairs
        ]
        cells = [
            "not finite" if math.isinf(value) else cell
            for cell, value in zip(cells, comparison.estimates[at], strict=True)
        ]
        rows.append(ui.row([comparison.coefficients[at], *cells]))
    return rows
