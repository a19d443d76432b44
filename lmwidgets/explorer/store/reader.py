"""Reads a document (see writer.py) as a State. Its text goes through the formula parser, and none of it is run."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import lmwidgets
from lmwidgets.data.rowset import RowSet
from lmwidgets.errors import ModelError
from lmwidgets.explorer.actions.searches import OPTIONS
from lmwidgets.explorer.cache import FitCache
from lmwidgets.explorer.settings import SettingValue, checked
from lmwidgets.explorer.state import HISTORY, Drafts, ModelKey, SearchRequest, Snapshot, State, TypedContrast, Visit
from lmwidgets.explorer.store.fingerprint import Fingerprint
from lmwidgets.explorer.store.models import columns_used, read_model
from lmwidgets.explorer.store.values import DamagedError, expect, number, texts
from lmwidgets.explorer.store.writer import FORMAT, VERSION
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term, written


class Reader:
    """Making one checks the whole document against the frame, and fits nothing. Any fault is a ModelError."""

    def __init__(self, content: str | bytes, fingerprint: Fingerprint, table_number: int) -> None:
        self._fingerprint, self._table, self._table_number = fingerprint, fingerprint.table, table_number
        self._specs: dict[str, Spec] = {}
        self.columns: set[str] = set()  # all that its models and its search use
        with _naming_damage():
            self._document = document = _parsed(content)
            row_sets = expect(dict, document["row_sets"])
            if "data" in document:
                fingerprint.check(expect(dict, document["data"]), names_rows=bool(row_sets))
            self._row_sets = {name: fingerprint.rows.read(expect(dict, rows)) for name, rows in row_sets.items()}
            self._work = self._read_work(document)
            self._trail = [self._read_visit(expect(dict, visit)) for visit in _list(document, "trail")[-HISTORY:]]

    def state(self, cache: FitCache) -> State:
        """The models that it shows and keeps are fitted here, so that one that cannot be says so now."""
        trail = [visit if isinstance(visit, Visit) else _visit_or_none(cache, visit) for visit in self._trail]
        state = State(**self._work, trail=tuple(filter(None, trail)))
        for model in state.models_in_use:
            cache.entry(model)
        return state

    def _read_work(self, document: dict[str, Any]) -> dict[str, Any]:
        forms, selection = expect(dict, document["forms"]), document["selection"]
        return {
            "model": self._model(document["model"]),
            "previous": self._model(document["previous"]) if document["previous"] else None,
            "kept": {name: self._model(model) for name, model in expect(dict, document["kept"]).items()},
            "past": tuple(map(self._step, _list(document, "undo")[-HISTORY:])),
            "future": tuple(map(self._step, _list(document, "redo")[:HISTORY])),
            "drafts": _drafts(document["drafts"]),
            # With "data" deleted, the frame may lack a column that no model uses any more.
            "forms": {name: form for name, stored in forms.items() if self._has(form := _variables(stored))},
            "order": texts(document["order"]),
            "settings": _settings(document["settings"]),
            "search": self._search(expect(dict, document["search"])) if document["search"] else None,
            "selection": self._rows(selection) if selection else RowSet(),
        }

    def _has(self, variables: Term) -> bool:
        return all(name in self._table.position_of for variable in variables for name in variable.columns)

    def _rows(self, name: Any) -> RowSet:
        return self._row_sets[expect(str, name)]

    def _spec(self, name: Any) -> Spec:
        if expect(str, name) not in self._specs:
            stored = expect(dict, expect(dict, self._document["models"])[name])
            self._specs[name] = read_model(stored, self._table, self._rows, self._spec)
            self.columns |= columns_used(self._specs[name], self._table)
        return self._specs[name]

    def _model(self, name: Any) -> ModelKey:
        return ModelKey.of(self._table_number, self._spec(name))

    def _step(self, stored: Any) -> Snapshot:
        return Snapshot(self._model(expect(dict, stored)["model"]), _drafts(stored["drafts"]))

    def _read_visit(self, stored: dict[str, Any]) -> Visit | ModelKey:
        """What was measured holds only for the same release on the very same rows."""
        model, document = self._model(stored["model"]), self._document
        is_same_release = document.get("release") == lmwidgets.__version__
        if not (is_same_release and "data" in document and self._fingerprint.is_exactly(document["data"])):
            return model
        measured = expect(dict, stored["measured"])
        aic = None if measured["aic"] is None else number(measured["aic"])
        return Visit(model, expect(int, measured["n"]), aic, expect(str, measured["rows"]))

    def _search(self, stored: dict[str, Any]) -> SearchRequest | None:
        """It is only a request, so one that this release would ask in another way is dropped."""
        kind, settings = expect(str, stored["kind"]), _settings(stored["settings"])
        scope, locked = _terms(stored["scope"] or []), _terms(stored["locked"])
        groups = {group: _terms(terms) for group, terms in expect(dict, stored["groups"]).items()}
        terms = [*scope, *locked, *(term for members in groups.values() for term in members)]
        if kind not in OPTIONS or settings.keys() != OPTIONS[kind].keys() or not all(map(self._has, terms)):
            return None
        self.columns.update(name for term in terms for variable in term for name in variable.columns)
        options = tuple((name, str(value)) for name, value in settings.items())
        start = self._model(stored["from"])
        return SearchRequest(
            kind, start, options, None if stored["scope"] is None else scope, locked, (*groups.items(),)
        )


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except DamagedError as error:
        raise ModelError(f"It is damaged: {error}.") from None
    except KeyError as error:
        raise ModelError(f"It is damaged: the entry {str(error)[:60]} is missing.") from None
    except (RecursionError, OverflowError):
        raise ModelError("It is damaged: its entries nest without end, or a number is too large.") from None


def _parsed(content: str | bytes) -> dict[str, Any]:
    try:
        document = json.loads(content, parse_float=_finite, parse_constant=_finite)
    except ValueError as error:
        raise ModelError(f"It is damaged, or is not an explorer's file: it is not valid JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelError("It is not a file that an explorer wrote.")
    if (version := expect(int, document["version"])) > VERSION:
        raise ModelError(
            f"It is in version {version} of the format, which is newer than this release reads ({VERSION}). "
            "Upgrade lmwidgets."
        )
    if version < 1:
        raise DamagedError(f"there is no version {version}")
    return document


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise DamagedError(f"{text[:30]} is not a finite number")
    return value


def _list(document: dict[str, Any], key: str) -> list[Any]:
    return expect(list, document[key])


def _visit_or_none(cache: FitCache, model: ModelKey) -> Visit | None:
    with suppress(ModelError):
        return cache.visit(model)
    return None


def _settings(stored: Any) -> dict[str, SettingValue]:
    """Those that this release declares, and can take."""
    settings = {}
    for key, value in expect(dict, stored).items():
        with suppress(ModelError):
            settings[key] = checked(key, value)
    return settings


def _drafts(stored: Any) -> Drafts:
    return {factor: tuple(map(_contrast, expect(list, draft))) for factor, draft in expect(dict, stored).items()}


def _contrast(stored: Any) -> TypedContrast:
    weights = expect(dict, expect(dict, stored)["weights"])
    return TypedContrast(expect(str, stored["name"]), {level: expect(str, text) for level, text in weights.items()})


def _variables(stored: Any) -> Term:
    variables = tuple(map(written, texts(stored)))
    if not variables or not all(variable.columns for variable in variables):
        raise DamagedError("a term names no column")
    return variables


def _terms(stored: Any) -> tuple[Term, ...]:
    return tuple(map(_variables, expect(list, stored)))
