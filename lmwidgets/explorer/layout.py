"""Which views, controls and columns a widget offers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from lmwidgets.errors import ModelError, one_of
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
    frame_name: str = "data"  # what the user's code calls the frame
    is_saved: bool = False  # drawn for a page with no kernel
    hides_labels: bool = False  # its rows are numbered from 0 instead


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
        None if predictors is None else (*map(fit.table.require, predictors), *fit.formula.columns),
        presentation,
        None if height is None else _pixels(height),
    )


def _pixels(height: float) -> int:
    if not isinstance(height, Real) or not _LEAST_HEIGHT <= height <= _MOST_HEIGHT:
        raise ModelError(
            f"height= takes a number of pixels from {_LEAST_HEIGHT} to {_MOST_HEIGHT:,}, as in height=600."
        )
    return round(height)
