"""The formula, the fit statistics with their changes, undo, and the buttons that keep work."""

from __future__ import annotations

import math

from lmwidgets.errors import ModelError
from lmwidgets.explorer import cost, ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.executor import Priority
from lmwidgets.explorer.generalized.views import cure
from lmwidgets.explorer.short_formula import short_formula
from lmwidgets.export.reopen import explore_call
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.fit_stats import why_not_comparable
from lmwidgets.stats.validation import held_out_errors
from lmwidgets.wording import MISSING, count, number

_BLANKS = str.maketrans("0123456789.,", "\N{FIGURE SPACE}" * 10 + "\N{PUNCTUATION SPACE}" * 2)
_COPY = "Copy code"
_MOST_ROWS_LISTED_AT_ONCE = 500  # about a millisecond's work
_LONGEST_CODE = 100_000  # characters, which travel with every screen
_NAME_THE_FRAME = "# Put your frame in the place of `data`."


def header(context: Context) -> ui.Node | None:
    state, formula = context.state, None
    if context.offers("formula"):
        text = context.now("short formula", lambda: short_formula(context.fit))
        if context.wanted:
            text = context.wanted.model.formula_text
        formula = ui.textbox("Formula", text, ["formula"], "y ~ x + g", "formula")
    history = [
        ui.button("↶", ["undo"], "Undo", "icon", "" if state.past or context.layout.is_saved else "nothing to undo"),
        ui.button("↷", ["redo"], "Redo", "icon", "" if state.future or context.layout.is_saved else "nothing to redo"),
    ]
    if context.wanted:
        history[0] = ui.button("↶", ["stop_fitting"], "Undo", "icon")
    buttons = [
        ui.text("Not saved", "refusal", state.unsaved) if state.unsaved else None,
        _resume(context) if context.offers("history") else None,
        _copy(context) if context.offers("formula") and not context.layout.is_saved else None,
        *(history if context.offers("history") else ()),
    ]
    parts = [
        formula,
        ui.working("Fitting… The last model is still shown.", ["stop_fitting"]) if context.wanted else None,
        _stats(context) if context.offers("stats") and not context.wanted else None,
        ui.box("history", *buttons) if any(buttons) else None,
    ]
    return ui.box("header", *parts) if any(parts) else None


def _stats(context: Context) -> ui.Node:
    fit, stats = context.fit, []
    for name in fit.HEADLINE:
        stats.append(_stat(fit, context.previous, name))
        if name == "adj_r2":
            stats.append(_left_out_error(context))
    if remedy := cure(context):
        stats = [remedy, *(stat for stat in stats if stat["key"] != remedy["key"])]
    return ui.box("stats", *stats)


def _left_out_error(context: Context) -> ui.Node:
    fit, unit = context.fit, f"cluster of {context.spec.cluster}" if context.spec.cluster else "row"
    hint = f"The typical error (root mean square) in predicting {fit.response.label} for a {unit} left out of the fit."
    try:
        errors = context.later("left out", lambda: held_out_errors(fit), cost.of_leaving_rows_out(fit), Priority.LOW)
    except ModelError as error:
        value, hint = MISSING, str(error)
    else:
        # Until it comes, blanks as wide as the residual SD keep its place.
        value = number(errors.rmse, 3) if errors else number(fit.covariance.scale, 3).translate(_BLANKS)
        if errors and errors.skipped:
            hint += f" It omits {count(errors.skipped, 'row')} that the others cannot predict."
    parts = ui.text("LOO", "muted", hint), ui.text(value, "value", hint), ui.text("", "change")
    return ui.box("stat", *parts, key="left out")


def _resume(context: Context) -> ui.Node | None:
    earlier = context.state.resumable
    if earlier is None or earlier.model.table != context.state.model.table:
        return None
    return ui.button("Resume", ["resume"], style="primary")


def _copy(context: Context) -> ui.Node:
    fit, layout, model = context.fit, context.layout, context.state.model
    frame_name, arguments = layout.name_of_frame(model), layout.arguments(model)

    def write() -> str:
        call = explore_call(fit, frame_name or "data", **arguments)
        if len(call) > _LONGEST_CODE:
            raise ModelError("This code is too long to copy. Get it with model.code('lmwidgets'), or call save().")
        return "\n".join(["import lmwidgets as lmw", *([] if frame_name else [_NAME_THE_FRAME]), call])

    try:
        price = cost.NEGLIGIBLE if _rows_to_list(fit) <= _MOST_ROWS_LISTED_AT_ONCE else cost.UNBOUNDED
        code = context.later(("reopening", frame_name, repr(arguments)), write, price, Priority.LOW)
    except ModelError as error:
        return ui.button(_COPY, ["copy"], off=str(error))
    return ui.copy(_COPY, code) if code else ui.button(_COPY, ["copy"], off="The code is being written.")


def _rows_to_list(fit: Fit) -> int:
    specs = [fit.spec, *(search.start for search in fit.spec.searches)]
    masked = (spec.mask.count for spec in specs if spec.mask is not None)
    return sum(spec.excluded.count for spec in specs) + sum(min(rows, fit.table.length - rows) for rows in masked)


def _why_no_change(fit: Fit, previous: Fit, name: str) -> str | None:
    if name == "n":
        return None
    if name not in previous.measures():
        return "they are different kinds of model"
    if reason := why_not_comparable(fit, previous):
        return reason
    if name != "aic" and fit.spec.family != previous.spec.family:
        return "their families differ"
    if name == "pseudo_r2" and fit.formula.offsets != previous.formula.offsets:
        return "their offsets differ"
    if name in ("aic", "deviance") and not fit.has_rows_of(previous):
        return "they use different rows"
    if "r2" in name and fit.formula.intercept != previous.formula.intercept:
        return "only one has an intercept"
    return None


def _stat(fit: Fit, previous: Fit | None, name: str) -> ui.Node:
    (label, show), value = fit.MEASURES[name], fit.measures()[name]
    change = ui.text("", "change")
    if previous and (reason := _why_no_change(fit, previous, name)):
        change = ui.text("not comparable" if name == "aic" else "", "change", f"This model and the last: {reason}.")
    elif previous:
        before = previous.measures()[name]
        if math.isfinite(value - before) and show(value) != show(before):
            change = ui.text(
                f"{'▲' if value > before else '▼'} {show(abs(value - before))}", "change", f"It was {show(before)}."
            )
    return ui.box("stat", ui.text(label, "muted"), ui.text(show(value), "value"), change, key=name)
