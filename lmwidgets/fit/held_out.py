"""Predictions for rows that are held out of a fit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lmwidgets import limits
from lmwidgets.arrays import Floats, Ints
from lmwidgets.data.rowset import RowSet
from lmwidgets.errors import ModelError
from lmwidgets.fit.sample import Rows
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
    refits = fit.n if folds is None else int(folds.max()) + 1
    if refits > limits.REFITTED_FOLDS:
        raise ModelError(
            f"This model must be fitted again for each of {refits:,} folds, above the limit of "
            f"{limits.REFITTED_FOLDS:,}. Use folds=10."
        )
    for done, members in enumerate(members_of(np.arange(fit.n) if folds is None else folds)):
        checkpoint(done / refits)
        positions = fit.sample.rows(members).positions
        try:
            others = fit.refit(
                replace(fit.spec.classical(), excluded=fit.spec.excluded | RowSet.from_positions(positions)),
                fit.table.scratch(),
            )
        except ModelError as error:
            raise ModelError(f"The model cannot be fitted without one of the folds. {error}") from None
        for rows in others.sample.rows_at(positions).pieces(others.chunk):
            values = others.fitted(rows)
            if others.rank < others.design.width:
                values = np.where(others.decomposition.can_estimate(others.design.matrix(rows).T), values, np.nan)
            yield Predicted(fit.sample.rows_at(rows.positions), values)
