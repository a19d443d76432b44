"""Which rows a model uses, and why it lost the others."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lmwidgets.arrays import Bools
from lmwidgets.data.column import Labels
from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.spec.evaluate import Evaluator, Filter
from lmwidgets.spec.expression import LOGICAL, Expr, as_text
from lmwidgets.spec.spec import Spec
from lmwidgets.wording import clip, listing, short

_LARGEST_WEIGHT = 1e100  # beyond any real weight, and far enough from overflow to be summed and squared


class Gaps(NamedTuple):
    column: str
    rows: int


@dataclass(frozen=True)
class Inclusion:
    rows: RowSet | None = None  # None is every row
    outside_subset: int = 0
    excluded: RowSet = field(default_factory=RowSet)  # those that would otherwise pass the subset
    weightless: int = 0
    incomplete: int = 0
    gaps: tuple[Gaps, ...] = ()  # a row may count under several columns


_EVERY_ROW = Inclusion()


def included_rows(table: Table, spec: Spec) -> Inclusion:
    needed = {*spec.formula.columns, *spec.complete, *filter(None, (spec.weights, spec.cluster))}
    gappy = [name for name in needed if table[name].missing is not None]
    if not (gappy or spec.subset or spec.mask is not None or spec.excluded or spec.weights):
        return _EVERY_ROW
    with_gaps = tuple(sorted(gappy, key=table.position_of.__getitem__))
    key = ("inclusion", with_gaps, spec.subset, spec.mask, spec.excluded, spec.weights)
    size = 2 * table.length // 8  # two sets of rows, at a bit for each row
    return table.cached(key, lambda: _include(table, spec, with_gaps), lambda _: size)


def _include(table: Table, spec: Spec, with_gaps: tuple[str, ...]) -> Inclusion:
    keep = np.ones(table.length, dtype=bool) if spec.mask is None else spec.mask.mask(table.length)
    if spec.subset:
        keep &= _passes(table, spec.subset)
    if not keep.any():
        named = f' "{clip(as_text(spec.subset), 200)}"' if spec.subset else ""
        raise ModelError(f"No row passes the subset{named}. Widen it.")
    outside = table.length - int(np.count_nonzero(keep))
    excluded = spec.excluded.mask(table.length) & keep
    keep &= ~excluded
    if not keep.any():
        raise ModelError("Every row is excluded. Bring some back.")
    gaps = {name: missing & keep for name in with_gaps if (missing := table[name].missing) is not None}
    before = int(np.count_nonzero(keep))
    for missing in gaps.values():
        keep &= ~missing
    counts = {name: int(np.count_nonzero(missing)) for name, missing in gaps.items()}
    complete = int(np.count_nonzero(keep))
    if not complete:
        worst = sorted(counts, key=lambda name: -counts[name])
        tally = listing(f"'{name}' in {counts[name]:,}" for name in worst if counts[name])
        raise ModelError(f"Each of the {before:,} rows has a missing value: {tally}. Leave out such a column.")
    if spec.weights:
        keep &= _has_weight(table, spec.weights, keep)
    rows = RowSet.from_mask(keep)
    return Inclusion(
        rows=None if rows.count == table.length else rows,
        outside_subset=outside,
        excluded=RowSet.from_mask(excluded),
        weightless=complete - rows.count,
        incomplete=before - complete,
        gaps=tuple(Gaps(name, count) for name, count in counts.items() if count),
    )


def _passes(table: Table, subset: Expr) -> Bools:
    column = table[subset.value] if subset.op == "column" else None
    if subset.op not in LOGICAL and not (isinstance(column, Labels) and column.is_boolean):
        raise ModelError(f"The subset \"{clip(as_text(subset), 80)}\" is not a condition, as x > 0 or g == 'a' is.")
    return np.asarray(Filter(table, slice(None), {})(subset) == 1)


def _has_weight(table: Table, name: str, keep: Bools) -> Bools:
    weights = Evaluator(table, slice(None), {}).numbers(name)
    if (bad := keep & ~((weights >= 0) & (weights < _LARGEST_WEIGHT))).any():
        example = "infinite" if np.isinf(weights[bad.argmax()]) else short(weights[bad.argmax()])
        raise ModelError(f"Weights must be finite and not negative, but one in '{name}' is {example}.")
    if not (positive := keep & (weights > 0)).any():
        raise ModelError(f"Every weight in '{name}' is zero.")
    return positive
