"""The share that each combination of levels has in an average over factors."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, Ints, divide
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Factor
from lmwidgets.fit.nesting import Outers
from lmwidgets.fit.sample import Sample
from lmwidgets.wording import listing

Levels = Mapping[str, Ints]  # for some factors, a level in each of the settings asked about


@dataclass(frozen=True, eq=False)
class Shares:
    cells: Ints  # a row for each combination, with a column for each factor
    shares: Floats  # a column for each combination; a row for each setting, or one for all


class Averaging:
    """Crossed factors count equally or by their joint frequencies. A nested one is averaged within its outer levels.

    Frequencies are taken `among` the rows that have the given levels. Levels that are `left_out` have no share.
    With `counts_cases`, a row counts as often as its weight says.
    """

    def __init__(
        self,
        sample: Sample,
        factors: Mapping[str, Factor],
        outers: Outers,
        is_proportional: bool = False,
        among: Mapping[str, int] | None = None,
        left_out: Mapping[str, Sequence[int]] | None = None,
        counts_cases: bool = False,
    ) -> None:
        self.counts_cases = counts_cases
        self.sample, self.factors, self.outers = sample, factors, outers
        self.is_proportional, self.among = is_proportional, dict(among or {})
        self.left_out = dict(left_out or {})
        self.nest_of: dict[str, frozenset[str]] = {}  # the factors that nesting ties to each, itself included
        for inner, own in outers.items():
            nest = frozenset({inner, *own}).union(*(self.nest_of.get(name, ()) for name in (inner, *own)))
            self.nest_of |= dict.fromkeys(nest, nest)
        self._counted: dict[tuple[tuple[str, ...], bool], pd.Series] = {}
        self._weighed: dict[tuple[tuple[str, ...], tuple[str, ...]], tuple[pd.DataFrame, Floats]] = {}
        self._narrowed: dict[Hashable, Averaging] = {}

    def without(self, left_out: Mapping[str, Sequence[int]]) -> Averaging:
        if not left_out:
            return self
        key = tuple((name, *levels) for name, levels in left_out.items())
        if key not in self._narrowed:
            self._narrowed[key] = Averaging(
                self.sample, self.factors, self.outers, self.is_proportional, self.among, left_out, self.counts_cases
            )
        return self._narrowed[key]

    def are_independent(self, names: Sequence[str]) -> bool:
        """Whether their joint shares are the products of their own."""
        nests = {self.nest_of.get(name, name) for name in names}
        return len(names) < 2 or (not self.is_proportional and len(nests) == len(names))

    def exists(self, given: Levels) -> Bools:
        """False where a nested factor's level is set beside outer levels that it does not lie in."""
        exists = np.ones(1, dtype=bool)
        for inner in self.outers.keys() & given.keys():
            names = tuple(name for name in (*self.outers[inner], inner) if name in given)
            if len(names) > 1:
                exists = exists & (_positions(self.counts(names).index, given) >= 0)
        return exists

    def own_shares(self, name: str, given: Levels) -> Floats:
        """The share of each of one factor's levels."""
        size = len(self.factors[name].levels)
        if not self.is_proportional and name not in self.nest_of and name not in self.left_out:
            return np.full((1, size), 1 / size)
        joint = self.shares((name,), given)
        shares = np.zeros((len(joint.shares), size))
        shares[:, joint.cells[:, 0]] = joint.shares
        return shares

    def shares(self, names: tuple[str, ...], given: Levels) -> Shares:
        """The combinations of `names`. Shares are NaN in a setting whose average would need an empty cell."""
        tied = {other for name in names for other in self.nest_of.get(name, ())}
        known = tuple(name for name in given if name in tied)
        if (names, known) not in self._weighed:
            self._weighed[names, known] = self._weigh(names, tied, known)
        table, weights = self._weighed[names, known]
        cells, cell_of = np.unique(table[list(names)].to_numpy(np.intp), axis=0, return_inverse=True)
        asked: Ints = np.zeros(1, np.intp)
        case_of, cases = np.zeros(len(table), np.intp), 1
        if known:
            case_of, distinct = pd.MultiIndex.from_frame(table[list(known)]).factorize()
            asked, cases = _positions(distinct.set_names(known), given), len(distinct)
        # The spare last row, of zeros, is for settings that do not exist.
        shares = np.bincount(case_of * len(cells) + cell_of.ravel(), weights, (cases + 1) * len(cells))
        shares = shares.reshape(cases + 1, len(cells))[asked]
        totals = shares.sum(axis=1, keepdims=True)
        if self.outers.keys() & known:
            return Shares(cells, divide(shares, totals))
        return Shares(cells, np.where(np.isclose(totals, 1, rtol=1e-9, atol=0), shares, np.nan))

    def _weigh(self, names: tuple[str, ...], tied: set[str], known: tuple[str, ...]) -> tuple[pd.DataFrame, Floats]:
        """Every combination of `names` and the factors tied to them, and its weight once `known` is given."""
        inners = sorted((name for name in self.outers if name in tied), key=lambda name: -len(self.outers[name]))
        settled = {*known, *(outer for name in known for outer in self.outers.get(name, ()))}
        crossed = tuple(name for name in self.factors if name in {*names, *tied} - settled and name not in inners)
        parts = [self._within_outers(inner, inner in settled) for inner in inners]
        if self.is_proportional and crossed:
            counts = self.counts(crossed, everywhere=False)
            if counts.empty:
                raise ModelError("No row has the levels in at=, so there are no proportions. Use weights='equal'.")
            counts = self._kept(counts, crossed)
            parts.append(counts / counts.sum())
        elif crossed:
            for name in crossed:
                levels_kept = np.setdiff1d(range(len(self.factors[name].levels)), self.left_out.get(name, ()))
                parts.append(pd.Series(1 / len(levels_kept), pd.MultiIndex.from_arrays([levels_kept], names=[name])))
        table = _joined([part.index.to_frame(index=False) for part in parts])
        levels = {name: table[name].to_numpy() for name in table}
        return table, np.prod([part.to_numpy()[_positions(part.index, levels)] for part in parts], axis=0)

    def _within_outers(self, inner: str, is_settled: bool) -> pd.Series:
        outers = self.outers[inner]
        sizes = pd.Series(1.0, self.counts((*outers, inner)).index)
        if is_settled:
            return sizes
        if self.is_proportional:
            sizes = self.counts((*outers, inner), everywhere=False)
        if inner in self.left_out:
            sizes = pd.concat(self._kept(own, [inner]) for _, own in sizes.groupby(sizes.index.droplevel(inner)))
        return sizes / sizes.groupby(level=list(outers)).transform("sum")

    def _kept(self, sizes: pd.Series, names: Sequence[str]) -> pd.Series:
        """Without the combinations that have a level that is left out, unless all of them have."""
        is_lost = np.zeros(len(sizes), dtype=bool)
        for name in self.left_out.keys() & set(names):
            is_lost |= sizes.index.isin(self.left_out[name], level=name)
        return sizes if is_lost.all() else sizes[~is_lost]

    def counts(self, names: tuple[str, ...], everywhere: bool = True) -> pd.Series:
        """The number of rows in each combination that has any: of all rows, or of those `among`."""
        among = {} if everywhere else self.among
        key = (names, bool(among))
        if key not in self._counted:
            pieces = []
            for rows in self.sample.chunks():
                levels = pd.DataFrame({name: self.factors[name].of(rows) for name in names})
                is_counted = np.ones(rows.count, dtype=bool)
                for name, level in among.items():
                    is_counted &= self.factors[name].of(rows) == level
                if self.counts_cases:
                    frequencies = pd.Series(rows.weights)[is_counted]
                    pieces.append(frequencies.groupby([levels[name] for name in names]).sum())
                else:
                    pieces.append(levels[is_counted].value_counts(sort=False))
            counts = pd.concat(pieces).groupby(level=list(names)).sum()
            self._counted[key] = counts.set_axis(pd.MultiIndex.from_frame(counts.index.to_frame()))
        return self._counted[key]


def _positions(index: pd.Index, levels: Levels) -> Ints:
    """Where each setting is in an index of combinations, or -1."""
    return index.get_indexer(pd.MultiIndex.from_arrays(np.broadcast_arrays(*(levels[name] for name in index.names))))


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The combinations that agree with every one of the tables."""
    joined = tables.pop(0)
    while tables:
        overlaps = [len(joined.columns.intersection(table.columns)) for table in tables]
        table = tables.pop(int(np.argmax(overlaps)))
        shared = list(joined.columns.intersection(table.columns))
        matches = table.value_counts(shared).max() if shared else len(table)
        if len(joined) * matches > limits.MATRIX_ELEMENTS // 100:
            raise too_many_to_average(list(joined.columns.union(table.columns)))
        joined = joined.merge(table, on=shared) if shared else joined.merge(table, how="cross")
    return joined


def too_many_to_average(names: Sequence[str]) -> ModelError:
    return ModelError(f"{listing(names)} have too many combinations to average over. Hold some of them with at=.")
