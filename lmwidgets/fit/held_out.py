"""Predictions for rows that are held out of a fit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.column import Numbers
from lmwidgets.data.edited import EditedTable
from lmwidgets.data.rowset import RowSet
from lmwidgets.data.table import Table
from lmwidgets.errors import ModelError
from lmwidgets.fit.cases import Cases
from lmwidgets.fit.sample import Rows
from lmwidgets.spec.spec import Spec
from lmwidgets.work import checkpoint

if TYPE_CHECKING:
    from lmwidgets.fit.fit import Fit


class Predicted(NamedTuple):
    rows: Rows
    values: Floats  # on the scale of the model's response; NaN where there is no prediction


class Units(NamedTuple):
    """Sets of rows that depend on each other, and so are held out together."""

    noun: str  # "cluster" or "group"
    name: str
    codes: Ints  # of each used row, counted from 0


def members_of(folds: Ints) -> list[Ints]:
    """The rows of each fold, counted within the sample."""
    return np.split(np.argsort(folds, kind="stable"), np.cumsum(np.bincount(folds))[:-1])


def by_refitting(fit: Fit, folds: Ints | None) -> Iterator[Predicted]:
    """Each fold's rows, as predicted by a refit to the others."""
    refits = _check_refits(fit.n if folds is None else int(folds.max()) + 1)
    for done, members in enumerate(members_of(np.arange(fit.n) if folds is None else folds)):
        checkpoint(done / refits)
        positions = fit.sample.rows(members).positions
        spec = replace(fit.spec, excluded=fit.spec.excluded | RowSet.from_positions(positions))
        others = _refit(fit, spec, fit.table.scratch())
        for rows in others.sample.rows_at(positions).pieces(others.chunk):
            yield Predicted(fit.sample.rows_at(rows.positions), _predictions(others, rows))


def cases_in_folds(fit: Fit, cases: Cases, folds: int, seed: int) -> Iterator[Predicted]:
    """Each case of a frequency table falls into a fold at random, so that a row is in several."""
    random, left = np.random.default_rng(seed), cases.frequencies
    for done in range(_check_refits(folds)):
        checkpoint(done / folds)
        held = random.binomial(left, 1 / (folds - done))
        left = left - held
        if held.any():
            rows = cases.counted(held)
            yield Predicted(rows, _predictions_without(fit, cases, held, rows))


def each_case_left_out(fit: Fit, cases: Cases) -> Iterator[Predicted]:
    """The cases of a row are all alike, so one refit serves them."""
    for at in range(_check_refits(fit.n)):
        checkpoint(at / fit.n)
        row, held = fit.sample.rows(np.array([at])), (np.arange(fit.n) == at).astype(np.int64)
        yield Predicted(row, _predictions_without(fit, cases, held, row))


def _predictions_without(fit: Fit, cases: Cases, held: Ints, rows: Rows) -> Floats:
    """For `rows`, from a refit in which each row has `held` fewer cases."""
    frequencies = Numbers(f"{fit.spec.weights}, outside a fold", np.zeros(fit.table.length))
    frequencies.stored[fit.sample.rows().index] = cases.frequencies - held
    others = _refit(fit, replace(fit.spec, weights=frequencies.name), EditedTable(fit.table, [frequencies]))
    pieces = others.sample.rows_at(rows.positions).pieces(others.chunk)
    return np.concatenate([_predictions(others, piece) for piece in pieces])


def _check_refits(refits: int) -> int:
    if refits > limits.REFITTED_FOLDS:
        raise ModelError(
            f"This model must be fitted again for each of {refits:,} folds, above the limit of "
            f"{limits.REFITTED_FOLDS:,}. Use folds=10."
        )
    return refits


def _refit(fit: Fit, spec: Spec, table: Table) -> Fit:
    try:
        return fit.refit(spec.classical(), table)
    except ModelError as error:
        raise ModelError(f"The model cannot be fitted without one of the folds. {error}") from None


def _predictions(others: Fit, rows: Rows) -> Floats:
    values = others.link.inverse(others.limiting_predictor(rows))
    if others.rank == others.design.width:
        return values
    return np.where(others.decomposition.can_estimate(others.design.matrix(rows).T), values, np.nan)
