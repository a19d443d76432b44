"""A fitted model: what the tables, plots and exports take."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from lmwidgets.arrays import Floats, row_norms
from lmwidgets.data.column import Labels
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.compress import compressed
from lmwidgets.fit.design import Block, Design
from lmwidgets.fit.inclusion import included_rows
from lmwidgets.fit.leverage import SquaredNorms
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.orthonormal import Orthonormal
from lmwidgets.fit.robust import effects_root
from lmwidgets.fit.sample import CHUNK, Rows, Sample
from lmwidgets.fit.solve import solve
from lmwidgets.memo import memoized_property
from lmwidgets.spec.formula import parse_terms
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import term_text

T = TypeVar("T")


class Fit:
    def __init__(self, table: Table, spec: Spec) -> None:
        self.table, self.spec, self.formula = table, spec, spec.formula
        self.response = spec.formula.response
        if spec.subset is None and spec.mask is None:
            for variable in spec.formula.variables:
                if variable.column is not None:
                    table.refuse_free_text(variable.column)
        self.inclusion = included_rows(table, spec)
        self.sample = Sample.of(table, self.inclusion.rows, spec.weights)
        self._check_response()
        self.design = Design(self.sample, spec)
        # A logical response counts as numbers, so the cache must not take it for the factor of the same name.
        is_logical = self.sample.levels(self.response) is not None
        response = replace(self.response, key=f"+{self.response.key}") if is_logical else self.response
        with np.errstate(over="ignore", invalid="ignore"):
            matrix = compressed(self.design, response).columns(self.design, response)
        self._check_sizes(np.abs(matrix).max(axis=0))
        if np.linalg.norm(matrix[self.formula.intercept :, -1]) <= 1e-15 * abs(matrix[0, -1]):
            raise ModelError(f"The response '{self.response.label}' is constant in the rows used: nothing to explain.")
        self.solution = solve(matrix, self.design.precision)
        self.n, self.rank, self.rss = self.sample.n, self.solution.rank, self.solution.rss
        self.df_resid = self.n - self.rank
        self.sigma = math.sqrt(self.rss / self.df_resid) if self.df_resid else math.nan
        self.beta = self.solution.coefficients
        self.is_robust = spec.cov != "classical"
        self._memo: dict[Hashable, Any] = {}
        # The covariance of Q'y is effects_root @ effects_root.T.
        self.effects_root = effects_root(self) if self.is_robust and self.rss else None

    def _check_response(self) -> None:
        expr = self.response.expr
        column = self.table[expr.value] if expr.op == "column" else None
        if isinstance(column, Labels) and column.problem:
            raise ModelError(column.problem)
        if expr.op in ("factor", "poly") or (isinstance(column, Labels) and not column.is_boolean):
            raise ModelError(f"The response must be one column of numbers, but '{self.response.label}' is not.")
        self.sample.levels(self.response)

    def _check_sizes(self, sizes: Floats) -> None:
        if not sizes.max() < 1e150:
            raise ModelError("The products in this model are too large to square. Rescale the columns.")
        if sizes.min() < 1e-140 and (tiny := (sizes > 0) & (sizes < 1e-140)).any():
            name = [*self.design.names, self.response.label][tiny.argmax()]
            raise ModelError(f"The values of {name} are too small to square. Rescale them.")

    def refit(self, spec: Spec) -> Fit:
        return Fit(self.table, spec)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep a small result for as long as the fit lives."""
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]

    def has_rows_of(self, other: Fit) -> bool:
        return self.table is other.table and self.inclusion.rows == other.inclusion.rows

    @memoized_property
    def estimates(self) -> Floats:
        """The coefficients, NaN where aliased."""
        estimates = self.beta.copy()
        if self.rank < len(estimates):
            estimates[self.solution.aliased] = np.nan
        return estimates

    @memoized_property
    def inverse(self) -> Floats:
        """R⁻¹ with a row for every column: X @ inverse is orthonormal under the weights."""
        if self.rank == self.design.width:
            return self.solution.inverse
        inverse = np.zeros((self.design.width, self.rank))
        inverse[self.solution.kept] = self.solution.inverse
        return inverse

    @memoized_property
    def root(self) -> Floats:
        """The covariance of the coefficients is root @ root.T."""
        return self.sigma * self.inverse if self.effects_root is None else self.inverse @ self.effects_root

    def combine(self, combinations: Floats) -> tuple[Floats, Floats]:
        """The estimate and standard error of each row's combination of coefficients; NaN if it cannot be estimated."""
        known = np.where(self.solution.can_estimate(combinations), 1.0, np.nan)
        return combinations @ self.beta * known, row_norms(combinations @ self.root) * known

    @memoized_property
    def _fitted(self) -> Linear:
        return Linear(self.design, self.beta)

    @memoized_property
    def orthonormal(self) -> Orthonormal:
        return Orthonormal(self.design, self.inverse, self.solution.condition)

    @memoized_property
    def _squared_norms(self) -> SquaredNorms:
        return SquaredNorms(self.design, self.inverse, self.n)

    @property
    def chunk(self) -> int:
        """How many rows to take at once when each needs a value for every column."""
        return min(CHUNK, max(256, 2**19 // self.design.width))

    def observed(self, rows: Rows) -> Floats:
        return rows.values(self.response)

    def fitted(self, rows: Rows) -> Floats:
        return self._fitted(rows)[0]

    def residuals(self, rows: Rows) -> Floats:
        return rows.once((self, "residuals"), lambda: self.observed(rows) - self.fitted(rows))

    def leverage(self, rows: Rows) -> Floats:
        def compute() -> Floats:
            leverage = self._squared_norms(rows)
            if rows.weights is not None:
                leverage *= rows.weights
            rounding = min(max(1e-9, 2e-15 * self.solution.condition), 1e-3)
            return np.where(np.abs(leverage - 1) < rounding, 1.0, leverage)

        return rows.once((self, "leverage"), compute)

    def block(self, term: object) -> Block:
        """The term that a user means, however it is spelled."""
        blocks, term = self.design.terms, str(term)
        for block in blocks:
            if term in (block.label, term_text(block.term)):
                return block
        for block in blocks:
            if len(block.term) == 1 and term == block.term[0].name:
                return block
        try:
            wanted = [set(each) for each in parse_terms(term, self.table, self.formula)]
        except ModelError:
            wanted = []
        for block in blocks:
            if wanted == [set(block.term)]:
                return block
        raise unknown("term", term, (block.label for block in blocks), " in the model")

    def column(self, coefficient: object) -> int:
        """The position of the coefficient that a user means."""
        names = self.design.names
        if str(coefficient) in names:
            return names.index(str(coefficient))
        try:
            [position] = self.block(coefficient).columns
        except ValueError:
            raise unknown("coefficient", coefficient, names) from None
        return position
