"""Which views, controls and columns a widget offers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.state import ModelKey
from lmwidgets.fit.fit import Fit

CONTROLS = (
    "formula",
    "stats",
    "history",
    "response",
    "predictors",
    "interactions",
    "transform",
    "reference",
    "coding",
    "rows",
    "errors",
    "options",
)
_LEAST_HEIGHT, _MOST_HEIGHT = 200, 10_000  # in pixels; below the least, the header and the tabs leave no room


@dataclass(frozen=True)
class Layout:
    tabs: Mapping[str, tuple[str, ...]]  # each tab's cards
    controls: frozenset[str]
    predictors: tuple[str, ...] | None = None
    presentation: bool = False
    height: int | None = None  # in pixels; None fits the window
    frame_name: str | None = None  # what the user's code calls the frame that the session began with
    views: tuple[str, ...] | None = None  # as they were asked for
    is_saved: bool = False  # drawn for a page with no kernel
    hides_labels: bool = False  # its rows are numbered from 0 instead

    def name_of_frame(self, model: ModelKey) -> str | None:
        """Code that gives the frame of this model, if it is known. A saved page is for those who do not have it."""
        return self.frame_name if model.table == 0 and not self.is_saved else None

    def arguments(self, model: ModelKey) -> dict[str, object]:
        """Those of `explore` that give this layout again."""
        controls = [name for name in CONTROLS if name in self.controls]
        arguments = {
            "views": self.views,
            "controls": None if len(controls) == len(CONTROLS) else controls,
            "predictors": self.predictors if model.table == 0 else None,
            "presentation": self.presentation or None,
            "height": self.height,
        }
        return {name: value for name, value in arguments.items() if value is not None}


def make_layout(
    known: Mapping[str, Iterable[str]],
    fit: Fit,
    views: Sequence[str] | None,
    controls: Sequence[str] | None,
    predictors: Sequence[str] | None,
    presentation: bool,
    height: float | None = None,
) -> Layout:
    """A view is a whole tab, by its name, or one of the cards in `known`."""
    for option, value in (("views", views), ("controls", controls), ("predictors", predictors)):
        if isinstance(value, str):
            raise ModelError(f"{option}= takes a list, as in {option}=['{value}'].")
    tab_named = {tab.lower(): tab for tab in known}
    tab_of = {card: tab for tab, cards in known.items() for card in cards}
    tabs: dict[str, tuple[str, ...]] = {}
    for given in known if views is None else views:
        name = one_of("view", str(given).lower(), [*tab_named, *tab_of])
        tab, cards = (tab_named[name], tuple(known[tab_named[name]])) if name in tab_named else (tab_of[name], (name,))
        tabs[tab] = tuple(dict.fromkeys([*tabs.get(tab, ()), *cards]))
    return Layout(
        tabs,
        frozenset(CONTROLS if controls is None else (one_of("control", name, CONTROLS) for name in controls)),
        None
        if predictors is None
        else tuple(dict.fromkeys([*map(fit.table.require, predictors), *fit.formula.columns])),
        bool(presentation),
        None if height is None else _pixels(height),
        views=None if views is None else tuple(map(str, views)),
    )


def _pixels(height: float) -> int:
    if not isinstance(height, Real) or not _LEAST_HEIGHT <= height <= _MOST_HEIGHT:
        raise ModelError(
            f"height= takes a number of pixels from {_LEAST_HEIGHT} to {_MOST_HEIGHT:,}, as in height=600."
        )
    return round(height)
