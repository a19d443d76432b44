"""A fitted model: what the tables, plots and exports take."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from lmwidgets.arrays import Bools, Floats, row_norms, triangle
from lmwidgets.data.column import Labels
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError, unknown
from lmwidgets.fit.compress import compressed
from lmwidgets.fit.design import Block, Design
from lmwidgets.fit.inclusion import included_rows
from lmwidgets.fit.leverage import SquaredNorms
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.orthonormal import Orthonormal
from lmwidgets.fit.robust import sandwich
from lmwidgets.fit.sample import CHUNK, Rows, Sample
from lmwidgets.fit.satterthwaite import Satterthwaite
from lmwidgets.fit.solve import solve
from lmwidgets.fit.wald import JointTest, independent_hypotheses
from lmwidgets.memo import memoized_property
from lmwidgets.spec.formula import parse_terms
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import term_text

T = TypeVar("T")

_NO_VARIATION = 1e-9  # a robust error this far below the classical one is rounding error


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
        self.sandwich = sandwich(self) if self.is_robust and self.rss else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Fit, (self.table, self.spec)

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
        return self.inverse @ self.sandwich.root if self.sandwich else self.sigma * self.inverse

    def combine(self, combinations: Floats) -> tuple[Floats, Floats]:
        """The estimate and standard error of each row's combination of coefficients; NaN if it cannot be estimated."""
        known = np.where(self.solution.can_estimate(combinations), 1.0, np.nan)
        return combinations @ self.beta * known, self.std_error(combinations) * known

    def std_error(self, combinations: Floats) -> Floats:
        """With aliased coefficients taken as zero. NaN where `has_error` is false."""
        errors = row_norms(combinations @ self.root)
        return np.where(self.has_error(combinations), errors, np.nan) if self.sandwich else errors

    def has_error(self, combinations: Floats) -> Bools:
        """Whether the residuals can show how much each combination varies. If not, `why_no_error` says why."""
        if not self.sandwich:
            return np.ones(len(combinations), dtype=bool)
        return self._is_informed(combinations @ self.inverse)

    def _is_informed(self, directions: Floats) -> Bools:
        assert self.sandwich
        sizes, tolerance = row_norms(directions), min(100 * self.leverage_tolerance, 1e-3)
        is_free = row_norms(directions @ self.sandwich.pinned) <= tolerance * sizes
        return is_free & (row_norms(directions @ self.sandwich.root) >= _NO_VARIATION * self.sigma * sizes)

    @property
    def why_no_error(self) -> str:
        """A sentence for an estimate that has no standard error or no test."""
        if not self.df_resid:
            return "There are as many coefficients as rows, so the fit is exact and nothing can be tested."
        if not self.sandwich:
            return "The fit is perfect, to rounding error, so there are no tests."
        unit = f"cluster of {self.spec.cluster}" if self.spec.cluster else "row"
        if self.sandwich.pinned.size:
            return (
                f"What rests on a single {unit}, or on rows that are fitted exactly, has no robust error or test: "
                "the residuals cannot show how much it would vary."
            )
        return f"What does not vary from one {unit} to the next has no robust error or test."

    @property
    def has_own_df(self) -> bool:
        """Whether tests have other degrees of freedom than the residual ones, so that tables must show them."""
        return bool(self.sandwich and self.sandwich.clusters)

    def df(self, combinations: Floats) -> float | Floats:
        """The degrees of freedom of each combination's t test; one number if they are the same for all."""
        if not self.sandwich:
            return self.df_resid
        if not isinstance(self.sandwich.df, Satterthwaite):
            return self.sandwich.df
        directions, result = combinations @ self.inverse, np.full(len(combinations), np.nan)
        is_tested = self._is_informed(directions) & directions.any(axis=1)
        if is_tested.any():
            result[is_tested] = self.sandwich.df.df(directions[is_tested])
        return result

    def joint_test(self, combinations: Floats, values: Floats | None = None) -> JointTest:
        """Of the hypothesis that each row's combination of coefficients equals its value, which by default is zero."""
        combinations, values = independent_hypotheses(
            combinations, np.zeros(len(combinations)) if values is None else values
        )
        if not self.solution.can_estimate(combinations).all():
            return JointTest(len(values), reason="The data cannot determine it, because of an aliased column.")
        directions, upper = np.linalg.qr((combinations @ self.inverse).T)
        return self.wald(directions, np.linalg.solve(upper.T, combinations @ self.beta - values))

    def wald(self, directions: Floats, effects: Floats | None = None) -> JointTest:
        """The test that `effects`, by default Q'y along some orthonormal `directions`, have mean zero."""
        effects = self.solution.effects @ directions if effects is None else effects
        df = len(effects)
        if not df:
            return JointTest(0, reason="There is nothing to test: it adds no column that can be estimated.")
        if not self.rss:
            return JointTest(df, reason=self.why_no_error)
        if not self.sandwich:
            return JointTest(df, float(effects @ effects / df / self.sigma**2), self.df_resid)
        if not self._is_informed(directions.T).all():
            return JointTest(df, reason=self.why_no_error)
        too_few = f"{self.sandwich.clusters:,} clusters are too few to test {df:,} coefficients together."
        root = triangle(self.sandwich.root.T @ directions)
        if len(root) < df or np.abs(root.diagonal()).min() < _NO_VARIATION * self.sigma:
            return JointTest(df, reason=too_few if self.sandwich.clusters else self.why_no_error)
        standard = np.linalg.solve(root.T, effects)
        f, approximation = float(standard @ standard / df), self.sandwich.df
        if not isinstance(approximation, Satterthwaite):
            return JointTest(df, f, approximation)
        if not approximation.can_afford(df):
            return JointTest(df, reason=f"A CR2 test of {df:,} coefficients is above the limit. HC1 errors give one.")
        # Hotelling's T², with the degrees of freedom that match the covariance's own variation.
        wishart_df = approximation.joint_df(directions)
        df_resid = wishart_df - df + 1
        return JointTest(df, f * df_resid / wishart_df, df_resid) if df_resid > 0 else JointTest(df, reason=too_few)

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

    @property
    def leverage_tolerance(self) -> float:
        """How near to 1 a leverage must be to count as 1. Rounding grows with the design's condition."""
        return min(max(1e-9, 2e-15 * self.solution.condition), 1e-3)

    def leverage(self, rows: Rows) -> Floats:
        def compute() -> Floats:
            leverage = self._squared_norms(rows)
            if rows.weights is not None:
                leverage *= rows.weights
            return np.where(np.abs(leverage - 1) < self.leverage_tolerance, 1.0, leverage)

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
