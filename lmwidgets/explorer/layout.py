"""Which views, controls and columns a widget offers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Layout:
    tabs: Mapping[str, tuple[str, ...]]  # each tab's cards
    controls: frozenset[str]
    predictors: tuple[str, ...] | None = None
    presentation: bool = False
    is_saved: bool = False  # drawn for a page with no kernel
    hides_labels: bool = False  # its rows are numbered from 0 instead


def make_layout(
    known: Mapping[str, Iterable[str]],
    fit: Fit,
    views: Sequence[str] | None,
    controls: Sequence[str] | None,
    predictors: Sequence[str] | None,
    presentation: bool,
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
    )
