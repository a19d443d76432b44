"""A model as JSON: its formula, the options of `lm` that are not at their defaults, and the search that gave it.

A set of rows, and the model that a search started from, are entries of their own, which a model refers to by name.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError, one_of
from lmwidgets.explorer.store.values import DamagedError, expect, number, texts
from lmwidgets.spec.coding import CODINGS, CodingChoice, CustomMatrix, Planned
from lmwidgets.spec.expression import as_text
from lmwidgets.spec.options import Options, make_spec
from lmwidgets.spec.parse import parse_formula, parse_terms
from lmwidgets.spec.spec import FactorSettings, Search, Spec
from lmwidgets.spec.terms import columns_in

_FACTOR_OPTIONS = ("reference", "levels", "merge", "contrasts")
_ROW_OPTIONS = ("subset", "exclude", "exclude_positions")
# Any other option is stored as the Spec's field of that name has it, and is read as `lm` reads it.
PLAIN_OPTIONS = tuple(name for name in Options.__annotations__ if name not in (*_FACTOR_OPTIONS, *_ROW_OPTIONS))
_ENTRIES = {"formula", "subset", "subset_rows", "exclude", "search", *_FACTOR_OPTIONS, *PLAIN_OPTIONS}
_SEARCH_CALLS = ("step", "screen_vif", "subsets", "best_by_size", "submodel")


def write_model(spec: Spec, name_rows: Callable[[RowSet], str], name_model: Callable[[Spec], str]) -> dict[str, Any]:
    stored: dict[str, Any] = {"formula": spec.formula.text}
    for factor, settings in spec.factors:
        for option, value in _write_factor(settings).items():
            stored.setdefault(option, {})[factor] = value
    usual = Spec(spec.formula)
    stored |= {name: getattr(spec, name) for name in PLAIN_OPTIONS if getattr(spec, name) != getattr(usual, name)}
    if spec.subset:
        stored["subset"] = as_text(spec.subset)
    if spec.mask is not None:
        stored["subset_rows"] = name_rows(spec.mask)
    if spec.excluded:
        stored["exclude"] = name_rows(spec.excluded)
    if search := spec.search:
        stored["search"] = {
            "from": name_model(search.start),
            "call": search.call,
            "arguments": dict(search.arguments),
            "pick": search.pick,
            "gave": search.chosen.text,
            "method": search.method,
            "criterion": search.criterion,
            "rows": search.rows,
        }
    return stored


def read_model(
    stored: dict[str, Any], table: Table, rows_named: Callable[[str], RowSet], model_named: Callable[[str], Spec]
) -> Spec:
    if unheard_of := sorted(stored.keys() - _ENTRIES):
        raise ModelError(f"A model has the option '{unheard_of[0][:60]}', which this release lacks. Upgrade lmwidgets.")
    options = {name: stored[name] for name in ("subset", *PLAIN_OPTIONS) if name in stored}
    factors = sorted({factor for option in _FACTOR_OPTIONS for factor in expect(dict, stored.get(option, {}))})
    return replace(
        make_spec(table, expect(str, stored["formula"]), options),
        # A model remembers the settings of factors and levels that it does not have now, which `lm` would refuse.
        factors=tuple((factor, _read_factor(stored, factor)) for factor in factors),
        mask=rows_named(stored["subset_rows"]) if "subset_rows" in stored else None,
        excluded=rows_named(stored["exclude"]) if "exclude" in stored else RowSet(),
        search=_read_search(expect(dict, stored["search"]), table, model_named) if "search" in stored else None,
    )


def columns_used(spec: Spec, table: Table) -> set[str]:
    """By the model, or by the searches that led to it."""
    columns = {*spec.formula.columns, *spec.complete, *filter(None, (spec.weights, spec.cluster))}
    if spec.subset:
        columns.update(spec.subset.columns())
    if search := spec.search:
        columns.update(columns_used(search.start, table), search.chosen.columns)
        for _, terms in search.arguments:
            if terms and isinstance(terms, tuple):
                columns.update(columns_in(parse_terms(" + ".join(terms), table, search.start.formula)))
    return columns


def _write_factor(settings: FactorSettings) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if settings.reference is not None:
        options["reference"] = settings.reference
    if settings.order:
        options["levels"] = settings.order
    if settings.merged:
        options["merge"] = dict(settings.merged)
    if settings.coding != FactorSettings().coding:
        options["contrasts"] = _write_coding(settings.coding)
    return options


def _read_factor(stored: dict[str, Any], factor: str) -> FactorSettings:
    given = {option: stored[option][factor] for option in _FACTOR_OPTIONS if factor in stored.get(option, {})}
    return FactorSettings(
        coding=_read_coding(given.get("contrasts", "treatment")),
        reference=expect(str, given["reference"]) if "reference" in given else None,
        order=texts(given.get("levels", [])),
        merged=tuple((level, texts(members)) for level, members in expect(dict, given.get("merge", {})).items()),
    )


def _write_coding(coding: CodingChoice) -> object:
    if isinstance(coding, Planned):
        return {"planned": [{"name": name, "weights": dict(weights)} for name, weights in coding.comparisons]}
    if isinstance(coding, CustomMatrix):
        return {"matrix": coding.rows, "columns": coding.names, "index": coding.labels}
    return coding


def _read_coding(stored: Any) -> CodingChoice:
    if isinstance(stored, str):
        return one_of("coding", stored, CODINGS)
    if "planned" in expect(dict, stored):
        return Planned(tuple(map(_read_contrast, expect(list, stored["planned"]))))
    rows = tuple(tuple(map(number, expect(list, row))) for row in expect(list, stored["matrix"]))
    if len(set(map(len, rows))) != 1:
        raise DamagedError("the rows of a coding matrix differ in length")
    return CustomMatrix(rows, texts(stored["columns"]), texts(stored["index"]))


def _read_contrast(stored: Any) -> tuple[str, tuple[tuple[str, float], ...]]:
    weights = expect(dict, expect(dict, stored)["weights"])
    return expect(str, stored["name"]), tuple((level, number(weight)) for level, weight in weights.items())


def _read_search(stored: dict[str, Any], table: Table, model_named: Callable[[str], Spec]) -> Search:
    """Exported code spells out the call and the names of its arguments, so those must be just names."""
    arguments = expect(dict, stored["arguments"])
    if not all(name.isidentifier() for name in arguments):
        raise DamagedError("a search has an argument that is not a name")
    return Search(
        call=one_of("search", stored["call"], _SEARCH_CALLS),
        arguments=tuple((name, _read_argument(value)) for name, value in arguments.items()),
        start=model_named(stored["from"]),
        method=expect(str, stored["method"]),
        criterion=expect(str, stored["criterion"]),
        rows=expect(int, stored["rows"]),
        chosen=parse_formula(stored["gave"], table)[0],
        pick=None if stored["pick"] is None else expect(int, stored["pick"]),
    )


def _read_argument(stored: Any) -> Hashable:
    return texts(stored) if isinstance(stored, list | dict) else stored
