"""How much a predictor's curve should bend: training and cross-validated error, and the curve itself."""

from __future__ import annotations

from lmwidgets import wording
from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.actions.curves import bendable, errors_of
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import figures, still
from lmwidgets.plots.scene import Rule, Scene
from lmwidgets.plots.scenes import partial, selection, working
from lmwidgets.stats.flexibility import Flexibility

_TITLE = "How much to bend"


def flexibility(context: Context) -> ui.Node | None:
    names = bendable(context.fit)
    if not names:
        return None
    name, name_menu = context.pick("bent", "Predictor to bend", names, names[0])
    curve, curve_menu = context.pick("curve", "Kind of curve")
    _, folds_menu = context.pick("folds", "Cross-validation")
    controls = [name_menu, curve_menu and curve_menu | {"type": "switch"}, folds_menu]
    try:
        errors = errors_of(context, name)
    except ModelError as error:
        return ui.card(_TITLE, ui.note(str(error), "refusal"), controls=controls)
    if errors is None:
        return ui.card(_TITLE, ui.working("Cross-validating…"), controls=controls)
    sizes = errors.sizes.tolist()
    current = next((size for size, spec in zip(sizes, errors.specs, strict=True) if spec == context.spec), None)
    plot = still(context, ("flexibility", name, curve, errors.folds), lambda: _scene(errors, current), "medium")
    can_apply = context.offers("transform")
    if can_apply:
        choices = [{"at": size, "action": ["bend", name, size]} for size in sizes]
        plot = plot | {"figures": [figure | {"choices": choices} for figure in plot["figures"]]}
        controls.insert(0, ui.text("Click in the plot to use a curve.", "muted"))
    table = _table(errors, current, can_apply)
    body = ui.box("split", plot, _component(context, name))
    units = context.fit.independent_units() if context.spec.formula.random else None
    remark = units and f"Cross-validation predicts new groups of {units.name}; the training error is in known ones."
    return ui.card(_TITLE, body, table, ui.note(remark), controls=controls)


def _scene(errors: Flexibility, current: int | None) -> Scene:
    scene = selection.flexibility(errors)
    if current is not None:
        scene.panels[0].underlay.append(Rule(current, vertical=True, color="alert", dashed=True))
        scene.add_to_caption("The upright line is at this model.")
    return scene


def _table(errors: Flexibility, current: int | None, can_apply: bool) -> ui.Node:
    noun = "df" if errors.curve == "spline" else "degree"
    choices: list[ui.Cell] = []
    for size in errors.sizes.tolist():
        words = "line" if size == 1 else str(size)
        label = "Use a straight line" if size == 1 else f"Use {noun} {size}"
        button = ui.button(words, ["bend", errors.predictor, size], label, "link", "in use" if size == current else "")
        choices.append(button if can_apply else words)
    digits = wording.digits_for(float(errors.validated.min()), float(errors.validated.max()))
    rows: list[list[ui.Cell]] = [["Use" if can_apply else noun, *choices]]
    for label, values in (("Cross-validated", errors.validated), ("Training", errors.training)):
        rows.append([label, *(wording.number(value, digits) for value in values.tolist())])
    return ui.table("Errors by flexibility", ["RMSE", *map(str, errors.sizes.tolist())], [*rows[1:], rows[0]])


def _component(context: Context, name: str) -> ui.Node | None:
    """What a click has done to the curve."""
    fit = context.fit
    for subject in partial.component_subjects(fit):
        if subject == name or (not isinstance(subject, str) and subject.term[0].columns == (name,)):
            break
    else:
        return None
    return figures(context, ("bent", subject), lambda rough: working.partial_residuals(fit, [subject], rough), "medium")
