"""The clicks that a screen offers, and how much each is worth to a saved page."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from lmwidgets.explorer import ui
from lmwidgets.explorer.state import State

# How far a click counts. A page holds the nearest screens, so a small step is likely to be in it. One step is a
# predictor; what finishes a job that has been begun is less, and what offers many seldom-used choices is more.
_STEPS = {
    "predictor": 1.0,
    "interaction": 1.0,
    "slopes": 1.0,
    "drop_offset": 1.0,
    "exposure": 1.0,
    "grouping": 1.0,
    "random_slope": 1.0,
    "simplify": 1.0,
    "reference": 1.1,
    "family": 2.4,
    "firth": 1.5,
    "event": 1.5,
    "make_fixed": 1.5,
    "correlate": 1.5,
    "link": 2.4,
    "bend": 2.0,
    "sample_more": 0.7,
    "restart_sampling": 1.5,
    "coding": 1.3,
    "move_term": 1.5,
    "search": 0.2,
    "load": 0.4,
    "transform": 2.5,
    "transform_response": 2.5,
    "set": 2.6,
}
_OTHER_STEP = 3.0
_ADVISED_STEP = 0.3  # a button that changes the scale is the screen's own advice, as "Use the log" is
_SCALE_ACTIONS = ("transform", "transform_response", "formula")
_USUAL_SCALES = ("none", "log")
_SETTING_STEPS = {
    "tab": 0.0,
    "search kind": 0.5,
    "demo": 0.3,
    "squares": 0.3,
    "adjusting": 0.3,
    "lineup pick": 1.0,
    "lineup seed": 1.5,
    "pooling": 0.5,
}
_LEAVES = ("action", "options", "about")


class Click(NamedTuple):
    action: list[Any]
    back: list[Any] | None = None  # what puts the same control back as it was
    is_button: bool = False

    @property
    def step(self) -> float:
        name = self.action[0]
        if name == "set":
            return _SETTING_STEPS.get(self.action[1], _STEPS[name])
        if name in _SCALE_ACTIONS and self.action[-1] in _USUAL_SCALES:
            return _ADVISED_STEP if self.is_button else 1.0
        if name in _SCALE_ACTIONS and self.is_button:
            return 1.0
        return _STEPS.get(name, _OTHER_STEP)


def is_too_slow(state: State) -> bool:
    """Whether Sample again would take more than about a second to draw this state's samples."""
    spec = state.spec
    most = 20 if spec.formula.random else 1_200 if spec.is_least_squares else 120
    return int(state.settings.get("samples", 0)) > most


def clicks_on(root: ui.Node) -> list[Click]:
    """Each once, with all that is known of it: a button may do what a menu does."""
    tabs = (Click(["set", "tab", tab]) for tab in root["tabs"] if tab != root["tab"])
    clicks: dict[tuple[Any, ...], Click] = {}
    for click in (*tabs, *_clicks_in(root)):
        if click.action[0] not in ("undo", "redo"):  # the browser keeps a page's history
            other = clicks.get(key := tuple(click.action), click)
            clicks[key] = Click(click.action, click.back or other.back, click.is_button or other.is_button)
    return list(clicks.values())


def actions_in(node: Any) -> Iterator[list[Any]]:
    return (click.action for click in _clicks_in(node))


def _clicks_in(node: Any) -> Iterator[Click]:
    if isinstance(node, dict):
        if node.get("action") and not node.get("off"):
            yield from _clicks_of(node)
        if "legend" in node:
            yield from _legend_clicks(node["legend"])
        node = [value for key, value in node.items() if key not in _LEAVES and key != "legend"]
    for branch in node:
        if isinstance(branch, dict | list | tuple):
            yield from _clicks_in(branch)


def _clicks_of(control: ui.Node) -> Iterator[Click]:
    action, kind = control["action"], control.get("type")
    if kind in ("select", "switch"):
        for value, _, *off in control["options"]:
            if value != control["value"] and not any(off):
                yield Click([*action, value], [*action, control["value"]])
    elif kind in ("checkbox", "disclosure"):
        is_on = control["checked" if kind == "checkbox" else "open"]
        yield Click([*action, not is_on], [*action, is_on])
    elif kind != "textbox":
        yield Click(list(action), is_button=kind == "button")


def _legend_clicks(entries: list[ui.Node]) -> Iterator[Click]:
    marked = next((list(entry["action"]) for entry in entries if entry.get("marked")), None)
    return (Click(list(entry["action"]), marked) for entry in entries if entry.get("action"))
