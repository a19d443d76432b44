"""What a fit is, whatever its kind: all that the tables, plots and exports may ask of one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from scipy import special

from lmwidgets.arrays import Bools, Floats, Ints, row_norms
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.cases import Cases
from lmwidgets.fit.clusters import cluster_codes
from lmwidgets.fit.covariance import Covariance, JointTest, Sandwich, independent_hypotheses
from lmwidgets.fit.design import Block, Design
from lmwidgets.fit.held_out import Predicted, Units, by_refitting
from lmwidgets.fit.inclusion import included_rows
from lmwidgets.fit.leverage import SquaredNorms
from lmwidgets.fit.linear import Linear
from lmwidgets.fit.link import IDENTITY, Link
from lmwidgets.fit.lookup import block_named, column_named
from lmwidgets.fit.measures import COMMON_MEASURES, Measure
from lmwidgets.fit.orthonormal import Orthonormal
from lmwidgets.fit.response_words import ResponseWords
from lmwidgets.fit.robust import sandwich
from lmwidgets.fit.row_estimates import PredictionRequest, RowEstimates
from lmwidgets.fit.sample import CHUNK, Rows, Sample
from lmwidgets.fit.solve import Decomposition
from lmwidgets.fit.sub_models import SubModels
from lmwidgets.fit.term_tests import Anova, NestedTest, TermHypothesis
from lmwidgets.memo import Memo, memoized_property, without_memos
from lmwidgets.spec.evaluate import UndefinedError
from lmwidgets.spec.spec import Spec
from lmwidgets.spec.terms import Term

ResidualKind = Literal["response", "working", "pearson"]

_ELEMENTS_AT_ONCE = 2**19  # 4 MB, which stays near the processor


class Estimation(NamedTuple):
    """What a kind of model finds. Every kind ends in a weighted regression, whose X = QR is `decomposition`."""

    decomposition: Decomposition
    coefficients: Floats  # with zeros for aliased columns
    effects: Floats  # R times the coefficients
    covariance: Covariance  # the model's own; a robust one is made from it


class Fit(Memo, ResponseWords, ABC):
    """A kind of model writes the abstract methods, and overrides those beside them where the default is not its way."""

    link: Link = IDENTITY
    MEASURES: ClassVar[Mapping[str, Measure]] = COMMON_MEASURES
    HEADLINE: ClassVar[tuple[str, ...]] = ("n", "aic")  # the measures in the header
    COMPARED: ClassVar[tuple[str, ...]] = ("n", "df_resid")  # those beside the criteria in a comparison

    def __init__(self, table: Table, spec: Spec) -> None:
        self.table, self.spec, self.formula = table, spec, spec.formula
        self.response, self.is_robust = spec.formula.response, spec.cov != "classical"
        if spec.subset is None and spec.mask is None:
            for variable in spec.formula.variables:
                if variable.column is not None:
                    table.refuse_free_text(variable.column)
        self.inclusion = included_rows(table, spec)
        self.sample = Sample.of(table, self.inclusion.rows, spec.weights)
        self.n = self.sample.n
        self.check_response()
        self._check_offsets()
        self.design = Design(self.sample, spec)
        self.decomposition, self.coefficients, self.effects, self.covariance = self.estimate()
        self.rank = self.decomposition.rank
        self.df_resid = self.n - self.rank
        self.is_exact = not self.covariance.scale > 0  # no residual is left, so nothing can be tested
        if self.is_robust and not self.is_exact:
            self.covariance = sandwich(self)

    def _check_offsets(self) -> None:
        for offset in self.formula.offsets:
            try:
                self.sample.levels(offset)
            except UndefinedError as error:
                raise error.in_an_offset() from None
            self.sample.rows(slice(1)).values(offset)  # refuses labels

    # What makes a kind of model

    @abstractmethod
    def check_response(self) -> None:
        """Raise a ModelError if this kind of model cannot have the response."""

    @abstractmethod
    def estimate(self) -> Estimation: ...

    @abstractmethod
    def residuals(self, rows: Rows, kind: ResidualKind = "working") -> Floats:
        """On the response's scale; on the linear predictor's; or scaled so that the model takes them to vary alike."""

    @abstractmethod
    def measures(self) -> Mapping[str, float]:
        """`n`, `df_resid`, the likelihood's measures, and the kind's own. It is asked on every click."""

    @abstractmethod
    def method(self) -> Iterator[str]:
        """Sentences for a report: what was fitted, and how."""

    @abstractmethod
    def assumptions(self) -> str:
        """A sentence on what the model's own standard errors assume."""

    def working_weights(self, rows: Rows) -> Floats | None:
        """Those of the last weighted regression."""
        return rows.weights

    def precision_weights(self, rows: Rows) -> Floats | None:
        """Proportional to the inverse variance of each row's response. Under a link, working weights are not."""
        return self.working_weights(rows)

    def diagnostic_residuals(self, rows: Rows) -> Floats:
        """For plots: normal with one variance, if the model is right."""
        return self.residuals(rows, "pearson")

    def prior_weights(self, rows: Rows) -> Floats | None:
        """What each row counts for in an average."""
        return rows.weights

    def deviances_from(self, rows: Rows, predicted: Floats) -> Floats | None:
        """Each row's weighted deviance from a predicted mean; None if that is just its squared error."""
        return None

    def held_out(self, folds: Ints | None) -> Iterator[Predicted]:
        """Each fold's rows, as a fit to the others predicts them. With None, each row is a fold."""
        return by_refitting(self, folds)

    @property
    def cases(self) -> Cases | None:
        """Those that the rows stand for, if the weights are frequencies."""
        return None

    def independent_units(self) -> Units | None:
        """None if the rows themselves are independent."""
        return Units("cluster", self.spec.cluster, cluster_codes(self)) if self.spec.cluster else None

    def new_row_variance(self, weights: Any) -> Any:
        """Of a new row about its mean, for prediction intervals."""
        raise ModelError("This kind of model has intervals for the mean, but none for a new row.")

    def sub_models(self, exceptions: Iterable[Iterable[Term]] = ()) -> SubModels:
        """`exceptions` are sub-models that will be asked for though they lack margins."""
        return SubModels(self)

    def test_against(self, smaller: Self, widest: Self | None = None) -> NestedTest:
        """Of a model within this one, on the same rows. `widest` contains both, and may supply a dispersion."""
        df = self.rank - smaller.rank
        lr = max(2 * (self.measures()["log_lik"] - smaller.measures()["log_lik"]), 0.0)
        p_value = float(special.chdtrc(df, lr)) if df else np.nan
        return NestedTest(df, p_value=p_value, lr=lr, lr_p_value=p_value)

    def profile_limits(self, level: float) -> tuple[Floats, Floats] | None:
        """The ends of each coefficient's profile-likelihood interval; None if they are exactly those of Wald's."""
        if self.is_robust or self.has_own_df:
            raise ModelError("This model has only Wald intervals. Leave out interval='profile'.")
        return None  # a sum of squares is exactly quadratic

    def analyse_terms(self, hypotheses: Sequence[TermHypothesis]) -> Anova:
        names = ("df", "df_resid", "f", "p_value")
        columns = {name: np.array([getattr(each.wald, name) for each in hypotheses]) for name in names}
        return Anova("Wald tests", columns, names)

    def statistics(self) -> tuple[Mapping[str, float], list[str]]:
        """The measures of `fit_stats`, which may take longer than `measures`; and why any of them is missing."""
        return self.measures(), []

    def goodness(self) -> Iterator[str]:
        """Sentences for a report on how well the model fits."""
        yield f"The model had {self.summary_line()}."

    def summary_line(self) -> str:
        measures = [(self.MEASURES[name], self.measures()[name]) for name in self.HEADLINE]
        return ", ".join(f"{measure.label} = {measure.show(value)}" for measure, value in measures)

    def cautions(self) -> list[str]:
        """Sentences on what may make this kind's results mean less than they seem to."""
        return []

    # What separation changes

    @property
    def has_infinite_estimates(self) -> bool:
        """`coefficients` are then finite stand-ins, and only `estimates` and `combine` give the limits."""
        return bool(np.isinf(self.estimates).any())

    def is_separated(self, rows: Rows) -> Bools:
        """Which rows are fitted perfectly, by coefficients that have no finite estimate."""
        return np.zeros(rows.count, dtype=bool)

    def limiting_predictor(self, rows: Rows) -> Floats:
        """`linear_predictor`, but infinite in the rows where it runs off with the coefficients."""
        return self.linear_predictor(rows)

    def settles(self, rows: Rows) -> bool:
        """Whether `limiting_predictor` is the only limit that the data allow in these rows, which may be new ones."""
        return True

    # What random effects change

    def random_part(self, rows: Rows) -> Floats:
        """What each row's groups add to `fixed_part`."""
        return np.zeros(rows.count)

    def with_random_effects(self, rows: Rows, fixed: RowEstimates, request: PredictionRequest) -> RowEstimates:
        """Predictions, given those from the fixed part alone."""
        return fixed

    def new_group_variance(self, settings: Mapping[str, Any]) -> Any:
        """What a new group's effects add to `new_row_variance`, with some predictors at these values or levels."""
        return 0.0

    def decorrelated(self, columns: Linear, combinations: Floats, rows: Rows) -> tuple[Floats, Floats]:
        """`columns`, which are the model matrix's `combinations`, and the residuals, as if rows were independent.

        Least squares on such rows, with the working weights, gives this model's coefficients.
        """
        return columns(rows), self.residuals(rows)

    def fitted_as_new_units(self, rows: Rows) -> Floats:
        """`fitted`, without the random effects that holding out the rows' `independent_units` would lose."""
        return self.fitted(rows)

    def influence_directions(self, rows: Rows) -> Floats:
        """In the coordinates of Q, where a change in each row's response moves the fit."""
        return self.orthonormal(rows)

    @property
    def without_random_terms(self) -> Fit:
        """A fit with the same columns and rows."""
        return self

    def has_random_terms_of(self, other: Fit, rows: Rows, others_rows: Rows) -> bool:
        """Whether the other's random part lies within this one's. Both sets of rows are all, and in one order."""
        return not other.formula.random

    def random_summary(self, label: Callable[[str], str] = str) -> Mapping[str, str]:
        """The counts of groups and the variance components as text, by heading. `label` renames columns."""
        return {}

    # Estimates and tests

    @memoized_property
    def estimates(self) -> Floats:
        """The coefficients, NaN where aliased."""
        estimates = self.coefficients.copy()
        if self.rank < len(estimates):
            estimates[self.decomposition.aliased] = np.nan
        return estimates

    @memoized_property
    def r_inverse(self) -> Floats:
        """R⁻¹ with a row for every column: X @ r_inverse is orthonormal under the working weights."""
        if self.rank == self.design.width:
            return self.decomposition.inverse
        inverse = np.zeros((self.design.width, self.rank))
        inverse[self.decomposition.kept] = self.decomposition.inverse
        return inverse

    @memoized_property
    def covariance_factor(self) -> Floats:
        """Its product with its transpose is the covariance of the coefficients."""
        return self.covariance.factor(self.r_inverse)

    @property
    def sandwich(self) -> Sandwich | None:
        return self.covariance if isinstance(self.covariance, Sandwich) else None

    @property
    def has_own_df(self) -> bool:
        return self.covariance.has_own_df

    @property
    def why_no_error(self) -> str:
        return self.covariance.why_no_error

    def combine(self, combinations: Floats) -> tuple[Floats, Floats]:
        """The estimate and standard error of each row's combination of coefficients; NaN if it cannot be estimated."""
        known = np.where(self.decomposition.can_estimate(combinations), 1.0, np.nan)
        return combinations @ self.coefficients * known, self.std_error(combinations) * known

    def std_error(self, combinations: Floats) -> Floats:
        """With aliased coefficients taken as zero. NaN where `has_error` is false."""
        errors = row_norms(combinations @ self.covariance_factor)
        return np.where(self.has_error(combinations), errors, np.nan) if self.sandwich else errors

    def has_error(self, combinations: Floats) -> Bools:
        """Whether the residuals can show how much each combination varies. If not, `why_no_error` says why."""
        return self.covariance.is_informed(combinations @ self.r_inverse if self.sandwich else combinations)

    def df(self, combinations: Floats) -> float | Floats:
        """The degrees of freedom of each combination's t test; one number if they are the same for all."""
        df = self.covariance.df
        return df if isinstance(df, int | float) else self.covariance.df_along(combinations @ self.r_inverse)

    def joint_test(self, combinations: Floats, values: Floats | None = None) -> JointTest:
        """Of the hypothesis that each row's combination of coefficients equals its value, which by default is zero."""
        values = np.zeros(len(combinations)) if values is None else values
        combinations, values = independent_hypotheses(combinations, values)
        if not self.decomposition.can_estimate(combinations).all():
            return JointTest(len(values), reason="The data cannot determine it, because of an aliased column.")
        directions, upper = np.linalg.qr((combinations @ self.r_inverse).T)
        return self.covariance.wald(directions, np.linalg.solve(upper.T, combinations @ self.coefficients - values))

    def wald(self, directions: Floats) -> JointTest:
        """The same test, of the hypothesis that the fit is zero along some orthonormal directions in Q."""
        return self.covariance.wald(directions, self.effects @ directions)

    # Values for rows

    @property
    def chunk(self) -> int:
        """How many rows to take at once when each needs a value for every column."""
        return min(CHUNK, max(256, _ELEMENTS_AT_ONCE // self.design.width))

    def observed(self, rows: Rows) -> Floats:
        return rows.values(self.response)

    def offset(self, rows: Rows) -> Floats:
        """The sum of the formula's offsets; zeros if it has none."""
        return rows.values(self.formula.offset) if self.formula.offset else np.zeros(rows.count)

    def linear_predictor(self, rows: Rows) -> Floats:
        """With the offset and any random effects, which rows of the model matrix leave out."""
        return self.fixed_part(rows) + self.random_part(rows) if self.formula.random else self.fixed_part(rows)

    def fixed_part(self, rows: Rows) -> Floats:
        """The terms and the offset."""
        from_terms = self._linear(rows)[0]
        return from_terms + self.offset(rows) if self.formula.offsets else from_terms

    def fitted(self, rows: Rows) -> Floats:
        return self.link.inverse(self.linear_predictor(rows))

    @property
    def leverage_tolerance(self) -> float:
        """How near to 1 a leverage must be to count as 1. Rounding grows with the design's condition."""
        return min(max(1e-9, 2e-15 * self.decomposition.condition), 1e-3)

    def leverage(self, rows: Rows) -> Floats:
        def compute() -> Floats:
            leverage, weights = self._squared_norms(rows), self.working_weights(rows)
            if weights is not None:
                leverage *= weights
            return np.where(np.abs(leverage - 1) < self.leverage_tolerance, 1.0, leverage)

        return rows.once((self, "leverage"), compute)

    @memoized_property
    def orthonormal(self) -> Orthonormal:
        return Orthonormal(self.design, self.r_inverse, self.decomposition.condition)

    @memoized_property
    def _linear(self) -> Linear:
        return Linear(self.design, self.coefficients)

    @memoized_property
    def _squared_norms(self) -> SquaredNorms:
        return SquaredNorms(self.design, self.r_inverse, self.n)

    # Other fits, and names

    def refit(self, spec: Spec, table: Table | None = None) -> Self:
        """Another model of the same kind."""
        if spec.is_least_squares != self.spec.is_least_squares:
            raise ModelError("This family and link make another kind of model. Change them with the model's update().")
        return type(self)(table or self.table, spec)

    def __getstate__(self) -> dict[str, Any]:
        """A copy keeps the estimates to the last digit, and works out again what was only remembered."""
        return without_memos(self)

    def has_rows_of(self, other: Fit) -> bool:
        return self.table is other.table and self.inclusion.rows == other.inclusion.rows

    def block(self, term: object) -> Block:
        """The term that a user means, however it is spelled."""
        return block_named(self.design, self.formula, term)

    def column(self, coefficient: object) -> int:
        """The position of the coefficient that a user means."""
        return column_named(self.design, self.formula, coefficient)
