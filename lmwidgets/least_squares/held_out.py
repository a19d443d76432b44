"""Predictions for held-out rows without a refit. They are exact, given the knots and centres that all rows set."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from lmwidgets.arrays import Ints, divide
from lmwidgets.fit.fit import Fit
from lmwidgets.fit.held_out import Predicted, members_of
from lmwidgets.fit.linear import Linear
from lmwidgets.work import checkpoint


def without_refitting(fit: Fit, folds: Ints | None) -> Iterator[Predicted]:
    if folds is None:
        for rows in fit.sample.chunks():
            yield Predicted(rows, fit.observed(rows) - divide(fit.residuals(rows), 1 - fit.leverage(rows)))
        return
    every_fold = members_of(folds)
    for done, members in enumerate(every_fold):
        checkpoint(done / len(every_fold))
        yield from _without(fit, members)


def _without(fit: Fit, members: Ints) -> Iterator[Predicted]:
    """Leaving out rows whose part of the orthonormal basis is Q moves the effects by −(I − Q'Q)⁻¹Q'e."""
    basis = fit.orthonormal
    pieces = list(fit.sample.rows(members).pieces(basis.chunk))
    products: Any = 0.0
    scores: Any = 0.0
    for rows in pieces:
        values = basis.unrotated(rows)
        weighted = values if rows.weights is None else sparse.diags_array(rows.weights) @ values
        products, scores = products + weighted.T @ values, scores + fit.residuals(rows) @ weighted
    leverages, directions = np.linalg.eigh(basis.rotated(basis.rotated(products).T))
    is_free = leverages < 1 - fit.leverage_tolerance
    free, pinned = directions[:, is_free], directions[:, ~is_free]
    shift = Linear(fit.design, fit.r_inverse @ free @ (basis.rotated(scores) @ free / (1 - leverages[is_free])))
    # The other rows say nothing along pinned directions, so a row with any part in them has no prediction.
    unknown = Linear(fit.design, fit.r_inverse @ pinned) if pinned.size else None
    for rows in pieces:
        predicted = fit.fitted(rows) - shift(rows)[0]
        if unknown:
            weights = 1.0 if rows.weights is None else rows.weights
            predicted[weights * (unknown(rows) ** 2).sum(axis=0) > fit.leverage_tolerance * fit.leverage(rows)] = np.nan
        yield Predicted(rows, predicted)
