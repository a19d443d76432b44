"""The coefficient table, the covariance and the model matrix."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lmwidgets import limits
from lmwidgets.arrays import Floats, row_norms
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.stats.inference import Estimates, statistic_name
from lmwidgets.stats.meaning import meanings
from lmwidgets.stats.model_scale import Multiplied, model_scale
from lmwidgets.stats.noted import noted, numbers_and_words, untested
from lmwidgets.wording import listing

_EXPONENTIATED = ("estimate", "conf_low", "conf_high")


def coefficient_estimates(fit: Fit) -> Estimates:
    def compute() -> Estimates:
        if not fit.is_robust and isinstance(df := fit.covariance.df, int | float):
            errors = np.where(np.isfinite(fit.estimates), row_norms(fit.covariance_factor), np.nan)
            return Estimates(fit.estimates, errors, df)
        each = np.eye(fit.design.width)
        errors = np.where(np.isnan(fit.estimates), np.nan, fit.std_error(each))
        return Estimates(fit.estimates, errors, fit.df(each), fit.has_own_df)

    return fit.once(coefficient_estimates, compute)


def profile_limits(fit: Fit, level: float) -> tuple[Floats, Floats]:
    return fit.profile_limits(level) or coefficient_estimates(fit).interval(level)


def lacking_errors(fit: Fit) -> list[str]:
    """A note on the coefficients that have an estimate but no test, if there are any."""
    untestable = np.isnan(coefficient_estimates(fit).t).nonzero()[0].tolist()
    return untested((fit.design.names[at], fit.why_no_error) for at in untestable if not np.isnan(fit.estimates[at]))


def coefficient_table(
    fit: Fit, level: float = 0.95, exponentiate: bool = False, profile: tuple[Floats, Floats] | None = None
) -> pd.DataFrame:
    """`profile` has the ends of profile-likelihood intervals, to stand in for Wald's."""
    own, statistic = coefficient_estimates(fit).columns(level), statistic_name(fit)
    columns = {statistic if name == "t" else name: values for name, values in own.items()}
    notes = lacking_errors(fit)
    if profile:
        columns["conf_low"], columns["conf_high"] = profile
        notes.append("The intervals are from the profile likelihood; the tests are Wald's.")
    if exponentiate:
        multiplied = multiplied_by_coefficients(fit)
        with np.errstate(over="ignore"):
            columns |= {name: np.exp(columns[name] * multiplied.log_of_base) for name in _EXPONENTIATED}
        notes.append(
            f"Estimates and intervals are exponentiated, so a slope or contrast is a ratio: it multiplies the "
            f"{multiplied.noun} of {multiplied.outcome.rstrip(',')}. The standard errors, and any words on logs in the "
            "meanings, are of the coefficients themselves."
        )
    table = numbers_and_words(fit.design.names, columns, "meaning", meanings(fit))
    table.attrs["notes"] = notes
    return table


def multiplied_by_coefficients(fit: Fit) -> Multiplied:
    multiplied = model_scale(fit).multiplied
    if multiplied is None:
        raise ModelError(
            "exponentiate=True needs a logit or log link, or a log response: only then is the result a ratio. "
            "For effects on the response's scale, use marginal_effects()."
        )
    return multiplied


def covariance(fit: Fit) -> pd.DataFrame:
    known = np.where(np.isnan(coefficient_estimates(fit).std_error), np.nan, 1.0)
    table = pd.DataFrame(
        fit.covariance_factor @ fit.covariance_factor.T * np.outer(known, known), fit.design.names, fit.design.names
    )
    aliased = [fit.design.names[column] for column in fit.decomposition.aliased]
    notes = [f"Aliased, and so not estimated: {listing(aliased)}."] if aliased else []
    return noted(table, notes + lacking_errors(fit))


def row_index(fit: Fit) -> pd.Index:
    return fit.table.index[fit.sample.rows().index]


def check_matrix_size(fit: Fit, what: str) -> None:
    if fit.n * fit.design.width > limits.MATRIX_ELEMENTS:
        raise ModelError(
            f"{what} would have {fit.n:,} × {fit.design.width:,} values, above the limit of "
            f"{limits.MATRIX_ELEMENTS:,}. Use a subset of the rows."
        )


def design_matrix(fit: Fit) -> pd.DataFrame:
    check_matrix_size(fit, "The model matrix")
    matrix = fit.sample.gather(fit.design.matrix, fit.chunk)
    return pd.DataFrame(matrix.T, index=row_index(fit), columns=fit.design.names, copy=False)
