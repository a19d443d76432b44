"""Writes a State as a document: JSON, with a line for each entry, each model and each set of rows.

"format", "version"        what it is; a release that changes the meaning of an entry raises the version
"data"                     digests of the columns in use (fingerprint.py); without it, any frame is tried
"model", "previous"        names of entries in "models"
"kept"                     the kept models, under the user's names
"undo", "redo"             steps, in the order of time: a model, and the contrasts that were being typed
"trail"                    the models that were visited; "measured" spares a refit, and a reader may ignore it
"drafts"                   the contrasts that are being typed, by factor
"forms", "order"           how, and where in the formula, a predictor that is off comes back
"settings"                 of the views; a reader skips any that it does not know
"search"                   the one on the Select tab, without its results; a reader may skip it
"selection"                the name of an entry in "row_sets"
"models", "row_sets"       see models.py and rows.py
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import lmwidgets
from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.explorer.state import Drafts, ModelKey, SearchRequest, Snapshot, State, Visit
from lmwidgets.explorer.store.fingerprint import Fingerprint
from lmwidgets.explorer.store.models import columns_used, write_model
from lmwidgets.explorer.store.values import as_json
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term

FORMAT = "lmwidgets explorer"
VERSION = 1


@dataclass(frozen=True)
class _Entry:
    """A model or a set of rows, written out."""

    source: Spec | RowSet  # held, so that no other object takes its id
    name: str
    line: bytes
    parts: tuple[_Entry, ...]  # the entries that it refers to
    columns: set[str]


class Writer:
    """For the models on one table. It remembers its last document's entries, so a step costs only what is new."""

    def __init__(self, table: Table, table_number: int) -> None:
        self.fingerprint, self.table_number = Fingerprint(table), table_number
        self._known: dict[int, _Entry] = {}
        self._used: dict[int, _Entry] = {}

    def lines(self, state: State) -> list[bytes]:
        self._known, self._used = self._used, {}
        work = {
            "model": self._name(state.model),
            "previous": self._name(state.previous) if state.previous else None,
            "kept": {name: self._name(model) for name, model in state.kept.items() if self._holds(model)},
            "undo": self._steps(state.past),
            "redo": self._steps(state.future),
            "trail": [self._visit(visit) for visit in state.trail],
            "drafts": _drafts(state.drafts),
            "forms": {name: [variable.text for variable in form] for name, form in state.forms.items()},
            "order": state.order,
            "settings": dict(state.settings),
            "search": self._search(state.search) if state.search else None,
            "selection": self._rows(state.selection).name if state.selection else None,
        }
        entries = {entry.name: entry for entry in self._used.values()}.values()
        data = self.fingerprint.write(set().union(*(entry.columns for entry in entries)))
        head = {"format": FORMAT, "version": VERSION, "release": lmwidgets.__version__, "data": data}
        return [
            b"{\n",
            *(_encoded(f' "{key}": {as_json(value)},\n') for key, value in (head | work).items()),
            b' "models": {',
            *_listed(entry for entry in entries if isinstance(entry.source, Spec)),
            b'\n },\n "row_sets": {',
            *_listed(entry for entry in entries if isinstance(entry.source, RowSet)),
            b"\n }\n}\n",
        ]

    def left_out(self, state: State) -> list[str]:
        """The kept models that are on other data."""
        return [name for name, model in state.kept.items() if not self._holds(model)]

    def _holds(self, model: ModelKey) -> bool:
        return model.table == self.table_number

    def _name(self, model: ModelKey) -> str:
        return self._model(model.spec).name

    def _steps(self, snapshots: Iterable[Snapshot]) -> list[dict[str, Any]]:
        own = (snapshot for snapshot in snapshots if self._holds(snapshot.model))
        return [{"model": self._name(snapshot.model), "drafts": _drafts(snapshot.drafts)} for snapshot in own]

    def _visit(self, visit: Visit) -> dict[str, Any]:
        measured = {"n": visit.n, "aic": visit.aic, "rows": visit.rows_digest}
        return {"model": self._name(visit.model), "measured": measured}

    def _search(self, request: SearchRequest) -> dict[str, Any]:
        return {
            "kind": request.kind,
            "from": self._name(request.start),
            "settings": dict(request.options),
            "scope": None if request.scope is None else _terms(request.scope),
            "locked": _terms(request.locked),
            "groups": {group: _terms(terms) for group, terms in request.groups},
        }

    def _rows(self, rows: RowSet) -> _Entry:
        return self._use(rows, lambda: _entry(rows, self.fingerprint.rows.write(rows), (), set()))

    def _model(self, spec: Spec) -> _Entry:
        parts: list[_Entry] = []

        def refer_to(part: _Entry) -> str:
            parts.append(part)
            return part.name

        def write() -> _Entry:
            stored = write_model(spec, lambda rows: refer_to(self._rows(rows)), lambda to: refer_to(self._model(to)))
            return _entry(spec, stored, tuple(parts), columns_used(spec, self.fingerprint.table))

        return self._use(spec, write)

    def _use(self, source: Spec | RowSet, write: Callable[[], _Entry]) -> _Entry:
        """Entries go by identity, since to hash or compare a Spec walks all of its terms."""
        entry = self._used.get(id(source)) or self._known.get(id(source)) or write()
        self._include(entry)
        return entry

    def _include(self, entry: _Entry) -> None:
        self._used[id(entry.source)] = entry
        for part in entry.parts:
            self._include(part)


def _entry(source: Spec | RowSet, stored: dict[str, Any], parts: tuple[_Entry, ...], columns: set[str]) -> _Entry:
    """It is named after its content, so equal ones are stored once."""
    text = _encoded(as_json(stored))
    name = hashlib.sha256(text).hexdigest()[:12]
    return _Entry(source, name, f'\n  "{name}": '.encode() + text, parts, columns)


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # a lone surrogate becomes its JSON escape


def _listed(entries: Iterable[_Entry]) -> list[bytes]:
    return [piece for entry in entries for piece in (b",", entry.line)][1:]


def _drafts(drafts: Drafts) -> dict[str, Any]:
    return {
        factor: [{"name": contrast.name, "weights": dict(contrast.weights)} for contrast in contrasts]
        for factor, contrasts in drafts.items()
    }


def _terms(terms: Iterable[Term]) -> list[list[str]]:
    return [[variable.text for variable in term] for term in terms]
