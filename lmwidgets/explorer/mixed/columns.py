"""Which columns can make groups, and how they lie among the groups that a model has."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lmwidgets.data.column import Numbers
from lmwidgets.data.table import Table
from lmwidgets.data.usability import usability
from lmwidgets.explorer.mixed.edits import Group
from lmwidgets.fit.fit import Fit
from lmwidgets.mixed.grouping import Grouping

# Among this many random rows of ten million, even groups of two rows meet about twenty times.
_PROBE = 20_000


def can_group(table: Table, name: str) -> bool:
    """Whether it holds labels, dates or whole numbers, of which some repeat."""

    def judge() -> bool:
        verdict = usability(table, name)
        if verdict.reason not in ("", "ID", "ID or free text"):
            return False
        rows = np.random.default_rng(0).choice(table.length, min(table.length, _PROBE), replace=False, shuffle=False)
        if verdict.is_factor:
            return bool(table.series(name).iloc[rows].dropna().astype(str).duplicated().any())
        column = table[name]
        assert isinstance(column, Numbers)
        values = column.take(rows)
        is_known = ~np.isnan(values)
        is_whole = column.unit == "date" or bool((values[is_known] % 1 == 0).all())
        return is_whole and len(pd.unique(column.identities(rows[is_known]))) < is_known.sum()

    return table.cached(("can group", name), judge)


def varies_within(fit: Fit, grouping: Grouping, name: str) -> bool:
    """Whether any group has two values of a column."""

    def judge() -> bool:
        rows = fit.sample.rows()
        levels, values = grouping.of(rows), fit.table[name].identities(rows.index)
        example = np.empty(grouping.count, values.dtype)
        example[levels] = values
        return bool((example[levels] != values).any())

    return fit.table.cached(("varies within", fit.sample.key, grouping.columns, name), judge)


def lies_within(fit: Fit, inner: Group, outer: Group) -> bool:
    """Whether each inner group has rows in just one outer group. Neither need be in the model."""
    return _count_groups(fit, inner) == _count_groups(fit, (*inner, *outer))


def are_crossed(fit: Fit, first: Group, second: Group) -> bool:
    return not lies_within(fit, first, second) and not lies_within(fit, second, first)


def _count_groups(fit: Fit, group: Group) -> int:
    def count() -> int:
        index = fit.sample.rows().index
        columns = {name: fit.table[name] for name in group}
        is_known = np.ones(fit.n, dtype=bool)
        for column in columns.values():
            if column.missing is not None:
                is_known &= ~column.missing[index]
        labels = pd.DataFrame({name: column.identities(index)[is_known] for name, column in columns.items()})
        return int((~labels.duplicated()).sum())

    return fit.table.cached(("count of groups", fit.sample.key, frozenset(group)), count)
