"""Which columns can make groups, and how they lie among the groups that a model has."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lmwidgets.data.column import Numbers
from lmwidgets.data.table import Table
from lmwidgets.data.usability import usability
from lmwidgets.fit.fit import Fit
from lmwidgets.mixed.grouping import Grouping

# Among this many random rows of ten million, even groups of two rows meet about twenty times.
_PROBE = 20_000


def can_group(table: Table, name: str) -> bool:
    """Whether it holds labels, dates or whole numbers, of which some repeat."""

    def judge() -> bool:
        verdict = usability(table, name)
        if verdict.reason not in ("", "ID or free text"):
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


def lies_within(fit: Fit, inner: Grouping, outer: Grouping) -> bool:
    return not any(varies_within(fit, inner, name) for name in outer.columns)


def crossed_with(fit: Fit, grouping: Grouping, others: list[Grouping]) -> list[Grouping]:
    """Those that neither hold its groups nor lie within them."""
    return [each for each in others if not lies_within(fit, grouping, each) and not lies_within(fit, each, grouping)]
