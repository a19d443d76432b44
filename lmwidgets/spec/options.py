"""Turns the options of `lm` and `update`, in all the forms that users give them, into a Spec."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd

from lmwidgets.data.column import label_of
from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError, one_of, unknown
from lmwidgets.spec.coding import CODINGS, CodingChoice, CustomMatrix, Planned
from lmwidgets.spec.expression import Expr, parse_expression
from lmwidgets.spec.parse import advice_on_quoting, parse_formula
from lmwidgets.spec.spec import CLUSTERED_COVARIANCES, COVARIANCES, Spec

FamilyName = Literal["gaussian", "binomial", "quasibinomial", "poisson", "quasipoisson", "negative_binomial", "gamma"]
LinkName = Literal["identity", "logit", "probit", "cloglog", "log", "inverse"]


class SharedOptions(TypedDict, total=False):
    """Those of every kind of model."""

    reference: Mapping[str, Any] | None
    contrasts: Mapping[str, Any] | None
    levels: Mapping[str, Iterable[Any] | None] | None
    merge: Mapping[str, Mapping[str, Iterable[Any]] | None] | None
    subset: Any
    exclude: Any
    exclude_positions: Any
    complete: Iterable[str] | None
    weights: str | None
    cov: str | None
    cluster: str | None


class Options(SharedOptions, total=False):
    family: FamilyName | None
    link: LinkName | None
    event: Any
    reml: bool | None
    firth: bool | None


def make_spec(table: Table, formula: object, options: Mapping[str, Any], base: Spec | None = None) -> Spec:
    """A new Spec, or `base` changed. Options keyed by column merge with those of `base`; the others replace."""
    if "offset" in options or "exposure" in options:
        raise ModelError("An offset or exposure goes in the formula, as in y ~ x + offset(log(exposure)).")
    for name in options:
        one_of("option", name, Options.__annotations__)
    inline: dict[str, dict[str, Any]] = {}
    if base is None or formula is not None:
        set_aside = [
            label_of(options[name]) for name in ("weights", "cluster") if isinstance(options.get(name), str | int)
        ]
        parsed, inline = parse_formula(formula, table, base.formula if base else None, set_aside)
        spec = replace(base, formula=parsed) if base else Spec(parsed)
    else:
        spec = base
    for option in ("merge", "levels", "contrasts", "reference"):
        spelled = spec.formula
        for name, value in inline.get(option, {}).items():
            # What the formula itself asks for cannot make its spelling untrue.
            spec = replace(_with_factor_option(table, spec, option, name, value), formula=spelled)
        given = options.get(option)
        if given is not None and not isinstance(given, Mapping):
            raise ModelError(f"{option}= takes a dict keyed by column name, as in {option}={{'group': ...}}.")
        for name, value in (given or {}).items():
            spec = _with_factor_option(table, spec, option, _factor_name(table, spec, name), value)
    if base and spec.formula.response != base.formula.response:
        spec = replace(spec, event=None)
    spec = _with_family_options(table, spec, options)
    return replace(spec, **changes) if (changes := _row_options(table, spec, options)) else spec


def _with_family_options(table: Table, spec: Spec, options: Mapping[str, Any]) -> Spec:
    """Which names exist, and which go together, is for the kind of model to say."""
    if "family" in options:
        spec = spec.with_family(_name_of("family", options["family"], "binomial") or "gaussian")
    if "link" in options:
        spec = replace(spec, link=_name_of("link", options["link"], "probit"))
    if "event" in options:
        event, name = options["event"], spec.formula.response.column
        if event is not None:
            event = label_of(event) if name is None else table[name].labels.spelling(event)
        spec = replace(spec, event=event)
    if "firth" in options:
        if not isinstance(options["firth"], bool | np.bool_ | None):
            raise ModelError("firth= is True or False.")
        spec = replace(spec, firth=bool(options["firth"]))
    _check_outcome_counts(spec)
    if spec.is_least_squares and (spec.event is not None or spec.firth):
        raise ModelError(f"{'firth' if spec.firth else 'event'}= is for a binomial model. Add family='binomial'.")
    return spec


def _name_of(option: str, given: object, example: str) -> str | None:
    """R's Gamma and a textbook's quasi-Poisson or negative binomial are read too."""
    if given is None:
        return None
    if not isinstance(given, str):
        raise ModelError(f"{option}= takes a name in quotes, as in {option}='{example}'.")
    return re.sub(r"[ .-]", "_", re.sub(r"^quasi[ _-]", "quasi", given.strip().lower()))


def _check_outcome_counts(spec: Spec) -> None:
    formula = spec.formula
    response = formula.response.expr
    others = [variable.expr for variable in (*formula.variables, *formula.offsets) if variable.column is None]
    if any(node.op == "cbind" for expr in (*response.args, *others) for node in expr.walk()):
        raise ModelError("cbind(yes, no) can only be the whole response of a binomial model.")
    if response.op == "cbind" and spec.is_least_squares:
        raise ModelError(
            f"{formula.response.label} counts two outcomes, so it needs family='binomial'. "
            "Least squares takes one response at a time."
        )


def _factor_name(table: Table, spec: Spec, given: object) -> str:
    if given not in table.position_of:
        for variable in spec.formula.variables:
            if given in (variable.label, variable.text):
                return variable.name
    return table.require(given)


def _with_factor_option(table: Table, spec: Spec, option: str, name: str, value: Any) -> Spec:
    settings = spec.settings(name)

    def original(given: object) -> str:
        return table[name].labels.level(given) if name in table.position_of else label_of(given)

    def level(given: object) -> str:
        if label_of(given) in dict(settings.merged):
            return label_of(given)
        label = original(given)
        return next((new for new, members in settings.merged if label in members), label)

    if option == "reference":
        return spec.with_settings(name, reference=None if value is None else level(value))
    if option == "levels":
        if isinstance(value, set | frozenset):
            raise ModelError(f"A set has no order. Give the levels of '{name}' as a list.")
        order = [] if value is None else [level(item) for item in _items(value, f"levels of '{name}'")]
        if len(set(order)) < len(order) and not settings.merged:
            raise ModelError(f"The levels given for '{name}' repeat one. List each once.")
        return spec.with_settings(name, order=tuple(dict.fromkeys(order)))
    if option == "contrasts":
        return spec.with_settings(name, coding=_coding(name, value, level))
    if value is not None and not isinstance(value, Mapping):
        raise ModelError(f"merge= takes new levels and their members, as in {{'{name}': {{'ab': ['a', 'b']}}}}.")
    merged = {label_of(new): tuple(map(original, _items(old, "levels to merge"))) for new, old in (value or {}).items()}
    members = [member for group in merged.values() for member in group]
    if len(set(members)) < len(members) or "" in merged:
        raise ModelError(f"Each merged level of '{name}' needs a name, and a level can be merged only once.")
    renamed = {member: new for new, group in merged.items() for member in group}
    undone = dict(settings.merged).keys() - merged.keys()
    reference = None if settings.reference in undone else renamed.get(settings.reference or "", settings.reference)
    order = [renamed.get(item, item) for item in settings.order if item not in undone]
    return spec.with_settings(
        name, merged=tuple(merged.items()), reference=reference, order=tuple(dict.fromkeys(order))
    )


def _items(value: Any, what: str) -> list[Any]:
    if isinstance(value, str | bytes) or not np.iterable(value):
        raise ModelError(f"Give the {what} as a list.")
    return list(value)


def _coding(name: str, value: Any, level: Any) -> CodingChoice:
    if value is None:
        return "treatment"
    if isinstance(value, str):
        return one_of("coding", value, CODINGS)
    if isinstance(value, Mapping):
        if not value or not all(isinstance(weights, Mapping) for weights in value.values()):
            raise ModelError(f"Write the contrasts of '{name}' as {{'name': {{level: weight, ...}}, ...}}.")
        comparisons = []
        for title, weights in value.items():
            numbers, levels = _finite(name, list(weights.values())), list(map(level, weights))
            if numbers.ndim > 1 or len(set(levels)) < len(levels):
                raise ModelError(f"The contrast '{title}' of '{name}' must give each level one weight.")
            comparisons.append((str(title), tuple(zip(levels, numbers.tolist(), strict=True))))
        return Planned(tuple(comparisons))
    matrix = _finite(name, value)
    if matrix.ndim not in (1, 2) or not matrix.size:
        raise ModelError(f"The coding of '{name}' must be a name, a matrix with a row for each level, or a dict.")
    rows = tuple(map(tuple, matrix.reshape(len(matrix), -1).tolist()))
    names = tuple(map(str, value.columns)) if isinstance(value, pd.DataFrame) else ()
    is_labelled = isinstance(value, pd.DataFrame | pd.Series) and not isinstance(value.index, pd.RangeIndex)
    return CustomMatrix(rows, names, tuple(map(label_of, value.index)) if is_labelled else ())


def _finite(name: str, value: Any) -> Any:
    try:
        numbers = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        numbers = np.array(np.nan)
    if not (np.abs(numbers) < 1e100).all():
        raise ModelError(f"The contrasts of '{name}' must be finite numbers, in rows of equal length.")
    return numbers


def _row_options(table: Table, spec: Spec, options: Mapping[str, Any]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if "subset" in options:
        subset = options["subset"]
        if subset is None or isinstance(subset, str):
            changes |= {"subset": _condition(table, subset) if subset and subset.strip() else None, "mask": None}
        else:
            changes |= {"subset": None, "mask": _mask(table, subset)}
    if "exclude" in options or "exclude_positions" in options:
        by_label = rows_labelled(table, options.get("exclude"))
        changes["excluded"] = by_label | rows_at(table, options.get("exclude_positions"))
    if "reml" in options:
        if not isinstance(options["reml"], bool | None):
            raise ModelError(f"reml= is True or False, not {options['reml']!r}.")
        changes["reml"] = options["reml"] is not False
    if "complete" in options:
        given = options["complete"]
        changes["complete"] = () if given is None else tuple(map(table.require, _items(given, "complete columns")))
    for option in ("weights", "cluster"):
        if option in options:
            if options[option] is not None and not isinstance(options[option], str | int):
                raise ModelError(f"{option}= takes the name of a column. Add the values to the frame first.")
            changes[option] = None if options[option] is None else table.require(options[option])
    if "cov" in options or "cluster" in options:
        cluster = changes.get("cluster", spec.cluster)
        keeps_kind = cluster and spec.cluster and "cov" not in options
        changes["cov"] = _covariance(spec.cov if keeps_kind else options.get("cov"), cluster)
    return changes


def _condition(table: Table, text: str) -> Expr:
    with advice_on_quoting(text, table):
        condition = parse_expression(text)
        for name in condition.columns():
            table.require(name)
    return condition


def _covariance(given: object, cluster: str | None) -> str:
    if given is None:
        return "CR2" if cluster else "classical"
    known = dict.fromkeys([*COVARIANCES, *CLUSTERED_COVARIANCES])
    cov = one_of("cov", str(given).upper() if str(given).upper() in known else given, known)
    if cluster and cov not in CLUSTERED_COVARIANCES:
        raise ModelError(
            f"Errors clustered by '{cluster}' are of type CR2, HC0 or HC1, not {cov}. "
            f"For {cov} errors, remove the clustering with cluster=None."
        )
    if not cluster and cov not in COVARIANCES:
        raise ModelError(f"{cov} errors are for clustered rows. Name the clusters' column with cluster=.")
    return cov


def _mask(table: Table, subset: Any) -> RowSet:
    if isinstance(subset, pd.Series) and not subset.index.equals(table.index):
        if not (subset.index.is_unique and table.index.isin(subset.index).all()):
            raise ModelError("The subset's index does not match the frame's. Pass its values, in the frame's order.")
        subset = subset.reindex(table.index)
    values = subset if isinstance(subset, pd.Series) else np.asarray(subset, object if type(subset) is list else None)
    if values.shape != (table.length,) or pd.api.types.infer_dtype(values) != "boolean":
        raise ModelError(f"subset= takes an expression, or True or False for each of the {table.length:,} rows.")
    return RowSet.from_mask(pd.array(values, dtype="boolean").to_numpy(dtype=bool, na_value=False))


def rows_labelled(table: Table, labels: Any) -> RowSet:
    if labels is None:
        return RowSet()
    is_nested = isinstance(table.index, pd.MultiIndex)
    is_one = not pd.api.types.is_list_like(labels) or (is_nested and isinstance(labels, tuple))
    labels = [labels] if is_one else list(labels)
    for label in labels:
        if isinstance(label, bool | np.bool_) and table.index.dtype != bool:
            raise ModelError("Rows are named by index labels. To keep rows by a boolean mask, use subset=.")
        if not pd.api.types.is_hashable(label) or label not in table.index:
            raise unknown("row", label, map(str, table.index[:13]), " in the frame's index")
    if not labels or is_nested or table.index.dtype == bool:
        mask = np.zeros(table.length, dtype=bool)
        for label in labels:
            mask[table.index.get_loc(label)] = True
        return RowSet.from_mask(mask)
    return RowSet.from_positions(pd.Series(np.arange(table.length), table.index).loc[labels].to_numpy())


def rows_at(table: Table, positions: Any) -> RowSet:
    items = [] if positions is None else _items(positions, "row positions")
    if not all(pd.api.types.is_integer(at) and 0 <= at < table.length for at in items):
        raise ModelError(f"Row positions must be whole numbers from 0 to {table.length - 1}.")
    return RowSet.from_positions(np.array(items, dtype=np.intp))
