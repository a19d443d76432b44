"""The controls that make the model: response, predictors, interactions, rows and errors."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, zip_longest

from lmwidgets.data.usability import Usability, usability
from lmwidgets.errors import ModelError
from lmwidgets.explorer import transforms, ui
from lmwidgets.explorer.actions.rows import hidden_levels, hides_missing
from lmwidgets.explorer.actions.terms import offsets_on_offer
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.generalized import choices as families
from lmwidgets.explorer.generalized.views import family_controls
from lmwidgets.explorer.mixed import controls as mixed
from lmwidgets.explorer.state import predictor_name, predictors_of
from lmwidgets.explorer.subject import about_term
from lmwidgets.explorer.views.preview import Preview, previews
from lmwidgets.fit.design import Factor
from lmwidgets.spec.coding import CODINGS
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.spec import CLUSTERED_COVARIANCES, COVARIANCES
from lmwidgets.spec.terms import Term, Variable, plain, term_label, term_text
from lmwidgets.stats.collinearity import LIMITS, is_structural, term_inflation
from lmwidgets.wording import count, number

_MOST_UNPAGED_PREDICTORS = 60
_PREDICTORS_ON_A_PAGE = 24
_MOST_DOUBTFUL_LEVELS = 20  # beyond these, text that looks like numbers is hardly a factor
_MOST_OUTCOMES = 12  # labels of a response, one of which is set against the rest
_SEARCHED_FROM = 15
_INTERACTIONS_ON_A_PAGE = 15
_MOST_INTERACTIONS = 1500
_MOST_FILTERS = 8
_MOST_FILTERED_LEVELS = 16
_SHORT_TITLES = {"reference": "ref.", "coding": ""}


@dataclass(frozen=True, order=True)
class _Inflation:
    value: float
    is_structural: bool  # it comes only from an interaction or a power


def sidebar(context: Context) -> ui.Node | None:
    chosen = predictors_of(context.asked)
    query = context.words("search").strip().lower()
    names, name_pager = _page_of_predictors(context, chosen, query)
    terms, term_pager = context.page("interactions", _interactions(context, query), _INTERACTIONS_ON_A_PAGE)
    has_boxes = context.offers("predictors")
    off = {name: context.state.forms.get(name) or (plain(name),) for name in names if name not in chosen}
    usable = {name: chosen.get(name) or off[name] for name in names if name in chosen or not _reason(context, name)}
    usable = {name: form for name, form in usable.items() if not mixed.is_grouping(context, name)}
    ahead = previews(context, usable if has_boxes else {}, terms)
    inflation = _inflation(context)
    rows = [_predictor(context, name, chosen.get(name), ahead, inflation.get(name)) for name in names]
    is_wide = len(context.offered) > _SEARCHED_FROM
    search = ui.textbox("Search columns", context.words("search"), ["set", "search"], "Search…", live=True)
    change = ui.text("ΔAIC", "awaited muted", "What a click would do to AIC; lower is better. * marks fewer rows.")
    heading = ui.box(
        "heading", ui.text("Predictors", "grow"), change, ui.text("p", "awaited muted", "Of the test of that change.")
    )
    sections = [
        _response(context) if context.offers("response") else None,
        ui.box(
            "section",
            heading if has_boxes else None,
            search if is_wide and has_boxes and not context.layout.is_saved else None,
            *rows,
            name_pager,
            key="predictors",
        )
        if any(rows) or (has_boxes and query)
        else None,
        _offsets(context) if has_boxes else None,
        _interaction_section(context, terms, ahead, term_pager) if terms else None,
        mixed.section(context) if has_boxes else None,
        _rows(context) if context.offers("rows") else None,
        _errors(context) if context.offers("errors") else None,
    ]
    return ui.box("sidebar", *sections) if any(sections) else None


def _reason(context: Context, name: str) -> str:
    return usability(context.table, name).reason if name in context.table.position_of else ""


def _page_of_predictors(context: Context, chosen: Mapping[str, object], query: str) -> tuple[list[str], ui.Node | None]:
    """The model's own predictors are on every page, unless they are too many to list."""
    listed = _predictor_names(context, chosen, query)
    if len(listed) <= _MOST_UNPAGED_PREDICTORS:
        return listed, None
    page, pager = context.page("predictors", listed, _PREDICTORS_ON_A_PAGE)
    elsewhere = [name for name in listed if name in chosen and name not in page]
    return [*elsewhere, *page] if len(chosen) <= _MOST_UNPAGED_PREDICTORS else list(page), pager


def _predictor_names(context: Context, chosen: Mapping[str, object], query: str) -> list[str]:
    """In the frame's order, so that nothing moves. In a wide frame, those that have been in the model come first."""
    if not context.offers("predictors"):
        return list(chosen)
    response = context.fit.response
    counted = response.columns if len(response.columns) == 1 else families.outcome_columns(context.spec)
    if context.fit.cases and context.spec.weights:  # frequencies count the outcomes too
        counted = (*counted, context.spec.weights)
    offered = set(context.offered)
    remembered = [name for name, form in context.state.forms.items() if offered.issuperset(form[0].columns)]
    names = [*context.offered, *chosen, *remembered]
    if len(context.offered) > _PREDICTORS_ON_A_PAGE:
        names = [*(name for name in predictors_of(context.state.first_spec) if name in offered), *names]
    listed = [name for name in dict.fromkeys(names) if name in chosen or name not in counted]
    if context.layout.is_saved:
        listed = [name for name in listed if name in chosen or not _reason(context, name)]
    return [name for name in listed if query in name.lower()] if query else listed


def _response(context: Context) -> ui.Node:
    response = context.asked.formula.response
    name = predictor_name(response)
    is_short = context.table.length < 100_000
    reasons = {name: ""} if name not in context.table.position_of else {}
    for other in context.offered[:300] if is_short else context.columns(lambda each: not _why_no_response(each)):
        reasons[other] = _why_no_response(usability(context.table, other))
    reasons[name] = ""
    options = [(other, other, reason) for other, reason in reasons.items() if not (reason and context.layout.is_saved)]
    menu = None
    can_transform = not families.is_discrete(context.asked) or response.column is None
    if context.offers("transform") and name in context.numbers and can_transform:
        kind = transforms.kind_of([response])
        menu = ui.select(
            f"Transform of {name}", transforms.menu(context.fit, name, kind, True), kind, ["transform_response"]
        )
    picker = ui.select("Response", options, name, ["response"])
    return ui.box(
        "section",
        ui.box("heading", ui.text("Response")),
        ui.box("pair", picker, menu),
        *family_controls(context),
        key="response",
    )


def _why_no_response(verdict: Usability) -> str:
    has_too_many = verdict.is_factor and verdict.levels > _MOST_OUTCOMES
    return verdict.reason or (f"holds {verdict.levels:,} labels" if has_too_many else "")


def _inflation(context: Context) -> dict[str, _Inflation]:
    """Each predictor's highest."""
    fit = context.fit
    if len(fit.design.terms) < 2 or not context.offers("predictors"):
        return {}
    highest: dict[str, _Inflation] = {}
    _, per_df = term_inflation(fit)
    values = map(_Inflation, per_df.tolist(), is_structural(fit))
    for block, value in zip(fit.design.terms, values, strict=True):
        if len(block.term) == 1 and not math.isnan(value.value):
            name = predictor_name(block.term[0])
            highest[name] = max(value, highest.get(name, value))
    return highest


def _predictor(
    context: Context,
    name: str,
    variables: Sequence[Variable] | None,
    ahead: Preview,
    inflation: _Inflation | None,
) -> ui.Node | None:
    settings = list(_settings(context, name, variables)) if variables else []
    if not context.offers("predictors"):
        heading = ui.box("heading", ui.text(name))
        return ui.box("predictor", heading, ui.box("settings", *settings), key=name) if settings else None
    if line := mixed.column_line(context, name):
        return ui.box("predictor", line, key=name)
    verdict = usability(context.table, name) if name in context.table.position_of else None
    if verdict and verdict.reason and not variables:
        box = ui.checkbox(name, False, ["predictor", name], off=f"{verdict.reason}. {verdict.detail}")
        line = ui.box("line", box, ui.text(verdict.reason, "muted", verdict.detail))
        return ui.box("predictor", line, _way_in_as_factor(name, verdict), key=name)
    factor = context.fit.design.factors.get(variables[0]) if variables else None
    levels = len(factor.levels) if factor else 0
    remarks = [ui.text(count(levels, "level"), "muted")] if levels else []
    if inflation is not None:
        remarks.append(_inflation_remark(inflation, levels))
    shown = variables[0].label if variables and len(variables) == 1 and not context.offers("transform") else name
    box = ui.about(ui.checkbox(name, variables is not None, ["predictor", name], shown), [name])
    # Each remark shares a line with a menu, so that a laptop has room for the interactions beneath.
    details = [ui.box("settings", *pair) for pair in zip_longest(settings, remarks)] if variables else []
    return ui.box("predictor", ui.box("line", box, *ahead.nodes(name)), *details, key=name)


def _way_in_as_factor(name: str, verdict: Usability) -> ui.Node | None:
    if verdict.reason != "misread as text" or verdict.levels > _MOST_DOUBTFUL_LEVELS:
        return None
    words = f"add as {count(verdict.levels, 'group')}"
    return ui.box("settings", ui.button(words, ["add_as_factor", name], f"Add {name} as a factor", "link"))


def _inflation_remark(inflation: _Inflation, levels: int) -> ui.Node:
    value, is_harmless = inflation.value, inflation.is_structural
    words = "aliased" if math.isinf(value) else f"{'adj. VIF' if levels > 2 else 'VIF'} {number(value, 2)}"
    hint = "High only through an interaction or a power." if is_harmless else "The usual limits are 5 and 10."
    if levels > 2:
        hint = f"GVIF^(1/df), which reads like a VIF. {hint}"
    return ui.text(words, "high" if value >= LIMITS[0] and not is_harmless else "muted", hint)


def _settings(context: Context, name: str, variables: Sequence[Variable]) -> Iterator[ui.Node]:
    if (
        context.offers("transform")
        and name in context.table.position_of
        and not usability(context.table, name).is_factor
    ):
        kind = transforms.kind_of(variables)
        options = transforms.menu(context.fit, name, kind, False)
        yield ui.about(ui.select(f"Transform of {name}", options, kind, ["transform", name]), [name])
    for variable in variables:
        if factor := context.fit.design.factors.get(variable):
            yield from map(_on_half_a_line, factor_controls(context, factor))


def _on_half_a_line(menu: ui.Node) -> ui.Node:
    """A coding's name says what it is, which leaves room for a remark beside it."""
    return menu | {"text": _SHORT_TITLES.get(menu["text"], menu["text"])}


def factor_controls(context: Context, factor: Factor) -> Iterator[ui.Node]:
    coding, name = factor.coding, factor.name
    if context.offers("reference"):
        level = factor.settings.reference if coding.reference is None else factor.levels[coding.reference]
        shown = level if level in factor.levels else factor.levels[0]
        menu = ui.select(f"Reference level of {name}", factor.levels, shown or "", ["reference", name])
        menu["text"] = CODINGS[coding.name].reference_title if coding.name in CODINGS else "reference"
        menu["off"] = f"{coding.title} coding has no reference level" if coding.reference is None else ""
        yield ui.about(menu, [name])
    if context.offers("coding"):
        options = [(key, scheme.title, scheme.why_not(factor) or "") for key, scheme in CODINGS.items()]
        if coding.name not in CODINGS:
            options.append((coding.name, coding.title, ""))
        yield ui.about(ui.select(f"Coding of {name}", options, coding.name, ["coding", name], "coding"), [name])


def _offsets(context: Context) -> ui.Node | None:
    exposure = families.exposure_of(context.spec) if context.offers("response") else None  # it has a menu
    offsets = [each for each in context.spec.formula.offsets if not (exposure and each == families.log_of(exposure))]
    if not offsets:
        return None
    heading = ui.text("Offset", hint="It is added to the other terms as it is: its coefficient is fixed at 1.")
    lines = [
        ui.box(
            "line",
            ui.text(offset.label, "grow"),
            ui.button("Remove", ["drop_offset", offset.text], f"Remove the offset {offset.label}", "link"),
            key=offset.text,
        )
        for offset in offsets
    ]
    return ui.box("section", ui.box("heading", heading), *lines, key="offsets")


def _offset_menu(context: Context) -> ui.Node | None:
    if not context.offers("predictors") or context.layout.is_saved:
        return None
    options = [(text, variable.label) for text, variable in offsets_on_offer(context).items()]
    return ui.select("Add an offset", [("", "add…"), *options], "", ["add_offset"], "offset") if options else None


def _interactions(context: Context, query: str) -> list[Term]:
    """Pairs of the chosen predictors; higher orders once all of their parts are in; and whatever the model has."""
    if not context.offers("interactions"):
        return []
    formula = context.spec.formula
    present = {frozenset(term): term for term in formula.terms}
    variables = formula.variables
    names = [predictor_name(variable) for variable in variables]
    matches = [query in variable.label.lower() for variable in variables]
    pairs = (
        (a, b) for a, b in combinations(range(len(variables)), 2) if names[a] != names[b] and (matches[a] or matches[b])
    )
    offered: dict[frozenset[Variable], Term] = {
        frozenset(term): term for term in ((variables[a], variables[b]) for a, b in islice(pairs, _MOST_INTERACTIONS))
    }
    crossed = [term for term in formula.terms if len(term) > 1]
    for term in crossed if len(crossed) < 100 else ():
        for variable in variables[variables.index(term[-1]) + 1 :]:
            larger = frozenset((*term, variable))
            if all(larger - {part} in present for part in larger) and len(set(map(predictor_name, larger))) > len(term):
                offered[larger] = (*term, variable)
    offered |= {frozenset(term): term for term in crossed}
    return [term for term in offered.values() if query in term_label(term).lower()] if query else list(offered.values())


def _interaction_section(context: Context, terms: Sequence[Term], ahead: Preview, pager: ui.Node | None) -> ui.Node:
    present = set(context.asked.formula.terms)
    # Each predictor's own line shows its transform, so its name is enough unless it enters in several forms.
    alone = {own[0]: name for name, own in predictors_of(context.spec).items() if len(own) == 1}
    names = alone if context.offers("transform") and context.offers("predictors") else {}
    lines = []
    for term in terms:
        shown = ":".join(names.get(variable, variable.label) for variable in term)
        box = ui.checkbox(term_label(term), term in present, ["interaction", term_text(term)], shown)
        lines.append(ui.box("line", ui.about(box, about_term(term)), *ahead.nodes(term), key=term_text(term)))
    return ui.box("section", ui.box("heading", ui.text("Interactions")), *lines, pager, key="interactions")


def _rows(context: Context) -> ui.Node:
    spec = context.spec
    is_open = context.flag("open rows", default=spec.subset is not None)
    if not is_open:
        return ui.disclosure("Rows", False, ["set", "open rows"])
    subset = ui.textbox("Subset", as_text(spec.subset) if spec.subset else "", ["subset"], "x > 0 and g != 'a'", "code")
    factors = {factor.variable.column for factor in context.fit.design.factors.values()}
    candidates = [*context.labels, *(name for name in context.numbers if name in factors)]
    names = sorted(candidates, key=lambda name: name not in factors)[:_MOST_FILTERS]
    filters = [_level_filter(context, name) for name in sorted(names, key=context.table.position_of.__getitem__)]
    return ui.disclosure("Rows", True, ["set", "open rows"], subset, *filters)


def _level_filter(context: Context, name: str) -> ui.Node | None:
    values, subset = context.table[name], context.spec.subset
    try:
        levels = values.labels.levels
    except ModelError:
        return None
    if len(levels) > _MOST_FILTERED_LEVELS:
        return None
    hidden = hidden_levels(subset, name)
    boxes = [
        ui.checkbox(f"Rows with {name} = {level}", level not in hidden, ["show_level", name, level], level)
        for level in levels
    ]
    if values.missing is not None:
        is_needed = name in (*context.spec.formula.columns, context.spec.weights, context.spec.cluster)
        is_shown = not is_needed and not hides_missing(subset, name)
        reason = f"the model needs a value of {name}" if is_needed else ""
        boxes.append(ui.checkbox(f"Rows with {name} missing", is_shown, ["show_missing", name], "(missing)", reason))
    return ui.box("filter", ui.text(name, "muted"), ui.box("wrap", *boxes), key=name)


def _errors(context: Context) -> ui.Node:
    spec, title = context.spec, "Weights and errors"
    if not context.flag("open errors", default=bool(spec.weights) or context.fit.is_robust):
        return ui.disclosure(title, False, ["set", "open errors"])

    def columns(names: Sequence[str], current: str | None) -> list[ui.Option]:
        return [("", "none"), *dict.fromkeys([*names, *filter(None, [current])])]

    kinds = CLUSTERED_COVARIANCES if spec.cluster else COVARIANCES
    response = context.fit.response.columns
    groups = [name for name in context.offered[:300] if name not in response]
    controls = [
        ui.select(
            "Weights",
            columns([n for n in context.numbers if n not in response], spec.weights),
            spec.weights or "",
            ["weights"],
            "weights",
        ),
        _offset_menu(context),
        ui.select("Standard errors", kinds, spec.cov, ["cov"], "errors") | mixed.robust_errors_off(context),
        ui.select("Cluster errors by", columns(groups, spec.cluster), spec.cluster or "", ["cluster"], "cluster by")
        | mixed.robust_errors_off(context),
        context.menu("level", "Confidence level", "confidence"),
    ]
    return ui.disclosure(title, True, ["set", "open errors"], ui.box("fields", *controls))
