"""The session that `explore` starts with, from whatever it was given."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lmwidgets.data.misread import misread_header
from lmwidgets.data.table import Table
from lmwidgets.data.usability import usability
from lmwidgets.errors import ModelError
from lmwidgets.explorer.generalized.choices import family_for
from lmwidgets.explorer.session import Session
from lmwidgets.fitting import fit_model
from lmwidgets.foreign import fit_of
from lmwidgets.model import Model
from lmwidgets.spec.options import make_spec
from lmwidgets.spec.parse import parse_formula
from lmwidgets.spec.terms import plain

# The sidebar judges between these numbers of columns, as many as have this many values in all.
_LEAST_JUDGED, _MOST_JUDGED, _VALUES_JUDGED = 30, 300, 20_000_000


def is_model(source: Any) -> bool:
    return isinstance(source, Model) or type(source).__module__.startswith("statsmodels")


def new_session(source: Any, data: Any, options: Mapping[str, Any]) -> Session:
    if isinstance(source, str):
        if data is None:
            raise ModelError("A formula needs a frame: explore(formula, frame).")
        table = Table(data)
        if "family" not in options:
            options = {**options, **family_for(table, parse_formula(source, table)[0])}
        return Session(fit_model(table, make_spec(table, source, options)))
    if is_model(source):
        fit = fit_of(source)
        return Session(fit_model(fit.table, make_spec(fit.table, None, options, fit.spec)) if options else fit)
    table = Table(source)
    session = Session(fit_model(table, make_spec(table, f"{plain(_first_response(table)).text} ~ 1", options)))
    notice = "The response is a first guess. Choose yours, then tick some predictors."
    session.state = replace(session.state, notice=notice)
    return session


def announce_sidebar_columns(table: Table) -> None:
    """A lazy frame then collects them in one run, when the first is wanted, and not in a run for each."""
    _announce(table, table.names[: max(_LEAST_JUDGED, min(_VALUES_JUDGED // table.length, _MOST_JUDGED))])


def _announce(table: Table, names: Iterable[str]) -> None:
    for name in names:
        with suppress(ModelError):  # the sidebar says why a column cannot be used
            table.require(name)


def _first_response(table: Table) -> str:
    """A column named like a response, or else the first one that looks like a measurement."""
    named = [name for name in table.names if name.lower() in ("y", "response", "outcome", "target")]
    _announce(table, [*named, *table.names[:_LEAST_JUDGED]])
    candidates, usable = [*named, *table.names[:100]], []
    for name in candidates:
        verdict = usability(table, name)
        if not verdict.is_factor and not verdict.reason:
            if name in named or not 0 < verdict.levels <= 10:
                return name
            usable.append(name)
    if not usable:
        verdicts = (usability(table, name) for name in candidates)
        misread = (verdict.detail for verdict in verdicts if verdict.reason == "misread as text")
        hint = misread_header(table.names) or next(misread, "")
        raise ModelError(f"No column can be the response, which must hold numbers that vary. {hint}".strip())
    return usable[0]
