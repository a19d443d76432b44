"""The predictor or coefficient that the user last clicked or pointed at. Long lists open at its page.

A row, a panel or a control says what it is about with a list of names, from the narrowest to the widest: a
coefficient, its term, and that term's predictors.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.state import State, predictor_name
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.terms import Term, term_label

T = TypeVar("T")

_FOLLOWING_PAGES = ("page coefficients", "page added-variable plots", "page component plots")


def about_term(term: Term) -> list[str]:
    return list(dict.fromkeys([term_label(term), *map(predictor_name, term)]))


def about_coefficient(fit: Fit, column: int) -> list[str]:
    term = fit.design.block_of[column].term
    return list(dict.fromkeys([fit.design.names[column], *(about_term(term) if term else ())]))


def with_subject(context: Context, state: State, name: str) -> State:
    """A saved page sends every panel instead, since each subject would multiply its states."""
    if context.layout.is_saved:
        return state
    settings = {key: value for key, value in state.settings.items() if key not in _FOLLOWING_PAGES}
    return replace(state, settings=settings).with_setting("subject", name)


def following_page(
    context: Context, key: str, items: Sequence[T], about: Callable[[T], list[str]], size: int, overlap: bool = False
) -> tuple[Sequence[T], ui.Node | None]:
    """As `Context.page`, but until the user turns it, it is the page that has the subject."""
    position = _closest(context, items, about) if len(items) > size else 0
    return context.page(key, items, size, position // size, overlap)


def _closest(context: Context, items: Sequence[T], about: Callable[[T], list[str]]) -> int:
    fit, subject = context.fit, context.words("subject")
    if not subject:
        return 0
    if subject in fit.design.names:
        wanted = about_coefficient(fit, fit.design.names.index(subject))
    else:
        wanted = next((about_term(term) for term in fit.formula.terms if term_label(term) == subject), [subject])
    offered = [about(item) for item in items]
    return next((at for name in wanted for at, names in enumerate(offered) if name in names), 0)
