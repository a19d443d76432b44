"""The sidebar's controls for groupings and their random slopes."""

from __future__ import annotations

from collections.abc import Iterator

from lmwidgets.data.usability import usability
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.mixed import edits
from lmwidgets.explorer.mixed.columns import are_crossed, can_group, lies_within, varies_within
from lmwidgets.explorer.mixed.singular import simpler_models
from lmwidgets.explorer.state import predictors_of
from lmwidgets.fit.predictors import Predictors
from lmwidgets.mixed.fit import Mixed
from lmwidgets.mixed.grouping import Grouping
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import columns_in
from lmwidgets.wording import count, listing

_TITLE = "Random effects"
_COLUMNS_ON_A_PAGE = 12
_SLOPES_ON_A_PAGE = 12
_MOST_JUDGED = 300  # columns


def is_grouping(context: Context, name: str) -> bool:
    """Whether a column makes groups by itself, and is no predictor."""
    return name in edits.groups_of(context.spec) and name not in predictors_of(context.spec)


def _why_no_groups(context: Context) -> str:
    return "" if context.spec.is_least_squares else "random effects need the Gaussian family and the identity link"


def robust_errors_off(context: Context) -> ui.Node:
    """The field that disables a menu of robust or clustered errors, if the model can have none."""
    return {"off": "a mixed model allows for its groups itself"} if context.spec.formula.random else {}


def column_line(context: Context, name: str) -> ui.Node | None:
    """Among the predictors, the line of a column that is a grouping, or that can serve only as one."""
    if name not in context.table.position_of or name in predictors_of(context.spec):
        return None
    verdict = usability(context.table, name)
    off = f"{verdict.reason}. {verdict.detail}" if verdict.reason else ""
    if is_grouping(context, name):
        hint = "It has random effects." + ("" if off else " Tick it to make it a fixed term instead.")
        return ui.box(
            "line", ui.checkbox(name, False, ["make_fixed", name], off=off), ui.text("grouping", "muted", hint)
        )
    if not off or context.layout.is_saved or _why_no_groups(context) or not can_group(context.table, name):
        return None
    button = ui.button("group by it", ["grouping", name, True], f"Give each {name} a random intercept", "link")
    return ui.box("line", ui.checkbox(name, False, ["predictor", name], off=off), button)


def section(context: Context) -> ui.Node | None:
    """One closed line until it is wanted."""
    fit, toggle = context.fit, ["set", "open random"]
    if context.layout.is_saved and not any(visit.model.spec.formula.random for visit in context.state.trail):
        return None
    if not context.flag("open random", default=isinstance(fit, Mixed)):
        return ui.disclosure(_TITLE, False, toggle)
    groups, reason = edits.groups_of(context.asked), _why_no_groups(context)
    names, pager = context.page("groupings", _candidates(context), _COLUMNS_ON_A_PAGE)
    if not names:
        return ui.disclosure(_TITLE, True, toggle, ui.note("No column has labels or whole numbers that repeat."))
    boxes = [ui.checkbox(f"Group by {name}", name in groups, ["grouping", name], name, reason) for name in names]
    hint = "Each group gets a random intercept. Tick the columns that name subjects, blocks or sites."
    parts = [ui.box("wrap", ui.text("group by", "muted", hint), *boxes), pager]
    if reason:
        parts.append(ui.note(f"{reason[0].upper()}{reason[1:]}."))
    if isinstance(fit, Mixed):
        parts += [_grouping(context, fit, grouping) for grouping in fit.groupings]
    return ui.disclosure(_TITLE, True, toggle, *parts)


def _candidates(context: Context) -> list[str]:
    """Labels first. The search box narrows a wide frame's."""
    table, query, groups = context.table, context.words("search").strip().lower(), edits.groups_of(context.spec)
    taken = {*context.fit.response.columns, context.spec.weights}
    names = [name for name in context.offered if name not in taken and query in name.lower()]
    if not query and len(names) > _COLUMNS_ON_A_PAGE:  # so as to read no more columns than the other lists do
        names = [name for name in names if name in table.verdicts]
    names = [name for name in names[:_MOST_JUDGED] if name in groups or can_group(table, name)]
    names.sort(key=lambda name: not usability(table, name).is_factor)
    return list(dict.fromkeys([*names, *groups]))


def _grouping(context: Context, fit: Mixed, grouping: Grouping) -> ui.Node:
    name = grouping.name
    facts = ", ".join([count(grouping.count, "group"), *_relations(fit, grouping)])
    boxes, pager = context.page(
        f"slopes in {name}", list(_slope_boxes(fit, context.asked, grouping)), _SLOPES_ON_A_PAGE
    )
    slopes = ui.box("wrap", ui.text("slopes", "muted", f"Those that differ from one {name} to the next."), *boxes)
    menus = [_nesting_menu(fit, grouping), _subgroup_menu(fit, grouping)]
    return ui.box(
        "stack",
        ui.box("wrap", ui.box("heading", ui.text(name)), ui.text(facts, "muted")),
        slopes if boxes else None,
        pager,
        _correlation_box(fit, grouping),
        *(() if context.layout.is_saved else menus),
        remedies(fit, grouping, "Singular fit."),
        key=f"grouping {name}",
    )


def _relations(fit: Mixed, grouping: Grouping) -> Iterator[str]:
    others = [each for each in fit.groupings if each is not grouping]
    if outers := [each.name for each in others if lies_within(fit, grouping.columns, each.columns)]:
        yield f"nested in {listing(outers)}"
    if crossed := _crossed_with(fit, grouping):
        yield f"crossed with {listing(each.name for each in crossed)}"


def _crossed_with(fit: Mixed, grouping: Grouping) -> list[Grouping]:
    return [each for each in fit.groupings if are_crossed(fit, grouping.columns, each.columns)]


def _slope_boxes(fit: Mixed, asked: Spec, grouping: Grouping) -> Iterator[ui.Node]:
    present = dict.fromkeys(map(edits.slope_name, edits.slopes_of(asked, grouping.columns)))
    varying = [
        name
        for name, variables in predictors_of(fit.spec).items()
        if any(varies_within(fit, grouping, column) for column in variables[0].columns)
        and not edits.terms_of(fit.spec, (*grouping.columns, name))  # its subgroups already differ
    ]
    for name in dict.fromkeys([*varying, *present]):
        label = f"Random slope of {name} in {grouping.name}"
        yield ui.checkbox(label, name in present, ["random_slope", grouping.name, name], name)


def _correlation_box(fit: Mixed, grouping: Grouping) -> ui.Node | None:
    terms = edits.terms_of(fit.spec, grouping.columns)
    if sum(term.intercept + len(term.slopes) for term in terms) < 2 or any(block.factors for block in grouping.blocks):
        return None
    label = f"Correlated effects in {grouping.name}"
    return ui.checkbox(label, len(grouping.blocks) == 1, ["correlate", grouping.name], "correlated effects")


def _nesting_menu(fit: Mixed, grouping: Grouping) -> ui.Node | None:
    """For labels that recur across the groups of another column."""
    *outer, inner = grouping.columns
    others = [each for each in fit.groupings if each is not grouping]
    if outer:
        choices = [each for each in others if set(each.columns) == set(outer)]
        is_taken = inner in predictors_of(fit.spec) or any(each.columns == (inner,) for each in others)
        choices = [] if is_taken else choices
    else:
        choices = [each for each in _crossed_with(fit, grouping) if inner not in each.columns]
        choices = [each for each in choices if not edits.terms_of(fit.spec, (*each.columns, inner))]
    if not choices:
        return None
    options = [("", "crossed"), *((each.name, f"nested in {each.name}") for each in choices)]
    value = choices[0].name if outer else ""
    return ui.select(f"Labels of {inner}", options, value, ["nest", grouping.name], "take as")


def _subgroup_menu(fit: Mixed, grouping: Grouping) -> ui.Node | None:
    """Not by a factor that has a random slope, which lets them differ already."""
    sloped = columns_in(edits.slopes_of(fit.spec, grouping.columns))
    names = [
        name
        for name in Predictors.of(fit).groups
        if name not in sloped
        and varies_within(fit, grouping, name)
        and not edits.terms_of(fit.spec, (*grouping.columns, name))
    ]
    if not names:
        return None
    options = [("", "add…"), *((name, f"by {name}") for name in names)]
    return ui.select(f"Subgroups of {grouping.name}", options, "", ["subgroups", grouping.name], "subgroups")


def remedies(fit: Mixed, grouping: Grouping, words: str) -> ui.Node | None:
    """If this grouping makes the fit singular, `words` and a button for each simpler model."""
    buttons = [
        ui.button(each, ["simplify", grouping.name, each], f"{each} ({grouping.name})", "link")
        for each in simpler_models(fit, grouping)
    ]
    return ui.box("wrap", ui.text(words, "high") if words else None, *buttons) if buttons else None
