"""What the Python and R scripts have in common: the columns, rows and factors that a model needs."""

from __future__ import annotations

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from lmwidgets.arrays import Bools
from lmwidgets.data.column import Labels, Numbers
from lmwidgets.errors import ModelError
from lmwidgets.export.layout import uses
from lmwidgets.export.literals import string
from lmwidgets.fit.design import Factor, Part
from lmwidgets.fit.fit import Fit
from lmwidgets.spec.expression import LEARNED, Expr
from lmwidgets.spec.terms import Variable
from lmwidgets.wording import listing

# Past this, patsy and R lose digits in their polynomial contrasts.
POLY_LEVELS = 12


class Script(ABC):
    """Lines that prepare a frame step by step. It is `data` until a step makes a new one."""

    def __init__(self, fit: Fit) -> None:
        if not fit.rank:
            raise ModelError("No coefficient of this model can be estimated, so there is no code for it.")
        self.fit, self.spec, self.table = fit, fit.spec, fit.table
        self.frame = "data"
        self.lines: list[str] = []
        self.variables = (fit.response, *fit.formula.variables)
        self.expressions = [variable.expr for variable in self.variables] + [*filter(None, [fit.spec.subset])]
        self.options = [name for name in (fit.spec.weights, fit.spec.cluster) if name]
        self.gaps = [name for name, _ in fit.inclusion.gaps]
        named = [name for expr in self.expressions for name in expr.columns()]
        self.names = {name: name for name in (*named, *self.options, *self.gaps)}  # what the script calls each column
        self._taken = set(fit.table.names)

    @abstractmethod
    def indicator(self, factor: Factor, level: str) -> str: ...

    @abstractmethod
    def coded(self, factor: Factor, column: int) -> str: ...

    @abstractmethod
    def measured(self, variable: Variable, column: int) -> str: ...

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
    def is_plain(self, name: str) -> bool: ...

    def header(self, name: str) -> object:
        return self.table.headers[self.table.position_of[name]]

    def operations_on(self, name: str) -> Iterator[Expr]:
        return (node for expr in self.expressions for node in expr.walk() if node.args and name in node.columns())

    def largest(self, column: Numbers) -> float:
        return max(-float(np.fmin.reduce(column.stored)), float(np.fmax.reduce(column.stored)))

    def kept_by_position(self) -> Bools | None:
        if self.spec.mask is None and not self.spec.excluded:
            return None
        keep = ~self.spec.excluded.mask(self.table.length)
        if self.spec.mask is not None:
            keep &= self.spec.mask.mask(self.table.length)
        return None if keep.all() else keep

    def must_drop_gaps(self) -> bool:
        """Whether incomplete rows must go before the fit, which would drop them too late or not at all."""
        learns = any(
            node.op in (*LEARNED, "is.na", "in", "or", "and") for v in self.variables for node in v.expr.walk()
        )
        outside = set(self.gaps) - set(self.fit.formula.columns)
        return bool(self.gaps and (learns or outside or self.spec.cluster))

    def factor_column(self, factor: Factor) -> str:
        """Where to keep a rearranged factor: in its own column, unless something else reads that."""
        name = factor.variable.column
        others = [column for other in self.variables if other != factor.variable for column in other.columns]
        if name is None or name in others or name in self.options:
            return self.new_name(factor.name, "_factor")
        return self.names[name]

    def is_coded(self, factor: Factor) -> bool:
        return False in uses(self.fit, factor)

    def reference_in_place(self, factor: Factor) -> list[str]:
        """The levels, with the reference where both languages expect it: last for sum coding, and otherwise first."""
        levels = list(factor.levels)
        if self.is_coded(factor) and (at := factor.coding.reference) is not None:
            levels.insert(len(levels) - 1 if factor.coding.name == "sum" else 0, levels.pop(at))
        return levels

    def members(self, factor: Factor, levels: Sequence[str]) -> list[tuple[int, str]]:
        """Each level of the column before merging, by position, with the level that it becomes."""
        rank = {level: at for at, level in enumerate(levels)}
        pairs = [(at, factor.levels[level]) for at, level in enumerate(factor.level_of[:-1])]
        return sorted(pairs, key=lambda pair: rank[pair[1]])

    def needs_labels(self, factor: Factor) -> bool:
        """Whether the levels are called otherwise than the values in the script's column."""
        column = self.table[factor.variable.column] if factor.variable.column is not None else None
        return bool(factor.settings.merged) or (isinstance(column, Numbers) and column.unit == "date")

    def text_column(self, factor: Factor) -> Labels | None:
        column = self.table[factor.variable.column] if factor.variable.column is not None else None
        return column if isinstance(column, Labels) and not column.is_boolean else None

    def matrix_columns(self) -> Iterator[tuple[str, str]]:
        """The name and the arithmetic of each column that has an estimate, but for the intercept."""
        design = self.fit.design
        for column in self.fit.solution.kept.tolist():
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
            return self.indicator(factor, factor.levels[at + (at >= (factor.coding.reference or 0))])
        return self.coded(factor, at)

    def note_aliased(self) -> None:
        if aliased := [string(self.fit.design.names[column]) for column in self.fit.solution.aliased]:
            self.lines.append(f"# Aliased, and so left out: {listing(aliased, 4)}.")


def inner(variable: Variable) -> Expr:
    """A variable without the factor() around it."""
    return variable.expr.args[0] if variable.expr.op == "factor" else variable.expr
