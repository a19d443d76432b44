"""How a model is fitted to another sample. Each kind of model registers its own Resampler.

Every refit is on the columns of the model's own Q = XR⁻¹. So the codings, knots and centres that were learned from the
real rows are kept, and a coefficient means the same in every sample.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import singledispatch
from typing import NamedTuple

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Bools, Floats, row_norms
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.clusters import cluster_codes
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.sample import Rows
from lmwidgets.memo import Memo, memoized_property
from lmwidgets.spec.parse import parse_formula
from lmwidgets.spec.spec import Spec
from lmwidgets.stats.resampling.samples import Chosen, Resample, Units
from lmwidgets.work import checkpoint

# In the real rows, every direction of Q has an information of 1. Rounding leaves about 1e-15 of one that is lost.
_LOST_INFORMATION = 1e-11
_ROUNDING = 1e-14  # of the largest information, where that is far above 1
_LOST_SHARE = 1e-6  # of a coefficient that may lie in lost directions, as rounding


class Refitted(NamedTuple):
    """A sample's value of each coefficient. It is NaN if the sample cannot tell it, and infinite under separation."""

    estimates: Floats
    std_errors: Floats
    df: float | Floats
    has_converged: bool = True


class Solved(NamedTuple):
    """The coefficients of some columns, with their classical covariance."""

    coefficients: Floats
    covariance: Floats
    df: float


class Span(NamedTuple):
    """The directions of Q that a sample informs."""

    basis: Floats  # as columns, scaled so that the sample has unit information in each
    is_known: Bools  # for each coefficient


class RandomPart(NamedTuple):
    terms: list[str]
    columns: dict[str, np.ndarray]


class Resampler(Memo, ABC):
    why_no_bootstrap = ""  # a sentence, if the rows fall into no independent units

    def __init__(self, fit: Fit) -> None:
        if fit.is_exact:
            raise ModelError("The model fits its rows exactly, so there is no variation for other samples to show.")
        self.fit = fit

    @memoized_property
    def units(self) -> Units:
        fit = self.fit
        if fit.spec.cluster:
            return Units(fit.sample, cluster_codes(fit), "cluster", fit.spec.cluster)
        return Units(fit.sample)

    # What a kind of model writes

    @abstractmethod
    def draw_responses(self, chosen: Chosen, random: np.random.Generator) -> Floats:
        """From the fitted model, on the scale of `Fit.observed`."""

    @abstractmethod
    def describe_draws(self) -> str:
        """A sentence on how responses are drawn."""

    def cautions_on_draws(self) -> list[str]:
        """Sentences on where the draws differ from what the model's standard errors allow for."""
        if self.fit.spec.cluster:
            return [f"The draws are independent within the clusters of {self.fit.spec.cluster}; the data may not be."]
        return []

    @property
    def can_draw_responses(self) -> bool:
        return True

    @property
    def by_row(self) -> Resampler:
        """One whose samples keep each of the model's rows whole."""
        return self

    def check_estimates(self) -> None:
        """Raise a ModelError if the model has no estimates for other samples to vary about."""

    def prior_weights(self, rows: Rows) -> Floats | None:
        return rows.weights

    def solve_quickly(self, resample: Resample, columns: Floats, start: Floats) -> Solved | None:
        """Without making a Fit, from the model's own coefficients. None leaves the sample to `refit`."""
        return None

    def random_part(self, resample: Resample) -> RandomPart:
        return RandomPart([], {})

    def make_fit(self, table: Table, spec: Spec) -> Fit:
        return self.fit.refit(spec, table)

    def bootstrap(self, draws: int, random: np.random.Generator) -> Iterator[Refitted]:
        """Only their estimates may be relied on."""
        for _ in range(draws):
            yield self.estimate(self.observed(self.units.draw(self.units.count, random)), is_classical=True)

    # Samples and their fits

    def observed(self, chosen: Chosen) -> Resample:
        return Resample(chosen, self.fit.observed(chosen.rows), chosen.rows)

    def simulated(self, chosen: Chosen, random: np.random.Generator) -> Resample:
        return Resample(chosen, self.draw_responses(chosen, random), chosen.rows)

    def check_size(self, rows: int) -> None:
        if rows * self.fit.rank > limits.RESAMPLED_ELEMENTS:
            raise ModelError(
                f"Each sample would have {rows:,} rows of {self.fit.rank:,} columns, above the limit of "
                f"{limits.RESAMPLED_ELEMENTS:,} values. Use fewer rows or terms."
            )

    def columns(self, rows: Rows) -> Floats:
        """Q, transposed."""
        self.check_size(rows.count)
        return rows.once((self, "columns"), lambda: self.fit.orthonormal(rows))

    def span(self, information: Floats) -> Span:
        sizes, directions = np.linalg.eigh(information)
        is_kept, inverse = sizes > max(_LOST_INFORMATION, _ROUNDING * sizes[-1]), self.fit.r_inverse
        is_known = row_norms(inverse @ directions[:, ~is_kept]) < _LOST_SHARE * row_norms(inverse)
        return Span(directions[:, is_kept] / np.sqrt(sizes[is_kept]), is_known)

    def estimate(self, resample: Resample, is_classical: bool = False) -> Refitted:
        """With the model's own kind of standard errors, unless classical ones will do."""
        checkpoint()
        fit, columns = self.fit, self.columns(resample.predictors)
        weights = fit.working_weights(resample.chosen.rows)
        information = (columns if weights is None else columns * weights) @ columns.T
        basis, is_known = self.span(information)
        columns, combinations = basis.T @ columns, fit.r_inverse @ basis
        known = np.where(is_known, 1.0, np.nan)
        if not is_known.any():
            return Refitted(known, known, np.nan)
        if is_classical or not fit.is_robust:
            solved = self.solve_quickly(resample, columns, basis.T @ information @ fit.effects)
            if solved is not None:
                variances = np.einsum("ij,ij->i", combinations @ solved.covariance, combinations)
                return Refitted(combinations @ solved.coefficients * known, np.sqrt(variances) * known, solved.df)
        try:
            refit = self.refit(resample, columns, is_classical)
        except ModelError:
            return Refitted(known * np.nan, known * np.nan, np.nan, has_converged=False)
        estimates, errors = refit.combine(combinations)
        return Refitted(estimates * known, errors * known, refit.df(combinations))

    def refit(self, resample: Resample, columns: Floats, is_classical: bool = True) -> Fit:
        """A Fit of the same kind, to a table that holds the sample's columns as plain numbers."""
        fit, (rows, copies) = self.fit, resample.chosen
        values: dict[str, np.ndarray] = {f"q{at}": column for at, column in enumerate(columns)}
        random = self.random_part(resample)
        terms = ["0", *values, *random.terms]
        values |= {"y": resample.response, **random.columns}
        if fit.formula.offsets:
            values["shift"] = fit.offset(rows)
            terms.append("offset(shift)")
        if (weights := self.prior_weights(rows)) is not None:
            values["weight"] = weights
        is_clustered = bool(fit.spec.cluster) and not is_classical
        if is_clustered and copies is not None:
            values["cluster"] = copies
        table, text = Table(pd.DataFrame(values, copy=False)), f"y ~ {' + '.join(terms)}"
        own = fit.spec
        spec = Spec(
            self.once(text, lambda: parse_formula(text, table)[0]),
            weights=None if weights is None else "weight",
            cov=own.cov,
            cluster="cluster" if is_clustered else None,
            reml=own.reml,
            family=own.family,
            link=own.link,
            firth=own.firth,
        )
        return self.make_fit(table, replace(spec, cov="classical") if is_classical else spec)


@singledispatch
def resampler_of(fit: Fit) -> Resampler:
    raise ModelError("This kind of model cannot be resampled.")
