"""What the Python and R scripts have in common: the columns, rows and factors that a model needs."""

from __future__ import annotations

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from lmwidgets.arrays import Bools
from lmwidgets.data.column import Column, Labels, Numbers
from lmwidgets.errors import ModelError
from lmwidgets.export.layout import has_coded_part
from lmwidgets.export.literals import comment, string
from lmwidgets.fit.design import Factor, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.memo import memoized_property
from lmwidgets.spec.expression import Expr
from lmwidgets.spec.functions import learns
from lmwidgets.spec.terms import Variable, plain
from lmwidgets.stats.selection.history import search_history
from lmwidgets.wording import listing

LONG_ID = 10**15  # from here on, whole numbers have more digits than R prints or compares as labels
PRODUCT = 7  # the binding that an expression needs to stand in a product without brackets


class Script(ABC):
    """Lines that prepare a frame step by step. It is `data` until a step makes a new one."""

    def __init__(self, fit: Fit, response: Variable | None = None) -> None:
        """`response` stands in for the model's own, where that is not numbers."""
        if not fit.rank:
            raise ModelError("No coefficient of this model can be estimated, so there is no code for it.")
        self.fit, self.spec, self.table = fit, fit.spec, fit.table
        self.frame = "data"
        self.lines: list[str] = []
        self.response = response or fit.response
        self.variables = (self.response, *fit.formula.variables, *fit.formula.offsets)
        self.expressions = [variable.expr for variable in self.variables] + [*filter(None, [fit.spec.subset])]
        self.options = [name for name in (fit.spec.weights, fit.spec.cluster) if name]
        self.gaps = [name for name, _ in fit.inclusion.gaps]
        named = [name for expr in self.expressions for name in expr.columns()]
        self.names = {name: name for name in (*named, *self.options, *self.gaps)}  # what the script calls each column
        self._taken = set(fit.table.names)

    @abstractmethod
    def indicator(self, factor: Factor, level: str) -> str:
        """The arithmetic for a column that is 1 at this level and 0 elsewhere."""

    @abstractmethod
    def coded(self, factor: Factor, column: int) -> str:
        """The arithmetic for one column of a factor's coding."""

    @abstractmethod
    def measured(self, variable: Variable, column: int) -> str:
        """The arithmetic for one column of a numeric variable."""

    def new_name(self, wanted: str, suffix: str = "") -> str:
        """A name that is plain in both languages and that no column has."""
        letters = unicodedata.normalize("NFKD", wanted).encode("ascii", "ignore").decode()
        name = "_".join(re.findall(r"[A-Za-z0-9]+", letters))[:40]
        name = (name if name[:1].isalpha() else f"x{name}") + suffix
        while name in self._taken or not self.is_plain(name):
            name += "_"
        self._taken.add(name)
        return name

    @abstractmethod
    def is_plain(self, name: str) -> bool:
        """Whether a formula takes this name without quoting."""

    def header(self, name: str) -> object:
        return self.table.headers[self.table.position_of[name]]

    def operations_on(self, name: str) -> list[Expr]:
        return self._operations.get(name, [])

    @memoized_property
    def _operations(self) -> dict[str, list[Expr]]:
        """For each column, the operations that have it anywhere among their operands."""
        operations: dict[str, list[Expr]] = {}
        for node in (node for expr in self.expressions for node in expr.walk() if node.args):
            for name in node.columns():
                operations.setdefault(name, []).append(node)
        return operations

    def largest(self, column: Numbers) -> float:
        return max(-float(np.fmin.reduce(column.stored)), float(np.fmax.reduce(column.stored)))

    def is_factor(self, name: str) -> bool:
        return any(factor.variable.column == name for factor in self.fit.design.factors.values())

    def is_identifier(self, name: str) -> bool:
        """Whether the column's values must be told apart exactly: as levels, as clusters or by == and the like."""
        is_matched = any(_matches(node, name) for node in self.operations_on(name))
        return is_matched or self.is_factor(name) or name == self.spec.cluster

    def refuse_arithmetic(self, name: str) -> None:
        """For long IDs, which a script holds in a form that is no good as a number."""
        is_operand = any(
            plain(name).expr in node.args and node.op not in ("factor", "is.na") and not _matches(node, name)
            for node in self.operations_on(name)
        )
        is_term = isinstance(self.table[name], Numbers) and plain(name).expr in self.expressions
        if is_operand or is_term or name == self.spec.weights:
            raise ModelError(
                f"'{name}' serves both as an ID and as a number, and its values are too long for a script to keep "
                "them apart as numbers. Give each use a column of its own."
            )

    def kept_rows(self) -> Bools | None:
        """The rows that neither a mask nor an exclusion takes away, or None if that is all of them."""
        if self.spec.mask is None and not self.spec.excluded:
            return None
        keep = ~self.spec.excluded.mask(self.table.length)
        if self.spec.mask is not None:
            keep &= self.spec.mask.mask(self.table.length)
        return None if keep.all() else keep

    def must_drop_gaps(self) -> bool:
        """Whether incomplete rows must go before the fit, which would drop them too late or not at all."""
        expressions = [variable.expr for variable in self.variables]
        hides_gaps = any(node.op in ("is.na", "in", "or", "and") for expr in expressions for node in expr.walk())
        outside = set(self.gaps) - set(self.fit.formula.columns)
        return bool(self.gaps and (any(map(learns, expressions)) or hides_gaps or outside or self.spec.cluster))

    def factor_column(self, factor: Factor) -> str:
        """Where to keep a rearranged factor: in its own column, unless something else reads that."""
        name = factor.variable.column
        others = [column for other in self.variables if other != factor.variable for column in other.columns]
        if name is None or name in others or name in self.options:
            return self.new_name(factor.name, "_factor")
        return self.names[name]

    def is_coded(self, factor: Factor) -> bool:
        return has_coded_part(self.fit, factor)

    def reference_in_place(self, factor: Factor) -> list[str]:
        """The levels, with the reference where both languages expect it: last for sum coding, and otherwise first."""
        levels = list(factor.levels)
        if not self.is_coded(factor):
            return levels
        coding = factor.coding
        if coding.reference is not None and coding.usual_reference is not None:
            levels.insert(coding.usual_reference, levels.pop(coding.reference))
        return levels

    def members(self, factor: Factor, levels: Sequence[str]) -> list[tuple[int, str]]:
        """Each level of the column before merging, by position, with the level that it becomes."""
        rank = {level: at for at, level in enumerate(levels)}
        pairs = [(at, factor.levels[level]) for at, level in enumerate(factor.level_of[:-1])]
        return sorted(pairs, key=lambda pair: rank[pair[1]])

    def needs_labels(self, factor: Factor) -> bool:
        """Whether the levels are called otherwise than the values in the script's column."""
        source = self.column_of(factor)
        return bool(factor.settings.merged) or (isinstance(source, Numbers) and source.unit == "date")

    def text_column(self, factor: Factor) -> Labels | None:
        source = self.column_of(factor)
        return source if isinstance(source, Labels) and not source.is_boolean else None

    def column_of(self, factor: Factor) -> Column | None:
        return None if factor.variable.column is None else self.table[factor.variable.column]

    def matrix_columns(self) -> Iterator[tuple[str, str]]:
        """The name and the arithmetic of each column that has an estimate, but for the intercept."""
        design = self.fit.design
        for column in self.fit.decomposition.kept.tolist():
            block = design.block_of[column]
            if pieces := [self._piece(*pair) for pair in zip(block.parts, block.positions(column), strict=True)]:
                yield design.names[column], " * ".join(pieces)

    def _piece(self, part: Part, at: int) -> str:
        factor = part.factor
        if not factor:
            return self.measured(part.variable, at)
        if part.every_level:
            return self.indicator(factor, factor.levels[at])
        if factor.coding.name == "treatment":
            reference = factor.coding.reference or 0
            return self.indicator(factor, factor.levels[at if at < reference else at + 1])
        return self.coded(factor, at)

    def history(self) -> list[str]:
        """A comment on any search behind the terms, which the script does not run again."""
        return comment(" ".join(search_history(self.spec)))

    def note_aliased(self) -> None:
        if aliased := [string(self.fit.design.names[column]) for column in self.fit.decomposition.aliased]:
            self.lines.append(f"# Aliased, and so left out: {listing(aliased, 4)}.")


def _matches(node: Expr, name: str) -> bool:
    """Whether it tests the column for equality with constants."""
    return node.op in ("==", "!=", "in") and plain(name).expr in node.args and node.columns() == (name,)


def inner(variable: Variable) -> Expr:
    """A variable without the factor() around it."""
    return variable.expr.args[0] if variable.expr.op == "factor" else variable.expr
