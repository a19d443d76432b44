"""One grouping of the rows, with the columns of Z that vary over it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import linalg

from lmwidgets.arrays import Bools, Floats, Ints, triangle
from lmwidgets.data.column import Labels, label_of
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.design import Design
from lmwidgets.fit.sample import Rows, Sample
from lmwidgets.memo import memoized_property
from lmwidgets.spec.random_terms import RandomTerm
from lmwidgets.spec.spec import Spec

_DEPENDENT = 1e-12  # what is left of a column after the earlier ones, as a share of its size
_OUTSIDE = 1e-9  # the share of a column that rounding may leave outside a span that holds it


class Grouping:
    """All the random terms of one grouping. Effects are correlated within a block, and not between blocks.

    The optimiser sees each block's columns made orthonormal, so that neither units nor origins matter to it. The
    effects of the columns as they were written are `to_written` times the standard ones.
    """

    def __init__(self, sample: Sample, spec: Spec, terms: Sequence[RandomTerm]) -> None:
        self.sample, self.columns, self.name = sample, terms[0].group, terms[0].group_label
        self.blocks = [block for term in terms for block in _blocks(sample, spec, term)]
        self.effect_names = [name for block in self.blocks for name in block.names]
        self.width = len(self.effect_names)
        self.codes, self._examples = _levels(sample, self.columns)
        self.count = len(self._examples)
        self._check()
        self.to_written = linalg.block_diag(*(self._standardiser(block) for block in self.blocks))
        self.free = np.nonzero(linalg.block_diag(*(np.tri(block.width) for block in self.blocks)))

    def of(self, rows: Rows) -> Ints:
        """Each row's level, or -1 for a gap or a new group."""
        if rows.source is self.sample.table:
            return self.codes[rows.index]
        assert isinstance(rows.source, Table)
        return self._keys.get_indexer(_keys(rows.source, self.columns, rows.positions))

    def positions_of(self, levels: Ints) -> Ints:
        """The positions in the frame of the used rows of some levels."""
        rows = self.sample.rows()
        return rows.positions[np.isin(self.of(rows), levels)]

    def written(self, rows: Rows) -> Floats:
        """The columns of Z, transposed, without their indicators."""
        return np.vstack([block.matrix(rows) for block in self.blocks])

    def is_complete(self, rows: Rows) -> Bools:
        """Whether each row has a value, and a level that the model knows, for every slope."""
        levels = [factor.of(rows) >= 0 for block in self.blocks for factor in block.factors.values()]
        return np.logical_and.reduce([np.isfinite(self.standard(rows)).all(axis=0), *levels])

    def has_effects_of(self, other: Grouping, rows: Rows, others_rows: Rows) -> bool:
        """Whether it makes the same groups, and could give them any covariance that the other could."""
        pairs = self.of(rows).astype(np.int64) * other.count + other.of(others_rows)
        if self.count != other.count or len(pd.unique(pairs)) > self.count:
            return False
        return all(
            any(_spans(own.matrix(rows).T, block.matrix(others_rows).T) for own in self.blocks)
            for block in other.blocks
        )

    def has_intercepts_of(self, other: Grouping) -> bool:
        """As (f | g) has those of (1 | g:f)."""
        if "Intercept" not in other.effect_names:
            return False
        for block in self.blocks:
            for term in block.terms:
                factors = {part.variable.column for part in term.parts if part.factor}
                if len(factors) == len(term.parts) and factors | set(self.columns) == set(other.columns):
                    return True
        return False

    def standard(self, rows: Rows) -> Floats:
        return rows.once((self, "standard"), lambda: self.to_written.T @ self.written(rows))

    def lies_within(self, other: Grouping) -> bool:
        """Whether each of its levels has rows in only one of the other's."""
        index = self.sample.rows().index
        return bool((other.codes[self._examples][self.codes[index]] == other.codes[index]).all())

    @memoized_property
    def labels(self) -> list[str]:
        return [":".join(key) for key in self._keys]

    @memoized_property
    def _keys(self) -> pd.MultiIndex:
        return _keys(self.sample.table, self.columns, self._examples)

    def _check(self) -> None:
        rows = self.sample.n
        if self.count < 2:
            raise ModelError(f"'{self.name}' has one value in the rows used, so there are no groups to vary among.")
        if self.count == rows:
            raise ModelError(
                f"'{self.name}' has a group for every row, so its variance cannot be told from the residual's. "
                "Group by a column whose values repeat."
            )
        if self.count * max(block.width for block in self.blocks) >= rows:
            raise ModelError(
                f"{self.count:,} groups of '{self.name}' with {self.width} effects each are more than {rows:,} rows "
                "can identify. Take out a random slope."
            )
        if len(set(self.effect_names)) < self.width:
            raise ModelError(
                f"Two random terms give '{self.name}' the same effect. Write (0 + x | g) for a slope alone."
            )
        constant = np.array([name != "Intercept" for name in self.effect_names])
        first = self.written(self.sample.rows_at(self._examples))
        for chunk in self.sample.chunks():
            if not constant.any():
                return
            constant &= (self.written(chunk) == first[:, self.of(chunk)]).all(axis=1)
        if constant.any():
            raise ModelError(
                f"{self.effect_names[constant.argmax()]} never varies within a group of '{self.name}', so it cannot "
                "have a random slope there."
            )

    def _standardiser(self, block: Design) -> Floats:
        if not block.terms:
            return np.ones((1, 1))
        upper = triangle(np.vstack([triangle(block.matrix(rows).T) for rows in self.sample.chunks()]))
        if (np.abs(upper.diagonal()) <= _DEPENDENT * np.linalg.norm(upper, axis=0)).any():
            raise ModelError(f"The random slopes of '{self.name}' are aliased with each other. Take one out.")
        return np.linalg.inv(upper * np.sign(upper.diagonal())[:, None]) * np.sqrt(self.sample.n)


def _blocks(sample: Sample, spec: Spec, term: RandomTerm) -> Iterator[Design]:
    def design(slopes: tuple, intercept: bool) -> Design:
        return Design(sample, replace(spec, formula=replace(spec.formula, terms=slopes, intercept=intercept)))

    if term.is_correlated:
        yield design(term.slopes, term.intercept)
        return
    if term.intercept:
        yield design((), True)
    for slope in term.slopes:
        block = design((slope,), False)
        if block.factors:
            raise ModelError(f"|| takes numbers only, and {block.terms[0].label} has a factor. Write a single bar.")
        yield block


def _spans(columns: Floats, others: Floats) -> bool:
    basis = np.linalg.qr(columns)[0]
    outside = np.linalg.norm(others - basis @ (basis.T @ others), axis=0)
    return bool((outside <= _OUTSIDE * np.linalg.norm(others, axis=0)).all())


def _levels(sample: Sample, columns: Sequence[str]) -> tuple[Ints, Ints]:
    """The level of each row of the table, or -1; and the position of one used row in each level."""
    table, used = sample.table, sample.rows().index
    codes = np.zeros(table.length, dtype=np.intp)
    for name in columns:
        own, values = pd.factorize(table[name].identities(slice(None)), sort=True)
        if (missing := table[name].missing) is not None:
            own[missing] = -1
        codes = own if name == columns[0] else np.where((codes < 0) | (own < 0), -1, codes * len(values) + own)
        if name != columns[0]:
            codes = np.where(codes < 0, -1, pd.factorize(codes, sort=True)[0])
    examples = np.full(codes.max() + 2, -1)  # the last place is for gaps
    examples[codes[used]] = sample.rows().positions
    is_used = examples >= 0
    return np.where(is_used, np.cumsum(is_used) - 1, -1).astype(np.int32)[codes], examples[is_used]


def _keys(table: Table, columns: Sequence[str], positions: Ints) -> pd.MultiIndex:
    """Groups go by their labels, so that 308, 308.0 and "308" are one group in new data."""
    parts = []
    for name in columns:
        column = table[name]
        if isinstance(column, Labels):
            codes, labels = column.codes[positions], list(column.levels)
        else:
            codes, values = pd.factorize(table.series(name).iloc[positions])
            labels = list(map(label_of, values))
        parts.append(np.array([*labels, ""], dtype=object)[codes])  # a gap's code, -1, takes the last entry
    return pd.MultiIndex.from_arrays(parts)
