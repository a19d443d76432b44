"""Is this pattern real? The residual plot hides among simulated ones until the viewer picks one."""

from __future__ import annotations

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.plots.scenes import lineup as scenes
from lmwidgets.stats.resampling.lineup import fingerprint

_TITLE = "Is this pattern real?"
_NO_PICK = "none"  # revealed without a guess


def lineup(context: Context) -> ui.Node:
    fit, seed = context.fit, abs(int(context.setting("lineup seed") or 0))
    size, size_menu = context.pick("lineup size", "Number of plots")
    plots = context.later(("lineup", size, seed), lambda: scenes.line_up(fit, int(size), seed))
    if plots is None:
        return ui.card(_TITLE, ui.working("Simulating from the model…"), controls=[size_menu])
    # An answer names its line-up, so that another model's starts hidden.
    asked = f"{fingerprint(fit)} {size} {seed}"
    answered, _, answer = context.words("lineup pick").rpartition(" ")
    is_revealed = answered == asked
    picked = int(answer) if is_revealed and answer in map(str, range(int(size))) else None
    grid = still(
        context, ("lined up", size, seed, is_revealed, picked), lambda: scenes.lineup(plots, is_revealed, picked)
    )
    if not is_revealed:
        grid = grid | {"figures": [_choosable(figure, at, asked) for at, figure in enumerate(grid["figures"])]}
    reveal = ["set", "lineup pick", f"{asked} {_NO_PICK}"]
    controls = [
        size_menu,
        ui.button("Reveal", reveal, "Reveal the real plot", off="it is revealed" if is_revealed else ""),
        ui.button("New line-up", ["set", "lineup seed", seed + 1]),
    ]
    return ui.card(_TITLE, grid, controls=controls)


def _choosable(figure: ui.Node, at: int, asked: str) -> ui.Node:
    """By a click anywhere in it, or by its button."""
    action = ["set", "lineup pick", f"{asked} {at}"]
    button = ui.button("pick", action, f"Pick plot {at + 1}", "link")
    return figure | {"choices": [{"at": 0, "action": action}], "button": button}
