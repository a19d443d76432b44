"""How well a model predicts rows that it was not fitted to."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from lmwidgets.arrays import Bools, Ints
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.held_out import Predicted, Units, cases_in_folds, each_case_left_out
from lmwidgets.fit.sample import Rows
from lmwidgets.stats.noted import NotedSeries
from lmwidgets.stats.prediction import predict
from lmwidgets.stats.resampling.samples import check_seed
from lmwidgets.wording import count

Folds = int | Literal["loo"]


@dataclass(frozen=True)
class Errors:
    rmse: float
    mae: float
    r2: float  # the share of the variance about the scored rows' own mean
    n: int
    skipped: int
    mean_deviance: float | None = None  # for a kind of model whose deviance is not the squared error

    def table(self, notes: Iterable[str]) -> pd.Series:
        deviance = {} if self.mean_deviance is None else {"mean_deviance": self.mean_deviance}
        table = NotedSeries({"rmse": self.rmse, "mae": self.mae, "r2": self.r2, **deviance, "n": self.n}, dtype=float)
        table.attrs["notes"] = list(notes)
        return table


def cross_validate(fit: Fit, folds: Folds = 10, seed: int = 0) -> pd.Series:
    errors = held_out_errors(fit, folds, seed)
    units = fit.independent_units()
    unit = f"{units.noun} of {units.name}" if units else _noun(fit)
    if _leaves_one_out(fit, folds, units):
        how = f"leaving out one {unit} at a time"
    else:
        how = f"{folds} random folds (seed {seed})" + (f", each {unit} kept whole" if units else "")
    notes = [f"{_about(fit)}, from {how}."]
    if errors.mean_deviance == math.inf:
        notes.append("The mean deviance is infinite: under separation, a fit to the other folds ruled out an outcome.")
    if errors.skipped:
        notes.append(
            f"{count(errors.skipped, _noun(fit))} cannot be predicted from the others, as when a level has no more."
        )
    if fit.spec.search:
        notes.append("The search was not repeated in each fold, so these errors are optimistic.")
    return errors.table(notes)


def held_out_errors(fit: Fit, folds: Folds = "loo", seed: int = 0) -> Errors:
    _check(folds, seed)
    return fit.once(("held out", folds, seed), lambda: _errors(fit, _held_out(fit, folds, seed)))


def _held_out(fit: Fit, folds: Folds, seed: int) -> Iterable[Predicted]:
    if fit.cases is None or fit.independent_units():
        return fit.held_out(_assign(fit, folds, seed))
    if folds == "loo":
        return each_case_left_out(fit, fit.cases)
    _check_enough(folds, fit.cases.n, "case")
    return cases_in_folds(fit, fit.cases, folds, seed)


def errors_in_folds_of(fit: Fit, other: Fit, folds: Folds, seed: int = 0) -> Errors:
    """With the folds of another fit to the same rows, so that both are set the same task."""
    _check(folds, seed)
    return _errors(fit, fit.held_out(_assign(other, folds, seed)))


def training_errors(fit: Fit) -> Errors:
    return _errors(fit, (Predicted(rows, fit.fitted_as_new_units(rows)) for rows in fit.sample.chunks()))


def score(fit: Fit, frame: Any, unseen: str = "error") -> pd.Series:
    table = Table(frame, like=fit.table)
    for name in (*fit.response.columns, *filter(None, [fit.spec.weights])):
        if name not in table.position_of:
            raise ModelError(f"To score predictions, the new data need the column '{name}'.")
    rows = Rows(fit.sample, table, slice(None), table.length)
    is_present = np.ones(table.length, dtype=bool)
    for name in fit.response.columns:
        if (missing := table[name].missing) is not None:
            is_present &= ~missing
    if not np.isfinite(fit.observed(rows)[is_present]).all():
        raise ModelError(f"{fit.response.label} is undefined or infinite in some of the new rows. Leave those out.")
    if rows.weights is not None and ((rows.weights < 0) | np.isinf(rows.weights)).any():
        raise ModelError(f"Weights must be finite and not negative, but the new data's '{fit.spec.weights}' are not.")
    errors = _errors(fit, [Predicted(rows, predict(fit, frame, None, 0.95, unseen=unseen)["estimate"].to_numpy())])
    skipped = (
        [f"{count(errors.skipped, _noun(fit))} left out, for a missing value or no prediction."]
        if errors.skipped
        else []
    )
    return errors.table([f"{_about(fit)}.", *skipped])


def _noun(fit: Fit) -> str:
    return "case" if fit.cases else "row"


def _about(fit: Fit) -> str:
    if fit.cases:
        return f"Errors in predicting {fit.response.label} for the cases that {fit.spec.weights} counts"
    return f"{'Weighted errors' if fit.spec.weights else 'Errors'} in predicting {fit.response.label}"


def _check(folds: object, seed: object) -> None:
    is_number = isinstance(folds, Integral) and int(folds) >= 2
    if not (is_number or (isinstance(folds, str) and folds == "loo")):
        raise ModelError(f"folds= takes a whole number of 2 or more, or 'loo' to leave one out, not {folds!r}.")
    check_seed(seed)


def _leaves_one_out(fit: Fit, folds: Folds, units: Units | None) -> bool:
    """Many designs have fewer blocks than the usual ten folds."""
    return folds == "loo" or bool(units and fit.formula.random and folds > units.codes.max())


def _assign(fit: Fit, folds: Folds, seed: int) -> Ints | None:
    """Each row's fold, or None if each row is its own."""
    independent = fit.independent_units()
    clusters = independent.codes if independent else None
    if folds == "loo" or _leaves_one_out(fit, folds, independent):
        return clusters
    units = fit.n if clusters is None else int(clusters.max()) + 1
    _check_enough(folds, units, "row" if clusters is None else "cluster")
    assigned = np.resize(np.arange(folds, dtype=np.min_scalar_type(folds)), units)
    np.random.default_rng(seed).shuffle(assigned)
    return assigned if clusters is None else assigned[clusters]


def _check_enough(folds: int, units: int, noun: str) -> None:
    if folds > units:
        raise ModelError(f"{folds:,} folds are more than the model's {count(units, noun)}. Use fewer, or folds='loo'.")


def _tally(fit: Fit, rows: Rows, is_counted: Bools) -> int:
    """Of rows, or of a frequency table's cases."""
    if fit.cases and rows.weights is not None:
        return round(np.nansum(rows.weights[is_counted]))
    return int(np.count_nonzero(is_counted))


def _errors(fit: Fit, predictions: Iterable[Predicted]) -> Errors:
    sums, scored, skipped, origin = np.zeros(5), 0, 0, None
    deviances = []
    for rows, predicted in predictions:
        observed, weights = fit.observed(rows), fit.prior_weights(rows)
        errors = observed - predicted
        if fit.formula.offsets and fit.spec.is_least_squares:  # as in R², the offset does not count as explained
            observed = observed - fit.offset(rows)
        is_scored = np.isfinite(errors) if weights is None else np.isfinite(errors) & (weights > 0)
        if (own := fit.deviances_from(rows, predicted)) is not None:
            deviances.append(own[is_scored].sum())
        if not is_scored.all():
            observed, errors = observed[is_scored], errors[is_scored]
            weights = None if weights is None else weights[is_scored]
        scored, skipped = scored + _tally(fit, rows, is_scored), skipped + _tally(fit, rows, ~is_scored)
        if len(errors):
            origin = observed[0] if origin is None else origin  # so that a large mean costs the variance no digits
            weights, shifted = np.ones(len(errors)) if weights is None else weights, observed - origin
            parts = (errors**2, np.abs(errors), shifted, shifted**2)
            sums += [weights.sum(), *(np.einsum("i,i", weights, part) for part in parts)]
    if not scored:
        raise ModelError(
            "No row can be predicted from the others: each lacks a value, or a level or a column rests on it."
        )
    squared, absolute, mean, mean_square = sums[1:] / sums[0]
    variance = mean_square - mean**2
    r2 = 1 - squared / variance if variance > 0 else math.nan
    return Errors(math.sqrt(squared), absolute, r2, scored, skipped, sum(deviances) / sums[0] if deviances else None)
