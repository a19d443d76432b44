"""The scale of predictions, means and comparisons: the response's own units, unless the user asks for the model's."""

from __future__ import annotations

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.plots.scenes.response import label_without_offset
from lmwidgets.stats.model_scale import model_scale
from lmwidgets.stats.scales import BackTransform, can_back_transform, has_link, model_label, response_scale

_BACK_TRANSFORMS: dict[str, BackTransform] = {"data": True, "mean": "mean", "model": False}


def units(context: Context, label: str, is_at_own_offsets: bool = False) -> tuple[BackTransform, ui.Node | None]:
    """What to undo, and the menu that changes it. Every menu changes the one setting; `label` tells them apart.

    Results are for an offset of 0, such as one unit of exposure, unless they are at the rows' own offsets.
    """
    fit = context.fit
    if not can_back_transform(fit):
        return None, None
    own = response_scale(fit, True)
    name = own.label if is_at_own_offsets else label_without_offset(own)
    options = {"data": f"median {name}", "mean": f"mean {name}"} if own.centre == "median" else {"data": name}
    linear = model_scale(fit).brief if has_link(fit) else model_label(fit)
    choice, menu = context.pick("units", label, options | {"model": linear}, "data", "as")
    return _BACK_TRANSFORMS[choice], menu
