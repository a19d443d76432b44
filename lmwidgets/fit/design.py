"""The layout of the model matrix: which columns each term has, and how its factors are coded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.column import Numbers
from lmwidgets.data.labels import numbers_in
from lmwidgets.errors import ModelError
from lmwidgets.fit.sample import Levels, Rows, Sample
from lmwidgets.memo import memoized_property
from lmwidgets.spec.coding import Coding, make_coding
from lmwidgets.spec.spec import FactorSettings, Spec
from lmwidgets.spec.terms import Term, Variable, term_label
from lmwidgets.wording import clip


@dataclass(frozen=True, eq=False)
class Factor:
    """A factor as the model sees it: merged, ordered and coded."""

    variable: Variable
    source: Levels
    settings: FactorSettings
    levels: tuple[str, ...]
    level_of: Ints  # for each of the source's levels, then -1 for a gap

    @staticmethod
    def arrange(variable: Variable, source: Levels, settings: FactorSettings) -> Factor:
        if not (settings.merged or settings.order):
            return Factor(variable, source, settings, source.labels, np.array([*range(len(source.labels)), -1]))
        renamed = {member: new for new, members in settings.merged for member in members}
        labels = [renamed.get(label, label) for label in source.labels]
        present = dict.fromkeys(labels)
        levels = tuple(dict.fromkeys([*(level for level in settings.order if level in present), *present]))
        position = {level: at for at, level in enumerate(levels)}
        return Factor(variable, source, settings, levels, np.array([*(position[label] for label in labels), -1]))

    @property
    def name(self) -> str:
        return self.variable.name

    @memoized_property
    def coding(self) -> Coding:
        return make_coding(self, self.settings.coding, self.settings.reference)

    @memoized_property
    def numbers(self) -> Floats | None:
        """The number that each level stands for; None unless each has one of its own, which a merged level has not."""
        if len(self.levels) < len(self.source.labels):
            return None
        numbers = numbers_in(self.levels) if self.source.numbers is None else self.source.numbers[self.first_member]
        if numbers is None or not np.isfinite(numbers).all() or len(np.unique(numbers)) < len(self.levels):
            return None
        return np.asarray(numbers, dtype=float)

    @memoized_property
    def counts(self) -> Ints:
        return np.bincount(self.level_of[:-1], self.source.counts).astype(np.intp)

    @memoized_property
    def first_member(self) -> Ints:
        """For each level, the first of the source's levels that belongs to it."""
        return np.unique(self.level_of[:-1], return_index=True)[1]

    @memoized_property
    def colors(self) -> Ints:
        return self.source.natural[self.first_member]

    def of(self, rows: Rows) -> Ints:
        """Each row's level, or -1."""
        return rows.once(self, lambda: self.level_of.take(rows.codes(self.variable)))


@dataclass(frozen=True, eq=False)
class Part:
    """One variable within a term."""

    variable: Variable
    factor: Factor | None
    every_level: bool = False  # a column for each level, in place of the factor's coding

    @property
    def width(self) -> int:
        if not self.factor:
            return self.variable.width
        return len(self.factor.levels) if self.every_level else len(self.factor.levels) - 1

    @property
    def matrix(self) -> Floats:
        assert self.factor
        return np.eye(self.width) if self.every_level else self.factor.coding.matrix

    @property
    def names(self) -> list[str]:
        label = self.variable.label
        if self.factor and self.every_level:
            return [f"{label}[{level}]" for level in self.factor.levels]
        if self.factor:
            return [label + suffix for suffix in self.factor.coding.suffixes]
        return self.variable.column_names


@dataclass(frozen=True, eq=False)
class Block:
    """The columns of one term. As in R, the first variable changes fastest."""

    term: Term
    parts: tuple[Part, ...]
    span: slice

    @property
    def label(self) -> str:
        return term_label(self.term) or "Intercept"

    @property
    def columns(self) -> range:
        return range(self.span.start, self.span.stop)

    @property
    def names(self) -> list[str]:
        names = self.parts[0].names if self.parts else ["Intercept"]
        for part in self.parts[1:]:
            names = [f"{earlier}:{name}" for name in part.names for earlier in names]
        return names

    def positions(self, column: int) -> tuple[int, ...]:
        """Which column of each part goes into a column of the model matrix."""
        rest, positions = column - self.span.start, []
        for part in self.parts:
            rest, at = divmod(rest, part.width)
            positions.append(at)
        return tuple(positions)


def cross(pieces: Sequence[Floats]) -> Floats:
    """All products of one line from each piece, the first piece changing fastest."""
    result = pieces[0]
    for piece in pieces[1:]:
        both = piece[:, None] * result[None]
        result = both.reshape(-1, both.shape[-1])
    return result


class Design:
    """The model matrix of a formula on a sample, as blocks of columns. The intercept is the block with no term."""

    def __init__(self, sample: Sample, spec: Spec) -> None:
        self.sample, self.intercept = sample, spec.formula.intercept
        self.intercept_columns = 1 if self.intercept else 0  # they come first
        self.factors: dict[Variable, Factor] = {}
        for variable in spec.formula.variables:
            if levels := sample.levels(variable):
                self.factors[variable] = factor = Factor.arrange(variable, levels, spec.settings(variable.name))
                if len(factor.levels) < 2:
                    raise ModelError(
                        f"'{clip(variable.label, 80)}' has only the level '{factor.levels[0]}' in the rows used, "
                        "so there is nothing to compare. Take it out of the model, or use more rows."
                    )
        self.blocks = self._lay_out(spec.formula.terms)
        self.width = self.blocks[-1].span.stop if self.blocks else 0
        self.terms = [block for block in self.blocks if block.term]
        if not self.width:
            raise ModelError("A model with no intercept needs a predictor.")
        if self.width > limits.MODEL_COLUMNS:
            widest = max(self.blocks, key=lambda block: len(block.columns))
            raise ModelError(
                f"The model has {self.width:,} columns, above the limit of {limits.MODEL_COLUMNS:,}; "
                f"{len(widest.columns):,} belong to {widest.label}. Drop a term, or merge levels."
            )

    def _lay_out(self, terms: Sequence[Term]) -> list[Block]:
        """R's rule: a factor is coded within a term if an earlier term covers the rest of that term.

        Otherwise it gets a column for every level, as does the first factor of a model with no intercept.
        """
        blocks = [Block((), (), slice(0, 1))] if self.intercept else []
        needs_constant, width = not self.intercept, len(blocks)
        # For each product of numbers, the sets of factors that it has been crossed with so far.
        spanned: dict[frozenset[Variable], list[frozenset[Variable]]] = {frozenset(): [frozenset()]}
        for term in terms:
            variables = frozenset(term)
            factors = variables.intersection(self.factors)
            earlier = spanned.setdefault(variables - factors, [])
            parts, cells, columns = [], 1, 1
            for variable in term:
                factor, every_level = self.factors.get(variable), False
                if factor:
                    margin = factors - {variable}
                    every_level = needs_constant or not any(margin <= other for other in earlier)
                    needs_constant = False
                    cells *= len(factor.levels)
                parts.append(Part(variable, factor, every_level))
                columns *= parts[-1].width
            if cells > limits.CELLS_IN_A_TERM:
                raise ModelError(
                    f"{term_label(term)} has more cells than the limit of {limits.CELLS_IN_A_TERM:,}. "
                    "Drop it, or merge levels."
                )
            earlier.append(factors)
            blocks.append(Block(term, tuple(parts), slice(width, width + columns)))
            width += columns
        return blocks

    @memoized_property
    def names(self) -> list[str]:
        names: dict[str, None] = {}
        for block in self.blocks:
            for name in block.names:
                while name in names:  # a column may itself be called "Intercept" or "a:b"
                    name += "′"
                names[name] = None
        return list(names)

    @memoized_property
    def block_of(self) -> list[Block]:
        return [block for block in self.blocks for _ in block.columns]

    @memoized_property
    def precision(self) -> Floats:
        """For each column, the rounding error of its storage, if it is used as stored and that is coarse."""
        precision = np.zeros(self.width)
        for block in self.terms:
            numeric = [part.variable for part in block.parts if not part.factor]
            if len(numeric) == 1 and numeric[0].column is not None:
                column = self.sample.table[numeric[0].column]
                if isinstance(column, Numbers) and column.precision and not self._counts_as_exact(column):
                    precision[block.span] = column.precision
        return precision

    def _counts_as_exact(self, column: Numbers) -> bool:
        """Powers and products share a column's rounding, so far from zero it would be wrong to hold it against them."""
        if column.is_whole:
            return True
        for block in self.terms:
            numeric = [part.variable for part in block.parts if not part.factor]
            if any(column.name in v.columns and (v.column is None or len(numeric) > 1) for v in numeric):
                spread = self.sample.spread(column.name)
                return abs(spread.mean) > 10 * spread.sd
        return False

    def matrix(self, rows: Rows, mixtures: Mapping[Variable, Floats] | None = None) -> Floats:
        """The model matrix, transposed. `mixtures` replaces a factor's own levels by weights on them."""
        result = np.ones((self.width, rows.count))
        for block in self.terms:
            result[block.span] = cross([self.part_values(part, rows, mixtures or {}) for part in block.parts])
        return result

    def part_values(self, part: Part, rows: Rows, mixtures: Mapping[Variable, Floats]) -> Floats:
        if not part.factor:
            return np.atleast_2d(rows.values(part.variable))
        if part.variable in mixtures:
            weights = np.atleast_2d(mixtures[part.variable])
            return (weights if part.every_level else weights @ part.matrix).T
        levels = part.factor.of(rows)
        return np.where(levels < 0, np.nan, part.matrix[levels].T)
