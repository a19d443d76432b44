"""The Demos tab. It shows one demonstration at a time, and does no work for the others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from lmwidgets.errors import ModelError
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.least_squares import by_hand, is_least_squares
from lmwidgets.explorer.needs import Need, residual_variation
from lmwidgets.explorer.views.demonstrations import adjusted_for, ellipse, lineup, sample_again, what_if

TAB = "Demos"


@dataclass(frozen=True)
class Demonstration:
    name: str  # as `views=` takes it
    title: str  # on the switch
    card: Callable[[Context], ui.Node]
    needs: tuple[Need, ...] = ()

    def render(self, context: Context) -> list[ui.Node | None]:
        """The switch and the card; or nothing, while another demonstration is chosen."""
        offered = {each.name: each.title for each in DEMONSTRATIONS if each.is_offered(context)}
        if context.choice("demo", offered, next(iter(offered))) != self.name:
            return []
        try:
            card = self.card(context)
        except ModelError as error:
            card = ui.card(self.title, ui.note(str(error), "refusal"))
        switch = ui.box("demo-switch", ui.switch("Demonstration", offered, self.name, ["set", "demo"]), key="switch")
        return [switch if len(offered) > 1 else None, card | {"style": "full demo"}]

    def is_offered(self, context: Context) -> bool:
        return self.name in context.layout.tabs[TAB] and all(need(context.fit) for need in self.needs)


DEMONSTRATIONS = [
    Demonstration("what_if", "What if", what_if.what_if),
    Demonstration("by_hand", "By hand", by_hand.by_hand, (is_least_squares,)),
    Demonstration("sample_again", "Sample again", sample_again.sample_again, (residual_variation,)),
    Demonstration("adjusted_for", "Adjusted for", adjusted_for.adjusted_for),
    Demonstration("ellipse", "Ellipse", ellipse.ellipse, (residual_variation,)),
    Demonstration("lineup", "Line-up", lineup.lineup, (residual_variation,)),
]
