"""The rows that a model uses, and the values of variables on any rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats, Index, Ints
from lmwidgets.data.column import Column, Labels, Numbers, too_many_levels
from lmwidgets.data.missing_codes import MissingCode, find_missing_code, is_code
from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.data.usability import identifies_rows
from lmwidgets.errors import ModelError
from lmwidgets.memo import Memo, memoized_property
from lmwidgets.spec.evaluate import Evaluator, Source
from lmwidgets.spec.terms import Variable
from lmwidgets.spec.tree import LOGICAL, Expr, without_factor
from lmwidgets.work import checkpoint

T = TypeVar("T")

CHUNK = 2**15  # a few columns of this many rows stay in the processor's cache
_PROBE = 2000  # enough rows for the quantiles of a rough picture
_FEW_LEVELS = 8  # up to here, a comparison for each level is quicker than bincount, which widens codes to 64 bits


@dataclass(frozen=True, eq=False)
class Levels:
    """The levels of a factor that have rows, in their natural order."""

    labels: tuple[str, ...]
    counts: Ints
    natural: Ints  # positions among all of the column's levels, which keeps colours still
    numbers: Floats | None


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float
    low: float
    high: float


class Sample(Memo):
    """A set of rows with their weights, and what has been learned about variables on them."""

    def __init__(self, table: Table, included: RowSet | None, weights: str | None) -> None:
        self.table, self.included, self.weights = table, included, weights
        self.key = (included, weights)
        self.positions = None if included is None else included.positions()
        self.n = table.length if included is None else included.count
        self.learned: dict[Expr, Any] = {}
        self._missing_codes: dict[str, MissingCode | None] = {}

    @staticmethod
    def of(table: Table, included: RowSet | None, weights: str | None = None) -> Sample:
        size = 8 * included.count if included else 0
        return table.cached(("sample", included, weights), lambda: Sample(table, included, weights), lambda _: size)

    def rows(self, part: Index = slice(None)) -> Rows:
        """Some of the sample's rows, counted within the sample."""
        return Rows(self, self.table, part if self.positions is None else self.positions[part])

    def rows_at(self, positions: Ints) -> Rows:
        """Rows of the table, in the sample or not."""
        return Rows(self, self.table, positions)

    def chunks(self, size: int = CHUNK, starts: range | None = None) -> Iterator[Rows]:
        """All of the rows, or only the chunks that begin at `starts`."""
        for start in range(0, self.n, size) if starts is None else starts:
            checkpoint()
            yield self.rows(slice(start, start + size))

    def gather(self, values: Callable[[Rows], Any], size: int = CHUNK) -> Any:
        """`values` for every row, along the last axis, without holding their ingredients all at once."""
        result, at = None, 0
        for rows in self.chunks(size):
            piece = values(rows)
            if result is None:
                result = np.empty((*piece.shape[:-1], self.n), piece.dtype)
            result[..., at : at + rows.count] = piece
            at += rows.count
        return result

    @memoized_property
    def probe(self) -> Index:
        """A fixed random sample of the rows, for rough pictures and for choosing where to draw curves."""
        if self.n <= _PROBE:
            return slice(None)
        return np.unique(np.random.default_rng(0).integers(self.n, size=_PROBE))

    def spread(self, name: str) -> Spread:
        """The plain, unweighted summary of a numeric column."""
        return self.once(name, lambda: self._spread(name))

    def _spread(self, name: str) -> Spread:
        # Sums of squares about one of the values, which loses no digits to a far origin.
        centre = float(self.rows(slice(1)).numbers(name)[0])
        total, squares, low, high = 0.0, 0.0, np.inf, -np.inf
        for rows in self.chunks():
            values = rows.numbers(name)
            shifted = values - centre
            total, squares = total + shifted.sum(), squares + np.einsum("i,i", shifted, shifted)
            low, high = min(low, values.min()), max(high, values.max())
        sd = (max(squares - total**2 / self.n, 0) / max(self.n - 1, 1)) ** 0.5
        return Spread(float(centre + total / self.n), float(sd), float(low), float(high))

    def missing_code(self, name: str) -> MissingCode | None:
        """A value of a numeric column that looks like a code for "missing", such as −999, and its count of rows."""
        if name not in self._missing_codes:
            self._missing_codes[name] = self._find_missing_code(name)
        return self._missing_codes[name]

    def _find_missing_code(self, name: str) -> MissingCode | None:
        column = self.table[name]
        if not isinstance(column, Numbers) or column.unit != "number":
            return None
        spread = self.spread(name)
        if not (is_code(spread.low) or is_code(spread.high)):
            return None
        return find_missing_code(self.rows().numbers(name), spread.low, spread.high)

    def levels(self, variable: Variable) -> Levels | None:
        """A factor's levels, or None for a numeric variable. The first call checks the variable's values."""
        return self.once(variable, lambda: self._examine(variable))

    def _examine(self, variable: Variable) -> Levels | None:
        index = slice(None) if self.positions is None else self.positions
        for name in variable.columns:
            self._check_finite(name, index)
        if variable.column is None:
            return self._levels_of_expression(variable, index)
        return self._levels_of_column(variable, self.table[variable.column], index)

    def _levels_of_expression(self, variable: Variable, index: Index) -> Levels | None:
        evaluator = Evaluator(self.table, index, self.learned, strict=True)
        if variable.is_basis:
            evaluator.check_basis(variable.expr)
            return None
        values = evaluator(variable.expr)
        if without_factor(variable.expr).op in LOGICAL:
            labels = Labels(variable.label, values.astype(np.int8), ("False", "True"), np.array([0.0, 1.0]))
        elif variable.expr.op == "factor":
            labels = Numbers(variable.label, values).labels
        else:
            return None
        return _present(labels, labels.codes)

    def _levels_of_column(self, variable: Variable, column: Column, index: Index) -> Levels | None:
        is_bare = variable.expr.op == "column"  # factor() around it says that it is meant as one
        if isinstance(column, Numbers) and is_bare:
            return None
        if isinstance(column, Labels) and column.problem and is_bare:
            raise ModelError(column.problem)
        levels = _present(column.labels, column.labels.codes[index])
        if is_bare and identifies_rows(len(levels.labels), self.n):
            raise ModelError(
                f"'{column.name}' has {len(levels.labels):,} different values in {self.n:,} rows, so it looks like an "
                f"ID or free text. Leave it out, or write factor({variable.text}) if it really is a factor."
            )
        return levels

    def _check_finite(self, name: str, index: Index) -> None:
        column = self.table[name]
        if isinstance(column, Numbers) and not column.is_bounded:
            bad = np.abs(column.take(index)) > limits.LARGEST_VALUE
            if bad.any():
                row = self.table.index[index][bad.argmax()]
                raise ModelError(
                    f"'{name}' is infinite, or beyond ±{limits.LARGEST_VALUE:g}, in {int(bad.sum()):,} of the rows, "
                    f"first in row {row}. Mend those values, set them to missing, or exclude the rows."
                )


def _present(labels: Labels, codes: Ints) -> Levels:
    """The levels that occur among `codes`."""
    size = len(labels.levels)
    counts = np.zeros(size, dtype=np.intp)
    for at in range(0, len(codes), 8 * CHUNK):
        part = codes[at : at + 8 * CHUNK]
        if size <= _FEW_LEVELS:
            counts += [np.count_nonzero(part == code) for code in range(size)]
        else:
            counts += np.bincount(part, minlength=size)
    natural = np.flatnonzero(counts)
    if len(natural) > limits.LEVELS:
        raise too_many_levels(labels.name)
    numbers = None if labels.numbers is None else labels.numbers[natural]
    return Levels(tuple(labels.levels[at] for at in natural), counts[natural], natural, numbers)


class Rows(Memo):
    """Some rows, of the model's table or of new data. It remembers what was computed on them, so keep it briefly."""

    def __init__(self, sample: Sample, source: Source, index: Index, length: int | None = None) -> None:
        self.sample, self.source, self.index = sample, source, index
        self._length = sample.table.length if length is None else length
        self.count = len(range(self._length)[index]) if isinstance(index, slice) else len(index)
        self._evaluate = Evaluator(source, index, sample.learned)

    @memoized_property
    def positions(self) -> Ints:
        return np.arange(*self.index.indices(self._length)) if isinstance(self.index, slice) else self.index

    def pieces(self, size: int) -> Iterator[Rows]:
        if self.count <= size:
            yield self
            return
        for at in range(0, self.count, size):
            checkpoint()
            yield Rows(self.sample, self.source, self.positions[at : at + size], self._length)

    def numbers(self, name: str) -> Floats:
        return self.once(name, lambda: self._evaluate.numbers(name))

    def evaluate(self, expr: Expr) -> Floats:
        return self.numbers(expr.value) if expr.op == "column" else self._evaluate(expr)

    def values(self, variable: Variable) -> Floats:
        """A numeric variable: one value a row, or for a basis one row of values for each of its columns."""
        return self.once(variable, lambda: self.evaluate(variable.expr))

    @property
    def weights(self) -> Floats | None:
        return None if self.sample.weights is None else self.numbers(self.sample.weights)

    def codes(self, variable: Variable) -> Ints:
        """Each row's position among the sample's levels, or -1 for a gap or a level that the sample lacks."""
        return self.once((variable, "codes"), lambda: self._codes(variable))

    def _codes(self, variable: Variable) -> Ints:
        levels = self.sample.levels(variable)
        assert levels is not None
        if variable.column is None:
            assert levels.numbers is not None
            values = self.values(variable)
            nearest = np.searchsorted(levels.numbers, values).clip(max=len(levels.numbers) - 1)
            return np.where(levels.numbers[nearest] == values, nearest, -1)
        labels = self.source[variable.column].labels
        codes = labels.codes[self.index]
        if labels.levels == levels.labels:
            return codes
        position = {label: at for at, label in enumerate(levels.labels)}
        recode = [position.get(label, -1) for label in labels.levels]
        return np.array([*recode, -1], dtype=np.int16).take(codes)  # a gap's code, -1, takes the last entry

    def holding(self, numbers: Mapping[str, Any]) -> Rows:
        """The same rows with some numeric columns set to other values."""
        return Rows(self.sample, _Held(self, numbers), slice(None), self.count) if numbers else self


class _Held:
    """The columns of some rows, with `numbers` in place of their own."""

    def __init__(self, rows: Rows, numbers: Mapping[str, Any]) -> None:
        self.rows, self.numbers = rows, numbers

    def __getitem__(self, name: str) -> Column:
        column = self.rows.source[name]
        if isinstance(column, Numbers) and name in self.numbers:
            return column.with_values(np.broadcast_to(self.numbers[name], self.rows.count))
        return self.rows.once((name, "column"), lambda: column.at(self.rows.index))
